"""Translation through a batch API: one batch at a time, each within the budget."""

import json
import time
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import BadBatch, Cost, Translation, TryAgain
from mtcorpus.engines.services.batch_api import BATCH_PRICE_FACTOR, BatchResult
from mtcorpus.engines.services.batch_chat import BatchChat
from mtcorpus.text.languages import Pair
from mtcorpus.translation.batch_record import BatchRecord, delete_batch_record, read_batch_record
from mtcorpus.translation.batch_submission import BatchClient
from mtcorpus.translation.budget import CostBound, format_dollars
from mtcorpus.translation.job import REJECTED
from mtcorpus.translation.outage import OutageDetector, OutageError, ResultSink
from mtcorpus.translation.sender import EngineRunContext

#: OpenAI allows 50,000 requests and 200 MB; Anthropic allows more.
MAX_BATCH_REQUESTS, MAX_BATCH_BYTES = 50_000, 100_000_000
#: Consecutive batches without any result after which the engine stops.
_MAX_EMPTY_BATCHES = 2


class BatchJob:
    """Translates texts with an open engine's batch API, and writes the results to `sink`."""

    def __init__(
        self, engine: BatchChat, pair: Pair, key: str, sink: ResultSink, context: EngineRunContext
    ) -> None:
        self._engine, self._pair, self._key, self._sink, self._context = engine, pair, key, sink, context
        self._client = BatchClient(engine, pair, key, context)
        self._cost_bound = CostBound()
        self._max_request_count = min(engine.batch_size or MAX_BATCH_REQUESTS, MAX_BATCH_REQUESTS)
        self._has_translation = False
        self._last_failure = "the batch expired or was not created"
        #: The cost of the current batch in US dollars: its reservation, until its results are known.
        self._spent = 0.0

    def collect_outstanding_batch(self) -> set[str]:
        """Store the results of a batch that an earlier run paid for. Return the texts with a result."""
        record = read_batch_record(self._key)
        return self._collect_batch(record) if record else set()

    def translate_texts(self, texts: Sequence[str]) -> None:
        empty_batch_count = 0
        while texts:
            max_request_count = self._max_request_count
            if finished_texts := self._run_batch(texts):
                texts, empty_batch_count = [text for text in texts if text not in finished_texts], 0
            elif max_request_count == self._max_request_count:
                empty_batch_count += 1
            if empty_batch_count >= _MAX_EMPTY_BATCHES:
                raise UserError(
                    f"{empty_batch_count} batches in a row returned no translation ({self._last_failure}). "
                    "Try again later, or set batch_api = false."
                )

    def _run_batch(self, texts: Sequence[str]) -> set[str]:
        """Submit and collect as many of `texts` as the limits and the budget allow."""
        texts = texts[: self._max_request_count]
        sizes = accumulate(len(self._engine.body([text], self._pair)) for text in texts)
        texts = texts[: max(1, bisect(list(sizes), MAX_BATCH_BYTES))]
        totals = list(accumulate(self._cost_bound.adjust_maximum(self._get_maximum(text)) for text in texts))
        budget = self._context.budget
        reserved = budget.reserve_cost(lambda available: totals[max(0, bisect(totals, available) - 1)])
        self._spent = 0.0
        try:
            if (count := bisect(totals, reserved)) < len(texts):
                print_note(
                    f"The budget covers the maximum cost of {count:,} of {len(texts):,} requests, so the "
                    f"rest wait for later batches. One batch needs {format_dollars(totals[-1])}, "
                    "or a lower max_tokens."
                )
            try:
                record = self._client.submit_batch(texts[:count])
            except BadBatch as failure:
                raise UserError(f"The batch was rejected ({failure}). Check the settings.") from None
            self._spent = reserved
            return self._collect_batch(record)
        finally:
            budget.settle_cost(reserved, self._spent)

    def _collect_batch(self, record: BatchRecord) -> set[str]:
        if not self._client.confirm_batch(record):
            self._spent = 0.0
            return set()
        status, results = self._client.wait_for_results(record)
        translations, fatal_error = self._parse_results(record, results)
        self._context.progress.record_cost(self._spent)
        self._has_translation |= any(result != REJECTED for result in translations.values())
        detector = OutageDetector(self._sink, self._engine.get_outage_threshold())
        if translations and not self._has_translation and detector.is_enabled:
            # No probe text is sent, so only a success shows that the rejections are not due to a setting.
            translations = {}
            fatal_error = UserError(
                f"Every request of the batch was rejected ({self._last_failure}). Check the settings. "
                "If the texts are the cause, set outage_threshold = 0."
            )
        try:
            detector.record_results(translations, time.monotonic())
        except OutageError:
            delete_batch_record(self._key)
            raise
        detector.flush_results()
        delete_batch_record(self._key)
        if status.is_too_large and len(record.texts) > 1:
            self._max_request_count = len(record.texts) // 2
        elif status.error:
            raise UserError(f"The batch ended as {self._engine.sanitize_message(status.error)}.")
        if fatal_error:
            raise fatal_error
        return set(translations)

    def _parse_results(
        self, record: BatchRecord, results: Sequence[BatchResult]
    ) -> tuple[dict[str, Translation], UserError | None]:
        """Return the translations by source, and any error that stops the engine. Update the cost."""
        result_by_id = {result.custom_id: result for result in results}
        translations, fatal_error, spent = {}, None, 0.0
        for index, text in enumerate(record.texts):
            if (result := result_by_id.get(f"{record.token}-{index}")) is None:
                continue
            maximum = self._get_maximum(text)
            try:
                body = json.dumps(result.body)
                if result.status != 200:
                    raise self._engine.make_http_error(result.status, body)
                (translations[text],) = self._engine.parse_response(body.encode(), [text])
                direct_cost = translations[text].cost
                cost = maximum if direct_cost is None else BATCH_PRICE_FACTOR * direct_cost
                self._cost_bound.record_cost(maximum, cost)
                spent += cost
            except BadBatch as failure:
                translations[text], self._last_failure = REJECTED, str(failure)
            except TryAgain as failure:
                spent += maximum * failure.is_billed
                self._last_failure = str(failure)
            except UserError as error:
                fatal_error = error
        self._spent = spent
        return translations, fatal_error

    def _get_maximum(self, text: str) -> float:
        return BATCH_PRICE_FACTOR * (self._engine.cost([text]) or Cost()).maximum

"""Execution of one engine's batches: concurrency, and isolation of the texts that fail."""

import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import BadBatch, Cost, Engine, Translation, TryAgain
from mtcorpus.text.languages import Pair
from mtcorpus.translation.batches import make_batches
from mtcorpus.translation.outage import OutageDetector, ResultSink, is_failure
from mtcorpus.translation.sender import EngineRunContext, RequestSender, make_fatal_error

_MAX_EXTRA_ATTEMPTS = 2
MAX_UNUSABLE_RESPONSES = 100

REJECTED = Translation("", "rejected")


class TranslationJob:
    """Translates texts with an open engine, and writes the results to `sink`."""

    def __init__(self, engine: Engine, pair: Pair, sink: ResultSink, context: EngineRunContext) -> None:
        self._engine, self._sink, self._context = engine, sink, context
        self._limits = engine.limits()
        self._sender = RequestSender(engine, pair, context)
        self._detector = OutageDetector(sink, engine.get_outage_threshold())
        self._has_usable_response = False
        self._unusable_response_count = 0
        self._errors: list[Exception] = []

    def translate_texts(self, texts: Sequence[str]) -> None:
        batches, oversized_texts = make_batches(texts, self._limits)
        self._sink.write_results(dict.fromkeys(oversized_texts, REJECTED))
        queue = deque(batches)
        if queue and self._engine.cost(queue[0]) != Cost():
            # A service may bill above the maximum cost, so the first billed request runs alone.
            self._translate_or_bisect(queue.popleft(), is_full_batch=True)
        # Daemon threads, so that Ctrl-C need not wait for a slow request.
        workers = [
            threading.Thread(target=self._run_worker, args=[queue], daemon=True)
            for _ in range(min(self._limits.concurrency, len(queue)))
        ]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        if self._errors:
            raise self._errors[0]
        self._detector.flush_results()

    def _run_worker(self, queue: deque[list[str]]) -> None:
        try:
            while True:
                try:
                    batch = queue.popleft()
                except IndexError:
                    return
                self._translate_or_bisect(batch, is_full_batch=True)
        except Exception as error:
            self._errors.append(error)
            self._context.stop_event.set()

    def _translate_or_bisect(self, batch: Sequence[str], is_full_batch: bool = False) -> None:
        """Produce a result for every text, bisecting a failing `batch` to isolate the texts that fail."""
        sent_at = time.monotonic()
        try:
            results = dict(zip(batch, self._sender.send_batch(batch), strict=True))
        except (BadBatch, TryAgain) as failure:
            if len(batch) == 1:
                self._resend_text(batch[0], failure, is_counted=True)
                return
            if is_full_batch:
                self._sender.send_probe()
            self._translate_or_bisect(batch[: len(batch) // 2])
            self._translate_or_bisect(batch[len(batch) // 2 :])
            return
        blank_texts = [text for text in batch if self._is_spurious_blank(results[text])]
        for text in blank_texts:
            del results[text]
        self._record_results(results, sent_at)
        for text in blank_texts:
            self._resend_text(text, None, is_counted=len(blank_texts) > len(results))

    def _is_spurious_blank(self, result: Translation) -> bool:
        """Services sometimes return a blank translation without an error, so it is requested again."""
        return not (result.text.strip() or result.problem or self._limits.is_local)

    def _resend_text(self, text: str, failure: Exception | None, *, is_counted: bool) -> None:
        """Record a result for `text`, whose request raised `failure` or, if None, returned a blank."""
        result, sent_at = REJECTED, time.monotonic()
        for _ in range(_MAX_EXTRA_ATTEMPTS):
            if failure:
                self._sender.send_probe()
            if isinstance(failure, BadBatch):
                break
            try:
                (result,), failure = self._sender.send_batch([text]), None
            except (BadBatch, TryAgain) as error:
                if isinstance(error, TryAgain) and error.is_throttled:
                    raise make_fatal_error(error) from None
                result, failure = REJECTED, error
            if not failure and not self._is_spurious_blank(result):
                break
        else:
            if failure:
                self._sender.send_probe()
        self._record_results({text: result}, sent_at, str(failure or ""), is_counted)

    def _record_results(
        self, results: Mapping[str, Translation], sent_at: float, reason: str = "", is_counted: bool = True
    ) -> None:
        replies = self._detector.record_results(results, sent_at, reason=reason, is_counted=is_counted)
        # A rejection, which has a `reason`, is already probed.
        has_only_blanks = bool(results) and not reason and all(map(is_failure, results.values()))
        if replies or (has_only_blanks and self._detector.is_enabled):
            self._check_probe(replies)
        if results and not reason:
            self._check_unusable_response_limit(list(results), list(results.values()))

    def _check_probe(self, repeated_replies: Sequence[str]) -> None:
        """Raise UserError if the probe text also gets a blank, or one of `repeated_replies`."""
        for _ in range(1 + _MAX_EXTRA_ATTEMPTS):
            probe = self._sender.send_probe()
            if probe.text in repeated_replies:
                self._detector.report_notice(probe.text)
            if not is_failure(probe):
                return
        raise UserError(
            f"Its response to any text is {probe.problem or 'blank'}. This looks like an outage, so these "
            "responses are not stored. Check the service and its quota."
        )

    def _check_unusable_response_limit(self, batch: Sequence[str], results: Sequence[Translation]) -> None:
        """Raise UserError if the first MAX_UNUSABLE_RESPONSES responses of a billed engine are unusable."""
        if any(result.text and not result.problem for result in results):
            self._has_usable_response = True
        elif not self._has_usable_response and self._engine.cost(batch) != Cost():
            self._unusable_response_count += 1
            if self._unusable_response_count >= MAX_UNUSABLE_RESPONSES:
                raise UserError(
                    f"Its first {MAX_UNUSABLE_RESPONSES} responses were all unusable (the last was "
                    f"{results[0].problem or 'blank'}). Check the model, the prompt and max_tokens, "
                    "then run `mtcorpus store retry`."
                )

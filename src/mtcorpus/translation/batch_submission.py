"""Submission and polling of batches, such that no batch is submitted twice."""

import time
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from typing import Any, TypeVar

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import BadBatch, TryAgain
from mtcorpus.engines.services.batch_api import BatchResult, BatchStatus
from mtcorpus.engines.services.batch_chat import BatchChat
from mtcorpus.engines.services.service import PARSE_ERRORS
from mtcorpus.text.languages import Pair
from mtcorpus.translation import sender
from mtcorpus.translation.batch_record import (
    BatchRecord,
    delete_batch_record,
    get_record_path,
    write_batch_record,
)
from mtcorpus.translation.rate_control import StoppedError

INITIAL_POLL_SECONDS, MAX_POLL_SECONDS = 0.25, 60.0
#: Time in which a batch whose submission was interrupted must appear in the service's list.
LISTING_DELAY_SECONDS = 60.0

T = TypeVar("T")


class BatchClient:
    """Manages the one outstanding batch of the shelf `key`. The caller holds the shelf's lock."""

    def __init__(self, engine: BatchChat, pair: Pair, key: str, context: sender.EngineRunContext) -> None:
        self._engine, self._pair, self._key, self._context = engine, pair, key, context
        self._api = engine.make_batch_api()

    def submit_batch(self, texts: Sequence[str]) -> BatchRecord:
        """Submit `texts`. The result has no `batch_id` if the service may or may not have accepted them."""
        token = uuid.uuid4().hex
        bodies = {
            f"{token}-{index}": self._engine.body([text], self._pair) for index, text in enumerate(texts)
        }
        body = self._call_with_retries(lambda: self._api.prepare_batch(token, bodies))
        previous_id = self._call_with_retries(lambda: next(self._api.iter_batches(1), {"id": ""})["id"])
        record = BatchRecord(token=token, texts=list(texts), previous_batch_id=previous_id, submitted_at=0)

        def create_batch() -> None:
            record.submitted_at = time.time()
            write_batch_record(self._key, record)
            try:
                record.batch_id = self._api.create_batch(body)
            except (UserError, BadBatch, TryAgain, *PARSE_ERRORS) as failure:
                is_throttled = isinstance(failure, TryAgain) and failure.reason.startswith("HTTP 429")
                # Only a refusal proves that no batch exists. A timeout or HTTP 500 does not.
                if is_throttled or isinstance(failure, UserError | BadBatch):
                    delete_batch_record(self._key)
                    raise
            else:
                write_batch_record(self._key, record)

        self._call_with_retries(create_batch)
        return record

    def confirm_batch(self, record: BatchRecord) -> bool:
        """Ensure that `record` has its `batch_id`. Return False, and delete it, if no batch was created."""
        started_at = time.time()
        deadline = min(started_at, record.submitted_at + self._engine.get_timeout()) + LISTING_DELAY_SECONDS
        if not record.batch_id:
            print_note("A batch submission was interrupted. Checking whether the service received it.")
        while not record.batch_id:
            is_overdue = time.time() >= deadline
            matches = self._call_with_retries(lambda: self._match_new_batches(record))
            if batch_id := next((batch_id for batch_id, is_match in matches.items() if is_match), ""):
                record.batch_id = batch_id
                write_batch_record(self._key, record)
            elif is_overdue and None not in matches.values():
                delete_batch_record(self._key)
                return False
            else:
                self._wait_for_next_poll(time.time() - started_at)
        return True

    def wait_for_results(self, record: BatchRecord) -> tuple[BatchStatus, list[BatchResult]]:
        """Poll the confirmed batch of `record` until it ends. Return its status and results."""
        batch_name, started_at = self._engine.sanitize_message(record.batch_id), time.time()
        print_note(
            f"Waiting for batch {batch_name} ({len(record.texts):,} requests), which may take 24 hours. "
            "It is safe to interrupt: the same command collects the results later."
        )

        def fetch_status() -> tuple[Any, BatchStatus]:
            batch = self._api.fetch_batch(record.batch_id)
            return batch, self._api.parse_status(batch)

        try:
            while True:
                batch, status = self._call_with_retries(fetch_status)
                self._context.progress.show_detail(
                    f"batch: {status.finished_count:,} of {len(record.texts):,}"
                )
                if status.has_ended:
                    return status, self._call_with_retries(partial(self._api.fetch_results, batch))
                self._wait_for_next_poll(time.time() - started_at)
        except (UserError, BadBatch) as error:
            raise UserError(
                f"Cannot collect batch {batch_name}: {error} It needs the API key that submitted it. "
                f"To abandon the batch and pay for its texts again, delete {get_record_path(self._key)}."
            ) from None

    def _match_new_batches(self, record: BatchRecord) -> dict[str, bool | None]:
        batches = takewhile(lambda batch: batch["id"] != record.previous_batch_id, self._api.iter_batches())
        return {
            batch["id"]: self._api.match_batch(batch, record.token, len(record.texts)) for batch in batches
        }

    def _call_with_retries(self, call: Callable[[], T]) -> T:
        started_at = time.monotonic()
        while not self._context.stop_event.is_set():
            try:
                return call()
            except TryAgain as error:
                failure = error
            except PARSE_ERRORS:
                failure = TryAgain("the response is not in the service's format")
            elapsed_seconds = time.monotonic() - started_at
            if elapsed_seconds + failure.retry_after_seconds > sender.RETRY_TIMEOUT_SECONDS:
                raise sender.make_fatal_error(failure)
            self._context.progress.report_stall(failure)
            self._context.stop_event.wait(failure.retry_after_seconds)
            self._wait_for_next_poll(elapsed_seconds)
        raise StoppedError

    def _wait_for_next_poll(self, elapsed_seconds: float) -> None:
        # Proportional to the elapsed time, so polling adds at most a quarter to the wait.
        if self._context.stop_event.wait(
            min(max(INITIAL_POLL_SECONDS, elapsed_seconds / 4), MAX_POLL_SECONDS)
        ):
            raise StoppedError

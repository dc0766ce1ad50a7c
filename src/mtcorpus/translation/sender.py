"""Single requests to an engine: rate limiting, retries and budget accounting."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import tenacity

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import BadBatch, Cost, Engine, Translation, TryAgain
from mtcorpus.text.languages import Pair
from mtcorpus.translation.budget import Budget, CostBound
from mtcorpus.translation.progress import ProgressReporter
from mtcorpus.translation.rate_control import RateLimiter, StoppedError

MAX_ATTEMPTS = 4
#: Maximum time without a successful response before retries to a throttled or unreachable service stop.
RETRY_TIMEOUT_SECONDS = 180.0
INITIAL_BACKOFF_SECONDS = 0.1
#: Accepted by every engine. If it fails too, the cause is the engine and not the batch.
PROBE_TEXT = "1."


@dataclass(frozen=True)
class EngineRunContext:
    """State shared by the hops of one labelled engine."""

    budget: Budget
    progress: ProgressReporter
    stop_event: threading.Event = field(default_factory=threading.Event)
    #: Set when the engine's thread exits. An interrupted Thread.join marks a live thread as stopped.
    exit_event: threading.Event = field(default_factory=threading.Event)


class RequestSender:
    """Sends batches to an open engine. Thread-safe."""

    def __init__(self, engine: Engine, pair: Pair, context: EngineRunContext) -> None:
        self._engine, self._pair, self._context = engine, pair, context
        self._limits = engine.limits()
        self._rate_limiter = RateLimiter(self._limits, context.stop_event)
        self._cost_bound = CostBound()
        self._has_response = False
        self._last_success_at = time.monotonic()

    def send_probe(self) -> Translation:
        """Return the translation of PROBE_TEXT, or raise UserError if the engine fails on it."""
        try:
            (translation,) = self.send_batch([PROBE_TEXT], is_probe=True)
        except (BadBatch, TryAgain) as failure:
            raise make_fatal_error(failure) from None
        # A subprocess terminated by Ctrl-C must not count as rejecting its text.
        if self._context.stop_event.is_set():
            raise StoppedError
        return translation

    def send_batch(self, batch: Sequence[str], is_probe: bool = False) -> list[Translation]:
        """Return the translations of `batch`, retrying on TryAgain."""
        failure_count = 0

        def should_stop(state: tenacity.RetryCallState) -> bool:
            nonlocal failure_count
            failure = _get_failure(state)
            if failure.retry_after_seconds > RETRY_TIMEOUT_SECONDS:
                raise make_fatal_error(failure) from None
            if failure.is_throttled or (is_probe and self._has_response):
                stall_seconds = time.monotonic() - self._last_success_at
                return state.attempt_number >= MAX_ATTEMPTS and stall_seconds > RETRY_TIMEOUT_SECONDS
            failure_count += 1
            return failure_count >= MAX_ATTEMPTS

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TryAgain),
            wait=self._compute_backoff,
            stop=should_stop,
            sleep=self._wait_unless_stopped,
            reraise=True,
        )
        return retrying(self._send_once, batch)

    def _compute_backoff(self, state: tenacity.RetryCallState) -> float:
        failure = _get_failure(state)
        if failure.is_throttled:
            # No exponential backoff: the rate limiter already delays every request of this engine.
            return failure.retry_after_seconds or INITIAL_BACKOFF_SECONDS
        # The backoff stays short while other requests succeed, so that it does not prolong the run.
        stall_seconds = time.monotonic() - self._last_success_at
        max_seconds = min(15.0, max(stall_seconds, 8 * INITIAL_BACKOFF_SECONDS))
        return tenacity.wait_random_exponential(
            4 * INITIAL_BACKOFF_SECONDS, max_seconds, min=INITIAL_BACKOFF_SECONDS
        )(state)

    def _wait_unless_stopped(self, seconds: float) -> None:
        self._context.stop_event.wait(seconds)

    def _send_once(self, batch: Sequence[str]) -> list[Translation]:
        with self._rate_limiter.acquire_slot():
            translations = self._translate_within_budget(batch)
            if len(translations) != len(batch):
                reason = f"it returned {len(translations)} translations for {len(batch)} texts"
                raise TryAgain(reason) if len(batch) == 1 and not self._limits.is_local else BadBatch(reason)
            self._has_response, self._last_success_at = True, time.monotonic()
            return translations

    def _translate_within_budget(self, batch: Sequence[str]) -> list[Translation]:
        cost = self._engine.cost(batch) or Cost()
        reserved = self._context.budget.reserve_cost(lambda _: self._cost_bound.adjust_maximum(cost.maximum))
        spent = 0.0
        try:
            if self._context.stop_event.is_set():
                raise StoppedError
            translations = self._engine.translate(batch, self._pair)
            billed_costs = [translation.cost for translation in translations if translation.cost is not None]
            spent = sum(billed_costs) if billed_costs else reserved
            self._cost_bound.record_cost(cost.maximum, spent if billed_costs else 0.0)
            return translations
        except TryAgain as failure:
            spent = reserved if failure.is_billed else 0.0
            self._context.progress.report_stall(failure)
            raise
        finally:
            self._context.budget.settle_cost(reserved, spent)
            self._context.progress.record_cost(spent)


def _get_failure(state: tenacity.RetryCallState) -> TryAgain:
    failure = state.outcome and state.outcome.exception()
    assert isinstance(failure, TryAgain)
    return failure


def make_fatal_error(failure: Exception) -> UserError:
    if isinstance(failure, BadBatch):
        return UserError(f"It fails on any text: {failure}. Check its settings and the language pair.")
    if isinstance(failure, TryAgain) and failure.retry_after_seconds > RETRY_TIMEOUT_SECONDS:
        minutes = failure.retry_after_seconds / 60
        return UserError(f"It requests a pause of {minutes:.0f} minutes: {failure}. Try again later.")
    return UserError(f"It keeps failing: {failure}. Check its address and the network, or try again later.")

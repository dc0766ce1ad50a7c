"""Adaptive client-side rate limiting for a service whose rate limit is unknown."""

import bisect
import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from mtcorpus.engines.base import Limits, TryAgain

#: Interval between checks of a stop event.
POLL_SECONDS = 0.2
_INITIAL_WINDOW = 4
_DECREASE_FACTOR = 0.8
#: Maximum age of the successes from which the rate limit is estimated.
_HISTORY_SECONDS = 10.0
#: Time in which the allowed rate doubles. Growth is quartic, so it starts slowly.
_DOUBLING_SECONDS = 25.0
#: One second plus a margin for network jitter.
_RATE_PERIOD_SECONDS = 1.02
_MAX_PAUSE_SECONDS = 5.0
#: Number of intervals between successes that predict the next one, and the fraction of it to wait.
_INTERVAL_COUNT, _INTERVAL_FRACTION = 3, 0.9


class StoppedError(Exception):
    """The stop event is set: another thread of the engine failed, or the user interrupted the run."""


class AdaptiveRateController:
    """AIMD congestion control of `window`, the number of requests in flight.

    As in TCP, the window doubles per round trip until the first throttled response, decreases
    multiplicatively on each, and increases additively in between. A Retry-After of one second indicates
    a per-second limit and makes throttling expensive, so that limit is estimated from successful
    requests, enforced, and probed only occasionally.

    Times are passed in, as monotonic seconds. Not thread-safe: RateLimiter adds the clock and the lock.
    """

    def __init__(self, max_window: int) -> None:
        self._max_window = max_window
        self.window = float(min(max_window, _INITIAL_WINDOW))
        self._decreased_at = -math.inf
        self._resume_at = 0.0
        self._stalled_since = math.inf
        self._rate_limit = 0
        self._needs_estimate = False
        self._send_times: deque[float] = deque(maxlen=20_000)
        self._success_times: deque[float] = deque(maxlen=20_000)

    def compute_delay(self, now: float) -> float:
        """Return the seconds until the next request may be sent, provided that the window is not full."""
        allowed_rate = self._compute_allowed_rate(now)
        if 0 < allowed_rate <= len(self._send_times):
            return max(self._resume_at, self._send_times[-allowed_rate] + _RATE_PERIOD_SECONDS) - now
        return self._resume_at - now

    def record_send(self, now: float) -> None:
        # Deferred until after the pause, when all earlier responses have arrived.
        if self._needs_estimate:
            self._needs_estimate = False
            self._estimate_rate_limit(now)
        self._send_times.append(now)

    def record_success(self, sent_at: float) -> None:
        rounds_per_step = 3 if self._rate_limit else 1
        growth = 1 if self._decreased_at < 0 else 1 / (rounds_per_step * max(self.window, _INITIAL_WINDOW))
        self.window = min(self._max_window, self.window + growth)
        self._success_times.append(sent_at)
        self._stalled_since = math.inf
        if self._decreased_at > 0 and self.window < 2 and len(self._success_times) > _INTERVAL_COUNT:
            # Even a window of 1 is too fast, so send slightly before the next success is predicted.
            times = self._success_times
            interval = min(times[-lag] - times[-lag - 1] for lag in range(1, _INTERVAL_COUNT + 1))
            self._resume_at = max(self._resume_at, sent_at + _INTERVAL_FRACTION * interval)

    def record_throttling(self, sent_at: float, now: float, retry_after_seconds: float) -> None:
        # A request sent before the last decrease carries no information about the current window.
        if sent_at > self._decreased_at:
            self._stalled_since = min(self._stalled_since, now)
            if self.window < 2 and not retry_after_seconds:
                # The window is at its minimum, so the pause grows with the duration of the stall.
                pause_seconds = min((now - self._stalled_since) / 4, _MAX_PAUSE_SECONDS)
                self._resume_at = max(self._resume_at, now + pause_seconds)
            self.window = max(1.0, self.window * _DECREASE_FACTOR)
            self._decreased_at = now
        self._needs_estimate = retry_after_seconds == 1
        if not self._needs_estimate:
            self._rate_limit = 0
        self._resume_at = max(self._resume_at, now + retry_after_seconds)

    def _compute_allowed_rate(self, now: float) -> int:
        growth = 1 + ((now - self._decreased_at) / _DOUBLING_SECONDS) ** 4 if self._rate_limit else 0
        return int(self._rate_limit * growth)

    def _estimate_rate_limit(self, now: float) -> None:
        recent_times = sorted(sent_at for sent_at in self._success_times if sent_at > now - _HISTORY_SECONDS)
        counts = (bisect.bisect(recent_times, start + 1) - index for index, start in enumerate(recent_times))
        peak_rate = max(counts, default=0)
        # An interval that spans two of the service's periods admits a few extra requests: ignore those.
        if not self._rate_limit <= peak_rate < 1.25 * self._rate_limit:
            self._rate_limit = peak_rate


class RateLimiter:
    """Blocks threads until an AdaptiveRateController permits their request."""

    def __init__(self, limits: Limits, stop_event: threading.Event) -> None:
        self._controller = AdaptiveRateController(limits.concurrency)
        if limits.is_local:
            self._controller.window = limits.concurrency
        self._in_flight = 0
        self._stop_event = stop_event
        self._condition = threading.Condition()

    @contextmanager
    def acquire_slot(self) -> Iterator[None]:
        """Block until a request may be sent, then record whether the block succeeded or was throttled."""
        sent_at = self._wait_for_slot()
        try:
            yield
        except TryAgain as failure:
            if failure.is_throttled:
                with self._condition:
                    self._controller.record_throttling(sent_at, time.monotonic(), failure.retry_after_seconds)
            raise
        else:
            with self._condition:
                self._controller.record_success(sent_at)
        finally:
            with self._condition:
                self._in_flight -= 1
                self._condition.notify(max(0, int(self._controller.window) - self._in_flight))

    def _wait_for_slot(self) -> float:
        with self._condition:
            while not self._stop_event.is_set():
                now = time.monotonic()
                delay = self._controller.compute_delay(now)
                if delay <= 0 and self._in_flight < int(self._controller.window):
                    self._in_flight += 1
                    self._controller.record_send(now)
                    return now
                self._condition.wait(delay if 0 < delay < POLL_SECONDS else POLL_SECONDS)
        raise StoppedError

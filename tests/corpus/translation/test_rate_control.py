"""AdaptiveRateController against simulated rate limits, on a simulated clock."""

import heapq
import math

import pytest
from support.mock_server import SlidingWindow, TokenBucket

from mtcorpus.translation.rate_control import AdaptiveRateController

LATENCY_SECONDS = 0.1


def simulate_requests(limiter, remaining_count, sends_retry_after):
    """Return the seconds until `remaining_count` requests succeed, and the number of throttled requests."""
    controller, now, responses, throttled_count = AdaptiveRateController(64), 0.0, [], 0
    while remaining_count:
        can_send = len(responses) < min(int(controller.window), remaining_count)
        next_send_at = now + max(0, controller.compute_delay(now)) if can_send else math.inf
        if not responses or next_send_at < responses[0][0]:
            now = next_send_at + 0.001
            controller.record_send(now)
            heapq.heappush(responses, (now + LATENCY_SECONDS, now, limiter.get_retry_delay(now)))
            continue
        arrives_at, sent_at, wait_seconds = heapq.heappop(responses)
        now = max(now, arrives_at)
        if wait_seconds:
            throttled_count += 1
            controller.record_throttling(sent_at, now, math.ceil(wait_seconds) if sends_retry_after else 0)
        else:
            remaining_count -= 1
            controller.record_success(sent_at)
    return now, throttled_count


@pytest.mark.parametrize("sends_retry_after", [False, True])
@pytest.mark.parametrize("rate", [1, 5, 20, 100])
@pytest.mark.parametrize("limiter", [TokenBucket, SlidingWindow])
def test_throughput_approaches_rate_limit(limiter, rate, sends_retry_after):
    seconds, throttled_count = simulate_requests(limiter(rate), 60 * rate, sends_retry_after)
    assert 59 / seconds > (0.9 if sends_retry_after or limiter is TokenBucket else 0.8)
    assert throttled_count < 60 * (15 + rate / 4)


def test_persistent_throttling_increases_pause():
    controller, now, attempt_count = AdaptiveRateController(64), 0.0, 0
    while now < 60:
        now += max(0, controller.compute_delay(now)) + LATENCY_SECONDS
        controller.record_throttling(now - LATENCY_SECONDS / 2, now, 0)
        attempt_count += 1
    assert attempt_count < 40

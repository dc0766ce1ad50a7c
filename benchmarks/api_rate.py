"""Build the 127 Aozora works against four rate-limited mock servers, and compare with a serial client.

python benchmarks/api_rate.py [bucket|window]
"""

import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter

from mock_services import LATENCY_SECONDS, chaos, mock_server, write_aozora_recipe

from mtcorpus import Pair

# (Requests per second, Retry-After in seconds) by engine type. Each takes about 30 s.
SERVICES = {"google": (10, None), "microsoft": (1, None), "deepl": (25, 1), "systran": (25, None)}
SERIAL_REQUEST_COUNT = 10


def measure_serial_seconds_per_line(engine_type):
    """Return the seconds per request, with one line per request, keep-alive and no rate limit."""
    with mock_server.MockServer(engine_type, latency=LATENCY_SECONDS) as server:
        engine, pair = server.make_engine(), Pair("ja", "en")
        engine.open(pair)
        engine.translate(["準備"], pair)
        start = perf_counter()
        for number in range(SERIAL_REQUEST_COUNT):
            engine.translate([f"{number}番目の文です。"], pair)
        return (perf_counter() - start) / SERIAL_REQUEST_COUNT


def measure_build_seconds(recipe, directory):
    start = perf_counter()
    chaos.wait_for_build(chaos.start_build(recipe, directory / "cache", directory / "out"))
    return perf_counter() - start


limiter = mock_server.SlidingWindow if sys.argv[1:] == ["window"] else mock_server.TokenBucket
os.environ |= chaos.KEY_VARIABLES
with ExitStack() as exit_stack:
    directory = Path(exit_stack.enter_context(tempfile.TemporaryDirectory()))
    servers = [
        exit_stack.enter_context(
            mock_server.MockServer(
                name, latency=LATENCY_SECONDS, limiter=limiter(rate), retry_after=retry_after
            )
        )
        for name, (rate, retry_after) in SERVICES.items()
    ]
    recipe = write_aozora_recipe(directory, servers)
    build_seconds = measure_build_seconds(recipe, directory)
    rebuild_seconds = measure_build_seconds(recipe, directory)

serial_seconds = 0
for server in servers:
    rate = SERVICES[server.type][0]
    successes = [exchange for exchange in server.log if exchange.outcome == "ok"]
    # The limiter starts full, so the first `rate` requests take no time.
    minimum_seconds = (len(successes) - rate) / rate + LATENCY_SECONDS
    elapsed_seconds = max(exchange.responded_at for exchange in successes) - server.log[0].received_at
    serial_seconds += len(server.list_served_texts()) * measure_serial_seconds_per_line(server.type)
    print(
        f"{server.type}: {len(server.list_served_texts()):,} sentences in {len(successes)} requests "
        f"and {elapsed_seconds:.1f} s, "
        f"{minimum_seconds / elapsed_seconds:.0%} of the limit, {len(server.log) - len(successes)} throttled"
    )
speedup = serial_seconds / build_seconds
print(f"build {build_seconds:.1f} s; serial client {serial_seconds:,.0f} s (extrapolated); {speedup:.0f}x")
print(f"rebuild {rebuild_seconds:.2f} s")

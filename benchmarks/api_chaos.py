"""Build the 127 Aozora works with 10% faulty responses and 20 kills, and compare with a fault-free build.

python benchmarks/api_chaos.py [SEED]
"""

import random
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from mock_services import LATENCY_SECONDS, chaos, mock_server, write_aozora_recipe

from mtcorpus import Dataset

KILL_COUNT = 20

rng = random.Random(int(sys.argv[1]) if sys.argv[1:] else 0)
with ExitStack() as exit_stack:
    directory = Path(exit_stack.enter_context(tempfile.TemporaryDirectory()))
    names = ("google", "microsoft", "deepl", "systran")
    servers = [
        exit_stack.enter_context(mock_server.MockServer(name, latency=LATENCY_SECONDS)) for name in names
    ]
    recipe, cache = write_aozora_recipe(directory, servers), directory / "cache"
    chaos.wait_for_build(chaos.start_build(recipe, directory / "baseline-cache", directory / "baseline"))
    baseline_request_count = sum(len(server.log) for server in servers)
    for server in servers:
        server.fault_rate, server.log = 0.1, []

    requests_before_kills = [
        rng.randint(1, 2 * baseline_request_count // KILL_COUNT) for _ in range(KILL_COUNT)
    ]
    lost_response_ages = chaos.build_with_kills(
        lambda: chaos.start_build(recipe, cache, directory / "out"), cache, servers, requests_before_kills
    )
    is_equal = Dataset(directory / "out").content_hash == Dataset(directory / "baseline").content_hash

ages = [age for kill_ages in lost_response_ages for age in kill_ages]
outcomes = Counter(exchange.outcome for server in servers for exchange in server.log)
print(f"requests: {baseline_request_count:,} without faults; with faults {dict(outcomes)}")
print(f"{KILL_COUNT} kills lost {len(ages)} requests, of which {ages.count(0)} were not yet answered")
print(f"the oldest lost response was sent {1000 * max(ages):.0f} ms before its kill")
print(f"no stored text was requested again; the datasets are {'equal' if is_equal else 'DIFFERENT'}")
sys.exit(not is_equal)

"""Measure the peak memory of a build of a million source sentences, against mock servers.

python benchmarks/million_sentences.py [SENTENCES] [ENGINES]
"""

import os
import random
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter

from mock_services import LATENCY_SECONDS, chaos, mock_server

SENTENCES_PER_WORK = 500
KANA = [chr(code) for code in range(ord("ぁ"), ord("ん"))]


class DiscardingLog(list):
    """A request log that discards its entries, because the request bodies would not fit in memory."""

    def append(self, exchange):
        pass


sentence_count = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
engine_types = ["microsoft", "google", "deepl", "systran"][: int(sys.argv[2]) if sys.argv[2:] else 4]
generator = random.Random(0)
with ExitStack() as exit_stack:
    directory = Path(exit_stack.enter_context(tempfile.TemporaryDirectory()))
    (directory / "texts").mkdir()
    for work in range(sentence_count // SENTENCES_PER_WORK):
        # 40 characters on average, a little more than a sentence of the Aozora works.
        lines = (
            "".join(generator.choices(KANA, k=generator.randint(9, 69))) + "。"
            for _ in range(SENTENCES_PER_WORK)
        )
        (directory / "texts" / f"{work}.txt").write_text("\n".join(lines), encoding="utf-8")
    servers = [
        exit_stack.enter_context(mock_server.MockServer(engine_type, latency=LATENCY_SECONDS))
        for engine_type in engine_types
    ]
    for server in servers:
        server.log = DiscardingLog()
    engines = {server.type: server.make_engine_table() for server in servers}
    recipe = chaos.write_recipe(directory, {"type": "folder", "path": "texts"}, engines)

    start = perf_counter()
    build = chaos.start_build(recipe, directory / "cache", directory / "out")
    stderr = build.stderr.read()
    _, status, usage = os.wait4(build.pid, 0)
    assert status == 0, stderr
    store_bytes = (directory / "cache" / "translations.sqlite").stat().st_size

peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(stderr, end="")
print(f"{sentence_count:,} sentences by {len(engine_types)} engines")
print(f"peak {peak_bytes / 1e9:.2f} GB, store {store_bytes / 1e9:.2f} GB")
print(f"{perf_counter() - start:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU time")

"""Shared setup of the scheduler benchmarks: the tests' mock servers and the Aozora recipe."""

import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support import chaos, mock_server  # noqa: E402

__all__ = ["LATENCY_SECONDS", "chaos", "mock_server", "write_aozora_recipe"]

LATENCY_SECONDS = 0.1


def write_aozora_recipe(directory, servers):
    recipe = tomllib.loads((ROOT / "corpora" / "aozora-ja-en.toml").read_text(encoding="utf-8"))
    return chaos.write_recipe(
        directory, recipe["sources"][0], {server.type: server.make_engine_table() for server in servers}
    )

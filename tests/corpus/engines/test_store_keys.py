"""Store keys as release 0.1.0 computed them. A changed key makes users pay again: never edit the fixture."""

import json
from pathlib import Path

import pytest
from support.translating import JA_EN

from mtcorpus.engines import ENGINES
from mtcorpus.translation.store import make_shelf_key

FIXTURE_PATH = Path(__file__).parents[2] / "fixtures" / "store_keys.jsonl"
CASES = list(map(json.loads, FIXTURE_PATH.read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["table"]["type"])
def test_store_key_equals_released_value(case):
    engine = ENGINES.load_entry(case["table"]["type"]).model_validate(case["table"])
    assert [make_shelf_key(*hop) for hop in engine.get_route(JA_EN)] == case["keys"]

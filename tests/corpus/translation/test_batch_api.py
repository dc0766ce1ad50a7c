import os
import subprocess
import sys

import pytest
from pydantic import ValidationError
from support.mock_batch_server import MockBatchServer
from support.mock_server import make_fake_translation
from support.translating import JA_EN, make_source_sentences, translate_and_read

from mtcorpus.common.errors import UserError
from mtcorpus.engines.services.openai import OpenAI
from mtcorpus.translation import batch_submission
from mtcorpus.translation.run import estimate_translations

TEXTS = sorted(make_source_sentences(20))
# A direct response costs $0.07. In a batch it costs $0.035, and reserves about $0.15.
SETTINGS = {"batch_api": True, "price": [1000, 2000], "max_tokens": 20}


@pytest.fixture(params=["openai", "anthropic"])
def server(request, start_mock_server, monkeypatch):
    monkeypatch.setattr(batch_submission, "INITIAL_POLL_SECONDS", 0.001)
    monkeypatch.setattr(batch_submission, "LISTING_DELAY_SECONDS", 0.02)
    with MockBatchServer(request.param) as server:
        yield server


def assert_translates_all(server, **options):
    results = translate_and_read(server.make_engine(**SETTINGS), TEXTS, **options)
    assert [result.text for result in results] == [make_fake_translation(server.type, text) for text in TEXTS]


def test_batch_costs_half_and_shares_the_shelf_of_direct_requests(server, capsys):
    batch_engine, direct_engine = (
        server.make_engine(**SETTINGS),
        server.make_engine(**SETTINGS | {"batch_api": False}),
    )
    costs = [
        estimate_translations({"it": engine}, TEXTS, JA_EN)[0].cost
        for engine in (batch_engine, direct_engine)
    ]
    assert costs[0] == pytest.approx(costs[1] / 2)
    with pytest.raises(UserError, match="Nothing was sent"):
        assert_translates_all(server)
    assert not server.log
    assert_translates_all(server, confirm=lambda question: True)
    assert "$0.70" in capsys.readouterr().err
    translate_and_read(direct_engine, TEXTS)
    assert (len(server.batches), server.submitted_texts, server.list_served_texts()) == (1, TEXTS, [])


def test_batches_never_reserve_more_than_the_budget(server):
    with pytest.raises(UserError, match=r"budget of \$0\.50"):
        assert_translates_all(server, budget=0.5)
    assert len(server.batches) > 1
    assert 0.3 < 0.035 * len(server.submitted_texts) <= 0.5
    assert_translates_all(server, budget=9)
    assert server.submitted_texts == TEXTS


@pytest.mark.parametrize("step", ["list", "create", "created", "poll", "download"])
def test_kill_at_any_step_submits_each_text_once(server, step):
    def kill_process(current_step):
        if current_step == step:
            process.kill()
            process.wait()
        return 500 if current_step == step else None

    server.add_batch({"older": "犬"})
    server.intercept = kill_process
    script = (
        "from mtcorpus.engines import ENGINES; from mtcorpus.translation.run import *\n"
        f"engine = ENGINES.load_entry({server.type!r})(**{server.make_engine_table(**SETTINGS)!a})\n"
        f"translate_texts({{'it': engine}}, {TEXTS!a}, Pair('ja', 'en'), RunOptions(budget=9))"
    )
    process = subprocess.Popen([sys.executable, "-c", script], env=os.environ, stderr=subprocess.DEVNULL)
    assert process.wait(60) < 0
    server.intercept = lambda step: None
    # Other clients of the account submit batches of the same size.
    for _ in range(3):
        server.add_batch({f"other-{index}": "犬" for index in range(len(TEXTS))})
    # Collecting a submitted batch needs no budget.
    assert_translates_all(server, **({} if server.submitted_texts else {"budget": 9}))
    assert server.submitted_texts == TEXTS


@pytest.mark.parametrize(
    ("step", "status"), [("create", 429), ("create", 500), ("created", 504), ("poll", 500), ("download", 503)]
)
def test_transient_error_submits_each_text_once(server, step, status):
    statuses = {step: status}
    server.intercept = lambda current_step: statuses.pop(current_step, None)
    assert_translates_all(server, budget=9)
    assert server.submitted_texts == TEXTS


def test_outstanding_batch_is_collected_after_batch_api_is_disabled(server):
    server.intercept = lambda step: 404 if step == "poll" else None
    with pytest.raises(UserError, match=r"Cannot collect batch batch_0.*delete .*\.json"):
        assert_translates_all(server, budget=9)
    server.intercept = lambda step: None
    translate_and_read(server.make_engine(), [*TEXTS, "猫"])
    assert (server.submitted_texts, server.list_served_texts()) == (TEXTS, ["猫"])


def test_only_unfinished_requests_are_submitted_again(server):
    faults = {TEXTS[1]: "expired", TEXTS[2]: "server_error", TEXTS[3]: "invalid"}
    server.select_fault = lambda texts: faults.get(texts[0]) if len(server.batches) == 1 else None
    results = translate_and_read(server.make_engine(**SETTINGS), TEXTS, budget=9)
    assert [result.problem for result in results] == [None] * 3 + ["rejected"] + [None] * 16
    assert server.submitted_texts == TEXTS + TEXTS[1:3]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("invalid", "Every request"),
        ("server_error", "no translation"),
        ("notice", "outage"),
        ("expired", "cancelled"),
    ],
)
def test_failed_batch_stores_nothing_and_next_run_resumes(server, fault, message):
    translate_text, server.is_cancelled = server.translate, message == "cancelled"
    server.select_fault = lambda texts: None if fault == "notice" else fault
    server.translate = lambda text: "QUOTA EXCEEDED"
    with pytest.raises(UserError, match=message):
        assert_translates_all(server, budget=9)
    server.select_fault, server.translate, server.is_cancelled = lambda texts: None, translate_text, False
    assert_translates_all(server, budget=9)


def test_zero_outage_threshold_stores_a_batch_of_rejections(server):
    server.select_fault = lambda texts: "invalid"
    results = translate_and_read(server.make_engine(**SETTINGS, outage_threshold=0), TEXTS, budget=9)
    assert {result.problem for result in results} == {"rejected"}


@pytest.mark.parametrize("server", ["openai"], indirect=True)
def test_batch_over_the_account_limit_is_halved(server):
    server.max_request_count = 6
    assert_translates_all(server, budget=9)
    assert server.submitted_texts == TEXTS


def test_batch_api_is_rejected_for_other_hosts():
    with pytest.raises(ValidationError, match="batch_api works only with"):
        OpenAI(model="m", base_url="https://api.mistral.ai/v1", batch_api=True)

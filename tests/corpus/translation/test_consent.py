import pytest
from support.translating import JA_EN, make_source_sentences, translate_and_read

import mtcorpus
from mtcorpus.common.errors import UserError
from mtcorpus.engines import ENGINES
from mtcorpus.engines.services.service import Service
from mtcorpus.translation.consent import require_consent, resolve_budget
from mtcorpus.translation.options import RunOptions
from mtcorpus.translation.plan import EnginePlan, Estimate
from mtcorpus.translation.run import estimate_translations, translate_texts

TEXTS = [f"{number:010}" for number in range(1000)]


def make_engine(engine_type, **settings):
    return ENGINES.load_entry(engine_type).model_validate({"type": engine_type} | settings)


@pytest.mark.parametrize(
    ("engine", "cost"),
    [
        (make_engine("google"), 0.2),
        (make_engine("microsoft"), 0.1),
        (make_engine("deepl", base_url="https://API.deepl.com./"), 0.25),
        (make_engine("amazon", base_url="https://translate.eu-west-1.amazonaws.com"), 0.15),
        (make_engine("deepl", price=50), 0.5),
        (make_engine("deepl", base_url="http://localhost:1"), 0),
        (make_engine("openai", model="m", base_url="http://localhost:1"), 0),
        (make_engine("openai", model="m"), None),
        (make_engine("systran"), None),
        (make_engine("deepl", base_url="https://gateway.example"), None),
        (make_engine("deepl", base_url="https://gateway.example", key_env=""), 0),
        (make_engine("libretranslate", base_url="https://mt.example", key_env="KEY"), None),
        (make_engine("openai", model="m", base_url="https://llm.example/v1"), 0),
        (make_engine("openai", model="m", base_url="https://llm.example/v1", key_env="KEY"), None),
        (make_engine("openai", model="m", base_url="https://llm.example/v1", key_env="KEY", price=0), 0),
    ],
)
def test_estimate_needs_no_api_key(cache, engine, cost):
    (estimate,) = estimate_translations({"engine": engine}, TEXTS, JA_EN)
    assert (estimate.characters, estimate.cost) == (10_000, pytest.approx(cost))


def test_billed_requests_require_budget_or_confirmation(start_mock_server):
    server = start_mock_server("deepl")
    engine = server.make_engine(price=100)
    for options in ({}, {"confirm": lambda question: False}, {"trust": True}):
        with pytest.raises(UserError, match=r"about \$1\.00 .*--budget"):
            translate_and_read(engine, TEXTS, **options)
    assert not server.log
    translate_and_read(engine, TEXTS, confirm=lambda question: "$1.00" in question)
    assert len(translate_and_read(engine, TEXTS)) == len(server.list_served_texts()) == 1000


def test_run_stops_before_exceeding_budget(start_mock_server):
    server = start_mock_server("deepl", latency=0.01)
    with pytest.raises(UserError, match=r"budget of \$0\.42"):
        translate_and_read(server.make_engine(price=100), TEXTS, budget=0.42)
    assert len(server.list_served_texts()) == 400
    translate_and_read(server.make_engine(price=100), TEXTS, budget=0.6)
    assert len(server.list_served_texts()) == 1000


def test_truncated_responses_count_against_budget(start_mock_server):
    server = start_mock_server("deepl")
    server.select_fault = lambda batch: "truncated_body"
    with pytest.raises(UserError, match="budget"):
        translate_and_read(server.make_engine(price=100), TEXTS, budget=0.1)
    assert len(server.log) == 2


def test_language_model_reserves_maximum_cost_and_settles_actual_cost(start_mock_server):
    server = start_mock_server("openai")
    # Each response costs $0.07, and reserves a maximum of $0.29.
    with pytest.raises(UserError, match=r"of which \$0\.77 is spent"):
        translate_and_read(
            server.make_engine(price=[1000, 2000], prompt="{text}", max_tokens=94),
            make_source_sentences(50),
            budget=1,
        )
    assert len(server.list_served_texts()) == 11
    translate_and_read(server.make_engine(price=[1, 100]), ["猫"], confirm=lambda question: True)


def test_recipe_budget_is_a_cap_and_not_consent(start_mock_server, write_file, tmp_path):
    server = start_mock_server("deepl")
    source = {"type": "lines", "path": write_file("source.txt", "\n".join(TEXTS))}
    engines = {"deepl": server.make_engine_table(price=100)}
    recipe = mtcorpus.Recipe(
        name="capped", source_lang="ja", target_lang="en", budget=0.1, sources=[source], engines=engines
    )
    with pytest.raises(UserError, match=r"Nothing was sent.*--budget 0\.10"):
        mtcorpus.build(recipe, tmp_path / "out")
    assert not server.log
    consents = [{"trust": True}, {"budget": 50}, {"confirm": lambda question: "up to $0.10" in question}]
    for run_count, consent in enumerate(consents, 1):
        with pytest.raises(UserError, match=r"budget of \$0\.10.*`budget` in the recipe"):
            mtcorpus.build(recipe, tmp_path / "out", options=RunOptions(**consent))
        assert len(server.list_served_texts()) == 100 * run_count


@pytest.mark.parametrize(("budget", "spent"), [(0.5, "0.49"), (0.05, "0.07")])
def test_usage_above_maximum_raises_reservation_and_is_reported(start_mock_server, capsys, budget, spent):
    server = start_mock_server("openai", latency=0.02)
    # Each response reports 10 output tokens for $0.07, although max_tokens reserves $0.007.
    engine = server.make_engine(price=[0, 7000], max_tokens=1)
    with pytest.raises(UserError, match=rf"of which \${spent} is spent"):
        translate_and_read(engine, make_source_sentences(50), budget=budget)
    assert len(server.log) == round(float(spent) / 0.07)
    assert ("over its budget" in capsys.readouterr().err) == (float(spent) > budget)


def test_engine_that_shares_a_shelf_needs_its_own_price_and_budget(start_mock_server, monkeypatch):
    server = start_mock_server("deepl")
    monkeypatch.setattr(Service, "is_billed", lambda _: True)
    # The first engine cannot start, so the second would send the texts of both.
    engines = {"first": server.make_engine(price=100, key_env="UNSET_KEY"), "second": server.make_engine()}
    with pytest.raises(UserError, match="'second' is billed at an unknown price"):
        translate_texts(engines, TEXTS, JA_EN)
    engines["second"] = server.make_engine(price=100)
    with pytest.raises(UserError, match=r"about \$1\.00 \(second"):
        translate_texts(engines, TEXTS, JA_EN)
    engines = {"first": server.make_engine(price=100), "second": server.make_engine()}
    with pytest.raises(UserError, match="'second' is billed at an unknown price"):
        translate_texts(engines, TEXTS, JA_EN, RunOptions(budget=0.1))
    assert not server.log


def test_unknown_price_or_nan_budget_raises_user_error():
    with pytest.raises(UserError, match="Set its `price`"):
        resolve_budget([EnginePlan(Estimate("engine", 1, 0, cost=None))], RunOptions(budget=5))
    with pytest.raises(UserError, match="budget must be a non-negative number"):
        RunOptions(budget=float("nan"))


@pytest.mark.parametrize(
    ("engine_type", "settings", "needs_consent"),
    [
        ("deepl", {}, False),
        ("deepl", {"base_url": "https://api.deepl.com"}, False),
        ("deepl", {"base_url": "http://[::1]:8000"}, False),
        ("deepl", {"base_url": "http://api.deepl.com"}, True),
        ("deepl", {"base_url": "https://api.deepl.com.example"}, True),
        ("deepl", {"base_url": "http://127.0.0.1.example"}, True),
        ("deepl", {"key_env": "OPENAI_API_KEY"}, True),
        ("amazon", {"base_url": "https://translate.s3.amazonaws.com"}, True),
        ("openai", {"model": "m", "base_url": "https://llm.example/v1"}, False),
        ("deepl", {"price": 0}, True),
        ("deepl", {"price": 20}, False),
        ("systran", {"price": 0}, True),
        ("openai", {"model": "m", "price": [0, 0]}, True),
        ("openai", {"model": "m", "price": [0.1, 0.4]}, False),
        ("openai", {"model": "m", "base_url": "https://llm.example/v1", "key_env": "OPENAI_API_KEY"}, True),
        ("openai", {"model": "m", "base_url": "https://api.anthropic.com/v1"}, False),
        ("openai", {"model": "m", "base_url": "https://api.groq.com", "key_env": "OPENAI_API_KEY"}, True),
    ],
)
def test_non_vendor_host_or_implausible_price_needs_consent(
    start_mock_server, engine_type, settings, needs_consent
):
    """Tests only the consent prompt. No connection is opened."""
    questions = []
    plans = [EnginePlan(Estimate("engine", 1, 0), [(make_engine(engine_type, **settings), JA_EN)])]
    require_consent(plans, RunOptions(confirm=lambda question: not questions.append(question)))
    assert bool(questions) == needs_consent

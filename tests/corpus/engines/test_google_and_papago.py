"""Behaviour specific to the Gemini, Translation LLM and Papago adapters."""

import pytest
from pydantic import ValidationError
from support.translating import JA_EN, translate_and_read

from mtcorpus.common.errors import UserError
from mtcorpus.engines.services.gemini import Gemini
from mtcorpus.engines.services.google import Google
from mtcorpus.engines.services.google_llm import GoogleLlm
from mtcorpus.translation.store import make_shelf_key


@pytest.mark.parametrize(
    ("finish_reason", "problem"), [("MAX_TOKENS", "truncated"), ("RECITATION", "refused")]
)
def test_gemini_finish_reason_maps_to_problem(start_mock_server, finish_reason, problem):
    server = start_mock_server("gemini")
    server.contract.stop_reason = finish_reason
    assert translate_and_read(server.make_engine(), ["猫"])[0].problem == problem


def test_gemini_blocked_prompt_is_refused_and_bills_only_input():
    reply = {"promptFeedback": {"blockReason": "OTHER"}, "usageMetadata": {"promptTokenCount": 50}}
    (translation,) = Gemini(model="m", price=[1e6, 1e6]).read(reply, ["猫"])
    assert (translation.problem, translation.cost) == ("refused", 50)


def test_gemini_merges_generation_config_and_bills_thoughts(start_mock_server, capsys):
    server, config = start_mock_server("gemini"), {"thinkingConfig": {"thinkingLevel": "low"}}
    settings = {"temperature": 0, "max_tokens": 99, "price": [0, 1e4], "extra": {"generationConfig": config}}
    translate_and_read(server.make_engine(model="models/mock", **settings), ["猫"], budget=1)
    assert server.log[0].request.json["generationConfig"] == config | {
        "temperature": 0,
        "maxOutputTokens": 99,
    }
    assert "$0.10" in capsys.readouterr().err


@pytest.mark.parametrize("field", ["candidateCount", "candidate_count", "max_output_tokens"])
def test_gemini_extra_cannot_raise_the_maximum_cost(field):
    with pytest.raises(ValidationError, match=f"'{field}' cannot be set"):
        Gemini(model="m", extra={"generationConfig": {field: 8}})


def test_translation_llm_bills_input_and_output_characters(start_mock_server, capsys):
    server = start_mock_server("google-llm")
    server.translate = lambda text: "A cat."
    translate_and_read(server.make_engine(price=1e5), ["猫だ"], budget=5)
    assert "$0.80" in capsys.readouterr().err


def test_translation_llm_has_one_shelf_for_all_projects():
    key = make_shelf_key(GoogleLlm(project="private", region="global"), JA_EN)
    assert key == make_shelf_key(GoogleLlm(), JA_EN) != make_shelf_key(Google(), JA_EN)


@pytest.mark.parametrize(
    ("engine_type", "variable"), [("google-llm", "GOOGLE_CLOUD_PROJECT"), ("papago", "PAPAGO_CLIENT_ID")]
)
def test_missing_account_setting_is_named(start_mock_server, monkeypatch, engine_type, variable):
    monkeypatch.delenv(variable)
    with pytest.raises(UserError, match=variable):
        translate_and_read(start_mock_server(engine_type).make_engine(), ["猫"])

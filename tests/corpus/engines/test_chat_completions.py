"""Differences between the servers that implement OpenAI's chat completions API."""

import json

import pytest
from support.translating import JA_EN, make_source_sentences, translate_and_read

from mtcorpus.common.errors import UserError
from mtcorpus.engines.services.openai import OpenAI


@pytest.mark.parametrize(
    ("finish_reason", "problem"),
    [("eos", None), ("model_length", "truncated"), ("content_filter: PROHIBITED_CONTENT", "refused")],
)
def test_finish_reason_maps_to_problem(start_mock_server, finish_reason, problem):
    server = start_mock_server("openai")
    server.contract.stop_reason = finish_reason
    assert translate_and_read(server.make_engine(), ["猫"])[0].problem == problem


@pytest.mark.parametrize("finish_reason", ["error", "insufficient_system_resource", "undocumented"])
def test_error_finish_reason_is_retried_and_never_stored(start_mock_server, finish_reason):
    server = start_mock_server("openai")
    server.contract.stop_reason = finish_reason
    with pytest.raises(UserError, match=f"keeps failing: finish_reason is '{finish_reason}'"):
        translate_and_read(server.make_engine(), ["猫"])
    server.contract.stop_reason = "stop"
    assert translate_and_read(server.make_engine(), ["猫"])[0].problem is None


def test_text_chunks_are_joined_without_thinking(start_mock_server):
    server = start_mock_server("openai")
    server.translate = lambda text: [
        {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
        {"type": "text", "text": "It is "},
        {"type": "text", "text": "a cat."},
    ]
    assert translate_and_read(server.make_engine(), ["猫だ。"])[0].text == "It is a cat."


@pytest.mark.parametrize("status", [403, 200])
def test_moderation_error_rejects_only_its_text(start_mock_server, status):
    server, texts = start_mock_server("openai"), make_source_sentences(3)
    metadata = {"reasons": ["violence"], "flagged_input": texts[1]}
    server.error_responses["moderated"] = status, {"error": {"code": 403, "metadata": metadata}}
    server.select_fault = lambda batch: "moderated" if batch == [texts[1]] else None
    results = translate_and_read(server.make_engine(), texts)
    assert [result.problem for result in results] == [None, "rejected", None]


def test_temperature_error_names_the_setting_that_omits_it(start_mock_server):
    server = start_mock_server("openai")
    server.error_responses["invalid"] = 400, {"error": {"code": "unsupported_value", "param": "temperature"}}
    server.select_fault = lambda batch: "invalid" if "temperature" in server.log[-1].request.json else None
    with pytest.raises(UserError, match='temperature = "default"'):
        translate_and_read(server.make_engine(), ["猫"])
    assert translate_and_read(server.make_engine(temperature="default"), ["猫"])[0].problem is None


@pytest.mark.parametrize("host", ["a.openai", "a.services.ai", "a.cognitiveservices"])
def test_azure_request_has_max_completion_tokens(host):
    engine = OpenAI(model="m", base_url=f"https://{host}.azure.com/openai/v1", key_env="AZURE_KEY")
    request = json.loads(engine.body(["猫"], JA_EN))
    assert ("max_completion_tokens" in request, "max_tokens" in request) == (True, False)
    assert engine.cost(["猫"]) is None

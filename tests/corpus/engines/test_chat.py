import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from support.translating import JA_EN, make_source_sentences, translate_and_read

from mtcorpus.common.errors import UserError
from mtcorpus.engines.services.openai import OpenAI
from mtcorpus.engines.services.response_parsing import extract_translation
from mtcorpus.translation import job

SOURCE_TEXT = "吾輩は猫である。"


@pytest.mark.parametrize(
    "response",
    [
        "I am a cat.\n",
        "<think>The user wants English.\nSo: a cat.</think>\n\nI am a cat.",
        "The user wants English.</think>I am a cat.",
        "Here is the translation:\n\nI am a cat.",
        "Here's the English translation of your text: I am a cat.",
        'Sure! Here is the translation into English:\n"I am a cat."',
        "Certainly. Here is the translation. I am a cat.",
        "Sure, here you go: I am a cat.",
        "**Translation:** I am a cat.",
        "English: I am a cat.",
        'The sentence translates to: "I am a cat."',
        "Voici la traduction en anglais :\nI am a cat.",
        "```text\nI am a cat.\n```",
        "I am a cat.\n\nNote: the pronoun is pompous.",
        "I am a cat. (Note: the pronoun is pompous.)",
        "I am a cat.\n\nLet me know if you need more!",
    ],
)
def test_boilerplate_is_removed(response):
    assert extract_translation(response, SOURCE_TEXT) == ("I am a cat.", None)


@pytest.mark.parametrize(
    ("response", "problem"),
    [
        ("I'm sorry, but I can't translate that.", "refused"),
        ("I'm sorry, but I can't assist with that.", "refused"),
        ("I cannot help with this request.", "refused"),
        ("I apologize, but I am unable to provide a translation.", "refused"),
        ("As an AI language model, I have no cats.", "refused"),
        ("Please provide the text you would like me to translate.", "refused"),
        ("<think>A cat, or rather", "truncated"),
        ("I am a cat.\n\nThis is the first line of a famous novel.", "commentary"),
        ("I am a cat. " * 40, "commentary"),
        ("Of course!\n\nI am a cat.", "commentary"),
        ("Here is the translation:", "commentary"),
    ],
)
def test_non_translation_is_flagged(response, problem):
    assert extract_translation(response, SOURCE_TEXT)[1] == problem


@pytest.mark.parametrize(
    ("source", "response"),
    [
        ("すまないが、行けない。", "I'm sorry, but I can't go."),
        ("仕方がないんだ。", "I can't help it."),
        ("男は首を振った。「それは手伝えない」", 'The man shook his head. "I can\'t help with that."'),
        ("いいとも、行こう。", "Sure, let's go."),
        ("「猫だ」", '"It is a cat."'),
        ("彼は言った、猫だと。", "He said: it is a cat."),
        ("翻訳：山田太郎", "Translation: Taro Yamada"),
        ("彼はそれをこう訳した、猫だと。", "He translated it thus: it is a cat."),
        ("猫だ（注、黒い）。", "It is a cat (note: a black one)."),
        ("一行目\n二行目", "Line one\nLine two"),
    ],
)
def test_valid_translation_is_unchanged(source, response):
    assert extract_translation(response, source) == (response, None)


@given(st.lists(st.sampled_from(["<think>", "</think>", "Translation:", "\n", '"', "cat", " ", "Note:"])))
def test_accepted_text_has_no_reasoning_tag_or_line_break(parts):
    text, problem = extract_translation("".join(parts), SOURCE_TEXT)
    assert problem or not ("think>" in text or "\n" in text)


@pytest.mark.parametrize(
    ("engine_type", "stop_reason", "problem"),
    [
        ("openai", "length", "truncated"),
        ("openai", "content_filter", "refused"),
        ("anthropic", "max_tokens", "truncated"),
        ("anthropic", "refusal", "refused"),
    ],
)
def test_abnormal_stop_reason_is_flagged_and_stored(start_mock_server, engine_type, stop_reason, problem):
    server = start_mock_server(engine_type)
    server.contract.stop_reason = stop_reason
    for _ in range(2):
        (translation,) = translate_and_read(server.make_engine(), [SOURCE_TEXT])
    assert (translation.problem, translation.model_version, len(server.log)) == (
        problem,
        "mock-2027-01-01",
        1,
    )


def test_the_prompt_is_part_of_the_identity(start_mock_server):
    server = start_mock_server("openai")
    translate_and_read(server.make_engine(), ["{target}"])
    translate_and_read(server.make_engine(max_tokens=99), ["{target}"])
    translate_and_read(server.make_engine(prompt="{source} to {target} {json}: {text}"), ["{target}"])
    assert server.list_served_texts() == ["{target}", "Japanese to English {json}: {target}"]


def test_openai_host_receives_reasoning_model_fields():
    assert b"max_completion_tokens" in OpenAI(model="m").body([SOURCE_TEXT], JA_EN)
    assert b"temperature" not in OpenAI(model="m").body([SOURCE_TEXT], JA_EN)
    assert b'"temperature":0' in OpenAI(model="m", base_url="http://localhost:1").body([SOURCE_TEXT], JA_EN)


def test_identity_omits_model_directory():
    assert "home" not in str(OpenAI(model="/home/me/tiny.gguf").identity())


def test_reserved_extra_field_is_rejected():
    with pytest.raises(ValidationError, match="'n' cannot be set"):
        OpenAI(model="m", extra={"n": 100})


def test_paid_engine_stops_after_max_unusable_responses(start_mock_server, monkeypatch):
    monkeypatch.setattr(job, "MAX_UNUSABLE_RESPONSES", 5)
    server = start_mock_server("openai")
    server.contract.stop_reason = "length"
    with pytest.raises(UserError, match="all unusable"):
        translate_and_read(
            server.make_engine(price=[1, 2], concurrency=1), make_source_sentences(50), budget=1
        )
    assert len(server.log) == 5

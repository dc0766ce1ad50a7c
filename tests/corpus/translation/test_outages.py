import sys

import pytest
from support.mock_server import make_fake_translation
from support.translating import JA_EN, make_source_sentences, translate_and_read

from mtcorpus.common.errors import UserError
from mtcorpus.engines.chain import Chain
from mtcorpus.engines.command import Command
from mtcorpus.translation.run import estimate_translations
from mtcorpus.translation.sender import PROBE_TEXT

NOTICE = "QUOTA EXCEEDED"


def start_outage(server, symptom, is_affected):
    if symptom == "invalid":
        server.select_fault = lambda batch: "invalid" if any(map(is_affected, batch)) else None
    else:
        server.translate = lambda text: (
            symptom if is_affected(text) else make_fake_translation(server.type, text)
        )


@pytest.mark.parametrize("is_probe_affected", [True, False])
@pytest.mark.parametrize("symptom", ["", " ", NOTICE, "invalid"])
@pytest.mark.parametrize(("engine_type", "concurrency"), [("deepl", 1), ("deepl", 8), ("openai", 8)])
def test_outage_is_not_stored_and_next_run_resumes(
    start_mock_server, engine_type, concurrency, symptom, is_probe_affected
):
    server, texts = start_mock_server(engine_type), sorted(make_source_sentences(60))
    engine = server.make_engine(batch_size=10, concurrency=concurrency)
    affected_texts = {*texts[20:], *[PROBE_TEXT] * is_probe_affected}
    start_outage(server, symptom, affected_texts.__contains__)
    with pytest.raises(UserError, match=r"outage|fails on any text"):
        translate_and_read(engine, texts)
    affected_texts.clear()
    expected = [make_fake_translation(engine_type, text) for text in texts]
    assert [result.text for result in translate_and_read(engine, texts)] == expected


@pytest.mark.parametrize("symptom", ["", NOTICE])
def test_outage_in_the_last_two_texts_is_detected(start_mock_server, symptom):
    server, texts = start_mock_server("amazon"), sorted(make_source_sentences(8))
    engine = server.make_engine(concurrency=1)
    start_outage(server, symptom, lambda text: len(server.log) > 6)
    with pytest.raises(UserError, match="outage"):
        translate_and_read(engine, texts)
    assert estimate_translations({"engine": engine}, texts, JA_EN)[0].stored == 6


def test_intermittent_notice_is_deleted(start_mock_server):
    server, texts = start_mock_server("amazon"), sorted(make_source_sentences(40))
    engine, affected_texts = server.make_engine(concurrency=1), set(texts[::2])
    start_outage(server, NOTICE, affected_texts.__contains__)
    with pytest.raises(UserError, match=NOTICE):
        translate_and_read(engine, texts)
    affected_texts.clear()
    assert NOTICE not in {result.text for result in translate_and_read(engine, texts)}


@pytest.mark.parametrize("symptom", ["", "invalid"])
def test_scattered_failures_are_stored(start_mock_server, symptom):
    server, texts = start_mock_server("google"), sorted(make_source_sentences(120))
    start_outage(server, symptom, set(texts[::8]).__contains__)
    assert sum(not result.text for result in translate_and_read(server.make_engine(), texts)) == 15


def test_synonyms_and_punctuation_variants_are_not_an_outage(start_mock_server):
    server = start_mock_server("google")
    replies = dict.fromkeys(["はい", "ええ", "うん", "そう", "へえ", "はあ", "さよう"], "Yes, indeed.")
    replies |= {"おい" + "！" * count: "Hey, you!" for count in range(30)}
    replies |= {"…" * count: "" for count in range(1, 15)}
    server.translate = lambda text: replies.get(text, text)
    results = translate_and_read(server.make_engine(), list(replies))
    assert [result.text for result in results] == list(replies.values())


def test_zero_threshold_stores_a_run_of_failures_on_the_same_shelf(start_mock_server):
    server, texts = start_mock_server("google"), make_source_sentences(12)
    start_outage(server, "invalid", texts.__contains__)
    with pytest.raises(UserError, match=r"10 texts in a row \(HTTP 400.*outage_threshold = 0"):
        translate_and_read(server.make_engine(), texts)
    translate_and_read(server.make_engine(outage_threshold=0), texts)
    assert {result.problem for result in translate_and_read(server.make_engine(), texts)} == {"rejected"}


def test_threshold_of_a_chain_applies_to_its_hops(start_mock_server):
    server, texts = start_mock_server("google"), make_source_sentences(12)
    start_outage(server, "invalid", texts.__contains__)
    chain = Chain(hops=[server.make_engine_table(to="en")], outage_threshold=0)
    assert {result.problem for result in translate_and_read(chain, texts)} == {"rejected"}


def test_model_that_refuses_chapter_numbers_is_not_an_outage(start_mock_server):
    server, numbers = start_mock_server("openai"), [f"{number}." for number in range(1, 30)]
    server.translate = lambda text: "A cat." if text == "猫" else "Please provide the text to translate."
    results = translate_and_read(server.make_engine(), [*numbers, "猫"])
    assert [result.problem for result in results] == ["refused"] * len(numbers) + [None]


def test_model_that_refuses_every_sentence_is_stopped(start_mock_server):
    server = start_mock_server("openai")
    server.translate = lambda text: "I can't translate that."
    with pytest.raises(UserError, match="outage"):
        translate_and_read(server.make_engine(), make_source_sentences(30))


def test_command_that_prints_a_notice_is_stopped(cache):
    engine = Command(command=[sys.executable, "-c", f"import sys\nfor _ in sys.stdin: print({NOTICE!r})"])
    texts = make_source_sentences(30)
    with pytest.raises(UserError, match=NOTICE):
        translate_and_read(engine, texts, trust=True)
    assert estimate_translations({"engine": engine}, texts, JA_EN)[0].stored == 0


@pytest.mark.parametrize(("blank_count", "expected"), [(1, "A cat."), (9, "")])
def test_blank_after_four_server_errors_has_a_result(start_mock_server, blank_count, expected):
    server = start_mock_server("deepl")
    faults, replies = iter(["server_error"] * 4), iter([""] * blank_count)
    server.select_fault = lambda batch: next(faults, None)
    server.translate = lambda text: next(replies, "A cat.") if text == "猫" else text
    assert translate_and_read(server.make_engine(), ["猫"])[0].text == expected

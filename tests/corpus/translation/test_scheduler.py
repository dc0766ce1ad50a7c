import asyncio
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.mock_server import make_fake_translation
from support.translating import JA_EN, make_source_sentences, translate_and_read

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import Engine, Limits, Translation
from mtcorpus.translation import sender
from mtcorpus.translation.batches import MAX_TEXT_CHARACTERS, make_batches
from mtcorpus.translation.run import estimate_translations, read_stored_translations, translate_texts


class ReversingEngine(Engine):
    def translate(self, texts, pair):
        return [Translation(text[::-1]) for text in texts]


class UppercasingEngine(Engine):
    def translate(self, texts, pair):
        return [Translation(text.upper()) for text in texts]


def test_minimal_plugin_engine_runs_inside_event_loop(cache):
    async def run_notebook_cell():
        return translate_and_read(ReversingEngine(), ["ab"]) + translate_and_read(UppercasingEngine(), ["ab"])

    translations = asyncio.run(run_notebook_cell())
    assert [result.text for result in translations] == ["ba", "AB"]
    assert translations[0].created_at.endswith("Z")


@given(st.lists(st.text(min_size=1, max_size=12)), st.integers(1, 5), st.integers(1, 20), st.booleans())
def test_batches_respect_limits_and_contain_every_text(texts, items, size, is_local):
    batches, oversized_texts = make_batches(texts, Limits(items, size=size, is_local=is_local))
    assert all(0 < len(batch) <= items and len("".join(batch)) <= size for batch in batches)
    assert all(len(text) > size for text in oversized_texts)
    assert sorted([text for batch in batches for text in batch] + oversized_texts) == sorted(texts)


def test_blank_and_oversized_texts_are_never_sent(start_mock_server):
    server = start_mock_server("amazon")
    translations = translate_and_read(
        server.make_engine(), ["", " ", "猫" * 4000, "x" * (MAX_TEXT_CHARACTERS + 1), "猫"]
    )
    assert [result.problem for result in translations] == [None, None, "rejected", "rejected", None]
    assert server.list_served_texts() == ["猫"]


@pytest.mark.parametrize("fault", ["invalid", "server_error", "missing_item", "malformed"])
def test_bisection_rejects_only_the_failing_text(start_mock_server, fault):
    server, texts = start_mock_server("google"), make_source_sentences(200)
    server.select_fault = lambda batch: fault if texts[77] in batch else None
    expected = ["rejected" if text == texts[77] else make_fake_translation("google", text) for text in texts]
    assert [
        result.problem or result.text for result in translate_and_read(server.make_engine(), texts)
    ] == expected
    served_texts = [text for text in server.list_served_texts() if text != sender.PROBE_TEXT]
    assert len(served_texts) == len(set(served_texts))


@pytest.mark.parametrize(
    ("fault", "message"), [("invalid", "fails on any text"), ("server_error", "keeps failing")]
)
def test_failing_probe_stops_engine_and_rejects_no_text(start_mock_server, fault, message):
    server, texts = start_mock_server("deepl"), make_source_sentences(200)
    server.select_fault = lambda batch: fault
    with pytest.raises(UserError, match=message):
        translate_and_read(server.make_engine(), texts)
    assert estimate_translations({"engine": server.make_engine()}, texts, JA_EN)[0].stored == 0


def test_transient_outage_is_retried(start_mock_server):
    server, texts = start_mock_server("amazon"), make_source_sentences(6)
    server.select_fault = lambda batch: "server_error" if 2 < len(server.log) < 14 else None
    assert not any(result.problem for result in translate_and_read(server.make_engine(concurrency=1), texts))


def test_timeout_or_connection_error_raises_user_error(start_mock_server):
    server = start_mock_server("deepl", latency=1)
    with pytest.raises(UserError, match=r" 0\.02 s"):
        translate_and_read(server.make_engine(timeout=0.02), ["猫"])
    server.__exit__()
    with pytest.raises(UserError, match="cannot be reached"):
        translate_and_read(server.make_engine(), ["猫"])


def test_exhausted_quota_stops_one_engine_and_next_run_resumes(start_mock_server):
    healthy_server, exhausted_server, texts = (
        start_mock_server("google"),
        start_mock_server("deepl"),
        make_source_sentences(500),
    )
    exhausted_server.select_fault = lambda batch: "quota" if len(exhausted_server.log) > 3 else None
    engines = {
        "healthy": healthy_server.make_engine(),
        "exhausted": exhausted_server.make_engine(concurrency=1),
    }
    with pytest.raises(UserError, match=r"'exhausted' did not finish\..* quota"):
        translate_texts(engines, texts, JA_EN)
    assert [estimate.stored for estimate in estimate_translations(engines, texts, JA_EN)] == [500, 150]
    with pytest.raises(UserError, match="no translation"):
        list(read_stored_translations(engines["exhausted"], texts, JA_EN))
    exhausted_server.select_fault = lambda batch: None
    translate_texts(engines, texts, JA_EN)
    assert len(healthy_server.list_served_texts()) == len(exhausted_server.list_served_texts()) == 500


def test_engines_run_concurrently(start_mock_server):
    servers, barrier = [start_mock_server("google"), start_mock_server("deepl")], threading.Barrier(2)
    for server in servers:
        server.translate = lambda text: f"Thread {barrier.wait(30)}."
    engines = {server.type: server.make_engine() for server in servers}
    translate_texts(engines, ["猫"], JA_EN)
    translations = [next(read_stored_translations(engine, ["猫"], JA_EN)) for engine in engines.values()]
    assert {translation.text for translation in translations} == {"Thread 0.", "Thread 1."}


def test_retry_after_delays_requests_and_stops_engine_above_timeout(start_mock_server):
    server = start_mock_server("deepl", retry_after=0.3)
    server.select_fault = lambda batch: "throttled" if len(server.log) == 1 else None
    translate_and_read(server.make_engine(), ["猫"])
    assert server.log[1].received_at - server.log[0].responded_at >= 0.3
    server.retry_after, server.select_fault = 3600, lambda batch: "throttled"
    with pytest.raises(UserError, match="pause of 60 minutes"):
        translate_and_read(server.make_engine(), ["犬"])
    assert len(server.log) == 3


def test_persistent_http_429_raises_user_error(start_mock_server, monkeypatch):
    monkeypatch.setattr(sender, "RETRY_TIMEOUT_SECONDS", 0.05)
    server = start_mock_server("deepl")
    server.select_fault = lambda batch: None if batch == [sender.PROBE_TEXT] else "throttled"
    with pytest.raises(UserError, match="HTTP 429"):
        translate_and_read(server.make_engine(), ["猫"])

"""Fixtures and helpers for tests of engines and of the scheduler."""

import socket
from contextlib import ExitStack

import pytest
from support.api_contracts import KEY_VARIABLES
from support.mock_server import MockServer

from mtcorpus.engines import ENGINES
from mtcorpus.text.languages import Pair
from mtcorpus.translation import sender
from mtcorpus.translation.options import RunOptions
from mtcorpus.translation.run import read_stored_translations, translate_texts

JA_EN = Pair("ja", "en")


def make_engine(engine_type, **settings):
    model = {"model": "m"} if engine_type in ("openai", "anthropic", "gemini") else {}
    return ENGINES.load_entry(engine_type).model_validate({"type": engine_type} | model | settings)


def make_source_sentences(count):
    return [f"これは{number}番目の文です。" for number in range(count)]


def translate_and_read(engine, texts, pair=JA_EN, **options):
    translate_texts({"it": engine}, texts, pair, RunOptions(**options))
    return list(read_stored_translations(engine, texts, pair))


def find_free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@pytest.fixture
def start_mock_server(cache, monkeypatch):
    """Yield a factory of mock servers, with test API keys, an empty store and a short retry backoff."""
    for name, value in KEY_VARIABLES.items():
        monkeypatch.setenv(name, value)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(cache / "absent"))
    monkeypatch.setattr(sender, "INITIAL_BACKOFF_SECONDS", 0.001)
    with ExitStack() as exit_stack:
        yield lambda *arguments, **options: exit_stack.enter_context(MockServer(*arguments, **options))

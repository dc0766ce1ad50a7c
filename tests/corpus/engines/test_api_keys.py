import logging
from urllib.parse import quote

import pytest
from support.api_contracts import API_CONTRACTS, AWS_SECRET, KEY, KEY_VARIABLES
from support.translating import JA_EN, make_engine, translate_and_read

from mtcorpus.common.errors import UserError

parametrize_services = pytest.mark.parametrize("engine_type", API_CONTRACTS)


@parametrize_services
def test_echoed_key_is_absent_from_errors_logs_and_store(
    start_mock_server, engine_type, cache, caplog, capsys
):
    caplog.set_level(logging.INFO)
    server = start_mock_server(engine_type)
    secret = AWS_SECRET if engine_type == "amazon" else KEY
    server.error_responses["key"] = 401, {"message": f"Bad key {secret}\x1b[2J"}
    server.select_fault = lambda texts: "key" if texts == ["犬"] else None
    with pytest.raises(UserError, match=r"Bad key \[key\]") as error:
        translate_and_read(server.make_engine(), ["犬"])
    translate_and_read(server.make_engine(), ["猫"])
    server.translate = lambda text: secret
    with pytest.raises(UserError, match="contains the API key"):
        translate_and_read(server.make_engine(), ["鳥"])
    assert secret not in f"{error.value}{caplog.text}{capsys.readouterr()}{server.make_engine().identity()}"
    assert not any(secret.encode() in path.read_bytes() for path in cache.glob("translations*"))


@parametrize_services
def test_missing_key_error_names_the_variable(start_mock_server, engine_type, monkeypatch):
    for name in KEY_VARIABLES.keys() - {"AWS_EC2_METADATA_DISABLED"}:
        monkeypatch.delenv(name)
    engine = make_engine(
        engine_type, **({"base_url": "https://libretranslate.com"} if engine_type == "libretranslate" else {})
    )
    with pytest.raises(UserError, match=engine.list_key_variables()[0]):
        engine.check(JA_EN)


@pytest.mark.parametrize(
    "escaped_key",
    [
        quote(AWS_SECRET),
        quote(AWS_SECRET, safe=""),
        quote(AWS_SECRET, safe="").lower(),
        quote(quote(AWS_SECRET, safe="")),
        AWS_SECRET.replace("/", "\\/").replace("+", "\\u002B"),
        AWS_SECRET.replace("/", "&#x2F;").replace("+", "&#43;"),
    ],
)
def test_escaped_key_is_redacted(start_mock_server, monkeypatch, escaped_key):
    monkeypatch.setenv("DEEPL_AUTH_KEY", AWS_SECRET)
    server = start_mock_server("deepl")
    server.error_responses["key"] = 403, {"message": f"Bad key {escaped_key}."}
    with pytest.raises(UserError, match=r"Bad key \[key\]\."):
        translate_and_read(server.make_engine(), ["猫"])


def test_a_key_with_a_line_break_is_not_printed(start_mock_server, monkeypatch):
    monkeypatch.setenv("DEEPL_AUTH_KEY", f"{KEY}\n{KEY}")
    with pytest.raises(UserError, match="DEEPL_AUTH_KEY must be ASCII") as error:
        translate_and_read(start_mock_server("deepl").make_engine(), ["猫"])
    assert KEY not in str(error.value)

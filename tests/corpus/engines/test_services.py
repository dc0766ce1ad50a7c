import pickle
from contextlib import closing
from email.utils import formatdate

import pytest
from pydantic import ValidationError
from support.api_contracts import API_CONTRACTS, KEY
from support.mock_server import make_fake_translation
from support.translating import JA_EN, make_engine, make_source_sentences, translate_and_read

from mtcorpus.common.errors import UserError
from mtcorpus.common.retry_after import parse_retry_after
from mtcorpus.text.languages import Pair, standardise_tag
from mtcorpus.translation.run import estimate_translations
from mtcorpus.translation.store import make_shelf_key

parametrize_services = pytest.mark.parametrize("engine_type", API_CONTRACTS)


@parametrize_services
def test_translates_within_the_limits(start_mock_server, engine_type):
    server = start_mock_server(engine_type)
    is_unbatched = make_engine(engine_type).limits().items == 1
    # Quotes double in JSON, and 𠮷 is two UTF-16 units and four bytes.
    texts = make_source_sentences(5 if is_unbatched else 1100) + [
        f"{index}" + '𠮷"' * 1500 for index in range(1 if is_unbatched else 30)
    ]
    assert [translation.text for translation in translate_and_read(server.make_engine(), texts)] == [
        make_fake_translation(engine_type, text) for text in texts
    ]
    assert {exchange.outcome for exchange in server.log} == {"ok"}
    assert not any(KEY in exchange.request.target for exchange in server.log)


@pytest.mark.parametrize(("engine_type", "requests"), [("google", 8), ("microsoft", 1), ("deepl", 20)])
def test_batches_are_full_and_deduplicated(start_mock_server, engine_type, requests):
    server, texts = start_mock_server(engine_type), make_source_sentences(1000) * 2
    assert estimate_translations({"engine": server.make_engine()}, texts, JA_EN)[0].requests == requests
    translate_and_read(server.make_engine(), texts)
    assert (len(server.log), len(server.list_served_texts())) == (requests, 1000)


@parametrize_services
@pytest.mark.parametrize(("error", "message"), [("key", "API key was rejected"), ("quota", "quota is spent")])
def test_fatal_errors_are_not_retried(start_mock_server, engine_type, error, message):
    server = start_mock_server(engine_type)
    server.select_fault = lambda texts: error
    with pytest.raises(UserError, match=message):
        translate_and_read(server.make_engine(), ["猫"])
    assert len(server.log) == 1


@pytest.mark.parametrize(
    ("engine_type", "status", "error"),
    [
        ("openai", 429, {"code": "credit_balance_exhausted"}),
        ("openai", 429, {"code": "project_spend_limit_exceeded"}),
        ("openai", 429, {"code": "organization_usage_limit_exceeded"}),
        ("anthropic", 400, {"message": "You have reached your specified API usage limits."}),
        ("anthropic", 400, {"message": "You have reached your specified workspace API usage limits."}),
        ("libretranslate", 403, "Too many request limits violations"),
    ],
)
def test_quota_error_is_detected_from_response_body(start_mock_server, engine_type, status, error):
    server = start_mock_server(engine_type)
    server.error_responses["quota"] = status, {"error": error}
    server.select_fault = lambda texts: "quota"
    with pytest.raises(UserError, match="quota is spent"):
        translate_and_read(server.make_engine(), ["猫"])
    assert len(server.log) == 1


def test_openai_rate_limit_error_is_retried(start_mock_server):
    server, faults = start_mock_server("openai"), iter(["throttled"])
    server.error_responses["throttled"] = 429, {"error": {"code": "rate_limit_exceeded"}}
    server.select_fault = lambda texts: next(faults, None)
    assert translate_and_read(server.make_engine(), ["猫"])[0].text == make_fake_translation("openai", "猫")


@parametrize_services
def test_transient_errors_are_retried(start_mock_server, engine_type):
    server = start_mock_server(engine_type)
    faults = iter(["throttled"] * 9 + ["server_error", "truncated_body", "malformed", "missing_item"])
    server.select_fault = lambda texts: next(faults, None)
    assert translate_and_read(server.make_engine(), ["猫"])[0].text == make_fake_translation(
        engine_type, "猫"
    )


@parametrize_services
def test_identity_omits_tuning_settings_and_private_hosts(engine_type):
    tuned = make_engine(engine_type, price=1, concurrency=2, batch_size=1, timeout=9, licence="CC0")
    assert (
        tuned.identity()
        == make_engine(engine_type).identity()
        == pickle.loads(pickle.dumps(tuned)).identity()
    )
    self_hosted_identity = make_engine(engine_type, base_url="http://private.example:8000").identity()
    assert self_hosted_identity != make_engine(engine_type).identity()
    assert "private" not in str(self_hosted_identity)


def test_shelf_keys_never_change():
    """A changed key would make every user pay again."""
    expected = '{"engine": {"type": "deepl"}, "pair": ["ja", "en"], "snapshot": ""}'
    assert make_shelf_key(make_engine("deepl"), JA_EN) == expected
    assert make_shelf_key(make_engine("deepl", base_url="https://api-free.deepl.com/v2/"), JA_EN) == expected
    assert make_engine("deepl", base_url="http://localhost:1").identity()["server"] == "573b7cecd4de44f9"


@pytest.mark.parametrize(
    ("engine_type", "base_url", "endpoint"),
    [
        ("deepl", "https://api.deepl.com/v2/translate", "https://api.deepl.com/v2/translate"),
        ("deepl", "http://localhost:1/proxy/", "http://localhost:1/proxy/v2/translate"),
        ("anthropic", "https://api.anthropic.com/v1/", "https://api.anthropic.com/v1/messages"),
        ("openai", "https://a.openai.azure.com/", "https://a.openai.azure.com/openai/v1/chat/completions"),
        ("openai", "http://localhost:11434", "http://localhost:11434/v1/chat/completions"),
        ("openai", "http://localhost:1/v1/chat/completions", "http://localhost:1/v1/chat/completions"),
        ("openai", "http://localhost:1/v1beta/openai/", "http://localhost:1/v1beta/openai/chat/completions"),
    ],
)
def test_base_url_variants_resolve_to_endpoint(engine_type, base_url, endpoint):
    assert make_engine(engine_type, base_url=base_url).get_endpoint() == endpoint


@pytest.mark.parametrize(
    "url", ["localhost:5000", "http://me:pw@localhost", "http://localhost/?key=k", "http://localhost:99999"]
)
def test_invalid_base_url_is_rejected(url):
    with pytest.raises(ValidationError, match="base_url"):
        make_engine("deepl", base_url=url)


@pytest.mark.parametrize(
    ("engine_type", "pair", "expected"),
    [
        ("deepl", Pair("zh-Hant", "en"), b'"source_lang":"ZH","target_lang":"EN-US"'),
        ("deepl", Pair("en-GB", "pt-PT"), b'"source_lang":"EN","target_lang":"PT-PT"'),
        ("google", Pair("zh-Hant-TW", "pt-BR"), b'"source":"zh-TW","target":"pt"'),
        ("amazon", Pair("nb", "zh-Hans"), b'"SourceLanguageCode":"no","TargetLanguageCode":"zh"'),
        ("papago", Pair("zh-Hans", "zh-HK"), b'"source":"zh-CN","target":"zh-TW"'),
        ("yandex", Pair("nb", "uz-Cyrl"), b'"sourceLanguageCode":"no","targetLanguageCode":"uzbcyr"'),
        ("openai", Pair("zh-Hant", "de"), b"from Chinese (Traditional) into German"),
    ],
)
def test_language_codes(engine_type, pair, expected):
    assert expected in make_engine(engine_type).body(["x"], pair)


@pytest.mark.parametrize(
    ("engine_type", "source", "target", "expected"),
    [
        ("microsoft", "kmr", "ckb", "from=kmr&to=ku"),
        ("microsoft", "prs", "mn-Mong", "from=prs&to=mn-Mong"),
        ("microsoft", "lug", "nya", "from=lug&to=nya"),
        ("microsoft", "run", "iu-Latn", "from=run&to=iu-Latn"),
        ("microsoft", "kok", "tlh", "from=gom&to=tlh-Latn"),
        ("deepl", "de-CH", "fr-CA", '"source_lang":"DE","target_lang":"FR-CA"'),
        ("deepl", "kmr", "de-CH", '"source_lang":"KMR","target_lang":"DE-CH"'),
        ("deepl", "kok", "prs", '"source_lang":"GOM","target_lang":"PRS"'),
        ("google", "kok", "mni-Mtei", '"source":"gom","target":"mni-Mtei"'),
        ("amazon", "prs", "zh-MO", '"SourceLanguageCode":"fa-AF","TargetLanguageCode":"zh-TW"'),
    ],
)
def test_request_uses_service_specific_language_codes(
    start_mock_server, engine_type, source, target, expected
):
    server, pair = start_mock_server(engine_type), Pair(standardise_tag(source), standardise_tag(target))
    with closing(server.make_engine()) as engine:
        engine.open(pair)
        engine.translate(["x"], pair)
    request = server.log[0].request
    assert expected in request.target + request.body.decode()


def test_a_free_deepl_key_uses_the_free_host(monkeypatch):
    monkeypatch.setenv("DEEPL_AUTH_KEY", f"{KEY}:fx")
    engine = make_engine("deepl", base_url="https://api.deepl.com")
    assert engine.get_endpoint() == "https://api-free.deepl.com/v2/translate"
    assert engine.cost(["abc"]).maximum == 0


@pytest.mark.parametrize("engine_type", ["deepl", "systran", "yandex"])
def test_empty_translation_is_retried_individually(start_mock_server, engine_type):
    server = start_mock_server(engine_type)
    server.translate = lambda text: "" if text == "犬" and len(server.log) == 1 else "Fine."
    assert [
        translation.text for translation in translate_and_read(server.make_engine(), ["猫", "犬", "鳥"])
    ] == ["Fine."] * 3
    assert server.log[1].texts == ["犬"]


def test_persistently_empty_translation_is_stored(start_mock_server):
    server = start_mock_server("amazon")
    server.translate = lambda text: "" if text == "猫" else text
    assert translate_and_read(server.make_engine(), ["猫"])[0].text == ""
    assert server.list_served_texts().count("猫") == 3


def test_a_redirect_is_not_followed(start_mock_server):
    server, redirect_target = start_mock_server("deepl"), start_mock_server("deepl")
    server.build_response = lambda exchange: (
        307,
        {"Location": f"{redirect_target.url}/v2/translate"},
        b"",
        0,
    )
    with pytest.raises(UserError, match="HTTP 307"):
        translate_and_read(server.make_engine(), ["猫"])
    assert not redirect_target.log


def test_loopback_skips_the_proxy(start_mock_server, monkeypatch):
    server, proxy = start_mock_server("deepl"), start_mock_server("deepl")
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    translate_and_read(server.make_engine(), ["猫"])
    assert not proxy.log


def test_retry_after_header_formats_are_parsed(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1_800_000_000)
    header_sets = [
        {"retry-after": value} for value in ("3", "0.5", formatdate(1_800_000_060, usegmt=True), "soon")
    ]
    delays = [parse_retry_after(headers) for headers in [*header_sets, {"retry-after-ms": "250"}, {}]]
    assert delays == [3, 0.5, 60, 0, 0.25, 0]

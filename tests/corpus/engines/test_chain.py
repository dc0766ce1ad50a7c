import pytest
from pydantic import ValidationError
from support.mock_server import make_fake_translation
from support.translating import JA_EN, make_source_sentences, translate_and_read

from mtcorpus.common.errors import UserError
from mtcorpus.engines.chain import Chain
from mtcorpus.text.languages import Pair
from mtcorpus.translation.options import RunOptions
from mtcorpus.translation.run import estimate_translations, read_stored_translations, translate_texts


def test_shared_hop_is_translated_once(start_mock_server):
    first_server, google_server, microsoft_server = (
        start_mock_server("deepl"),
        start_mock_server("google"),
        start_mock_server("microsoft"),
    )
    hop = first_server.make_engine_table(to="de", price=1e6)
    chains = {
        last_server.type: Chain(hops=[hop, last_server.make_engine_table(to="en")])
        for last_server in (google_server, microsoft_server)
    }
    texts = make_source_sentences(10)
    character_count = len("".join(texts))
    assert [estimate.cost for estimate in estimate_translations(chains, texts, JA_EN)] == [character_count, 0]

    translate_texts(chains, texts, JA_EN, RunOptions(budget=character_count))
    assert sorted(first_server.list_served_texts()) == sorted(texts)
    assert first_server.log[0].request.json["target_lang"] == "DE"
    assert google_server.log[0].request.json["source"] == "de"
    for label, chain in chains.items():
        expected = [make_fake_translation(label, make_fake_translation("deepl", text)) for text in texts]
        assert [translation.text for translation in read_stored_translations(chain, texts, JA_EN)] == expected
    assert [
        (estimate.stored, estimate.requests) for estimate in estimate_translations(chains, texts, JA_EN)
    ] == [(10, 0)] * 2


def test_failed_hop_output_is_not_sent_to_next_hop(start_mock_server):
    first_server, last_server = start_mock_server("openai"), start_mock_server("google")
    first_server.translate = lambda text: "I can't translate that." if text == "犬" else "Katze"
    translations = translate_and_read(
        Chain(hops=[(first_server.make_engine(), "de"), (last_server.make_engine(), "en")]), ["猫", "犬", ""]
    )
    assert [(bool(translation.text), translation.problem) for translation in translations] == [
        (1, None),
        (0, "refused"),
        (0, None),
    ]
    assert last_server.list_served_texts() == ["Katze"]


def test_snapshot_and_consent_apply_to_hops(start_mock_server):
    server = start_mock_server("deepl")
    for snapshot in ("", "later"):
        translate_and_read(
            Chain(
                hops=[server.make_engine_table(to="de"), server.make_engine_table(to="en")], snapshot=snapshot
            ),
            ["猫"],
        )
    assert len(server.log) == 4
    with pytest.raises(UserError, match="wants to run the command"):
        translate_and_read(
            Chain(
                hops=[
                    {"type": "chain", "to": "en", "hops": [{"type": "command", "command": "cat", "to": "en"}]}
                ]
            ),
            ["猫"],
        )


def test_invalid_hops_raise_descriptive_errors(cache):
    with pytest.raises(ValidationError, match="plus 'to'"):
        Chain(hops=[{"type": "deepl"}])
    with pytest.raises(ValidationError, match="Did you mean 'deepl'"):
        Chain(hops=[{"type": "depl", "to": "en"}])
    with pytest.raises(UserError, match="ends in 'de', but target_lang is 'en'"):
        estimate_translations(
            {"engine": Chain(hops=[{"type": "deepl", "to": "de"}])}, ["a"], Pair("ja", "en")
        )

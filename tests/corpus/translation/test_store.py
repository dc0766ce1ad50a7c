import datetime
import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.translating import make_source_sentences, translate_and_read

from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import Translation
from mtcorpus.translation.store import Store, get_store_path, get_store_stamp
from mtcorpus.translation.store_admin import export_store, list_store, merge_store, retry_problems


@given(st.dictionaries(st.text(), st.text()), st.lists(st.text(), unique=True))
def test_arbitrary_text_round_trips(tmp_path_factory, pairs, requested_texts):
    with Store(tmp_path_factory.mktemp("store") / "a b?#猫.sqlite") as store:
        store.write_translations("key", [(source, Translation(text)) for source, text in pairs.items()])
        assert {
            source: result.text for source, result in store.read_translations("key", list(pairs)).items()
        } == pairs
        assert store.find_missing_texts("key", requested_texts) == [
            text for text in requested_texts if text not in pairs
        ]
        assert store.find_missing_texts("other", requested_texts) == requested_texts


def test_new_snapshot_retranslates_and_preserves_previous_shelf(start_mock_server):
    server = start_mock_server("deepl")
    original = translate_and_read(server.make_engine(), ["猫"])
    server.translate = lambda text: "Drifted."
    assert (
        translate_and_read(server.make_engine(snapshot=datetime.date(2027, 6, 1)), ["猫"])[0].text
        == "Drifted."
    )
    assert translate_and_read(server.make_engine(), ["猫"]) == original
    assert [shelf.snapshot for shelf in list_store()] == ["", "2027-06-01"]


def test_export_and_merge_transfer_translations(start_mock_server, tmp_path, monkeypatch):
    server, unexported_server = start_mock_server("deepl"), start_mock_server("google")
    exported = translate_and_read(server.make_engine(), ["猫", "犬", "鳥"])
    translate_and_read(unexported_server.make_engine(), ["秘密"])
    assert export_store(tmp_path / "私の export", [list_store()[0].id]) == 3
    with pytest.raises(UserError, match="already exists"):
        export_store(tmp_path / "私の export")

    monkeypatch.setenv("MTCORPUS_CACHE", str(tmp_path / "other"))
    server.translate = lambda text: "Local."
    server.select_fault = lambda batch: "invalid" if "犬" in batch else None
    translate_and_read(server.make_engine(), ["猫", "犬"])
    assert [merge_store(tmp_path / "私の export") for _ in range(2)] == [2, 0]
    request_count = len(server.log)
    merged = translate_and_read(server.make_engine(), ["猫", "犬", "鳥"])
    assert merged == [Translation("Local."), *exported[1:]]
    assert (merged[2].created_at, len(server.log), len(list_store())) == (
        exported[2].created_at,
        request_count,
        1,
    )


def test_stamp_changes_only_on_write(start_mock_server):
    engine = start_mock_server("deepl").make_engine()
    translate_and_read(engine, ["猫"])
    stamp = get_store_stamp()
    translate_and_read(engine, ["猫"])
    assert get_store_stamp() == stamp
    with Store() as store:
        store.write_translations("key", [("犬", Translation("dog"))])
        assert get_store_stamp() != stamp
    assert get_store_stamp() != stamp


def test_retry_deletes_only_unusable_translations(start_mock_server):
    server = start_mock_server("deepl")
    server.select_fault = lambda batch: "invalid" if "犬" in batch else None
    translate_and_read(server.make_engine(), ["猫", "犬"])
    server.select_fault = lambda batch: None
    assert retry_problems() == 1
    assert not any(result.problem for result in translate_and_read(server.make_engine(), ["猫", "犬"]))
    assert server.list_served_texts().count("猫") == 1


def test_foreign_newer_and_corrupt_files_are_rejected_unmodified(start_mock_server, tmp_path):
    engine = start_mock_server("deepl").make_engine()
    translate_and_read(engine, make_source_sentences(500))
    export_store(tmp_path / "valid")
    valid_content = (tmp_path / "valid").read_bytes()
    (tmp_path / "text").write_text("source,target\n" * 99)
    (tmp_path / "truncated").write_bytes(valid_content[: len(valid_content) // 2])
    (tmp_path / "newer").write_bytes(valid_content)
    for name, statement in [("newer", "PRAGMA user_version = 99"), ("foreign", "CREATE TABLE t (x)")]:
        with closing(sqlite3.connect(tmp_path / name)) as database:
            database.execute(statement)
    for name, message in {
        "text": "damaged",
        "truncated": "damaged",
        "newer": "Upgrade",
        "foreign": "not a",
    }.items():
        content = (tmp_path / name).read_bytes()
        if name != "truncated":
            get_store_path().unlink()
            with pytest.raises(UserError, match=message):
                merge_store(tmp_path / name)
        get_store_path().write_bytes(content)
        with pytest.raises(UserError, match=message):
            translate_and_read(engine, make_source_sentences(500))
        assert get_store_path().read_bytes() == content


def test_store_and_engines_commands(start_mock_server, command, tmp_path):
    translate_and_read(start_mock_server("deepl").make_engine(), ["猫"])
    assert "deepl" in command("mtcorpus", "store", "list").stdout
    assert "Wrote 1 " in command("mtcorpus", "store", "export", tmp_path / "copy").stdout
    assert "Added 0 " in command("mtcorpus", "store", "merge", tmp_path / "copy").stdout
    statuses = {
        status["type"]: status for status in json.loads(command("mtcorpus", "engines", "--json").stdout)
    }
    assert statuses["deepl"] == {"type": "deepl", "is_ready": True, "detail": "Key from DEEPL_AUTH_KEY."}

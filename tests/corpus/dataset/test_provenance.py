import json
import os

import pytest
from support.recipes import generate_sentences, write_recipe, write_two_engine_recipe

import mtcorpus
from mtcorpus import pipeline
from mtcorpus.builder.input_stamp import stamp_inputs
from mtcorpus.builder.provenance import describe_settings
from mtcorpus.dataset.stats import build_tables

LANGUAGES = {"name": "tiny", "source_lang": "en", "target_lang": "de"}


def test_manifest_stores_the_recipe_without_local_paths(tmp_path):
    dataset = mtcorpus.build(write_two_engine_recipe(tmp_path), tmp_path / "out")
    recipe = mtcorpus.stats(dataset)["recipe"]
    assert recipe["sources"] == [{"type": "lines", "path": "source.txt"}]
    assert (
        mtcorpus.build(mtcorpus.parse_recipe(recipe, tmp_path), tmp_path / "copy").manifest
        == dataset.manifest
    )
    assert tmp_path.name not in (dataset.directory / "manifest.json").read_text("utf-8")


def test_published_recipe_has_no_secrets(tmp_path):
    chat = {"type": "openai", "model": "/home/SECRET/m.gguf", "base_url": "http://127.0.0.1:9/SECRET"}
    engines = {
        "chain": {"type": "chain", "hops": [chat | {"to": "de", "extra": {"api_key": "SECRET", "top_k": 3}}]},
        "command": {"type": "command", "command": ["/opt/SECRET/translate", "--key", "SECRET"]},
        "file": {"type": "recorded", "url": "https://me:SECRET@example.org/a.txt?token=SECRET"},
    }
    sources = [
        {"type": "huggingface", "dataset": str(tmp_path)},
        {"type": "folder", "path": "../SECRET/texts"},
    ]
    recipe = mtcorpus.parse_recipe(LANGUAGES | {"sources": sources, "engines": engines}, tmp_path)
    description = describe_settings(recipe)
    assert "SECRET" not in json.dumps(description)
    assert description["sources"][0]["dataset"] == tmp_path.name
    assert description["engines"]["chain"]["hops"][0]["extra"] == {"api_key": "(redacted)", "top_k": 3}


def test_prompt_is_not_reduced_like_a_path():
    settings = {"prompt": "/no_think Translate the title and/or text."}
    assert describe_settings(settings) == settings


def test_omitted_works_are_listed_with_reasons(tmp_path, write_file, command):
    for index in range(6):
        write_file(f"texts/{index}.txt", " ".join(generate_sentences(5, index)))
    write_file("texts/copy.txt", generate_sentences(1, 3)[0])
    write_file("texts/blank.txt", "\n")
    write_file("texts/scan.tiff", b"II*\0")
    recipe = mtcorpus.parse_recipe(LANGUAGES | {"sources": [{"type": "folder", "path": "texts"}]}, tmp_path)
    dataset = mtcorpus.build(recipe, tmp_path / "out")
    reasons = {entry["work"]: entry["reason"] for entry in mtcorpus.stats(dataset)["omitted_works"]}
    assert reasons == {
        "scan.tiff": "unsupported format",
        "blank": "no text",
        "copy": "every sentence is a duplicate",
    }
    for text in (
        (dataset.directory / "README.md").read_text("utf-8"),
        command("mtcorpus", "stats", dataset.directory).stdout,
    ):
        assert all(phrase in text for phrase in ("3 works omitted", *reasons, *reasons.values()))


def test_words_are_not_counted_in_an_unspaced_language(tmp_path):
    recipe = write_recipe(
        tmp_path, ["A cat."], {"a": ["猫が眠っている。"]}, source_lang="en", target_lang="ja"
    )
    dataset = mtcorpus.build(recipe, tmp_path / "out")
    assert mtcorpus.stats(dataset)["sizes"]["1"]["words"] is None
    assert build_tables(dataset.manifest)[0].header == [
        "Sentences",
        "Documents",
        "Characters",
        "Accuracy ceiling",
    ]


def test_unchanged_recipe_reads_no_source(tmp_path, monkeypatch):
    recipe = write_two_engine_recipe(tmp_path)
    expected = mtcorpus.build_in_cache(recipe).content_hash
    monkeypatch.delattr(pipeline, "_collect_inputs")
    assert mtcorpus.build_in_cache(recipe).content_hash == expected


def test_edit_with_the_same_size_and_mtime_is_rebuilt(tmp_path):
    recipe, path = write_two_engine_recipe(tmp_path), tmp_path / "0.txt"
    mtcorpus.build_in_cache(recipe)
    status = path.stat()
    path.write_text(path.read_text().replace("number", "figure"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "figure" in mtcorpus.build_in_cache(recipe).parallel()["a"][0].as_py()


@pytest.mark.parametrize(
    "source", [{"type": "aozora"}, {"type": "lines", "url": "https://example.org/a.txt"}]
)
def test_unpinned_source_has_no_stamp(source):
    assert stamp_inputs(mtcorpus.parse_recipe(LANGUAGES | {"sources": [source]})) is None


def test_cached_dataset_is_rebuilt_after_a_code_change(tmp_path, monkeypatch):
    recipe = write_two_engine_recipe(tmp_path)
    assert len(mtcorpus.build_in_cache(recipe).documents()) == 200
    monkeypatch.setattr("mtcorpus.builder.outputs.is_looping", lambda output, source: "ax7." in output)
    monkeypatch.setattr("mtcorpus.builder.build_cache.hash_source_code", lambda *names: "changed")
    assert len(mtcorpus.build_in_cache(recipe).documents()) == 199


def test_open_reader_keeps_its_files_until_a_later_build(tmp_path):
    reader = mtcorpus.build_in_cache(write_two_engine_recipe(tmp_path))
    expected = reader.documents()
    assert mtcorpus.build_in_cache(write_two_engine_recipe(tmp_path, seed=1)).documents() != expected
    assert reader.documents() == expected
    del reader
    dataset = mtcorpus.build_in_cache(write_two_engine_recipe(tmp_path, seed=2))
    paths = {path.relative_to(dataset.directory).as_posix() for path in dataset.directory.rglob("*.*")}
    assert paths == set(dataset.manifest.list_paths())


def test_corrupt_working_copy_is_rebuilt(tmp_path):
    dataset = mtcorpus.build_in_cache(write_two_engine_recipe(tmp_path))
    (dataset.directory / "manifest.json").write_text("{")
    assert mtcorpus.build_in_cache(tmp_path).content_hash == dataset.content_hash


def test_every_installed_and_archived_file_is_synced(tmp_path, monkeypatch):
    mtcorpus.build(write_two_engine_recipe(tmp_path), tmp_path / "out")
    synced_inodes = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced_inodes.add(os.fstat(descriptor).st_ino))
    dataset = mtcorpus.build(write_two_engine_recipe(tmp_path, seed=1, version="2"), tmp_path / "out")
    assert {path.stat().st_ino for path in dataset.directory.rglob("*")} <= synced_inodes

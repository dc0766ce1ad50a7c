import json
from pathlib import Path

import pytest
from support.recipes import write_two_engine_recipe

import mtcorpus
from mtcorpus import Dataset, UserError
from mtcorpus.builder.source_lines import SourceLines


@pytest.fixture
def output_directory(tmp_path):
    return mtcorpus.build(write_two_engine_recipe(tmp_path), tmp_path / "output_directory").directory


def read_file_states(directory):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in directory.rglob("*") if path.is_file()
    }


def test_an_unchanged_build_writes_nothing(tmp_path, output_directory):
    expected = read_file_states(output_directory)
    mtcorpus.build(write_two_engine_recipe(tmp_path), output_directory)
    assert read_file_states(output_directory) == expected


def test_changed_rows_under_the_same_version_are_rejected(tmp_path, output_directory):
    expected = read_file_states(output_directory)
    with pytest.raises(UserError, match=r'(?s)Translations of b changed: 100 of 100.*version = "1.1.0"'):
        mtcorpus.build(write_two_engine_recipe(tmp_path, seed=1), output_directory)
    assert read_file_states(output_directory) == expected


def test_changed_engines_under_the_same_version_are_rejected_before_translation(tmp_path, output_directory):
    recipe = write_two_engine_recipe(tmp_path)
    recipe.write_text(recipe.read_text() + '\n[engines.new]\ntype = "deepl"')
    with pytest.raises(UserError, match="Engines changed from a, b to a, b, new"):
        mtcorpus.build(recipe, output_directory)


def test_credits_may_change_under_the_same_version(tmp_path, output_directory):
    assert (
        mtcorpus.build(write_two_engine_recipe(tmp_path, licence="CC0"), output_directory).manifest.licence
        == "CC0"
    )


def test_datasets_loads_the_new_rows_and_the_old_version(tmp_path, output_directory):
    from datasets import load_dataset

    def load_test_texts(directory):
        return list(load_dataset(str(directory), split="test")["text"])

    old = load_test_texts(output_directory)
    mtcorpus.build(write_two_engine_recipe(tmp_path, seed=1, version="1.1.0"), output_directory)
    assert load_test_texts(output_directory) != old
    assert load_test_texts(output_directory / "versions" / "1.0.0") == old
    data_paths = {f"data/{path.name}" for path in (output_directory / "data").iterdir()}
    assert data_paths | {"README.md", "manifest.json"} == set(Dataset(output_directory).manifest.list_paths())
    with pytest.raises(UserError, match=r"Version 1\.0\.0 .* has different rows"):
        mtcorpus.build(write_two_engine_recipe(tmp_path, seed=2), output_directory)


def test_draft_neither_blocks_nor_deletes_a_full_build(tmp_path):
    recipe, output_directory = write_two_engine_recipe(tmp_path), tmp_path / "output_directory"
    assert mtcorpus.build(recipe, output_directory, limit=10).manifest.source_sentences == 10
    full_build = mtcorpus.build(recipe, output_directory)
    assert mtcorpus.build(recipe, output_directory, limit=20).manifest.draft
    assert Dataset(output_directory / "versions" / "1.0.0").content_hash == full_build.content_hash
    assert mtcorpus.build(recipe, output_directory).content_hash == full_build.content_hash


@pytest.mark.parametrize("name", ["README.md", "manifest.json"])
def test_unrelated_file_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(UserError, match=name):
        mtcorpus.build(write_two_engine_recipe(tmp_path), tmp_path)
    assert (tmp_path / name).read_text() == "{}"


def test_rebuild_preserves_user_files_and_card_text(tmp_path, output_directory):
    (output_directory / "data" / "notes.txt").write_text("mine")
    card = output_directory / "README.md"
    card.write_text(card.read_text("utf-8") + "My remark", "utf-8")
    mtcorpus.build(write_two_engine_recipe(tmp_path, seed=1, version="2"), output_directory)
    assert card.read_text("utf-8").endswith("My remark")
    assert (output_directory / "data" / "notes.txt").read_text() == "mine"
    card.write_text(card.read_text("utf-8").replace("# tiny", "# My title"), "utf-8")
    assert mtcorpus.verify(output_directory) == []
    with pytest.raises(UserError, match="edited"):
        mtcorpus.build(write_two_engine_recipe(tmp_path, version="3"), output_directory)


@pytest.mark.parametrize("failing_rename", ["parallel-test", "README.md", "manifest.json"])
def test_interrupted_installation_leaves_a_valid_dataset(
    tmp_path, output_directory, monkeypatch, failing_rename
):
    old, rename = Dataset(output_directory).documents(), Path.replace

    def fail_outside_staging(path, target):
        if ".mtcorpus-staging" not in target.parts and target.name.startswith(failing_rename):
            raise OSError("No space left on device")
        return rename(path, target)

    recipe = write_two_engine_recipe(tmp_path, seed=1, version="2")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fail_outside_staging)
        with pytest.raises(OSError, match="No space"):
            mtcorpus.build(recipe, output_directory)
    assert Dataset(output_directory).documents() == old
    assert mtcorpus.verify(mtcorpus.build(recipe, output_directory)) == []


def test_corrupt_file_is_detected_and_rebuilt(tmp_path, output_directory, command):
    next((output_directory / "data").glob("sentences-1-test*")).write_bytes(b"PAR1 broken")
    process = command("mtcorpus", "verify", output_directory, check=False)
    assert process.returncode == 1
    assert "sentences-1-test" in process.stderr
    with pytest.raises(UserError, match="damaged"):
        Dataset(output_directory).documents()
    assert mtcorpus.verify(mtcorpus.build(write_two_engine_recipe(tmp_path), output_directory)) == []


def test_verify_finds_a_leak(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "mtcorpus.builder.source_lines.SourceLines.to_table", inject_leak(SourceLines.to_table)
    )
    problems = mtcorpus.verify(
        mtcorpus.build(write_two_engine_recipe(tmp_path), tmp_path / "output_directory")
    )
    assert "1 source sentences are in more than one fold." in problems


def inject_leak(make_table):
    def make_table_with_constant_source(lines, rows):
        table = make_table(lines, rows)
        return table.set_column(1, "source", [["同じ文。"] * len(table)])

    return make_table_with_constant_source


def test_diff_counts_changed_sources_and_translations(tmp_path, output_directory, command):
    new = mtcorpus.build(write_two_engine_recipe(tmp_path, count=110, seed=1), tmp_path / "new")
    changes = json.loads(command("mtcorpus", "diff", output_directory, new.directory, "--json").stdout)
    assert (changes["sources_added"], changes["sources_removed"]) == (10, 0)
    assert {label: engine["changed"] for label, engine in changes["translations"].items()} == {
        "a": 0,
        "b": 100,
    }
    assert mtcorpus.diff(output_directory, output_directory).identical


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 2', '"format_version": 3', "newer mtcorpus"),
        ("data/works-", "../works-", "damaged"),
    ],
)
def test_newer_or_unsafe_manifest_is_rejected(output_directory, old, new, message):
    manifest = output_directory / "manifest.json"
    manifest.write_text(manifest.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(UserError, match=message):
        Dataset(output_directory)

import json

import pytest
from support.recipes import generate_sentences, write_recipe, write_two_engine_recipe

import mtcorpus
from mtcorpus import UserError


def test_every_config_loads_in_datasets(tmp_path):
    from datasets import load_dataset

    dataset = mtcorpus.build(write_two_engine_recipe(tmp_path, count=900), tmp_path / "my データ")
    assert dataset.sizes == [1, 3, 5, 10, 20, 30, 150]
    for size in dataset.sizes:
        test = load_dataset(str(dataset.directory), f"sentences-{size}", split="test")
        assert test.features["engine"].names == ["a", "b"]
        assert set(test["fold"]) == {0}
        assert {text.count("\n") + 1 for text in test["text"]} == {size}
    parallel = load_dataset(str(dataset.directory), "parallel")
    assert list(parallel) == ["train", "validation", "test"]
    assert parallel["test"][0]["a"] == generate_sentences(1, "a")[0]
    assert mtcorpus.verify(dataset) == []


def test_build_is_deterministic_across_directories(tmp_path, command):
    for subdirectory in "one", "two":
        command(
            "mtcorpus",
            "build",
            write_two_engine_recipe(tmp_path / subdirectory),
            "--out",
            tmp_path / subdirectory / "out",
        )
    for name in "manifest.json", "README.md":
        assert (tmp_path / "one/out" / name).read_bytes() == (tmp_path / "two/out" / name).read_bytes()


def test_dataset_is_independent_of_batch_size(tmp_path, monkeypatch):
    expected = mtcorpus.build(write_two_engine_recipe(tmp_path), tmp_path / "unbatched").manifest
    for constant in "outputs.BATCH_LINES", "writer.BATCH_LINES", "outputs._SPOOL_BYTES":
        monkeypatch.setattr(f"mtcorpus.builder.{constant}", 7)
    monkeypatch.setattr("mtcorpus.builder.documents.BATCH_SENTENCES", 7)
    assert mtcorpus.build(write_two_engine_recipe(tmp_path), tmp_path / "batched").manifest == expected


def test_stats_report_drops_agreement_and_ceiling(tmp_path, command):
    good = generate_sentences(10, 0)
    faulty = ["", "Good start. Then 猫 appears.", "It went" + " on and on" * 9, *good[3:]]
    recipe = write_recipe(
        tmp_path, [f"文{index}。" for index in range(10)], {"good": good, "<b>|[faulty]": faulty}
    )
    dataset = mtcorpus.build(recipe, tmp_path / "out")
    stats = json.loads(command("mtcorpus", "stats", dataset.directory, "--json").stdout)
    dropped = stats["engines"]["<b>|[faulty]"]["dropped"]
    assert {reason: drops["count"] for reason, drops in dropped.items()} == {
        "empty": 1,
        "untranslated": 1,
        "looping": 1,
    }
    assert dropped["untranslated"]["examples"] == [{"source": "文1。", "output": "Then 猫 appears."}]
    assert "Good start." in dataset.documents()["text"].to_pylist()
    assert dataset.parallel()["<b>|[faulty]"].to_pylist() == [None, None, None, *good[3:]]
    assert stats["agreement"]["good"] == {"<b>|[faulty]": 1.0}
    assert dataset.ceiling() == pytest.approx(11 / 18, abs=1e-4)
    assert r"| \<b\>\|\[faulty\] |" in (dataset.directory / "README.md").read_text("utf-8")
    assert "<b>|[faulty]" in command("mtcorpus", "stats", dataset.directory).stdout


def test_build_accepts_one_sentence_and_one_engine(tmp_path):
    dataset = mtcorpus.build(write_recipe(tmp_path, ["文。"], {"only": ["A sentence."]}), tmp_path / "out")
    assert dataset.documents()["text"].to_pylist() == ["A sentence."]
    with pytest.raises(UserError, match="Its sizes are 1"):
        dataset.documents(5)


def test_engine_with_all_outputs_dropped_raises_user_error(tmp_path):
    with pytest.raises(UserError, match="All outputs of engine 'copy' were dropped, most as untranslated"):
        mtcorpus.build(write_recipe(tmp_path, ["文。"], {"copy": ["文。"]}), tmp_path / "out")


def test_a_dry_run_needs_no_model_and_writes_nothing(tmp_path, command, cache):
    plan = json.loads(command("mtcorpus", "build", "sample", "--dry-run", "--json", cwd=tmp_path).stdout)
    assert [engine["sentences"] for engine in plan["engines"]] == [plan["sentences"]] * 3
    assert not (tmp_path / "datasets").exists()


def test_committed_sample_is_valid_and_matches_its_recipe(sample):
    assert mtcorpus.verify(sample) == []
    assert mtcorpus.Dataset(sample).manifest.source_sentences == mtcorpus.plan("sample").sentences

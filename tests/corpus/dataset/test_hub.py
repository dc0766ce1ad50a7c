"""The real Hub client reads its endpoint on import, so it runs in child processes."""

import json
import subprocess
import sys

import pytest
from support.hub import REPO_ID, serve_hub
from support.recipes import write_two_engine_recipe

import mtcorpus

LOAD_SCRIPT = f"""
import json, datasets, mtbench
datasets.config.USE_PARQUET_EXPORT = False  # That service is on another host.
for version in "1.0.0", "2.0.0":
    rows = datasets.load_dataset("{REPO_ID}", "sentences-5", revision=version, split="test")
    print(json.dumps([list(rows["text"]), mtbench.load_corpus(f"{REPO_ID}@{{version}}").content_hash]))
"""


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with serve_hub() as repo:
        monkeypatch.setenv("HF_ENDPOINT", repo.endpoint)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HF_TOKEN", "hf_test")
        yield repo


def test_push_creates_a_private_tagged_loadable_commit_per_version(tmp_path, hub, command):
    expected = []
    for seed, version in enumerate(["1.0.0", "2.0.0"]):
        dataset = mtcorpus.build(
            write_two_engine_recipe(tmp_path, seed=seed, version=version), tmp_path / "out"
        )
        command("mtcorpus", "push", dataset.directory, REPO_ID)
        texts = dataset.read_file(dataset.manifest.configs["sentences-5"]["test"])["text"].to_pylist()
        expected.append([texts, dataset.content_hash])
    command("mtcorpus", "push", dataset.directory, REPO_ID)
    assert hub.private
    assert list(hub.tags.values()) == list(hub.commits)[1:]
    assert len(hub.commits[hub.tags["2.0.0"]]) == len(dataset.manifest.list_paths())
    process = subprocess.run([sys.executable, "-c", LOAD_SCRIPT], capture_output=True, text=True, check=False)
    assert list(map(json.loads, process.stdout.splitlines())) == expected, process.stderr

    conflicting = mtcorpus.build(write_two_engine_recipe(tmp_path, seed=9), tmp_path / "other")
    assert (
        "version 1.0.0 with different rows"
        in command("mtcorpus", "push", conflicting.directory, REPO_ID, check=False).stderr
    )


def test_push_rejects_draft_public_repository_and_invalid_token(tmp_path, hub, command, monkeypatch):
    def get_push_error(directory):
        return command("mtcorpus", "push", directory, REPO_ID, check=False).stderr

    recipe = write_two_engine_recipe(tmp_path)
    assert "is a draft" in get_push_error(mtcorpus.build(recipe, tmp_path / "out", limit=10).directory)
    hub.private = False
    assert "exists and is public" in get_push_error(mtcorpus.build(recipe, tmp_path / "out").directory)
    hub.private = True
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    assert "hf auth login" in get_push_error(tmp_path / "out")
    assert len(hub.commits) == 1


@pytest.mark.parametrize("is_pushed", [False, True])
def test_public_option_publishes_an_existing_private_repository(tmp_path, hub, command, is_pushed):
    dataset = mtcorpus.build(write_two_engine_recipe(tmp_path), tmp_path / "out")
    hub.private = True
    if is_pushed:
        command("mtcorpus", "push", dataset.directory, REPO_ID)
    assert "is public now" in command("mtcorpus", "push", dataset.directory, REPO_ID, "--public").stderr
    assert not hub.private
    assert list(hub.tags) == ["1.0.0"]

"""Files written by an earlier release must open unchanged."""

import json
import shutil
from pathlib import Path

import pytest

import mtbench
import mtcorpus
from mtbench.text.tokens import tags

FIXTURE_DIRECTORY = Path(__file__).parent / "fixtures" / "format_version_1"
EXPECTED = json.loads((FIXTURE_DIRECTORY / "expected.json").read_bytes())


@pytest.fixture
def version_1(tmp_path):
    """A writable copy of the version 1 files."""
    return shutil.copytree(FIXTURE_DIRECTORY, tmp_path / "version_1")


@pytest.fixture
def installed_store(version_1, cache):
    cache.mkdir()
    shutil.copy(version_1 / "store" / "translations.sqlite", cache)


@pytest.mark.usefixtures("installed_store")
def test_store_key_of_every_engine_type_is_unchanged(version_1):
    estimates = mtcorpus.plan(version_1 / "store" / "recipe.toml").engines
    assert {estimate.engine: (estimate.stored, estimate.requests) for estimate in estimates} == dict.fromkeys(
        mtcorpus.load_recipe(version_1 / "store" / "recipe.toml").engines, (6, 0)
    )


@pytest.mark.usefixtures("installed_store")
def test_stored_translations_build_the_same_rows(version_1):
    dataset = mtcorpus.build(version_1 / "store" / "recipe.toml", version_1 / "rebuilt")
    assert dataset.content_hash == EXPECTED["store_content_hash"]


@pytest.mark.usefixtures("cache")
def test_exported_store_merges_with_the_same_shelf_ids(version_1):
    assert mtcorpus.merge_store(version_1 / "store" / "translations.sqlite") == 138
    assert sorted(shelf.id for shelf in mtcorpus.list_store()) == EXPECTED["shelf_ids"]


def test_dataset_opens_and_verifies(version_1):
    dataset = mtcorpus.Dataset(version_1 / "dataset")
    assert dataset.content_hash == EXPECTED["dataset_content_hash"]
    assert (dataset.engines, len(dataset.parallel())) == (["plain", "formal"], 240)
    assert mtcorpus.verify(dataset) == []
    assert mtcorpus.stats(dataset)["works"] == 10


def test_tagger_gives_the_same_tags(version_1):
    assert tags(["Die Katze singt laut."], "de", str(version_1 / "de.tagger")).lists() == [EXPECTED["tags"]]


def test_model_gives_the_same_probabilities(version_1):
    identification = mtbench.load_model(version_1 / "engines.model").identify(EXPECTED["model_text"])
    assert identification.probabilities == pytest.approx(EXPECTED["model_probabilities"], abs=1e-5)


def test_model_gives_no_open_set_verdict_and_survives_saving(version_1, tmp_path):
    mtbench.load_model(version_1 / "engines.model").save(tmp_path / "saved.model")
    model = mtbench.load_model(tmp_path / "saved.model")
    assert model.identify(EXPECTED["model_text"]).probabilities == pytest.approx(
        EXPECTED["model_probabilities"], abs=1e-5
    )
    identification = model.identify(
        " ".join(f"The {number} rivers lie beside {number + 1} windows." for number in range(60))
    )
    assert (identification.verdict, identification.reason) == (None, "uncalibrated")
    assert "Retrain" in identification.explanation


def test_suite_lists_its_tasks(version_1):
    suite = mtbench.load_suite(version_1 / "board")
    assert {name: task.sizes for name, task in suite.tasks.items()} == {"engines": (1, 5), "authors": (5,)}


def test_results_keep_their_status(version_1):
    rows = mtbench.write_leaderboard(version_1 / "board", version_1 / "site")
    assert {row["method"]: row["status"] for row in rows} == {
        "ridge": "verified",
        "predictions-only": "not rerun",
    }


@pytest.mark.parametrize(
    ("name", "expected_status"), [("ridge", "verified"), ("predictions-only", "not rerun")]
)
def test_submission_reproduces_its_results(version_1, name, expected_status):
    assert mtbench.verify(name, version_1 / "board", jobs=1) == expected_status

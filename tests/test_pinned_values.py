"""Content hashes and scores that users cite. A change needs a new recipe version or a changelog entry."""

import json
from pathlib import Path

import pytest

import mtbench

FIXTURE_DIRECTORY = Path(__file__).parent / "fixtures"
CONTENT_HASHES = json.loads((FIXTURE_DIRECTORY / "content_hashes.json").read_bytes())
SAMPLE_ACCURACIES = json.loads((FIXTURE_DIRECTORY / "sample_accuracies.json").read_bytes())


@pytest.mark.usefixtures("shared")
@pytest.mark.parametrize("recipe_name", CONTENT_HASHES)
def test_shipped_recipe_builds_the_pinned_content_hash(recipe_name):
    assert mtbench.load_corpus(recipe_name).content_hash == CONTENT_HASHES[recipe_name]


def test_official_tasks_pin_the_hashes_that_their_recipes_build():
    for task in mtbench.load_suite().tasks.values():
        assert task.get_hashes() == {recipe: CONTENT_HASHES[recipe] for recipe in task.get_hashes()}


@pytest.mark.parametrize("method_name", SAMPLE_ACCURACIES)
def test_builtin_method_has_the_pinned_accuracy(sample, method_name):
    [result] = mtbench.run(sample, [method_name], sizes=[5])
    # Floating-point rounding on another processor can change one prediction.
    assert result.accuracy == pytest.approx(SAMPLE_ACCURACIES[method_name], abs=1.01 / result.n)

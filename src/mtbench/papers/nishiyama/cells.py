"""The settings that the thesis varies, and the rows that each of its three runs uses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mtbench.folds import assign_stratified_folds
from mtbench.samples import Samples
from mtbench.text.sequences import Array

NGRAM_RANGES = ((1, 1), (2, 2), (3, 3), (1, 2), (2, 3), (1, 3))
NO_NGRAM_RANGE = (0, 0)
TOPIC_COUNTS = (10, 15, 20, 25)
BASELINES = ("translation-set", "topic")
SPLITS = ("grouped", "random")
RUN_COUNT = 3
DISPLAY_NAMES = {
    "word": "Word",
    "pos": "POS",
    "word-pos": "Word + POS",
    "translation-set": "Translation set",
    "topic": "Topic model",
    "rf": "Random forest",
    "nb": "Naive Bayes",
}


class Cell(NamedTuple):
    """One configuration of the grid. The defaults are the thesis's headline method.

    The field names are keys of progress.jsonl.
    """

    size: int
    classifier: str
    features: str = "word-pos"
    ngrams: tuple[int, int] = (1, 3)
    keeps_stop_words: bool = True
    topics: int = 0


#: Each cell's accuracy in each run.
Scores = Mapping[Cell, Array]


def make_comparison_cell(size: int, classifier: str, features: str) -> Cell:
    """Return the cell of Table 4.5: a baseline, or n-gram features with range (1, 3)."""
    return Cell(size, classifier, features, NO_NGRAM_RANGE if features in BASELINES else (1, 3))


@dataclass(frozen=True)
class RunPlan:
    """The labels of one size's documents, and the training and test rows of each run."""

    labels: Array
    class_count: int
    runs: list[tuple[Array, Array]]

    def compute_confusion(self, test: Array, predicted: Array) -> Array:
        pairs = np.bincount(self.labels[test] * self.class_count + predicted, minlength=self.class_count**2)
        return pairs.reshape(self.class_count, self.class_count)


def plan_runs(samples: Samples, engines: list[str], split: str) -> RunPlan | None:
    """Plan three runs of 64% training, 16% validation and 20% test, or return None if folds are too few.

    Each run tests on a different fold. The thesis has fixed every parameter, so validation rows stay unused.
    """
    codes = {engine: code for code, engine in enumerate(engines)}
    labels = np.array([codes[label] for label in samples.labels])
    folds = assign_stratified_folds(samples.labels) if split == "random" else samples.folds
    runs = []
    for fold in np.unique(folds):
        other_rows = np.flatnonzero(folds != fold)
        shuffled = np.random.default_rng(fold).permutation(other_rows)
        # Hold out a fifth per engine to preserve the class balance: Naive Bayes is sensitive to the prior.
        validation = [shuffled[labels[shuffled] == code][2::5] for code in codes.values()]
        train = np.setdiff1d(other_rows, np.concatenate(validation))
        if len(np.unique(labels[train])) > 1:
            runs.append((train, np.flatnonzero(folds == fold)))
    return RunPlan(labels, len(engines), runs[:RUN_COUNT]) if len(runs) >= RUN_COUNT else None

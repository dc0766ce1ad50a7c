"""The scores of a reproduction, and the names of its feature sets."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from mtbench.corpus import Corpus
from mtbench.evaluation.scores import ScoreEstimate, estimate_score
from mtbench.features.stylometry import NINE_FEATURES, TRANSLATION_SET, WRITEPRINTS
from mtbench.papers.caliskan.passages import Passages
from mtbench.papers.caliskan.routes import POOLED, Route, TranslatorDataset
from mtbench.text.sequences import Array

Task = Literal["translator", "author"]
Variant = Literal["", "random folds", "trained on translations", "rarest"]

TRANSLATION_SET_NAME, NINE_FEATURE_NAME, WRITEPRINTS_NAME = (
    "Translation Feature Set",
    "9-Feature Set",
    "Writeprints",
)
WITHOUT_FUNCTION_WORDS = "without function words"
FEATURE_SETS = {
    TRANSLATION_SET_NAME: TRANSLATION_SET,
    NINE_FEATURE_NAME: NINE_FEATURES,
    WRITEPRINTS_NAME: WRITEPRINTS,
}
#: Section IV-A's list of features that were tried one at a time.
SINGLE_FEATURES = {
    "character grams": ("letter bigrams", "letter trigrams"),
    "part-of-speech tags": ("tags",),
    "word grams": ("word bigrams", "word trigrams"),
    "word lengths": ("word lengths",),
    "words": ("words",),
    "function words": ("function words",),
    "sentence length": ("sentence length",),
    "rare words": ("rare words",),
}
CLASSES_BY_FEATURE_SET = FEATURE_SETS | SINGLE_FEATURES
CLASSES_BY_FEATURE_SET[WITHOUT_FUNCTION_WORDS] = tuple(
    name for name in TRANSLATION_SET if name != "function words"
)
ALL_TRANSLATIONS = "all translations"


class Trial(NamedTuple):
    """One experiment configuration. The field names are columns of accuracies.csv."""

    task: Task
    #: For translators, a `TranslatorDataset` name. For authors, an engine, `ORIGINAL` or a pool name.
    dataset: str
    features: str = TRANSLATION_SET_NAME
    classifier: Literal["svm", "nb"] = "svm"
    variant: Variant = ""


@dataclass(frozen=True)
class Score:
    """The outcome of a trial. `accuracy` has the estimate and its 95% interval."""

    #: One row per unit: the correct chunk count and the total chunk count.
    tallies: Array
    #: The share of the most frequent label.
    chance: float
    #: The number of distinct passages. Each has a chunk in every translation.
    passage_count: int

    @cached_property
    def accuracy(self) -> ScoreEstimate:
        # Translations of one passage are not independent, so together they have the weight of one sample.
        return estimate_score(self.tallies * (self.passage_count / self.chunk_count))

    @property
    def chunk_count(self) -> int:
        return int(self.tallies[:, 1].sum())


@dataclass
class Results:
    """The inputs of a reproduction, and its `scores` by trial."""

    corpus: Corpus
    words: int
    passages: Passages
    routes: list[Route]
    scores: dict[Trial, Score] = field(default_factory=dict)
    translator_datasets: list[TranslatorDataset] = field(default_factory=list)
    #: Information gain in bits, by class of the Translation Feature Set.
    gains: dict[Task, Array] = field(default_factory=dict)
    #: The same with one row per jackknife sample, each without a fifth of the units.
    jackknife_gains: dict[Task, Array] = field(default_factory=dict)

    def list_datasets(self, task: Task) -> list[str]:
        return [trial.dataset for trial in self.scores if trial == Trial(task, trial.dataset)]

    def get_single_feature_scores(self, task: Task) -> dict[Trial, Score]:
        return {
            trial: score
            for trial, score in self.scores.items()
            if trial.task == task and trial.features in SINGLE_FEATURES
        }

    def pool_trials(self, trials: Iterable[Trial]) -> Score:
        """Return one score over the chunks of all `trials`."""
        scores = [self.scores[trial] for trial in trials]
        counts = [score.chunk_count for score in scores]
        chance = np.average([score.chance for score in scores], weights=counts)
        tallies = np.sum([score.tallies for score in scores], axis=0)
        return Score(tallies, float(chance), max(score.passage_count for score in scores))

    @property
    def author_routes(self) -> list[Route]:
        return [route for route in self.routes if Trial("author", route.engine) in self.scores]

    @property
    def headline(self) -> TranslatorDataset | None:
        """The dataset compared with the paper's average: the pooled one, or else the first."""
        pooled = [dataset for dataset in self.translator_datasets if dataset.name == POOLED]
        return next(iter(pooled or self.translator_datasets), None)

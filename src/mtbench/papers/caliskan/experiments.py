"""The paper's two experiments, each under ten-fold cross-validation."""

from collections import Counter
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.naive_bayes import MultinomialNB

from mtbench.classifiers.naive_bayes import make_gaussian_nb
from mtbench.classifiers.svm import WekaSMO
from mtbench.evaluation.cross_validation import predict_rounds
from mtbench.evaluation.scores import compute_chance_level
from mtbench.evaluation.splits import Round, split_rounds
from mtbench.features.events import EVENT_CLASSES
from mtbench.features.stylometry import EncodedStyle, StyleFeatures, filter_available_classes
from mtbench.folds import assign_stratified_folds
from mtbench.papers.caliskan.gain import JACKKNIFE_SAMPLE_COUNT, compute_gain_by_class
from mtbench.papers.caliskan.passages import ORIGINAL, PAPER_FOLD_COUNT, Passages
from mtbench.papers.caliskan.results import (
    ALL_TRANSLATIONS,
    CLASSES_BY_FEATURE_SET,
    FEATURE_SETS,
    SINGLE_FEATURES,
    WITHOUT_FUNCTION_WORDS,
    Results,
    Score,
    Task,
    Trial,
)
from mtbench.papers.caliskan.routes import TranslatorDataset, group_routes, select_comparable_routes
from mtbench.samples import Samples
from mtbench.text.sequences import Array

_AUTHOR_FEATURE_SETS = (*FEATURE_SETS, WITHOUT_FUNCTION_WORDS)


class _ChunkClassifier:
    """The features and classifier of a trial. Its inputs are row indices into `encoded`."""

    def __init__(self, trial: Trial, encoded: EncodedStyle, lang: str) -> None:
        self.trial, self.encoded, self.lang = trial, encoded, lang

    def __sklearn_clone__(self) -> Self:
        # The default deep copy would duplicate `encoded` for every fold.
        return copy(self)

    def fit(self, rows: Array, labels: Array) -> Self:
        classes = filter_available_classes(CLASSES_BY_FEATURE_SET[self.trial.features], self.lang)
        is_svm, is_rarest = self.trial.classifier == "svm", self.trial.variant == "rarest"
        features = StyleFeatures(classes, lang=self.lang, rates=is_svm, select_rarest=is_rarest)
        self.matrix = features.fit(self.encoded[rows]).transform(self.encoded)
        model = (
            WekaSMO() if is_svm else MultinomialNB() if classes[0] in EVENT_CLASSES else make_gaussian_nb()
        )
        self.model = model.fit(self.matrix[rows], labels)
        return self

    def predict(self, rows: Array) -> Any:
        return self.model.predict(self.matrix[rows])


class TrialRunner:
    """Labelled chunks, encoded once for all trials and folds."""

    def __init__(self, passages: Passages, chunks: Samples, trials: list[Trial]) -> None:
        self.passages, self.chunks = passages, chunks
        names = {name for trial in trials for name in CLASSES_BY_FEATURE_SET[trial.features]}
        classes = filter_available_classes(names, passages.lang)
        self.encoded = StyleFeatures(classes, lang=passages.lang).encode(chunks.texts)

    def cross_validate(self, trial: Trial, *, train_on_originals: bool = False) -> Array:
        """Return 1 for each correctly attributed chunk, else 0. A fold with one training label scores 0."""
        samples = replace(self.chunks, texts=self.chunks.ids)
        if trial.variant == "random folds":
            samples = replace(samples, folds=assign_stratified_folds(samples.labels, PAPER_FOLD_COUNT))
        rounds = {}
        for fold, (train, test) in split_rounds(samples).items():
            train = train[train.engines == ORIGINAL] if train_on_originals else train
            if len(set(train.labels)) > 1:
                rounds[fold] = Round(train, test)
        correct = np.zeros(len(samples))
        if rounds:
            classifier: Any = _ChunkClassifier(trial, self.encoded, self.passages.lang)
            (predictions,) = predict_rounds(classifier, {1: rounds}).values()
            correct[predictions.samples.ids] = predictions.predicted == predictions.samples.labels
        return correct

    def compute_score(self, correct: Array, rows: Array | slice = np.s_[:]) -> Score:
        units, count = self.chunks.groups[rows], len(self.passages.folds)
        tallies = np.column_stack([np.bincount(units, weights, count) for weights in (correct[rows], None)])
        passage_count = max(Counter(self.chunks.engines[rows]).values())
        return Score(tallies, compute_chance_level(self.chunks.labels[rows]), passage_count)

    def add_gains(self, results: Results, task: Task, weight: float = 1) -> None:
        """Add the information gain of these chunks, times `weight`, to that of `task`."""
        subsets = self.chunks.folds % JACKKNIFE_SAMPLE_COUNT
        masks = [subsets != index for index in range(-1, JACKKNIFE_SAMPLE_COUNT)]
        gains = weight * compute_gain_by_class(self.encoded, self.chunks.labels, masks)
        results.gains[task] = results.gains.get(task, 0) + gains[0]
        results.jackknife_gains[task] = results.jackknife_gains.get(task, 0) + gains[1:]

    def score_trials(self, trials: list[Trial]) -> dict[Trial, Score]:
        return {trial: self.compute_score(self.cross_validate(trial)) for trial in trials}


def _generate_single_feature_trials(task: Task, dataset: str, lang: str) -> Iterator[Trial]:
    for name, classes in SINGLE_FEATURES.items():
        if filter_available_classes(classes, lang):
            for classifier in ("svm", "nb"):
                yield Trial(task, dataset, name, classifier)
                # The other classes are not truncated, so the variant would be identical.
                if name in ("character grams", "word grams", "words"):
                    yield Trial(task, dataset, name, classifier, "rarest")


def score_translators(results: Results, dataset: TranslatorDataset) -> None:
    passages = results.passages
    chunks = passages.make_chunks(list(dataset.labels), by_author=False)
    if len(set(chunks.folds)) < 2:  # These engines have too few translated lines in common.
        return
    trials = [Trial("translator", dataset.name, name) for name in FEATURE_SETS]
    trials.append(Trial("translator", dataset.name, variant="random folds"))
    if not results.translator_datasets:
        trials += _generate_single_feature_trials("translator", dataset.name, passages.lang)
    labels = np.array([dataset.labels[engine] for engine in chunks.engines])
    runner = TrialRunner(passages, replace(chunks, labels=labels), trials)
    results.translator_datasets.append(dataset)
    results.scores |= runner.score_trials(trials)
    if dataset == results.headline:
        runner.add_gains(results, "translator")


def score_authors_on_originals(results: Results) -> None:
    """Train on originals, and test on every version of the other passages."""
    passages, engines = results.passages, [route.engine for route in results.routes]
    for test_versions, trials in (
        ([ORIGINAL, *engines], [Trial("author", "", name) for name in _AUTHOR_FEATURE_SETS]),
        (engines[:1], list(_generate_single_feature_trials("author", "", passages.lang))),
    ):
        chunks = passages.make_chunks(list(dict.fromkeys([ORIGINAL, *test_versions])), by_author=True)
        runner = TrialRunner(passages, chunks, trials)
        for trial in trials:
            correct = runner.cross_validate(trial, train_on_originals=True)
            for version in test_versions:
                if len(set(chunks.authors[rows := chunks.engines == version])) > 1:
                    results.scores[trial._replace(dataset=version)] = runner.compute_score(correct, rows)


def score_authors_on_translations(results: Results, engine: str) -> None:
    """Train and test on one engine's translations. This needs no originals in the target language."""
    passages = results.passages
    chunks = passages.make_chunks([engine], by_author=True)
    if len(set(chunks.authors)) < 2:
        return
    if ORIGINAL in passages.lines:
        trials = [Trial("author", engine, variant="trained on translations")]
    else:
        trials = [Trial("author", engine, name) for name in _AUTHOR_FEATURE_SETS]
        if not results.get_single_feature_scores("author"):
            trials += _generate_single_feature_trials("author", engine, passages.lang)
    runner = TrialRunner(passages, chunks, trials)
    results.scores |= runner.score_trials(trials)
    if engine in (pooled := [route.engine for route in select_comparable_routes(results.routes)]):
        runner.add_gains(results, "author", 1 / len(pooled))


def pool_author_scores(results: Results) -> None:
    """Add Table IV's averages to `results`: by translator, and over all translations."""
    routes = select_comparable_routes(results.author_routes)
    groups = group_routes(routes, lambda route: route.translator)
    pools = {f"all by {group[0].translator}": group for group in groups if 1 < len(group) < len(routes)}
    for name, members in (pools | {ALL_TRANSLATIONS: routes} if routes else {}).items():
        for trial in list(results.scores):
            if trial[:2] == ("author", members[0].engine) and trial.features not in SINGLE_FEATURES:
                trials = [trial._replace(dataset=route.engine) for route in members]
                results.scores[trial._replace(dataset=name)] = results.pool_trials(trials)

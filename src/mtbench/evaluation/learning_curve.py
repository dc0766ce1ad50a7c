"""Scores against the amount of training text. The test documents are the same at every point."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mtbench.evaluation.cross_validation import Rounds
from mtbench.evaluation.experiment import Experiment
from mtbench.evaluation.method_config import ConfiguredMethod
from mtbench.evaluation.results import MethodOutput, Result, compute_result
from mtbench.evaluation.splits import Round
from mtbench.samples import Samples

#: The last point is the ordinary run, so the curve costs about twice as much.
TRAIN_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0)
_MIN_DOCUMENTS_PER_LABEL = 2


class CurvePoint(Result):
    """A `Result` of training on a subset of each fold's training text.

    Attributes:
        train_share: The requested fraction of the training text, from 1/16 to 1.
        train_sentences: The training sentences per engine, as a mean over the folds. This is about the
            number of source sentences that were translated for training.
    """

    train_share: float
    train_sentences: int


def compute_curve(
    experiment: Experiment,
    configured: ConfiguredMethod,
    full_results: Sequence[Result],
    advance: Callable[[], None],
) -> list[CurvePoint]:
    """Return the points of one method by size, then by share. `full_results` become the last points.

    A point is omitted if it leaves a label fewer than two training documents, or repeats the next point.
    """
    name, method, suffix = configured
    full_rounds = experiment.get_method_rounds(method, [result.size for result in full_results])
    points = [_make_point(result, 1.0, full_rounds) for result in full_results]
    for share in TRAIN_SHARES[-2::-1]:
        rounds = _subsample_rounds(full_rounds, share, by_work=experiment.label == "author")
        known_points = {(point.size, point.train_sentences) for point in points}
        rounds = {
            size: rounds[size]
            for size in rounds
            if (size, _count_sentences(rounds, size)) not in known_points
        }
        for size, predictions in experiment.predict_rounds(method, rounds, advance).items() if rounds else ():
            output = MethodOutput.from_predictions(predictions, experiment.track)
            result = compute_result(experiment, size, output, name, f"{suffix}|train_share:{share:g}")
            points.append(_make_point(result, share, rounds))
    return sorted(points, key=lambda point: (point.size, point.train_share))


def subsample_training_set(train: Samples, share: float, by_work: bool) -> Samples:
    """Return about `share` of `train`, as if less had been translated. Smaller shares are subsets of larger.

    Groups are taken in a fixed pseudorandom order, with all translations of a line. With `by_work`, every
    work keeps its beginning instead, so that no author loses a work.
    """
    names, group_indices = np.unique(train.groups, return_inverse=True)
    group_ranks = np.argsort(np.argsort([hashlib.sha256(name.encode()).hexdigest() for name in names]))
    keys = group_ranks[group_indices] * (train.source_ids.max() + 1) + train.source_ids
    if not by_work:
        return train[keys <= np.quantile(keys, share, method="inverted_cdf")]
    lengths = np.bincount(group_ranks[group_indices])
    limits = np.sort(keys)[lengths.cumsum() - lengths + np.ceil(lengths * share).astype(int) - 1]
    return train[keys <= limits[group_ranks[group_indices]]]


def _subsample_rounds(rounds: Rounds, share: float, by_work: bool) -> Rounds:
    # Rounds that share a training set must share its subset, so that it is fitted once.
    training_sets = {id(train): train for by_fold in rounds.values() for train, _ in by_fold.values()}
    subsets = {}
    for key, train in training_sets.items():
        subset = subsample_training_set(train, share, by_work)
        label_counts = Counter(subset.labels)
        if all(label_counts[label] >= _MIN_DOCUMENTS_PER_LABEL for label in set(train.labels)):
            subsets[key] = subset
    return {
        size: {fold: Round(subsets[id(train)], test) for fold, (train, test) in by_fold.items()}
        for size, by_fold in rounds.items()
        if all(id(train) in subsets for train, _ in by_fold.values())
    }


def _count_sentences(rounds: Rounds, size: int) -> int:
    counts = [
        sum(text.count("\n") + 1 for text in train.texts) / len(set(train.engines))
        for train, _ in rounds[size].values()
    ]
    return round(sum(counts) / len(counts))


def _make_point(result: Result, share: float, rounds: Rounds) -> CurvePoint:
    fields: dict[str, Any] = dict(result)
    return CurvePoint(**fields, train_share=share, train_sentences=_count_sentences(rounds, result.size))

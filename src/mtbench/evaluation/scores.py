"""Classification metrics. Intervals resample groups, because the rows of a group are not independent."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtrit

from mtbench.folds import SEED

RESAMPLE_COUNT = 2000


class ScoreEstimate(NamedTuple):
    """A score and its 95% confidence interval."""

    value: float
    low: float
    high: float


def compute_macro_f1(confusion: NDArray[Any]) -> float:
    """Return the mean F1 over the labels that are true or predicted at least once."""
    totals = confusion.sum(axis=0) + confusion.sum(axis=1)
    return float(np.mean(2 * confusion.diagonal()[totals > 0] / totals[totals > 0]))


def compute_confusion_matrix(
    true_labels: NDArray[Any], predicted: NDArray[Any], labels: Sequence[str]
) -> NDArray[Any]:
    """Return counts with a row per true label and a column per predicted label."""
    pairs = Counter(zip(true_labels, predicted, strict=True))
    return np.array([[pairs[row, column] for column in labels] for row in labels])


def compute_chance_level(true_labels: NDArray[Any]) -> float:
    """Return the accuracy of always predicting the most frequent label."""
    return max(Counter(true_labels).values()) / len(true_labels)


def compute_accuracy_ceiling(texts: NDArray[Any], true_labels: NDArray[Any]) -> float:
    """Return the highest possible accuracy, given that identical texts get the same prediction."""
    max_counts: dict[str, int] = {}
    for (text, _), count in Counter(zip(texts, true_labels, strict=True)).items():
        max_counts[text] = max(count, max_counts.get(text, 0))
    return sum(max_counts.values()) / len(true_labels)


def compute_group_tallies(
    credit: NDArray[Any], groups: NDArray[Any], names: Sequence[str] = ()
) -> NDArray[Any]:
    """Return a row (sum of `credit`, row count) per group in `names` (default: all groups, sorted)."""
    index_by_name = {name: index for index, name in enumerate(names or sorted(set(groups)))}
    codes = np.array([index_by_name[group] for group in groups], dtype=int)
    return np.column_stack([np.bincount(codes, weights, len(index_by_name)) for weights in (credit, None)])


def compute_mean_score(tallies: NDArray[Any]) -> float:
    return float(tallies[:, 0].sum() / tallies[:, 1].sum())


def bootstrap_scores(tallies: NDArray[Any]) -> NDArray[Any]:
    """Return the score on each resample of the groups. The seed is fixed, so two methods' scores are paired.

    With AUROC, `tallies` has a second pair of columns for the negatives, whose deviation is added
    (Obuchowski's extension of DeLong's method to clustered data).
    """
    # For so few columns, einsum is several times faster than a BLAS matrix product.
    columns = np.ascontiguousarray(tallies.T, dtype=float)
    sums = np.concatenate([np.einsum("rg,cg->rc", draws, columns) for draws in _draw_resamples(len(tallies))])
    score = compute_mean_score(tallies)
    credit, counts = sums[:, 0::2], sums[:, 1::2]
    means = np.divide(credit, counts, out=np.full(credit.shape, score), where=counts > 0)
    resampled: NDArray[Any] = score + (means - score).sum(axis=1)
    return resampled


@lru_cache(maxsize=32)
def _draw_resamples(group_count: int) -> list[NDArray[Any]]:
    """Return batches of resamples. Each row counts how often each group is drawn."""
    rng = np.random.default_rng(SEED)
    batches = []
    for rows in np.array_split(np.arange(RESAMPLE_COUNT), min(RESAMPLE_COUNT, 1 + group_count // 250)):
        draws = rng.integers(group_count, size=(len(rows), group_count))
        cells = (draws + group_count * np.arange(len(rows))[:, None]).ravel()
        batches.append(np.bincount(cells, minlength=cells.size).astype(np.uint8).reshape(draws.shape))
    return batches


def estimate_score(tallies: NDArray[Any]) -> ScoreEstimate:
    """Return the score and a bootstrap interval. It includes Wilson's, so 20 of 20 is not zero-width."""
    tallies = tallies[tallies.any(axis=1)]
    score = compute_mean_score(tallies)
    bootstrap_interval = compute_interval(bootstrap_scores(tallies), len(tallies))
    bounds = (score, *bootstrap_interval, *_compute_wilson_interval(score, tallies[:, 1].sum()))
    return ScoreEstimate(score, float(max(0, min(bounds))), float(min(1, max(bounds))))


def compute_interval(resampled: NDArray[Any], group_count: int) -> tuple[float, float]:
    """Return Hesterberg's expanded 95% percentile interval, which corrects for a small `group_count`."""
    if group_count < 2:
        return -np.inf, np.inf
    tail = ndtr(np.sqrt(group_count / (group_count - 1)) * stdtrit(group_count - 1, 0.025))
    low, high = np.quantile(resampled, [tail, 1 - tail])
    return float(low), float(high)


def _compute_wilson_interval(proportion: float, n: float, z: float = 1.96) -> tuple[float, float]:
    centre = proportion + z * z / (2 * n)
    margin = z * np.sqrt(proportion * (1 - proportion) / n + (z / (2 * n)) ** 2)
    return (centre - margin) / (1 + z * z / n), (centre + margin) / (1 + z * z / n)


def compute_placements(values: NDArray[Any], reference: NDArray[Any]) -> NDArray[Any]:
    """Return the fraction of `reference` below each value; a tie counts half. The mean is the AUROC."""
    reference = np.sort(reference)
    rank_sums = np.searchsorted(reference, values, "left") + np.searchsorted(reference, values, "right")
    return rank_sums / (2 * len(reference))


def compute_detection_rate(positives: NDArray[Any], negatives: NDArray[Any], percent: int) -> float | None:
    """Return the true positive rate at `percent`% false positives, or None with too few negatives."""
    max_errors = len(negatives) * percent // 100
    return float(np.mean(positives > np.sort(negatives)[-max_errors - 1])) if max_errors else None

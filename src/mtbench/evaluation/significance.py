"""Paired significance tests between methods. The unit is the group, whose documents are not independent."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtbench.evaluation.results import Result
from mtbench.evaluation.scores import bootstrap_scores, compute_interval, compute_mean_score
from mtbench.folds import SEED
from mtcorpus.common.errors import UserError

# Up to this many groups with a difference, all sign assignments are enumerated.
_MAX_EXACT_GROUP_COUNT = 14
_BATCH_COUNT, _BATCH_SIZE = 100, 100
# Sums that differ by less are equal: they differ only by floating-point rounding.
_TIE_TOLERANCE = 1e-12


class Comparison(NamedTuple):
    """A paired test of two methods at one document size.

    Attributes:
        size: Sentences per document.
        method: The method with the higher score.
        baseline: The other method.
        difference: The difference in accuracy, or in AUROC on detection tracks.
        ci_low: Lower bound of the 95% paired bootstrap interval of `difference`.
        ci_high: Its upper bound.
        p_value: Two-sided p-value of a sign-flip permutation test over groups.
        p_holm: `p_value` with Holm's correction for all pairs of methods at this size.
        group_count: The number of test groups (works or blocks).
        tied_group_count: The groups in which both methods score the same.
    """

    size: int
    method: str
    baseline: str
    difference: float
    ci_low: float
    ci_high: float
    p_value: float
    p_holm: float
    group_count: int
    tied_group_count: int


def compare_results(results: Sequence[Result]) -> list[Comparison]:
    """Test every pair of methods at each document size.

    Args:
        results: Results on the same corpus and design, as `run` returns them.

    Returns:
        One comparison per size and pair of methods, starting with the best method.

    Raises:
        UserError: Two results of one size have different test documents.
    """
    comparisons = []
    for size in sorted({result.size for result in results}):
        ranked = sorted(
            (result for result in results if result.size == size), key=lambda result: -result.score
        )
        for result in ranked[1:]:
            if result.tallies[1::2] != ranked[0].tallies[1::2]:
                raise UserError(
                    f"'{ranked[0].method}' and '{result.method}' have different test documents. "
                    "Compare results of the same corpus and design."
                )
        pairs = [_compare_pair(*pair) for pair in combinations(ranked, 2)]
        adjusted = apply_holm_correction([pair.p_value for pair in pairs])
        comparisons += [pair._replace(p_holm=p_holm) for pair, p_holm in zip(pairs, adjusted, strict=True)]
    return comparisons


def compute_group_differences(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """Return each group's contribution to the difference in score, given two methods' group tallies.

    With AUROC, both a group's positives and its negatives contribute. Each class alone sums to the
    difference, so the contributions are centred to count it once.
    """
    counts = first[:, 1::2]
    contributions = (first - second)[:, 0::2] / counts.sum(axis=0)
    duplicated = (counts.shape[1] - 1) * contributions[:, 0].sum()
    return np.asarray(contributions.sum(axis=1) - duplicated * (counts / counts.sum(axis=0)).mean(axis=1))


def compute_sign_flip_p_value(differences: NDArray[Any]) -> float:
    """Return the two-sided p-value of the sum of `differences`. Tied sums count against significance."""
    differences = differences[np.abs(differences) > _TIE_TOLERANCE]
    threshold, count = abs(differences.sum()) - _TIE_TOLERANCE, len(differences)
    if count <= _MAX_EXACT_GROUP_COUNT:
        bits = (np.arange(2**count)[:, None] >> np.arange(count)) & 1
        return float(np.mean(np.abs((2 * bits - 1) @ differences) >= threshold))
    rng = np.random.default_rng(SEED)
    batches = (rng.integers(2, size=(_BATCH_SIZE, count), dtype=np.int8) for _ in range(_BATCH_COUNT))
    extreme_count = sum(int(np.sum(np.abs((2 * bits - 1) @ differences) >= threshold)) for bits in batches)
    # The observed signs are one of the permutations, so the p-value is never 0.
    return (extreme_count + 1) / (_BATCH_COUNT * _BATCH_SIZE + 1)


def apply_holm_correction(p_values: Sequence[float]) -> list[float]:
    """Return Holm's step-down adjusted `p_values`, in the same order."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1)).clip(max=1)
    return [float(value) for value in adjusted[np.argsort(order)]]


def _compare_pair(better: Result, worse: Result) -> Comparison:
    is_tested = better.group_tallies.any(axis=1)
    first, second = better.group_tallies[is_tested], worse.group_tallies[is_tested]
    low, high = compute_interval(bootstrap_scores(first) - bootstrap_scores(second), len(first))
    p_value = compute_sign_flip_p_value(compute_group_differences(first, second))
    return Comparison(
        size=better.size,
        method=better.method,
        baseline=worse.method,
        difference=round(compute_mean_score(first) - compute_mean_score(second), 6),
        ci_low=round(max(low, -1.0), 6),
        ci_high=round(min(high, 1.0), 6),
        p_value=p_value,
        p_holm=p_value,
        group_count=len(first),
        tied_group_count=int((first == second).all(axis=1).sum()),
    )

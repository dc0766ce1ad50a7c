"""Assign rows to cross-validation folds."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtcorpus.dataset.manifest import FOLD_COUNT

SEED = 0


def assign_stratified_folds(labels: NDArray[Any], fold_count: int = FOLD_COUNT) -> NDArray[Any]:
    """Return a seeded random fold for each row, with each label spread evenly over the folds."""
    shuffled = np.random.default_rng(SEED).permutation(len(labels))
    return np.argsort(shuffled[np.argsort(labels[shuffled], kind="stable")]) % fold_count


def assign_inner_folds(labels: NDArray[Any], groups: NDArray[Any] | None, min_folds: int = 3) -> NDArray[Any]:
    """Return a fold for each training row, with the translations of a source sentence in the same fold.

    Folds are whole `groups` if that puts every label in at least `min_folds` folds.
    """
    if groups is not None:
        _, first_rows, group_indices = np.unique(groups, return_index=True, return_inverse=True)
        # Round-robin assignment in label order spreads each author's works over the folds.
        ranks = np.argsort(np.lexsort((first_rows, labels[first_rows])))
        folds: NDArray[Any] = ranks[group_indices] % FOLD_COUNT
        if all(len(np.unique(folds[labels == label])) >= min_folds for label in np.unique(labels)):
            return folds
    # With too few groups, assume that parallel sentences have the same index within each label.
    folds = np.empty(len(labels), np.int64)
    for label, count in enumerate(np.bincount(labels)):
        folds[labels == label] = np.arange(count) * FOLD_COUNT // count
    return folds


def find_multi_work_authors(author_work_pairs: Iterable[tuple[str, object]]) -> set[str]:
    """Return the named authors with two or more works, so that holding out one leaves training data."""
    work_counts = Counter(author for author, _ in set(author_work_pairs))
    return {author for author, count in work_counts.items() if author and count > 1}


def assign_work_folds(works_by_author: Iterable[Mapping[str, Sequence[int]]]) -> dict[str, int]:
    """Return one fold per work, given the dataset folds that each author's works occupy.

    A work that spans several folds moves to its author's least used fold: otherwise its topic would leak the
    author into the training set.
    """
    assignments = []
    for offset, works in enumerate(works_by_author):
        assignment = {work: folds[0] for work, folds in works.items()}
        work_counts = Counter(folds[0] for folds in works.values() if len(folds) == 1)
        candidates = [(offset + step) % FOLD_COUNT for step in range(FOLD_COUNT)]
        for work, folds in works.items():
            if len(folds) > 1:
                assignment[work] = min(candidates, key=work_counts.__getitem__)
                work_counts[assignment[work]] += 1
        assignments.append(assignment)
    return _compact_folds(assignments)


def _compact_folds(assignments: Sequence[Mapping[str, int]]) -> dict[str, int]:
    """Merge the authors' assignments, in only as many folds as the author with the most folds occupies.

    With spare folds, the authors under test would be exactly those with less training text.
    """
    fold_count = max((len(set(assignment.values())) for assignment in assignments), default=0)
    merged: dict[str, int] = {}
    for offset, assignment in enumerate(assignments):
        used_folds = sorted(set(assignment.values()))
        for work, fold in assignment.items():
            merged[work] = (
                fold if fold_count == FOLD_COUNT else (offset + used_folds.index(fold)) % fold_count
            )
    return merged


def find_first_fold_rows(keys: NDArray[Any], folds: NDArray[Any]) -> NDArray[Any]:
    """Return a mask of the rows that are in the fold where their key first occurs. Empty keys are kept."""
    first_folds: dict[str, int] = {}
    rows = zip(keys, folds.tolist(), strict=True)
    return np.array([not key or first_folds.setdefault(key, fold) == fold for key, fold in rows], dtype=bool)


def select_groups(groups: NDArray[Any], strata: NDArray[Any], max_row_count: int) -> NDArray[Any]:
    """Return a mask of whole, seeded random groups with at most `max_row_count` rows in total.

    Each stratum keeps about the same share of its rows.
    """
    _, first_rows, group_indices, lengths = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.random.default_rng(SEED).permutation(len(lengths))
    preceding_shares = np.zeros(len(lengths))
    for stratum in set(strata):
        members = order[strata[first_rows[order]] == stratum]
        preceding_shares[members] = (lengths[members].cumsum() - lengths[members]) / lengths[members].sum()
    is_selected, row_count = np.zeros(len(lengths), dtype=bool), 0
    for group in order[np.argsort(preceding_shares[order], kind="stable")]:
        if row_count + lengths[group] <= max_row_count:
            is_selected[group] = True
            row_count += lengths[group]
    return is_selected[group_indices]

"""Training batches that keep the translations of a source sentence together.

Content affects the gradient far more than the translator does. When parallel sentences with different labels
share a batch, the content term cancels, and a single epoch is enough.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer

MAX_SET_SIZE = 32
#: A batch of long sentences is closed at this many padded tokens per unit of `batch_size`, to bound memory.
TOKENS_PER_ROW = 64
#: Sentences per label in a search window. The limit keeps the search linear in the size of a group.
SEARCH_WINDOW_SIZE = 500


def group_parallel_sentences(
    tokens: Sequence[Sequence[int]], labels: NDArray[Any], groups: NDArray[Any]
) -> list[list[int]]:
    """Partition the rows by their most similar sentence among those of the group's most frequent label."""
    ends = np.cumsum([0, *map(len, tokens)])
    counts = csr_array((np.ones(ends[-1]), np.concatenate(tokens), ends))
    counts.sum_duplicates()
    vectors = TfidfTransformer().fit_transform(counts)
    row_sets: dict[int, list[int]] = {}
    for rows in _iterate_windows(labels, groups):
        anchors = rows[labels[rows] == np.bincount(labels[rows]).argmax()]
        nearest = anchors[(vectors[rows] @ vectors[anchors].T).toarray().argmax(axis=1)]
        for row, anchor in zip(rows.tolist(), nearest.tolist(), strict=True):
            row_sets.setdefault(anchor, []).append(row)
    # Cap the set size: a line that repeats throughout a group would otherwise form an oversized batch.
    return [
        rows[i : i + MAX_SET_SIZE] for rows in row_sets.values() for i in range(0, len(rows), MAX_SET_SIZE)
    ]


def _iterate_windows(labels: NDArray[Any], groups: NDArray[Any]) -> Iterator[NDArray[Any]]:
    codes = np.unique(groups, return_inverse=True)[1]
    for rows in np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1]):
        by_label = [rows[labels[rows] == label] for label in np.unique(labels[rows])]
        window_count = -(-max(map(len, by_label)) // SEARCH_WINDOW_SIZE)
        splits = (np.array_split(label_rows, window_count) for label_rows in by_label)
        yield from map(np.concatenate, zip(*splits, strict=True))


def pack_batches(row_sets: Iterable[list[int]], lengths: Sequence[int], batch_size: int) -> list[list[int]]:
    """Pack `row_sets` into batches without splitting a set, sorted by length to minimise padding."""
    batches: list[list[int]] = []
    for length, rows in sorted((max(lengths[row] for row in rows), rows) for rows in row_sets):
        if not batches or len(batches[-1]) * max(1, length / TOKENS_PER_ROW) >= batch_size:
            batches.append([])
        batches[-1] += rows
    return batches

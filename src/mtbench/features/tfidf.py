"""Tf-idf as in equation 3.1 of Nishiyama (2017): tf × (ln(N / df) + 1), with rows of unit length."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from mtbench.text.sequences import Array


class FrequencyLimits(NamedTuple):
    """Selects n-grams that occur in at least `min_count` documents and at most `max_share` of them."""

    min_count: int
    max_share: float


class Weighting(NamedTuple):
    #: For every input column, its output column index, or -1 if it is not selected.
    columns: Array
    #: The inverse document frequency of every output column.
    idf: Array

    def transform(self, counts: csr_array, rows: Array) -> csr_array:
        """Return tf-idf for `rows` of `counts`; one zero column if no column is selected."""
        arrays = _compute_tfidf(counts.data, counts.indices, counts.indptr, rows, self.columns, self.idf)
        return csr_array(arrays, shape=(len(rows), max(len(self.idf), 1)))


def learn_weighting(counts: csr_array, rows: Array, limits: FrequencyLimits) -> Weighting:
    """Select columns within `limits` and compute their idf, using only the training `rows`."""
    frequencies = _count_document_frequencies(counts.indices, counts.indptr, rows, counts.shape[1])
    is_selected = (frequencies >= limits.min_count) & (frequencies <= limits.max_share * len(rows))
    columns = np.where(is_selected, np.cumsum(is_selected, dtype=np.int32) - 1, -1)
    return Weighting(columns, np.log(len(rows) / frequencies[is_selected]) + 1)


@njit(cache=True, nogil=True)
def _count_document_frequencies(indices: Array, starts: Array, rows: Array, column_count: int) -> Array:
    frequencies = np.zeros(column_count, np.int32)
    for row in rows:
        for entry in range(starts[row], starts[row + 1]):
            frequencies[indices[entry]] += 1
    return frequencies


@njit(cache=True, nogil=True)
def _compute_tfidf(
    counts: Array, indices: Array, starts: Array, rows: Array, columns: Array, idf: Array
) -> tuple[Array, Array, Array]:
    max_entries = (starts[rows + 1] - starts[rows]).sum()
    values, output_indices = np.empty(max_entries, np.float64), np.empty(max_entries, indices.dtype)
    output_starts = np.zeros(len(rows) + 1, starts.dtype)
    entry_count = 0
    for position, row in enumerate(rows):
        row_start, squared_norm = entry_count, 0.0
        for entry in range(starts[row], starts[row + 1]):
            column = columns[indices[entry]]
            if column >= 0:
                output_indices[entry_count], values[entry_count] = column, counts[entry] * idf[column]
                squared_norm += values[entry_count] ** 2
                entry_count += 1
        scale = 1 / np.sqrt(squared_norm) if squared_norm else 0.0
        for entry in range(row_start, entry_count):
            values[entry] *= scale
        output_starts[position + 1] = entry_count
    return values[:entry_count], output_indices[:entry_count], output_starts

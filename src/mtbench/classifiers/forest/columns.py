"""The training matrix, with columns sorted once for all trees.

An entry is an int64 with a value's inverted float32 bits in the high half and its row index in the low half.
Sorting a column's entries groups its values by sign, in descending order of magnitude.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray


class Matrix(NamedTuple):
    """The non-zero values, stored both by column (as sorted entries) and by row (as CSR)."""

    column_starts: NDArray[np.int64]
    entries: NDArray[np.int64]
    row_starts: NDArray[np.int64]
    features: NDArray[np.int32]
    values: NDArray[np.float32]


def index_matrix(rows: Any) -> Matrix:
    """Index a canonical float32 CSR matrix that stores no zeros."""
    columns = rows.tocsc()
    starts = columns.indptr.astype(np.int64)
    entries = _build_sorted_entries(starts, columns.indices.astype(np.int32, copy=False), columns.data)
    features = rows.indices.astype(np.int32, copy=False)
    return Matrix(starts, entries, rows.indptr.astype(np.int64), features, rows.data)


@njit(cache=True)
def pack_entry(value: Any, row: Any) -> Any:
    return np.int64(~np.float32(value).view(np.int32)) << 32 | row


@njit(cache=True)
def get_row(entry: Any) -> Any:
    return np.uint32(entry)


@njit(cache=True)
def get_value(entry: Any) -> Any:
    return np.int32(~(entry >> 32)).view(np.float32)


@njit(cache=True)
def sort_range(entries: NDArray[np.int64], start: int, stop: int) -> None:
    if stop - start > 32:
        entries[start:stop].sort()
        return
    # Insertion sort: most columns are short, and the overhead of `sort` would dominate.
    for next_index in range(start + 1, stop):
        entry, index = entries[next_index], next_index
        while index > start and entries[index - 1] > entry:
            entries[index] = entries[index - 1]
            index -= 1
        entries[index] = entry


@njit(cache=True, nogil=True)
def _build_sorted_entries(
    starts: NDArray[np.int64], rows: NDArray[np.int32], values: NDArray[np.float32]
) -> NDArray[np.int64]:
    entries = np.empty(len(rows), np.int64)
    for index in range(len(rows)):
        entries[index] = pack_entry(values[index], rows[index])
    for column in range(len(starts) - 1):
        sort_range(entries, starts[column], starts[column + 1])
    return entries

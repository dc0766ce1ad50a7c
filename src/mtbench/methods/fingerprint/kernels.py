"""Numba kernels. Weight matrices are padded as by `allocate_padded`.

A training sentence is a row of a binary CSR matrix, given as `starts` and `columns`.
"""

import numpy as np
from numba import njit

from mtbench.simd import (
    LANE_COUNT,
    add_scaled,
    get_upcoming,
    load_vector,
    make_zero_vector,
    prefetch_vector,
    store_vector,
)
from mtbench.text.sequences import Array

_TABULATED_COUNTS = 64


@njit(cache=True, nogil=True)
def sum_weights(columns: Array, repeats: Array, offsets: Array, weights: Array, multipliers: Array) -> Array:
    """Return the sum of `multipliers[repeats] * weights[columns]` between `offsets`. Column -1 is skipped."""
    sums = np.empty((len(offsets) - 1, weights.shape[1]), np.float32)
    for span in range(len(sums)):
        for lane in range(0, weights.shape[1], LANE_COUNT):
            total = make_zero_vector()
            for entry in range(np.uint64(offsets[span]), np.uint64(offsets[span + 1])):
                prefetch_vector(weights, get_upcoming(columns, entry), lane)
                multiplier = multipliers[repeats[entry]] * np.float32(columns[entry] >= 0)
                total = add_scaled(total, multiplier, load_vector(weights, max(columns[entry], 0), lane))
            store_vector(sums, span, lane, total)
    return sums


@njit(cache=True, nogil=True)
def merge_rows(starts: Array, columns: Array, spans: Array, counts: Array) -> tuple[Array, Array, Array]:
    """Return the distinct columns of every span of rows, their row counts, and the span offsets.

    `counts` is scratch space with a zero per column. A span has fewer than 256 rows.
    """
    capacity = 1
    for span in range(len(spans)):
        capacity += starts[spans[span, 1]] - starts[spans[span, 0]]
    merged, repeats = np.empty(capacity, np.int32), np.empty(capacity, np.uint32)
    offsets, merged_count = np.zeros(len(spans) + 1, np.int64), np.uint64(0)
    for span in range(len(spans)):
        for entry in range(np.uint64(starts[spans[span, 0]]), np.uint64(starts[spans[span, 1]])):
            merged[merged_count] = column = columns[entry]
            merged_count += np.uint64(counts[column] == 0)
            counts[column] += 1
        for entry in range(np.uint64(offsets[span]), merged_count):
            repeats[entry], counts[np.uint32(merged[entry])] = counts[np.uint32(merged[entry])], 0
        offsets[span + 1] = merged_count
    return merged[:merged_count], repeats[:merged_count], offsets


@njit(cache=True, nogil=True)
def count_by_label(starts: Array, columns: Array, rows: Array, labels: Array, counts: Array) -> None:
    """Increment the n-gram-by-label `counts` for every n-gram of `rows`. `labels` has one label per row."""
    for index, row in enumerate(rows):
        label = np.uint64(labels[index])
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            prefetch_vector(counts, get_upcoming(columns, entry), label)
            counts[columns[entry], label] += np.float32(1)


@njit(cache=True, nogil=True, fastmath=True)
def convert_to_log_ratios(counts: Array, scales: Array, smoothing: float) -> tuple[Array, Array]:
    """Replace `counts` by `log(scales * counts + smoothing)`, centred in every row.

    Returns:
        The sum of every row of counts, and the Euclidean norm of every row of log ratios.
    """
    label_count = np.uint64(len(scales))
    logarithms = np.empty((label_count, _TABULATED_COUNTS), np.float32)
    for label in range(label_count):
        for integer in range(_TABULATED_COUNTS):
            logarithms[label, integer] = np.log(scales[label] * integer / smoothing + 1)
    frequencies, norms = np.empty(len(counts), np.float32), np.empty(len(counts), np.float32)
    for column in range(np.uint64(len(counts))):
        frequency = total = square_sum = np.float32(0)
        for label in range(label_count):
            count = counts[column, label]
            if count < _TABULATED_COUNTS:
                logarithm = logarithms[label, np.uint32(count)]
            else:
                logarithm = np.float32(np.log(scales[label] * count / smoothing + 1))
            counts[column, label] = logarithm
            frequency, total = frequency + count, total + logarithm
        mean = total / np.float32(label_count)
        for label in range(label_count):
            counts[column, label] = ratio = counts[column, label] - mean
            square_sum += ratio * ratio
        frequencies[column], norms[column] = frequency, np.sqrt(square_sum)
    return frequencies, norms


@njit(cache=True, nogil=True)
def add_scaled_rows(totals: Array, scales: Array, addends: Array) -> None:
    """Add `scales[:, None] * addends` to `totals`, without a temporary matrix."""
    for row in range(len(totals)):
        for lane in range(0, totals.shape[1], LANE_COUNT):
            total = add_scaled(load_vector(totals, row, lane), scales[row], load_vector(addends, row, lane))
            store_vector(totals, row, lane, total)

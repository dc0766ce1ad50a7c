"""Candidate features for the nodes of a tree level, and the search for a node's best split.

Candidates are two parallel arrays, entries and their feature indices, in the order of the sorted columns.
A split moves a contiguous range of candidates to a new node: the rows whose values lie beyond a threshold,
in the direction away from zero.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from mtbench.classifiers.forest.columns import Matrix, get_row, get_value, pack_entry, sort_range

IntArray = NDArray[Any]


class BootstrapSample(NamedTuple):
    """A bootstrap sample: the class and the multiplicity of each row."""

    labels: IntArray
    weights: IntArray


@njit(cache=True)
def draw_integer(state: NDArray[np.uint64], limit: Any) -> Any:
    """Return a random integer in `[0, limit)` from the SplitMix64 generator."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits >> np.uint64(32)) * np.uint64(limit) >> np.uint64(32))


@njit(cache=True, nogil=True)
def gather_level_candidates(
    matrix: Matrix, sampled_features: IntArray, row_nodes: IntArray, node_count: int
) -> tuple[IntArray, IntArray, IntArray]:
    """Return the entries and features of the sampled columns, grouped by node, and the group offsets.

    `row_nodes` is the node index of each row, or -1 for a row that is out of bag or in a leaf.
    """
    column_starts = matrix.column_starts[sampled_features]
    column_stops = matrix.column_starts[sampled_features + 1]
    total = (column_stops - column_starts).sum()
    active_entries, active_features = np.empty(total + 1, np.int64), np.empty(total + 1, np.int32)
    count = 0
    for column in range(len(sampled_features)):
        for index in range(column_starts[column], column_stops[column]):
            entry = matrix.entries[np.uint64(index)]
            active_entries[np.uint64(count)] = entry
            active_features[np.uint64(count)] = sampled_features[column]
            count += row_nodes[get_row(entry)] >= 0  # Branchless: the condition is unpredictable.

    starts = np.zeros(node_count + 2, np.uint32)
    for index in range(count):
        starts[np.uint32(row_nodes[get_row(active_entries[index])] + 2)] += 1
    for node in range(node_count):
        starts[node + 2] += starts[node + 1]
    entries, features = np.empty(count, np.int64), np.empty(count, np.int32)
    for index in range(count):
        cursor = np.uint32(row_nodes[get_row(active_entries[index])] + 1)
        entries[starts[cursor]], features[starts[cursor]] = active_entries[index], active_features[index]
        starts[cursor] += 1
    return entries, features, starts


@njit(cache=True, nogil=True, error_model="numpy")
def find_best_split(
    entries: IntArray, features: IntArray, sample: BootstrapSample, counts: IntArray, moved: IntArray
) -> tuple[int, int, Any]:
    """Return the start, stop and threshold of the candidate range that minimises Gini impurity.

    `counts` is the node's weight per class, and `moved` is a zeroed scratch array of the same length.
    The range is empty if every candidate feature is constant in the node.
    """
    labels, weights = sample
    weight, squares = 0, 0
    for count in counts:
        weight += count
        squares += count * count
    best_score, best_start, best_stop, inner_value = 0.0, 0, 0, np.float32(0)
    start, moved_weight, moved_squares, rest_squares = 0, 0, 0, squares
    last = len(entries) - 1
    for index in range(len(entries)):
        entry, successor = entries[index], np.uint64(min(index + 1, last))
        label, row_weight = np.uint32(labels[get_row(entry)]), weights[get_row(entry)]
        rest_squares -= row_weight * (2 * (counts[label] - moved[label]) - row_weight)
        moved_squares += row_weight * (2 * moved[label] + row_weight)
        moved[label] += row_weight
        moved_weight += row_weight
        is_run_end = (
            (index == last) | (features[successor] != features[index]) | (entries[successor] ^ entry < 0)
        )
        if moved_weight < weight and (is_run_end | ((entries[successor] ^ entry) >> 32 != 0)):
            score = moved_squares / moved_weight + rest_squares / (weight - moved_weight)
            if score > best_score:
                best_score, best_start, best_stop = score, start, index + 1
                inner_value = np.float32(0) if is_run_end else get_value(entries[successor])
        if is_run_end:
            moved[:] = 0
            start, moved_weight, moved_squares, rest_squares = index + 1, 0, 0, squares
    if best_stop == 0:
        return 0, 0, inner_value
    outer_value = get_value(entries[best_stop - 1])
    midpoint = np.float32((np.float64(outer_value) + inner_value) / 2)
    # The midpoint of adjacent floats rounds to either of them, and the threshold must be below the greater.
    threshold = midpoint if midpoint < max(outer_value, inner_value) else min(outer_value, inner_value)
    return best_start, best_stop, threshold


@njit(cache=True, nogil=True)
def sample_varying_feature(
    matrix: Matrix, rows: IntArray, state: NDArray[np.uint64]
) -> tuple[IntArray, IntArray]:
    """Return the candidates of a feature sampled uniformly from those that vary among `rows`, if any.

    Rejection sampling over all columns is equivalent, but needs thousands of draws in a small node.
    """
    entries = np.empty(len(rows), np.int64)
    if _are_rows_equal(matrix, rows):
        return entries[:0], np.empty(0, np.int32)
    ends = np.empty(len(rows), np.int64)
    total = 0
    for index, row in enumerate(rows):
        total += matrix.row_starts[row + 1] - matrix.row_starts[row]
        ends[index] = total
    while True:
        sampled_entry = draw_integer(state, total)
        sampled_row = np.searchsorted(ends, sampled_entry, side="right")
        row_stop = matrix.row_starts[rows[sampled_row] + 1]
        feature = matrix.features[row_stop - (ends[sampled_row] - sampled_entry)]
        count = 0
        for index, row in enumerate(rows):
            value = _find_value(matrix, row, feature)
            if value != 0:
                if index < sampled_row:
                    break  # Accept a feature only from its first row, or frequent ones are oversampled.
                entries[count] = pack_entry(value, row)
                count += 1
        sort_range(entries, 0, count)
        if count and (count < len(rows) or get_value(entries[0]) != get_value(entries[count - 1])):
            return entries[:count], np.full(count, feature, np.int32)


@njit(cache=True)
def _find_value(matrix: Matrix, row: int, feature: int) -> Any:
    low, span = matrix.row_starts[row], matrix.row_starts[row + 1] - matrix.row_starts[row]
    while span > 1:
        half = span >> 1
        low += half * (matrix.features[np.uint64(low + half)] <= feature)
        span -= half
    return matrix.values[low] if span and matrix.features[low] == feature else np.float32(0)


@njit(cache=True)
def _are_rows_equal(matrix: Matrix, rows: IntArray) -> bool:
    first, last = matrix.row_starts[rows[0]], matrix.row_starts[rows[0] + 1]
    for row in rows[1:]:
        shift = matrix.row_starts[row] - first
        if matrix.row_starts[row + 1] - last != shift:
            return False
        for index in range(first, last):
            if matrix.features[index] != matrix.features[index + shift]:
                return False
            if matrix.values[index] != matrix.values[index + shift]:
                return False
    return True

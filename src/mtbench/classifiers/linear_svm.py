"""One-vs-rest linear SVMs with squared hinge loss, by dual coordinate descent (Hsieh et al. 2008).

LIBLINEAR reads the matrix once per label. Here one visit to a row updates all labels.
"""

from typing import Any

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from mtbench.simd import (
    LANE_COUNT,
    add_scaled,
    allocate_padded,
    get_upcoming,
    load_vector,
    make_zero_vector,
    prefetch_element,
    prefetch_vector,
    store_vector,
)
from mtbench.text.sequences import Array

# LIBLINEAR's stopping criteria for this solver.
_TOLERANCE, _MAX_EPOCHS = 0.1, 300


def fit_converged_weights(features: csr_array, targets: Array, C: float) -> Array:
    """Return the feature-by-label weights of `LinearSVC(C=C)` for ±1 `targets`, with the intercepts last."""
    row_count, column_count = features.shape
    # Append a constant feature for the intercept. `scipy.sparse.hstack` would make the fit 50% slower.
    columns = np.insert(features.indices, features.indptr[1:], column_count)
    values = np.insert(features.data.astype(np.float32), features.indptr[1:], 1)
    weights, duals = allocate_padded(column_count + 1, targets.shape[1]), np.zeros_like(targets)
    rows, order, generator = np.arange(row_count), np.arange(row_count), np.random.default_rng(0)
    slack = np.full(row_count, 0.5 / C, np.float32)
    problem = features.indptr + np.arange(row_count + 1), columns, values, rows, targets, None, slack
    for _ in range(_MAX_EPOCHS):
        _shuffle_in_place(order, generator)
        if _update_duals(*problem, order, weights, duals, None) < _TOLERANCE:
            break
    return weights[:, : targets.shape[1]].copy()


def fit_averaged_weights(
    starts: Array, columns: Array, rows: Array, targets: Array, variances: Array, slack: Array, order: Array
) -> Array:
    """Return padded feature-by-label weights, without intercepts, for `rows` of a binary CSR matrix.

    A weight's penalty is inverse to its prior variance in `variances`, and a row's loss to its `slack`.
    The result is the mean iterate over the second half of `order`: parallel translations cause opposing
    updates, so the last iterate is still noisy when the mean has converged.
    """
    weights = allocate_padded(len(variances), targets.shape[1])
    duals, mean_duals = np.zeros_like(targets), allocate_padded(*targets.shape)
    _update_duals(starts, columns, None, rows, targets, variances, slack, order, weights, duals, mean_duals)
    weights.fill(0)
    _add_primal_weights(starts, columns, rows, variances, mean_duals, weights)
    return weights


@njit(cache=True, nogil=True, fastmath=True)
def _update_duals(
    starts: Array,
    columns: Array,
    values: Array | None,
    rows: Array,
    targets: Array,
    variances: Array | None,
    slack: Array,
    order: Array,
    weights: Array,
    duals: Array,
    mean_duals: Array | None,
) -> float:
    """Take one step per index in `order`, and return the largest projected gradient. None means all ones."""
    max_gradient, steps = 0.0, np.empty((1, weights.shape[1]), np.float32)
    for iteration, index in enumerate(order):
        # The order is random, so the next rows and their weights are requested while this row is updated.
        next_row, later_index = (
            rows[order[min(iteration + 1, len(order) - 1)]],
            order[min(iteration + 2, len(order) - 1)],
        )
        for position in range(starts[rows[later_index]], starts[rows[later_index] + 1], 16):
            prefetch_element(columns, position)
        prefetch_vector(targets, later_index, 0)
        prefetch_vector(duals, later_index, 0)
        start, end = np.uint64(starts[rows[index]]), np.uint64(starts[rows[index] + 1])
        curvature = slack[index]
        for lane in range(0, weights.shape[1], LANE_COUNT):
            total, curvature = make_zero_vector(), slack[index]
            for entry in range(start, end):
                column, value = np.uint32(columns[entry]), np.float32(1) if values is None else values[entry]
                curvature += value * (value if variances is None else value * variances[column])
                total = add_scaled(total, value, load_vector(weights, column, lane))
            store_vector(steps, 0, lane, total)
        for entry in range(np.uint64(starts[next_row]), np.uint64(starts[next_row + 1])):
            prefetch_vector(weights, columns[entry], 0)
            if variances is not None:
                prefetch_element(variances, columns[entry])
        for label in range(targets.shape[1]):
            target, dual = targets[index, label], duals[index, label]
            change = (target - steps[0, label] - slack[index] * dual) / curvature
            steps[0, label] = step = change if (dual + change) * target > 0 else -dual
            duals[index, label] += step
            max_gradient = max(max_gradient, abs(step) * curvature)
            if mean_duals is not None:
                mean_duals[index, label] += step * min(1, 2 - 2 * iteration / len(order))
        for lane in range(0, weights.shape[1], LANE_COUNT):
            lane_steps = load_vector(steps, 0, lane)
            for entry in range(start, end):
                column, value = np.uint32(columns[entry]), np.float32(1) if values is None else values[entry]
                scale = value if variances is None else value * variances[column]
                store_vector(
                    weights, column, lane, add_scaled(load_vector(weights, column, lane), scale, lane_steps)
                )
    return max_gradient


@njit(cache=True, nogil=True)
def _add_primal_weights(
    starts: Array, columns: Array, rows: Array, variances: Array, duals: Array, weights: Array
) -> None:
    for index, row in enumerate(rows):
        for lane in range(0, weights.shape[1], LANE_COUNT):
            lane_duals = load_vector(duals, index, lane)
            for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                prefetch_vector(weights, get_upcoming(columns, entry), lane)
                column = columns[entry]
                total = add_scaled(load_vector(weights, column, lane), variances[column], lane_duals)
                store_vector(weights, column, lane, total)


@njit(cache=True, nogil=True)
def _shuffle_in_place(order: Array, generator: Any) -> None:
    """Fisher-Yates shuffle. `Generator.shuffle` gives other permutations, which would change the scores."""
    for index in range(1, len(order)):
        swap_index = int(generator.random() * (index + 1))
        order[index], order[swap_index] = order[swap_index], order[index]

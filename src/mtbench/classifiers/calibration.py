"""Probability calibration of passage scores, conditioned on passage size.

Size is the number of distinct n-grams, so short or templated lines count for less than full sentences.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from mtbench.classifiers.lbfgs import minimise_convex
from mtbench.text.sequences import Array
from mtbench.threads import limit_blas_threads, map_in_threads

# Per anchor size. More passages cost time and do not improve a fit of so few parameters.
_MAX_PASSAGES = 40_000
_IDENTITY_PENALTY = 0.2
DEFAULT_PENALTY = 3.0
# On the total log loss. The sampling error of a single parameter is 0.5 nats.
_TOLERANCE_NATS = 0.002


@dataclass(frozen=True)
class Calibration:
    """One logistic regression per anchor size. Logits are interpolated between anchors."""

    sizes: Array
    #: Shape (anchor sizes, scores + 1, labels); the last row is the intercepts.
    slopes: Array

    def predict_probabilities(self, scores: Array, sizes: Array) -> Array:
        """Return passage-by-label probabilities under a uniform prior."""
        positions = np.interp(np.log(sizes), np.log(self.sizes), np.arange(len(self.sizes)))
        logits: Array = _interpolate_logits(np.ascontiguousarray(scores, float), positions, self.slopes)
        _apply_softmax(logits)
        return logits.T


def compute_anchor_weights(anchors: Array, sizes: Array) -> Array:
    """Return the anchor-by-size weights of linear interpolation in log size."""
    return np.array([np.interp(np.log(sizes), np.log(anchors), unit) for unit in np.eye(len(anchors))])


@njit(cache=True, nogil=True)
def _interpolate_logits(scores: Array, positions: Array, slopes: Array) -> Array:
    """Return label-by-passage logits. `positions` are fractional anchor indices."""
    logits = np.empty((slopes.shape[2], len(scores)))
    for row, position in enumerate(positions):
        lower = int(position)
        upper, share = min(lower + 1, len(slopes) - 1), position - lower
        for label in range(slopes.shape[2]):
            lower_logit, upper_logit = slopes[lower, -1, label], slopes[upper, -1, label]
            for column in range(scores.shape[1]):
                lower_logit += scores[row, column] * slopes[lower, column, label]
                upper_logit += scores[row, column] * slopes[upper, column, label]
            logits[label, row] = (1 - share) * lower_logit + share * upper_logit
    return logits


def _apply_softmax(logits: Array) -> None:
    """Normalise label-by-passage `logits` in place; numpy is slow to reduce the transposed layout."""
    logits -= logits.max(axis=0)
    np.exp(logits, out=logits)
    logits /= logits.sum(axis=0)


def fit_calibration(
    scores: Array,
    sizes: Array,
    labels: Array,
    weights: Array,
    anchors: Array,
    *,
    block_count: int = 1,
    penalty: float = DEFAULT_PENALTY,
) -> Calibration:
    """Fit on held-out passages.

    Args:
        scores: A row per passage, with `block_count` blocks of one score per label.
        sizes: The distinct n-gram count of every passage.
        labels: The label index of every passage.
        weights: Sample weights that make every sentence count once although passages overlap.
        anchors: The ascending sizes at which regressions are fitted.
        block_count: The number of models whose scores are combined.
        penalty: The L2 penalty on slopes that differ from one factor per block.
    """

    def fit_anchor(unit: Array) -> Array:
        anchor_weights = np.interp(log_sizes, np.log(anchors), unit)
        indices = np.flatnonzero(anchor_weights)
        indices = indices[:: len(indices) // _MAX_PASSAGES + 1]
        sample_weights = anchor_weights[indices] * weights[indices]
        return _fit_regression(scores[indices], labels[indices], sample_weights, block_count, penalty)

    log_sizes = np.log(sizes)
    with limit_blas_threads():
        return Calibration(anchors, np.array(list(map_in_threads(fit_anchor, np.eye(len(anchors))))))


def _fit_regression(scores: Array, labels: Array, weights: Array, block_count: int, penalty: float) -> Array:
    """Fit a logistic regression, regularised towards a small multiple of the identity matrix per block."""
    label_count = scores.shape[1] // block_count
    zeros = np.zeros((scores.shape[1] + 1, label_count))
    if not len(labels):
        return zeros
    totals = np.bincount(labels, weights)
    weights = weights * totals[totals > 0].mean() / totals[labels]
    centre = np.average(scores, axis=0, weights=weights)
    variances = ((scores - centre) ** 2).mean(axis=0).reshape(block_count, -1).mean(axis=1)
    scales = np.repeat(np.sqrt(variances) + (variances == 0), label_count)
    inputs = np.vstack([((scores - centre) / scales).T, np.ones(len(scores))])
    # Scores are correlated. In this basis the Hessian at zero is close to the identity matrix.
    penalties = np.r_[np.full(scores.shape[1], penalty), DEFAULT_PENALTY]
    curvature = (inputs * weights) @ inputs.T / label_count + np.diag(penalties)
    basis = np.linalg.inv(np.linalg.cholesky(curvature)).T
    inputs = (basis.T @ inputs).astype(np.float32)
    weighted_inputs = inputs * weights.astype(np.float32)
    label_cells = labels * len(labels) + np.arange(len(labels))
    diagonals = np.arange(scores.shape[1]).reshape(block_count, -1), np.arange(label_count)

    def compute_loss(parameters: Array) -> tuple[float, Array]:
        residuals = parameters.T.astype(np.float32) @ inputs
        _apply_softmax(residuals)
        label_probabilities = residuals.take(label_cells)
        residuals.put(label_cells, label_probabilities - 1)
        deviations = basis @ parameters
        # The multiples of the identity matrix with the least total penalty.
        multiples = deviations[diagonals].sum(axis=1) / (label_count + _IDENTITY_PENALTY / penalty)
        deviations[diagonals] -= multiples[:, None]
        total_penalty = (_IDENTITY_PENALTY * np.sum(multiples**2) + np.sum(penalties @ deviations**2)) / 2
        gradient = weighted_inputs @ residuals.T + (basis.T * penalties) @ deviations
        return total_penalty - weights @ np.log(label_probabilities + 1e-37), gradient

    slopes: Array = basis @ minimise_convex(compute_loss, zeros, _TOLERANCE_NATS)
    slopes[:-1] /= scales[:, None]
    slopes[-1] -= centre @ slopes[:-1]
    return slopes

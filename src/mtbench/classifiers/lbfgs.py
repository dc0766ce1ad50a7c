"""L-BFGS for smooth convex functions. Importing `scipy.optimize` takes longer than a whole small fit."""

from collections import deque
from collections.abc import Callable

import numpy as np

from mtbench.text.sequences import Array

_HISTORY_LENGTH, _MAX_EVALUATIONS = 10, 300


def minimise_convex(
    function: Callable[[Array], tuple[float, Array]], start: Array, tolerance: float
) -> Array:
    """Return the minimiser of `function`, which returns a value and a gradient, beginning at `start`.

    Iteration stops when the next step is expected to lower the value by less than `tolerance`.
    """
    history: deque[tuple[Array, Array, float]] = deque(maxlen=_HISTORY_LENGTH)
    point, (value, gradient) = start, function(start)
    step = -gradient
    for _ in range(_MAX_EVALUATIONS):
        if (decrease := -float(np.vdot(gradient, step))) < tolerance:
            break
        new_value, new_gradient = function(point + step)
        if not new_value <= value - 1e-4 * decrease:
            step = step / 3
            continue
        if (curvature := float(np.vdot(step, new_gradient - gradient))) > 0:
            history.append((step, new_gradient - gradient, curvature))
        point, value, gradient = point + step, new_value, new_gradient
        step = -_apply_inverse_hessian(gradient, history)
    return point


def _apply_inverse_hessian(vector: Array, history: deque[tuple[Array, Array, float]]) -> Array:
    """The two-loop recursion over (step, gradient change, their inner product) triples."""
    coefficients = []
    for step, change, curvature in reversed(history):
        coefficients.append(np.vdot(step, vector) / curvature)
        vector = vector - coefficients[-1] * change
    if history:
        _, change, curvature = history[-1]
        vector = vector * (curvature / np.vdot(change, change))
    for step, change, curvature in history:
        vector = vector + (coefficients.pop() - np.vdot(change, vector) / curvature) * step
    return vector

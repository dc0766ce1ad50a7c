"""The inner loops of the alignment search."""

import numpy as np
from numba import njit

from mtcorpus.builder.alignment.features import Array

IMPOSSIBLE = -(1 << 60)
#: Denominator of the likelihood ratios that index `ratio_scores`.
RATIO_SCALE = 16


@njit(cache=True, nogil=True)
def accumulate_matches(
    line_features: Array, text_features: Array, rarities: Array, ratio_scores: Array, counts: Array
) -> Array:
    """Return the prefix sums of each character's log-likelihood ratio: the line's model against the text's.

    `rarities` has each feature's inverse frequency. `counts` is a zeroed buffer of the same length.
    """
    for index in range(len(line_features)):
        counts[line_features[index, 0]] += 1
        counts[line_features[index, 1]] += 1
    sums = np.empty(len(text_features) + 1, np.int64)
    sums[0] = total = 0
    for index in range(len(text_features)):
        for column in range(2):
            feature = text_features[index, column]
            ratio = 0
            if counts[feature]:
                ratio = RATIO_SCALE * counts[feature] * rarities[feature] // len(line_features)
            total += ratio_scores[min(ratio, len(ratio_scores) - 1)]
        sums[index + 1] = total
    for index in range(len(line_features)):
        counts[line_features[index, 0]] = counts[line_features[index, 1]] = 0
    return sums


@njit(cache=True, nogil=True)
def select_best_starts(
    start_scores: Array, starts: Array, ends: Array, length_costs: Array
) -> tuple[Array, Array]:
    """For each end offset, maximise the start's score minus the span's length cost. Return max and argmax."""
    scores, start_indices = np.empty(len(ends), np.int64), np.empty(len(ends), np.int64)
    first_index = 0
    for end_index in range(len(ends)):
        while first_index < len(starts) and ends[end_index] - starts[first_index] >= len(length_costs):
            first_index += 1
        best_score, best_index, index = IMPOSSIBLE, 0, first_index
        while index < len(starts) and starts[index] < ends[end_index]:
            score = start_scores[index] - length_costs[ends[end_index] - starts[index]]
            if score > best_score:
                best_score, best_index = score, index
            index += 1
        scores[end_index], start_indices[end_index] = best_score, best_index
    return scores, start_indices

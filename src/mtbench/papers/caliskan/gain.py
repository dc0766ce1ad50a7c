"""Information gain as in Weka's InfoGainAttributeEval, with Fayyad and Irani's discretisation."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit, xlogy

from mtbench.evaluation.scores import ScoreEstimate
from mtbench.features.stylometry import TRANSLATION_SET, EncodedStyle, StyleFeatures
from mtbench.text.sequences import Array

JACKKNIFE_SAMPLE_COUNT = 5


def compute_gain_by_class(encoded: EncodedStyle, labels: Array, masks: Sequence[Array]) -> Array:
    """Return the gain in bits of each class of the Translation Feature Set, with a row per mask of chunks."""
    features = StyleFeatures(TRANSLATION_SET).fit(encoded)
    columns, memberships = features.transform(encoded).T.toarray(), labels[:, None] == np.unique(labels)
    gains = [
        [compute_information_gain(column[mask], memberships[mask]) for column in columns] for mask in masks
    ]
    return np.asarray(np.dot(gains, features.column_classes_[:, None] == np.array(TRANSLATION_SET)))


def estimate_gain_share(gains: Array, jackknife_gains: Array, classes: Sequence[str]) -> ScoreEstimate:
    """Return the share of `classes` in the total gain, with a 95% jackknife interval."""
    rows = np.vstack([gains, jackknife_gains])
    share, *resampled = rows[:, np.isin(TRANSLATION_SET, classes)].sum(axis=1) / rows.sum(axis=1).clip(
        min=1e-12
    )
    degrees_of_freedom = len(resampled) - 1
    margin = stdtrit(degrees_of_freedom, 0.975) * np.sqrt(degrees_of_freedom * np.var(resampled))
    return ScoreEstimate(float(share), float(share - margin), float(share + margin))


def compute_information_gain(values: Array, memberships: Array) -> float:
    """Return the gain of one feature in bits. `memberships` is the one-hot label matrix of `values`."""
    order = np.argsort(values)
    return _compute_split_gain(values[order], memberships[order]) / max(len(values), 1)


def _compute_split_gain(values: Array, memberships: Array) -> float:
    """Return the total bits gained by recursive binary splits that pass the MDL criterion."""
    cuts = np.flatnonzero(values[1:] > values[:-1]) + 1
    if not len(cuts):
        return 0.0
    cumulative_counts = memberships.cumsum(axis=0)
    total_counts, left_counts = cumulative_counts[-1], cumulative_counts[cuts - 1]
    split_entropies = _compute_total_entropy(left_counts) + _compute_total_entropy(total_counts - left_counts)
    best_index = split_entropies.argmin()
    gain, cut = _compute_total_entropy(total_counts) - split_entropies[best_index], cuts[best_index]

    def compute_weighted_entropy(counts: Array) -> float:
        return float(np.count_nonzero(counts) * _compute_total_entropy(counts) / counts.sum())

    # Weka's MDL cost uses the number of candidate cuts; Fayyad and Irani use the row count.
    cost = math.log2(len(cuts)) + math.log2(3 ** int(np.count_nonzero(total_counts)) - 2)
    if gain <= max(
        1e-9,
        cost
        - compute_weighted_entropy(total_counts)
        + compute_weighted_entropy(left_counts[best_index])
        + compute_weighted_entropy(total_counts - left_counts[best_index]),
    ):
        return 0.0
    return float(gain) + sum(
        _compute_split_gain(values[part], memberships[part]) for part in np.s_[:cut, cut:]
    )


def _compute_total_entropy(counts: Array) -> Array:
    """Return the entropy of the label `counts` in bits, multiplied by the row count."""
    row_counts = counts.sum(axis=-1)
    return np.asarray((xlogy(row_counts, row_counts) - xlogy(counts, counts).sum(axis=-1)) / math.log(2))

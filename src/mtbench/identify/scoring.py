"""Scores spans of segments: everything that a decision needs, from one pass over the n-grams."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from mtbench.features.key_table import find_columns
from mtbench.features.view_keys import hash_passages
from mtbench.features.views import EncodedViews
from mtbench.identify.distinctive_phrases import PhraseIndex
from mtbench.methods.fingerprint.kernels import sum_weights
from mtbench.methods.fingerprint.scorer import Scorer, compute_multipliers, split_spans
from mtbench.text.sequences import Array, compute_offsets
from mtbench.threads import map_in_threads


@dataclass(frozen=True)
class PassageScores:
    """A row per passage. A long passage is split evenly into windows, whose values are averaged."""

    #: The `fingerprint` score of every label.
    scores: Array
    #: The mean weight of the distinct n-grams, by label. Unlike in `scores`, no frequent n-gram dominates.
    presence: Array
    #: The share of the distinct n-grams that the model has no weights for.
    novelty: Array
    #: The number of distinct n-grams.
    sizes: Array
    window_counts: Array


def measure_presence(columns: Array, repeats: Array, offsets: Array, weights: Array) -> Array:
    """Return per held-out passage the padded sum of `weights[columns]`, then its count of non-zero rows."""
    known_counts = _count_known_ngrams(columns, offsets, weights)
    ones = np.ones(repeats.max(initial=0) + 1, np.float32)
    return np.column_stack([sum_weights(columns, repeats, offsets, weights, ones), known_counts])


@njit(cache=True, nogil=True)
def _count_known_ngrams(columns: Array, offsets: Array, weights: Array) -> Array:
    counts = np.zeros(len(offsets) - 1, np.int64)
    for passage in range(len(counts)):
        count = 0
        for column in columns[offsets[passage] : offsets[passage + 1]]:
            count += weights[column, 0] != 0
        counts[passage] = count
    return counts


def score_passages(
    scorer: Scorer, index: PhraseIndex, passages: EncodedViews
) -> tuple[PassageScores, csr_array]:
    """Return the scores of `passages`, and a passage-by-phrase matrix of segment counts."""
    windows, window_counts = scorer.split_windows(passages)
    table, weights, label_count = scorer.key_table, scorer.padded_weights, scorer.weights.shape[1]

    def score_batch(batch: Array) -> tuple[Array, ...]:
        keys, repeats, offsets = hash_passages(passages.hashes, passages.sentence_ids, batch)
        columns, multipliers = find_columns(table, keys), compute_multipliers(batch)
        slots = index.slot_by_column.take(columns)
        matches = np.flatnonzero(slots >= 0)
        return (
            sum_weights(columns, repeats, offsets, weights, multipliers)[:, :label_count],
            sum_weights(columns, repeats, offsets, weights, np.ones_like(multipliers))[:, :label_count],
            np.diff(np.searchsorted(np.flatnonzero(columns < 0), offsets)),
            np.diff(offsets),
            slots[matches],
            repeats[matches],
            np.diff(np.searchsorted(matches, offsets)),
        )

    batches = map_in_threads(score_batch, split_spans(windows))
    damped, present, novel_counts, sizes, slots, repeats, match_counts = map(
        np.concatenate, zip(*batches, strict=True)
    )
    window_offsets = compute_offsets(window_counts)

    def average_windows(values: Array) -> Array:
        means: Array = (np.add.reduceat(values, window_offsets[:-1]).T / window_counts).T
        return means

    scores = PassageScores(
        average_windows(damped / np.sqrt(sizes)[:, None]),
        average_windows(present / sizes[:, None]),
        average_windows(novel_counts / sizes),
        average_windows(sizes),
        window_counts,
    )
    return scores, index.expand_slots(repeats, slots, compute_offsets(match_counts)[window_offsets])

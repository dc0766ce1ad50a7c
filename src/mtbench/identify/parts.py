"""Splits texts into parts where their label changes.

Single segments propose boundaries. Their errors are correlated within a topic, so a boundary is kept only if
the calibrated scores of the whole parts on both sides confirm it.
"""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from numba import njit

from mtbench.features.views import EncodedViews
from mtbench.methods.fingerprint.scorer import Scorer
from mtbench.text.sequences import Array, compute_offsets

# In nats, each is `constant + slope * log(segment count)`: the cost of a label change in the Viterbi path,
# and the log odds of two labels against one that confirm a boundary.
_CHANGE_COST = (3.0, 0.5)
_MIN_BOUNDARY_EVIDENCE = (3.2, 0.25)
# Every merge rescores a part, so the parts of a text over `_MAX_EXACT_SEGMENTS` are sampled.
_MAX_EXACT_SEGMENTS, _SAMPLE_WINDOWS = 2048, 3

Span = tuple[int, int]


def find_parts(
    scorer: Scorer, segments: EncodedViews, log_probabilities: Array, text_spans: Sequence[Span]
) -> list[list[int]]:
    """Return the boundaries of the parts of every text, from its start to its end, as segment indices."""
    boundaries = []
    for start, end in text_spans:
        # A repeated segment is no further evidence.
        rows = np.sort(np.unique(segments.sentence_ids[start:end], return_index=True)[1]) + start
        starts = run_viterbi(log_probabilities[rows], _compute_threshold(_CHANGE_COST, len(rows)))
        boundaries.append([*rows[starts].tolist(), end])

    pending, part_scores = boundaries, dict[Span, Array]()
    while pending := [edges for edges in pending if len(edges) > 2]:
        samples = {
            span: _sample_part(
                segments, span, scorer.max_sentences, edges[-1] - edges[0] > _MAX_EXACT_SEGMENTS
            )
            for edges in pending
            for span in pairwise(edges)
            if span not in part_scores
        }
        if samples:
            ids, offsets = (
                np.fromiter(chain(*samples.values()), np.int32),
                compute_offsets(map(len, samples.values())),
            )
            probabilities = scorer.predict_probabilities(segments.regroup_sentences(ids, offsets))
            part_scores |= zip(samples, np.log(probabilities + 1e-12), strict=True)
        pending = [
            edges
            for edges in pending
            if _remove_weak_boundaries(edges, np.array([part_scores[span] for span in pairwise(edges)]))
        ]
    return boundaries


def _sample_part(segments: EncodedViews, span: Span, window_length: int, is_sampled: bool) -> list[int]:
    """Return the distinct segment ids of `span` or, if `is_sampled`, of evenly spaced windows in it."""
    ids = segments.sentence_ids[slice(*span)]
    if is_sampled and len(ids) > _SAMPLE_WINDOWS * window_length:
        starts = np.linspace(0, len(ids) - window_length, _SAMPLE_WINDOWS).astype(int)
        ids = ids[(starts[:, None] + np.arange(window_length)).ravel()]
    return list(dict.fromkeys(ids.tolist()))


def _compute_threshold(line: tuple[float, float], segment_count: int) -> float:
    return line[0] + line[1] * float(np.log(max(segment_count, 30)))


def _remove_weak_boundaries(edges: list[int], log_probabilities: Array) -> bool:
    """Remove from `edges` the unconfirmed ones that are weaker than their neighbours. Return True if any."""
    before, after = log_probabilities[:-1], log_probabilities[1:]
    evidence = before.max(axis=1) + after.max(axis=1) - (before + after).max(axis=1)
    padded = np.r_[np.inf, evidence, np.inf]
    is_weak = evidence < _compute_threshold(_MIN_BOUNDARY_EVIDENCE, edges[-1] - edges[0])
    is_weak &= (evidence <= padded[:-2]) & (evidence <= padded[2:])
    edges[1:-1] = np.array(edges[1:-1])[~is_weak].tolist()
    return bool(is_weak.any())


@njit(cache=True, nogil=True)
def run_viterbi(log_probabilities: Array, cost: float) -> Array:
    """Return the first row of every run of the best path, if a change of label has this `cost`."""
    row_count, label_count = log_probabilities.shape
    # For each label, the score of the best path that ends in it, and where that path's last run starts.
    scores, starts = np.zeros(label_count), np.zeros(label_count, np.int64)
    last_starts, best_label = np.zeros(row_count + 1, np.int64), 0
    for row in range(row_count):
        change_score, best_label = scores[best_label] - cost, 0
        for label in range(label_count):
            if scores[label] < change_score:
                scores[label], starts[label] = change_score, row
            scores[label] += log_probabilities[row, label]
            if scores[label] > scores[best_label]:
                best_label = label
        last_starts[row + 1] = starts[best_label]
    is_start, row = np.zeros(row_count, np.bool_), row_count
    while row:
        row = int(last_starts[row])
        is_start[row] = True
    return np.flatnonzero(is_start)

"""Banded dynamic programming over the boundaries between source lines.

At each boundary the path may skip text. Each line then takes a span of the text, or is omitted.
"""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mtcorpus.builder.alignment.features import BIT, Array
from mtcorpus.builder.alignment.kernels import IMPOSSIBLE, select_best_starts
from mtcorpus.builder.alignment.scoring import SpanScorer, compute_length_costs

#: A boundary lies between the anchors this many positions before and after it, as single ones can be wrong.
_ANCHOR_SLACK = 12
_MIN_BAND_CHARACTERS, MAX_BAND_CHARACTERS = 600, 12_000


@dataclass(frozen=True)
class Path:
    #: The character offsets of each line's span. They are equal for an omitted line.
    starts: Array
    ends: Array
    #: For each line, how much the best path loses if the line starts elsewhere. Empty unless requested.
    margins: Array


def estimate_band(scorer: SpanScorer, expected_lengths: Array) -> tuple[Array, Array]:
    """Return the lowest and highest offset of each boundary, from n-grams that are unique on both sides."""
    lines, offsets = _find_anchors(scorer)
    text_length, boundaries = len(scorer.text), np.arange(len(expected_lengths) + 1)
    lines, offsets = np.r_[0, lines, len(expected_lengths)], np.r_[0, offsets, text_length]
    positions = np.r_[0, np.cumsum(expected_lengths)]
    after = np.searchsorted(lines, boundaries).clip(1)
    # Between anchors, the band is limited to a strip around the interpolated offset.
    progress = positions - positions[lines[after - 1]]
    gaps = np.maximum(positions[lines[after]] - positions[lines[after - 1]], 1)
    centres = offsets[after - 1] + (offsets[after] - offsets[after - 1]) * progress // gaps
    lowest = offsets[(after - _ANCHOR_SLACK).clip(0)] - _MIN_BAND_CHARACTERS
    highest = offsets[(after + _ANCHOR_SLACK).clip(0, len(offsets) - 1)] + _MIN_BAND_CHARACTERS
    return np.maximum(lowest, centres - MAX_BAND_CHARACTERS), np.minimum(
        highest, centres + MAX_BAND_CHARACTERS
    )


def _find_anchors(scorer: SpanScorer) -> tuple[Array, Array]:
    """Return the lines and text offsets of the longest monotonic chain of anchors."""
    keys, offsets = _select_unique_keys(scorer.encoded_text.anchor_keys)
    profile_keys, profile_offsets = _select_unique_keys(scorer.encoded_profiles.anchor_keys)
    _, indices, profile_indices = np.intersect1d(keys, profile_keys, assume_unique=True, return_indices=True)
    order = np.argsort(offsets[indices])
    offsets = offsets[indices][order]
    lines = np.searchsorted(scorer.profile_offsets, profile_offsets[profile_indices][order], "right") - 1
    tail_lines: list[int] = []
    chain_lengths = []
    for line in lines.tolist():
        length = bisect_right(tail_lines, line)
        tail_lines[length : length + 1] = [line]
        chain_lengths.append(length)
    chain: list[int] = []
    for index in reversed(range(len(lines))):
        if chain_lengths[index] == len(tail_lines) - len(chain) - 1:
            chain.append(index)
    return lines[chain[::-1]], offsets[chain[::-1]]


def _select_unique_keys(keys: Array) -> tuple[Array, Array]:
    # Sampling by hash keeps the same quarter of the n-grams on both sides.
    [offsets] = np.nonzero(keys < 1 << 62)
    unique_keys, indices, counts = np.unique(keys[offsets], return_index=True, return_counts=True)
    return unique_keys[counts == 1], offsets[indices[counts == 1]]


class Search:
    """Finds the best path through the cuts that are bound to `scorer`, within a band of offsets."""

    def __init__(self, scorer: SpanScorer, expected_lengths: Array, band: tuple[Array, Array]) -> None:
        self._scorer, self._expected_lengths, offsets = scorer, expected_lengths.tolist(), scorer.offsets
        lower = (np.searchsorted(offsets, band[0], "right") - 1).clip(0)
        upper = np.searchsorted(offsets, band[1]).clip(0, len(offsets) - 1) + 1
        lower[0], upper[-1] = 0, len(offsets)
        # Adjacent windows overlap, so skips and omissions always complete a path.
        upper[:-1] = np.maximum(upper[:-1], lower[1:] + 1)
        self._windows = list(map(slice, lower.tolist(), upper.tolist()))
        weights = scorer.weights
        self._omission_cost = int(weights.omission_cost * BIT)
        self._extension_cost = int(weights.omission_extension_cost * BIT)
        skipped_costs = offsets * int(weights.skip_cost_per_character * BIT)
        # A skip from cut i to cut j scores `_skip_starts[i] + _skip_ends[j]`.
        self._skip_starts = skipped_costs - int(weights.skip_cost * BIT) - scorer.cut_costs // 2
        self._skip_ends = -skipped_costs - scorer.cut_costs

    def find_path(self, *, with_margins: bool = False) -> Path:
        windows = self._windows
        scores = np.r_[0, np.full(windows[0].stop - 1, IMPOSSIBLE)]
        # The best score at each cut if the previous line is omitted, and the length of that run of omissions.
        gap_scores, gap_lengths = np.full(len(scores), IMPOSSIBLE), np.zeros(len(scores), np.int32)
        skip_origins, line_origins, forward_scores = [], [], []
        for line, (starts, ends) in enumerate(pairwise(windows)):
            scores, origins = self._skip_text(starts, scores)
            skip_origins.append(origins)
            if with_margins:
                forward_scores.append(scores)
            opened, extended = scores - self._omission_cost, gap_scores - self._extension_cost
            gap_scores = _move_window(np.maximum(opened, extended), starts, ends, IMPOSSIBLE)
            gap_lengths = _move_window(np.where(extended > opened, gap_lengths, 0) + 1, starts, ends, 0)
            scores, origins = self._match_line(line, scores, starts, ends)
            # An origin is the cut at which the line starts, or the negated length of a run of omissions.
            line_origins.append(
                np.where(gap_scores > scores, -gap_lengths, origins + starts.start).astype(np.int32)
            )
            scores = np.maximum(scores, gap_scores)
        skip_origins.append(self._skip_text(windows[-1], scores)[1])
        start_cuts, end_cuts = self._trace_path(skip_origins, line_origins)
        margins = self._compute_margins(forward_scores, start_cuts) if with_margins else start_cuts[:0]
        return Path(self._scorer.offsets[start_cuts], self._scorer.offsets[end_cuts], margins)

    def _skip_text(self, window: slice, scores: Array) -> tuple[Array, Array]:
        """Return the best score at each cut after an optional skip, and the cut where the skip starts."""
        indices = np.arange(window.start, window.stop, dtype=np.int32)
        opened = scores + self._skip_starts[window]
        best_opened = np.maximum.accumulate(opened)
        origins = np.maximum.accumulate(np.where(opened == best_opened, indices, 0))
        skipped = best_opened + self._skip_ends[window]
        return np.maximum(scores, skipped), np.where(skipped > scores, origins, indices)

    def _match_line(self, line: int, scores: Array, starts: slice, ends: slice) -> tuple[Array, Array]:
        """Return the best score and start for each cut at which `line` can end."""
        start_scores, end_scores = self._scorer.score_edges(line, starts, ends)
        offsets = self._scorer.offsets
        best_scores, origins = select_best_starts(
            scores + start_scores, offsets[starts], offsets[ends], self._get_length_costs(line)
        )
        return best_scores + end_scores, origins

    def _trace_path(self, skip_origins: list[Array], line_origins: list[Array]) -> tuple[Array, Array]:
        start_cuts, end_cuts = np.zeros((2, len(line_origins)), np.int64)
        boundary, cut = len(line_origins), len(self._scorer.offsets) - 1
        while boundary:
            window_start = self._windows[boundary].start
            end_cut = int(skip_origins[boundary][cut - window_start])
            origin = int(line_origins[boundary - 1][end_cut - window_start])
            line_count, cut = (-origin, end_cut) if origin < 0 else (1, origin)
            lines = slice(boundary - line_count, boundary)
            start_cuts[lines], end_cuts[lines], boundary = cut, end_cut, lines.start
        return start_cuts, end_cuts

    def _get_length_costs(self, line: int) -> Array:
        return compute_length_costs(self._expected_lengths[line], self._scorer.weights.length_variance)

    def _compute_margins(self, forward_scores: list[Array], path_starts: Array) -> Array:
        """Run the search backwards, and compare each start's max-marginal with the best alternative's."""
        windows, offsets = self._windows, self._scorer.offsets
        gap_scores = np.full(windows[-1].stop - windows[-1].start, IMPOSSIBLE)
        scores = np.r_[gap_scores[1:], 0]
        margins = np.zeros(len(path_starts), np.int64)
        for line in reversed(range(len(path_starts))):
            starts, ends = windows[line], windows[line + 1]
            closed = np.maximum.accumulate((scores + self._skip_ends[ends])[::-1])[::-1]
            scores = np.maximum(scores, closed + self._skip_starts[ends])
            start_scores, end_scores = self._scorer.score_edges(line, starts, ends)
            gap_scores = np.maximum(scores - self._omission_cost, gap_scores - self._extension_cost)
            gap_scores = _move_window(gap_scores, ends, starts, IMPOSSIBLE)
            scores, _ = select_best_starts(
                (scores + end_scores)[::-1].copy(),
                -offsets[ends][::-1],
                -offsets[starts][::-1],
                self._get_length_costs(line),
            )
            scores = np.maximum(scores[::-1] + start_scores, gap_scores)
            marginals = forward_scores[line] + scores
            index = path_starts[line] - starts.start
            margins[line] = marginals[index] - np.delete(marginals, index).max(initial=IMPOSSIBLE)
        return margins


def _move_window(values: Array, window: slice, new_window: slice, fill_value: int) -> Array:
    """Reindex `values` from the cuts of `window` to those of the overlapping `new_window`."""
    start, stop = max(window.start, new_window.start), min(window.stop, new_window.stop)
    moved = np.full(new_window.stop - new_window.start, fill_value, values.dtype)
    moved[start - new_window.start : stop - new_window.start] = values[
        start - window.start : stop - window.start
    ]
    return moved

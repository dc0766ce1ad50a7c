"""Score a span of the text as the translation of a source line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from mtcorpus.builder.alignment.features import BIT, Array, Cuts, classify_text, compute_log2, encode_text
from mtcorpus.builder.alignment.kernels import RATIO_SCALE, accumulate_matches


@dataclass(frozen=True)
class Weights:
    """Parameters of the score. Costs and bonuses are in bits."""

    #: Prior probability that a feature of a translation comes from the line's guides and source.
    copy_rate: float
    #: Discount of feature scores, because overlapping n-grams are not independent.
    match_weight: float
    #: Variance of a translation's length per character of its expected length.
    length_variance: float
    #: Cost of the first line of a run without translations, and of each further line.
    omission_cost: float
    omission_extension_cost: float
    skip_cost: float
    skip_cost_per_character: float
    #: For equal first characters, and for equal last characters, at each of `_EDGE_LENGTHS`.
    edge_bonuses: tuple[float, ...]


GUIDED_WEIGHTS = Weights(0.3, 0.14, 1.4, 14, 2, 5, 0.01, (1, 1.5, 1, 2, 1.5, 1))
# The 1-grams and 2-grams of unspaced scripts overlap less than longer n-grams.
UNSPACED_WEIGHTS = replace(GUIDED_WEIGHTS, match_weight=0.2)
UNGUIDED_WEIGHTS = Weights(0.03, 0.25, 2.0, 9, 4, 8, 0.1, (0.5, 0.5, 0, 1, 0, 0))
# Added to the text's length, so that the features of a text of few lines are not all frequent.
_FREQUENCY_SMOOTHING = 5000
_MAX_LIKELIHOOD_RATIO = 2048
_EDGE_LENGTHS = (1, 3, 6)


class SpanScorer:
    """Scores spans by the features that they share with a line's profile: its source and guides."""

    def __init__(self, profiles: Sequence[Sequence[str]], text: str, weights: Weights) -> None:
        """`profiles` has, for each line, its guides and then its source."""
        self.weights, self.text = weights, text
        hash_bits = min(max((8 * len(text)).bit_length(), 16), 22)
        joined_profiles = [" ".join(profile) + " " for profile in profiles]
        self.profile_offsets = np.cumsum([0, *map(len, joined_profiles)])
        self.encoded_text = encode_text(text, hash_bits)
        self.encoded_profiles = encode_text("".join(joined_profiles), hash_bits)
        counts = np.bincount(self.encoded_text.features.ravel(), minlength=1 << hash_bits)
        smoothing = max(_FREQUENCY_SMOOTHING, 8 * int(self.profile_offsets[-1]) // len(profiles))
        self._rarities = ((len(text) + smoothing) // np.maximum(counts, 1)).astype(np.int32)
        self._counts = np.zeros(1 << hash_bits, np.int32)
        self._ratio_scores = _compute_ratio_scores(weights)
        self._profiles = profiles
        self._edge_bonuses = (BIT * np.reshape(weights.edge_bonuses, (2, -1))).astype(np.int64)
        self._is_terminated = [
            classify_text(profile[0][-3:]).rstrip(' ")').endswith((".", "!")) for profile in profiles
        ]
        self._edge_keys = _compute_edge_keys(
            self.encoded_profiles.codes,
            np.cumsum([0, *(len(part) + 1 for profile in profiles for part in profile)]),
        )
        self._first_parts = np.cumsum([0, *map(len, profiles)]).tolist()

    def bind_cuts(self, cuts: Cuts, break_bonus: int) -> None:
        """Select the candidate cuts. A cut that is not at a line break costs `break_bonus` more."""
        self.offsets = cuts.offsets
        self._start_keys, self._end_keys = _compute_edge_keys(self.encoded_text.codes, cuts.offsets)
        # After a heading or another line without final punctuation, punctuation is weaker evidence.
        heading_costs = np.where(cuts.costs <= 9 * BIT, cuts.costs // 3, cuts.costs - 4 * BIT)
        self.cut_costs = _apply_break_bonus(cuts.costs, cuts.is_line_break, break_bonus)
        self._heading_cut_costs = _apply_break_bonus(heading_costs, cuts.is_line_break, break_bonus)

    def score_edges(self, line: int, starts: slice, ends: slice) -> tuple[Array, Array]:
        """Return scores of the cuts `starts` and `ends`. A span scores their sum, less its length cost."""
        first, last = self.offsets[starts.start], self.offsets[ends.stop - 1]
        profile_start, profile_stop = self.profile_offsets[line : line + 2]
        sums = accumulate_matches(
            self.encoded_profiles.features[profile_start:profile_stop],
            self.encoded_text.features[first:last],
            self._rarities,
            self._ratio_scores,
            self._counts,
        )
        cut_costs = self.cut_costs if self._is_terminated[line] else self._heading_cut_costs
        start_scores = -sums[self.offsets[starts] - first]
        end_scores = sums[self.offsets[ends] - first] - cut_costs[ends]
        # The first and last characters are compared with those of the guides, or else of the source.
        first_part, part_count = self._first_parts[line], max(len(self._profiles[line]) - 1, 1)
        bonuses = self._edge_bonuses // part_count
        for part in range(first_part, first_part + part_count):
            start_scores += (self._start_keys[starts] == self._edge_keys[0][part]) @ bonuses[0]
            end_scores += (self._end_keys[ends] == self._edge_keys[1][part + 1]) @ bonuses[1]
        return start_scores, end_scores


def _apply_break_bonus(costs: Array, is_line_break: Array, break_bonus: int) -> Array:
    if not break_bonus:
        return costs
    # If most lines end at line breaks, another cut divides a merged sentence and needs no punctuation.
    inner_costs = (
        np.minimum(costs, 5 * BIT) + 2 * break_bonus if break_bonus > 2 * BIT else costs + break_bonus
    )
    return np.where(is_line_break, costs // 4, inner_costs)


def _compute_edge_keys(codes: Array, offsets: Array) -> tuple[Array, Array]:
    """Hash the characters after and before each offset, once for each of `_EDGE_LENGTHS`."""
    padded = np.pad(codes, (0, _EDGE_LENGTHS[-1] + 1))
    last_offsets = offsets - 1 - (padded[offsets - 1] == ord(" "))
    keys = np.empty((2, len(offsets), len(_EDGE_LENGTHS)), np.uint32)
    hashes = np.zeros((2, len(offsets)), np.uint32)
    for length in range(1, _EDGE_LENGTHS[-1] + 1):
        hashes = hashes * np.uint32(1_000_003) + padded[[offsets + length - 1, last_offsets - length + 1]]
        if length in _EDGE_LENGTHS:
            keys[:, :, _EDGE_LENGTHS.index(length)] = hashes
    return keys[0], keys[1]


@lru_cache
def _compute_ratio_scores(weights: Weights) -> Array:
    ratios = np.arange(RATIO_SCALE * _MAX_LIKELIHOOD_RATIO) / RATIO_SCALE
    scores = compute_log2(1 - weights.copy_rate + weights.copy_rate * ratios)
    return np.rint(weights.match_weight * scores).astype(np.int64)


@lru_cache(512)
def compute_length_costs(expected_length: int, variance: float) -> Array:
    """Return the cost of each span length in characters: a Student's t distribution, cut off at the end."""
    lengths = np.arange(3 * expected_length + 100)
    differences = lengths - expected_length
    return 4 * compute_log2(
        1 + differences * differences / (3.5 * variance * (lengths + expected_length + 10))
    )

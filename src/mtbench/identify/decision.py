"""The rules that turn probabilities and the open-set test into a verdict or an abstention."""

from typing import Literal

import numpy as np

from mtbench.identify.open_set import OpenSetStatistics
from mtbench.identify.scoring import PassageScores
from mtbench.text.sequences import Array

#: The minimum top probability for a verdict.
MIN_VERDICT_PROBABILITY = 0.9
#: The minimum number of distinct n-grams for a verdict: about 45 words of English.
MIN_VERDICT_NGRAMS = 320

Reason = Literal["too-short", "other-language", "uncalibrated", "overlap", "unsure", "unlike", "mixed"]


def find_closed_set_reasons(passages: PassageScores, probabilities: Array) -> Array:
    """Return every passage's abstention reason, or "" for a verdict, if its origin is a known label."""
    is_short = passages.sizes * passages.window_counts < MIN_VERDICT_NGRAMS
    conditions = [is_short, probabilities.max(axis=1) < MIN_VERDICT_PROBABILITY]
    return np.select(conditions, ["too-short", "unsure"], "").astype(object)


def find_open_set_reasons(
    passages: PassageScores,
    probabilities: Array,
    statistics: OpenSetStatistics | None,
    min_margins: Array | float = 0,
) -> Array:
    """Return every passage's abstention reason, or "" for a verdict, if its origin is unknown."""
    reasons = find_closed_set_reasons(passages, probabilities)
    is_long_enough = reasons != "too-short"
    if statistics is None:
        reasons[is_long_enough] = "uncalibrated"
        return reasons
    has_overlap, is_training_text = statistics.detect_overlap(passages, probabilities.argmax(axis=1))
    is_unlike = statistics.compute_margins(passages, probabilities) < min_margins
    reasons[(reasons == "") & is_unlike & ~has_overlap] = "unlike"
    # Memorised n-grams inflate the scores of any translation of the training sources.
    reasons[is_long_enough & has_overlap & ~is_training_text] = "overlap"
    return reasons

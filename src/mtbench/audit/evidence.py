"""Decision rules. Each returns a margin, which is positive if the rule applies.

benchmarks/audit_fit.py writes model.json. After changing a constant, run benchmarks/audit.py.
"""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mtbench.audit.comparison import Comparison
from mtbench.audit.ngram_table import compute_membership
from mtbench.audit.phrases import PhrasedText
from mtbench.audit.records import MAX_RAW_EDIT_RATE

#: `engine`: derived from this engine, not from a person or another engine. `machine`: not from a person.
Hypothesis = Literal["engine", "machine"]

#: Each threshold is a pair, for texts of these lengths in words. It is interpolated between them.
THRESHOLD_WORD_COUNTS = (250, 1000)
#: Larger numbers of rivals share one model.
MAX_MODELLED_RIVALS = 3
#: An independent translation may contain this fraction of an engine's unique phrases, plus the slope times
#: the fraction of its phrases that are unique: beside few or weak rivals, many are simply correct.
_MIN_ALLOWED_RATE = 0.2
_ALLOWED_SLOPES = {"engine": 0.4, "machine": 0.3}
#: Thresholds for the fraction of an engine's unique phrases that lie in verbatim sentences.
_MIN_VERBATIM_SHARES = {"engine": (0.35, 0.22), "machine": (0.2, 0.1)}
_MIN_VERBATIM_SHARES_WITHOUT_RIVALS = {"engine": (0.5, 0.35), "machine": (0.25, 0.12)}
#: A stretch of this many words with this verbatim share names the engine, however long the text is.
_STRETCH_WORDS, _MIN_STRETCH_SHARE = 500, 0.8
#: A translation with this fraction of its phrases in an engine's output is a copy, in any sentence order.
_MIN_COPY_SHARE = 0.8
_RAW_MARGIN = 5.0
#: One or two matching sentences may be a quotation known to both the engine and the translator.
MIN_PASSAGES = 3
_MIN_PASSAGE_PHRASES = 3
#: Added to the denominator of a verbatim share, so that a few phrases cannot reach a threshold.
_SMOOTHING_PHRASES = 10
#: Converts the log ratio of a verbatim share and its threshold to the range of the linear models.
_VERBATIM_SCALE = 5


@cache
def _load_models() -> Any:
    return json.loads(files(__package__).joinpath("model.json").read_text("utf-8"))


def compute_model_margin(
    hypothesis: Hypothesis, features: NDArray[Any], rival_count: int, word_count: float
) -> float:
    """Return the score of the linear model for `hypothesis`, minus its threshold."""
    model = _load_models()[hypothesis][min(rival_count, MAX_MODELLED_RIVALS)]
    return float(features @ model["coefficients"]) - _interpolate_threshold(model["thresholds"], word_count)


def exceeds_allowed_rate(hypothesis: Hypothesis, comparison: Comparison) -> bool:
    """Return True if the translation has enough unique phrases for the linear model to apply."""
    unique_fraction = 1 / (1 + np.exp(-comparison.log_ratios[-1, -1]))
    return bool(comparison.match_rate > _MIN_ALLOWED_RATE + _ALLOWED_SLOPES[hypothesis] * unique_fraction)


def compute_verbatim_margin(hypothesis: Hypothesis, comparison: Comparison, rival_count: int) -> float:
    """Return the margin for unedited sentences amid other text, which the linear models average away."""
    verbatim_counts = comparison.used_counts * (comparison.matches.edit_counts == 0)
    if np.count_nonzero(verbatim_counts >= _MIN_PASSAGE_PHRASES) < MIN_PASSAGES:
        return -np.inf
    verbatim_totals, unique_totals = np.pad(
        [verbatim_counts, comparison.unique_counts], [(0, 0), (1, 0)]
    ).cumsum(1)
    thresholds = (_MIN_VERBATIM_SHARES if rival_count else _MIN_VERBATIM_SHARES_WITHOUT_RIVALS)[hypothesis]
    share = verbatim_totals[-1] / (unique_totals[-1] + _SMOOTHING_PHRASES)
    ratio = share / _interpolate_threshold(thresholds, comparison.word_count)

    offsets = comparison.suspect.starts
    ends = np.searchsorted(offsets, offsets + _STRETCH_WORDS * comparison.suspect.tokens_per_word)
    ends = ends[ends < len(offsets)]
    stretch_verbatim, stretch_unique = (
        totals[ends] - totals[: len(ends)] for totals in (verbatim_totals, unique_totals)
    )
    stretch_share = (stretch_verbatim / (stretch_unique + _SMOOTHING_PHRASES)).max(initial=0)
    return float(_VERBATIM_SCALE * np.log(max(ratio, stretch_share / _MIN_STRETCH_SHARE)))


def compute_copy_margin(comparison: Comparison, source: PhrasedText) -> float:
    """Return the margin for a raw or nearly raw copy, which needs neither rivals nor matching sentences."""
    if round(comparison.edit_rate, 3) <= MAX_RAW_EDIT_RATE:
        return _RAW_MARGIN
    phrases = np.unique(comparison.suspect.phrases, return_counts=True)[0]
    phrases = phrases[~compute_membership(phrases, source.phrases)]
    shared_count = compute_membership(phrases, comparison.matches.output.phrases).sum()
    share = shared_count / (len(phrases) + _SMOOTHING_PHRASES)
    return float(_RAW_MARGIN * (share - _MIN_COPY_SHARE) / (1 - _MIN_COPY_SHARE))


def _interpolate_threshold(thresholds: Sequence[float], word_count: float) -> float:
    # Linear in the standard error of a rate. Below the first length it is extrapolated.
    short_error, long_error, error = np.array([*THRESHOLD_WORD_COUNTS, word_count]) ** -0.5
    fraction = max(error - long_error, 0) / (short_error - long_error)
    return float(thresholds[1] + fraction * max(thresholds[0] - thresholds[1], 0))

"""Reliability of one model on held-out passages, and of the decision rule on text of unknown origin."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mtbench.classifiers.calibration import compute_anchor_weights, fit_calibration
from mtbench.identify.decision import MIN_VERDICT_PROBABILITY, find_closed_set_reasons, find_open_set_reasons
from mtbench.identify.open_set import OpenSetStatistics
from mtbench.identify.scoring import PassageScores
from mtbench.text.sequences import Array

if TYPE_CHECKING:  # Identification does not need the training modules, which are slow to import.
    from mtbench.methods.fingerprint.training import HeldOutPassages

#: Written by `benchmarks/identify_errors.py`.
ERROR_RATES_PATH = Path(__file__).with_name("error_rates.json")
# Per passage length. More passages cost time and hardly change a rate.
_MAX_PASSAGES = 3000


@dataclass(frozen=True)
class ReliabilityStats:
    """Performance on held-out passages of about one `size`. The field names are keys of `model.json`."""

    size: float
    #: The median passage length.
    sentences: int
    #: Weighted counts, in which every sentence counts at most once: all passages, correct top labels,
    #: verdicts and wrong verdicts.
    passages: float
    right: float
    verdicts: float
    wrong_verdicts: float
    #: The accuracy on high-confidence passages, and the upper limit of reported probabilities.
    ceiling: float
    #: The last two counts with `closed_set`. Format version 1 has none.
    closed_set_verdicts: float = 0
    closed_set_wrong_verdicts: float = 0


@dataclass(frozen=True)
class ErrorRates:
    """The shares of test texts of unknown origin, of `sentences` sentences, that got a wrong verdict."""

    sentences: int
    #: Each is the mean over the tested models, then the rate of the worst model.
    human: tuple[float, float]
    unknown_engine: tuple[float, float]
    other_source_language: tuple[float, float]
    #: Text of a known engine with other settings, such as MBR decoding. `unknown_engine` excludes it.
    variant: tuple[float, float]


def get_error_rates(sentence_count: int) -> ErrorRates:
    """Return the rates at the tested length that is nearest to `sentence_count`, in log scale."""
    return min(_load_error_rates(), key=lambda rates: abs(math.log(rates.sentences / max(1, sentence_count))))


@cache
def _load_error_rates() -> list[ErrorRates]:
    rows = json.loads(ERROR_RATES_PATH.read_bytes())
    return [ErrorRates(row.pop("sentences"), **{name: tuple(row[name]) for name in row}) for row in rows]


def format_percent(probability: float) -> str:
    """Format `probability` as a percentage, rounded down so that only 1 gives 100%."""
    return "<1%" if 0 < probability < 0.01 else f"{math.floor(100 * probability + 1e-9)}%"


def clip_probabilities(probabilities: Array, ceilings: Array | float) -> Array:
    """Clip every row's top probability to `ceilings`, and distribute the excess proportionally."""
    is_top = np.arange(probabilities.shape[1]) == probabilities.argmax(axis=1)[:, None]
    top = np.minimum(probabilities.max(axis=1), ceilings)[:, None]
    others = np.where(is_top, 0, probabilities + 1e-12)
    clipped: Array = np.where(is_top, top, (1 - top) * others / others.sum(axis=1, keepdims=True))
    return clipped


def find_nearest_anchors(anchors: Sequence[float] | Array, sizes: Array) -> Array:
    """Return the index of the nearest anchor, in log scale, for every size."""
    indices: Array = compute_anchor_weights(np.asarray(anchors), sizes).argmax(axis=0)
    return indices


def convert_held_out(held_out: "HeldOutPassages") -> PassageScores:
    """Return the scores of passages whose `measures` come from `measure_presence`."""
    shares = held_out.measures / held_out.sizes[:, None]
    presence, novelty = shares[:, : held_out.scores.shape[1]], 1 - shares[:, -1]
    return PassageScores(held_out.scores, presence, novelty, held_out.sizes, np.ones(len(shares)))


def measure_reliability(
    held_out: "HeldOutPassages", anchors: Array, statistics: OpenSetStatistics | None
) -> list[ReliabilityStats]:
    """Return statistics per anchor size. Every fold is scored with a calibration fitted on the others."""
    sampling_rates = _MAX_PASSAGES / np.bincount(held_out.lengths)[held_out.lengths]
    held_out = held_out[np.random.default_rng(0).random(len(sampling_rates)) < sampling_rates]
    probabilities = np.empty_like(held_out.scores)
    for fold in np.unique(held_out.folds):
        is_train = held_out.folds != fold
        train, test = held_out[is_train], held_out[~is_train]
        calibration = fit_calibration(train.scores, train.sizes, train.labels, train.weights, anchors)
        probabilities[~is_train] = calibration.predict_probabilities(test.scores, test.sizes)
    bins = find_nearest_anchors(anchors, held_out.sizes)
    return [
        _compute_stats(float(size), held_out[bins == index], probabilities[bins == index], statistics)
        for index, size in enumerate(anchors)
        if len(np.unique(held_out.labels[bins == index])) == held_out.scores.shape[1]
    ]


def _compute_stats(
    size: float, held_out: "HeldOutPassages", probabilities: Array, statistics: OpenSetStatistics | None
) -> ReliabilityStats:
    is_correct, weights = probabilities.argmax(axis=1) == held_out.labels, held_out.weights
    # If fewer than 50 passages reach the threshold, use the 50 most confident.
    confidence = probabilities.max(axis=1)
    is_confident = confidence >= min(MIN_VERDICT_PROBABILITY, np.sort(confidence)[-50:][0])
    # Laplace's rule of succession, so that 10 correct out of 10 does not give a ceiling of 1. A ceiling
    # under 0.5 could put the runner-up first.
    ceiling = max(0.5, float((weights @ (is_confident & is_correct) + 1) / (weights @ is_confident + 2)))
    passages, clipped = convert_held_out(held_out), clip_probabilities(probabilities, ceiling)
    has_verdict = find_open_set_reasons(passages, clipped, statistics) == ""
    has_closed_set_verdict = find_closed_set_reasons(passages, clipped) == ""
    return ReliabilityStats(
        size=size,
        sentences=int(np.median(held_out.lengths)),
        passages=float(weights.sum()),
        right=float(weights @ is_correct),
        verdicts=float(weights @ has_verdict),
        wrong_verdicts=float(weights @ (has_verdict & ~is_correct)),
        ceiling=ceiling,
        closed_set_verdicts=float(weights @ has_closed_set_verdict),
        closed_set_wrong_verdicts=float(weights @ (has_closed_set_verdict & ~is_correct)),
    )

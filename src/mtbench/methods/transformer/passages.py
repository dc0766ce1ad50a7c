"""Sentences of texts, and the held-out passages on which the second stages are fitted."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtbench.classifiers.calibration import Calibration, fit_calibration
from mtbench.folds import assign_inner_folds
from mtbench.samples import make_string_array

PASSAGE_LENGTHS = (1, 3, 10, 30)
#: A length is used only if every label has this many disjoint passages of it.
MIN_PASSAGE_COUNT = 4


class Passages(NamedTuple):
    """Runs of consecutive held-out sentences that have one length. Each has one label and one fold."""

    #: Passage-by-position sentence indices.
    rows: NDArray[Any]
    #: The sample weight that counts every sentence once, although the passages overlap.
    weight: float


def split_texts(texts: Sequence[str]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the non-blank lines of all `texts`, and the line count of each text (at least 1)."""
    lines = [[line for line in text.split("\n") if line.strip()] or [""] for text in texts]
    return make_string_array(chain.from_iterable(lines)), np.array(list(map(len, lines)), dtype=int)


def split_sources(texts: Sequence[str], sources: Sequence[str]) -> NDArray[Any]:
    """Return the source line of each sentence that `split_texts` returns, or "" where it is unknown."""
    segments = []
    for text, source in zip(texts, sources, strict=True):
        line_pairs = zip_longest(text.split("\n"), source.split("\n"), fillvalue="")
        segments += [segment for line, segment in line_pairs if line.strip()] or [""]
    return make_string_array(segments)


def make_passages(
    targets: NDArray[Any], folds: NDArray[Any], is_held_out: NDArray[Any]
) -> dict[int, Passages]:
    """Return the passages by length, from sentences that are in reading order within each label."""
    order = np.flatnonzero(is_held_out)
    order = order[np.lexsort((targets[order], folds[order]))]
    label_count = targets.max() + 1
    run_ids = (folds * label_count + targets)[order]
    passages = {}
    for length in PASSAGE_LENGTHS:
        stride = max(1, length // 3)
        starts = np.arange(0, len(order) - length + 1, stride)
        rows = order[starts[run_ids[starts] == run_ids[starts + length - 1], None] + np.arange(length)]
        min_count = np.bincount(targets[rows[:, 0]], minlength=label_count).min() * stride / length
        if length == 1 or min_count >= MIN_PASSAGE_COUNT:
            passages[length] = Passages(rows, stride / length)
    return passages


def calibrate_passages(
    logits: NDArray[Any], targets: NDArray[Any], passages: dict[int, Passages]
) -> Calibration:
    """Fit a calibration of the mean sentence `logits` of a passage, for each length in `passages`."""
    columns = [
        (
            logits[rows].mean(axis=1),
            np.full(len(rows), length),
            targets[rows[:, 0]],
            np.full(len(rows), weight),
        )
        for length, (rows, weight) in passages.items()
    ]
    mean_logits, lengths, labels, weights = map(np.concatenate, zip(*columns, strict=True))
    return fit_calibration(mean_logits, lengths, labels, weights, np.array(list(passages)))


def cross_validate_calibration(
    logits: NDArray[Any], targets: NDArray[Any], passages: Passages
) -> NDArray[Any]:
    """Return the probabilities of each passage from a calibration that saw none of its sentences."""
    rows, length = passages.rows, passages.rows.shape[1]
    blocks = assign_inner_folds(targets[rows[:, 0]], None)
    probabilities = np.empty((len(rows), logits.shape[1]))
    for block in np.unique(blocks):
        test_rows = rows[blocks == block]
        train = Passages(rows[~np.isin(rows, test_rows).any(axis=1)], passages.weight)
        probabilities[blocks == block] = calibrate_passages(
            logits, targets, {length: train}
        ).predict_probabilities(logits[test_rows].mean(axis=1), np.full(len(test_rows), length))
    return probabilities

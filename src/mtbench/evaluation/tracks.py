"""Tracks: transformations of the texts, labels and rounds that define an evaluation task."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mtbench.corpus import Corpus
from mtbench.evaluation.cross_validation import Predictions
from mtbench.evaluation.splits import Round
from mtbench.samples import Samples, compute_membership_mask, make_string_array
from mtbench.text.typography import normalise_typography
from mtcorpus.common.errors import UserError
from mtcorpus.dataset.manifest import FOLD_COUNT

Track = Literal["standard", "typography-blind", "human-machine", "human-unseen", "unseen-engine"]
HUMAN_TRACKS = ("human-machine", "human-unseen")
UNSEEN_TRACKS = ("human-unseen", "unseen-engine")
DETECTION_TRACKS = (*HUMAN_TRACKS, "unseen-engine")
HUMAN, MACHINE, UNSEEN = "human", "machine", "(unseen)"


def get_engines_of_kind(corpus: Corpus, kind: str) -> list[str]:
    return [label for label, engine in corpus.manifest.engines.items() if engine.kind == kind]


def prepare_samples(samples: Samples, corpus: Corpus, track: Track) -> Samples:
    """Return `samples` with the texts and labels that `track` defines."""
    if track == "typography-blind":
        return replace(samples, texts=make_string_array(map(normalise_typography, samples.texts)))
    if track not in HUMAN_TRACKS:
        return samples
    # An unverified reference may be post-edited machine output, so it belongs to neither class.
    is_human = compute_membership_mask(samples.engines, get_engines_of_kind(corpus, HUMAN))
    is_machine = compute_membership_mask(samples.engines, get_engines_of_kind(corpus, MACHINE))
    if not (is_human.any() and is_machine.any()):
        raise UserError(
            f"track '{track}' needs an engine of kind '{MACHINE if is_human.any() else HUMAN}', but none of "
            f"the selected engines of '{corpus.name}' has that kind. Unverified references are excluded."
        )
    return replace(samples, labels=np.where(is_human, HUMAN, MACHINE).astype(object))[is_human | is_machine]


def hold_out_engines(round_: Round, fold: int, machines: Sequence[str], track: Track) -> Round:
    """Remove this fold's subset of `machines` from the training set. Each is held out at least once."""
    # Every round holds out the same number of engines, so that scores are comparable across rounds.
    count = math.ceil(len(machines) / FOLD_COUNT)
    held_out = [machines[(fold * count + offset) % len(machines)] for offset in range(count)]
    train, test = round_.train[~compute_membership_mask(round_.train.engines, held_out)], round_.test
    if not held_out or len(set(train.labels)) < 2:
        raise UserError(f"track '{track}' needs three or more engines: one to hold out, two to train on.")
    is_held_out = compute_membership_mask(test.engines, held_out)
    if track == "human-unseen":
        return Round(train, test[is_held_out | (test.labels == HUMAN)])
    return Round(train, replace(test, labels=np.where(is_held_out, UNSEEN, test.labels)))


def compute_detection_scores(predictions: Predictions, track: Track) -> NDArray[Any] | None:
    """Return a score per document, higher for the positive class (machine, or unseen engine)."""
    if predictions.scores is None:
        return None
    if track == "unseen-engine":
        return np.asarray(-predictions.scores.max(axis=1))
    human, machine = (predictions.scores[:, predictions.classes.index(label)] for label in (HUMAN, MACHINE))
    return np.asarray(machine - human)

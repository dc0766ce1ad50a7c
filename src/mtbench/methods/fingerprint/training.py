"""Fit one SVM per inner fold, calibrate on the held-out scores, and average the weights."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import reduce
from operator import iadd

import numpy as np

from mtbench.classifiers.calibration import DEFAULT_PENALTY, fit_calibration
from mtbench.features.views import EncodedViews
from mtbench.features.vocabulary import SentenceMatrix, build_sentence_matrix
from mtbench.folds import assign_inner_folds
from mtbench.methods.fingerprint.kernels import merge_rows, sum_weights
from mtbench.methods.fingerprint.scorer import Scorer, compute_multipliers, split_spans
from mtbench.methods.fingerprint.weights import compute_max_ngrams, fit_weights
from mtbench.text.sequences import Array, StringIndex, compute_offsets
from mtbench.threads import map_in_threads
from mtcorpus.common.errors import UserError

_PASSAGE_LENGTHS = (1, 2, 4, 8, 16, 32, 64)
# Per length. More passages cost time and memory, and do not improve the calibration.
_MIN_PASSAGES, _MAX_PASSAGES = 8, 100_000
# The fit of a fold needs about 300 bytes per sentence, so large corpora are fitted on fewer threads.
_MAX_CONCURRENT_SENTENCES = 2_000_000
_MULTI_BLOCK_PENALTY = 30.0
# The passages of a work are not independent, so label-specific slopes would fit the few held-out works.
_CONFOUNDED_PENALTY = 1000.0

#: Maps the arguments of `sum_weights`, without `multipliers`, to a row of values per passage.
PassageMeasure = Callable[[Array, Array, Array, Array], Array]


@dataclass(frozen=True)
class HeldOutPassages:
    """Passages of the training texts, scored by the SVM whose training data excluded them."""

    scores: Array
    sizes: Array
    labels: Array
    folds: Array
    #: In sentences.
    lengths: Array
    #: Sample weights that count every sentence once per length, although passages overlap.
    weights: Array
    #: The values of the caller's `PassageMeasure`; no columns without one.
    measures: Array

    def __getitem__(self, passages: Array) -> "HeldOutPassages":
        return HeldOutPassages(*(getattr(self, column.name)[passages] for column in fields(self)))


@dataclass(frozen=True)
class TrainingSet:
    """Sentences ordered by inner fold, then by label, then in reading order."""

    matrix: SentenceMatrix
    labels: Array
    folds: Array
    label_count: int
    #: Whether every group has one label, as with authors, so that topics are confounded with labels.
    is_confounded: bool

    def fit_weights(
        self, rows: Array, variance_factors: Array | float = 1.0, bayes_factors: Array | float = 1.0
    ) -> Array:
        """Return padded weights fitted on `rows`. The factors are those of `weights.fit_weights`."""
        # Naive Bayes gives the most weight to the names and topic words of single works.
        bayes_factors = 0.0 if self.is_confounded else bayes_factors
        return fit_weights(
            self.matrix, rows, self.labels[rows], self.label_count, variance_factors, bayes_factors
        )


def make_training_set(texts: EncodedViews, labels: Array, groups: Array | None) -> TrainingSet:
    """Index the sentences of `texts`, in reading order within every label. `labels` are integers from 0."""
    sentence_counts, label_count = np.diff(texts.offsets), int(labels.max()) + 1
    is_confounded = False
    if groups is not None:
        group_ids = StringIndex().add_all(groups.tolist())
        is_confounded = len(np.unique(group_ids * label_count + labels)) == group_ids.max() + 1
        groups = np.repeat(group_ids, sentence_counts)
    labels = np.repeat(labels, sentence_counts)
    # Held-out passages must not share a work with the training data if works identify the label.
    folds = assign_inner_folds(labels, groups, min_folds=2 if is_confounded else 3)
    order = np.lexsort((labels, folds))
    matrix = build_sentence_matrix(texts.hashes, texts.sentence_ids[order], compute_max_ngrams(label_count))
    return TrainingSet(matrix, labels[order], folds[order], label_count, is_confounded)


def fit_scorer(
    texts: EncodedViews, labels: Array, groups: Array | None, measure: PassageMeasure | None = None
) -> tuple[Scorer, HeldOutPassages]:
    """Fit on `texts`, in reading order within every label. `labels` are integers from 0."""
    training_set = make_training_set(texts, labels, groups)
    del texts  # Frees 200 bytes per sentence, unless the caller has a reference.
    return fit_folds(training_set, training_set.fit_weights, measure=measure)


def fit_folds(
    training_set: TrainingSet,
    fit_rows: Callable[[Array], Array],
    block_count: int = 1,
    measure: PassageMeasure | None = None,
) -> tuple[Scorer, HeldOutPassages]:
    """Call `fit_rows` without each fold. It returns padded weights, in `block_count` blocks of labels."""
    matrix, labels, folds = training_set.matrix, training_set.labels, training_set.folds
    score_count = block_count * training_set.label_count
    spans, sample_weights = _make_passages(labels, folds)
    starts, lengths = spans[:, 0], spans[:, 1] - spans[:, 0]
    scores, sizes = np.empty((len(spans), score_count)), np.empty(len(spans))
    measures_by_fold = {}

    def fit_fold(fold: int) -> Array:
        rows, is_held_out = np.flatnonzero(folds != fold), folds[starts] == fold
        weights = fit_rows(rows)
        padded_scores, sizes[is_held_out], measures_by_fold[fold] = _score_rows(
            matrix, spans[is_held_out], weights, measure
        )
        scores[is_held_out] = padded_scores[:, :score_count]
        return weights

    max_threads = max(2, _MAX_CONCURRENT_SENTENCES // len(labels))
    # Summing in fold order makes the rounding independent of the thread count.
    weight_sum = reduce(iadd, map_in_threads(fit_fold, np.unique(folds), max_threads))
    is_nonzero = np.einsum("ij,ij->i", weight_sum, weight_sum) > 0
    if not is_nonzero.any():
        raise UserError("No n-gram distinguishes the labels. Add more, or more varied, texts per label.")
    weight_sum /= len(np.unique(folds))

    # One anchor for short sentences, and one for the typical passage of each length.
    anchors = [np.quantile(sizes[lengths == 1], 0.1, method="lower")]
    anchors += [np.quantile(sizes[lengths == length], 0.5, method="lower") for length in np.unique(lengths)]
    penalty = DEFAULT_PENALTY if block_count == 1 else _MULTI_BLOCK_PENALTY
    if training_set.is_confounded:
        penalty = _CONFOUNDED_PENALTY
    calibration = fit_calibration(
        scores,
        sizes,
        labels[starts],
        sample_weights,
        np.unique(anchors),
        block_count=block_count,
        penalty=penalty,
    )
    weights = weight_sum.compress(is_nonzero, axis=0)[:, :score_count]
    scorer = Scorer(matrix.keys[is_nonzero], weights, calibration, int(lengths.max()))
    measures = np.empty((len(spans), measures_by_fold[folds[0]].shape[1]), np.float32)
    for fold, fold_measures in measures_by_fold.items():
        measures[folds[starts] == fold] = fold_measures
    return scorer, HeldOutPassages(
        scores, sizes, labels[starts], folds[starts], lengths, sample_weights, measures
    )


def _make_passages(labels: Array, folds: Array) -> tuple[Array, Array]:
    """Return spans with a single label and fold, and their weights, at every length with enough data."""
    run_ids = folds * (labels.max() + 1) + labels
    spans, sample_weights = [], []
    for length in _PASSAGE_LENGTHS:
        stride = max(1, length // 2, -(-len(run_ids) // _MAX_PASSAGES))
        sample_weight = min(1.0, stride / length)
        starts = np.arange(0, len(run_ids) - length + 1, stride)
        starts = starts[run_ids[starts] == run_ids[starts + length - 1]]
        passage_counts = np.bincount(labels[starts], minlength=labels.max() + 1)
        if length > 1 and (passage_counts.min() < 2 or passage_counts.mean() * sample_weight < _MIN_PASSAGES):
            break
        spans.append(np.column_stack([starts, starts + length]))
        sample_weights.append(np.full(len(starts), sample_weight))
    return np.concatenate(spans), np.concatenate(sample_weights)


def _score_rows(
    matrix: SentenceMatrix, spans: Array, weights: Array, measure: PassageMeasure | None
) -> tuple[Array, Array, Array]:
    """Return the padded scores, the distinct n-gram counts and the measures of `spans` of rows."""
    counts, multipliers = np.zeros(len(weights), np.uint8), compute_multipliers(spans)
    # N-grams without a column are rare, so they are taken to be distinct.
    missing_offsets = compute_offsets(matrix.sizes) - matrix.starts
    sums, column_counts, measures = [], [], []
    for batch in split_spans(spans):
        columns, repeats, offsets = merge_rows(matrix.starts, matrix.columns, batch, counts)
        sums.append(sum_weights(columns, repeats, offsets, weights, multipliers))
        column_counts.append(np.diff(offsets))
        measures.append(measure(columns, repeats, offsets, weights) if measure else np.empty((len(batch), 0)))
    sizes = np.concatenate(column_counts) + np.diff(missing_offsets[spans])[:, 0]
    return np.concatenate(sums) / np.sqrt(sizes)[:, None], sizes, np.concatenate(measures)

"""`fingerprint-pooled`: `fingerprint` with priors and scores from models of the shipped corpora."""

from collections.abc import Collection
from dataclasses import replace
from itertools import chain

import numpy as np

from mtbench.features.key_table import find_columns
from mtbench.features.vocabulary import SentenceMatrix
from mtbench.methods.fingerprint.background import Background, load_background, select_models
from mtbench.methods.fingerprint.estimator import Fingerprint
from mtbench.methods.fingerprint.kernels import sum_weights
from mtbench.methods.fingerprint.scorer import Scorer, split_spans
from mtbench.methods.fingerprint.training import TrainingSet, fit_folds
from mtbench.simd import allocate_padded, pad_columns
from mtbench.text.sequences import Array
from mtbench.threads import limit_blas_threads, map_in_threads

# These were chosen on wmt22-zh-en, wmt22-ja-en and wmt22-cs-en.
_RIDGE_PENALTY = 2000.0
_FREQUENCY_EXPONENT = -0.15
_MIN_SALIENCE = 0.2
# The background weights of an n-gram fade once it is in this many training sentences.
_FADING_FREQUENCY = 30


class PooledFingerprint(Fingerprint):
    """`Fingerprint` with outside data: the shipped corpora in `lang`, downloaded and fitted on first use.

    A corpus that overlaps the training data or the excluded lines is left out. `background_recipes_` names
    those that were used; with none, the model equals `Fingerprint`.

    Args:
        lang: The language code of the texts.
        excluded_sources: Source lines that the background must not contain. `mtbench.run` passes those of the
            corpus under test.
        excluded_translations: The translated lines of that corpus.
    """

    def __init__(
        self,
        lang: str = "en",
        excluded_sources: Collection[str] = (),
        excluded_translations: Collection[str] = (),
    ) -> None:
        self.lang = lang
        self.excluded_sources = excluded_sources
        self.excluded_translations = excluded_translations

    def _fit_scorer(self, training_set: TrainingSet, texts: list[str], sources: list[str]) -> Scorer:
        # The training lines count too: the background's scores of its own sentences are far too good.
        paths = select_models(
            self.lang,
            set(chain(self.excluded_sources, *(source.split("\n") for source in sources))),
            set(chain(self.excluded_translations, *(text.split("\n") for text in texts))),
        )
        self.background_recipes_ = list(paths)
        if not paths:
            return super()._fit_scorer(training_set, texts, sources)
        with limit_blas_threads():
            return fit_pooled_scorer(training_set, load_background(tuple(paths.values())))


def fit_pooled_scorer(training_set: TrainingSet, background: Background) -> Scorer:
    """Fit two blocks of weights: the usual ones with priors from `background`, and a mixture of it."""
    matrix, label_count = training_set.matrix, training_set.label_count
    background_rows = find_columns(background.key_table, matrix.keys)
    shared_columns = np.flatnonzero(background_rows >= 0)
    background_rows = background_rows[shared_columns]

    # An n-gram is more likely to identify a label if it is rare, or if it identified others elsewhere.
    rarities, saliences = np.ones((2, len(matrix.keys)), np.float32)
    rarities[shared_columns] = (1 + background.frequencies[background_rows]) ** _FREQUENCY_EXPONENT
    saliences[shared_columns] = background.saliences[background_rows]
    saliences += _MIN_SALIENCE
    prior_factors = rarities * saliences, rarities * np.sqrt(saliences)

    frequencies = np.bincount(matrix.columns, minlength=len(matrix.keys))[shared_columns]
    shared_weights = background.weights[background_rows].toarray()
    shared_weights /= np.sqrt(1 + frequencies / _FADING_FREQUENCY).astype(np.float32)[:, None]
    inputs = _score_sentences(matrix, shared_columns, shared_weights)
    scales = inputs.std(axis=0).clip(min=1e-9)
    inputs = (inputs - inputs.mean(axis=0)) / scales
    mixture_by_fold = {}

    def fit_rows(rows: Array) -> Array:
        targets = np.eye(label_count)[training_set.labels[rows]]
        gram_matrix = inputs[rows].T @ inputs[rows] + _RIDGE_PENALTY * np.eye(len(scales))
        mixture = np.linalg.solve(gram_matrix, inputs[rows].T @ (targets - targets.mean(axis=0)))
        mixture = (mixture / scales[:, None]).astype(np.float32)
        mixture_by_fold[tuple(np.unique(training_set.folds[rows]))] = mixture
        weights = allocate_padded(len(matrix.keys), 2 * label_count)
        weights[:, :label_count] = training_set.fit_weights(rows, *prior_factors)[:, :label_count]
        weights[shared_columns, label_count : 2 * label_count] = shared_weights @ mixture
        return weights

    scorer, _ = fit_folds(training_set, fit_rows, block_count=2)

    # N-grams that only the background has get the mean mixture of its weights.
    is_new = np.ones(len(background.keys), bool)
    is_new[background_rows] = False
    mean_mixture = np.mean([mixture_by_fold[fold] for fold in sorted(mixture_by_fold)], axis=0)
    weights = np.zeros((len(scorer.keys) + is_new.sum(), 2 * label_count), np.float32)
    weights[: len(scorer.keys)] = scorer.weights
    weights[len(scorer.keys) :, label_count:] = (background.weights @ mean_mixture).compress(is_new, axis=0)
    return replace(scorer, keys=np.concatenate([scorer.keys, background.keys[is_new]]), weights=weights)


def _score_sentences(matrix: SentenceMatrix, columns: Array, weights: Array) -> Array:
    """Return the scores of every row of `matrix`. `weights` has a row for each of `columns`."""
    weight_rows = np.full(len(matrix.keys), -1, np.int32)
    weight_rows[columns] = np.arange(len(columns))
    padded_weights = pad_columns(weights if len(weights) else np.zeros((1, weights.shape[1])))

    def score_batch(spans: Array) -> Array:
        starts = matrix.starts[spans[0, 0] : spans[-1, 1] + 1]
        entries = weight_rows.take(matrix.columns[starts[0] : starts[-1]])
        repeats, multipliers = np.zeros(len(entries), np.uint32), np.ones(1, np.float32)
        sums: Array = sum_weights(entries, repeats, starts - starts[0], padded_weights, multipliers)
        return sums[:, : weights.shape[1]]

    batches = split_spans(np.arange(len(matrix.sizes))[:, None] + np.arange(2))
    scores: Array = (
        np.concatenate(list(map_in_threads(score_batch, batches))) / np.sqrt(matrix.sizes)[:, None]
    )
    return scores

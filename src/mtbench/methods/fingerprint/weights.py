"""N-gram weights: an SVM with naive Bayes priors, plus naive Bayes (Wang and Manning 2012)."""

import numpy as np

from mtbench.classifiers.linear_svm import fit_averaged_weights
from mtbench.features.views import SHAPES, VARIANCE_SHARES, get_view_indices
from mtbench.features.vocabulary import SentenceMatrix
from mtbench.methods.fingerprint.kernels import add_scaled_rows, convert_to_log_ratios, count_by_label
from mtbench.simd import allocate_padded
from mtbench.text.sequences import Array

_EPOCHS = 4
# These three, the views and the damping were chosen on wmt23-zh-en and wmt23-ru-en.
_SLACK = 1.2
_SMOOTHING = 0.5
_NAIVE_BAYES_WEIGHT = 0.45
# The size of a weight matrix, of which every thread holds two, unless that leaves fewer than `_MIN_NGRAMS`.
_MAX_WEIGHTS = 2**24
_MIN_NGRAMS = 2**19


def compute_max_ngrams(label_count: int) -> int:
    """Return the vocabulary size limit of a model with `label_count` labels."""
    return max(_MIN_NGRAMS, _MAX_WEIGHTS // allocate_padded(0, label_count).shape[1])


def fit_weights(
    matrix: SentenceMatrix,
    rows: Array,
    labels: Array,
    label_count: int,
    variance_factors: Array | float = 1.0,
    bayes_factors: Array | float = 1.0,
) -> Array:
    """Return padded n-gram-by-label weights fitted on `rows` of `matrix`, which have `labels`.

    `variance_factors` scale the SVM's prior variance of each n-gram, and `bayes_factors` its log ratios.
    Only their proportions matter.
    """
    ratios = allocate_padded(len(matrix.keys), label_count)
    count_by_label(matrix.starts, matrix.columns, rows, labels, ratios)
    # Scaling counts to equal label totals gives an unseen n-gram a log ratio of zero.
    ngram_totals = np.bincount(labels, matrix.sizes[rows], label_count).clip(min=1)
    frequencies, spread = convert_to_log_ratios(ratios, ngram_totals.mean() / ngram_totals, _SMOOTHING)

    # The prior variance of a weight grows with the spread of its log ratios across labels.
    views = get_view_indices(matrix.keys)
    variances = spread * variance_factors
    energies = np.bincount(views, variances * frequencies, len(VARIANCE_SHARES)) / max(1, len(labels))
    variances *= (VARIANCE_SHARES / energies.clip(min=1e-3)).astype(np.float32).take(views)
    weights = _fit_svm(matrix, rows, labels, label_count, variances)

    # Shapes and source features are too correlated for the independence assumption of naive Bayes.
    factors = (views < SHAPES).astype(np.float32) * bayes_factors
    svm_energy = (np.einsum("ij,ij->i", weights, weights) * frequencies).sum()
    bayes_energy = ((spread * factors) ** 2 * frequencies).sum()
    scale = _NAIVE_BAYES_WEIGHT * np.sqrt(svm_energy / max(bayes_energy, 1e-9))
    add_scaled_rows(weights, np.float32(scale) * factors, ratios)
    return weights


def _fit_svm(matrix: SentenceMatrix, rows: Array, labels: Array, label_count: int, variances: Array) -> Array:
    # Targets and slack grow with sentence size, because signal and noise both do.
    noise = np.sqrt(matrix.sizes[rows] / matrix.sizes[rows].mean()).astype(np.float32)
    targets = (np.eye(label_count, dtype=np.float32) - 1 / int(label_count))[labels] * np.sqrt(noise)[:, None]
    class_weights = len(labels) / label_count / np.bincount(labels, minlength=label_count).clip(min=1)
    slack = (_SLACK * noise / class_weights[labels]).astype(np.float32)
    order = np.tile(np.arange(len(rows)), (_EPOCHS, 1))
    np.random.default_rng(0).permuted(order, axis=1, out=order)
    return fit_averaged_weights(matrix.starts, matrix.columns, rows, targets, variances, slack, order.ravel())

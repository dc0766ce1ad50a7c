"""The open-set test: is the top label the origin of a text, or only the nearest of the known labels?

A logistic regression compares the text with held-out passages of that label. Its features are in units of
the model's own noise, so one set of coefficients serves all models. `benchmarks/identify_fit.py` fits them,
and their thresholds, on human text, unknown engines and other source languages.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from mtbench.classifiers.calibration import compute_anchor_weights
from mtbench.identify.scoring import PassageScores
from mtbench.text.sequences import Array

PARAMETERS_PATH = Path(__file__).with_name("open_set.json")
#: Coefficients are interpolated between these lengths, in segments.
COEFFICIENT_LENGTHS = np.array([4, 12, 40, 160, 640])

_MIN_LENGTH = 2
# Passages of this length define the unit of noise. A corpus without enough of them gets no statistics.
_REFERENCE_LENGTH = 16
# Beyond this length, differences of topic and genre exceed the sampling noise.
_MAX_NOISE_LENGTH = 160
_RIDGE = 0.02
_NOVELTY_SMOOTHING = 0.02
# Another translation of the training sources has less than this share of the usual novelty.
_MAX_OVERLAP_NOVELTY_RATIO = 0.55
# Training text itself has almost none.
_MAX_TRAINING_NOVELTY_RATIO = 0.08


@dataclass(frozen=True)
class OpenSetStatistics:
    """Held-out passages of every label, at several lengths. The field names are keys of `model.json`."""

    lengths: list[int]
    #: The median number of distinct n-grams at each length.
    sizes: list[float]
    #: The mean `PassageScores.presence`, by length and label.
    centroids: list[list[list[float]]]
    #: The mean `PassageScores.novelty`, by length and label.
    novelty: list[list[float]]
    #: Transforms `presence` so that its within-label covariance is the identity.
    whitening: list[list[float]]

    def estimate_lengths(self, passages: PassageScores) -> Array:
        """Return the length of a training passage with as many n-grams, so that templates count less."""
        log_lengths = np.interp(np.log(passages.sizes), np.log(self.sizes), np.log(self.lengths))
        lengths: Array = np.exp(log_lengths) * passages.window_counts
        return lengths

    def compute_novelty_ratios(self, passages: PassageScores, labels: Array) -> Array:
        """Return the novelty of `passages` relative to that of held-out passages of `labels`."""
        anchor_weights = compute_anchor_weights(np.array(self.sizes), passages.sizes)
        expected = (anchor_weights * np.array(self.novelty)[:, labels]).sum(axis=0)
        ratios: Array = (passages.novelty + _NOVELTY_SMOOTHING) / (expected + _NOVELTY_SMOOTHING)
        return ratios

    def compute_features(self, passages: PassageScores, probabilities: Array) -> Array:
        """Return the passage-by-feature inputs of the regression, for each passage's top label."""
        rows, labels = np.arange(len(probabilities)), probabilities.argmax(axis=1)
        label_count, lengths = probabilities.shape[1], self.estimate_lengths(passages)
        scale = np.sqrt(lengths.clip(max=_MAX_NOISE_LENGTH) / _REFERENCE_LENGTH)
        anchor_weights = compute_anchor_weights(np.array(self.sizes), passages.sizes) * scale
        centroids = np.einsum("ap,alw->plw", anchor_weights, np.array(self.centroids) @ self.whitening)
        origin = centroids.mean(axis=1)
        points = passages.presence @ self.whitening * scale[:, None] - origin
        centroids -= origin[:, None]

        centroid = centroids[rows, labels]
        distance = np.linalg.norm(centroid, axis=1) + 1e-9
        projection = (points * centroid).sum(axis=1) / distance
        excess = np.arcsinh(projection - distance)
        residual = ((points**2).sum(axis=1) - projection**2).clip(min=0) / label_count
        # The signed distance from the nearest boundary between the top label and another.
        squared_distances = ((points[:, None] - centroids) ** 2).sum(axis=2)
        gaps = np.linalg.norm(centroids - centroid[:, None], axis=2) + 1e-9
        margins = (squared_distances - squared_distances[rows, labels, None]) / (2 * gaps)
        margins[rows, labels] = np.inf
        novelty = np.log(self.compute_novelty_ratios(passages, labels))
        strengths = np.column_stack([np.arcsinh(distance), np.arcsinh(projection), excess])
        others = [
            np.arcsinh(margins.min(axis=1)),
            np.abs(excess),
            np.log(residual + 0.3),
            novelty,
            np.abs(novelty),
        ]
        # With few labels, the scores have few dimensions in which an unknown origin can differ.
        intercepts = np.tile([1, 1 / label_count, 1 / label_count**2], (len(rows), 1))
        return np.column_stack([intercepts, strengths, strengths / label_count, *others])

    def compute_margins(self, passages: PassageScores, probabilities: Array) -> Array:
        """Return the log odds that the top label is the origin, minus the threshold for a verdict."""
        parameters, lengths = load_parameters(), self.estimate_lengths(passages)
        coefficients = compute_anchor_weights(COEFFICIENT_LENGTHS, lengths).T @ parameters["coefficients"]
        thresholds = np.interp(np.log(lengths), np.log(parameters["lengths"]), parameters["thresholds"])
        margins: Array = (self.compute_features(passages, probabilities) * coefficients).sum(axis=1)
        margins -= thresholds
        return margins

    def detect_overlap(self, passages: PassageScores, labels: Array) -> tuple[Array, Array]:
        """Return masks of the passages that share sources with the training text, or are part of it."""
        ratios = self.compute_novelty_ratios(passages, labels)
        return ratios < _MAX_OVERLAP_NOVELTY_RATIO, ratios < _MAX_TRAINING_NOVELTY_RATIO


@cache
def load_parameters() -> dict[str, Array]:
    """Return the regression's `coefficients`, and its `thresholds` at `lengths`."""
    return {name: np.array(values) for name, values in json.loads(PARAMETERS_PATH.read_bytes()).items()}


def fit_statistics(passages: PassageScores, labels: Array, lengths: Array) -> OpenSetStatistics | None:
    """Summarise held-out `passages` of `lengths` segments. Return None if they are all too short."""
    if lengths.max() < _REFERENCE_LENGTH:
        return None
    label_count = passages.presence.shape[1]
    anchor_lengths = np.unique(lengths[lengths >= _MIN_LENGTH]).tolist()
    masks = [
        [(lengths == length) & (labels == label) for label in range(label_count)] for length in anchor_lengths
    ]
    centroids = np.array([[passages.presence[mask].mean(axis=0) for mask in row] for row in masks])
    is_reference = lengths == _REFERENCE_LENGTH
    reference_centroids = centroids[anchor_lengths.index(_REFERENCE_LENGTH)]
    residuals = passages.presence[is_reference] - reference_centroids[labels[is_reference]]
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    sizes = [np.median(passages.sizes[lengths == length]) for length in anchor_lengths]
    return OpenSetStatistics(
        lengths=anchor_lengths,
        sizes=np.maximum.accumulate(sizes).tolist(),
        centroids=centroids.tolist(),
        novelty=[[float(passages.novelty[mask].mean()) for mask in row] for row in masks],
        whitening=(axes / np.sqrt(variances + _RIDGE * variances.mean() + 1e-20)).tolist(),
    )

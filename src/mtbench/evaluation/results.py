"""The scores of one method at one document size, and the counts that they are computed from."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt, model_validator

from mtbench.evaluation import scores, tracks
from mtbench.evaluation.cross_validation import Predictions
from mtbench.evaluation.experiment import Experiment
from mtcorpus.common.errors import UserError

_DECIMAL_PLACES = 6


class Result(BaseModel):
    """The scores of one method at one document size.

    Attributes:
        method: The method's name.
        size: Sentences per document.
        accuracy: Fraction of correct predictions, over all folds.
        ci: 95% confidence interval of `accuracy`.
        macro_f1: Mean of the labels' F1.
        n: Number of test documents, excluding those of unseen engines.
        seconds: Wall time to encode, fit and predict. None for submitted predictions.
        signature: The corpus, design, method settings, seed and package version.
        cpu_seconds: CPU time of the same work.
        chance: Frequency of the most frequent label.
        ceiling: Highest possible accuracy, given that identical texts get the same prediction.
        auroc: Area under the ROC curve. None except on detection tracks.
        auroc_ci: 95% confidence interval of `auroc`.
        detected_at_1: True positive rate at 1% false positives. None with fewer than 100 negatives.
        detected_at_5: True positive rate at 5% false positives. None with fewer than 20 negatives.
        labels: The labels, in the order of `confusion`.
        confusion: Counts, with a row per true label and a column per predicted label.
        tallies: Two rows with a column per group: the summed score and the document count. With AUROC,
            two rows for the positives and then two for the negatives.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    method: str
    size: int
    accuracy: float
    ci: tuple[float, float]
    macro_f1: float
    n: int
    seconds: NonNegativeFloat | None
    signature: str
    cpu_seconds: NonNegativeFloat | None
    chance: float
    ceiling: float
    auroc: float | None = None
    auroc_ci: tuple[float, float] | None = None
    detected_at_1: float | None = None
    detected_at_5: float | None = None
    labels: list[str]
    confusion: list[list[NonNegativeInt]]
    tallies: list[list[NonNegativeInt | NonNegativeFloat]]

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if {len(self.confusion), *map(len, self.confusion)} != {len(self.labels)}:
            raise ValueError("confusion needs a row and a column for each label")
        if len(self.tallies) != (2 if self.auroc is None else 4) or len(set(map(len, self.tallies))) != 1:
            raise ValueError("tallies must have 2 rows of equal length, or 4 with auroc")
        if not (any(map(any, self.confusion)) and all(map(any, self.tallies[1::2]))):
            raise ValueError("confusion and tallies must count at least one document")
        return self

    @property
    def score(self) -> float:
        """The ranking metric: AUROC on detection tracks, otherwise accuracy."""
        return self.accuracy if self.auroc is None else self.auroc

    @property
    def metric_name(self) -> str:
        return "accuracy" if self.auroc is None else "AUROC"

    @property
    def group_tallies(self) -> NDArray[Any]:
        return np.array(self.tallies, dtype=float).T

    def to_summary(self) -> dict[str, Any]:
        """Return the scores without the counts, as `mtbench run --json` prints them."""
        unused = {"auroc", "auroc_ci", "detected_at_1", "detected_at_5"} if self.auroc is None else set()
        return self.model_dump(mode="json", exclude={"labels", "confusion", "tallies", *unused})

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return list(self.to_summary().items())


@dataclass(frozen=True)
class MethodOutput:
    """A method's output for `Experiment.get_test_samples(size)`, in the same row order."""

    predicted: NDArray[Any]
    detection_scores: NDArray[Any] | None
    seconds: float | None = None
    cpu_seconds: float | None = None

    @classmethod
    def from_predictions(cls, predictions: Predictions, track: tracks.Track) -> Self:
        seconds = round(predictions.seconds, 3), round(predictions.cpu_seconds, 3)
        return cls(predictions.predicted, tracks.compute_detection_scores(predictions, track), *seconds)


def compute_result(
    experiment: Experiment, size: int, output: MethodOutput, method: str, signature_suffix: str = ""
) -> Result:
    """Score `output`. `signature_suffix` holds the method's settings or a hash of its code."""
    test = experiment.get_test_samples(size)
    # Unseen engines have no correct label, so accuracy covers only the known engines.
    is_known = test.labels != tracks.UNSEEN
    known, predicted = test[is_known], output.predicted[is_known]
    labels = sorted({*known.labels, *predicted})
    confusion = scores.compute_confusion_matrix(known.labels, predicted, labels)
    tallies = scores.compute_group_tallies(known.labels == predicted, known.groups, experiment.groups)
    accuracy, *ci = _round_estimate(scores.estimate_score(tallies))
    detection: dict[str, Any] = {}
    if output.detection_scores is not None:
        tallies, detection = _compute_detection_metrics(experiment, size, output.detection_scores)
    return Result(
        method=method,
        size=size,
        accuracy=accuracy,
        ci=(ci[0], ci[1]),
        macro_f1=round(scores.compute_macro_f1(confusion), _DECIMAL_PLACES),
        n=len(known),
        seconds=output.seconds,
        signature=experiment.format_signature(size, method + signature_suffix),
        cpu_seconds=output.cpu_seconds,
        chance=round(scores.compute_chance_level(known.labels), _DECIMAL_PLACES),
        ceiling=round(scores.compute_accuracy_ceiling(known.texts, known.labels), _DECIMAL_PLACES),
        labels=labels,
        confusion=confusion.tolist(),
        tallies=[[int(cell) if cell.is_integer() else cell for cell in row] for row in tallies.T.tolist()],
        **detection,
    )


def _compute_detection_metrics(
    experiment: Experiment, size: int, detection_scores: NDArray[Any]
) -> tuple[NDArray[Any], dict[str, Any]]:
    test = experiment.get_test_samples(size)
    positive_label = tracks.MACHINE if experiment.track in tracks.HUMAN_TRACKS else tracks.UNSEEN
    is_positive = test.labels == positive_label
    positives, negatives = detection_scores[is_positive], detection_scores[~is_positive]
    if not (len(positives) and len(negatives)):
        raise UserError(f"size {size} leaves test documents of only one class. Use a smaller size.")
    class_tallies = [
        scores.compute_group_tallies(scores.compute_placements(*pair), test.groups[mask], experiment.groups)
        for pair, mask in (((positives, negatives), is_positive), ((-negatives, -positives), ~is_positive))
    ]
    tallies = np.hstack(class_tallies).round(4)
    auroc, *ci = _round_estimate(scores.estimate_score(tallies))
    metrics = {"auroc": auroc, "auroc_ci": ci}
    for percent in (1, 5):
        if (rate := scores.compute_detection_rate(positives, negatives, percent)) is not None:
            metrics[f"detected_at_{percent}"] = round(rate, _DECIMAL_PLACES)
    return tallies, metrics


def _round_estimate(estimate: scores.ScoreEstimate) -> list[float]:
    return [round(value, _DECIMAL_PLACES) for value in estimate]

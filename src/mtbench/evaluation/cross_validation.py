"""The cross-validation loop. A method receives test texts in shuffled order, without metadata."""

import inspect
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtbench.evaluation.splits import Round
from mtbench.folds import SEED
from mtbench.methods.base import Method, SupportsEncode
from mtbench.samples import Samples, concatenate_samples
from mtcorpus.common.errors import UserError

#: Rounds by document size, then by fold.
Rounds = Mapping[int, Mapping[int, Round]]


@dataclass(frozen=True)
class Predictions:
    """The test documents, in fold order, and the predicted label of each."""

    samples: Samples
    predicted: NDArray[Any]
    #: The labels seen in training, sorted.
    classes: list[str]
    #: If requested, a column per class: log odds or decision values, and -inf for a class absent from
    #: the round's training set. For a method with neither, the one-hot encoding of `predicted`.
    scores: NDArray[Any] | None
    #: Wall-clock and process CPU time. Work shared by several sizes is divided equally among them.
    seconds: float
    cpu_seconds: float


def supports_any_size(method: Method) -> bool:
    return bool(getattr(method, "fits_any_size", False))


def predict_rounds(
    method: Method,
    rounds: Rounds,
    *,
    scores: bool = False,
    with_source: bool = False,
    advance: Callable[[], None] = lambda: None,
) -> dict[int, Predictions]:
    """Fit a clone of `method` on each round, and return its test predictions by document size.

    Rounds that share a `train` object (by identity) share one fit. `scores` requests per-class scores,
    `with_source` passes `sources` to each method of the estimator that has the parameter, and
    `advance` is called after each round.
    """
    fits: dict[int, tuple[Samples, list[tuple[int, int]]]] = {}
    for size, by_fold in rounds.items():
        for fold, (train, _) in by_fold.items():
            fits.setdefault(id(train), (train, []))[1].append((size, fold))
    classes = sorted({label for train, _ in fits.values() for label in train.labels})

    started = _read_clocks()
    sample_sets = (
        samples for by_fold in rounds.values() for round_ in by_fold.values() for samples in round_
    )
    encode = _make_encoder(method, sample_sets)
    seconds = dict.fromkeys(rounds, (_read_clocks() - started) / len(rounds))
    predicted, class_scores = {}, {}
    for train, test_keys in fits.values():
        started = _read_clocks()
        fitted = _fit_clone(method, encode(train.texts), train, with_source)
        fit_seconds = (_read_clocks() - started) / len(test_keys)
        for size, fold in test_keys:
            started = _read_clocks()
            test = rounds[size][fold].test
            texts = test.texts
            order = np.random.default_rng([SEED, fold]).permutation(len(texts))
            shuffled, inverse_order = encode(texts[order]), np.argsort(order)
            metadata = {"sources": test.sources[order]} if with_source else {}
            output = _call_with_metadata(fitted.predict, [shuffled], metadata)
            predictions = _validate_predictions(output, len(texts), set(train.labels))
            predicted[size, fold] = predictions[inverse_order]
            if scores:
                fold_scores = _compute_class_scores(fitted, shuffled, metadata, predictions, classes)
                class_scores[size, fold] = fold_scores[inverse_order]
            seconds[size] = seconds[size] + fit_seconds + _read_clocks() - started
            advance()
    return {
        size: Predictions(
            samples=concatenate_samples([round_.test for round_ in by_fold.values()]),
            predicted=np.concatenate([predicted[size, fold] for fold in by_fold]),
            classes=classes,
            scores=np.concatenate([class_scores[size, fold] for fold in by_fold]) if scores else None,
            seconds=float(seconds[size][0]),
            cpu_seconds=float(seconds[size][1]),
        )
        for size, by_fold in rounds.items()
    }


def _read_clocks() -> NDArray[Any]:
    return np.array([time.perf_counter(), time.process_time()])


def _make_encoder(method: Method, sample_sets: Iterable[Samples]) -> Callable[[NDArray[Any]], Any]:
    """Return a function from texts to method inputs. All unique texts are encoded in one call."""
    if not isinstance(method, SupportsEncode):
        return np.copy  # Methods share the rounds, and one may modify its input.
    # Sort before shuffling, so that a text's index is independent of its label.
    unique_texts = np.array(sorted({text for samples in sample_sets for text in samples.texts}), dtype=object)
    unique_texts = np.random.default_rng(SEED).permutation(unique_texts)
    encoded = method.encode(unique_texts.tolist())
    row_by_text = {text: index for index, text in enumerate(unique_texts)}
    return lambda texts: encoded[np.array([row_by_text[text] for text in texts])]


def clone_method(method: Method) -> Any:
    """Return an unfitted copy of `method`."""
    from sklearn.base import clone

    return clone(method, safe=False)


def _call_with_metadata(
    function: Callable[..., Any], arguments: Sequence[Any], metadata: Mapping[str, NDArray[Any]]
) -> Any:
    """Call `function` with `arguments`, and with the items of `metadata` that it has a parameter for."""
    parameters = inspect.signature(function).parameters if metadata else ()
    return function(*arguments, **{name: metadata[name].copy() for name in metadata if name in parameters})


def _fit_clone(method: Method, inputs: Any, train: Samples, with_source: bool) -> Any:
    if len(set(train.labels)) < 2:
        raise UserError(
            "A fold leaves fewer than two labels to train on. "
            "Use a smaller size, a larger corpus or max_lines, or more train_engines."
        )
    fitted = clone_method(method)
    if hasattr(fitted, "get_params"):
        # Seed every unseeded estimator, so that scores are reproducible.
        for name, value in fitted.get_params().items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                fitted.set_params(**{name: SEED})
    metadata = {"groups": train.groups} | ({"sources": train.sources} if with_source else {})
    _call_with_metadata(fitted.fit, [inputs, train.labels.copy()], metadata)
    return fitted


def _validate_predictions(predictions: Any, count: int, labels: set[str]) -> NDArray[Any]:
    predicted = np.asarray(predictions, dtype=object)
    if predicted.shape != (count,):
        raise UserError(
            f"predict must return one label for each of {count} texts, not shape {predicted.shape}."
        )
    if unknown_labels := set(predicted) - labels:
        raise UserError(
            f"predict returned {unknown_labels.pop()!r}, which is not among the labels given to fit: "
            f"{', '.join(sorted(labels))}."
        )
    return predicted


def _compute_log_odds(probabilities: NDArray[Any]) -> NDArray[Any]:
    """Return log odds, which still rank predictions whose top probability rounds to 1."""
    complements = probabilities @ (1 - np.eye(probabilities.shape[-1]))
    # Round, so that floating-point summation order does not break ties.
    return np.asarray(np.log(probabilities.clip(1e-300)) - np.log(complements.clip(1e-300))).round(6)


def _compute_class_scores(
    fitted: Any,
    inputs: Any,
    metadata: Mapping[str, NDArray[Any]],
    predictions: NDArray[Any],
    classes: list[str],
) -> NDArray[Any]:
    if hasattr(fitted, "predict_proba"):
        values = _compute_log_odds(
            np.asarray(_call_with_metadata(fitted.predict_proba, [inputs], metadata), dtype=float)
        )
    elif hasattr(fitted, "decision_function"):
        values = np.asarray(_call_with_metadata(fitted.decision_function, [inputs], metadata), dtype=float)
        values = np.column_stack([-values, values]) if values.ndim == 1 else values
    else:
        return np.asarray(predictions[:, None] == np.array(classes, dtype=object), dtype=float)
    fitted_classes = list(getattr(fitted, "classes_", ()))
    if values.shape != (len(predictions), len(fitted_classes)) or np.isnan(values).any():
        raise UserError("A method's scores must have one number (not NaN) per text and label in classes_.")
    scores = np.full((len(predictions), len(classes)), -np.inf)
    scores[:, [classes.index(label) for label in fitted_classes]] = values
    return scores

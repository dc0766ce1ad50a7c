"""A stack of the transformer and a second method, with weights fitted on held-out passages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from mtbench.methods.transformer.classifier import Transformer
from mtbench.methods.transformer.passages import cross_validate_calibration, split_sources, split_texts

#: One source text per text, with the same number of lines, or "" if it is unknown.
Sources = Sequence[str] | None
#: The weights of the transformer and the partner when the held-out passages carry no information.
PRIOR_WEIGHTS = np.array([0.5, 0.5])


@dataclass(eq=False, repr=False)
class Stack(ClassifierMixin, BaseEstimator):
    """A weighted sum of two methods' calibrated log-probabilities, with weights per document length.

    Args:
        transformer: Fitted once. Its inner folds and held-out passages are used for the partner too.
        partner: A method whose `fit` accepts `groups` and whose `predict_proba` accepts any text length.
    """

    transformer: Transformer
    partner: Any

    fits_any_size: ClassVar[bool] = True

    def fit(
        self,
        texts: Sequence[str],
        labels: NDArray[Any],
        groups: NDArray[Any] | None = None,
        sources: Sources = None,
    ) -> Self:
        """Fit on `texts`, in reading order within each label. Only the partner receives `sources`."""
        # Fit the partner first, so that invalid data is rejected before the slow fine-tuning.
        self.partner_ = clone(self.partner).fit(texts, labels, groups=groups, **_make_options(sources))
        self.transformer_ = transformer = clone(self.transformer).fit(texts, labels, groups)
        self.classes_ = transformer.classes_
        partner_scores = self._score_partner_passages(texts, groups, sources)
        #: The weights of the transformer and the partner, by sentence count. Other counts are interpolated.
        self.weights_ = {}
        logits, targets = transformer.held_out_logits_, transformer.targets_
        for length, passages in transformer.passages_.items():
            # The transformer's own calibration was fitted on these passages, and would overstate it.
            probabilities = cross_validate_calibration(logits, targets, passages)
            scores = np.stack([_compute_logarithm(probabilities), partner_scores[length]], axis=-1)
            self.weights_[length] = fit_weights(scores, targets[passages.rows[:, 0]], passages.weight)
        return self

    def predict_proba(self, texts: Sequence[str], sources: Sources = None) -> NDArray[Any]:
        """Return text-by-label probabilities, in the order of `classes_`."""
        log_lengths, log_anchors = np.log(split_texts(texts)[1]), np.log(list(self.weights_))
        transformer_weights, partner_weights = (
            np.interp(log_lengths, log_anchors, weights)[:, None]
            for weights in np.transpose([*self.weights_.values()])
        )
        scores = transformer_weights * _predict_log_likelihoods(self.transformer_, texts, None)
        scores += partner_weights * _predict_log_likelihoods(self.partner_, texts, sources)
        return np.asarray(softmax(scores + np.log(self.transformer_.class_prior_), axis=1))

    def predict(self, texts: Sequence[str], sources: Sources = None) -> NDArray[Any]:
        """Return the most probable label of each text."""
        return np.asarray(self.classes_[self.predict_proba(texts, sources).argmax(axis=1)])

    def _score_partner_passages(
        self, texts: Sequence[str], groups: NDArray[Any] | None, sources: Sources
    ) -> dict[int, NDArray[Any]]:
        """Return the partner's held-out log-likelihoods of the transformer's passages, by length."""
        folds, targets = self.transformer_.folds_, self.transformer_.targets_
        passages, label_count = self.transformer_.passages_, len(self.classes_)
        sentences, sentence_counts = split_texts(texts)
        segments = None if sources is None else split_sources(texts, sources)

        def join_lines(rows: NDArray[Any]) -> tuple[list[str], Sources]:
            joined_sources = None if segments is None else list(map("\n".join, segments[rows]))
            return list(map("\n".join, sentences[rows])), joined_sources

        scores = {length: np.zeros((len(rows), label_count)) for length, (rows, _) in passages.items()}
        for fold in np.unique(folds[passages[1].rows]):
            train_rows = np.flatnonzero(folds != fold)
            if len(np.unique(targets[train_rows])) < label_count:
                continue
            train_texts, train_sources = join_lines(train_rows[:, None])
            train_groups = None if groups is None else np.repeat(groups, sentence_counts)[train_rows]
            partner = clone(self.partner).fit(
                train_texts,
                self.classes_[targets[train_rows]],
                groups=train_groups,
                **_make_options(train_sources),
            )
            for length, (rows, _) in passages.items():
                if (is_held_out := folds[rows[:, 0]] == fold).any():
                    scores[length][is_held_out] = _predict_log_likelihoods(
                        partner, *join_lines(rows[is_held_out])
                    )
        return scores


def _make_options(sources: Sources) -> dict[str, Any]:
    return {} if sources is None else {"sources": sources}


def _predict_log_likelihoods(method: Any, texts: Sequence[str], sources: Sources) -> NDArray[Any]:
    """Return log-probabilities without the method's class prior, which the stack must apply only once."""
    probabilities = method.predict_proba(texts, **_make_options(sources))
    return _compute_logarithm(probabilities / getattr(method, "class_prior_", 1))


def _compute_logarithm(probabilities: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.log(np.maximum(probabilities, 1e-30)))


def fit_weights(scores: NDArray[Any], targets: NDArray[Any], sample_weight: float) -> NDArray[Any]:
    """Return non-negative weights for passage-by-label-by-method `scores`.

    They maximise the class-balanced likelihood, with an L2 penalty towards `PRIOR_WEIGHTS`.
    """
    label_counts = np.bincount(targets)
    sample_weights = sample_weight * label_counts.mean() / label_counts[targets]

    def compute_loss(weights: NDArray[Any]) -> float:
        log_likelihoods = log_softmax(scores @ weights, axis=1)[np.arange(len(targets)), targets]
        return float(((weights - PRIOR_WEIGHTS) ** 2).sum() - sample_weights @ log_likelihoods)

    return np.asarray(minimize(compute_loss, PRIOR_WEIGHTS, bounds=[(0, None)] * 2).x)

"""The method as a scikit-learn estimator."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from mtbench.features.source_views import fit_source_encoder
from mtbench.features.views import EncodedViews, encode_views
from mtbench.methods.fingerprint.scorer import Scorer
from mtbench.methods.fingerprint.training import TrainingSet, fit_folds, make_training_set
from mtbench.text.sequences import Array
from mtcorpus.common.errors import UserError


class Fingerprint(ClassifierMixin, BaseEstimator):
    """A calibrated linear classifier for texts of any length, with one sentence per line.

    Args:
        lang: The language code of the texts.
    """

    fits_any_size = True

    def __init__(self, lang: str = "en") -> None:
        self.lang = lang

    def fit(
        self, texts: Iterable[str], labels: Any, groups: Any = None, sources: Iterable[str] | None = None
    ) -> Self:
        """Fit the classifier.

        Args:
            texts: The training texts, in reading order within every label.
            labels: One label per text.
            groups: One group per text; translations of the same source must share a group.
            sources: One source text per text, with the same number of lines, or "" if it is unknown.

        Returns:
            The fitted estimator.

        Raises:
            UserError: If no n-gram distinguishes the labels, or `sources` do not match `texts`.
        """
        texts, sources = list(texts), [] if sources is None else list(sources)
        self.classes_, label_ids = np.unique(labels, return_inverse=True)
        if len(label_ids) != len(texts) or (groups is not None and len(groups) != len(texts)):
            raise UserError(f"labels and groups need one value for each of the {len(texts)} texts.")
        self.source_encoder_ = fit_source_encoder(texts, sources, self.lang) if any(sources) else None
        groups = None if groups is None else np.asarray(groups)
        training_set = make_training_set(self._encode_texts(texts, sources), label_ids, groups)
        # The amount of text by an author says little about who wrote another work.
        counts = np.ones(len(self.classes_)) if training_set.is_confounded else np.bincount(label_ids)
        self.class_prior_ = counts / counts.sum()
        self.scorer_ = self._fit_scorer(training_set, texts, sources)
        return self

    def predict_proba(self, texts: Iterable[str], sources: Iterable[str] | None = None) -> Array:
        """Return text-by-label probabilities, in the order of `classes_`.

        Args:
            texts: The texts to classify.
            sources: Their source texts. Required if `fit` received sources, and ignored otherwise.
        """
        joint = self.scorer_.predict_probabilities(self._encode_texts(texts, sources)) * self.class_prior_
        probabilities: Array = joint / joint.sum(axis=1, keepdims=True)
        return probabilities

    def predict(self, texts: Iterable[str], sources: Iterable[str] | None = None) -> Array:
        """Return the most probable label of every text. The parameters are those of `predict_proba`."""
        predicted: Array = self.classes_[self.predict_proba(texts, sources).argmax(axis=1)]
        return predicted

    def _encode_texts(self, texts: Iterable[str], sources: Iterable[str] | None) -> EncodedViews:
        if self.source_encoder_ is None:
            return encode_views(texts, self.lang)
        if sources is None:
            raise UserError(
                "This model was fitted with sources. Pass sources= here too, or fit without them."
            )
        return self.source_encoder_.encode_texts(list(texts), list(sources))

    def _fit_scorer(self, training_set: TrainingSet, texts: list[str], sources: list[str]) -> Scorer:
        return fit_folds(training_set, training_set.fit_weights)[0]

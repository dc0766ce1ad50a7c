"""Standard attribution baselines: the majority class, Burrows's Delta and a character n-gram SVM."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.preprocessing import StandardScaler

from mtbench.classifiers.linear_svm import fit_converged_weights
from mtbench.features.documents import EncodedNgrams, NgramInput, encode_ngrams
from mtbench.features.events import SentenceViews
from mtbench.features.tfidf import FrequencyLimits, Weighting, learn_weighting
from mtbench.text.sequences import Array, characters
from mtcorpus.common.errors import UserError


class _ScoringClassifier(ClassifierMixin, BaseEstimator):
    """Predicts the class with the highest score from `_compute_scores`."""

    classes_: Array

    @abstractmethod
    def _compute_scores(self, texts: NgramInput) -> Array: ...

    def decision_function(self, texts: NgramInput) -> Array:
        scores = self._compute_scores(texts)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, texts: NgramInput) -> Array:
        return np.asarray(self.classes_[self._compute_scores(texts).argmax(axis=1)])


class Delta(_ScoringClassifier):
    """Burrows's Delta (2002): the mean z-score distance to class means, over the most frequent `words`."""

    def __init__(self, words: int = 150, *, lang: str = "en") -> None:
        self.words = words
        self.lang = lang

    def encode(self, texts: NgramInput) -> EncodedNgrams:
        return encode_ngrams(texts, lambda sentences: SentenceViews(sentences, self.lang).words)

    def fit(self, texts: NgramInput, labels: Array) -> Self:
        if not isinstance(self.words, int | np.integer) or self.words < 1:
            raise UserError(f"words must be an integer of 1 or more, got {self.words!r}.")
        documents = self.encode(texts)
        totals = documents.build_matrix().sum(axis=0, dtype=float)
        top_columns = np.argsort(-totals, kind="stable")[: min(self.words, np.count_nonzero(totals))]
        self.keys_ = documents.counts.keys[np.sort(top_columns)]
        rates = self._compute_rates(documents)
        self.scaler_ = StandardScaler().fit(rates)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        means = [rates[codes == code].mean(axis=0) for code in range(len(self.classes_))]
        self.centroids_ = self.scaler_.transform(means)
        return self

    def _compute_rates(self, documents: EncodedNgrams) -> Array:
        counts = (documents.sentences @ documents.counts.align(self.keys_)).toarray()
        lengths = documents.sentences @ documents.counts.matrix.sum(axis=1, dtype=float)
        return (
            np.asarray(counts / lengths.clip(min=1)[:, None]) if counts.size else np.zeros((len(counts), 1))
        )

    def _compute_scores(self, texts: NgramInput) -> Array:
        z_scores = self.scaler_.transform(self._compute_rates(self.encode(texts)))
        return np.asarray(-cdist(z_scores, self.centroids_, "cityblock") / z_scores.shape[1])


class CharacterSVM(_ScoringClassifier):
    """Sublinear tf-idf of character 1- to 4-grams, with a linear SVM equivalent to `LinearSVC`."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def encode(self, texts: NgramInput) -> EncodedNgrams:
        return encode_ngrams(texts, characters, (1, 4))

    def fit(self, texts: NgramInput, labels: Array) -> Self:
        if not isinstance(self.C, int | float | np.number) or not self.C > 0:
            raise UserError(f"C must be a number above zero, got {self.C!r}.")
        documents = self.encode(texts)
        counts, rows = _compute_sublinear_tf(documents), np.arange(len(documents))
        weighting = learn_weighting(counts, rows, FrequencyLimits(min_count=2, max_share=1))
        self.keys_, self.idf_ = documents.counts.keys[weighting.columns >= 0], weighting.idf
        self.classes_, codes = np.unique(labels, return_inverse=True)
        signs = np.where(codes[:, None] == np.arange(len(self.classes_)), 1, -1).astype(np.float32)
        self.weights_ = fit_converged_weights(weighting.transform(counts, rows), signs, float(self.C))
        return self

    def transform(self, texts: NgramInput) -> csr_array:
        documents = self.encode(texts)
        weighting = Weighting(documents.counts.find_columns(self.keys_), self.idf_)
        return weighting.transform(_compute_sublinear_tf(documents), np.arange(len(documents)))

    def _compute_scores(self, texts: NgramInput) -> Array:
        return np.asarray(self.transform(texts) @ self.weights_[:-1] + self.weights_[-1])


def _compute_sublinear_tf(documents: EncodedNgrams) -> csr_array:
    counts = documents.build_matrix()
    return csr_array((1 + np.log(counts.data), counts.indices, counts.indptr), shape=counts.shape)


def make_baseline(name: str, lang: str) -> Any:
    return {"chance": DummyClassifier(), "delta": Delta(lang=lang), "char-svm": CharacterSVM()}[name]

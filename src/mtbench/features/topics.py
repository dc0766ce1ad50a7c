"""Topics over stop words (Suresh et al. 2011), by latent Dirichlet allocation.

Inference is collapsed variational Bayes of order zero (Asuncion et al. 2009). It approximates the collapsed
Gibbs sampler without sampling, and needs none of the digamma calls that slow the usual variational method.

The kernels do not use fastmath: its sums differ between processors, which fails leaderboard verification.
"""

from typing import Any, Self

import numpy as np
from numba import njit
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state

from mtbench.features.stylometry import EncodedStyle, StyleFeatures, Texts
from mtbench.text.sequences import Array
from mtcorpus.common.errors import UserError

_LEARNING_PASSES, _INFERENCE_PASSES = 60, 20


class StopWordTopics(TransformerMixin, BaseEstimator):
    """Transforms texts to topic proportions. Both priors are 1 / `topics`, as in scikit-learn."""

    def __init__(self, topics: int = 20, *, lang: str = "en", random_state: Any = None) -> None:
        self.topics = topics
        self.lang = lang
        self.random_state = random_state

    def encode(self, texts: Texts) -> EncodedStyle:
        return self._make_stop_word_features().encode(texts)

    def fit(self, texts: Texts, labels: object = None) -> Self:
        if not isinstance(self.topics, int | np.integer) or self.topics < 1:
            raise UserError(f"topics must be an integer of 1 or more, got {self.topics!r}.")
        encoded = self.encode(texts)
        self.stop_words_ = self._make_stop_word_features().fit(encoded)
        counts = self.stop_words_.transform(encoded).sorted_indices()
        generator = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        posteriors = generator.standard_exponential((counts.nnz, self.topics), np.float32)
        posteriors /= posteriors.sum(axis=1, keepdims=True)
        self.word_probabilities_ = _learn_topics(
            counts.indptr, counts.indices, counts.data, posteriors, counts.shape[1]
        )
        return self

    def transform(self, texts: Texts) -> Array:
        counts = self.stop_words_.transform(texts).sorted_indices()
        return np.asarray(_infer_topics(counts.indptr, counts.indices, counts.data, self.word_probabilities_))

    def _make_stop_word_features(self) -> StyleFeatures:
        return StyleFeatures(("function words",), lang=self.lang, rates=False)


@njit(cache=True, nogil=True, error_model="numpy")
def _learn_topics(starts: Array, words: Array, counts: Array, posteriors: Array, word_count: int) -> Array:
    """Return P(word | topic). Updates `posteriors`, the topic distribution of every entry, in place."""
    topics = posteriors.shape[1]
    prior = np.float32(1 / topics)
    text_counts = np.full((len(starts) - 1, topics), prior, np.float32)
    # Double precision, because these sums take millions of small corrections.
    word_counts, totals = np.full((word_count, topics), 1 / topics), np.full(topics, word_count / topics)
    for text in range(len(text_counts)):
        for entry in range(starts[text], starts[text + 1]):
            for topic in range(topics):
                amount = counts[entry] * posteriors[entry, topic]
                text_counts[text, topic] += amount
                word_counts[words[entry], topic] += amount
                totals[topic] += amount
    odds = np.empty(topics, np.float32)
    for _ in range(_LEARNING_PASSES):
        for text in range(len(text_counts)):
            for entry in range(starts[text], starts[text + 1]):
                word, total = words[entry], np.float32(0)
                for topic in range(topics):
                    current = posteriors[entry, topic]
                    word_total, topic_total = np.float32(word_counts[word, topic]), np.float32(totals[topic])
                    odds[topic] = (
                        (text_counts[text, topic] - current)
                        * (word_total - current)
                        / (topic_total - current)
                    )
                for topic in range(topics):  # A separate loop, so that the previous one is vectorised.
                    total += odds[topic]
                for topic in range(topics):
                    change = counts[entry] * (odds[topic] / total - posteriors[entry, topic])
                    posteriors[entry, topic] = odds[topic] / total
                    text_counts[text, topic] += change
                    word_counts[word, topic] += change
                    totals[topic] += change
    probabilities: Array = (word_counts / totals).astype(np.float32)
    return probabilities


@njit(cache=True, nogil=True, error_model="numpy")
def _infer_topics(starts: Array, words: Array, counts: Array, word_probabilities: Array) -> Array:
    """Return the topic proportions of every text, by expectation maximisation with fixed topics."""
    topics = word_probabilities.shape[1]
    mixtures = np.ones((len(starts) - 1, topics), np.float32)
    multipliers = np.empty(topics, np.float32)
    for text in range(len(mixtures)):
        for _ in range(_INFERENCE_PASSES):
            multipliers[:] = 0
            for entry in range(starts[text], starts[text + 1]):
                word, likelihood = words[entry], np.float32(0)
                for topic in range(topics):
                    likelihood += mixtures[text, topic] * word_probabilities[word, topic]
                for topic in range(topics):
                    multipliers[topic] += word_probabilities[word, topic] * (counts[entry] / likelihood)
            for topic in range(topics):
                mixtures[text, topic] = mixtures[text, topic] * multipliers[topic] + np.float32(1 / topics)
        mixtures[text] /= mixtures[text].sum()
    return mixtures

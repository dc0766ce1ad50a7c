"""Word, POS and word+POS n-grams with tf-idf, under Naive Bayes or a random forest.

Nishiyama (2017), Authorship Identification of Translation Algorithms, sections 3.1 and 3.4.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import MultinomialNB

from mtbench.features.documents import EncodedNgrams, NgramInput, encode_ngrams
from mtbench.features.tfidf import FrequencyLimits, Weighting, learn_weighting
from mtbench.text.function_words import function_words
from mtbench.text.ngrams import MAX_NGRAM_LENGTH
from mtbench.text.sequences import Array, Sequences
from mtbench.text.tokens import stems, tags, words
from mtcorpus.common.errors import UserError, suggest_name

FEATURES = ("word", "pos", "word-pos")
CLASSIFIERS = ("rf", "nb")
_DEFAULT_LIMITS, _LONG_DOCUMENT_LIMITS = FrequencyLimits(2, 0.97), FrequencyLimits(10, 0.5)


def get_thesis_frequency_limits(classifier: str, size: float, document_count: int) -> FrequencyLimits:
    """Return stricter limits for Naive Bayes at `size` 150, if `document_count` can satisfy them."""
    is_satisfiable = _LONG_DOCUMENT_LIMITS.max_share * document_count >= _LONG_DOCUMENT_LIMITS.min_count
    return _LONG_DOCUMENT_LIMITS if classifier == "nb" and size == 150 and is_satisfiable else _DEFAULT_LIMITS


def make_thesis_classifier(classifier: str, seed: int | None, threads: int = -1) -> Any:
    if classifier == "nb":
        return MultinomialNB()
    from mtbench.classifiers.forest import SparseForestClassifier

    return SparseForestClassifier(n_estimators=300, max_depth=90, random_state=seed, n_jobs=threads)


def validate_choice(parameter: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UserError(f"{parameter} cannot be '{value}'. {suggest_name(str(value), choices)}")


class NgramClassifier(ClassifierMixin, BaseEstimator):
    """Tf-idf n-gram classifier of Nishiyama (2017), for texts with one sentence per line.

    Args:
        features: `word` (stems), `pos` (tags) or `word-pos` (both, interleaved).
        classifier: `nb` (multinomial Naive Bayes) or `rf` (random forest).
        lang: The language code of the texts.
        ngram_range: The minimum and maximum n-gram length, in tokens.
        keep_stop_words: If false, stop words and their tags are removed.
        tagger: `""` for the default tagger of `lang`, `nltk`, or a file from `train-tagger`.
        random_state: The seed of the random forest.
    """

    def __init__(
        self,
        features: str = "word-pos",
        classifier: str = "nb",
        *,
        lang: str = "en",
        ngram_range: tuple[int, int] = (1, 3),
        keep_stop_words: bool = True,
        tagger: str = "",
        random_state: int | None = None,
    ) -> None:
        self.features = features
        self.classifier = classifier
        self.lang = lang
        self.ngram_range = ngram_range
        self.keep_stop_words = keep_stop_words
        self.tagger = tagger
        self.random_state = random_state

    @property
    def uses_tags(self) -> bool:
        return self.features != "word"

    def make_sequences(self, texts: Sequence[str]) -> Sequences:
        """Return stems, tags, or both interleaved. Stop words are removed after tagging."""
        views = []
        if self.features != "pos":
            views.append(stems(texts, self.lang))
        if self.uses_tags:
            views.append(tags(texts, self.lang, self.tagger))
        if not self.keep_stop_words:
            if not (stop_words := function_words(self.lang)):
                raise UserError(
                    f"There is no list of stop words for '{self.lang}'. Set keep_stop_words=true."
                )
            is_content_word = words(texts, self.lang).where(lambda word: word.lower() not in stop_words)
            views = [view.keep(is_content_word) for view in views]
        return views[0].interleave(views[1]) if len(views) == 2 else views[0]

    def encode(self, texts: NgramInput) -> EncodedNgrams:
        self._validate_settings()
        return encode_ngrams(texts, self.make_sequences, self.ngram_range)

    def _validate_settings(self) -> None:
        validate_choice("features", self.features, FEATURES)
        validate_choice("classifier", self.classifier, CLASSIFIERS)
        if not isinstance(self.keep_stop_words, bool):
            raise UserError(f"keep_stop_words must be true or false, got '{self.keep_stop_words}'.")
        match self.ngram_range:
            case (int(shortest), int(longest)) if 1 <= shortest <= longest <= MAX_NGRAM_LENGTH:
                return
        raise UserError(
            f"ngram_range must be two numbers from 1 to {MAX_NGRAM_LENGTH}, such as [1, 3], "
            f"got {self.ngram_range}."
        )

    def fit(self, texts: NgramInput, labels: Array) -> Self:
        """Fit on `texts` with one label per text in `labels`, and return self."""
        documents = self.encode(texts)
        counts, rows = documents.build_matrix(), np.arange(len(documents))
        size = float(np.median(np.diff(documents.sentences.indptr)))
        weighting = learn_weighting(
            counts, rows, get_thesis_frequency_limits(self.classifier, size, len(rows))
        )
        self.keys_, self.idf_ = documents.counts.keys[weighting.columns >= 0], weighting.idf
        self.model_ = make_thesis_classifier(self.classifier, self.random_state)
        self.classes_ = self.model_.fit(weighting.transform(counts, rows), labels).classes_
        return self

    def transform(self, texts: NgramInput) -> csr_array:
        """Return the tf-idf matrix of `texts`, with one column per entry of `keys_`."""
        documents = self.encode(texts)
        weighting = Weighting(documents.counts.find_columns(self.keys_), self.idf_)
        return weighting.transform(documents.build_matrix(), np.arange(len(documents)))

    def predict(self, texts: NgramInput) -> Array:
        """Return the predicted label of every text."""
        return np.asarray(self.model_.predict(self.transform(texts)))

    def predict_proba(self, texts: NgramInput) -> Array:
        """Return text-by-label probabilities, in the order of `classes_`."""
        return np.asarray(self.model_.predict_proba(self.transform(texts)))


def make_ngram_classifier(name: str, lang: str) -> NgramClassifier:
    features, _, classifier = name.rpartition("-")
    return NgramClassifier(features, classifier, lang=lang)

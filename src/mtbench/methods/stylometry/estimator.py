"""A feature set and a classifier, as one method."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.metaestimators import available_if

from mtbench.classifiers.naive_bayes import make_gaussian_nb
from mtbench.classifiers.svm import WekaSMO
from mtbench.features.stylometry import (
    FEATURE_SETS,
    EncodedStyle,
    StyleFeatures,
    Texts,
    filter_available_classes,
)
from mtbench.features.topics import StopWordTopics
from mtbench.methods.ngrams import make_thesis_classifier, validate_choice
from mtbench.text.sequences import Array

FEATURES = (*FEATURE_SETS, "topic")
CLASSIFIERS = ("nb", "rf", "svm")


class StylometryClassifier(ClassifierMixin, BaseEstimator):
    """The methods of Caliskan and Greenstadt (2012) and Suresh et al. (2011).

    Args:
        features: `translation-set`, `nine-features`, `writeprints` or `topic`.
        classifier: `nb`, `rf` or `svm`.
        lang: The language code of the texts.
        topics: The number of LDA topics; a parameter only if `features` is `topic`.
        tagger: `nltk` or a file from `train_tagger`, for the tags of `writeprints`. By default, only a
            shipped tagger is used.
        random_state: The seed of the topic model and the random forest.
        n_jobs: The number of random forest threads; -1 uses all cores.
    """

    def __init__(
        self,
        features: str = "translation-set",
        classifier: str = "svm",
        *,
        lang: str = "en",
        topics: int = 20,
        tagger: str = "",
        random_state: int | None = None,
        n_jobs: int = -1,
    ) -> None:
        self.features = features
        self.classifier = classifier
        self.lang = lang
        self.topics = topics
        self.tagger = tagger
        self.random_state = random_state
        self.n_jobs = n_jobs

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        is_used = {"topics": self.features == "topic", "tagger": self.features == "writeprints"}
        return {name: value for name, value in super().get_params(deep).items() if is_used.get(name, True)}

    @property
    def uses_tags(self) -> bool:
        classes = filter_available_classes(FEATURE_SETS.get(self.features, ()), self.lang, self.tagger)
        return any(name.startswith("tag") for name in classes)

    def make_features(self) -> StyleFeatures | StopWordTopics:
        """Return the unfitted feature extractor. Topic features do not depend on `classifier`."""
        validate_choice("features", self.features, FEATURES)
        validate_choice("classifier", self.classifier, CLASSIFIERS)
        if self.features == "topic":
            return StopWordTopics(self.topics, lang=self.lang, random_state=self.random_state)
        classes = filter_available_classes(FEATURE_SETS[self.features], self.lang, self.tagger)
        return StyleFeatures(classes, lang=self.lang, rates=self.classifier != "nb", tagger=self.tagger)

    def make_classifier(self) -> Any:
        """Return the unfitted classifier."""
        if self.classifier == "svm":
            return WekaSMO()
        if self.classifier == "rf":
            return make_thesis_classifier("rf", self.random_state, self.n_jobs)
        if self.features == "nine-features":  # These are not counts, and reading ease can be negative.
            return make_gaussian_nb()
        # Topic proportions sum to one, so a fitted class prior would dominate the likelihood.
        return MultinomialNB(fit_prior=self.features != "topic")

    def encode(self, texts: Texts) -> EncodedStyle:
        return self.make_features().encode(texts)

    def fit(self, texts: Texts, labels: Array) -> Self:
        self.model_ = make_pipeline(self.make_features(), self.make_classifier())
        self.classes_ = self.model_.fit(self.encode(texts), labels).classes_
        return self

    def predict(self, texts: Texts) -> Array:
        return np.asarray(self.model_.predict(texts))

    @available_if(lambda self: self.classifier != "svm")
    def predict_proba(self, texts: Texts) -> Array:
        return np.asarray(self.model_.predict_proba(texts))

    @available_if(lambda self: self.classifier == "svm")
    def decision_function(self, texts: Texts) -> Array:
        return np.asarray(self.model_.decision_function(texts))


def make(name: str, lang: str) -> StylometryClassifier:
    """Return the unfitted method `name`, of the form `FEATURES-CLASSIFIER`, for the language `lang`."""
    features, _, classifier = name.rpartition("-")
    return StylometryClassifier(features, classifier, lang=lang)

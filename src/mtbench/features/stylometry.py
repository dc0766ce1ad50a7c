"""Feature sets, as a transformer from texts to a sparse matrix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from mtbench.features.documents import EncodedTexts, index_sentences
from mtbench.features.events import EVENT_CLASSES, SentenceViews
from mtbench.features.measures import compute_measures
from mtbench.text.ngrams import NgramCounts
from mtbench.text.sequences import Array
from mtbench.text.tokens import has_shipped_tagger

#: Table I of Caliskan and Greenstadt (2012).
TRANSLATION_SET = (
    "characters per word",
    "character count",
    "function words",
    "letters",
    "punctuation",
    "special characters",
    "letter bigrams",
    "letter trigrams",
    "words",
    "word lengths",
)
#: Brennan and Greenstadt (2009).
NINE_FEATURES = (
    "unique words",
    "lexical density",
    "Gunning fog index",
    "character count",
    "letter count",
    "syllables per word",
    "sentence count",
    "sentence length",
    "Flesch reading ease",
)
#: The limited Writeprints set of JStylo (McDonald et al. 2012), without its list of English misspellings.
WRITEPRINTS = (
    *TRANSLATION_SET,
    *("share of letters", "share of digits", "share of capitals"),
    *("digits", "digit bigrams", "digit trigrams"),
    *("word bigrams", "word trigrams"),
    *("lexical density", "hapax legomena", "dis legomena", "Yule's K"),
    *("tags", "tag bigrams", "tag trigrams"),
)
FEATURE_SETS = {
    "translation-set": TRANSLATION_SET,
    "nine-features": NINE_FEATURES,
    "writeprints": WRITEPRINTS,
}


def filter_available_classes(classes: Iterable[str], lang: str, tagger: str = "") -> tuple[str, ...]:
    """Return the `classes` that support `lang`. POS tag classes need a shipped tagger or a named `tagger`.

    A tagger that the user installed does not count, because scores would then differ between machines.
    """
    return tuple(name for name in classes if not name.startswith("tag") or tagger or has_shipped_tagger(lang))


@dataclass(frozen=True)
class EncodedStyle(EncodedTexts):
    """Texts with all events counted, before feature selection."""

    #: Counts per distinct sentence, shared by documents of all sizes.
    events: dict[str, NgramCounts]
    #: Values per text.
    measures: dict[str, Array]

    def __getitem__(self, rows: Array) -> Self:
        measures = {name: values[rows] for name, values in self.measures.items()}
        return replace(self, sentences=self.sentences[rows], measures=measures)


Texts = Iterable[str] | EncodedStyle


class StyleFeatures(TransformerMixin, BaseEstimator):
    """Extracts the features of the named `classes`.

    Event counts are divided by the word or character count if `rates` is true. A class with a feature limit
    selects the most frequent training n-grams, or the least frequent if `select_rarest` is true.
    """

    def __init__(
        self,
        classes: Sequence[str] = TRANSLATION_SET,
        *,
        lang: str = "en",
        rates: bool = True,
        select_rarest: bool = False,
        tagger: str = "",
    ) -> None:
        self.classes = classes
        self.lang = lang
        self.rates = rates
        self.select_rarest = select_rarest
        self.tagger = tagger

    def encode(self, texts: Texts) -> EncodedStyle:
        if isinstance(texts, EncodedStyle):
            return texts
        matrix, distinct_sentences = index_sentences(texts)
        sentences = SentenceViews(distinct_sentences, self.lang, self.tagger)
        events = {
            name: EVENT_CLASSES[name].count_events(sentences)
            for name in {*self.classes, "words"} & EVENT_CLASSES.keys()
        }
        return EncodedStyle(matrix, events, compute_measures(matrix, sentences, events["words"].matrix))

    def fit(self, texts: Texts, labels: object = None) -> Self:
        encoded = self.encode(texts)
        sentence_counts = encoded.sentences.sum(axis=0, dtype=float)
        self.keys_ = {}
        for name in filter(EVENT_CLASSES.__contains__, self.classes):
            totals = sentence_counts @ encoded.events[name].matrix
            min_count, max_count = EVENT_CLASSES[name].count_range
            candidates = np.flatnonzero((min_count <= totals) & (totals <= max_count))
            ranked = candidates[
                np.argsort(totals[candidates] if self.select_rarest else -totals[candidates], kind="stable")
            ]
            self.keys_[name] = encoded.events[name].keys[np.sort(ranked[: EVENT_CLASSES[name].max_features])]
        widths = [len(self.keys_[name]) if name in EVENT_CLASSES else 1 for name in self.classes]
        self.column_classes_ = np.repeat(self.classes, widths)
        return self

    def transform(self, texts: Texts) -> sparse.csr_array:
        """Return the feature matrix, or one zero column if it is empty: classifiers reject zero columns."""
        encoded = self.encode(texts)
        blocks = [self._build_class_matrix(encoded, name) for name in self.classes]
        if not len(self.column_classes_):
            return sparse.csr_array((len(encoded), 1), dtype=np.float32)
        return sparse.hstack(blocks, format="csr", dtype=np.float32)

    def _build_class_matrix(self, encoded: EncodedStyle, name: str) -> sparse.csr_array:
        if name not in EVENT_CLASSES:
            return sparse.csr_array(encoded.measures[name][:, None])
        counts = encoded.sentences @ encoded.events[name].align(self.keys_[name])
        if self.rates:
            counts.data /= np.repeat(
                encoded.measures[EVENT_CLASSES[name].denominator], np.diff(counts.indptr)
            ).clip(min=1)
        return counts

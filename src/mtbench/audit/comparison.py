"""Measure a translation against each engine, relative to that engine's rivals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtbench.audit.matching import Matches
from mtbench.audit.ngram_table import DELETED, INSERTED, RETAINED, NgramTable
from mtbench.audit.phrases import PhrasedText

#: An output with a smaller fraction of the translation's tokens translates only a part of the source.
MIN_COMPLETE_LENGTH_RATIO = 0.7
#: Texts with a lower mean similarity are not translations of the same source into the same language.
MIN_RELATED_SIMILARITY = 0.2
#: Counts are scaled to this many words, so that features do not depend on the length of the text.
PAGE_WORDS = 250


@dataclass(frozen=True)
class Comparison:
    """A translation beside one engine's output. Arrays have one row per sentence of the translation."""

    suspect: PhrasedText
    matches: Matches
    #: The result of `compute_novelty`: repeated wording counts once.
    novelty: NDArray[Any]
    #: The result of `NgramTable.count_ngrams`.
    counts: NDArray[Any]

    @cached_property
    def lengths(self) -> NDArray[Any]:
        """Tokens per sentence, or 0 for a sentence that a partial output does not translate."""
        return compute_compared_lengths(self.suspect, self.matches)

    @property
    def word_count(self) -> float:
        """The number of compared words, without repetitions."""
        return max(float(self.lengths @ self.novelty) / self.suspect.tokens_per_word, 1.0)

    @property
    def sentence_edit_rates(self) -> NDArray[Any]:
        return np.asarray(self.matches.edit_counts / self._alignment_lengths)

    @property
    def edit_rate(self) -> float:
        return float(
            np.average(self.sentence_edit_rates, weights=self._alignment_lengths * (self.lengths > 0))
        )

    @property
    def identical_share(self) -> float:
        return float(np.mean(self.matches.edit_counts[self.lengths > 0] == 0))

    @cached_property
    def unique_counts(self) -> NDArray[Any]:
        """The number of trigrams that only this engine has."""
        return np.asarray(self.counts[:, -1, 0, DELETED] * self._multipliers + self.used_counts)

    @cached_property
    def used_counts(self) -> NDArray[Any]:
        """The number of trigrams that only this engine and the translation have."""
        return np.asarray(self.counts[:, -1, 0, RETAINED] * self._multipliers)

    @property
    def match_rate(self) -> float:
        return float(self.used_counts.sum() / max(self.unique_counts.sum(), 1))

    @cached_property
    def log_ratios(self) -> NDArray[Any]:
        """Four smoothed log ratios (rows) for each n-gram type (columns)."""
        counts = np.tensordot(self._multipliers * PAGE_WORDS / self.word_count, self.counts, 1)
        counts[1] += counts[0]
        unique, shared = counts[:, 0].T, counts[:, 1].T
        pairs = [
            (unique[RETAINED], unique[DELETED]),
            (shared[RETAINED], shared[DELETED]),
            # Another engine's deviations agree with the rivals more often than a post-editor's do.
            (shared[INSERTED], unique[INSERTED]),
            (unique[RETAINED] + unique[DELETED], shared[RETAINED] + shared[DELETED]),
        ]
        return np.array([np.log1p(numerator) - np.log1p(denominator) for numerator, denominator in pairs])

    def compute_features(self, rivals: Sequence["Comparison"]) -> NDArray[Any]:
        """Return the input of the linear models in model.json. Changing it requires a new fit."""
        weights = self.lengths * self.novelty + 1e-9
        similarities = self.matches.similarities
        nearest, rival_retention = np.zeros(len(weights)), np.zeros(self.log_ratios.shape[1])
        if rivals:
            nearest = np.max([rival.matches.similarities for rival in rivals], axis=0)
            rival_retention = np.max([rival.log_ratios[0] for rival in rivals], axis=0)
        columns = [similarities, similarities**2, self.matches.edit_counts == 0, nearest]
        mean, mean_square, identical_fraction, nearest_mean = np.array(columns) @ weights / weights.sum()
        deviation = np.sqrt(max(mean_square - mean**2, 0))
        sentence_words = self.lengths[self.lengths > 0].mean() / self.suspect.tokens_per_word
        # The factors give all features a similar range, and so a similar penalty in the fit.
        scalars = [5 * mean, 10 * deviation, 5 * identical_fraction, 5 * nearest_mean]
        # Clipped to the range of the development data: text without punctuation has very long sentences.
        log_length = np.log(np.clip(sentence_words, 8, 30))
        return np.concatenate([[1, log_length, *scalars], self.log_ratios.ravel(), rival_retention])

    @property
    def _multipliers(self) -> NDArray[Any]:
        return np.asarray(self.novelty * (self.lengths > 0))

    @property
    def _alignment_lengths(self) -> NDArray[Any]:
        return np.asarray(np.maximum(np.diff(self.suspect.starts), np.diff(self.matches.spans)[:, 0]))


def compare_engines(
    suspect: PhrasedText,
    matches: Sequence[Matches],
    novelty: NDArray[Any],
    table: NgramTable,
    rivals: dict[int, list[int]],
) -> dict[int, tuple[Comparison, NDArray[Any]]]:
    """Return the comparison and feature vector for each key of `rivals`. Engines are indices of `matches`."""
    comparisons = {
        engine: Comparison(suspect, matches[engine], novelty, table.count_ngrams(engine, indices))
        for engine, indices in rivals.items()
    }
    return {
        engine: (comparison, comparison.compute_features([comparisons[rival] for rival in rivals[engine]]))
        for engine, comparison in comparisons.items()
    }


def is_complete(suspect: PhrasedText, matches: Matches) -> bool:
    return len(matches.output.tokens) >= MIN_COMPLETE_LENGTH_RATIO * suspect.distinct_token_count


def is_related(suspect: PhrasedText, matches: Matches) -> bool:
    lengths = compute_compared_lengths(suspect, matches)
    return bool(np.average(matches.similarities, weights=lengths) >= MIN_RELATED_SIMILARITY)


def compute_compared_lengths(suspect: PhrasedText, matches: Matches) -> NDArray[Any]:
    """Return the tokens per sentence, or 0 where a partial output has no translation of the sentence."""
    lengths = np.diff(suspect.starts)
    if is_complete(suspect, matches):
        return lengths
    # The output covers the contiguous sentences, of about its own length, with the most tokens in common.
    common_counts = np.r_[0, np.cumsum(lengths * matches.similarities)]
    ends = np.searchsorted(suspect.starts, suspect.starts[:-1] + len(matches.output.tokens), side="right") - 1
    ends = np.maximum(ends, np.arange(len(lengths)) + 1)
    start = int(np.argmax(common_counts[ends] - common_counts[:-1]))
    indices = np.arange(len(lengths))
    return np.asarray(lengths * ((start <= indices) & (indices < ends[start])))

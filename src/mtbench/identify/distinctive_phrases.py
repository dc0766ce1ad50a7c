"""Distinctive phrases: word n-grams that one label uses far more often than the others."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from mtbench.features.key_table import find_columns
from mtbench.features.views import VIEWS, WORDS, add_view_to_keys
from mtbench.methods.fingerprint.scorer import Scorer
from mtbench.text.ngrams import NgramCounts, count_ngrams
from mtbench.text.sequences import Array, Sequences, StringIndex, compute_offsets

_MAX_PHRASES_PER_LABEL = 500
_MIN_RATE_RATIO = 1.6
# Standard deviations above the count expected if all labels used the phrase at the same rate.
_MIN_Z_SCORE = 2.2
# A phrase confined to fewer groups reflects the topic rather than the label.
_MIN_GROUPS = 3
# The surface forms of normalised tokens. `` and '' are the English tokeniser's double quotes.
_QUOTE_PATTERN = "[\"'`´ʼ‘-‟′″«»‹›「-』]+"
_TOKEN_PATTERNS = {"-": "[-‐-―−─]+", ".": "[.。．]", ",": "[,、，]", "!": "[!！]", "?": "[?？]"}
_TOKEN_PATTERNS |= dict.fromkeys(("'", "``", "''"), _QUOTE_PATTERN)
# Latin, Greek, Cyrillic, Hebrew and Arabic letters. A phrase in these scripts ends at a word boundary.
_SPACED_LETTER = "[0-9A-Za-zÀ-ÖØ-öø-\u06ff]"

Tokens = tuple[str, ...]


@dataclass(frozen=True)
class DistinctivePhrase:
    """A distinctive phrase of one label. The field names are keys of `model.json`."""

    label: str
    phrase: str
    tokens: Tokens
    #: Occurrences per 10,000 tokens, at most one per sentence: for this label, and for all others.
    rate: float
    others_rate: float
    #: The log ratio of the two rates, smoothed for rare phrases.
    weight: float

    def __hash__(self) -> int:
        # Strings cache their hash. The default would hash all fields for every match in every text.
        return hash(self.phrase)


def learn_distinctive_phrases(
    tokens: Sequences, sentences: Array, labels: Array, group_ids: Array, scorer: Scorer
) -> Iterator[DistinctivePhrase]:
    """Yield every label's phrases by descending z-score, if their weight in `scorer` is positive.

    `sentences` has the original sentence of every text of `tokens`.
    """
    ngrams = _count_word_ngrams(tokens)
    present, lengths = ngrams.matrix.sign(), np.diff(tokens.token_offsets)
    totals = present.sum(axis=0)
    is_favoured = scorer.get_weights(add_view_to_keys(WORDS, ngrams.keys)) > 0
    examples = sentences[np.searchsorted(tokens.token_offsets, ngrams.positions, side="right") - 1]
    # An apostrophe is a token of its own, which makes fragments such as "don" and "t".
    is_apostrophe = np.r_[False, tokens.where("'".__eq__), False]
    is_whole = ~is_apostrophe[ngrams.positions] & ~is_apostrophe[ngrams.positions + ngrams.lengths + 1]
    is_whole &= ~is_apostrophe[ngrams.positions + ngrams.lengths]

    for index, label in enumerate(np.unique(labels)):
        rows = np.flatnonzero(labels == label)
        groups = np.unique(group_ids[rows], return_inverse=True)[1]
        group_counts = (
            csr_array((np.ones(len(rows)), (groups, rows)), (groups.max() + 1, len(labels))) @ present
        )
        is_widespread = group_counts.sign().sum(axis=0) >= min(_MIN_GROUPS, group_counts.shape[0])
        counts = group_counts.sum(axis=0)
        label_length, others_length = lengths[rows].sum(), np.delete(lengths, rows).sum()
        share, others_rates = label_length / lengths.sum(), (totals - counts) / others_length
        ratios = (counts + 1) / (others_rates * label_length + 1)
        z_scores = (counts - share * totals) / np.sqrt(share * (1 - share) * (totals + 5))
        is_distinctive = (z_scores >= _MIN_Z_SCORE) & (ratios >= _MIN_RATE_RATIO)
        candidates = np.flatnonzero(is_distinctive & is_widespread & is_whole & is_favoured[:, index])
        ranked = candidates[np.lexsort((-ngrams.lengths[candidates], -z_scores[candidates]))][
            :_MAX_PHRASES_PER_LABEL
        ]
        columns = {tuple(ngrams.spell(column, tokens)): column for column in ranked}
        phrases: dict[str, DistinctivePhrase] = {}
        for phrase in _drop_redundant_phrases({phrase: counts[column] for phrase, column in columns.items()}):
            column = columns[phrase]
            surface_form = _find_surface_form(phrase, examples[column])
            statistics = (
                1e4 * counts[column] / label_length,
                1e4 * others_rates[column],
                np.log(ratios[column]),
            )
            phrases.setdefault(
                surface_form, DistinctivePhrase(label, surface_form, phrase, *map(float, statistics))
            )
        yield from phrases.values()


class PhraseIndex:
    """Finds a model's distinctive phrases among the n-gram columns of its scorer."""

    def __init__(self, phrases: Iterable[DistinctivePhrase], scorer: Scorer) -> None:
        self.phrases = sorted(phrases, key=lambda phrase: phrase.tokens)
        self._weights = np.array([phrase.weight for phrase in self.phrases])
        symbols = StringIndex()
        ids = symbols.add_all(token for phrase in self.phrases for token in phrase.tokens)
        offsets = compute_offsets(len(phrase.tokens) for phrase in self.phrases)
        counts = _count_word_ngrams(Sequences(ids, symbols.names, offsets, np.arange(len(offsets))))
        # Keys are ordered by n-gram length, so the highest key of a row is the whole phrase.
        keys = counts.keys[np.maximum.reduceat(counts.matrix.indices, counts.matrix.indptr[:-1])]
        # Several labels can have the same phrase, which then has one slot.
        columns, self._slots = np.unique(
            find_columns(scorer.key_table, add_view_to_keys(WORDS, keys)), return_inverse=True
        )
        #: The slot of every scorer column, or -1. The last element serves column -1, an unknown n-gram.
        self.slot_by_column = np.full(len(scorer.keys) + 1, -1, np.int32)
        self.slot_by_column[columns] = np.arange(len(columns))
        self.slot_by_column[-1] = -1

    def expand_slots(self, counts: Array, slots: Array, offsets: Array) -> csr_array:
        """Return a passage-by-phrase matrix, given the `counts` of `slots` between passage `offsets`."""
        matrix = csr_array((counts, slots, offsets), shape=(len(offsets) - 1, len(self.phrases)))
        matrix.sum_duplicates()
        return matrix[:, self._slots]

    def rank_matches(self, matches: csr_array, row: int) -> dict[DistinctivePhrase, int]:
        """Return the counts by phrase in `row` of `matches`, the strongest first."""
        entries = slice(matches.indptr[row], matches.indptr[row + 1])
        indices, counts = matches.indices[entries], matches.data[entries]
        order = np.lexsort((indices, -self._weights[indices] * np.sqrt(counts)))
        phrases = map(self.phrases.__getitem__, indices[order].tolist())
        return dict(zip(phrases, counts[order].tolist(), strict=True))


def _count_word_ngrams(tokens: Sequences) -> NgramCounts:
    return count_ngrams(tokens, 1, VIEWS[WORDS].max_length)


def make_phrase_pattern(phrase: Tokens) -> str:
    """Return a regular expression for `phrase` in text with any typography."""
    pattern = r"\s*".join(_TOKEN_PATTERNS.get(token) or re.escape(token) for token in phrase)
    prefix = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, phrase[0]) else ""
    suffix = f"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, phrase[-1][-1]) else ""
    return f"{prefix}{pattern}{suffix}"


def _find_surface_form(phrase: Tokens, sentence: str) -> str:
    # Compiling a pattern for every phrase would take longer than finding the phrases.
    if (spaced := " ".join(phrase)) in sentence:
        return spaced
    match = re.search(make_phrase_pattern(phrase), sentence)
    return match[0] if match else spaced


def _drop_redundant_phrases(counts: Mapping[Tokens, float]) -> Iterator[Tokens]:
    """Skip phrases covered by a stronger one: "order to" after "in order to", "but I" after "but"."""
    selected: set[Tokens] = set()
    superphrase_counts: dict[Tokens, float] = {}
    for phrase, count in counts.items():
        subphrases = [phrase[start:end] for start, end in combinations(range(len(phrase) + 1), 2)]
        if selected.isdisjoint(subphrases) and superphrase_counts.get(phrase, 0) < count / 2:
            selected.add(phrase)
            superphrase_counts |= {
                subphrase: max(count, superphrase_counts.get(subphrase, 0)) for subphrase in subphrases
            }
            yield phrase

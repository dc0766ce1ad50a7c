"""Split a corpus into passages that are aligned across translations, and assign them to folds."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mtbench.corpus import Corpus
from mtbench.features.events import SentenceViews
from mtbench.folds import assign_stratified_folds, find_multi_work_authors
from mtbench.samples import Samples
from mtbench.text.sequences import Array
from mtcorpus.common.errors import UserError
from mtcorpus.text.languages import get_base_language
from mtcorpus.text.sentences import split_sentences

DEFAULT_CHUNK_WORDS, PAPER_FOLD_COUNT = 500, 10
#: The column of the untranslated text. No engine can have this name.
ORIGINAL = "source"
_NON_ASCII_PATTERN = re.compile(r"[^\x20-\x7e\n]")


class Passage(NamedTuple):
    rows: list[int]
    author: str
    #: The index of the work or block. All passages of a unit are in the same fold.
    unit: int


@dataclass(frozen=True)
class Passages:
    #: The lines of each engine and, after a round trip, of the original. None for a dropped line.
    lines: Mapping[str, Sequence[str | None]]
    passages: list[Passage]
    #: Each unit's fold.
    folds: Array
    lang: str

    @property
    def authors(self) -> list[str]:
        """The authors with at least two units."""
        return sorted(find_multi_work_authors((passage.author, passage.unit) for passage in self.passages))

    def make_chunks(self, versions: Sequence[str], *, by_author: bool) -> Samples:
        """Return one sample per passage and version, labelled by author or by version and grouped by unit.

        Unless `by_author`, a line missing from any version is removed from all: a gap would leak the label.
        """
        records, authors = [], set(self.authors)
        for version in versions:
            required = [self.lines[name] for name in ([version] if by_author else versions)]
            for rows, author, unit in self.passages:
                complete_rows = [row for row in rows if all(lines[row] for lines in required)]
                if complete_rows and (author in authors or not by_author):
                    text = "\n".join(self.lines[version][row] or "" for row in complete_rows)
                    records.append((self._normalize_text(text), version, author, unit))
        texts, engines, chunk_authors, units = np.array(records, object).reshape(-1, 4).T
        ids, units = np.arange(len(texts)), units.astype(int)
        labels, splits = chunk_authors if by_author else engines, np.full(len(texts), "")
        return Samples(ids, texts, labels, engines, chunk_authors, units, units, self.folds[units], splits)

    def _normalize_text(self, text: str) -> str:
        sentences = "\n".join(split_sentences(text, self.lang))
        # The paper strips non-ASCII characters, which would delete letters in other languages.
        return _NON_ASCII_PATTERN.sub("", sentences) if get_base_language(self.lang) == "en" else sentences


def split_passages(corpus: Corpus, words: int = DEFAULT_CHUNK_WORDS) -> Passages:
    if words < 1:
        raise UserError(f"words must be positive, got {words}. The default is {DEFAULT_CHUNK_WORDS}.")
    table, lang = corpus.parallel().to_pydict(), corpus.pair.target
    lines = {engine: table[engine] for engine in corpus.engines}
    if get_base_language(corpus.pair.source) == get_base_language(lang) and any(table[ORIGINAL]):
        lines[ORIGINAL] = table[ORIGINAL]
    lengths = _count_mean_words([lines[ORIGINAL]] if ORIGINAL in lines else list(lines.values()), lang)

    # Keep a repeated sentence only in its first group, so that it cannot leak across folds.
    groups: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    group_by_source: dict[str, str] = {}
    for row, (source, (author, group)) in enumerate(
        zip(table[ORIGINAL], _get_author_groups(table), strict=True)
    ):
        if not source or group_by_source.setdefault(source, group) == group:
            groups[author][group].append(row)

    units = [
        (author, rows)
        for author, author_groups in groups.items()
        for rows in _merge_short_groups(list(author_groups.values()), lengths, words)
    ]
    if len(units) < 3:
        raise UserError(
            f"'{corpus.name}' is too small for chunks of {words} words from three different works or blocks. "
            "Use a larger corpus, or fewer --words."
        )
    passages = [
        Passage(part, author, unit)
        for unit, (author, rows) in enumerate(units)
        for part in _split_evenly(rows, lengths, words)
    ]
    return Passages(
        lines,
        passages,
        assign_stratified_folds(np.array([author for author, _ in units]), PAPER_FOLD_COUNT),
        lang,
    )


def _get_author_groups(table: Mapping[str, list[str]]) -> Iterator[tuple[str, str]]:
    """Yield (author, work) for each line, or ("", block) where authorship attribution is impossible."""
    candidates = find_multi_work_authors(zip(table["author"], table["work"], strict=True))
    for author, work, group in zip(table["author"], table["work"], table["group"], strict=True):
        # Blocks of one work share its topic, which would leak the author.
        yield (author, work) if author in candidates and len(candidates) > 1 else ("", group)


def _count_mean_words(versions: list[list[str | None]], lang: str) -> Array:
    """Return the mean word count of each line over its versions."""
    counts = np.array(
        [
            np.diff(SentenceViews([line or "" for line in lines], lang).words.token_offsets)
            for lines in versions
        ]
    )
    return np.asarray(counts.sum(axis=0) / np.count_nonzero(counts, axis=0).clip(min=1))


def _merge_short_groups(groups: list[list[int]], lengths: Array, words: int) -> list[list[int]]:
    """Merge an author's consecutive works or blocks until each unit is long enough for a chunk."""
    units: list[list[int]] = []
    pending: list[int] = []
    for rows in groups:
        pending += rows
        if lengths[pending].sum() >= 0.75 * words:
            units.append(pending)
            pending = []
    if lengths[pending].sum() >= 0.5 * words:
        units.append(pending)
    elif units:
        units[-1] += pending
    return units


def _split_evenly(rows: list[int], lengths: Array, words: int) -> list[list[int]]:
    ends = np.cumsum(lengths[rows])
    count = max(1, round(ends[-1] / words))
    cuts = np.searchsorted(ends - lengths[rows] / 2, np.arange(1, count) * ends[-1] / count)
    return [part.tolist() for part in np.split(np.array(rows), cuts) if len(part)]

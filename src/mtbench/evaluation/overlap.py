"""Find the groups of a training corpus that have the same content as a test corpus."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from mtbench.corpus import Corpus, Label

# In characters. Shorter translations, such as "Thank you.", can be identical by coincidence.
_MIN_DUPLICATE_LENGTH = 30
# Near-duplicates have this idf-weighted cosine similarity, from this many shared rare terms.
_MIN_SIMILARITY, _MIN_SHARED_TERM_COUNT = 0.55, 6
# A rare term occurs in at most this share of the lines. The count keeps the search linear in the corpus size.
_MAX_TERM_LINE_SHARE, _MAX_TERM_LINE_COUNT = 0.025, 100
# Shared content comes in passages, so the lines around a near-duplicate pair are paired too.
_NEIGHBOUR_OFFSETS = range(-2, 3)
_BATCH_LINES = 5000
# A term is a word or, in scripts without spaces, a pair of characters.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff"
_TERM = re.compile(f"[^\\W{_UNSPACED}]+|[{_UNSPACED}]{{2}}")
_UNSPACED_PAIR = re.compile(f"(?=([{_UNSPACED}]{{2}}))")


def find_overlapping_groups(train: Corpus, test: Corpus, label: Label) -> dict[int, set[str]]:
    """Return, by fold of `test`, the groups of `train` that share a sentence with that fold."""
    test_lines, train_lines = test.source_lines, train.source_lines
    folds = test_lines.folds.tolist()
    if label == "author":
        folds = list(map(test.fold_by_work.get, test_lines.works, folds))
    groups = train_lines.works if label == "author" else train_lines.groups
    with_outputs = not (any(test_lines.texts) and any(train_lines.texts)) or train.pair != test.pair
    folds_by_text, overlap = defaultdict(set), defaultdict(set)
    for row, text in _iter_texts(test, with_outputs):
        folds_by_text[text].add(folds[row])
    for row, text in _iter_texts(train, with_outputs):
        for fold in folds_by_text.get(text, ()):
            overlap[fold].add(groups[row])
    for row, test_row in find_near_duplicates(_get_translations(train), _get_translations(test)):
        is_identical = train_lines.texts[row] == test_lines.texts[test_row] != ""
        for offset in () if is_identical else _NEIGHBOUR_OFFSETS:
            if 0 <= row + offset < len(groups) and 0 <= test_row + offset < len(folds):
                overlap[folds[test_row + offset]].add(groups[row + offset])
    return dict(overlap)


def find_near_duplicates(first: Sequence[str], second: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the index pairs of lines that are probably translations of the same content."""
    weights = _compute_term_weights([*first, *second])
    first_weights, second_weights = weights[: len(first)], weights[len(first) :].T.tocsr()
    for start in range(0, len(first), _BATCH_LINES):
        batch = first_weights[start : start + _BATCH_LINES]
        rows, columns = (batch @ second_weights >= _MIN_SIMILARITY).nonzero()
        shared_counts = np.diff((batch[rows] * weights[len(first) + columns]).indptr)
        is_duplicate = shared_counts >= _MIN_SHARED_TERM_COUNT
        yield from zip((start + rows[is_duplicate]).tolist(), columns[is_duplicate].tolist(), strict=True)


def _compute_term_weights(lines: Sequence[str]) -> csr_array:
    """Return a unit vector of idf weights per line, from which the frequent terms are then removed."""
    vocabulary: dict[str, int] = {}
    term_ids = [
        [vocabulary.setdefault(term, len(vocabulary)) for term in _find_terms(line)] for line in lines
    ]
    rows = np.repeat(np.arange(len(lines)), [len(ids) for ids in term_ids])
    columns = np.fromiter(chain.from_iterable(term_ids), dtype=int)
    line_counts = np.bincount(columns)[columns]
    idf = np.log((len(lines) + 1) / line_counts)
    weights = idf / np.sqrt(np.bincount(rows, idf**2))[rows]
    is_rare = line_counts <= min(2 + _MAX_TERM_LINE_SHARE * len(lines), _MAX_TERM_LINE_COUNT)
    return csr_array(
        (weights[is_rare], (rows[is_rare], columns[is_rare])), shape=(len(lines), len(vocabulary))
    )


def _find_terms(line: str) -> dict[str, None]:
    return dict.fromkeys(
        _TERM.findall(line.lower()) + ([] if line.isascii() else _UNSPACED_PAIR.findall(line))
    )


def _get_translations(corpus: Corpus) -> list[str]:
    """Return one translation per line: that of the first engine that has one."""
    rows = zip(*map(corpus.get_translations, corpus.engines), strict=True)
    return [next(filter(None, row), "") for row in rows]


def _iter_texts(corpus: Corpus, with_outputs: bool) -> Iterator[tuple[int, str]]:
    """Yield (row, text) per source sentence and, if `with_outputs`, per long translation."""
    yield from ((row, text) for row, text in enumerate(corpus.source_lines.texts) if text)
    for engine in corpus.engines if with_outputs else ():
        rows = enumerate(corpus.get_translations(engine))
        yield from ((row, text) for row, text in rows if text and len(text) >= _MIN_DUPLICATE_LENGTH)

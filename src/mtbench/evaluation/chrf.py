"""Corpus-level chrF (Popović 2015) for all pairs of engines.

The scores equal sacreBLEU's default chrF2. sacreBLEU counts n-grams in Python once per pair of systems; here
they are counted once per engine, in arrays.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtbench.corpus import CorpusLike, load_corpus
from mtcorpus.common.errors import UserError
from mtcorpus.dataset.manifest import SOURCE_LABEL

MAX_LINE_COUNT = 10_000
_MAX_ORDER, _BETA = 6, 2
_BATCH_LINES = 64
_CODE_POINT_COUNT = 0x110000


class ChrfMatrix(NamedTuple):
    """chrF for each pair of engines.

    Attributes:
        engines: The labels of the rows and columns.
        scores: From 0 to 100, with a row per hypothesis and a column per reference.
        line_count: The number of source lines compared.
    """

    engines: list[str]
    scores: NDArray[Any]
    line_count: int


def compute_chrf(corpus: CorpusLike, engines: Sequence[str] = ()) -> ChrfMatrix:
    """Compute chrF between engines, on the source lines that all of them translated.

    Args:
        corpus: A dataset directory, Hub id, recipe or loaded corpus. Of more than 10,000 lines, 10,000
            evenly spaced ones are used.
        engines: Engine labels, or "source" for the untranslated text. Default: all engines, human
            references included.

    Returns:
        The score of each engine against each other engine as the reference.

    Raises:
        UserError: An engine is unknown, or no line has a translation by all `engines`.
    """
    loaded = load_corpus(corpus)
    names = list(engines or loaded.engines)
    loaded.check_engines(name for name in names if name != SOURCE_LABEL)
    rows: list[Any] = [row for row in zip(*map(loaded.get_translations, names), strict=True) if all(row)]
    if not rows:
        raise UserError(f"No line of '{loaded.name}' has a translation by each of {', '.join(names)}.")
    indices = np.linspace(0, len(rows) - 1, min(len(rows), MAX_LINE_COUNT)).round().astype(int)
    return ChrfMatrix(names, compute_chrf_scores([rows[index] for index in indices]), len(indices))


def compute_chrf_scores(rows: Sequence[Sequence[str]]) -> NDArray[Any]:
    """Return chrF by hypothesis and reference. `rows` has a row per line and a column per engine."""
    batches = (rows[start : start + _BATCH_LINES] for start in range(0, len(rows), _BATCH_LINES))
    hypothesis_counts, reference_counts, match_counts = np.sum(list(map(_count_ngrams, batches)), axis=0)
    # An order with no n-grams on either side is left out of the means.
    order_counts = ((hypothesis_counts > 0) & (reference_counts > 0)).sum(axis=0).clip(min=1)
    precision = (match_counts / hypothesis_counts.clip(min=1)).sum(axis=0) / order_counts
    recall = (match_counts / reference_counts.clip(min=1)).sum(axis=0) / order_counts
    return np.asarray(
        100 * (1 + _BETA**2) * precision * recall / (_BETA**2 * precision + recall).clip(min=1e-16)
    )


def _count_ngrams(rows: Sequence[Sequence[str]]) -> NDArray[Any]:
    """Return the hypothesis, reference and match counts, each indexed by order, hypothesis and reference."""
    engine_count = len(rows[0])
    texts = ["".join(text.split()) for row in rows for text in row]
    lengths = np.array([len(text) for text in texts])
    code_points = np.frombuffer("".join(texts).encode("utf-32-le"), dtype="<u4")
    # An n-gram's id starts as its line's index, so that n-grams match only within a line.
    ngram_ids, engines = np.divmod(np.repeat(np.arange(len(texts)), lengths), engine_count)
    starts, stops = np.arange(len(code_points)), np.repeat(lengths.cumsum(), lengths)
    totals = np.zeros((3, _MAX_ORDER, engine_count, engine_count), dtype=np.int64)
    for offset in range(_MAX_ORDER):
        is_complete = starts + offset < stops[starts]
        starts = starts[is_complete]
        keys = ngram_ids[is_complete] * _CODE_POINT_COUNT + code_points[starts + offset]
        unique_keys, ngram_ids = np.unique(keys, return_inverse=True)
        cells, cell_count = engines[starts] * len(unique_keys) + ngram_ids, engine_count * len(unique_keys)
        counts = np.bincount(cells, minlength=cell_count).astype(np.int32).reshape(engine_count, -1)
        line_counts = (lengths - offset).clip(min=0).reshape(-1, engine_count)
        # sacreBLEU ignores a hypothesis's n-grams where the reference is shorter than n.
        totals[0, offset] = line_counts.T @ (line_counts > 0)
        totals[1, offset] = line_counts.sum(axis=0)
        totals[2, offset] = [np.minimum(engine_counts, counts).sum(axis=1) for engine_counts in counts]
    return totals

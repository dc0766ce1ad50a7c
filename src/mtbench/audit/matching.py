"""Find the part of an engine's output that corresponds to each sentence of a translation.

`mtcorpus.align_translation` is monotonic, whereas an audited translation may move sentences.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq, Levenshtein

from mtbench.audit.phrases import PhrasedText

#: Cost, in tokens, of a span boundary inside an engine's sentence. A longer exact match is exempt.
_CUT_PENALTY = 4
#: An anchor may be this many tokens, plus half the sentence length, from the median anchor's diagonal.
_MAX_ANCHOR_SHIFT = 5


@dataclass(frozen=True)
class Matches:
    """An engine's output, with one row per sentence of the translation in each array."""

    output: PhrasedText
    #: The (start, end) token range of the counterpart in `output`.
    spans: NDArray[Any]
    #: Levenshtein distance in tokens.
    edit_counts: NDArray[Any]
    #: Length of the longest common subsequence, divided by the mean length of both token sequences.
    similarities: NDArray[Any]


def match_sentences(suspect: PhrasedText, output: PhrasedText) -> Matches:
    """Return the most similar span of `output`, which must not be empty, for each sentence of `suspect`."""
    boundaries = output.starts.tolist()
    boundary_set = set(boundaries)
    whole_sentences = {tuple(output.tokens[start:end]): (start, end) for start, end in output.spans.tolist()}
    spans, edit_counts, similarities, previous_end = [], [], [], 0
    for (first, last), anchors in zip(suspect.spans.tolist(), _iterate_anchors(suspect, output), strict=True):
        tokens = suspect.tokens[first:last]
        best_span, best_score, similarity = (previous_end, previous_end + len(tokens)), -1.0, 1.0
        if output.tokens[slice(*best_span)] != tokens or not boundary_set.issuperset(best_span):
            if identical_span := whole_sentences.get(tuple(tokens)):
                best_span = identical_span
            else:
                for start, end in _list_spans(anchors, previous_end, len(tokens), boundaries):
                    common_count = 2 * LCSseq.similarity(tokens, output.tokens[start:end])
                    cut_count = (start not in boundary_set) + (end not in boundary_set)
                    total_count = len(tokens) + end - start
                    if common_count == total_count and len(tokens) > _CUT_PENALTY:
                        cut_count = 0
                    if (score := common_count / (total_count + _CUT_PENALTY * cut_count)) > best_score:
                        best_span, best_score, similarity = (start, end), score, common_count / total_count
        previous_end = best_span[1]
        spans.append(best_span)
        edit_counts.append(Levenshtein.distance(tokens, output.tokens[slice(*best_span)]))
        similarities.append(similarity)
    return Matches(output, np.array(spans).reshape(-1, 2), np.array(edit_counts), np.array(similarities))


def _iterate_anchors(suspect: PhrasedText, output: PhrasedText) -> Iterator[list[tuple[int, int]]]:
    """Yield per sentence the (offset in the sentence, position in `output`) of n-grams unique in `output`."""
    targets = np.full(len(suspect.tokens), -1)
    for suspect_ngrams, output_ngrams in zip(suspect.ngrams, output.ngrams, strict=True):
        keys, positions, counts = np.unique(output_ngrams, return_index=True, return_counts=True)
        if len(keys):
            indices = np.searchsorted(keys, suspect_ngrams).clip(max=len(keys) - 1)
            is_anchor = (keys[indices] == suspect_ngrams) & (counts[indices] == 1)
            targets[np.flatnonzero(is_anchor)] = positions[indices[is_anchor]]
    for start, end in suspect.spans.tolist():
        yield [(offset, target) for offset, target in enumerate(targets[start:end].tolist()) if target >= 0]


def _list_spans(
    anchors: list[tuple[int, int]], previous_end: int, length: int, boundaries: list[int]
) -> list[tuple[int, int]]:
    """Return plausible spans for `length` tokens: after the previous span, and around the anchors."""
    token_count = boundaries[-1]
    spans = [(previous_end, end) for end in _list_nearest_boundaries(previous_end + length, boundaries)]
    spans.append((previous_end, min(previous_end + length, token_count)))
    if anchors:
        diagonal = sorted(target - offset for offset, target in anchors)[len(anchors) // 2]
        max_shift = _MAX_ANCHOR_SHIFT + length // 2
        diagonals = [target - offset for offset, target in anchors]
        diagonals = [value for value in diagonals if abs(value - diagonal) <= max_shift]
        start, end = max(diagonals[0], 0), min(diagonals[-1] + length, token_count)
        starts, ends = ([*_list_nearest_boundaries(edge, boundaries), edge] for edge in (start, end))
        spans += product(starts, ends)
    return [span for span in dict.fromkeys(spans) if span[0] < span[1]] or [(token_count, token_count)]


def _list_nearest_boundaries(position: int, boundaries: list[int]) -> list[int]:
    return boundaries[max(bisect_right(boundaries, position) - 1, 0) : bisect_left(boundaries, position) + 1]

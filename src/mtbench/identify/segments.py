"""Segments: the typography-blind units that a model is trained on and scores."""

import re
from collections.abc import Sequence

import numpy as np

from mtbench.text.sequences import Array
from mtbench.text.typography import normalise_typography

# A terminator, except after an initial, with the quotes and brackets that follow it, before a letter that
# is not lower-case ASCII. At the end of a line, only a terminator with quotes or brackets needs a match.
_BOUNDARY = re.compile(r"([.!?]) (?<!\b[A-Z] \. )(?:(?:['()] )*(?=[^\W\d_a-z])|(?:['()] )*['()](?=\n))")
_SEGMENT_SEPARATOR = "\r"
_OPENERS = re.compile(r"\n(?:['(] )+")
# Normalisation makes several copies of a chunk, which stay in the CPU cache at this size.
_CHUNK_SENTENCES = 500


def split_segments(sentences: Sequence[str]) -> tuple[list[str], Array]:
    """Return the normalised segments of `sentences`, and the index of every segment's sentence.

    Sentence splitters treat straight and curly quotes differently, and a corpus line can be a paragraph.
    Splitting at every terminator, and dropping the quotes at each boundary, gives the same segments for all.
    """
    segments, counts = [], []
    for start in range(0, len(sentences), _CHUNK_SENTENCES):
        text = _mark_boundaries(sentences[start : start + _CHUNK_SENTENCES])
        segments += text.replace(_SEGMENT_SEPARATOR, "\n").split("\n")
        counts += [line.count(_SEGMENT_SEPARATOR) + 1 for line in text.split("\n")]
    return segments, np.repeat(np.arange(len(counts)), counts)


def _mark_boundaries(sentences: Sequence[str]) -> str:
    """Return a line of normalised text per sentence, with `_SEGMENT_SEPARATOR` between its segments."""
    text = "\n".join(sentences)
    if text.count("\n") >= len(sentences):
        text = "\n".join(sentence.replace("\n", " ") for sentence in sentences)
    text = _OPENERS.sub("\n", f"\n{normalise_typography(text)}\n")
    return _BOUNDARY.sub(lambda match: match[1] + _SEGMENT_SEPARATOR, text).replace("\r\n", "\n")[1:-1]

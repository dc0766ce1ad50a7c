"""Detects text in another language than the training corpus."""

from collections.abc import Iterable, Sequence

import numpy as np

from mtbench.text.sequences import Array
from mtcorpus.text.languages import detect_languages, get_base_language

_SAMPLE_SEGMENTS, _SAMPLE_CHARACTERS = 12, 1500


def detect_corpus_language(segments: Sequence[str], lang: str) -> str:
    """Return the detector's tag for the training `segments`. It differs from `lang` if it lacks `lang`."""
    sample = " ".join(segments[:: len(segments) // 200 + 1])
    return get_base_language(detect_languages([sample], lang)[0] or lang)


def detect_other_language(segments: Sequence[str], spans: Iterable[Sequence[int]], lang: str) -> Array:
    """Return a mask of the (start, end) `spans` of `segments` that are reliably not in `lang`."""
    samples = (
        " ".join(segments[start : end : (end - start) // _SAMPLE_SEGMENTS + 1])[:_SAMPLE_CHARACTERS]
        for start, end in spans
    )
    tags = detect_languages(samples, lang)
    return np.array([get_base_language(tag or lang) != get_base_language(lang) for tag in tags], bool)

"""Word segmentation and part-of-speech tagging for Japanese and Chinese, in a single pass."""

import re
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

#: Maps a sentence to its words, formatted as "form<TAB>tag<TAB>stem".
Segmenter = Callable[[str], list[str]]

# A segmenter builds a lattice over its whole input, so the input is limited to 2,000 characters per call.
_CHUNK = re.compile(r"[^\s\0\ud800-\udfff]{1,2000}")
# MeCab's nodes point into the tagger's single lattice, which the next call from any thread overwrites.
_MECAB_LOCK = threading.Lock()


@cache
def _load_mecab() -> Any:
    import fugashi
    import ipadic

    return fugashi.GenericTagger(ipadic.MECAB_ARGS)


def _segment_japanese(sentence: str) -> list[str]:
    words = []
    for chunk in _CHUNK.findall(sentence):
        with _MECAB_LOCK:
            nodes = [(node.surface, node.feature_raw) for node in _load_mecab()(chunk)]
        for surface, features in nodes:
            major, minor, _, _, _, _, base = features.split(",")[:7]
            tag = major if minor == "*" else f"{major}-{minor}"
            words.append(f"{surface}\t{tag}\t{surface if base == '*' else base}")
    return words


def _segment_chinese(sentence: str) -> list[str]:
    import rjieba

    # Upper case distinguishes tags from the lower-cased Latin words that they are interleaved with.
    chunks = _CHUNK.findall(sentence)
    return [f"{word}\t{tag.upper()}\t{word}" for chunk in chunks for word, tag in rjieba.tag(chunk)]


SEGMENTERS: dict[str, Segmenter] = {"ja": _segment_japanese, "zh": _segment_chinese}

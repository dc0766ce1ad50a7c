"""Detect defective outputs, which a classifier would learn instead of an engine's style."""

import re
from collections.abc import Iterable

import langcodes
import regex

from mtcorpus.text.languages import Pair, get_base_language

_MIXED_SCRIPTS = {
    "Jpan": {"Hani", "Hira", "Kana"},
    "Kore": {"Hani", "Hang"},
    "Hans": {"Hani"},
    "Hant": {"Hani"},
}
_WORD = re.compile(r"[^\W\d_]+")
_UNSPACED_RUN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{10}")
_MIN_COPIED_WORDS = 4
# Unlike a name or an address, prose has words in lower case with a space before them.
_LATIN_PROSE_WORD = re.compile(r" [a-z]{2,}\b(?![:/.]\S)")
_MIN_LATIN_WORDS = 5

_REPEATED_PHRASE = re.compile(r"(.{1,100}?)\1{2,}")
_MIN_LOOP_REPEATS = 4
_MIN_LOOP_CHARACTERS = 40


def _get_scripts(lang: str) -> set[str]:
    script = langcodes.Language.get(lang).maximize().script or "Latn"
    return _MIXED_SCRIPTS.get(script, {script})


def _compile_script_pattern(scripts: set[str]) -> "regex.Pattern[str]":
    return regex.compile("[" + "".join(rf"\p{{Script={script}}}" for script in sorted(scripts)) + "]")


class UntranslatedFilter:
    """Detects sentences copied from the source, or with letters of a source or pivot (`via`) script."""

    def __init__(self, pair: Pair, via: Iterable[str] = ()) -> None:
        target_scripts = _get_scripts(pair.target)
        # Names and addresses keep Latin letters in every language, so Latin never counts as foreign.
        foreign = set().union(*map(_get_scripts, [pair.source, *via])) - target_scripts - {"Latn"}
        self._foreign_pattern = _compile_script_pattern(foreign) if foreign else None
        self._target_pattern = None if "Latn" in target_scripts else _compile_script_pattern(target_scripts)
        self._rejects_copies = get_base_language(pair.source) != get_base_language(pair.target)

    def __call__(self, sentence: str, source: str) -> bool:
        if self._foreign_pattern and not sentence.isascii() and self._foreign_pattern.search(sentence):
            return True
        if self._target_pattern:
            word_count = len(_LATIN_PROSE_WORD.findall(sentence))
            if word_count and (word_count >= _MIN_LATIN_WORDS or not self._target_pattern.search(sentence)):
                return True
        return self._rejects_copies and _is_copied(sentence, source)


def _is_copied(sentence: str, source: str) -> bool:
    """Return True if `sentence` is copied from `source` and is too long to be a name or an address."""
    if sentence in source and _UNSPACED_RUN.search(sentence):
        return True
    if sentence.count(" ") < _MIN_COPIED_WORDS - 1:
        return False
    word_count = 0
    for word in _WORD.finditer(sentence):
        if word[0] not in source:
            return False
        word_count += 1
    return word_count >= _MIN_COPIED_WORDS and set(_WORD.findall(sentence)) <= set(_WORD.findall(source))


def is_looping(output: str, source: str) -> bool:
    """Return True if `output` repeats a phrase consecutively, over twice as often as `source` does."""
    # Prefilter, 100 times faster than the regex: in a loop, some probe recurs within the phrase length.
    probes = range(0, len(output) - 28, 11)
    if all(output.find(output[start : start + 18], start + 1, start + 118) < 0 for start in probes):
        return False
    repeats = _count_max_repeats(output, _MIN_LOOP_CHARACTERS)
    return repeats >= _MIN_LOOP_REPEATS and repeats > 2 * _count_max_repeats(source, 0)


def _count_max_repeats(text: str, min_run_length: int) -> int:
    # The space completes the last repetition of a phrase that ends the text.
    runs = (run for run in _REPEATED_PHRASE.finditer(text + " ") if len(run[0]) >= min_run_length)
    return max((len(run[0]) // len(run[1]) for run in runs), default=1)

"""Japanese sentence splitting that follows quotation marks."""

import re
from collections.abc import Iterator
from itertools import pairwise

#: Longer quotations are split at their inner terminators, because engines omit sentences of long inputs.
MAX_QUOTATION_CHARACTERS = 120
#: About 200 tokens in either language: within the input and output limits of the open models.
MAX_SENTENCE_CHARACTERS = 250

_OPENER_BY_CLOSER = dict(zip("」』）)〉》】〕］”〟", "「『（(〈《【〔［“〝", strict=True))
_OPENERS = "".join(_OPENER_BY_CLOSER.values())
_CLOSERS = "".join(_OPENER_BY_CLOSER)
_QUOTES = "「『“〝"
_TERMINATORS = "。．｡！？!?‼⁇⁈⁉"

_BRACKET = re.compile(f"[{_OPENERS}{_CLOSERS}]")
# Excludes a full stop after a digit or an initial, and ! or ? before an ASCII letter or digit, as in URLs.
_SENTENCE_END = re.compile(
    rf"[{_TERMINATORS}](?<![0-9０-９A-ZＡ-Ｚ]．)(?!(?<=[!?])[0-9A-Za-z])[{_TERMINATORS}]*"
    rf"(?:[…‥―]+(?=\s|$|[{_CLOSERS}]))?[{_CLOSERS}]*"
)
# Text after a quotation or an exclamation that cannot start a new sentence.
_CONTINUATION = re.compile(
    rf"[、，,{_TERMINATORS}]|[…‥―]+\s*$"
    r"|\s*(?:と(?!ころ[がで]|にかく|もかく|うとう|ても|ん[でだ]|たん|つぜん)|って|なんて|など|の|を)"
)
_PARTICLE = re.compile("[がはもにでやへだ]|から|みたい")
_LAST_CLAUSE_BREAK = re.compile(rf".*[、，,；;：…―\s][{_CLOSERS}]*", re.DOTALL)


def split_japanese(line: str) -> Iterator[str]:
    """Split one paragraph into sentences whose concatenation equals `line`."""
    for start, end in pairwise([0, *_find_boundaries(line), len(line)]):
        if end - start <= MAX_QUOTATION_CHARACTERS:
            yield line[start:end]
        else:
            inner_ends = _find_sentence_ends(line, start, end)
            for left, right in pairwise([start, *inner_ends, end]):
                yield from _split_at_clause_breaks(line, left, right)


def _find_boundaries(line: str) -> Iterator[int]:
    """Yield the end offsets of sentences, ignoring terminators inside brackets."""
    sentence_start = scan_start = 0
    for opening, closing in _find_bracketed_spans(line):
        for sentence_start in _find_sentence_ends(line, scan_start, opening):
            yield sentence_start
        if _ends_sentence(line, sentence_start, opening, closing):
            yield (sentence_start := closing)
        scan_start = closing
    yield from _find_sentence_ends(line, scan_start, len(line))


def _find_sentence_ends(line: str, start: int, end: int) -> Iterator[int]:
    for terminator in _SENTENCE_END.finditer(line, start, end):
        is_full_stop = line[terminator.end() - 1] in "。．｡"
        if is_full_stop or not _CONTINUATION.match(line, terminator.end()):
            yield terminator.end()


def _find_bracketed_spans(line: str) -> list[tuple[int, int]]:
    """Return (start, end) of the outermost balanced bracket spans. Unmatched brackets are ignored."""
    spans: list[tuple[int, int]] = []
    unclosed: dict[str, list[int]] = {}
    for bracket in _BRACKET.finditer(line):
        character = bracket[0]
        if character not in _OPENER_BY_CLOSER:
            unclosed.setdefault(character, []).append(bracket.start())
        elif openings := unclosed.get(_OPENER_BY_CLOSER[character]):
            opening = openings.pop()
            while spans and spans[-1][1] > opening:
                opening = min(opening, spans.pop()[0])
            spans.append((opening, bracket.end()))
    return spans


def _ends_sentence(line: str, sentence_start: int, opening: int, closing: int) -> bool:
    """Return True if the span `line[opening:closing]` ends the sentence that begins at `sentence_start`."""
    next_character = line[closing : closing + 1]
    if not next_character or next_character in _CLOSERS or _CONTINUATION.match(line, closing):
        return False
    has_terminator = line[closing - 2] in _TERMINATORS
    starts_sentence = opening - sentence_start < 4 and not line[sentence_start:opening].strip()
    if line[opening] in _QUOTES and (next_character in _QUOTES or next_character.isspace()):
        return starts_sentence or has_terminator
    return starts_sentence and has_terminator and not _PARTICLE.match(line, closing)


def _split_at_clause_breaks(line: str, start: int, end: int) -> Iterator[str]:
    while end - start > MAX_SENTENCE_CHARACTERS:
        # Split within the first two thirds of the remainder, so that the last segment is not too short.
        limit = start + min(MAX_SENTENCE_CHARACTERS, (end - start) * 2 // 3)
        clause_break = _LAST_CLAUSE_BREAK.match(line, start + MAX_SENTENCE_CHARACTERS // 10, limit)
        split_index = clause_break.end() if clause_break else limit
        yield line[start:split_index]
        start = split_index
    yield line[start:end]

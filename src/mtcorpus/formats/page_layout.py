"""Reconstruct paragraphs from the positioned lines of typeset pages. Coordinates are PDF points."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from mtcorpus.text.wrapping import SENTENCE_END, join_lines

#: Lines further apart than this multiple of the usual line pitch are in different blocks.
_BLOCK_PITCH_RATIO = 1.25
#: Browsers print the date, title and address in small type within this distance of the page edge.
_PRINT_MARGIN = 30
_PAGE_NUMBER = re.compile(r"(?i)\W*(?:(?:page|p\.) ?)?(?:\d{1,4}(?: ?(?:/|of) ?\d+)?|(?-i:[ivx]{1,6}))\W*")
_NUMBER = re.compile(r"\d{1,5}")
_WORD = re.compile(r"\w+(?:-\w+)*")
_BROKEN_WORD = re.compile(r"\b(\w+)-\n(\w+)")
_BULLET = re.compile(r"[•◦▪‣●○■\uf0b7\uf0a7]\s*")
# One Chinese or Japanese character, or one word.
_FIRST_WORD = re.compile(r"[\u2e80-\u9fff]|\S+")


class Line(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    height: float


class Page(NamedTuple):
    lines: list[Line]
    bottom: float
    top: float


def build_paragraphs(pages: Sequence[Page]) -> str:
    """Return the text of `pages` with one paragraph per line, without running heads and page numbers."""
    all_lines = [line for page in pages for line in page.lines]
    if not all_lines:
        return ""
    height = median(line.height for line in all_lines)
    pitches = sorted(a.bottom - b.bottom for a, b in pairwise(all_lines) if a.bottom - b.bottom > height / 2)
    # The lower quartile, because dialogue has more gaps between paragraphs than inside them.
    max_pitch = _BLOCK_PITCH_RATIO * min(pitches[len(pitches) // 4] if pitches else height, 2.5 * height)
    lines = list(_remove_running_heads(pages, max_pitch, height))
    widths = [line.right - line.left for line in lines]
    text_width = sorted(widths)[len(widths) * 19 // 20] if widths else 0.0
    parts = [line.text for line in lines[:1]]
    for index, (line, next_line) in enumerate(pairwise(lines)):
        column_width = _estimate_column_width(widths[max(0, index - 4) : index + 5], text_width)
        parts += [
            "\0" if _is_paragraph_end(line, next_line, max_pitch, column_width) else "\n",
            next_line.text,
        ]
    paragraphs = map(join_lines, _remove_soft_hyphens("".join(parts)).split("\0"))
    return "\n".join(text[bullet.end() :] if (bullet := _BULLET.match(text)) else text for text in paragraphs)


def _estimate_column_width(neighbour_widths: list[float], text_width: float) -> float:
    """Return the width that three neighbouring lines share, as in a column, or else `text_width`."""
    width = max(neighbour_widths)
    return width if sum(other > 0.9 * width for other in neighbour_widths) >= 3 else max(width, text_width)


def _remove_running_heads(pages: Sequence[Page], max_pitch: float, text_height: float) -> Iterator[Line]:
    edge_lines = [set(_find_edge_lines(page.lines, max_pitch)) for page in pages]
    counts = Counter(
        key for index, lines in enumerate(edge_lines) for line in lines for key in _make_keys(line, index)
    )
    for index, (page, lines) in enumerate(zip(pages, edge_lines, strict=True)):
        running_heads = {
            line
            for line in lines
            if _PAGE_NUMBER.fullmatch(line.text)
            or any(counts[key] >= min(3, max(2, len(pages) // 2)) for key in _make_keys(line, index))
        }
        for line in page.lines:
            is_in_margin = min(line.bottom - page.bottom, page.top - line.bottom) < _PRINT_MARGIN
            if line not in running_heads and not (is_in_margin and line.height < 0.9 * text_height):
                yield line


def _find_edge_lines(lines: list[Line], max_pitch: float) -> Iterator[Line]:
    """Yield the top and bottom block of a page, if it has up to three lines and is apart from the rest."""
    from_bottom = sorted(lines, key=lambda line: line.bottom)
    for ordered in (from_bottom, from_bottom[::-1]):
        for count, (line, next_line) in enumerate(pairwise(ordered[:4]), 1):
            if abs(line.bottom - next_line.bottom) > max_pitch:
                yield from ordered[:count]
                break


def _make_keys(line: Line, page_index: int) -> set[tuple[object, ...]]:
    """Return keys that a running head shares across pages: it is constant except for the page number."""
    text, position = line.text[:200], round(line.bottom / 4)
    return {(position, text)} | {
        (position, text[: number.start()], int(number[0]) - page_index, text[number.end() :])
        for number in _NUMBER.finditer(text)
    }


def _is_paragraph_end(line: Line, next_line: Line, max_pitch: float, column_width: float) -> bool:
    if next_line.text[0].islower() or line.text.endswith((",", "、")):
        return False
    if _BULLET.match(next_line.text) or line.bottom - next_line.bottom > max_pitch:
        return True
    if not 0.85 * line.height <= next_line.height <= 1.18 * line.height:
        return True
    is_indented = 0.5 * line.height < next_line.left - line.left < 4 * line.height
    if is_indented and SENTENCE_END.search(line.text[-8:]):
        return True
    # The line is not wrapped if the next word would have fitted on it.
    first_word = _FIRST_WORD.match(next_line.text)
    character_count = len(first_word[0]) + 2 if first_word else 0
    word_width = (next_line.right - next_line.left) * character_count / len(next_line.text)
    return line.right - line.left + word_width < 0.85 * column_width


def _remove_soft_hyphens(text: str) -> str:
    """Join words that are hyphenated at a line end. The document's vocabulary identifies compounds."""
    vocabulary = set(_WORD.findall(_BROKEN_WORD.sub(" ", text).lower()))
    breaks = _BROKEN_WORD.findall(text.lower())
    # Word processors and browsers do not hyphenate by default, so that every such hyphen is a compound's.
    soft_count = sum(left + right in vocabulary for left, right in breaks)
    hard_count = sum(f"{left}-{right}" in vocabulary for left, right in breaks)

    def join_word(match: re.Match[str]) -> str:
        left, right = match[1].lower(), match[2].lower()
        if not (match[1].isalpha() and match[2].islower()) or f"{left}-{right}" in vocabulary:
            return match[0]
        known_count = (left in vocabulary) + (right in vocabulary)
        is_compound = known_count == 2 or soft_count < hard_count or (known_count and not soft_count)
        return match[0] if is_compound and left + right not in vocabulary else match[1] + match[2]

    return _BROKEN_WORD.sub(join_word, text)

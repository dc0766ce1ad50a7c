"""Unwrapping of hard-wrapped text, as in e-mails and Project Gutenberg files."""

import re
from itertools import pairwise

_WRAP_WIDTHS = range(40, 133)
_CJK_RANGES = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_WIDE_CHARACTER = re.compile(f"[{_CJK_RANGES}]")
_BREAK_WITHOUT_SPACE = re.compile(f"(?<=[{_CJK_RANGES}])\n(?=[{_CJK_RANGES}])")
# The lookahead excludes a suspended hyphen, as in "pre- and post-war".
_BREAK_AFTER_HYPHEN = re.compile(r"\n(?<=\w[-‐\xad]\n)(?!(?:and|or|und|oder|bzw|y|et|ou|och)\s)(?=\w)")
SENTENCE_END = re.compile(r"""[.!?…:;。！？।؟]["'”’»」』）)\]]*$|[」』]$""")


def join_lines(paragraph: str, *, join_hyphens: bool = True) -> str:
    """Replace line breaks with spaces, or with nothing between two Chinese or Japanese characters.

    With `join_hyphens`, a break after the hyphen of a compound is also removed. The hyphen is preserved.
    """
    lines = "\n".join(stripped for line in paragraph.split("\n") if (stripped := line.strip()))
    if join_hyphens:
        lines = _BREAK_AFTER_HYPHEN.sub("", lines)
    return _BREAK_WITHOUT_SPACE.sub("", lines).replace("\n", " ")


def unwrap_paragraphs(text: str) -> str:
    """Join hard-wrapped lines. Text with one sentence or paragraph per line is returned unchanged."""
    lines = [line.rstrip() for line in text.split("\n")]
    inner_lines = [line for line, next_line in pairwise(lines[:2000]) if line and next_line]
    if not inner_lines:
        return text
    width = sorted(map(_measure_width, inner_lines))[len(inner_lines) * 9 // 10]
    full_lines = (line for line in inner_lines if _measure_width(line) > 0.75 * width)
    wrapped_count = sum(not SENTENCE_END.search(line[-8:]) for line in full_lines)
    if width not in _WRAP_WIDTHS or wrapped_count <= len(inner_lines) / 2:
        return text
    paragraphs = [[lines[0]]]
    for line, next_line in pairwise(lines):
        is_continued = _measure_width(line) > 0.6 * width or next_line.lstrip()[:1].islower()
        if line and next_line and is_continued and next_line[0] != "\u3000":
            paragraphs[-1].append(next_line)
        else:
            paragraphs.append([next_line])
    return "\n".join(join_lines("\n".join(paragraph)) for paragraph in paragraphs)


def _measure_width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(_WIDE_CHARACTER.findall(line))

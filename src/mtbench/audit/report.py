"""Word-level diffs and text directions for the HTML report."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import langcodes
import regex
from rapidfuzz.distance import Indel

from mtbench.audit.phrases import find_token_spans, normalise_token
from mtbench.audit.records import MAX_LIGHT_EDIT_RATE, MAX_RAW_EDIT_RATE, MIN_PASSAGE_WEIGHT, Passage
from mtcorpus.text.languages import get_language_name

_RTL_SCRIPTS = {"Adlm", "Arab", "Aran", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa"}
_RTL_LETTER = regex.compile(r"[\p{bc=R}\p{bc=AL}]")
_LTR_LETTER = regex.compile(r"\p{bc=L}")


class DiffRow(NamedTuple):
    """A passage, with both texts as (substring, HTML tag) pairs. Unmarked text has an empty tag."""

    passage: Passage
    translation: list[tuple[str, str]]
    engine: list[tuple[str, str]]


def build_template_values(passages: list[Passage], source_lang: str | None, lang: str) -> dict[str, object]:
    passages = sorted(passages, key=lambda passage: -passage.weight)
    return {
        "rows": [compute_diff(passage, lang) for passage in passages],
        "languages": [
            get_language_name(tag) if tag and langcodes.tag_is_valid(tag) else tag or "Not stated"
            for tag in (source_lang, lang)
        ],
        "source_direction": get_direction(source_lang, " ".join(item.source for item in passages[:100])),
        "target_direction": get_direction(lang, " ".join(item.text for item in passages[:100])),
        "min_passage_weight": MIN_PASSAGE_WEIGHT,
        "max_raw_rate": MAX_RAW_EDIT_RATE,
        "max_light_rate": MAX_LIGHT_EDIT_RATE,
    }


def get_direction(lang: str | None, sample: str) -> str:
    """Return `rtl` or `ltr` by the script of `lang`, or by most letters of `sample` if `lang` is unknown."""
    if lang and langcodes.tag_is_valid(lang):
        return "rtl" if langcodes.Language.get(lang).maximize().script in _RTL_SCRIPTS else "ltr"
    return "rtl" if len(_RTL_LETTER.findall(sample)) > len(_LTR_LETTER.findall(sample)) else "ltr"


def compute_diff(passage: Passage, lang: str) -> DiffRow:
    """Tag the words that only the engine has as `del`, and those that only the translation has as `ins`."""
    texts = passage.engine_text, passage.text
    engine_spans, spans = (find_token_spans(text, lang) for text in texts)
    opcodes = Indel.opcodes(
        [normalise_token(passage.engine_text[start:end]) for start, end in engine_spans],
        [normalise_token(passage.text[start:end]) for start, end in spans],
    )
    deletions, insertions = [], []
    for opcode in opcodes:
        if opcode.tag == "delete":
            deletions.append((engine_spans[opcode.src_start][0], engine_spans[opcode.src_end - 1][1]))
        elif opcode.tag == "insert":
            insertions.append((spans[opcode.dest_start][0], spans[opcode.dest_end - 1][1]))
    # A moved phrase is both unique to the engine and inserted. It is shown as inserted.
    translation_parts = _split_text(passage.text, {"mark": passage.marks, "ins": insertions})
    return DiffRow(
        passage, list(translation_parts), list(_split_text(passage.engine_text, {"del": deletions}))
    )


def _split_text(text: str, ranges_by_tag: dict[str, list[tuple[int, int]]]) -> Iterator[tuple[str, str]]:
    tags = [""] * len(text)
    for tag, ranges in ranges_by_tag.items():
        for start, end in ranges:
            tags[start:end] = [tag] * (end - start)
    start = 0
    for tag, run in groupby(tags):
        end = start + len(list(run))
        yield text[start:end], tag
        start = end

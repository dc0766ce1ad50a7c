"""Construct a `Bitext` from segment pairs, and select its sides by language."""

import re
from collections.abc import Iterable

from mtcorpus.common.errors import UserError
from mtcorpus.formats.document import Bitext, Document
from mtcorpus.text.languages import detect_language, get_base_language, parse_declared_tag
from mtcorpus.text.normalise import normalise_text

_TAG = re.compile(r"<(/?)([A-Za-z\d][\w:-]*)(?:\s+[\w:-]+=[^<>]*)?\s*+/?>")


def build_bitext(
    pairs: Iterable[tuple[str, str]], source_lang: str | None, target_lang: str | None
) -> Bitext:
    """Normalise `pairs`, and drop those without source text. An undeclared language is detected."""
    rows = [(source, _clean_segment(target)) for raw, target in pairs if (source := _clean_segment(raw))]
    sources, targets = [source for source, _ in rows], [target for _, target in rows]
    return Bitext(
        parse_declared_tag(source_lang) or detect_language(sources) or "und",
        parse_declared_tag(target_lang) or detect_language(targets) or "und",
        sources,
        targets,
    )


def _clean_segment(text: str) -> str:
    """Normalise `text` and remove tags that are stored as text. An unpaired `<Enter>` is not a tag."""
    if "<" in text:
        closed_names = {tag[2].lower() for tag in _TAG.finditer(text) if tag[1] or tag[0].endswith("/>")}
        tag_names = closed_names | {"br", "hr", "img"}
        replacements = dict.fromkeys(tag_names, "") | dict.fromkeys(tag_names & {"br", "p", "li"}, " ")
        text = _TAG.sub(lambda tag: replacements.get(tag[2].lower(), tag[0]), text)
    return normalise_text(text)


def score_tag_match(tag: str, requested_lang: str | None) -> int:
    """Return 3 for equal tags, 2 for equal base languages, 1 if either is unknown, and otherwise 0."""
    if not requested_lang or tag == "und":
        return 1
    return 3 if tag == requested_lang else 2 * (get_base_language(tag) == get_base_language(requested_lang))


def select_side(bitext: Bitext, lang: str | None, location: object) -> Document:
    """Return the side of `bitext` in `lang`. `lang` may be None only if nothing is translated."""
    source_score = score_tag_match(bitext.source_lang, lang)
    target_score = score_tag_match(bitext.target_lang, lang)
    is_translated = any(bitext.targets)
    if target_score > source_score:
        if not is_translated:
            raise UserError(f"{location} has no translated segments, so it has no text in '{lang}'.")
        return Document("\n".join(bitext.targets), lang=parse_declared_tag(bitext.target_lang))
    is_ambiguous = is_translated and source_score == target_score and bitext.source_lang != bitext.target_lang
    if is_translated and bitext.source_lang == bitext.target_lang == "und":
        raise UserError(
            f"{location} is bilingual, and its languages are neither declared nor detected. "
            "Declare them in the file, or read it with `mtcorpus import --source-lang --target-lang`."
        )
    if not source_score or is_ambiguous or (is_translated and source_score == target_score == 1):
        raise UserError(
            f"{location} is bilingual: '{bitext.source_lang}' into '{bitext.target_lang}'. "
            f"Select one of these languages{f' instead of {lang!r}' if lang else ' with --lang'}."
        )
    return Document("\n".join(bitext.sources), lang=parse_declared_tag(bitext.source_lang))

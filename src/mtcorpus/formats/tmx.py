"""Read TMX translation memories."""

from functools import cache

from mtcorpus.common.errors import UserError
from mtcorpus.formats.bitext import build_bitext, score_tag_match
from mtcorpus.formats.document import Bitext, InputFile
from mtcorpus.formats.xliff import extract_segment_text
from mtcorpus.formats.xml import XML_LANG, read_xml
from mtcorpus.text.languages import get_base_language, parse_declared_tag


def read_tmx(file: InputFile) -> Bitext:
    root, parse_tag = read_xml(file), cache(parse_declared_tag)
    units = [
        {
            # TMX 1.1 has `lang` instead of `xml:lang`.
            parse_tag(variant.get(XML_LANG) or variant.get("lang")) or "und": extract_segment_text(segment)
            for variant in unit.iterfind("{*}tuv")
            for segment in variant.iterfind("{*}seg")
        }
        for unit in root.iter("{*}tu")
    ]
    tags = list(dict.fromkeys(tag for unit in units for tag in unit))
    header = root.find("{*}header")
    declared_lang = None if header is None else parse_tag(header.get("srclang"))
    tags.sort(key=lambda tag: -score_tag_match(tag, declared_lang))
    source_tags, target_tags = _select_tags(tags, file)
    pairs = [
        (
            next(filter(None, map(unit.get, source_tags)), ""),
            next(filter(None, map(unit.get, target_tags)), ""),
        )
        for unit in units
    ]
    return build_bitext(pairs, next(iter(source_tags), None), next(iter(target_tags), None))


def _select_tags(tags: list[str], file: InputFile) -> tuple[list[str], list[str]]:
    """Return the source and target tags among `tags`, which start with the declared source language."""
    if len(tags) <= 2:
        return tags[:1], tags[1:]
    # Merged memories spell one language in several ways, such as `en` and `en-US`.
    groups: dict[str, list[str]] = {}
    for tag in sorted(tags, key=lambda tag: tag not in (file.lang, file.target_lang)):
        groups.setdefault(get_base_language(tag), []).append(tag)
    source_base = get_base_language(tags[0])
    other_bases = [base for base in groups if base != source_base]
    requested = [get_base_language(lang) for lang in (file.lang, file.target_lang) if lang]
    selected = [base for base in requested if base != source_base] or other_bases
    if len(selected) == 1 and selected[0] in groups:
        return groups[source_base], groups[selected[0]]
    if len(requested) == 2 and set(requested) <= groups.keys():
        return groups[requested[0]], groups[requested[1]]
    if file.is_single_side and requested == [source_base]:
        return groups[source_base], []
    raise UserError(f"{file.path} has the languages {', '.join(tags)}. Specify which of them to read.")

"""Read XLIFF 1.2 and 2.0, including the dialects of Trados, memoQ and Phrase."""

import re
from collections.abc import Iterator

from mtcorpus.common.errors import UserError
from mtcorpus.formats.bitext import build_bitext
from mtcorpus.formats.document import Bitext, InputFile
from mtcorpus.formats.xml import XML_LANG, Element, extract_paragraphs, read_xml

# The content of these elements is the original document's markup. TMX uses the same names.
_NATIVE_CODE_NAMES = {"bpt", "ept", "ph", "it", "ut", "x", "bx", "ex", "sc", "ec"}
_WHITESPACE_TYPES = {"lb", "x-lb", "x-br", "x-tab", "xlf:lb"}
_WHITESPACE_CODE = re.compile(r"(?i)<(?:\w+:)?(?:br|tab)\b|val=\"\s")
_DELETION_TYPES = {"x-sdl-deleted", "x-mq-tc-deleted"}
_UNTRANSLATED_STATES = {"new", "needs-translation"}
# Phrase writes inline tags as text: {1}, {b>bold<b}.
_PHRASE_TAG = re.compile(r"\{(?:\d+|[biu_^]{1,4})>|<(?:\d+|[biu_^]{1,4})\}|\{(?:\d+|j)\}")


def read_xliff(file: InputFile) -> Bitext:
    root = read_xml(file)
    if root.get("version", "").startswith("2"):
        return build_bitext(_read_version_2_pairs(root), root.get("srcLang"), root.get("trgLang"))
    directions = {
        (element.get("source-language", "").lower(), element.get("target-language", "").lower())
        for element in root.iterfind("{*}file")
    }
    if len(directions) > 1:
        names = ", ".join(f"{source} into {target}" for source, target in sorted(directions))
        raise UserError(f"{file.path} has several language pairs ({names}). Export one pair per file.")
    source_lang, target_lang = directions.pop() if directions else ("", "")
    if not target_lang and (target := root.find(".//{*}trans-unit/{*}target")) is not None:
        target_lang = target.get(XML_LANG)
    pairs = _read_version_1_pairs(root)
    if any("memsource.com" in namespace for namespace in root.nsmap.values()):
        pairs = ((_PHRASE_TAG.sub("", source), _PHRASE_TAG.sub("", target)) for source, target in pairs)
    return build_bitext(pairs, source_lang, target_lang)


def extract_segment_text(element: Element | None) -> str:
    """Return the text of an XLIFF or TMX segment without inline codes and tracked deletions."""
    return "" if element is None else " ".join(extract_paragraphs(element, _replace_element))


def _replace_element(element: Element, name: str) -> str | None:
    if name in _NATIVE_CODE_NAMES:
        code_type = element.get("ctype") or element.get("subType") or element.get("type")
        is_whitespace = code_type in _WHITESPACE_TYPES or _WHITESPACE_CODE.search(element.text or "")
        return " " if is_whitespace else ""
    is_memoq_deletion = element.get("mtype") == "x-mq-tc" and "del" in element.attrib.values()
    return "" if is_memoq_deletion or element.get("mtype") in _DELETION_TYPES else None


def _read_version_1_pairs(root: Element) -> Iterator[tuple[str, str]]:
    for unit in root.iter("{*}trans-unit"):
        if not _is_translatable(unit) or unit.get("restype") == "x-gettext-domain-header":
            continue
        target = unit.find("{*}target")
        source_segments = _read_marked_segments(unit.find("{*}seg-source"))
        target_segments = _read_marked_segments(target)
        if source_segments and target_segments:
            yield from ((text, target_segments.get(key, "")) for key, text in source_segments.items())
            continue
        source_text, target_text = extract_segment_text(unit.find("{*}source")), extract_segment_text(target)
        # Tools copy the source into a target that is still to be translated.
        is_copy = target is not None and target.get("state") in _UNTRANSLATED_STATES
        yield source_text, "" if is_copy and target_text == source_text else target_text


def _read_marked_segments(element: Element | None) -> dict[str, str]:
    markers = () if element is None else element.iterfind(".//{*}mrk[@mtype='seg']")
    return {
        marker.get("mid", str(index)): extract_segment_text(marker) for index, marker in enumerate(markers)
    }


def _read_version_2_pairs(root: Element) -> Iterator[tuple[str, str]]:
    for segment in root.iterfind(".//{*}unit/{*}segment"):
        if _is_translatable(segment.getparent()):
            source, target = segment.find("{*}source"), segment.find("{*}target")
            yield extract_segment_text(source), extract_segment_text(target)


def _is_translatable(unit: Element) -> bool:
    """Return False if the `translate` attribute, which is inherited, is `no`."""
    values = (element.get("translate") for element in (unit, *unit.iterancestors()))
    return next(filter(None, values), "yes") != "no"

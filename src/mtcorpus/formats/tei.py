"""Read the title, author and body of a TEI document."""

import re

from mtcorpus.common.errors import UserError
from mtcorpus.formats.document import Document, InputFile
from mtcorpus.formats.xml import XML_LANG, Element, extract_paragraphs, get_local_name, read_xml
from mtcorpus.text.languages import parse_declared_tag

_BLOCK_NAMES = {
    *("ab", "cell", "closer", "dateline", "div", "head", "item", "l", "label", "lg", "opener", "p"),
    *("salute", "signed", "sp", "speaker", "trailer", "u"),
}
# Editorial matter, running heads, deletions, variant readings and ruby.
_IGNORED_NAMES = {"note", "fw", "del", "figure", "figDesc", "desc", "gap", "rdg", "rt", "index", "teiHeader"}
_ORIGINAL_FORM_NAMES = {"sic", "orig", "expan"}
_LINE_BREAK_NAMES = {"lb", "pb", "cb"}
# Marks a line break inside a word. XML cannot contain this character.
_JOINER = "\x01"
_BROKEN_WORD = re.compile(f"[-¬\xad]? ?{_JOINER} ?")
_LIFE_DATES = re.compile(r"\(\s*\d{3,4}\??\s*[-–][\s\d?]*\)$")
_ELTEC_EDITION = re.compile(r":[^:]*ELTeC[^:]*$")


def read_tei(file: InputFile) -> Document:
    root = read_xml(file)
    bodies = [body for body in root.iter("{*}body") if next(body.iterancestors("{*}body"), None) is None]
    if not bodies:
        raise UserError(f"{file.path} is TEI without a <body> element. Specify a file that has the text.")
    lines = [line for body in bodies for line in extract_paragraphs(body, _replace_element, _BLOCK_NAMES)]
    title = _ELTEC_EDITION.sub("", _read_title_statement(root, "title"))
    # Life dates are removed, because one author's files can disagree on them.
    author = _LIFE_DATES.sub("", _read_title_statement(root, "author"))
    text = _BROKEN_WORD.sub("", "\n".join(lines))
    return Document(text, title.strip(), author.strip(), lang=parse_declared_tag(root.get(XML_LANG)))


def _replace_element(element: Element, name: str) -> str | None:
    if name in _LINE_BREAK_NAMES:
        return _JOINER if element.get("break") == "no" else "\n" if name == "lb" else ""
    is_alternative = name in _ORIGINAL_FORM_NAMES and get_local_name(element.getparent()) == "choice"
    return "" if is_alternative or name in _IGNORED_NAMES else None


def _read_title_statement(root: Element, field_name: str) -> str:
    element = root.find(f"{{*}}teiHeader/{{*}}fileDesc/{{*}}titleStmt/{{*}}{field_name}")
    if element is None:
        return ""
    parts = extract_paragraphs(
        element, lambda _, name: "" if name in ("idno", "note") else None, ("forename", "surname")
    )
    return " ".join(parts)

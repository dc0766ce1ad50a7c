"""Parse XML within limits, and extract text from mixed content."""

import html
from collections.abc import Callable, Container
from typing import Any, TypeAlias

from lxml import etree

from mtcorpus.common.errors import UserError
from mtcorpus.formats.document import InputFile
from mtcorpus.text.wrapping import join_lines

Element: TypeAlias = Any
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
#: libxml2's limit.
MAX_NESTING_DEPTH = 256
#: Ends a paragraph in extracted text. XML cannot contain this character.
PARAGRAPH_BREAK = "\0"


def parse_xml(data: bytes, location: object) -> Element:
    """Return the root element. The encoding is the declared one, and no DTD or entity is loaded."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, collect_ids=False)
    try:
        root = etree.fromstring(data.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise UserError(f"{location} exceeds the nesting limit of {MAX_NESTING_DEPTH} levels.") from error
        raise UserError(f"{location} is not well-formed XML: {error.msg}. Export it again.") from error
    if (dtd := root.getroottree().docinfo.internalDTD) is not None and dtd.entities():
        raise UserError(f"{location} declares XML entities, which can expand without limit. Remove them.")
    return root


def read_xml(file: InputFile) -> Element:
    return parse_xml(file.path.read_bytes(), file.path)


def get_local_name(element: Element) -> str:
    """Return the tag without its namespace, or an empty string for an entity reference."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def extract_paragraphs(
    root: Element, replace_element: Callable[[Element, str], str | None], block_names: Container[str] = ()
) -> list[str]:
    """Return the non-empty paragraphs of `root`.

    Args:
        root: An element with mixed content.
        replace_element: Given a descendant and its local name, returns the text that replaces it, or None
            to extract its content.
        block_names: Local names of the elements that start and end a paragraph.
    """
    parts: list[str] = []

    def append_content(element: Element) -> None:
        parts.append(element.text or "")
        for child in element:
            name = get_local_name(child)
            replacement = replace_element(child, name) if name else html.unescape(child.text)
            if replacement is None:
                separator = PARAGRAPH_BREAK if name in block_names else ""
                parts.append(separator)
                append_content(child)
                parts.append(separator)
            else:
                parts.append(replacement)
            parts.append(child.tail or "")

    append_content(root)
    # A line break in XML is indentation, so a hyphen before it is not a broken word.
    blocks = "".join(parts).split(PARAGRAPH_BREAK)
    return [join_lines(block, join_hyphens=False) for block in blocks if block.strip()]

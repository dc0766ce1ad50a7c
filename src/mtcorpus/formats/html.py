"""Extract the visible text of HTML."""

import re
import warnings

import bs4

from mtcorpus.formats.document import Document
from mtcorpus.text.wrapping import join_lines

_BLOCK_TAGS = {
    *("address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "div", "dl", "dt"),
    *("figcaption", "figure", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main"),
    *("ol", "p", "pre", "section", "summary", "table", "td", "th", "tr", "ul"),
}
_IGNORED_TAGS = {"head", "script", "style", "noscript", "template", "svg", "nav", "rt", "rp"}
_BOILERPLATE_SELECTOR = (
    "body > header, body > footer, body > aside, select, [hidden], "
    ":is([style*='display:none'], [style*='display: none']):not(html, body)"
)
# An HTML parser reads these XHTML empty elements as start tags, which hide the rest of the page.
_EMPTY_RAW_TEXT_TAG = re.compile(r"<(?:title|script|style|textarea|iframe)\b[^<>]*/>")
# Other declarations stand for a superset, as iso-8859-1 does for cp1252, and are left to detection.
_EXACT_CHARSET = re.compile(r"iso-8859-(?:[2-8]|1[03-6])|koi8-[ru]|windows-125[013-8]")


def find_charset(data: bytes) -> str | None:
    """Return the single-byte encoding that a web page declares, or None."""
    charset = bs4.dammit.EncodingDetector.find_declared_encoding(data, is_html=True)
    return charset if charset and _EXACT_CHARSET.fullmatch(charset) else None


def parse_html(markup: str) -> bs4.BeautifulSoup:
    with warnings.catch_warnings(action="ignore", category=bs4.UnusualUsageWarning):
        return bs4.BeautifulSoup(_EMPTY_RAW_TEXT_TAG.sub("", markup), "lxml")


def extract_text(element: bs4.Tag) -> str:
    """Return the text of `element`, with a line feed wherever a browser breaks the line."""
    lines: list[list[str]] = [[]]
    # Iterative, because unclosed tags can exceed the recursion limit. None marks the end of a block.
    stack: list[bs4.element.PageElement | None] = [element]
    while stack:
        node = stack.pop()
        if node is None:
            lines.append([])
        elif isinstance(node, bs4.Tag) and node.name not in _IGNORED_TAGS:
            if node.name in _BLOCK_TAGS and lines[-1]:
                lines.append([])
            if node.name == "pre":
                lines.extend([line] for line in [*node.get_text().split("\n"), ""])
                continue
            stack.extend([None] * (node.name in _BLOCK_TAGS) + node.contents[::-1])
        elif type(node) is bs4.element.NavigableString:
            lines[-1].append(node)
    return "\n".join(join_lines("".join(parts)) for parts in lines)


def select_text(page: bs4.Tag, selector: str) -> str:
    """Return the text of the first match of the CSS `selector` as one line, or an empty string."""
    element = page.select_one(selector)
    return join_lines(extract_text(element)) if element else ""


def parse_html_document(markup: str) -> Document:
    """Return the title, author and main content of a web page."""
    page = parse_html(markup)
    author = page.select_one("meta[name=author i][content]")
    title = select_text(page, "title") or select_text(page, "h1")
    for boilerplate in page.select(_BOILERPLATE_SELECTOR):
        boilerplate.clear()
    return Document(extract_text(page.main or page), title, str(author["content"]) if author else "")

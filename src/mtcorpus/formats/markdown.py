"""Extract the prose of Markdown."""

import re
from contextlib import suppress

import yaml
from markdown_it import MarkdownIt

from mtcorpus.common.errors import UserError
from mtcorpus.formats.document import Document, InputFile
from mtcorpus.formats.html import extract_text, parse_html, select_text
from mtcorpus.formats.plain_text import read_document_text

#: A block quote counts as one level, and a list as two.
MAX_NESTING_DEPTH = 50
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*\n", re.DOTALL)


def read_markdown(file: InputFile) -> Document:
    markup = read_document_text(file)
    metadata = {}
    if front_matter := _FRONT_MATTER.match(markup):
        with suppress(yaml.YAMLError, RecursionError):
            # Text between two horizontal rules that is not a YAML mapping stays in the body.
            if isinstance(fields := yaml.load(front_matter[1], yaml.BaseLoader), dict):
                metadata = {key.lower(): value for key, value in fields.items() if isinstance(value, str)}
                markup = markup[front_matter.end() :]
    parser = MarkdownIt(options_update={"maxNesting": MAX_NESTING_DEPTH + 1})
    tokens = parser.enable(["table", "strikethrough"]).parse(markup)
    # markdown-it silently drops the content of deeper blocks.
    if any(token.level >= MAX_NESTING_DEPTH and token.nesting > 0 for token in tokens):
        raise UserError(f"{file.path} exceeds the nesting limit of {MAX_NESTING_DEPTH} levels. Flatten it.")
    page = parse_html(parser.renderer.render(tokens, parser.options, {}))
    for code_block in page.find_all("pre"):
        code_block.clear()
    title = metadata.get("title", select_text(page, "h1"))
    return Document(extract_text(page), title, metadata.get("author", ""))

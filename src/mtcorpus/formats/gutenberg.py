"""Remove Project Gutenberg's header, licence and plain-text markup."""

import re
from dataclasses import replace

from mtcorpus.formats.document import Document

_START = re.compile(
    r"(?im)^ *\*{3} ?START OF (?:TH(?:E|IS) )?PROJECT GUTENBERG[^*]{0,400}\*{3}|^\*END\*? ?THE SMALL PRINT.*"
)
_END = re.compile(r"(?im)^ *(?:\*{3} ?)?END OF (?:TH(?:E|IS) )?PROJECT GUTENBERG")
_PRODUCER_CREDIT = re.compile(
    r"\A\s*(?:Produced|E-?text prepared|Transcribed) (?:by|from) (?:.+\n){1,6}(?=\n)"
)
_ILLUSTRATION = re.compile(r"\[Illustration[^\[\]]*\]")
_ITALICS = re.compile(r"_([^_]{1,2000})_")


def strip_boilerplate(document: Document) -> Document:
    """Return the part of `document` between the start and end markers, or all of it if it has none."""
    text = document.text
    if "Project Gutenberg" not in text[:30_000].title() or not (start := _START.search(text)):
        return document
    end = _END.search(text, start.end())
    body = _PRODUCER_CREDIT.sub("", text[start.end() : end.start() if end else None])
    fields = dict(re.findall(r"(?m)^(Title|Author) ?: *(.+)", text[: start.start()]))
    return replace(
        document,
        text=_ITALICS.sub(r"\1", _ILLUSTRATION.sub("", body)),
        title=fields.get("Title", document.title),
        author=fields.get("Author", document.author),
    )

"""Input texts as sentences, with the same segmentation and normalisation as a corpus."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import normalise_filename
from mtcorpus.formats.directory import list_documents
from mtcorpus.formats.document import Document
from mtcorpus.formats.limits import MAX_DOCUMENT_BYTES
from mtcorpus.formats.plain_text import decode_text
from mtcorpus.formats.registry import parse_document
from mtcorpus.text.wrapping import unwrap_paragraphs


class InputText(NamedTuple):
    name: str
    sentences: Sequence[str]
    #: The index of the first sentence of every line. Empty if every sentence is a line.
    paragraph_starts: Sequence[int] = ()


def split_text(name: str, text: str, lang: str) -> InputText:
    return _split_document(name, Document(unwrap_paragraphs(text)), lang)


def read_files(paths: Iterable[str | Path], lang: str, encoding: str | None) -> Iterator[InputText]:
    """Yield the text of every file. Directories are searched; `-` is standard input."""

    def read_file(path: Path) -> InputText:
        # `read_document` without its script check: text in another language gets a reason, not an error.
        return _split_document(normalise_filename(path), parse_document(path, lang, encoding), lang)

    for path in map(Path, paths):
        if str(path) == "-":
            yield split_text("-", _read_standard_input(lang, encoding), lang)
        elif path.is_dir():
            for file in list_documents(path).values():
                try:
                    yield read_file(file)
                except UserError as error:
                    print_note(f"Skipped: {error}")
        else:
            yield read_file(path)


def _split_document(name: str, document: Document, lang: str) -> InputText:
    work = document.to_work("", lang)
    return InputText(name, work.sentences, work.paragraph_starts)


def _read_standard_input(lang: str, encoding: str | None) -> str:
    data = sys.stdin.buffer.read(MAX_DOCUMENT_BYTES + 1)
    if len(data) > MAX_DOCUMENT_BYTES:
        raise UserError(f"Standard input is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB. Split it.")
    return decode_text(data, "Standard input", lang, encoding)

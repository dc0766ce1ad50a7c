"""Read the text layer of a PDF file as lines with positions."""

import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.formats.document import Document, InputFile, UnsupportedFormatError
from mtcorpus.formats.page_layout import Line, Page, build_paragraphs

MAX_PAGES = 10_000
# PDFium replaces a hyphen at a line end, and the line break after it, with U+FFFE or U+0002.
_LINE = re.compile(r"[^\s\ufffe\x02][^\r\n\ufffe\x02]*[\ufffe\x02]?")
_REPLACEMENTS = str.maketrans(
    {"\ufffe": "-", "\x02": "-", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
# A font without a Unicode map yields control, private-use or replacement characters.
_UNMAPPED_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_MAX_UNMAPPED_SHARE = 0.1
#: A page with an image and fewer characters is a scan, at most with a page number or stamp.
_MIN_PAGE_CHARACTERS = 40


def read_pdf(file: InputFile) -> Document:
    pages, scan_count = [], 0
    try:
        with closing(pdfium.PdfDocument(file.path)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise UserError(f"{file.path} exceeds the limit of {MAX_PAGES:,} pages. Split it.")
            title, author = pdf.get_metadata_value("Title"), pdf.get_metadata_value("Author")
            for page in pdf:
                with closing(page), closing(page.get_textpage()) as text_page:
                    _, bottom, _, top = page.get_bbox()
                    pages.append(Page(list(_read_lines(text_page)), bottom, top))
                    if text_page.count_chars() < _MIN_PAGE_CHARACTERS:
                        scan_count += any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    except pdfium.PdfiumError as error:
        raise UserError(f"{file.path} is corrupt or needs a password ({error}). Export it again.") from error
    text = build_paragraphs(pages)
    is_unmapped = len(_UNMAPPED_CHARACTER.findall(text)) > _MAX_UNMAPPED_SHARE * len(text)
    if not text or is_unmapped or 2 * scan_count > len(pages):
        raise UnsupportedFormatError(
            f"{file.path} is a scan, or another PDF without a usable text layer. Run OCR on it first."
        )
    if scan_count:
        print_note(f"{file.path}: {scan_count} of {len(pages)} pages have an image but no text layer.")
    return Document(text, title, author)


def _read_lines(text_page: Any) -> Iterator[Line]:
    offset = previous_end = 0
    text = text_page.get_text_range()

    def get_box(text_index: int) -> Any:
        index = pdfium.raw.FPDFText_GetCharIndexFromTextIndex(text_page, text_index)
        return text_page.get_charbox(min(max(index, 0), text_page.count_chars() - 1), loose=True)

    for match in _LINE.finditer(text):
        line = match[0].rstrip()
        # PDFium's text indices count UTF-16 code units.
        start = offset + match.start() - previous_end
        offset = start + len(line.encode("utf-16-le", "surrogatepass")) // 2
        previous_end = match.start() + len(line)
        left, bottom, _, top = get_box(start)
        yield Line(line.translate(_REPLACEMENTS), left, get_box(offset - 1)[2], bottom, top - bottom)

"""The table of file formats, and reading a document in any of them."""

import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import MAX_FILE_BYTES, normalise_filename
from mtcorpus.formats.bitext import select_side
from mtcorpus.formats.document import Bitext, Document, InputFile, UnsupportedFormatError, Work
from mtcorpus.formats.limits import MAX_DOCUMENT_BYTES, check_file_size, open_zip
from mtcorpus.text.languages import detect_language, get_language_name, is_in_script, standardise_tag


@dataclass(frozen=True, slots=True)
class Format:
    """A file format. Content takes precedence over the suffix.

    Attributes:
        name: The name in messages.
        reader: "module:function" within this package, imported on use. Empty if the format is refused.
        suffixes: Space-separated file name suffixes.
        signature: Pattern that matches at the start of the file.
        xml_roots: Space-separated local names of the XML root element.
        zip_member: A member that identifies a zip archive as this format.
        is_bilingual: True if `reader` can return a `Bitext`.
        max_bytes: The file size limit.
    """

    name: str
    reader: str = ""
    suffixes: str = ""
    signature: bytes = b""
    xml_roots: str = ""
    zip_member: str = ""
    is_bilingual: bool = False
    max_bytes: int = MAX_DOCUMENT_BYTES

    def read_file(self, file: InputFile) -> Document | Bitext:
        if not self.reader:
            raise UnsupportedFormatError(
                f"{file.path} has an unsupported format: {self.name}. Save it as docx or UTF-8 text."
            )
        check_file_size(file.path, self.max_bytes)
        module_name, function_name = self.reader.split(":")
        module = import_module(f"{__package__}.{module_name}")
        content: Document | Bitext = getattr(module, function_name)(file)
        return content


_TEXT = Format("plain text", "prose:read_plain_text", ".txt .text")
_ZIP = Format("zip", "prose:read_zipped_text", ".zip")
_MARKDOWN = Format("Markdown", "markdown:read_markdown", ".md .markdown")
_HTML = Format("HTML", "prose:read_web_page", ".html .htm .xhtml", rb"(?i)<!doctype html", "html HTML")
FORMATS = (
    _TEXT,
    _ZIP,
    _MARKDOWN,
    _HTML,
    Format(
        "docx",
        "docx:read_docx",
        ".docx",
        zip_member="word/document.xml",
        is_bilingual=True,
        max_bytes=MAX_FILE_BYTES,
    ),
    Format("PDF", "pdf:read_pdf", ".pdf", b"%PDF-", max_bytes=MAX_FILE_BYTES),
    Format("EPUB", "epub:read_epub", ".epub", zip_member="META-INF/container.xml", max_bytes=MAX_FILE_BYTES),
    Format("SRT", "subtitles:read_subtitles", ".srt", rb"(?:\d+\s+)?\d+: ?\d+: ?[\d,.:]+ *--?> *\d"),
    Format("WebVTT", "subtitles:read_subtitles", ".vtt", b"WEBVTT"),
    Format("TEI", "tei:read_tei", ".xml .tei", xml_roots="TEI TEI.2 teiCorpus"),
    Format(
        "XLIFF",
        "xliff:read_xliff",
        ".xlf .xliff .sdlxliff .mqxliff .mxliff",
        xml_roots="xliff",
        is_bilingual=True,
    ),
    Format("TMX", "tmx:read_tmx", ".tmx", xml_roots="tmx", is_bilingual=True),
    Format("PO", "po:read_po", ".po .pot", rb'(?:#.*\n|\r?\n)*+msg(?:id|ctxt) "', is_bilingual=True),
    Format("xlsx", "spreadsheet:read_spreadsheet", ".xlsx", zip_member="xl/workbook.xml", is_bilingual=True),
    Format("CSV", "spreadsheet:read_spreadsheet", ".csv .tsv", is_bilingual=True),
    Format("RTF", suffixes=".rtf", signature=rb"\{\\rtf"),
    Format("legacy or encrypted Microsoft Office", suffixes=".doc .xls .ppt", signature=rb"\xd0\xcf\x11\xe0"),
    Format("OpenDocument", suffixes=".odt .ods .odp", zip_member="content.xml"),
    Format("PowerPoint", suffixes=".pptx", zip_member="ppt/presentation.xml"),
    Format("Apple iWork", suffixes=".pages .numbers", zip_member="Index/Document.iwa"),
    Format("LaTeX", suffixes=".tex", signature=rb"(?:%.*\n|\s)*+\\documentclass"),
    Format("PostScript", signature=rb"%!PS"),
    Format("SubStation Alpha", suffixes=".ass .ssa", signature=rb"\[Script Info\]"),
    Format("SubViewer", suffixes=".sbv", signature=rb"\d+:\d\d:\d\d\.\d+,\d+:\d\d:\d\d\.\d+\s"),
    Format("MicroDVD or MPL2", signature=rb"(?:(?:\{\d+\}\{\d+\}|\[\d+\]\[\d+\]).*\n){2}"),
    Format("LRC", suffixes=".lrc"),
    Format("MIME message", suffixes=".eml .mht .mhtml", signature=rb"(?:[\w-]+: .*\n)*MIME-Version: "),
    Format("JSON", suffixes=".json .jsonl .ndjson .ipynb", signature=rb'(?:\[\s*)?\{\s*"[^"\n]*"\s*:'),
)
DOCUMENT_SUFFIXES = tuple(suffix for entry in FORMATS if entry.reader for suffix in entry.suffixes.split())

_HEAD_BYTES = 1 << 16
_XML_ROOT = re.compile(
    rb"(?s)(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+<((?:[\w.-]+:)?([A-Za-z][\w.-]*))[\s/>]"
)


def read_document(path: str | Path, lang: str | None = None, encoding: str | None = None) -> Work:
    """Read a document, subtitle or bilingual file and split it into sentences.

    Args:
        path: The file. Its content and suffix select the format; the default is plain text.
        lang: Language code or name. It selects the side of a bilingual file. If None, it is detected.
        encoding: Encoding of a text file. If None, it is detected among the encodings of `lang`.

    Returns:
        A `Work` with `title`, `author` and `sentences`. Its `id` is the file name without the suffix.

    Raises:
        UserError: The file is missing, too large, corrupt or in an unsupported format; its text is not in
            the script of `lang`; or `lang` is None and cannot be detected.
    """
    path = Path(path)
    lang = lang and standardise_tag(lang)
    document = parse_document(path, lang, encoding)
    if lang:
        check_script(document.text, lang, path)
    lang = lang or document.lang or detect_language(document.text)
    if not lang and document.text.strip():
        raise UserError(f"The language of {path} cannot be detected. Specify it, as in --lang en.")
    stem = normalise_filename(path.stem)
    return document.to_work(stem, lang or "und", title=stem)


def check_script(text: str, lang: str, location: object) -> None:
    if not is_in_script(text, lang):
        raise UserError(
            f"{location} is not in the script of {get_language_name(lang)}: it starts with "
            f"{text.strip()[:30]!r}. Check the language ('{lang}') and the encoding."
        )


def parse_document(path: Path, lang: str | None, encoding: str | None = None) -> Document:
    """Return the text and metadata of the file at `path`; of a bilingual file, the side in `lang`."""
    content = detect_format(path).read_file(InputFile(path, lang, encoding))
    return select_side(content, lang, path) if isinstance(content, Bitext) else content


def detect_format(path: Path) -> Format:
    """Return the format of the file at `path`. The default is plain text."""
    check_file_size(path)
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        file.seek(max(0, path.stat().st_size - 256))
        tail = file.read().replace(b"\0", b"").rstrip()
    suffix = path.suffix.lower()
    by_suffix = next((entry for entry in FORMATS if suffix in entry.suffixes.split()), _TEXT)
    if head.startswith(b"PK\x03\x04"):
        with open_zip(path) as archive:
            names = set(archive.namelist())
        by_member = next((entry for entry in FORMATS if entry.zip_member in names), None)
        return by_member or (by_suffix if by_suffix.zip_member else _ZIP)
    # Without NULs and the byte order mark, signatures match in UTF-16 and UTF-32 too.
    head = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if root := _XML_ROOT.match(head):
        root_name = root[2].decode()
        if by_root := next((entry for entry in FORMATS if root_name in entry.xml_roots.split()), None):
            return by_root
        is_xml = head.startswith(b"<?xml") or tail.endswith(b"</%b>" % root[1]) or by_suffix.xml_roots
        if is_xml and by_suffix not in (_HTML, _MARKDOWN):
            return Format(f"XML with the root element <{root_name}>")
    return next(
        (entry for entry in FORMATS if entry.signature and re.match(entry.signature, head)), by_suffix
    )

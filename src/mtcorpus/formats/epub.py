"""Read the chapters of an EPUB 2 or 3 book in reading order."""

import posixpath
import zipfile
from collections.abc import Iterator
from urllib.parse import unquote

from mtcorpus.formats.document import Document, InputFile, UnsupportedFormatError
from mtcorpus.formats.gutenberg import strip_boilerplate
from mtcorpus.formats.html import extract_text, parse_html
from mtcorpus.formats.limits import ArchiveReader, check_no_xml_entities, open_zip
from mtcorpus.formats.plain_text import decode_text
from mtcorpus.formats.xml import Element, parse_xml

# Terms of EPUB 3's structural semantics vocabulary, and of EPUB 2's guide, that are not the work's text.
_IGNORED_TYPES = {
    *("colophon", "copyright-page", "cover", "endnote", "endnotes", "footnote", "footnotes", "imprint"),
    *("index", "landmarks", "noteref", "pagebreak", "rearnote", "titlepage", "toc"),
}


def read_epub(file: InputFile) -> Document:
    with open_zip(file.path) as archive:
        reader = ArchiveReader(archive, file.path)
        container = parse_xml(reader.read_member("META-INF/container.xml"), file.path)
        package_name = next((entry.get("full-path", "") for entry in container.iter("{*}rootfile")), "")
        package = parse_xml(reader.read_member(package_name), file.path)
        names = list(dict.fromkeys(_list_chapters(package, posixpath.dirname(package_name))))
        if not _list_encrypted_members(archive, reader).isdisjoint(names):
            raise UnsupportedFormatError(f"{file.path} is an EPUB with DRM. Use a copy without it.")
        chapters = [_extract_chapter(reader.read_member(name), f"{file.path}: {name}") for name in names]
    title, author = (package.findtext(f"{{*}}metadata//{{*}}{name}") for name in ("title", "creator"))
    return strip_boilerplate(Document("\n".join(chapters), title or "", author or ""))


def _list_chapters(package: Element, directory: str) -> Iterator[str]:
    """Yield the member names of the linear spine items, except the cover and table of contents."""
    items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
    references = package.iterfind("{*}guide/{*}reference")
    ignored_hrefs = {entry.get("href") for entry in references if entry.get("type") in _IGNORED_TYPES}
    for reference in package.iterfind("{*}spine/{*}itemref"):
        item = items.get(reference.get("idref"))
        if item is None or reference.get("linear") == "no" or item.get("href") in ignored_hrefs:
            continue
        if "html" in item.get("media-type", "html") and "nav" not in item.get("properties", "").split():
            yield posixpath.normpath(posixpath.join(directory, unquote(item.get("href", ""))))


def _list_encrypted_members(archive: zipfile.ZipFile, reader: ArchiveReader) -> set[str]:
    if "META-INF/encryption.xml" not in archive.namelist():
        return set()
    root = parse_xml(reader.read_member("META-INF/encryption.xml"), reader.path)
    return {unquote(reference.get("URI", "")) for reference in root.iter("{*}CipherReference")}


def _extract_chapter(data: bytes, location: str) -> str:
    markup = decode_text(data, location)
    check_no_xml_entities(markup, location)
    page = parse_html(markup)
    for element in page.find_all(True, {"epub:type": True}):
        if not _IGNORED_TYPES.isdisjoint(str(element["epub:type"]).split()):
            element.clear()
    return extract_text(page)

"""Read Word documents, with tracked changes accepted."""

from collections.abc import Iterator

from mtcorpus.formats.bilingual_table import has_several_translations, parse_bilingual_rows
from mtcorpus.formats.document import Bitext, Document, InputFile, UnsupportedFormatError
from mtcorpus.formats.limits import ArchiveReader, open_zip
from mtcorpus.formats.xml import PARAGRAPH_BREAK, Element, extract_paragraphs, get_local_name, parse_xml

#: A document with a smaller share of its text in tables is not a bilingual export.
_MIN_TABLE_SHARE = 0.7
#: Word's limit.
_MAX_TABLE_COLUMNS = 63
_CHARACTER_BY_NAME = {
    "tab": " ",
    "ptab": " ",
    "noBreakHyphen": "-",
    "br": PARAGRAPH_BREAK,
    "cr": PARAGRAPH_BREAK,
}
# Deleted content, ruby, equations, and the copy of a text box that older programs display.
_IGNORED_NAMES = {"del", "moveFrom", "rt", "oMath", "Fallback"}
# The character styles of inline tags in the bilingual exports of memoQ and Trados.
_TAG_STYLES = {"mqInternal", "Tag", "tw4winInternal", "tw4winExternal"}


def read_docx(file: InputFile) -> Document | Bitext:
    with open_zip(file.path) as archive:
        reader = ArchiveReader(archive, file.path)
        relationships = parse_xml(reader.read_member("_rels/.rels"), file.path)
        members = {
            entry.get("Type", "").rpartition("/")[2]: entry.get("Target", "").lstrip("/")
            for entry in relationships
        }
        root = parse_xml(reader.read_member(members.get("officeDocument", "word/document.xml")), file.path)
        title = ""
        if members.get("core-properties") in archive.namelist():
            title = parse_xml(reader.read_member(members["core-properties"]), file.path).findtext("{*}title")
    _accept_changes(root)
    text = "\n".join(_extract_text(root))
    rows = [list(_read_cells(row)) for row in root.iterfind("{*}body/{*}tbl/{*}tr")]
    is_tabular = sum(len(cell) + 1 for row in rows for cell in row) >= _MIN_TABLE_SHARE * len(text)
    if is_tabular and (bitext := parse_bilingual_rows(rows)):
        return bitext
    if is_tabular and has_several_translations(rows):
        raise UnsupportedFormatError(
            f"{file.path} is a table with over two columns of text, in different languages. "
            "Save it as xlsx or CSV, and read it with `mtcorpus import`."
        )
    # The `creator` property is not used: it names the account that made the file, not the author.
    return Document(text, title or "")


def _read_cells(row: Element) -> Iterator[str]:
    """Yield one text per grid column. A merged cell's text is in its first column."""
    for cell in row.iter("{*}tc"):
        if next(cell.iterancestors("{*}tr")) is row:
            yield " ".join(_extract_text(cell))
            span = cell.find("{*}tcPr/{*}gridSpan")
            if span is not None and (value := next(iter(span.attrib.values()), "")).isdecimal():
                yield from [""] * (min(int(value[:3]), _MAX_TABLE_COLUMNS) - 1)


def _accept_changes(root: Element) -> None:
    """Reduce `root` to its visible text, with a `br` element at the end of every paragraph."""
    for marker in root.findall(".//{*}trPr/{*}del"):
        marker.getparent().getparent().clear()
    for properties in root.findall(".//{*}r/{*}rPr"):
        if any(map(_is_hiding_property, properties)):
            properties.getparent().clear()
    for paragraph in root.findall(".//{*}p"):
        # A paragraph whose mark is deleted continues in the next one.
        if all(paragraph.find(f"{{*}}pPr/{{*}}rPr/{{*}}{name}") is None for name in ("del", "moveFrom")):
            paragraph.append(paragraph.makeelement("br"))
    # A text box is anchored in the middle of a paragraph, so it is moved after it.
    for box in reversed(root.findall(".//{*}txbxContent")):
        ancestors = list(box.iterancestors())
        if _IGNORED_NAMES.isdisjoint(map(get_local_name, ancestors)):
            next((entry for entry in ancestors if get_local_name(entry) == "p"), root).append(box)
    for element in root.iter():
        element.tail = None
        if element.text and get_local_name(element) != "t":
            element.text = None  # Field codes, drawing offsets and indentation.


def _is_hiding_property(run_property: Element) -> bool:
    name = get_local_name(run_property)
    if name not in ("rStyle", "vanish"):
        return False
    value = next(iter(run_property.attrib.values()), "true")
    return value in (_TAG_STYLES if name == "rStyle" else ("1", "true", "on"))


def _extract_text(element: Element) -> list[str]:
    return extract_paragraphs(element, _replace_element)


def _replace_element(_: Element, name: str) -> str | None:
    return "" if name in _IGNORED_NAMES or name.endswith("Pr") else _CHARACTER_BY_NAME.get(name)

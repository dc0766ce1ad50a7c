"""Read plain text and web pages, including those of Aozora Bunko and Project Gutenberg."""

from dataclasses import replace

from mtcorpus.formats.aozora import text as aozora_text
from mtcorpus.formats.bilingual_table import parse_bilingual_rows
from mtcorpus.formats.delimited import parse_rows
from mtcorpus.formats.document import Bitext, Document, InputFile
from mtcorpus.formats.gutenberg import strip_boilerplate
from mtcorpus.formats.limits import MAX_DOCUMENT_BYTES, check_no_xml_entities, read_zip_member
from mtcorpus.formats.plain_text import decode_text, read_document_text
from mtcorpus.text.languages import get_base_language
from mtcorpus.text.wrapping import unwrap_paragraphs


def read_plain_text(file: InputFile) -> Document | Bitext:
    text = read_document_text(file)
    # Spreadsheets and flashcard programs save a two-language table as tab-separated `.txt`.
    is_tabular = "\t" in text and all("\t" in line for line in text.split("\n") if line.strip())
    if is_tabular and (bitext := parse_bilingual_rows(list(parse_rows(text, "\t", file.path)))):
        return bitext
    return _parse_text(text, file.lang)


def _read_prose(file: InputFile) -> Document:
    return _parse_text(read_document_text(file), file.lang)


def read_zipped_text(file: InputFile) -> Document:
    data = read_zip_member(file.path, ".txt", MAX_DOCUMENT_BYTES)
    return _parse_text(decode_text(data, file.path, file.lang, file.encoding), file.lang)


def _parse_text(text: str, lang: str | None) -> Document:
    if get_base_language(lang or "ja") == "ja" and aozora_text.has_notation(text):
        return replace(aozora_text.parse_text_file(text), lang="ja")
    document = strip_boilerplate(Document(text))
    return replace(document, text=unwrap_paragraphs(document.text))


def read_web_page(file: InputFile) -> Document:
    from mtcorpus.formats import html
    from mtcorpus.formats.aozora import pages

    data = file.path.read_bytes()
    markup = decode_text(data, file.path, file.lang, file.encoding, declared_encoding=html.find_charset(data))
    check_no_xml_entities(markup, file.path)
    if pages.is_card_page(markup):
        card = pages.parse_card_page(markup)
        work_file = InputFile(card.find_work_file(file.path), "ja")
        suffix = work_file.path.suffix.lower()
        read_work = {".zip": read_zipped_text, ".txt": _read_prose}.get(suffix, read_web_page)
        return replace(read_work(work_file), title=card.title, author=card.author)
    if pages.is_work_page(markup):
        return replace(pages.parse_work_page(markup), lang="ja")
    return strip_boilerplate(html.parse_html_document(markup))

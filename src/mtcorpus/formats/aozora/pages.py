"""Parse Aozora Bunko web pages: a work in XHTML or legacy HTML, and its library card."""

import re
from dataclasses import dataclass
from pathlib import Path

import bs4

from mtcorpus.common.errors import UserError
from mtcorpus.formats.aozora.notation import UNRESOLVED_CHARACTER, strip_notation
from mtcorpus.formats.aozora.text import build_document, skip_legend, split_colophon
from mtcorpus.formats.document import Document
from mtcorpus.formats.html import extract_text, parse_html, select_text

# Legacy pages put the reading in parentheses and mark the start of the base text with <!R>.
_LEGACY_RUBY = re.compile(r"<![Rr]>((?:[^（<\n]|<(?![!Bb])[^<>\n]*>){0,80})（[^（）\n]*）")
_GAIJI_FILE = re.compile(r"([12]-\d\d-\d\d)\.\w+$")
_HEADER_SELECTORS = ("h1", ".author, h2:only-of-type", ".translator")


@dataclass(frozen=True)
class LibraryCard:
    title: str
    author: str
    #: URLs relative to the card: text archives first, then HTML pages.
    links: list[str]

    def find_work_file(self, card_path: Path) -> Path:
        """Return the first linked file that exists in the site mirror that contains `card_path`."""
        for link in self.links:
            file = card_path.parent / "files" / Path(link).name
            if file.is_file() and file.name != card_path.name:
                return file
        raise UserError(
            f"{card_path} is the library card of {self.title}, not its text. Use a file that it links to: "
            f"{', '.join(self.links) or 'there is none'}."
        )


def is_card_page(markup: str) -> bool:
    return "タイトルデータ" in markup and "ダウンロードデータ" in markup


def is_work_page(markup: str) -> bool:
    return "青空文庫" in markup and any(
        marker in markup for marker in ("main_text", "青空文庫作成ファイル", "青空文庫公開：")
    )


def parse_card_page(markup: str) -> LibraryCard:
    page = parse_html(markup)
    metadata = {
        select_text(row, "td").rstrip("："): select_text(row, "td + td")
        for row in page.select("table[summary=タイトルデータ] tr")
    }
    links = [str(link["href"]) for link in page.select("table[summary=ダウンロードデータ] a[href]")]
    patterns = (r"_(ruby|txt)(_\d+)?\.zip$", r"\.html$")
    work_links = [link for pattern in patterns for link in links if re.search(pattern, link)]
    return LibraryCard(metadata.get("作品名", ""), metadata.get("著者名", ""), work_links)


def parse_work_page(markup: str) -> Document:
    page = parse_html(_LEGACY_RUBY.sub(r"\1", markup))
    _restore_notation(page)
    # HTML marks ruby with tags, so 《》 is literal text.
    names = [strip_notation(select_text(page, selector), has_ruby=False) for selector in _HEADER_SELECTORS]
    if main := page.select_one(".main_text"):
        trailing_sections = page.select(".bibliographical_information, .after_text")
        body, colophon = split_colophon(extract_text(main))
        colophon += "\n".join(map(extract_text, trailing_sections))
    else:
        body, colophon = split_colophon(_extract_legacy_text(page))
        body = body[skip_legend(body, 0) :]
    return build_document(strip_notation(body, has_ruby=False), names, colophon)


def _restore_notation(page: bs4.Tag) -> None:
    """Convert tags to text-file notation in place, so that both formats share one notation parser."""
    for base in page.find_all(string=re.compile("※")):
        if ruby := base.parent and base.parent.name == "rb" and base.find_parent("ruby"):
            first, *segments = base.split("※")
            base.replace_with("※".join([first, *(_pop_following_note(ruby) + text for text in segments)]))
    for tag in page.find_all(class_=True):
        css_class = " ".join(tag.get_attribute_list("class"))
        if css_class == "gaiji":
            code = _GAIJI_FILE.search(str(tag.get("src")))
            tag.replace_with(f"※［＃{code[1]}］" if code else UNRESOLVED_CHARACTER)
        elif css_class in ("kaeriten", "okurigana"):
            tag.extract()
        elif css_class == "warichu":
            _restore_warichu(tag)


def _pop_following_note(ruby: bs4.Tag) -> str:
    """Remove and return the note after `ruby`, which describes a gaiji in its base text."""
    note = ruby.next_sibling
    is_note = isinstance(note, bs4.Tag) and "notes" in note.get_attribute_list("class")
    return note.extract().get_text() if note and is_note else ""


def _restore_warichu(tag: bs4.Tag) -> None:
    """Replace the parentheses that the site adds to every warichu with text-file notation."""
    strings = tag.find_all(string=True)
    if strings and strings[0].startswith("（") and strings[-1].endswith("）"):
        strings[0].replace_with(strings[0][1:])
        last = tag.find_all(string=True)[-1]
        last.replace_with(last[:-1])
    tag.insert(0, "［＃割り注］")
    tag.append("［＃割り注終わり］")


def _extract_legacy_text(page: bs4.Tag) -> str:
    """Return the text after the title and author, with each <hr> as a line of hyphens."""
    if author := page.select_one(".author, h2"):
        for heading in [author, *author.find_all_previous(["h1", "h3"])]:
            heading.extract()
    for rule in page.find_all("hr"):
        rule.string = "-" * 20
    return extract_text(page)

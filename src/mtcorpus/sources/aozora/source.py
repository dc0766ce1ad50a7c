"""The `aozora` source."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, NonNegativeInt

from mtcorpus.common.console import print_note, track_progress
from mtcorpus.common.download import UnavailableError
from mtcorpus.common.errors import UserError
from mtcorpus.common.omissions import record_omission
from mtcorpus.formats.document import Document, Work
from mtcorpus.sources.aozora.catalogue import Entry, deduplicate_editions, find_authors, find_titles
from mtcorpus.sources.aozora.crawler import Crawler
from mtcorpus.sources.base import Source
from mtcorpus.text.languages import get_base_language

_ORTHOGRAPHY_NAMES = {"modern": "新字新仮名", "old-kana": "新字旧仮名", "old": "旧字旧仮名"}

Orthography = Literal[
    "modern", "old-kana", "old", "新字新仮名", "旧字新仮名", "新字旧仮名", "旧字旧仮名", "その他"
]


def _wrap_in_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


_OneOrMany = BeforeValidator(_wrap_in_list)


class Aozora(Source):
    """The Aozora Bunko works that match all of the given filters."""

    origin: str = "Aozora Bunko (青空文庫), https://www.aozora.gr.jp/"
    licence: str = "Public domain in Japan; catalogue data CC BY 4.0"

    authors: Annotated[list[str], _OneOrMany] = []  # noqa: RUF012
    titles: Annotated[list[str], _OneOrMany] = []  # noqa: RUF012
    #: All listed works are included, in this order, without deduplicating editions.
    ids: Annotated[list[int], _OneOrMany] = []  # noqa: RUF012
    #: Prefix of a Nippon Decimal Classification code: 913 is Japanese fiction, K913 children's fiction.
    ndc: Annotated[list[str | int], _OneOrMany] = []  # noqa: RUF012
    orthography: Annotated[list[Orthography], _OneOrMany] = []  # noqa: RUF012
    min_characters: NonNegativeInt = 0
    max_characters: NonNegativeInt | None = None
    #: Include works under copyright, which are for private use only.
    include_protected: bool = False

    def works(self, lang: str) -> Iterator[Work]:
        if get_base_language(lang) != "ja":
            raise UserError(f"Aozora Bunko is in Japanese, not '{lang}'. Set source_lang to \"ja\".")
        crawler = Crawler()
        entries = self.select_entries(crawler.fetch_catalogue(() if self.authors else self.ids))
        failure_count = 0
        for entry in track_progress(entries, "Aozora Bunko", len(entries)):
            try:
                work = _build_work(entry, crawler.fetch_document(entry))
            except UnavailableError as error:
                failure_count += 1
                print_note(f"Skipped {entry.title} (work {int(entry.id)}). {error}")
                _record_omissions([entry], "not available for download")
                continue
            length = sum(map(len, work.sentences))
            if self.min_characters <= length <= (self.max_characters or length):
                yield work
            else:
                _record_omissions([entry], "length outside min_characters and max_characters")
        if failure_count == len(entries):
            raise UserError("None of the selected Aozora Bunko works could be read. See the errors above.")
        if failure_count:
            print_note(f"{failure_count:,} of {len(entries):,} works from Aozora Bunko could not be read.")

    def select_entries(self, entries: list[Entry]) -> list[Entry]:
        """Apply every filter except length, which the catalogue does not record."""
        authors = find_authors(self.authors, entries) if self.authors else set()
        if self.ids:
            entries = self._select_by_id(entries)
        if authors:
            entries = [entry for entry in entries if authors.intersection(entry.list_people("著者"))]
        if self.titles:
            title_ids = find_titles(self.titles, entries)
            entries = [entry for entry in entries if entry.id in title_ids]
        ndc_prefixes = tuple(str(code).upper().removeprefix("NDC").strip() for code in self.ndc)
        orthographies = [_ORTHOGRAPHY_NAMES.get(name, name) for name in self.orthography]
        entries = [
            entry
            for entry in entries
            if (not ndc_prefixes or any(code.startswith(ndc_prefixes) for code in entry.ndc.split()[1:]))
            and (not orthographies or entry.orthography in orthographies)
        ]
        allowed = [entry for entry in entries if entry.is_public_domain or self.include_protected]
        hint = "Set include_protected = true for private use."
        if not allowed:
            raise UserError(
                f"The selected Aozora Bunko works are still in copyright. {hint}"
                if entries
                else "No work in Aozora Bunko matches all the filters. Remove or widen one."
            )
        if len(allowed) < len(entries):
            print_note(f"Skipped {len(entries) - len(allowed):,} work(s) still in copyright. {hint}")
        selected = allowed if self.ids else deduplicate_editions(allowed)
        allowed_ids, selected_ids = ({entry.id for entry in subset} for subset in (allowed, selected))
        _record_omissions([entry for entry in entries if entry.id not in allowed_ids], "still in copyright")
        duplicates = [entry for entry in allowed if entry.id not in selected_ids]
        _record_omissions(duplicates, "another edition is selected")
        return selected

    def _select_by_id(self, entries: list[Entry]) -> list[Entry]:
        entry_by_id = {int(entry.id): entry for entry in entries}
        if unknown_ids := [str(work_id) for work_id in self.ids if work_id not in entry_by_id]:
            raise UserError(
                f"Aozora Bunko has no work with the id {', '.join(unknown_ids)}. "
                "An id is the number in the URL of a work's library card: 127 for card127.html."
            )
        return [entry_by_id[work_id] for work_id in dict.fromkeys(self.ids)]


def _record_omissions(entries: list[Entry], reason: str) -> None:
    for entry in entries:
        record_omission(f"aozora-{entry.id}", reason, entry.title)


def _build_work(entry: Entry, document: Document) -> Work:
    """Merge catalogue metadata into `document`. Catalogue names take precedence: they are consistent."""

    def join_names(role: str) -> str:
        return "、".join(person.name for person in entry.list_people(role))

    catalogue_credits = {
        "translator": join_names("翻訳者"),
        "edition": document.credits.get("edition") or entry.edition,
        "typist": entry.typist,
        "proofreader": entry.proofreader,
        "url": entry.card_url,
        "ndc": entry.ndc,
        "orthography": entry.orthography,
        "copyright": "expired" if entry.is_public_domain else "protected: for private use only",
    }
    credits = {**document.credits, **{key: value for key, value in catalogue_credits.items() if value}}
    title = f"{entry.title} {entry.subtitle}".strip()
    author = join_names("著者") or document.author
    return Document(document.text, title, author, credits).to_work(f"aozora-{entry.id}", "ja")

"""Read the Aozora Bunko catalogue and look up authors, titles and editions."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyarrow import compute, csv

from mtcorpus.common.errors import UserError
from mtcorpus.formats.limits import read_zip_member
from mtcorpus.sources.aozora.names import normalise_name

CATALOGUE_PATH = "index_pages/list_person_all_extended_utf8.zip"

#: In order of preference: engines are trained on modern kanji and kana.
ORTHOGRAPHIES = ("新字新仮名", "旧字新仮名", "新字旧仮名", "旧字旧仮名", "その他")

_WORK_COLUMNS = (
    *("作品ID", "作品名", "副題", "ソート用読み", "作品名読み", "副題読み", "初出", "分類番号"),
    *("文字遣い種別", "図書カードURL", "テキストファイルURL", "XHTML/HTMLファイルURL"),
    *("最終更新日", "テキストファイル最終更新日", "底本名1", "入力者", "校正者"),
)
_PERSON_COLUMNS = ("人物ID", "姓", "名", "姓読み", "名読み", "姓ローマ字", "名ローマ字")
_ROLE_COLUMNS = ("役割フラグ", "作品著作権フラグ", "人物著作権フラグ")


class Person(NamedTuple):
    id: str
    family: str
    given: str
    family_kana: str
    given_kana: str
    family_romaji: str
    given_romaji: str

    @property
    def name(self) -> str:
        return f"{self.family} {self.given}".strip()

    def __str__(self) -> str:
        return f"{self.name} ({self.family_romaji} {self.given_romaji}".rstrip() + ")"


@dataclass(slots=True)
class Entry:
    """One edition of a work. The fields up to `proofreader` follow `_WORK_COLUMNS`."""

    id: str
    title: str
    subtitle: str
    sort_key: str
    title_kana: str
    subtitle_kana: str
    first_published: str
    ndc: str
    orthography: str
    card_url: str
    text_url: str
    page_url: str
    card_updated: str
    text_updated: str
    edition: str
    typist: str
    proofreader: str
    roles: list[tuple[str, Person]] = field(default_factory=list)
    #: True if the copyright of the work and of every contributor has expired.
    is_public_domain: bool = True

    def list_people(self, role: str) -> list[Person]:
        return [person for person_role, person in self.roles if person_role == role]


def read_catalogue(path: Path, ids: Sequence[int] = ()) -> list[Entry]:
    """Return all entries, or only `ids`, sorted by id. The CSV has one row per (work, person, role)."""
    columns = [*_WORK_COLUMNS, *_PERSON_COLUMNS, *_ROLE_COLUMNS]
    try:
        table = csv.read_csv(
            pa.BufferReader(read_zip_member(path, ".csv")),
            parse_options=csv.ParseOptions(newlines_in_values=True),
            convert_options=csv.ConvertOptions(
                include_columns=columns, column_types=dict.fromkeys(columns, pa.string())
            ),
        )
    except pa.ArrowException as error:
        raise UserError(
            f"{path} is not Aozora Bunko's catalogue ({error}). Check MTCORPUS_MIRROR."
        ) from error
    if ids:
        table = table.filter(
            compute.match_substring_regex(table["作品ID"], f"^0*(?:{'|'.join(map(str, ids))})$")
        )
    works, people, roles = (
        zip(*(table[name].to_pylist() for name in names), strict=True)
        for names in (_WORK_COLUMNS, _PERSON_COLUMNS, _ROLE_COLUMNS)
    )
    entries: dict[str, Entry] = {}
    for work, person, (role, work_copyright, person_copyright) in zip(works, people, roles, strict=True):
        entry = entries.get(work[0]) or entries.setdefault(work[0], Entry(*work))
        entry.roles.append((role, Person._make(person)))
        entry.is_public_domain &= work_copyright == person_copyright == "なし"
    return [entries[key] for key in sorted(entries)]


def find_authors(names: Sequence[str], entries: Iterable[Entry]) -> set[Person]:
    """Return the authors that match `names`: full names, or unambiguous family or given names."""
    by_full_name: dict[str, set[Person]] = {}
    by_name_part: dict[str, set[Person]] = {}
    for person in {person for entry in entries for person in entry.list_people("著者")}:
        for spelling in (person[1:3], person[3:5], person[5:7]):  # Kanji, kana, romaji.
            family, given = map(normalise_name, spelling)
            for key in filter(None, (family + given, given + family)):
                by_full_name.setdefault(key, set()).add(person)
            for key in filter(None, (family, given)):
                by_name_part.setdefault(key, set()).add(person)
    index = by_name_part | by_full_name
    authors = set()
    for name in names:
        if not (people := index.get(normalise_name(name))):
            raise _make_lookup_error("author", name, {key: min(people) for key, people in index.items()})
        if len({person.name for person in people}) > 1:
            choices = ", ".join(map(str, sorted(people)[:12]))
            raise UserError(f"'{name}' matches several authors. Use a full name: {choices}.")
        authors |= people
    return authors


def find_titles(titles: Sequence[str], entries: Iterable[Entry]) -> set[str]:
    """Return the ids of entries that match `titles`, as written or in kana, with or without the subtitle."""
    index: dict[str, list[Entry]] = {}
    for entry in entries:
        for spelling in map(normalise_name, {entry.title, entry.title_kana, entry.title + entry.subtitle}):
            index.setdefault(spelling, []).append(entry)
    for title in titles:
        if not normalise_name(title) or normalise_name(title) not in index:
            known_titles = {key: matches[0].title for key, matches in index.items()}
            raise _make_lookup_error("title", title, known_titles, " among the selected works")
    return {entry.id for title in titles for entry in index[normalise_name(title)]}


def _make_lookup_error(kind: str, query: str, candidates: Mapping[str, object], scope: str = "") -> UserError:
    close_keys = difflib.get_close_matches(normalise_name(query), candidates, 4, 0.6)
    suggestions = " or ".join(dict.fromkeys(str(candidates[key]) for key in close_keys))
    hint = f"Did you mean {suggestions}?" if suggestions else "Check it at https://www.aozora.gr.jp/."
    return UserError(f"Aozora Bunko has no {kind} '{query}'{scope}. {hint}")


def deduplicate_editions(entries: Sequence[Entry]) -> list[Entry]:
    """Keep one edition per work: the most modern orthography, then the highest id."""
    editions_by_key: dict[object, list[Entry]] = {}
    for entry in sorted(entries, key=_rank_edition):
        numbers = re.findall(r"\d+", entry.title + entry.subtitle)
        names = (entry.sort_key or entry.title, entry.subtitle_kana or entry.subtitle, *map(int, numbers))
        editions = editions_by_key.setdefault((names, frozenset(entry.roles)), [])
        if all(_are_different_works(entry, other) for other in editions):
            editions.append(entry)
    ids = {entry.id for editions in editions_by_key.values() for entry in editions}
    return [entry for entry in entries if entry.id in ids]


def _rank_edition(entry: Entry) -> tuple[bool, int, int]:
    rank = ORTHOGRAPHIES.index(entry.orthography if entry.orthography in ORTHOGRAPHIES else "その他")
    return not (entry.text_url or entry.page_url), rank, -int(entry.id)


def _are_different_works(first: Entry, second: Entry) -> bool:
    """Return True for entries with the same title and orthography but different first publication years."""
    years = {year for entry in (first, second) for year in re.findall(r"\d{4}", entry.first_published)[:1]}
    return len(years) == 2 and first.orthography == second.orthography

"""Generate the pinned recipe of a WMT general test set."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from mtcorpus.common.download import UnavailableError, compute_file_sha256, fetch_url
from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import write_text
from mtcorpus.scaffold import derive_recipe_name
from mtcorpus.text.languages import get_language_name

_LICENCE = "Research use"
#: References that equal one engine's output on many lines, so that they are probably post-edited.
_UNVERIFIED_REFERENCES = {
    ("wmt22-cs-en", "B"),
    ("wmt22-de-fr", "A"),
    ("wmt22-en-zh", "B"),
    ("wmt23-de-en", "A"),
    ("wmt23-en-cs", "A"),
    ("wmt23-he-en", "A"),
    ("wmt24-en-es", "A"),
}


@dataclass(frozen=True)
class _Edition:
    """The layout of one year's repository. Paths are templates relative to its `txt` directory."""

    commit: str
    findings_title: str
    default_systems: Sequence[str]
    source_path: str
    output_path: str
    reference_path: str
    document_ids_path: str = ""
    #: Leading lines that hold a canary string, not text.
    skip: int = 0


_EDITIONS = {
    "22": _Edition(
        commit="20240a2e96a50e823ea8cdf37fd8af52547146e3",
        findings_title="Findings of the 2022 Conference on Machine Translation (WMT22).",
        default_systems=[f"Online-{letter}" for letter in "ABGWY"],
        source_path="sources/generaltest2022.{pair}.src.{source}",
        output_path="system-outputs/generaltest2022.{pair}.hyp.{name}.{target}",
        reference_path="references/generaltest2022.{pair}.ref.{name}.{target}",
    ),
    "23": _Edition(
        commit="99b5b9de2a535c2c5542fd4ec404682903299894",
        findings_title="Findings of the 2023 Conference on Machine Translation (WMT23): "
        "LLMs Are Here but Not Quite There Yet.",
        default_systems=[*(f"ONLINE-{letter}" for letter in "ABGWY"), "GPT4-5shot", "NLLB_Greedy"],
        source_path="sources/generaltest2023.{pair}.src.{source}",
        output_path="system-outputs/generaltest2023.{pair}.hyp.{name}.{target}",
        reference_path="references/generaltest2023.{pair}.ref.ref{name}.{target}",
    ),
    "24": _Edition(
        commit="bfa937ee53586aa173d68657b89b8642693f7b66",
        findings_title="Findings of the WMT24 General Machine Translation Shared Task: "
        "The LLM Era Is Here but MT Is Not Solved Yet.",
        default_systems=[
            *("Aya23", "Claude-3.5", "CommandR-plus", "GPT-4", "Gemini-1.5-Pro", "Llama3-70B"),
            *("Mistral-Large", "ONLINE-A", "ONLINE-B", "ONLINE-G", "ONLINE-W"),
        ],
        source_path="sources/{pair}.txt",
        output_path="system-outputs/{pair}/{name}.txt",
        reference_path="references/{pair}.ref{name}.txt",
        document_ids_path="documents/{pair}.docs",
        skip=1,
    ),
}


class _TestSet:
    """The files of one language pair in one year."""

    def __init__(self, name: str) -> None:
        match = re.fullmatch(r"wmt(\d\d)-([a-z]{2,3})-([a-z]{2,3})", name)
        if not match or match[1] not in _EDITIONS:
            raise UserError(
                f"test_set must be wmtYY-SOURCE-TARGET with YY one of {', '.join(_EDITIONS)}, "
                f"such as wmt23-de-en; got '{name}'."
            )
        self.name = name
        self.year, self.source, self.target = match.groups()
        self.edition = _EDITIONS[self.year]
        self.citation = f"Kocmi et al. 20{self.year}"

    def pin_file(self, path_template: str, name: str = "") -> dict[str, str]:
        """Download a file, and return its `url` and `sha256`."""
        path = path_template.format(
            pair=f"{self.source}-{self.target}", source=self.source, target=self.target, name=name
        )
        repository = f"wmt-conference/wmt{self.year}-news-systems"
        url = f"https://raw.githubusercontent.com/{repository}/{self.edition.commit}/txt/{path}"
        return {"url": url, "sha256": compute_file_sha256(fetch_url(url))}

    def pin_available_files(self, path_template: str, names: Sequence[str]) -> dict[str, dict[str, str]]:
        """Pin the file of each name that has one: the systems and references differ between pairs."""
        locations = {}
        for name in names:
            try:
                locations[name] = self.pin_file(path_template, name)
            except UnavailableError:
                continue
        return locations

    def make_table(self, table_type: str, settings: dict[str, Any], origin: str) -> dict[str, Any]:
        skip = {"skip": self.edition.skip} if self.edition.skip else {}
        credit = {"origin": origin, "licence": _LICENCE, "citation": self.citation}
        return {"type": table_type, **skip, **settings, **credit}

    def make_source_table(self) -> dict[str, Any]:
        settings: dict[str, Any] = {**self.pin_file(self.edition.source_path)}
        if self.edition.document_ids_path:
            settings["document_ids"] = self.pin_file(self.edition.document_ids_path)
        else:
            settings["name"] = f"generaltest20{self.year}.{self.source}-{self.target}"
        return self.make_table("lines", settings, f"WMT{self.year} general test set")

    def make_system_tables(self, systems: Sequence[str] | None) -> dict[str, Any]:
        if systems:
            locations = {name: self.pin_file(self.edition.output_path, name) for name in systems}
        else:
            locations = self.pin_available_files(self.edition.output_path, self.edition.default_systems)
        tables = {}
        for name, location in locations.items():
            is_online = name.upper().startswith("ONLINE-")
            origin = "Anonymous online engine, collected for WMT{}" if is_online else "WMT{} system output"
            label = name.upper() if is_online else name
            tables[label] = self.make_table("recorded", location, origin.format(self.year))
        return tables

    def make_reference_tables(self) -> dict[str, Any]:
        locations = self.pin_available_files(self.edition.reference_path, "ABCD")
        tables = {}
        for letter, location in locations.items():
            kind = "unverified" if (self.name, letter) in _UNVERIFIED_REFERENCES else "human"
            label = "human" if kind == "human" and len(locations) == 1 else f"ref{letter}"
            origin = f"WMT{self.year} reference {letter}"
            tables[label] = self.make_table("recorded", {"kind": kind, **location}, origin)
        return tables


def generate_wmt_recipe(
    test_set: str, out: str | Path | None = None, *, systems: Sequence[str] | None = None
) -> Path:
    """Write the recipe of a WMT general test set, with every file pinned by commit and SHA-256.

    Args:
        test_set: `wmtYY-SOURCE-TARGET`, with WMT's language codes, for the years 22, 23 and 24.
        out: Path of the recipe, whose stem becomes its name. The default is `TEST_SET.toml`.
        systems: System names, spelt as in WMT's file names. The default is the year's online engines and
            general-purpose models. All references are included.

    Returns:
        The path of the recipe.

    Raises:
        UserError: `out` exists, or WMT has no such year, language pair or system.
    """
    files = _TestSet(test_set)
    path = Path(out or f"{test_set}.toml")
    if path.exists():
        raise UserError(f"{path} already exists. Delete it, or choose another path.")
    languages = f"{get_language_name(files.source)} to {get_language_name(files.target)}"
    source_table = files.make_source_table()
    system_tables, reference_tables = files.make_system_tables(systems), files.make_reference_tables()
    recipe = {
        "name": derive_recipe_name(path.with_suffix(""), default=test_set),
        "version": "1.0.0",
        "source_lang": files.source,
        "target_lang": files.target,
        "description": f"The WMT{files.year} general test set, {languages}: {len(system_tables)} systems "
        f"and {len(reference_tables)} reference{'s' * (len(reference_tables) != 1)}.",
        "licence": _LICENCE,
        "citation": f"{files.citation}. {files.edition.findings_title}",
        "sources": [source_table],
        "engines": system_tables | reference_tables,
    }
    write_text(path, f"# Generated by `mtcorpus wmt-recipe {test_set}`.\n{tomli_w.dumps(recipe)}")
    return path

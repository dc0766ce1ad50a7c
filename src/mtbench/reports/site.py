"""The static site of a run or a leaderboard."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from mtbench.evaluation.ranking import Entry, TaskHeading
from mtbench.reports import formatting
from mtbench.reports.page import check_output_directory, is_generated_page, write_page
from mtbench.reports.site_tables import TABLE_FILES, write_tables
from mtbench.reports.standings import Standings, select_corpus_results, summarise_sizes
from mtcorpus.text.languages import get_language_name

_TEMPLATE = "results.html"
_PAGE_DIRECTORIES = {"task": "tasks", "method": "methods", "corpus": "corpora"}


def check_site_directory(directory: Path) -> None:
    check_output_directory(directory, _TEMPLATE, TABLE_FILES)


def write_site(
    directory: Path,
    title: str,
    headings: Sequence[TaskHeading],
    entries: Sequence[Entry],
    corpora: Mapping[str, Any] | None = None,
    run_report: Mapping[str, Any] | None = None,
) -> list[dict[str, Any]]:
    """Write the pages and tables to `directory`, and return the rows of the overall ranking.

    A board passes `corpora`, the `content_hash` and `summary` of each corpus by name, and gets a page for
    each task, method and corpus. A run gets one page, with the sections of `run_report`.
    """
    # Matplotlib takes half a second to import, and most runs write no page.
    from mtbench.reports import charts

    check_site_directory(directory)
    standings = Standings(headings, entries)
    names = {
        "task": list(standings.tasks),
        "method": [entry.name for entry in entries],
        "corpus": corpora or (),
    }
    links = {kind: _assign_paths(kind, names[kind] if corpora is not None else ()) for kind in names}
    values = {
        "site_title": title,
        "standings": standings,
        "headings": {heading.name: heading for heading in standings.headings},
        "entries": entries,
        "corpora": corpora,
        "run_report": run_report,
        "links": links,
        "charts": charts,
        "formatting": formatting,
        "summarise_sizes": summarise_sizes,
        "select_corpus_results": select_corpus_results,
        "get_language_name": get_language_name,
    }
    write_page(directory / "index.html", _TEMPLATE, root="", **values)
    for kind, paths in links.items():
        for name, path in paths.items():
            write_page(directory / path, f"results_{kind}.html", root="../", name=name, **values)
        current_paths = {directory / path for path in paths.values()}
        for page in set(directory.glob(f"{_PAGE_DIRECTORIES[kind]}/*.html")) - current_paths:
            if is_generated_page(page, f"results_{kind}.html"):
                page.unlink()
    return write_tables(directory, standings, with_overall=len(headings) > 1)


def _assign_paths(kind: str, names: Iterable[str]) -> dict[str, str]:
    """Return a distinct relative path for each name, in characters that need no escaping in a URL."""
    paths: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-") or kind
        while (path := f"{_PAGE_DIRECTORIES[kind]}/{stem}.html") in paths.values():
            stem += "_"
        paths[name] = path
    return paths

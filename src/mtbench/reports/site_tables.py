"""The tables of a site, as CSV and JSON."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mtbench.evaluation.ranking import RankedEntry
from mtbench.reports.page import write_csv
from mtbench.reports.standings import Standings
from mtcorpus.common.paths import write_text

TABLE_FILES = ("results.csv", "results.json", "overall.csv", "overall.json")
_Cells = list[tuple[str, Any]]


def write_tables(directory: Path, standings: Standings, with_overall: bool) -> list[dict[str, Any]]:
    """Write the tables to `directory`, and return the rows of the overall ranking."""
    result_rows = _make_result_rows(standings)
    _write_table(directory / "results", result_rows, list(map(_flatten_result_row, result_rows)))
    rows = [_make_overall_row(ranked, standings) for ranked in standings.overall.values()]
    written_rows = rows if with_overall else []
    _write_table(directory / "overall", written_rows, list(map(_flatten_overall_row, written_rows)))
    return rows


def _make_result_rows(standings: Standings) -> list[dict[str, Any]]:
    rows = []
    for heading in standings.headings:
        for ranked in standings.tasks[heading.name].values():
            results, corpora = ranked.entry.results[heading.name], heading.corpora or [heading.name]
            for index, result in enumerate(results):
                row = {"task": heading.name, "rank": ranked.rank, **result.to_summary()}
                corpus = corpora[index * len(corpora) // len(results)]
                rows.append(row | {"status": ranked.entry.status, "corpus": corpus})
    return rows


def _make_overall_row(ranked: RankedEntry, standings: Standings) -> dict[str, Any]:
    entry = ranked.entry
    task_points = {task: standings.compute_points(entry, task) for task in standings.tasks}
    return {
        "rank": ranked.rank,
        "method": entry.name,
        "points": round(100 * ranked.score, 4),
        "score": round(ranked.score, 6),
        "ci": [round(bound, 6) for bound in ranked.ci],
        "group_points": {
            group: round(100 * ranking[entry.name].score, 4) for group, ranking in standings.groups.items()
        },
        "task_points": {task: points and round(points, 4) for task, points in task_points.items()},
        "tasks_run": len(entry.results),
        "tasks": len(standings.tasks),
        "status": entry.status,
        "is_local": entry.is_local,
    }


def _flatten_overall_row(row: Mapping[str, Any]) -> _Cells:
    return [
        *((key, row[key]) for key in ("rank", "method", "points")),
        *zip(("points_low", "points_high"), (round(100 * bound, 4) for bound in row["ci"]), strict=True),
        *((key, row[key]) for key in ("tasks_run", "tasks", "status")),
        *((f"group:{group}", points) for group, points in row["group_points"].items()),
        *row["task_points"].items(),
    ]


def _flatten_result_row(row: Mapping[str, Any]) -> _Cells:
    cells: _Cells = []
    for key, value in row.items():
        cells += (
            zip((f"{key}_low", f"{key}_high"), value, strict=True)
            if isinstance(value, list)
            else [(key, value)]
        )
    return cells


def _write_table(stem: Path, rows: Sequence[Mapping[str, Any]], flat_rows: Sequence[_Cells]) -> None:
    if not rows:
        for suffix in (".json", ".csv"):
            stem.with_suffix(suffix).unlink(missing_ok=True)
        return
    write_text(stem.with_suffix(".json"), json.dumps(rows, indent=1, ensure_ascii=False) + "\n")
    # Rows on detection tracks have more columns than the others. A task can have the name of a fixed column.
    header = [name for name, _ in max(flat_rows, key=len)]
    values = [
        [value for _, value in cells] if len(cells) == len(header) else list(map(dict(cells).get, header))
        for cells in flat_rows
    ]
    write_csv(stem.with_suffix(".csv"), header, values)

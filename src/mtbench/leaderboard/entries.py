"""Load the rows of a board from stored results. This loads no corpus and runs no submitted code."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from mtbench.evaluation.ranking import Entry
from mtbench.evaluation.results import Result
from mtbench.leaderboard.checks import get_current_runs, reject_submission
from mtbench.leaderboard.submission import RESULTS_FILE, Submission
from mtbench.leaderboard.suite import OFFICIAL_SUITE_DIRECTORY, SUITE_FILE, Suite, load_suite
from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError


def load_results(board: str | Path | None = None) -> dict[str, dict[str, list[Result]]]:
    """Load stored leaderboard results. This needs no clone, corpus or network.

    Args:
        board: A board directory. Default: the official results that the package holds. If `board` uses the
            official suite, its results are returned with the official ones.

    Returns:
        The results on current task versions, by method name and then by task name. A task has one result
        per test corpus and size.

    Raises:
        UserError: `board` is not a board, or a submission is invalid.
    """
    board = get_official_board() if board is None else Path(board)
    check_board(board)
    entries = load_entries(board, load_suite(board))
    return {entry.name: {task: list(entry.results[task]) for task in entry.results} for entry in entries}


def get_official_board() -> Path:
    """Return the directory with the official `submissions`: in the package, or beside `src` in a clone."""
    is_packaged = (OFFICIAL_SUITE_DIRECTORY / "submissions").is_dir()
    return OFFICIAL_SUITE_DIRECTORY if is_packaged else OFFICIAL_SUITE_DIRECTORY.parents[2] / "leaderboard"


def check_board(board: Path) -> None:
    if not ((board / "submissions").is_dir() or (board / SUITE_FILE).is_file()):
        raise UserError(f"{board} is not a board. Create one with `mtbench submit`, or set --board.")


def load_entries(board: Path, suite: Suite) -> list[Entry]:
    """Return the entries of `board` and, on the official suite, the official entries before them."""
    entries = _load_directory(board, suite)
    if suite.is_official and board.resolve() != get_official_board().resolve():
        official = _load_directory(get_official_board(), suite)
        local_entries = [
            replace(entry, name=entry.name + " (local)" * (key in official), is_local=True)
            for key, entry in entries.items()
            if entry != official.get(key)
        ]
        entries = official | {entry.name.casefold(): entry for entry in local_entries}
    _check_document_counts(list(entries.values()), suite)
    return list(entries.values())


def list_submission_directories(board: Path) -> list[Path]:
    return sorted(path for path in board.glob("submissions/[!.]*") if path.is_dir())


def _load_directory(board: Path, suite: Suite) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for directory in list_submission_directories(board):
        if not (directory / RESULTS_FILE).is_file():
            print_note(f"{directory} has no results yet, so it is skipped.")
            continue
        submission = Submission(directory)
        if (name := submission.metadata.name.casefold()) in entries:
            reason = f"Another submission has the name '{entries[name].name}'."
            reject_submission(submission, [reason], "Choose another.")
        entries[name] = _make_entry(submission, suite)
    return entries


def _make_entry(submission: Submission, suite: Suite) -> Entry:
    metadata, stored = submission.metadata, submission.read_results()
    assert stored is not None
    runs = get_current_runs(submission, stored, suite)
    versions = {
        item
        for run in runs.values()
        for table in (run.packages, run.revisions)
        for item in (table or {}).items()
    }
    return Entry(
        name=metadata.name,
        results={
            task: [result.model_copy(update={"method": metadata.name}) for result in run.results]
            for task, run in runs.items()
        },
        description=metadata.description,
        link=metadata.link,
        outside_data=metadata.outside_data,
        status=submission.get_status(runs.values()),
        skipped={
            task: metadata.skip.get(task, "It has no results on the current version.")
            for task in suite.tasks
            if task not in runs
        },
        code=submission.code.decode(errors="replace"),
        versions=sorted(versions | metadata.revisions.items()),
    )


def _check_document_counts(entries: list[Entry], suite: Suite) -> None:
    """Require equal document counts per group, because the bootstrap pairs the entries' results."""
    for task in suite.tasks:
        results = {entry.name: entry.results[task] for entry in entries if task in entry.results}
        counts = {name: [result.tallies[1::2] for result in results[name]] for name in results}
        for first, second in pairwise(counts):
            if counts[first] != counts[second]:
                raise UserError(
                    f"'{first}' and '{second}' differ in document counts on {task}. Run `mtbench verify`."
                )

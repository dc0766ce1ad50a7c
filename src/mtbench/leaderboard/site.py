"""Build a board's static site from stored results. It loads no corpus and runs no submitted code."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from mtbench.corpus import MIN_WORK_COUNT
from mtbench.evaluation.experiment import describe_design
from mtbench.evaluation.ranking import TaskHeading
from mtbench.leaderboard.corpus_summaries import read_corpus_summaries
from mtbench.leaderboard.entries import check_board, load_entries
from mtbench.leaderboard.submission import DEFAULT_BOARD
from mtbench.leaderboard.suite import load_suite
from mtbench.leaderboard.task import Task
from mtbench.reports.site import write_site


def write_leaderboard(board: str | Path = DEFAULT_BOARD, out: str | Path = "site") -> list[dict[str, Any]]:
    """Write a board's static site. On the official suite, it also has the official results.

    Args:
        board: The board directory. The default need not exist.
        out: Output directory for `index.html`, the other pages, and the CSV and JSON tables.

    Returns:
        The rows of the overall ranking, best first, with the keys `rank`, `method`, `points`, `score`
        (`points` / 100: 0 at chance, 1 for no errors), `ci` (of `score`), `group_points`, `task_points`,
        `tasks_run`, `tasks`, `status` and `is_local`.

    Raises:
        UserError: `board` is not a board, a submission is invalid, or `out` has files that would be lost.
    """
    board = Path(board)
    if board != DEFAULT_BOARD:
        check_board(board)
    suite = load_suite(board)
    summaries = read_corpus_summaries(suite.directory)
    # A recipe can be a local path, of which the site shows only the last part.
    names = {
        content_hash: PurePosixPath(recipe).name.removesuffix(".toml") or content_hash[:8]
        for task in suite.tasks.values()
        for recipe, content_hash in (*task.get_test_hashes().items(), *task.get_train_hashes().items())
    }
    names |= {key: summary.name for key, summary in summaries.items() if key in names}
    all_names = list(names.values())
    names = {key: name if all_names.count(name) == 1 else f"{name}#{key[:8]}" for key, name in names.items()}
    headings = [_make_heading(task, names) for task in suite.tasks.values()]
    corpora = {name: {"content_hash": key, "summary": summaries.get(key)} for key, name in names.items()}
    return write_site(Path(out), suite.title, headings, load_entries(board, suite), corpora)


def _make_heading(task: Task, names: Mapping[str, str]) -> TaskHeading:
    test_names = [names[content_hash] for content_hash in task.get_test_hashes().values()]
    train_names = [names[content_hash] for content_hash in task.get_train_hashes().values()]
    subject = test_names[0] if len(test_names) == 1 else f"The mean over {len(test_names)} corpora"
    pool = ", ".join(train_names) if len(train_names) < 4 else f"a pool of {len(train_names)} corpora"
    summary = describe_design(subject, task.label, task.split, task.track, pool)
    options = {
        "Task version": task.version,
        "Label": task.label,
        "Track": task.track,
        "Split": "" if train_names else task.split,
        "Engines": ", ".join(task.engines),
        "Training engines": ", ".join(task.train_engines),
        "Test engines": ", ".join(task.test_engines),
        "Minimum works per author": task.min_works != MIN_WORK_COUNT and task.min_works,
        "Maximum lines per corpus": task.max_lines,
        "Source text": task.with_source and "given to methods that accept it",
    }
    design = [(key, str(value)) for key, value in options.items() if value]
    return TaskHeading(
        task.name, task.description or f"{summary}.", task.group, test_names, train_names, design
    )

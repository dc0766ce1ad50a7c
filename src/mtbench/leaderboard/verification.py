"""Rerun a submission and compare with its stored results."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from mtbench.leaderboard import checks
from mtbench.leaderboard.requirements import check_requirements
from mtbench.leaderboard.runner import Job, run_jobs
from mtbench.leaderboard.stored_results import TaskRun
from mtbench.leaderboard.submission import RESULTS_FILE, Submission, resolve_directories
from mtbench.leaderboard.suite import Suite, load_suite
from mtcorpus.common.errors import UserError


def verify(
    submission: str | Path,
    board: str | Path | None = None,
    *,
    jobs: int | None = None,
    tasks: Sequence[str] | None = None,
) -> str:
    """Rerun a submission, compare with its stored results, and record the outcome in `results.json`.

    Args:
        submission: A name in the board's `submissions` directory, or a submission directory.
        board: The board directory. Default: `leaderboard` for a name, the enclosing board for a path.
        jobs: Number of tasks to run in parallel. Default: one per core.
        tasks: The names of the tasks to rerun. Default: all that the submission does not skip.

    Returns:
        "verified"; "unverified" if results outside `tasks` await a rerun; or "not rerun" if `rerun` is false
        and the prediction files give the stored scores.

    Raises:
        UserError: The submission is invalid or incomplete, or the rerun gives different results.
    """
    directory, board = resolve_directories(submission, board)
    suite, entry = load_suite(board), Submission(directory)
    suite.check_task_names(tasks or ())
    checks.check_unique_name(entry)
    if entry.metadata.rerun:
        check_requirements(entry)
    names = checks.get_required_tasks(entry, suite, tasks)
    if (stored := entry.read_results()) is None:
        raise UserError(f"{directory} has no {RESULTS_FILE}. Run: mtbench submit {directory}")
    checks.check_complete(entry, stored, suite, names)
    checks.check_cpu_limit(entry, stored.tasks, suite)
    runs = dict(stored.tasks)
    if entry.metadata.rerun:
        _rerun_tasks(entry, runs, names, suite, jobs)
    else:
        check_predictions(entry, {name: runs[name] for name in names}, suite)
    return entry.get_status([runs[name] for name in checks.get_current_runs(entry, stored, suite)])


def check_predictions(submission: Submission, runs: Mapping[str, TaskRun], suite: Suite) -> None:
    """Raise UserError unless the predictions files give the results in `runs`."""
    reasons = []
    for job, outcome in run_jobs(suite, [Job(submission, name, from_predictions=True) for name in runs], 1):
        if isinstance(outcome, str):
            raise UserError(outcome)
        reasons += checks.compare_results(job.task, runs[job.task].results, outcome.results)
    _reject_differences(submission, reasons)


def _rerun_tasks(
    submission: Submission, runs: dict[str, TaskRun], names: Sequence[str], suite: Suite, jobs: int | None
) -> None:
    """Update and store `runs` as each task finishes. Scores and times are never replaced."""
    reasons: list[str] = []
    errors = defaultdict(list)
    for job, outcome in run_jobs(suite, [Job(submission, name) for name in names], jobs):
        previous = runs[job.task]
        runs[job.task] = previous.model_copy(update={"is_verified": False})
        if isinstance(outcome, str):
            errors[outcome].append(job.task)
        elif differences := checks.compare_results(job.task, previous.results, outcome.results):
            reasons += [*differences, *_list_version_changes(previous, outcome)]
        else:
            runs[job.task] = outcome.model_copy(update={"is_verified": True, "results": previous.results})
        if runs[job.task] != previous:
            submission.write_results(runs)
    checks.reject_failures(submission, errors)
    _reject_differences(submission, list(dict.fromkeys(reasons)))


def _list_version_changes(stored: TaskRun, rerun: TaskRun) -> list[str]:
    if stored.packages is None:  # Format version 1 records no versions.
        return []
    old, new = ((run.packages or {}) | (run.revisions or {}) for run in (stored, rerun))
    return [
        f"The stored results used {name} {old.get(name, '(none)')}, and the rerun {new.get(name, '(none)')}."
        for name in old | new
        if old.get(name) != new.get(name)
    ]


def _reject_differences(submission: Submission, reasons: Sequence[str]) -> None:
    hint = f"To recompute the results, run: mtbench submit --force {submission.directory}"
    checks.reject_submission(submission, reasons, hint)

"""Validation of submissions, shared by `submit`, `verify` and the site."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from mtbench.evaluation.results import Result
from mtbench.evaluation.scores import compute_macro_f1, compute_mean_score
from mtbench.leaderboard.stored_results import SubmissionResults, TaskRun
from mtbench.leaderboard.submission import CODE_FILE, METADATA_FILE, RESULTS_FILE, Submission
from mtbench.leaderboard.suite import Suite
from mtbench.leaderboard.task import Task
from mtcorpus.common.errors import UserError, suggest_name

#: Fraction of predictions that may differ in a rerun, because processors round floats differently.
RERUN_TOLERANCE = 0.001
#: For the official suite: the CPU time that the pull request workflow can finish within its timeout.
_MAX_CPU_HOURS = 3


@contextmanager
def collect_errors(messages: list[str]) -> Iterator[None]:
    """Append the message of a UserError to `messages`, instead of raising it."""
    try:
        yield
    except UserError as error:
        messages.append(str(error))


def get_required_tasks(
    submission: Submission, suite: Suite, selected: Sequence[str] | None = None
) -> list[str]:
    """Return the tasks that `submission` does not skip, out of `selected` (default: all)."""
    path = submission.directory / METADATA_FILE
    for name in submission.metadata.skip.keys() - suite.tasks.keys():
        raise UserError(f"{path}: [skip] has the unknown task '{name}'. {suggest_name(name, suite.tasks)}")
    if not (names := [name for name in suite.tasks if name not in submission.metadata.skip]):
        raise UserError(f"{path}: [skip] lists every task. Run at least one.")
    return [name for name in names if not selected or name in selected]


def check_unique_name(submission: Submission) -> None:
    directory = submission.directory.resolve()
    for path in directory.parent.glob(f"*/{METADATA_FILE}") if directory.parent.name == "submissions" else ():
        try:
            name = Submission(path.parent).metadata.name
        except UserError:
            continue  # An invalid sibling is reported when it is checked itself.
        if path.parent != directory and name.casefold() == submission.metadata.name.casefold():
            raise UserError(f"{path.parent} already has the name '{name}'. Choose another.")


def get_current_runs(submission: Submission, stored: SubmissionResults, suite: Suite) -> dict[str, TaskRun]:
    """Return the runs on current task versions, by task. Raise UserError if any is invalid."""
    if not submission.has_same_code(stored):
        reject_submission(submission, [f"{CODE_FILE} has changed since its results were computed."])
    runs = {
        name: run
        for name, task in suite.tasks.items()
        if name not in submission.metadata.skip and (run := stored.tasks.get(name))
        if run.terms.get("version") not in range(1, task.version)
    }
    errors = [error for name, run in runs.items() for error in find_run_errors(run, suite.tasks[name])]
    reject_submission(submission, errors)
    return runs


def check_complete(
    submission: Submission, stored: SubmissionResults, suite: Suite, selected: Sequence[str] | None = None
) -> None:
    """Raise UserError unless every required task has valid results on its current version."""
    current = get_current_runs(submission, stored, suite)
    stale = [name for name in get_required_tasks(submission, suite, selected) if name not in current]
    message = "It is incomplete: {} has no results, and no reason under [skip]."
    reject_submission(submission, [message.format(name) for name in stale if name not in stored.tasks])
    errors = [error for name in stale for error in find_run_errors(stored.tasks[name], suite.tasks[name])]
    reject_submission(submission, errors)


def check_cpu_limit(submission: Submission, runs: Mapping[str, TaskRun], suite: Suite) -> None:
    results = [result for name, run in runs.items() if name in suite.tasks for result in run.results]
    hours = sum(result.cpu_seconds or 0 for result in results) / 3600
    if suite.is_official and submission.metadata.rerun and hours > _MAX_CPU_HOURS:
        reason = f"It took {hours:.1f} CPU hours; the limit for a rerun is {_MAX_CPU_HOURS}."
        reject_submission(submission, [reason], f"Set rerun = false in {METADATA_FILE} and resubmit.")


def reject_failures(submission: Submission, tasks_by_error: Mapping[str, Sequence[str]]) -> None:
    """Raise UserError with each error message and its tasks, unless `tasks_by_error` is empty."""
    reasons = [f"It fails on {', '.join(tasks)}: {error}" for error, tasks in tasks_by_error.items()]
    hint = f'Fix it, or skip the task with a line TASK = "reason" under [skip] in {METADATA_FILE}.'
    reject_submission(submission, reasons, hint)


def reject_submission(submission: Submission, reasons: Sequence[str], hint: str = "") -> None:
    """Raise UserError with `reasons` and `hint`, unless `reasons` is empty."""
    if reasons:
        hint = hint or f"To recompute the results, run: mtbench submit {submission.directory}"
        raise UserError("\n  ".join([f"{submission.directory} is rejected.", *reasons]) + f"\n{hint}")


def find_run_errors(run: TaskRun, task: Task) -> Iterator[str]:
    """Yield the errors in `run` that can be detected without running the method."""
    terms = task.get_terms()
    changed = [key for key in terms | run.terms if run.terms.get(key) != terms.get(key)]
    if hash_keys := [key for key in changed if key.endswith("content_hash")]:
        actual, expected = str(run.terms.get(hash_keys[0])), str(terms.get(hash_keys[0]))
        yield f"{task.name} was run on another dataset version: hash {actual[:12]}, not {expected[:12]}."
    elif "version" in changed:
        yield f"{task.name} was run on version {run.terms.get('version')} of the task, not {task.version}."
    elif changed:
        yield f"{task.name} was run with other {' and '.join(changed)}. A changed task needs a new version."
    elif [result.size for result in run.results] != [size for _, size in task.list_parts()]:
        yield f"It is incomplete: {task.name} needs one result for each corpus and size."
    else:
        for (recipe, _), result in zip(task.list_parts(), run.results, strict=True):
            for error in _find_inconsistencies(result, task.get_test_hashes()[recipe]):
                yield f"{task.name}, size {result.size}: {error}"


def _find_inconsistencies(result: Result, content_hash: str) -> Iterator[str]:
    confusion = np.array(result.confusion)
    for name, computed in (
        (result.metric_name.lower(), compute_mean_score(result.group_tallies)),
        ("accuracy", confusion.trace() / confusion.sum()),
        ("macro_f1", compute_macro_f1(confusion)),
        ("chance", confusion.sum(axis=1).max() / confusion.sum()),
        ("n", confusion.sum()),
    ):
        if abs((stated := getattr(result, name)) - computed) > 1e-6:
            yield f"{RESULTS_FILE} has {name} {stated:g}, but its counts give {computed:g}: it was altered."
            return
    if f"#{content_hash[:8]}|" not in result.signature:
        yield "its signature names another dataset version."


def compare_results(task: str, stored: Sequence[Result], rerun: Sequence[Result]) -> list[str]:
    """Return a message for each size at which `rerun` differs from `stored` beyond the tolerance."""
    pairs = zip(stored, rerun, strict=True)
    return [f"{task}, size {pair[0].size}: {error}" for pair in pairs if (error := _find_difference(*pair))]


def _find_difference(stored: Result, rerun: Result) -> str | None:
    # Detection rates depend on a few documents, and intervals on NumPy's random number generator.
    factors = {"n": 0, "ceiling": 0, "auroc": 1, "accuracy": 1, "macro_f1": 2}
    factors |= dict.fromkeys(("detected_at_1", "detected_at_5", "ci", "auroc_ci"), 10)
    for name, factor in factors.items():
        old, new, limit = getattr(stored, name), getattr(rerun, name), factor * RERUN_TOLERANCE
        if old != new and (None in (old, new) or np.abs(np.subtract(old, new)).max() > limit):
            return f"{RESULTS_FILE} has {name} {old}, but the rerun gives {new}."
    limit = 2 * RERUN_TOLERANCE * rerun.n
    for name in ("tallies", "confusion"):
        old, new = np.array(getattr(stored, name)), np.array(getattr(rerun, name))
        if stored.labels != rerun.labels or old.shape != new.shape or np.abs(old - new).sum() > limit:
            return f"the rerun gives a similar score, but different values in {name}."
    return None

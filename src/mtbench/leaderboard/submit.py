"""Create submissions, run them and store their results."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from mtbench.evaluation.results import Result
from mtbench.leaderboard import checks
from mtbench.leaderboard.predictions import get_predictions_path
from mtbench.leaderboard.requirements import check_requirements
from mtbench.leaderboard.runner import Job, compute_outputs, compute_results, run_jobs
from mtbench.leaderboard.scaffold import create_submission_files
from mtbench.leaderboard.stored_results import TaskRun
from mtbench.leaderboard.submission import CODE_FILE, METADATA_FILE, Submission, resolve_directories
from mtbench.leaderboard.suite import Suite, load_suite
from mtbench.leaderboard.verification import check_predictions
from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError

ResultsByTask = dict[str, list[Result]]
_SEED_HINT = "Seed everything random in the method, and do not let it depend on the order of a set."


def submit(
    submission: str | Path,
    board: str | Path | None = None,
    *,
    force: bool = False,
    jobs: int | None = None,
    tasks: Sequence[str] | None = None,
    stamp: bool = False,
) -> ResultsByTask:
    """Validate a submission, run the tasks without current results, and store the results.

    For a new name or directory, this writes template files and runs nothing, unless the name is that of a
    built-in method.

    Args:
        submission: A name in the board's `submissions` directory, or a submission directory.
        board: The board directory. Default: `leaderboard` for a name, the enclosing board for a path.
        force: Also run the tasks that have current results.
        jobs: Number of tasks to run in parallel. Default: one per core.
        tasks: The names of the tasks to run. Default: all that the submission does not skip.
        stamp: For maintainers: store this run as verified. Tasks with unverified results are run again.

    Returns:
        One result per test corpus and size, by task name. Empty if only template files were written.

    Raises:
        UserError: The submission is invalid, fails, is not deterministic, or exceeds the CPU limit.
    """
    return submit_all([submission], board, force=force, jobs=jobs, tasks=tasks, stamp=stamp)[str(submission)]


def submit_all(
    submissions: Sequence[str | Path],
    board: str | Path | None = None,
    *,
    force: bool = False,
    jobs: int | None = None,
    tasks: Sequence[str] | None = None,
    stamp: bool = False,
) -> dict[str, ResultsByTask]:
    """Run several submissions as `submit` does, task by task, so that they share each loaded corpus.

    Args:
        submissions: Names or directories.
        board: As in `submit`.
        force: As in `submit`.
        jobs: As in `submit`.
        tasks: As in `submit`.
        stamp: As in `submit`.

    Returns:
        The return value of `submit` for each item of `submissions`.

    Raises:
        UserError: A submission fails. The error is raised after all others have run and been stored.
    """
    directories_by_board: defaultdict[Path, dict[str, Path]] = defaultdict(dict)
    for submission in submissions:
        directory, board_directory = resolve_directories(submission, board)
        directories_by_board[board_directory][str(submission)] = directory
    results: dict[str, ResultsByTask] = {str(submission): {} for submission in submissions}
    errors: list[str] = []
    for board_directory, directories in directories_by_board.items():
        suite = load_suite(board_directory)
        suite.check_task_names(tasks or ())
        progress_by_key = {}
        for key, directory in directories.items():
            with checks.collect_errors(errors):
                if _ensure_files(directory, suite):
                    progress_by_key[key] = _Progress(Submission(directory), suite, tasks, force, stamp)
        progress_by_submission = {progress.submission: progress for progress in progress_by_key.values()}
        pending_jobs = [job for progress in progress_by_key.values() for job in progress.jobs]
        for job, outcome in run_jobs(suite, pending_jobs, jobs):
            progress_by_submission[job.submission].record_outcome(job.task, outcome)
        for key, progress in progress_by_key.items():
            with checks.collect_errors(errors):
                results[key] = progress.finish_submission()
    if errors:
        raise UserError("\n".join(errors))
    return results


def _ensure_files(directory: Path, suite: Suite) -> bool:
    """Return True if the submission is ready to run, and False if templates were written."""
    if (directory / METADATA_FILE).exists() or create_submission_files(directory):
        return True
    suite_name = "the official suite" if suite.is_official else suite.directory
    print_note(f"Started a submission for the tasks of {suite_name}: {', '.join(suite.tasks)}.")
    print_note(f"Edit {CODE_FILE} and {METADATA_FILE} in {directory}, then run the same command again.")
    return False


class _Progress:
    """The pending jobs and the runs of one submission. Each run is stored as soon as it finishes."""

    def __init__(
        self, submission: Submission, suite: Suite, tasks: Sequence[str] | None, force: bool, stamp: bool
    ) -> None:
        self.submission, self._suite, self._stamp = submission, suite, stamp and submission.metadata.rerun
        checks.check_unique_name(submission)
        self._names = checks.get_required_tasks(submission, suite, tasks)
        self._errors: defaultdict[str, list[str]] = defaultdict(list)
        self._runs: dict[str, TaskRun] = {}
        with suppress(UserError) if force else nullcontext():
            if (stored := submission.read_results()) and submission.has_same_code(stored):
                self._runs = dict(stored.tasks)
        missing = [name for name in self._names if force or not self._is_reusable(name)]
        self.jobs = [Job(submission, name, from_predictions=not submission.has_code) for name in missing]
        if submission.metadata.rerun or (submission.has_code and missing):
            check_requirements(submission)

    def record_outcome(self, task: str, outcome: TaskRun | str) -> None:
        if isinstance(outcome, str):
            self._errors[outcome].append(task)
            print_note(f"{self.submission.metadata.name} fails on {task}.")
            return
        self._runs[task] = outcome.model_copy(update={"is_verified": self._stamp})
        self._write_runs()
        mean_score = sum(result.score for result in outcome.results) / len(outcome.results)
        print_note(f"{self.submission.metadata.name} on {task}: {mean_score:.3f}")

    def finish_submission(self) -> ResultsByTask:
        submission = self.submission
        if self._runs and not self.jobs:
            self._write_runs()  # Removes the runs of newly skipped tasks.
        checks.reject_failures(submission, self._errors)
        runs = {name: self._runs[name] for name in self._names}
        checks.check_cpu_limit(submission, self._runs, self._suite)
        if submission.metadata.rerun:
            self._check_determinism({name: run for name, run in runs.items() if not run.is_verified})
        elif submission.has_code:
            check_predictions(submission, runs, self._suite)
        return {name: run.results for name, run in runs.items()}

    def _is_reusable(self, name: str) -> bool:
        submission, run = self.submission, self._runs.get(name)
        if (
            run is None
            or not submission.has_code
            or any(checks.find_run_errors(run, self._suite.tasks[name]))
        ):
            return False
        if not submission.metadata.rerun:
            return get_predictions_path(submission.directory, name).is_file()
        return submission.has_same_library(run) and bool(run.is_verified or not self._stamp)

    def _write_runs(self) -> None:
        skipped = self.submission.metadata.skip
        names = [name for name in (*self._suite.tasks, *self._runs) if name in self._runs]
        self.submission.write_results({name: self._runs[name] for name in names if name not in skipped})

    def _check_determinism(self, runs: dict[str, TaskRun]) -> None:
        """Repeat the fastest result, so that an unseeded method fails before the pull request."""
        candidates = [
            (name, recipe, result)
            for name, run in runs.items()
            for (recipe, _), result in zip(self._suite.tasks[name].list_parts(), run.results, strict=True)
        ]
        if not candidates:
            return
        name, recipe, fastest = min(candidates, key=lambda candidate: candidate[2].cpu_seconds or 0)
        experiment = self._suite.experiment(name, recipe)
        outputs, _ = compute_outputs(self.submission, experiment, [fastest.size])
        rerun = compute_results(self.submission, experiment, outputs)
        hint = f"{_SEED_HINT} Then submit it again. The stored results stay unverified."
        checks.reject_submission(self.submission, checks.compare_results(name, [fastest], rerun), hint)

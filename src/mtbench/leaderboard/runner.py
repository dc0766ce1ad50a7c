"""Run the tasks of submissions in parallel, or score them from their predictions files."""

import sys
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any, NamedTuple

from joblib import Parallel, cpu_count, delayed

from mtbench.evaluation.experiment import Experiment
from mtbench.evaluation.method_config import check_method
from mtbench.evaluation.results import MethodOutput, Result
from mtbench.leaderboard import scoring
from mtbench.leaderboard.predictions import get_predictions_path, read_predictions, write_predictions
from mtbench.leaderboard.requirements import list_package_versions
from mtbench.leaderboard.stored_results import TaskRun
from mtbench.leaderboard.submission import CODE_FILE, Submission
from mtbench.leaderboard.suite import Suite
from mtbench.text.tokens import get_tagger_name
from mtbench.text.weights import find_default_weights, get_installed_path
from mtcorpus.common.console import track_progress
from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import normalise_filename
from mtcorpus.text.languages import get_base_language


class Job(NamedTuple):
    submission: Submission
    task: str
    #: True to score the predictions file instead of running the code.
    from_predictions: bool = False


def run_jobs(
    suite: Suite, jobs: Sequence[Job], max_workers: int | None
) -> Iterator[tuple[Job, TaskRun | str]]:
    """Yield each job with its run or its error message, as it finishes."""
    # Jobs of one task are consecutive, so that each worker builds the task's rounds once.
    ordered = sorted(jobs, key=lambda job: list(suite.tasks).index(job.task))
    for job in ordered:
        suite.load_corpora(job.task)  # Builds them here, so that workers do not build them concurrently.
    worker_count = max(1, min(max_workers or cpu_count(), len(ordered)))
    calls = [delayed(_try_job)(index, job, suite) for index, job in enumerate(ordered)]
    outcomes = Parallel(worker_count, batch_size=1, return_as="generator_unordered")(calls)
    for index, outcome in track_progress(outcomes, "Tasks", len(calls)):
        yield ordered[index], outcome


def compute_outputs(
    submission: Submission, experiment: Experiment, sizes: Sequence[int]
) -> tuple[dict[int, MethodOutput], dict[str, str]]:
    """Run the submitted code. Return its outputs by size, and the revisions that it reports."""
    path = submission.directory / CODE_FILE
    try:
        with redirect_stdout(sys.stderr):
            check_method(method := scoring.load_method(path, experiment), "make")
            return scoring.predict_outputs(method, experiment, sizes), _collect_revisions(method)
    except UserError:
        raise
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        location = f" ({CODE_FILE}, line {frames[-1].lineno})" if frames else ""
        raise UserError(f"{type(error).__name__}: {error}{location}") from error


def compute_results(
    submission: Submission, experiment: Experiment, outputs: Mapping[int, MethodOutput]
) -> list[Result]:
    name = normalise_filename(submission.directory.resolve().name)
    suffix = f"|code:{submission.code_sha256[:8]}" if submission.has_code else ""
    return scoring.score_outputs(experiment, outputs, name, suffix)


def _try_job(index: int, job: Job, suite: Suite) -> tuple[int, TaskRun | str]:
    try:
        return index, _run_job(job, suite)
    except UserError as error:
        return index, str(error)


def _run_job(job: Job, suite: Suite) -> TaskRun:
    submission, task, experiments = job.submission, suite.tasks[job.task], suite.get_experiments(job.task)
    outputs, revisions = {}, dict(submission.metadata.revisions)
    if job.from_predictions:
        path = get_predictions_path(submission.directory, task.name)
        outputs = read_predictions(path, experiments, task.sizes)
    else:
        for recipe, experiment in experiments.items():
            outputs[recipe], method_revisions = compute_outputs(submission, experiment, task.sizes)
            revisions |= method_revisions | _get_tagger_revision(submission, experiment.lang)
        if not submission.metadata.rerun:
            write_predictions(submission.directory, task.name, experiments, outputs)
    return TaskRun(
        terms=task.get_terms(),
        library_sha256=submission.library_sha256,
        is_verified=False,
        packages=None if job.from_predictions else list_package_versions(submission),
        revisions=revisions,
        results=[
            result
            for recipe, experiment in experiments.items()
            for result in compute_results(submission, experiment, outputs[recipe])
        ],
    )


def _get_tagger_revision(submission: Submission, lang: str) -> dict[str, str]:
    """Identify the user-installed tagger that the method can use. The library hash does not cover it."""
    lang = get_base_language(lang)
    if "mtbench.text.weights:get_installed_path" not in submission.dependencies.hashes:
        return {}
    is_installed = find_default_weights(lang) == get_installed_path(lang)
    return {f"tagger:{lang}": get_tagger_name(lang)} if is_installed else {}


def _collect_revisions(method: Any) -> dict[str, str]:
    """Merge the `get_revisions()` of `method` and of the estimators nested in it."""
    estimators = [method, *(method.get_params().values() if hasattr(method, "get_params") else ())]
    return {
        str(name): str(revision)
        for estimator in estimators
        if hasattr(estimator, "get_revisions") and not isinstance(estimator, type)
        for name, revision in estimator.get_revisions().items()
    }

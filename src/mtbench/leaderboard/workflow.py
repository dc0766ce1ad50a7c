"""The steps of the workflows in `.github/workflows`. Run them in the root of a checkout:

python -m mtbench.leaderboard.workflow STEP
"""

import json
import subprocess
from pathlib import Path
from typing import Annotated

import typer

from mtbench.leaderboard.checks import get_current_runs
from mtbench.leaderboard.entries import list_submission_directories
from mtbench.leaderboard.site import write_leaderboard
from mtbench.leaderboard.submission import DEFAULT_BOARD, Submission
from mtbench.leaderboard.suite import load_suite
from mtbench.leaderboard.verification import verify
from mtcorpus.common.command_line import run_commands
from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError

commands = typer.Typer()

BaseOption = Annotated[str, typer.Option(help="The commit to compare HEAD with. Empty selects everything.")]


def select_submissions(base: str) -> list[str]:
    """Return the names of the submissions that the changes from the commit `base` to HEAD affect.

    These are the changed submissions and, if `src` has changed, those with results from other library code.
    """
    directories = list_submission_directories(DEFAULT_BOARD)
    if not base:
        return [directory.name for directory in directories]
    has_source_changes = _has_changes(base, Path("src"))
    return [
        directory.name
        for directory in directories
        if _has_changes(base, directory) or (has_source_changes and _uses_changed_library(directory))
    ]


@commands.command("select")
def print_selection(base: BaseOption = "") -> None:
    """Print the submissions to rerun, as a line for GITHUB_OUTPUT."""
    print(f"names={json.dumps(select_submissions(base))}")


@commands.command("requirements")
def print_requirements(name: str) -> None:
    """Print the requirements file for a rerun of a submission."""
    metadata = Submission(_get_directory(name)).metadata
    print(*(metadata.requirements if metadata.rerun else ()), sep="\n")


@commands.command("verify")
def verify_submission(name: str, base: BaseOption = "") -> None:
    """Rerun a submission. Unless it has changed since `base`, it may lack results on newer tasks."""
    directory = _get_directory(name)
    tasks = None
    if not (base and _has_changes(base, directory)):
        submission = Submission(directory)
        stored = submission.read_results()
        if not (
            tasks := list(get_current_runs(submission, stored, load_suite(DEFAULT_BOARD)) if stored else ())
        ):
            print_note(f"{directory} has no results on the current tasks, so nothing is rerun.")
            return
    print(f"{name}: {verify(directory, DEFAULT_BOARD, tasks=tasks)}")


@commands.command("site")
def build_site(out: Path) -> None:
    """Write the site, and print the rows that await a rerun as GitHub warnings."""
    for row in write_leaderboard(DEFAULT_BOARD, out):
        if row["status"] == "unverified":
            # JSON escapes line breaks, which would start another workflow command.
            print(f"::warning::{json.dumps(row['method'])} is unverified.")


def _get_directory(name: str) -> Path:
    return DEFAULT_BOARD / "submissions" / name


def _has_changes(base: str, path: Path) -> bool:
    arguments = ["git", "--literal-pathspecs", "diff", "--quiet", base, "HEAD", "--", path.as_posix()]
    process = subprocess.run(arguments, capture_output=True, text=True, check=False)
    if process.returncode > 1 or process.stderr:
        raise UserError(f"git cannot compare HEAD with base '{base}': {process.stderr.strip()}")
    return process.returncode == 1


def _uses_changed_library(directory: Path) -> bool:
    submission = Submission(directory)
    if (stored := submission.read_results()) is None:
        return False
    runs = get_current_runs(submission, stored, load_suite(DEFAULT_BOARD))
    return any(run.library_sha256 != submission.library_sha256 for run in runs.values())


if __name__ == "__main__":
    run_commands("workflow", "Run a step of the leaderboard's workflows.", commands)

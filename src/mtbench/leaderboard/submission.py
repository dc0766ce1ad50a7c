"""A submission directory: its metadata, code and stored results."""

import ast
import hashlib
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Annotated

from packaging.requirements import Requirement
from pydantic import Field, StringConstraints, field_validator

from mtbench.leaderboard.dependencies import Dependencies, find_dependencies
from mtbench.leaderboard.files import load_toml_model
from mtbench.leaderboard.stored_results import SubmissionResults, TaskRun
from mtbench.leaderboard.syntax import hash_lines, serialise_syntax
from mtcorpus.common.errors import UserError, suggest_name
from mtcorpus.settings import Settings

FORMAT_VERSION = 1
METADATA_FILE, CODE_FILE, RESULTS_FILE = "submission.toml", "method.py", "results.json"
PREDICTIONS_DIRECTORY = "predictions"
_ALLOWED_NAMES = (METADATA_FILE, CODE_FILE, RESULTS_FILE, PREDICTIONS_DIRECTORY, "README.md")
DEFAULT_BOARD = Path("leaderboard")
_MAX_FILE_BYTES = 5_000_000

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=600)]


class Metadata(Settings):
    format_version: int = FORMAT_VERSION
    name: Annotated[Text, Field(max_length=80)]
    description: Text
    link: Text
    requirements: list[str]
    outside_data: Text
    #: False for a method that is too expensive to rerun. It is scored from its predictions.
    rerun: bool = True
    #: The revision of each pretrained model that the method does not report through `get_revisions`.
    revisions: dict[Text, Text] = Field(default_factory=dict)
    #: The reason for each skipped task.
    skip: dict[str, Annotated[Text, Field(min_length=1)]] = Field(default_factory=dict)

    @field_validator("name", "description", "outside_data")
    @classmethod
    def _check_not_empty(cls, text: str) -> str:
        if not text:
            raise ValueError("it is empty. Fill it in.")
        return text

    @field_validator("link")
    @classmethod
    def _check_link(cls, link: str) -> str:
        if link and not re.fullmatch(r"https?://\S+", link):
            raise ValueError('give a URL that starts with https://, or "" for none.')
        return link

    @field_validator("requirements")
    @classmethod
    def _check_requirements(cls, requirements: list[str]) -> list[str]:
        for requirement in requirements:
            if Requirement(requirement).url:
                raise ValueError(f"'{requirement}' is a URL. Name a PyPI package, such as lightgbm==4.6.")
        return requirements


class Submission:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        if not (directory / METADATA_FILE).is_file():
            siblings = [path.parent.name for path in directory.parent.glob(f"*/{METADATA_FILE}")]
            hint = suggest_name(directory.name, siblings) if siblings and not directory.exists() else ""
            raise UserError(f"{directory} has no {METADATA_FILE}. {hint or 'Run `mtbench submit` first.'}")
        self._check_files()
        self.metadata = load_toml_model(directory / METADATA_FILE, Metadata, FORMAT_VERSION)
        self.has_code = (directory / CODE_FILE).is_file()
        if self.metadata.rerun and not self.has_code:
            raise UserError(f"{directory} is incomplete: it has no {CODE_FILE}. Add it or set rerun = false.")
        # Git may convert line endings on checkout, which must not change the hash.
        code = (directory / CODE_FILE).read_bytes().replace(b"\r\n", b"\n") if self.has_code else b""
        self.code, self.code_sha256 = code, hashlib.sha256(code).hexdigest()
        try:
            self.syntax_sha256, self.dependencies = _analyse_code(code)
        except (SyntaxError, ValueError, RecursionError) as error:
            raise UserError(f"{directory / CODE_FILE} is not valid Python: {error}") from error
        self.library_sha256 = self.dependencies.sha256

    def read_results(self) -> SubmissionResults | None:
        path = self.directory / RESULTS_FILE
        return SubmissionResults.read(path) if path.is_file() else None

    def write_results(self, runs: dict[str, TaskRun]) -> None:
        stored = SubmissionResults(code_sha256=self.code_sha256, syntax_sha256=self.syntax_sha256, tasks=runs)
        stored.write(self.directory / RESULTS_FILE)

    def has_same_code(self, stored: SubmissionResults) -> bool:
        return stored.code_sha256 == self.code_sha256 or stored.syntax_sha256 == self.syntax_sha256

    def has_same_library(self, run: TaskRun) -> bool:
        """Return True if the code of mtbench and mtcorpus that made `run` is the installed code."""
        if run.library_sha256 is None:  # Format version 1 covers `method.py` alone.
            return not self.dependencies.is_used_by_method
        return run.library_sha256 == self.library_sha256

    def get_status(self, runs: Collection[TaskRun]) -> str:
        if not self.metadata.rerun:
            return "not rerun"
        is_verified = runs and all(run.is_verified and self.has_same_library(run) for run in runs)
        return "verified" if is_verified else "unverified"

    def _check_files(self) -> None:
        for path in (*self.directory.iterdir(), *self.directory.glob(f"{PREDICTIONS_DIRECTORY}/*")):
            if path.name.startswith(".") or path.name == "__pycache__":
                continue
            if path.is_symlink() or (path.parent == self.directory and path.name not in _ALLOWED_NAMES):
                raise UserError(f"{path} does not belong in a submission: code goes in {CODE_FILE}. Move it.")
            if path.stat().st_size > _MAX_FILE_BYTES:
                raise UserError(f"{path} exceeds the limit of {_MAX_FILE_BYTES // 10**6} MB per file.")


@cache
def _analyse_code(code: bytes) -> tuple[str, Dependencies]:
    tree = ast.parse(code, CODE_FILE)
    return hash_lines([serialise_syntax(tree)]), find_dependencies(tree)


def resolve_directories(submission: str | Path, board: str | Path | None) -> tuple[Path, Path]:
    """Return the directories of a submission, given by name or path, and of its board."""
    directory = Path(submission)
    if directory.is_file():
        raise UserError(f"{directory} is a file. Give a submission's name, or its directory.")
    has_files = any((directory / name).is_file() for name in (METADATA_FILE, CODE_FILE))
    if str(submission) == directory.name != ".." and not has_files:
        directory = Path(board or DEFAULT_BOARD) / "submissions" / directory.name
    return directory, Path(board) if board else directory.resolve().parent.parent

"""The `results.json` of a submission: its scores by task, and what made them."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any, Literal, Self

from mtbench.evaluation.results import Result
from mtbench.leaderboard.files import validate_table
from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import write_text
from mtcorpus.settings import Settings

_FORMAT_VERSION = 2


class TaskRun(Settings):
    """The results on one task. The fields that default to None are absent in format version 1."""

    #: `Task.get_terms()` at the time of the run.
    terms: dict[str, Any]
    #: `Dependencies.sha256` of the code that computed or last reproduced the results.
    library_sha256: str | None = None
    is_verified: bool | None = None
    #: The versions of Python and of the packages that the method and the evaluation import.
    packages: dict[str, str] | None = None
    #: The revision of each pretrained model or outside data set.
    revisions: dict[str, str] | None = None
    #: One result per test corpus and size, ordered by corpus.
    results: list[Result]


class SubmissionResults(Settings):
    format: Literal["mtbench-results"] = "mtbench-results"
    format_version: int = _FORMAT_VERSION
    code_sha256: str
    #: The hash of `method.py` without comments, docstrings and formatting.
    syntax_sha256: str | None = None
    #: `compute_digest()` if any run is verified, so that an edit of the file resets every `is_verified`.
    verified_sha256: str = ""
    tasks: dict[str, TaskRun]

    def compute_digest(self) -> str:
        runs = {name: run.model_dump(exclude_none=True) for name, run in self.tasks.items()}
        code_hash = self.code_sha256 + (self.syntax_sha256 or "")
        return hashlib.sha256(json.dumps([code_hash, runs], sort_keys=True).encode()).hexdigest()

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            stored = validate_table(json.loads(path.read_bytes()), cls, path, _FORMAT_VERSION)
        except (ValueError, RecursionError) as error:
            raise UserError(f"{path} is damaged. Recompute it with `mtbench submit --force`.") from error
        is_intact = stored.verified_sha256 == stored.compute_digest()
        # In format version 1, the digest alone marks all runs as verified.
        runs = {
            name: run.model_copy(update={"is_verified": is_intact and run.is_verified is not False})
            for name, run in stored.tasks.items()
        }
        return stored.model_copy(update={"tasks": runs, "format_version": _FORMAT_VERSION})

    def write(self, path: Path) -> None:
        """Write one line per result, for a small file and readable diffs."""
        digest = self.compute_digest() if any(run.is_verified for run in self.tasks.values()) else ""
        fields = self.model_dump() | {"verified_sha256": digest}
        text = json.dumps(fields, indent="\t", separators=(",", ":"), ensure_ascii=False)
        # JSON escapes line breaks in strings, so this joins only the values below a task's keys.
        text = re.sub(r"\n\t{5,}|\n\t{4}(?![\t{])|\n\t{3}(?=[]}])", "", text)
        write_text(path, text + "\n")

"""Declare a task on a board."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import tomli_w

from mtbench.corpus import Corpus, CorpusLike, load_corpus
from mtbench.evaluation.experiment import DEFAULT_SIZES, Design
from mtbench.leaderboard.corpus_summaries import write_corpus_summaries
from mtbench.leaderboard.files import validate_table
from mtbench.leaderboard.scoring import make_experiments
from mtbench.leaderboard.suite import FORMAT_VERSION, SUITE_FILE, load_suite
from mtbench.leaderboard.task import Task
from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import write_text
from mtcorpus.formats.plain_text import read_text


def add_task(
    board: str | Path,
    name: str,
    corpus: "CorpusLike | Sequence[CorpusLike]",
    sizes: Sequence[int] | None = None,
    description: str = "",
    group: str = "",
    **design: Unpack[Design],
) -> Task:
    """Append a task to a board's `suite.toml`, pinned to the current content hashes of its corpora.

    Args:
        board: The board directory, created if missing.
        name: The task name. If it exists with another corpus or design, its version is incremented.
        corpus: A dataset directory, Hub id, recipe or loaded corpus. With a list of them, the task's score
            is the mean over the corpora.
        sizes: Sentences per document. Default: those of 1, 5 and 30 that all corpora have.
        description: Text for the site. Default: the previous description, or a summary of the design.
        group: The group whose points include the task. Default: the previous group, or none.
        **design: The options of `mtbench.run` that define the training and test sets.

    Returns:
        The stored task.

    Raises:
        UserError: `name` is invalid, or a corpus does not support `sizes` or the design.
    """
    path = Path(board) / SUITE_FILE
    previous = load_suite(board).tasks.get(name) if path.is_file() else None
    options: dict[str, Any] = {"label": "engine", "track": "standard", **design}
    test_corpora = _load_corpora(corpus, path.parent)
    pool = _load_corpora(options.pop("train_on", None) or (), path.parent)
    corpora = test_corpora | pool
    default_sizes = [
        size for size in DEFAULT_SIZES if all(size in member.sizes for member in corpora.values())
    ]
    fields = {
        "name": name,
        "version": previous.version if previous else 1,
        "group": group or (previous.group if previous else ""),
        "description": description or (previous.description if previous else ""),
        "sizes": sorted(set(sizes or default_sizes)),
        **pin_corpora(test_corpora),
        **pin_corpora(pool, "train_"),
        **{
            key: [value] if "engines" in key and isinstance(value, str) else value
            for key, value in options.items()
        },
    }
    task = validate_table(fields, Task, path, FORMAT_VERSION)
    check_task(task, corpora)
    if previous and previous.get_terms() != task.get_terms():
        task = task.model_copy(update={"version": previous.version + 1})
    if task != previous:
        header = {"format_version": FORMAT_VERSION, "title": path.absolute().parent.name}
        text = read_text(path) if path.is_file() else tomli_w.dumps(header)
        text = re.sub(r"(?m)^format_version *= *1\b", f"format_version = {FORMAT_VERSION}", text, count=1)
        write_text(path, f"{text}\n{format_task(task)}")
    write_corpus_summaries(path.parent, corpora.values())
    return task


def pin_corpora(corpora: Mapping[str, Corpus], prefix: str = "") -> dict[str, Any]:
    """Return the task fields that pin `corpora`, which are keyed by recipe. `prefix` is "" or "train_"."""
    hashes = {recipe: corpus.content_hash for recipe, corpus in corpora.items()}
    if len(hashes) == 1:
        return dict(zip((f"{prefix}recipe", f"{prefix}content_hash"), hashes.popitem(), strict=True))
    return {f"{prefix}corpora": hashes}


def check_task(task: Task, corpora: Mapping[str, Corpus]) -> None:
    """Raise UserError unless each test corpus supports the design and the sizes of `task`."""
    for recipe, experiment in make_experiments(task, corpora).items():
        try:
            for size in task.sizes:
                experiment.rounds(size)
        except UserError as error:
            raise UserError(f"Task '{task.name}', corpus {recipe}: {error}") from error


def format_task(task: Task) -> str:
    """Return the `[[tasks]]` table of `task`, with each array on one line."""
    fields = task.model_dump(exclude_defaults=True)
    tables = {key: fields.pop(key) for key in ("corpora", "train_corpora") if key in fields}
    text = tomli_w.dumps(fields, indent=1).replace("[\n ", "[").replace(",\n ", ", ").replace(",\n]", "]")
    subtables = "".join(f"[tasks.{key}]\n{tomli_w.dumps(table)}" for key, table in tables.items())
    return f"[[tasks]]\n{text}{subtables}"


def _load_corpora(corpora: Any, board: Path) -> dict[str, Corpus]:
    """Return the distinct corpora in `corpora`, by their reference in the suite of `board`."""
    by_hash = {}
    for corpus in corpora if isinstance(corpora, list | tuple) else [corpora]:
        path, loaded = Path(corpus), load_corpus(corpus)
        relative_path = Path(os.path.relpath(path.resolve(), board.resolve())).as_posix()
        by_hash[loaded.content_hash] = (relative_path if path.exists() else str(corpus), loaded)
    return dict(by_hash.values())

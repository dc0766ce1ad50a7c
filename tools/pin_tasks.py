"""Pin each task of a suite to the content hashes that its recipes build, and refresh corpora.json.

A task may omit `version`, `label`, `track` and its hashes. `corpora` and `train_corpora` may be lists of
recipes or of patterns such as "wmt24-en-*". The file is rewritten with the newest version of each task, and
keeps only its leading comments.
"""

import argparse
import fnmatch
import itertools
import sys
from functools import cache
from pathlib import Path

import tomli_w

from mtbench.leaderboard.corpus_summaries import write_corpus_summaries
from mtbench.leaderboard.declaration import check_task, format_task, pin_corpora
from mtbench.leaderboard.files import validate_table
from mtbench.leaderboard.suite import FORMAT_VERSION, OFFICIAL_SUITE_DIRECTORY, SUITE_FILE, load_recipe_corpus
from mtbench.leaderboard.task import Task
from mtcorpus import UserError, list_shipped_recipes
from mtcorpus.common.paths import write_text
from mtcorpus.formats.toml import load_toml

load_corpus_once = cache(load_recipe_corpus)


def pin_task(table, path, keep_version):
    """Return the pinned task and its corpora by recipe."""
    fields, corpora, has_changed = {"version": 1, "label": "engine", "track": "standard", **table}, {}, False
    for prefix in ("", "train_"):
        recipe, content_hash = fields.pop(f"{prefix}recipe", ""), fields.pop(f"{prefix}content_hash", "")
        declared = fields.pop(f"{prefix}corpora", {recipe: content_hash} if recipe else {})
        names = [name for item in declared for name in fnmatch.filter(list_shipped_recipes(), item) or [item]]
        loaded = {name: load_corpus_once(name, path.parent) for name in names}
        old_hashes = declared if isinstance(declared, dict) else {}
        has_changed |= any(
            old_hashes.get(name) not in (None, "", loaded[name].content_hash) for name in names
        )
        fields |= pin_corpora(loaded, prefix)
        corpora |= loaded
    fields["version"] += has_changed and not keep_version
    return validate_table(fields, Task, path, FORMAT_VERSION), corpora


def pin_suite(path, keep_versions, check_rounds):
    header, newest = load_toml(path), {}
    for table in header.pop("tasks", ()):
        if table.get("version", 1) >= newest.get(table["name"], {}).get("version", 1):
            newest[table["name"]] = table
    task_texts, all_corpora = [], {}
    for table in newest.values():
        task, corpora = pin_task(table, path, keep_versions)
        if check_rounds:
            check_task(task, corpora)
        print(f"{task.name}: version {task.version}, {', '.join(task.get_test_hashes())}")
        task_texts.append(format_task(task))
        all_corpora |= corpora
    lines = path.read_text("utf-8").splitlines(keepends=True)
    comments = "".join(itertools.takewhile(lambda line: line.startswith("#"), lines))
    header_text = tomli_w.dumps(header | {"format_version": FORMAT_VERSION})
    write_text(path, "\n".join([comments + header_text, *task_texts]))
    write_corpus_summaries(path.parent, all_corpora.values(), keep_existing=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board", nargs="?", type=Path, default=OFFICIAL_SUITE_DIRECTORY)
    parser.add_argument("--keep-versions", action="store_true", help="keep the version if a hash changes")
    parser.add_argument("--check", action="store_true", help="also build the rounds of every task")
    arguments = parser.parse_args()
    try:
        pin_suite(arguments.board / SUITE_FILE, arguments.keep_versions, arguments.check)
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

"""Check a dataset's hashes, and that nothing leaks between its folds."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from mtcorpus.common.errors import UserError
from mtcorpus.dataset.manifest import CARD_FILENAME, hash_configs
from mtcorpus.dataset.reader import Dataset, open_dataset


def verify(dataset: Dataset | str | Path) -> list[str]:
    """Check a dataset's files against its hashes, and check for leaks between folds and splits.

    Args:
        dataset: The dataset, or its directory.

    Returns:
        One message per problem. The list is empty if the dataset is valid.

    Raises:
        UserError: The manifest is missing or damaged.
    """
    dataset = open_dataset(dataset)
    return list(find_integrity_errors(dataset)) or list(_find_fold_leaks(dataset))


def find_integrity_errors(dataset: Dataset) -> Iterator[str]:
    manifest = dataset.manifest
    if hash_configs(manifest.configs) != manifest.content_hash:
        yield "The manifest's content_hash does not match the files that it lists."
    data_files = [file for files in manifest.all_configs.values() for file in files.values()]
    card_path, works_path = dataset.directory / CARD_FILENAME, dataset.directory / manifest.works.path
    card = card_path.read_bytes() if card_path.is_file() else b""
    if not all(file.path.encode() in card for file in data_files):
        yield f"{card_path} is missing, or does not list the manifest's data files."
    works_hash = hashlib.sha256(works_path.read_bytes()).hexdigest() if works_path.is_file() else None
    if works_hash != manifest.works.sha256:
        yield f"{works_path} is missing or damaged."
    for file in data_files:
        try:
            dataset.read_file(file)
        except UserError as error:
            yield str(error)


def _find_fold_leaks(dataset: Dataset) -> Iterator[str]:
    columns = ["id", "source", "author", "work", "group", "fold", "published_split"]
    lines = _read_with_splits(dataset, "parallel", columns).sort_by("id")
    yield from _find_work_leaks(lines)
    for column, noun in ("source", "source sentences"), ("group", "groups"):
        non_empty = lines.filter(pc.not_equal(lines[column], ""))
        counts = non_empty.group_by(column).aggregate(
            [("fold", "count_distinct"), ("split", "count_distinct")]
        )
        for unit in "fold", "split":
            if count := pc.sum(pc.greater(counts[f"{unit}_count_distinct"], 1)).as_py():
                yield f"{count} {noun} are in more than one {unit}."
    for config in (name for name in dataset.manifest.all_configs if name != "parallel"):
        documents = _read_with_splits(dataset, config, ["source_id", "fold"])
        source_lines = lines.take(documents["source_id"])
        for unit in "fold", "split":
            if count := pc.sum(pc.not_equal(documents[unit], source_lines[unit])).as_py():
                yield f"{count} documents of {config} are in another {unit} than their source."


def _find_work_leaks(lines: pa.Table) -> Iterator[str]:
    """Check that works are in one fold, and that regrouping blocks by work separates no equal sentences."""
    folds_by_work: defaultdict[str, set[int]] = defaultdict(set)
    whole_works = lines.filter(pc.equal(lines["work"], lines["group"]))
    for row in whole_works.group_by(["work", "published_split", "fold"]).aggregate([]).to_pylist():
        # Format version 1 has one work id, WORK/SPLIT, for each published split of a work.
        folds_by_work[row["work"].removesuffix(f"/{row['published_split']}")].add(row["fold"])
    if count := sum(len(folds) > 1 for folds in folds_by_work.values()):
        yield f"{count} works are in more than one fold."
    authored = lines.filter((pc.field("author") != "") & (pc.field("source") != ""))
    authored = authored.append_column("is_block", pc.not_equal(authored["work"], authored["group"]))
    counts = authored.group_by("source").aggregate([("work", "count_distinct"), ("is_block", "any")])
    if count := len(counts.filter((pc.field("work_count_distinct") > 1) & pc.field("is_block_any"))):
        yield f"{count} source sentences are in more than one work, and can leak between the author folds."


def _read_with_splits(dataset: Dataset, config: str, columns: list[str]) -> pa.Table:
    return pa.concat_tables(
        dataset.read_file(file).select(columns).append_column("split", pa.repeat(split, file.rows))
        for split, file in dataset.manifest.all_configs[config].items()
    )

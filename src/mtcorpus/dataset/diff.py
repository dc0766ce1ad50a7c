"""Compare two datasets, for example to detect engine drift."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from mtcorpus.dataset.reader import Dataset, open_dataset

MAX_EXAMPLES = 3


@dataclass(frozen=True)
class Change:
    source: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class EngineDiff:
    changed: int
    examples: list[Change]
    old_model_versions: list[str]
    new_model_versions: list[str]


@dataclass(frozen=True)
class Diff:
    identical: bool
    sources_added: int
    sources_removed: int
    #: Source sentences in both datasets; `moved` of them have another fold, work or author.
    sources_shared: int
    moved: int
    engines_added: list[str]
    engines_removed: list[str]
    translations: dict[str, EngineDiff]

    def describe_changes(self) -> list[str]:
        """Return one line of text for each kind of change."""
        if self.identical:
            return ["The rows are identical."]
        lines = [
            f"{description}: {value}"
            for description, value in {
                "Source sentences added": self.sources_added,
                "Source sentences removed": self.sources_removed,
                "Source sentences with another fold, work or author": self.moved,
                "Engines added": ", ".join(self.engines_added),
                "Engines removed": ", ".join(self.engines_removed),
            }.items()
            if value
        ]
        for label, engine in self.translations.items():
            if engine.changed:
                lines.append(f"Translations of {label} changed: {engine.changed} of {self.sources_shared}")
        return lines or ["The same translations are ordered, split or joined differently."]


def diff(old: Dataset | str | Path, new: Dataset | str | Path) -> Diff:
    """Compare two datasets, matching their rows by source sentence.

    Args:
        old: The earlier dataset, or its directory.
        new: The later dataset, or its directory.

    Returns:
        Counts of added, removed and moved source sentences, the added and removed engines, and for each
        common engine the number of changed translations, with examples.

    Raises:
        UserError: A dataset is missing or damaged.
    """
    old, new = open_dataset(old), open_dataset(new)
    old_table, new_table = old.parallel(), new.parallel()
    old_rows, new_rows = _index_rows_by_source(old_table), _index_rows_by_source(new_table)
    shared_keys = [key for key in new_rows if key in old_rows]
    old_table = old_table.take(pa.array([old_rows[key] for key in shared_keys], pa.int64()))
    new_table = new_table.take(pa.array([new_rows[key] for key in shared_keys], pa.int64()))

    def find_changed_rows(column: str) -> list[int]:
        pairs = zip(old_table[column].to_pylist(), new_table[column].to_pylist(), strict=True)
        return [row for row, (old_value, new_value) in enumerate(pairs) if old_value != new_value]

    def compare_engine(label: str) -> EngineDiff:
        rows = find_changed_rows(label)
        examples = [
            Change(shared_keys[row][0], old_table[label][row].as_py(), new_table[label][row].as_py())
            for row in rows[:MAX_EXAMPLES]
        ]
        versions = (dataset.manifest.engines[label].model_versions for dataset in (old, new))
        return EngineDiff(len(rows), examples, *versions)

    return Diff(
        identical=old.content_hash == new.content_hash,
        sources_added=len(new_rows) - len(shared_keys),
        sources_removed=len(old_rows) - len(shared_keys),
        sources_shared=len(shared_keys),
        moved=len({*find_changed_rows("fold"), *find_changed_rows("work"), *find_changed_rows("author")}),
        engines_added=[label for label in new.engines if label not in old.engines],
        engines_removed=[label for label in old.engines if label not in new.engines],
        translations={label: compare_engine(label) for label in new.engines if label in old.engines},
    )


def _index_rows_by_source(parallel: pa.Table) -> dict[tuple[str, int], int]:
    """Map (source sentence, occurrence index) to the row index."""
    occurrence_counts = Counter[str]()
    rows = {}
    for row, source in enumerate(parallel["source"].to_pylist()):
        rows[source, occurrence_counts[source]] = row
        occurrence_counts[source] += 1
    return rows

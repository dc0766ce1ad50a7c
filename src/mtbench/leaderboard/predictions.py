"""Predictions of a method that is not rerun: a CSV file per task, with a row per document."""

import csv
import gzip
import io
import math
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from mtbench.evaluation.experiment import Experiment
from mtbench.evaluation.results import MethodOutput
from mtbench.leaderboard.submission import PREDICTIONS_DIRECTORY
from mtcorpus.common.errors import UserError, suggest_name
from mtcorpus.common.paths import write_atomically

_MAX_CSV_CHARACTERS = 100_000_000
#: CSV rows by corpus, size and id. The corpus is empty if the task has only one.
_Rows = dict[tuple[str, str, str], dict[str, str]]


def get_predictions_path(directory: Path, task: str) -> Path:
    csv_path, gzip_path = (directory / PREDICTIONS_DIRECTORY / f"{task}.{ext}" for ext in ("csv", "csv.gz"))
    return csv_path if csv_path.is_file() and not gzip_path.is_file() else gzip_path


def write_predictions(
    directory: Path,
    task: str,
    experiments: Mapping[str, Experiment],
    outputs: Mapping[str, Mapping[int, MethodOutput]],
) -> None:
    """Write `outputs`, which are keyed by recipe and size, for the `experiments` of `task`."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(_get_columns(experiments))
    for recipe, experiment in experiments.items():
        for size, output in outputs[recipe].items():
            key = (recipe, size) if len(experiments) > 1 else (size,)
            columns = [experiment.get_test_samples(size).ids, output.predicted]
            columns += [] if output.detection_scores is None else [output.detection_scores]
            rows = zip(*(column.tolist() for column in columns), strict=True)
            writer.writerows((*key, *row) for row in rows)
    with write_atomically(directory / PREDICTIONS_DIRECTORY / f"{task}.csv.gz") as temporary_path:
        temporary_path.write_bytes(gzip.compress(buffer.getvalue().encode(), mtime=0))


def read_predictions(
    path: Path, experiments: Mapping[str, Experiment], sizes: Sequence[int]
) -> dict[str, dict[int, MethodOutput]]:
    """Return the outputs by recipe and size."""
    rows = _read_rows(path, _get_columns(experiments))
    return {
        recipe: {
            size: _select_output(rows, recipe if len(experiments) > 1 else "", size, experiment, path)
            for size in sizes
        }
        for recipe, experiment in experiments.items()
    }


def _select_output(rows: _Rows, recipe: str, size: int, experiment: Experiment, path: Path) -> MethodOutput:
    ids = experiment.get_test_samples(size).ids
    if missing := [row_id for row_id in ids if (recipe, str(size), row_id) not in rows]:
        raise UserError(
            f"{path} is incomplete: at size {size} it lacks {len(missing):,} of {len(ids):,} documents"
            f"{recipe and f' of {recipe}'}, such as '{missing[0]}'. Was it made on another dataset version?"
        )
    size_rows = [rows[recipe, str(size), row_id] for row_id in ids]
    predicted = np.array([row["label"] for row in size_rows], dtype=object)
    labels = sorted({label for train, _ in experiment.rounds(size).values() for label in train.labels})
    for label in set(predicted).difference(labels):
        raise UserError(f"{path} has the unknown label '{label}'. {suggest_name(label, labels)}")
    scores = [_parse_score(row["score"], path) for row in size_rows if experiment.is_detection]
    return MethodOutput(predicted, np.array(scores) if experiment.is_detection else None)


def _get_columns(experiments: Mapping[str, Experiment]) -> list[str]:
    is_detection = next(iter(experiments.values())).is_detection
    return ["corpus"] * (len(experiments) > 1) + ["size", "id", "label"] + ["score"] * is_detection


def _read_rows(path: Path, columns: Sequence[str]) -> _Rows:
    if not path.is_file():
        raise UserError(
            f"The submission is incomplete: {path.with_suffix('')} is missing. Add it, or skip the task."
        )
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            reader = csv.DictReader(io.StringIO(file.read(_MAX_CSV_CHARACTERS)), restval="")
        if not set(columns) <= set(reader.fieldnames or ()):
            raise UserError(f"{path} must start with the line {','.join(columns)}, with commas.")
        rows: _Rows = {}
        for row in reader:
            corpus = row["corpus"] if "corpus" in columns else ""
            if rows.setdefault((corpus, row["size"], row["id"]), row) != row:
                raise UserError(f"{path} has two predictions for id '{row['id']}'. Keep one.")
    except (gzip.BadGzipFile, zlib.error, EOFError, UnicodeError, csv.Error) as error:
        raise UserError(f"{path} is damaged, or is not CSV in UTF-8: {error}.") from error
    return rows


def _parse_score(text: str, path: Path) -> float:
    with suppress(ValueError):
        if not math.isnan(score := float(text)):
            return score
    raise UserError(f"{path} has the score '{text}'. Give a number, such as 0.75.")

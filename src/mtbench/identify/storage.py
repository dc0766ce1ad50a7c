"""The model file: a zip archive of a JSON header and raw arrays. Loading it executes no code."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from mtbench.classifiers.calibration import Calibration
from mtbench.identify.metadata import ModelMetadata
from mtbench.methods.fingerprint.scorer import Scorer
from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import check_output_file, write_atomically
from mtcorpus.formats.limits import open_zip

FORMAT = "mtbench-model"
FORMAT_VERSION = 2


@dataclass(frozen=True)
class _Header:
    """The content of `model.json`; the field names are its keys."""

    format: str
    format_version: int
    card: ModelMetadata
    #: The quantisation step: weights are integer multiples of it.
    step: float
    #: `Scorer.max_sentences`.
    longest: int
    sizes: list[float]
    slopes: list[list[list[float]]]


def compute_weight_step(scorer: Scorer) -> float:
    """Return the quantisation step: a power of two, so that quantising twice changes nothing."""
    return float(2 ** np.ceil(np.log2(np.abs(scorer.weights).max() / 2000)))


def check_model_path(path: Path) -> None:
    """Raise `UserError` if `path` is not writable, or is an existing file that is not a model."""
    check_output_file(path)
    if path.is_file() and path.stat().st_size and not is_model_file(path):
        raise UserError(f"{path} is not a model, and would be lost. Use another name, or delete it.")


def write_model(path: Path, metadata: ModelMetadata, scorer: Scorer) -> None:
    check_model_path(path)
    calibration, step = scorer.calibration, compute_weight_step(scorer)
    header = _Header(
        FORMAT,
        FORMAT_VERSION,
        metadata,
        step,
        scorer.max_sentences,
        calibration.sizes.tolist(),
        calibration.slopes.tolist(),
    )
    order = np.argsort(scorer.keys)
    members = {
        "model.json": TypeAdapter(_Header).dump_json(header),
        "keys.u64": scorer.keys[order].astype("<u8").tobytes(),
        "weights.i16": np.rint(scorer.weights / step).astype("<i2").take(order, axis=0).tobytes(),
    }
    with write_atomically(path) as temporary_path, zipfile.ZipFile(temporary_path, "w") as archive:
        for name, data in members.items():
            # Members have no timestamp, so the output is reproducible. Hashes are incompressible.
            compression = zipfile.ZIP_STORED if name == "keys.u64" else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), data, compression, compresslevel=3)


def read_model(path: Path) -> tuple[ModelMetadata, Scorer]:
    hint = "Make one with `mtbench train CORPUS --out MODEL`."
    if not path.is_file():
        raise UserError(f"There is no model file {path}. {hint}")
    try:
        if not zipfile.is_zipfile(path):
            raise ValueError("not a zip file")
        with open_zip(path) as archive:
            return _parse_model(archive, path)
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged, or is not a model. {hint}") from error


def is_model_file(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, "model.json").exists()


def _parse_model(archive: zipfile.ZipFile, path: Path) -> tuple[ModelMetadata, Scorer]:
    def read_member(name: str) -> bytes:
        with archive.open(name) as member:
            return member.read(archive.getinfo(name).file_size + 1)

    fields = json.loads(read_member("model.json"))
    if fields["format"] == FORMAT and fields["format_version"] > FORMAT_VERSION:
        raise UserError(f"{path} was written by a newer mtbench. Upgrade to read it.")
    header = TypeAdapter(_Header).validate_python(fields)
    label_count = len(header.card.sentences)
    keys = np.frombuffer(read_member("keys.u64"), "<u8")
    quantised = np.frombuffer(read_member("weights.i16"), "<i2").reshape(len(keys), label_count)
    calibration = Calibration(
        np.array(header.sizes), np.reshape(header.slopes, (len(header.sizes), label_count + 1, label_count))
    )
    card = header.card
    if (
        header.format != FORMAT
        or min(len(keys), header.longest, len(card.records)) < 1
        or not _has_valid_shapes(card)
    ):
        raise ValueError("the header does not fit the arrays")
    return header.card, Scorer(keys, quantised * np.float32(header.step), calibration, header.longest)


def _has_valid_shapes(metadata: ModelMetadata) -> bool:
    if (statistics := metadata.open_set) is None:
        return True
    length_count, label_count = len(statistics.lengths), len(metadata.labels)
    arrays: tuple[Any, ...] = statistics.sizes, statistics.novelty, statistics.centroids, statistics.whitening
    return list(map(np.shape, arrays)) == [
        (length_count,),
        (length_count, label_count),
        (length_count, label_count, label_count),
        (label_count, label_count),
    ]

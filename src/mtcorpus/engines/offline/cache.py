"""The cache of converted models."""

import hashlib
import tempfile
from importlib.metadata import version
from pathlib import Path

from mtcorpus.common.console import print_note
from mtcorpus.common.paths import get_cache_directory, lock_path, write_text
from mtcorpus.engines.base import compute_digest

VERSION_FILE = "model-version.txt"


def hash_model_directory(directory: Path) -> str:
    """Return a content hash of the files in `directory`, cached by their paths, sizes and mtimes."""
    files = sorted(path for path in directory.iterdir() if path.is_file())
    file_metadata = repr([(path.resolve(), path.stat().st_size, path.stat().st_mtime_ns) for path in files])
    hash_path = get_cache_directory() / "models" / f"{compute_digest(file_metadata)}.hash"
    if not hash_path.is_file():
        digests = []
        for path in files:
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        write_text(hash_path, compute_digest("".join(digests)))
    return hash_path.read_text(encoding="utf-8", errors="replace")


def get_converted_model(model: str | Path, revision: str) -> Path:
    """Return the directory of the int8 conversion of `model` (Hub id or path), converting on first use."""
    if isinstance(model, Path) and (model / "model.bin").is_file():
        return model
    source = hash_model_directory(model) if isinstance(model, Path) else f"{model}@{revision}"
    # A library release may correct a conversion, or write files that another release cannot read.
    key = compute_digest(f"{source} {version('ctranslate2')} {version('transformers')}")
    model_directory = get_cache_directory() / "models" / f"{Path(model).name}-{key}"
    model_directory.parent.mkdir(parents=True, exist_ok=True)
    with lock_path(model_directory):
        if not model_directory.is_dir():
            from mtcorpus.engines.offline.converter import convert_model

            print_note(f"Fetching and converting {model}. The result is cached.")
            with tempfile.TemporaryDirectory(dir=model_directory.parent) as temporary_directory:
                output_directory = Path(temporary_directory) / "model"
                write_text(output_directory / VERSION_FILE, convert_model(model, revision, output_directory))
                output_directory.rename(model_directory)
    return model_directory


def read_model_version(directory: Path) -> str:
    """Return `ID@COMMIT` for the converted model in `directory`, or "" if it is not from the Hub."""
    path = directory / VERSION_FILE
    return path.read_text(encoding="utf-8") if path.is_file() else ""

"""Cache a fingerprint of each build, so that an unchanged build reads no translations or rows."""

from pathlib import Path

from mtcorpus.common.code_hash import hash_installed_packages, hash_source_code
from mtcorpus.common.paths import MANIFEST_FILENAME, get_cache_directory, write_text
from mtcorpus.dataset.hashing import hash_json
from mtcorpus.dataset.manifest import CARD_FILENAME


def hash_build_code() -> str:
    """Return a hash of the code that builds datasets, including the versions of the libraries."""
    return hash_json([hash_source_code("mtcorpus"), hash_installed_packages()])


def is_current(directory: Path, inputs: object) -> bool:
    """Return True if the last build in `directory` used `inputs` and this code, and no file has changed."""
    path = _get_entry_path(directory)
    return path.is_file() and path.read_bytes() == _hash_build(directory, inputs).encode()


def record_build(directory: Path, inputs: object) -> None:
    write_text(_get_entry_path(directory), _hash_build(directory, inputs))


def _get_entry_path(directory: Path) -> Path:
    return get_cache_directory() / "builds" / hash_json(str(directory.resolve()))[:16]


def _hash_build(directory: Path, inputs: object) -> str:
    patterns = CARD_FILENAME, MANIFEST_FILENAME, "data/*"
    statuses = [(path.name, path.lstat()) for pattern in patterns for path in sorted(directory.glob(pattern))]
    files = [(name, status.st_size, status.st_ctime_ns) for name, status in statuses]
    return hash_json([hash_build_code(), inputs, files])

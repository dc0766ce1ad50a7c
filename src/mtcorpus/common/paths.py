"""Cache and data directories, atomic writes and file locks."""

import errno
import hashlib
import os
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from mtcorpus.common.errors import UserError

#: Size limit of any input file or unpacked archive. All of Aozora Bunko is about this size.
MAX_FILE_BYTES = 512 << 20
MANIFEST_FILENAME = "manifest.json"


def get_cache_directory() -> Path:
    """Return the directory of reproducible files: downloads, converted models and built corpora."""
    return Path(os.environ.get("MTCORPUS_CACHE") or platformdirs.user_cache_dir("mtcorpus")).expanduser()


def get_data_directory() -> Path:
    """Return the directory of the translation store. Unlike a cache, operating systems never purge it."""
    return Path(os.environ.get("MTCORPUS_CACHE") or platformdirs.user_data_dir("mtcorpus")).expanduser()


def normalise_filename(name: str | Path) -> str:
    """Return `name` as NFC text, independent of the locale and the file system's normalisation form."""
    return unicodedata.normalize("NFC", str(name).encode(errors="surrogateescape").decode(errors="replace"))


def sync_path(path: Path) -> None:
    """Flush a file, or a directory's entries, to disk, so that a rename survives a power failure."""
    is_directory = path.is_dir()
    # Windows cannot open a directory, and flushes only a file that is open for writing.
    if is_directory and os.name == "nt":
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some network file systems do not support it.
            raise
    finally:
        os.close(descriptor)


def check_output_file(path: Path) -> None:
    """Raise `UserError` if `write_atomically` could not create or replace the file `path`."""
    if path.is_dir():
        raise UserError(f"{path} is a directory. Give the name of a file to write.")
    ancestor = next(parent for parent in path.absolute().parents if parent.exists())
    if not ancestor.is_dir():
        raise UserError(f"{path} cannot be written, because {ancestor} is not a directory.")
    if not os.access(ancestor, os.W_OK | os.X_OK):
        raise UserError(f"{path} cannot be written, because {ancestor} is read-only. Use another directory.")


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield temporary_path
        sync_path(temporary_path)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


@contextmanager
def lock_path(path: Path) -> Iterator[None]:
    """Hold an inter-process lock on `path`. The lock file is in the cache directory, not beside `path`."""
    from filelock import FileLock

    with FileLock(get_cache_directory() / "locks" / hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]):
        yield


def write_text(path: Path, text: str) -> None:
    """Write `text` to `path` atomically, as UTF-8 with LF line endings."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="\n")

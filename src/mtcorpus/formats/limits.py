"""Size limits for input files and archives."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import MAX_FILE_BYTES

#: Size limit for one work. The longest novels have about 10 MB.
MAX_DOCUMENT_BYTES = 64 << 20
#: Typical ratios: 3 for text, 20 for spreadsheets, 1,000 for zip bombs.
MAX_COMPRESSION_RATIO = 200


def check_file_size(path: Path, max_bytes: int = MAX_FILE_BYTES) -> None:
    if not path.exists():
        raise UserError(f"There is no file {path}. Check the path.")
    if path.is_dir():
        raise UserError(f"{path} is a directory. Specify a file, or use a source of type 'folder'.")
    if (size := path.stat().st_size) > max_bytes:
        raise UserError(f"{path} has {size >> 20:,} MB, over the limit of {max_bytes >> 20} MB. Split it.")


def _compute_unpacked_limit(path: Path, max_bytes: int) -> int:
    """Return the maximum uncompressed size in bytes of the archive at `path`."""
    return min(max_bytes, max(MAX_COMPRESSION_RATIO * path.stat().st_size, 1 << 20))


@contextmanager
def open_zip(path: Path, max_bytes: int = MAX_FILE_BYTES) -> Iterator[zipfile.ZipFile]:
    """Open an archive after checking its declared uncompressed size, which `zipfile` never exceeds."""
    check_file_size(path, max_bytes)
    try:
        with zipfile.ZipFile(path) as archive:
            total_bytes = sum(member.file_size for member in archive.infolist())
            if total_bytes > _compute_unpacked_limit(path, max_bytes):
                raise UserError(
                    f"{path} unpacks to {total_bytes >> 20:,} MB: over the limit of {max_bytes >> 20} MB, "
                    f"or over {MAX_COMPRESSION_RATIO} times its own size. Extract the required files first."
                )
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, UnicodeError, RuntimeError) as error:
        raise UserError(f"{path} is corrupt, encrypted or not a zip file ({error}). Replace it.") from error


def read_gzip(path: Path) -> bytes:
    max_bytes = _compute_unpacked_limit(path, MAX_FILE_BYTES)
    try:
        with gzip.open(path) as file:
            data = file.read(max_bytes + 1)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(f"{path} is corrupt or not a gzip file ({error}). Replace it.") from error
    if len(data) > max_bytes:
        raise UserError(f"{path} unpacks to over {max_bytes >> 20} MB. Decompress it first.")
    return data


class ArchiveReader:
    """Reads the text members of a document archive, up to `MAX_DOCUMENT_BYTES` in total."""

    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self.archive, self.path = archive, path
        self._remaining_bytes = MAX_DOCUMENT_BYTES

    def read_member(self, name: str) -> bytes:
        try:
            member = self.archive.getinfo(name)
        except KeyError:
            raise UserError(f"{self.path} is corrupt: it lacks the part '{name}'. Export it again.") from None
        self._remaining_bytes -= member.file_size
        if self._remaining_bytes < 0:
            raise UserError(f"{self.path} has over {MAX_DOCUMENT_BYTES >> 20} MB of markup. Split it.")
        with self.archive.open(member) as file:
            return file.read(member.file_size + 1)


def read_zip_member(path: Path, suffix: str, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    """Return the content of the only archive member whose name ends in `suffix`."""
    with open_zip(path, max_bytes) as archive:
        members = [
            member
            for member in archive.infolist()
            if member.filename.lower().endswith(suffix) and not member.filename.startswith("__MACOSX/")
        ]
        if len(members) != 1:
            raise UserError(f"{path} contains {len(members)} {suffix} files, expected 1. Extract it first.")
        with archive.open(members[0]) as file:
            # Without a size argument, `read` decompresses all of a member that under-reports its size.
            return file.read(members[0].file_size + 1)


def check_no_xml_entities(markup: str, location: object) -> None:
    if "<!ENTITY" in markup:
        raise UserError(f"{location} declares XML entities, which can expand without limit. Remove them.")

"""List the documents under a directory."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError
from mtcorpus.common.omissions import record_omission
from mtcorpus.common.paths import MANIFEST_FILENAME, normalise_filename
from mtcorpus.formats.registry import DOCUMENT_SUFFIXES

_WINDOWS_HIDDEN_NAMES = ("thumbs.db", "desktop.ini")


def list_documents(directory: Path) -> dict[PurePosixPath, Path]:
    """Map the relative path of every document under `directory` to its file, sorted by relative path.

    `directory` may also be a single file. Files with unsupported suffixes are reported and skipped.
    """
    files = list_files(directory)
    if directory.is_file():
        return files
    documents = {name: file for name, file in files.items() if name.suffix.lower() in DOCUMENT_SUFFIXES}
    suffixes = ", ".join(DOCUMENT_SUFFIXES)
    if not documents:
        raise UserError(f"{directory} contains no documents. Add files with a suffix among: {suffixes}")
    if skipped := [name for name in files if name not in documents]:
        for name in skipped:
            record_omission(str(name), "unsupported format")
        print_note(
            f"Skipped {len(skipped)} file(s) in {directory}, such as {skipped[0]}. Supported: {suffixes}"
        )
    return documents


def list_files(directory: Path) -> dict[PurePosixPath, Path]:
    """Like `list_documents`, for files with any suffix."""
    if directory.is_file():
        return {_to_portable_path(Path(directory.name)): directory}
    if not directory.is_dir():
        raise UserError(f"There is no directory {directory}. Paths are relative to the recipe.")
    paths = _walk_files(directory, set())
    return dict(sorted((_to_portable_path(path.relative_to(directory)), path) for path in paths))


def _walk_files(directory: Path, visited_directories: set[Path]) -> Iterator[Path]:
    """Yield files recursively, except hidden files and built datasets. Each symlink is followed once."""
    visited_directories.add(directory.resolve())
    for entry in sorted(directory.iterdir()):
        if entry.name.startswith((".", "~$", "__MACOSX")) or entry.name.lower() in _WINDOWS_HIDDEN_NAMES:
            continue
        if not entry.is_dir():
            yield entry
        elif entry.resolve() not in visited_directories and not (entry / MANIFEST_FILENAME).is_file():
            yield from _walk_files(entry, visited_directories)


def _to_portable_path(path: Path) -> PurePosixPath:
    return PurePosixPath(normalise_filename(path.as_posix()))

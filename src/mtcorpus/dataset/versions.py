"""Install a build in its output directory. A version's rows are immutable, and old versions are archived."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import MANIFEST_FILENAME, lock_path, sync_path, write_text
from mtcorpus.dataset.card import read_user_text
from mtcorpus.dataset.diff import diff
from mtcorpus.dataset.manifest import CARD_FILENAME, DATA_PATH_PATTERN, Manifest, read_manifest
from mtcorpus.dataset.reader import Dataset
from mtcorpus.dataset.reader_lock import has_readers

_ARCHIVE_DIRECTORY = "versions"
#: Lists the data files of replaced versions that were not deleted, because a reader was open.
_REPLACED_FILENAME = ".mtcorpus-replaced"


def read_current_manifest(directory: Path) -> Manifest | None:
    """Return the manifest in `directory`, if any. Raise UserError if a build would overwrite user files."""
    card_path = directory / CARD_FILENAME
    if directory.exists() and not directory.is_dir():
        raise UserError(f"{directory} is a file. Set --out to a directory.")
    if card_path.exists() and read_user_text(card_path) is None:
        raise UserError(
            f"{card_path} was edited or is not a generated dataset card, and the build would overwrite it. "
            "Move the file, move your edits below the card's last line, or set --out to another directory."
        )
    return read_manifest(directory) if (directory / MANIFEST_FILENAME).exists() else None


def check_engine_labels(directory: Path, version: str, labels: list[str]) -> None:
    """Raise UserError if `version` exists with other engines: the only conflict known before translating."""
    old = read_current_manifest(directory)
    if old and not old.draft and old.version == version and list(old.engines) != labels:
        change = f"Engines changed from {', '.join(old.engines)} to {', '.join(labels)}"
        raise _make_conflict_error(version, directory, [change])


@contextmanager
def open_staging_directory(directory: Path) -> Iterator[Path]:
    """Lock `directory`, and yield a temporary path inside it, so that renames stay on one file system."""
    directory.mkdir(parents=True, exist_ok=True)
    staging_directory = directory / ".mtcorpus-staging"
    with lock_path(directory):
        shutil.rmtree(staging_directory, ignore_errors=True)
        try:
            yield staging_directory
        finally:
            shutil.rmtree(staging_directory, ignore_errors=True)


def protect_versions(staging_directory: Path, directory: Path) -> None:
    """Reject different rows under an existing version, and archive the version about to be replaced."""
    new, old = Dataset(staging_directory), read_current_manifest(directory)
    if not new.manifest.draft:
        _check_version_conflict(new, directory)
        _check_version_conflict(new, directory / _ARCHIVE_DIRECTORY / new.version)
    if old and not old.draft and (new.manifest.draft or new.version != old.version):
        _archive_version(old, directory, staging_directory / "archive")


def install_dataset(staging_directory: Path, directory: Path) -> None:
    """Move the staged dataset into `directory`, changing only files that a manifest lists.

    Data file names contain their row hash, so old and new files coexist until the card (read by
    `datasets`) and the manifest (read by `Dataset`) have each been replaced by an atomic rename.
    """
    new_paths, old = read_manifest(staging_directory).list_paths(), read_current_manifest(directory)
    (directory / "data").mkdir(exist_ok=True)
    if (directory / CARD_FILENAME).exists():
        with (staging_directory / CARD_FILENAME).open("a", encoding="utf-8", newline="\n") as card:
            card.write(read_user_text(directory / CARD_FILENAME) or "")
    for path in new_paths:
        sync_path(staging_directory / path)
        if path == CARD_FILENAME:
            sync_path(directory / "data")
        (staging_directory / path).replace(directory / path)
    sync_path(directory)
    _delete_replaced_files(directory, old.list_paths() if old else [], new_paths)


def reset_corrupt_copy(directory: Path) -> None:
    """Delete the card and manifest of a cached dataset if either is unreadable, so that it is rebuilt."""
    with suppress(UserError):
        read_current_manifest(directory)
        return
    with lock_path(directory):
        try:
            read_current_manifest(directory)
        except UserError:
            for filename in CARD_FILENAME, MANIFEST_FILENAME:
                (directory / filename).unlink(missing_ok=True)


def _delete_replaced_files(directory: Path, old_paths: list[str], new_paths: list[str]) -> None:
    """Delete the data files that the new version lacks, or leave that to a later build if readers exist."""
    list_path = directory / _REPLACED_FILENAME
    deferred_paths = list_path.read_text("utf-8", "replace").split() if list_path.is_file() else []
    paths = {path for path in old_paths + deferred_paths if re.match(DATA_PATH_PATTERN, path)} - {*new_paths}
    if paths and has_readers(directory):
        write_text(list_path, "\n".join(sorted(paths)))
        return
    for path in paths:
        (directory / path).unlink(missing_ok=True)
    list_path.unlink(missing_ok=True)


def _check_version_conflict(new: Dataset, directory: Path) -> None:
    if not (directory / MANIFEST_FILENAME).exists():
        return
    old = Dataset(directory)
    if old.manifest.draft or old.version != new.version or old.content_hash == new.content_hash:
        return
    changes = ["The existing files are damaged, so they cannot be compared."]
    with suppress(UserError):
        changes = diff(old, new).describe_changes()
    raise _make_conflict_error(old.version, directory, changes)


def _make_conflict_error(version: str, directory: Path, changes: list[str]) -> UserError:
    major, _, remainder = version.partition(".")
    minor = remainder.partition(".")[0]
    next_version = f"{major}.{int(minor) + 1}.0" if minor.isdecimal() else f"{version}.1"
    return UserError(
        f"Version {version} in {directory} has different rows, and versions are immutable.\n"
        + "".join(f"  {change}\n" for change in changes)
        + f'Set version = "{next_version}" in the recipe (--version for an import), or set --out to '
        "another directory. Stored translations are reused."
    )


def _archive_version(manifest: Manifest, directory: Path, temporary_directory: Path) -> None:
    archive_directory = directory / _ARCHIVE_DIRECTORY / manifest.version
    if (archive_directory / MANIFEST_FILENAME).exists():
        return
    (temporary_directory / "data").mkdir(parents=True)
    for path in manifest.list_paths():
        # A missing file of the old version must not block the new version.
        with suppress(FileNotFoundError):
            shutil.copyfile(directory / path, temporary_directory / path)
            sync_path(temporary_directory / path)
    sync_path(temporary_directory / "data")
    sync_path(temporary_directory)
    archive_directory.parent.mkdir(exist_ok=True)
    temporary_directory.rename(archive_directory)
    sync_path(archive_directory.parent)

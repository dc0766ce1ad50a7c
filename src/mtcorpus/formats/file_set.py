"""Recipe settings that locate one file, or a set of files with one work in each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from typing import Self
from urllib.parse import quote

from pydantic import model_validator

from mtcorpus.common.download import fetch_url
from mtcorpus.common.errors import UserError
from mtcorpus.formats.directory import list_files
from mtcorpus.formats.location import Location, Sha256


class FileSet(Location):
    """A file at `path` or `url`, a directory at `path`, or the `files` under the base `url`."""

    #: The SHA-256 of each file, by its path relative to `url`.
    files: dict[str, Sha256] = {}  # noqa: RUF012
    #: Selects files of the directory by a glob, such as `*.deepl.en`.
    pattern: str = ""
    #: The encoding of text files. By default it is detected among the encodings of the language.
    encoding: str | None = None

    @model_validator(mode="after")
    def _validate_files(self) -> Self:
        if self.files and (not self.url or self.sha256):
            raise ValueError("has 'files', which needs a base 'url' and no 'sha256'.")
        if self.pattern and not self.path:
            raise ValueError("has a 'pattern', which needs a directory as 'path'.")
        return self

    @property
    def has_file_per_work(self) -> bool:
        return bool(self.files or (self.path and self.path.is_dir()))

    def fetch_files(self) -> dict[PurePosixPath, Path]:
        """Return the local path of each file by its relative path, downloading it if `url` is set."""
        if not self.path:
            return download_files(self.url, self.files)
        files = {
            name: file for name, file in list_files(self.path).items() if name.match(self.pattern or "*")
        }
        if not files:
            raise UserError(f"{self.path} contains no files that match '{self.pattern or '*'}'.")
        return files


def download_files(base_url: str, hashes: dict[str, str]) -> dict[PurePosixPath, Path]:
    """Download each relative path in `hashes`, check its SHA-256, and return its path in the cache."""
    urls = [f"{base_url.rstrip('/')}/{quote(relative_path)}" for relative_path in hashes]
    with ThreadPoolExecutor(4) as pool:
        return dict(zip(map(PurePosixPath, hashes), pool.map(fetch_url, urls, hashes.values()), strict=True))


def derive_work_ids(names: Iterable[PurePosixPath]) -> dict[PurePosixPath, str]:
    """Return each relative path without its suffix, or with it if two files would share an id."""
    stems = {name: str(name.with_suffix("")) for name in names}
    counts = Counter(stems.values())
    return {name: stem if counts[stem] == 1 else str(name) for name, stem in stems.items()}


def match_files(work_ids: Sequence[str], names: Iterable[PurePosixPath]) -> dict[str, PurePosixPath]:
    """Return each work's file, if any: `a/tale.deepl.en` or `Tale.docx` for the work `a/tale.ja`."""
    names_by_key = defaultdict(list)
    for name in names:
        for key in _list_match_keys(name):
            names_by_key[key].append(name)
    keys_by_work = {work_id: _list_match_keys(PurePosixPath(work_id)) for work_id in work_ids}
    work_counts = Counter(key for keys in keys_by_work.values() for key in keys)
    matches = {}
    for work_id, keys in keys_by_work.items():
        own_keys = (key for key in keys if key == keys[0] or work_counts[key] == 1)
        candidates = next((names_by_key[key] for key in own_keys if key in names_by_key), [])
        # `1.2.txt` belongs to the work `1.2` if there is one, not to the work `1`.
        candidates = [
            name
            for name in candidates
            if next(key for key in _list_match_keys(name) if key in work_counts) in keys
        ]
        if len(candidates) > 1:
            raise UserError(
                f"Both {candidates[0]} and {candidates[1]} match the work '{work_id}'. "
                f"Select one file per work with a pattern, such as '*{''.join(candidates[0].suffixes)}'."
            )
        if candidates:
            matches[work_id] = candidates[0]
    return matches


def _list_match_keys(path: PurePosixPath) -> list[str]:
    """Return `path` with ever fewer suffixes, first with its directory and then without."""
    parts = path.name.casefold().split(".")
    stems = [".".join(parts[:count]) for count in range(len(parts), 0, -1)]
    return [f"{str(path.parent).casefold()}/{stem}" for stem in stems] + stems

"""The `lines` source: line-aligned files, the usual format of MT test sets."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import NonNegativeInt, model_validator

from mtcorpus.common.errors import UserError
from mtcorpus.formats.document import Work
from mtcorpus.formats.file_set import FileSet, derive_work_ids
from mtcorpus.formats.location import Location, RequiredLocation, read_aligned_lines
from mtcorpus.formats.plain_text import read_lines
from mtcorpus.formats.segments import read_segments
from mtcorpus.sources.base import Source
from mtcorpus.sources.rows import group_rows


class Lines(Source, FileSet):
    """Each line is one translation unit and is not split into sentences."""

    #: Prefix of the work ids. Defaults to the file name.
    name: str = ""
    #: Number of leading lines to skip in every file, such as a canary string.
    skip: NonNegativeInt = 0
    #: Aligned translations by name. If set, the source file is optional.
    translations: dict[str, RequiredLocation] = {}  # noqa: RUF012
    #: An aligned file with `ID` or `DOMAIN<tab>ID` on each line.
    document_ids: RequiredLocation | None = None
    #: The text of one of the aligned files, with one document per line.
    document_texts: RequiredLocation | None = None
    published_split: Literal["", "train", "validation", "test"] = ""

    @model_validator(mode="after")
    def _validate_file_is_set(self) -> Self:
        if not self.path_or_url and not self.translations:
            raise ValueError("needs a 'path' or a 'url'.")
        if self.has_file_per_work and (self.translations or self.document_ids or self.document_texts):
            raise ValueError(
                "has one file per work, so it takes no 'translations', 'document_ids' or 'document_texts'. "
                "Give each recorded engine its own 'path', or 'url' and 'files'."
            )
        return self

    def works(self, lang: str) -> Iterator[Work]:
        return self._read_file_per_work(lang) if self.has_file_per_work else self._read_single_file(lang)

    def _read_source_lines(self, path: Path, lang: str) -> list[str]:
        lines = read_segments(path, lang, self.encoding, is_source=True)[self.skip :]
        # Trailing blank lines are dropped from a source file; in a translation they may be empty outputs.
        while lines and not lines[-1].strip():
            lines.pop()
        return lines

    def _read_file_per_work(self, lang: str) -> Iterator[Work]:
        files = self.fetch_files()
        for name, work_id in derive_work_ids(files).items():
            author = name.parts[0] if len(name.parts) > 1 else ""
            lines = self._read_source_lines(files[name], lang)
            yield Work(work_id, lines, name.stem, author, published_split=self.published_split)

    def _read_single_file(self, lang: str) -> Iterator[Work]:
        reference = self if self.path_or_url else next(iter(self.translations.values()))
        path = reference.fetch_file()
        if self.path_or_url:
            lines = self._read_source_lines(path, lang)
        else:
            lines = read_lines(path, encoding=self.encoding)[self.skip :]
        line_count = len(lines)
        sentences = lines if self.path_or_url else [""] * line_count
        translations = {
            name: read_aligned_lines(location, line_count, reference.path_or_url, self.skip, self.encoding)
            for name, location in self.translations.items()
        }
        name = self.name or reference.file_name
        metadata = {"split": [str(self.published_split)] * line_count}
        if self.document_ids:
            id_lines = read_aligned_lines(
                self.document_ids, line_count, reference.path_or_url, self.skip, self.encoding
            )
            metadata["domain"] = [line.rpartition("\t")[0] for line in id_lines]
            metadata["work"] = [line.rpartition("\t")[2] for line in id_lines]
        elif self.document_texts:
            numbers = _assign_document_numbers(self.document_texts, [sentences, *translations.values()])
            metadata["work"] = [f"{name}-{number:03}" for number in numbers]
        return group_rows(name, sentences, translations, metadata)


def _assign_document_numbers(location: Location, columns: Sequence[Sequence[str]]) -> list[int]:
    """Return each line's 1-based document number, using the column whose text equals the documents'."""
    documents = ["".join(line.split()) for line in read_lines(location.fetch_file())]
    for column in columns:
        lines = ["".join(line.split()) for line in column]
        if "".join(lines) == "".join(documents):
            numbers, number, remaining_length = [], 0, 0
            for line in lines:
                while line and remaining_length <= 0:
                    remaining_length += len(documents[number])
                    number += 1
                numbers.append(max(number, 1))
                remaining_length -= len(line)
            return numbers
    raise UserError(
        f"{location.path_or_url} is not the text of any of the aligned files. "
        "'document_texts' must contain the same lines, joined into one line per document."
    )

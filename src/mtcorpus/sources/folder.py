"""The `folder` source: a directory of documents, local or at a URL."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from pydantic import PositiveInt, model_validator

from mtcorpus.common.console import print_note
from mtcorpus.common.omissions import record_omission
from mtcorpus.formats.directory import list_documents
from mtcorpus.formats.document import UnsupportedFormatError, Work
from mtcorpus.formats.file_set import derive_work_ids, download_files
from mtcorpus.formats.location import Sha256
from mtcorpus.formats.registry import read_document
from mtcorpus.settings import RecipePath
from mtcorpus.sources.base import Source


class Folder(Source):
    """One work per file. The top-level subdirectory is the author's name."""

    path: RecipePath | None = None
    #: Alternative to `path`: a base URL, and the SHA-256 of each file by relative path.
    url: str = ""
    files: dict[str, Sha256] = {}  # noqa: RUF012
    #: Overrides the author of every work.
    author: str = ""
    #: Truncates each work to this many sentences.
    max_sentences: PositiveInt | None = None
    #: The encoding of text files. By default it is detected among the encodings of the language.
    encoding: str | None = None

    @model_validator(mode="after")
    def _validate_location(self) -> Self:
        if bool(self.path) == bool(self.url) or bool(self.url) != bool(self.files):
            raise ValueError("needs either a 'path', or a 'url' with a table of 'files'.")
        return self

    def works(self, lang: str) -> Iterator[Work]:
        files = list_documents(self.path) if self.path else download_files(self.url, self.files)
        for relative_path, work_id in derive_work_ids(files).items():
            file = files[relative_path]
            try:
                work = read_document(file, lang, self.encoding)
            except UnsupportedFormatError as error:
                if self.url or len(files) == 1:
                    raise
                print_note(f"Skipped: {error}")
                record_omission(work_id, "unsupported format")
                continue
            if not work.sentences:
                print_note(f"Skipped {relative_path}: it contains no text.")
                record_omission(work_id, "no text")
                continue
            subdirectory = relative_path.parts[0] if len(relative_path.parts) > 1 else ""
            author = self.author or subdirectory or work.author
            # The default title is the file name, which for a download is a cache key.
            title = relative_path.stem if work.title == work.id else work.title
            sentences = work.sentences[: self.max_sentences]
            yield replace(work, id=work_id, title=title, author=author, sentences=sentences)

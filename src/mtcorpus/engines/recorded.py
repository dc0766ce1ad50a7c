"""An engine table for existing translations."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import NonNegativeInt

from mtcorpus.common.console import print_note
from mtcorpus.common.errors import UserError, suggest_name
from mtcorpus.formats.document import Work
from mtcorpus.formats.file_set import FileSet, match_files
from mtcorpus.formats.location import check_line_count
from mtcorpus.formats.segments import read_segments
from mtcorpus.settings import Component


class RecordedFile(NamedTuple):
    """A file of translations: its name in messages, its local path, and the sentences that it translates."""

    name: str
    path: Path
    #: Indices among the sentences of all works, in the order of the file.
    sentence_indices: Sequence[int]


class Recorded(Component, FileSet):
    """Existing translations: from one file, from one file per work, or from the sources.

    Attributes:
        kind: Who produced the translations.
        name: The column, system or reference in the sources, used without `path` or `url`.
            Defaults to the engine's label.
        skip: Number of leading lines of each file to skip.
        aligned: True if each file must have one line per source unit, False if it is running text.
            By default, a file is aligned automatically unless its lines match the source's.
    """

    kind: Literal["machine", "human", "unverified"] = "machine"
    name: str = ""
    skip: NonNegativeInt = 0
    aligned: bool | None = None

    def read_outputs(self, label: str, works: Sequence[Work], lang: str | None = None) -> list[str]:
        """Read the line-aligned translations of `works`.

        Args:
            label: The engine's label in the recipe.
            works: The source works.
            lang: The target language, which limits the encodings that are detected.

        Returns:
            One translation per sentence, in source order.

        Raises:
            UserError: A file's line count differs from the source's, or the sources lack `name`.
        """
        if self.path_or_url:
            outputs = [""] * sum(len(work.sentences) for work in works)
            for file in self.list_files(works):
                lines = read_segments(file.path, lang, self.encoding)[self.skip :]
                check_line_count(lines, len(file.sentence_indices), file.name, "the source", self.skip)
                for index, line in zip(file.sentence_indices, lines, strict=False):
                    outputs[index] = line
            return outputs
        name = self.name or label
        available_names = dict.fromkeys(key for work in works for key in work.translations)
        if name not in available_names:
            hint = suggest_name(name, available_names) if available_names else "Set its 'path' or 'url'."
            raise UserError(f"The sources contain no translation '{name}' for the engine '{label}'. {hint}")
        return [line for work in works for line in work.translations.get(name, [""] * len(work.sentences))]

    def list_files(self, works: Sequence[Work]) -> list[RecordedFile]:
        """Return the files at `path` or `url`, each with the sentences of `works` that it translates."""
        if not self.has_file_per_work:
            offsets = [offset for work in works for offset in work.line_offsets or [0] * len(work.sentences)]
            indices: Sequence[int] = range(len(offsets))
            if any(offsets):
                indices = sorted(indices, key=lambda index: index + offsets[index])
            return [RecordedFile(self.path_or_url, self.fetch_file(), indices)]
        files = self.fetch_files()
        names = match_files([work.id for work in works], files)
        if not names:
            raise UserError(
                f"No file in {self.path_or_url} is named after a work. Name each translation like its "
                f"source: '{works[0].id}.txt', not '{next(iter(files))}'."
            )
        if missing_ids := [work.id for work in works if work.id not in names]:
            print_note(f"{self.path_or_url} lacks {len(missing_ids)} work(s), such as '{missing_ids[0]}'.")
        if unused_names := sorted(files.keys() - names.values()):
            print_note(
                f"{len(unused_names)} file(s) in {self.path_or_url} match no work, such as {unused_names[0]}."
            )
        starts = accumulate((len(work.sentences) for work in works), initial=0)
        return [
            RecordedFile(f"{self.path_or_url}/{name}", files[name], range(start, start + len(work.sentences)))
            for work, start in zip(works, starts, strict=False)
            if (name := names.get(work.id))
        ]

"""Read a dataset directory without `datasets`, which takes seconds to import."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from mtcorpus.common.errors import UserError
from mtcorpus.dataset.hashing import hash_table
from mtcorpus.dataset.manifest import DataFile, read_manifest
from mtcorpus.dataset.parquet import open_file
from mtcorpus.dataset.reader_lock import register_reader
from mtcorpus.text.languages import Pair


class Dataset:
    """A built dataset. Rows are checked against the manifest's hashes as they are read.

    The object keeps reading the version that it opened, even if a build replaces that version.

    Args:
        folder: The dataset's directory.

    Attributes:
        directory: The dataset's directory, as a `Path`.
        name: Name of the dataset.
        version: Version of the dataset.
        content_hash: SHA-256 of the rows.
        pair: Source and target language.
        engines: Engine labels, in the order of the `engine` column's values.
        sizes: Available document sizes, in sentences.

    Raises:
        UserError: The manifest is missing, is damaged, or has a newer format version.
    """

    def __init__(self, folder: str | Path) -> None:
        self.directory = Path(folder)
        register_reader(self, self.directory)
        self.manifest = manifest = read_manifest(self.directory)
        self.name, self.version, self.content_hash = manifest.name, manifest.version, manifest.content_hash
        self.pair = Pair(manifest.source_lang, manifest.target_lang)
        self.engines = list(manifest.engines)
        self.sizes = list(manifest.sizes)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name} {self.version} in {self.directory}>"

    def __fspath__(self) -> str:
        return str(self.directory)

    def ceiling(self, size: int = 1) -> float:
        """Return the maximum accuracy (0 to 1) of engine attribution on documents of `size` sentences.

        It is below 1 if different engines produced identical documents.
        """
        self._check_size(size)
        return self.manifest.sizes[size].ceiling

    def documents(self, size: int = 1) -> pa.Table:
        """Return all documents of `size` sentences, sorted by engine and then in reading order."""
        self._check_size(size)
        sort_keys = [("engine", "ascending"), ("source_id", "ascending")]
        return self._read_config(f"sentences-{size}").sort_by(sort_keys)

    def parallel(self) -> pa.Table:
        """Return one row per source sentence, in reading order, with a column for each engine's output."""
        return self._read_config("parallel").sort_by("id")

    def pivots(self) -> pa.Table:
        """Return the outputs of chain hops that `parallel` lacks, sorted by engine label, hop and source.

        Raises:
            UserError: The dataset has no such outputs.
        """
        if not self.manifest.pivots:
            raise UserError(f"'{self.name}' has no pivot text. Build it from a recipe that has a chain.")
        table = pa.concat_tables(map(self.read_file, self.manifest.pivots.values()))
        return table.sort_by([(column, "ascending") for column in ("engine", "hop", "source_id")])

    def read_file(self, file: DataFile) -> pa.Table:
        """Return the rows of the manifest entry `file`. Raise UserError if their hash does not match."""
        path = self.directory / file.path
        try:
            with open_file(path) as stream:
                table = pq.ParquetFile(stream).read()
            table.validate(full=True)
            is_intact = hash_table(table) == file.sha256
        except (pa.ArrowException, OSError, UnicodeError):
            is_intact = False
        if not is_intact:
            raise UserError(f"{path} is missing or damaged. Build or download the dataset again.")
        return table

    def _read_config(self, name: str) -> pa.Table:
        return pa.concat_tables(map(self.read_file, self.manifest.configs[name].values()))

    def _check_size(self, size: int) -> None:
        if size not in self.sizes:
            raise UserError(
                f"'{self.name}' has no documents of {size} sentences. "
                f"Its sizes are {', '.join(map(str, self.sizes))}."
            )


def open_dataset(dataset: "Dataset | str | Path") -> Dataset:
    return dataset if isinstance(dataset, Dataset) else Dataset(dataset)

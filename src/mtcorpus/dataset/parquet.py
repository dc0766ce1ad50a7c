"""Write a config's splits as Parquet files whose names contain the hash of their rows."""

import os
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mtcorpus.dataset.hashing import RowHash
from mtcorpus.dataset.manifest import SPLITS, DataFile


def make_data_path(stem: str, sha256: str, suffix: str) -> str:
    # `datasets` caches by file name, so the name must change whenever the rows do.
    return f"data/{stem}-{sha256[:12]}{suffix}"


def open_file(path: Path, mode: str = "r") -> pa.NativeFile:
    # pyarrow encodes a str path as UTF-8 regardless of the locale.
    return pa.OSFile(os.fsencode(path), mode)


class ConfigWriter(ExitStack):
    """Writes a file per non-empty split, and closes its streams on leaving the `with` block."""

    def __init__(self, directory: Path, config: str) -> None:
        super().__init__()
        self._directory, self.config = directory, config
        self._partial_paths = {split: directory / f"{config}-{split}.partial" for split in SPLITS}
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._hashes = {split: RowHash() for split in SPLITS}
        self._row_counts = dict.fromkeys(SPLITS, 0)

    def write_rows(self, table: pa.Table) -> None:
        """Append each row of `table` to the file that its `split` column selects."""
        for split in SPLITS:
            if not len(rows := table.filter(pc.equal(table["split"], split)).drop_columns("split")):
                continue
            if split not in self._writers:
                stream = self.enter_context(open_file(self._partial_paths[split], "w"))
                self._writers[split] = self.enter_context(
                    pq.ParquetWriter(stream, rows.schema, compression="zstd")
                )
            self._writers[split].write_table(rows)
            self._hashes[split].update(rows)
            self._row_counts[split] += len(rows)

    def finalise_files(self) -> dict[str, DataFile]:
        """Close the files, move them to their final paths, and return their records by split."""
        self.close()
        files = {}
        for split in filter(self._writers.__contains__, SPLITS):
            sha256 = self._hashes[split].hexdigest()
            path = make_data_path(f"{self.config}-{split}", sha256, ".parquet")
            self._partial_paths[split].replace(self._directory / path)
            files[split] = DataFile(path=path, rows=self._row_counts[split], sha256=sha256)
        return files

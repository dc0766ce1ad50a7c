"""The `huggingface` source: a dataset on the Hugging Face Hub or in a local directory."""

import glob
import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import MAX_FILE_BYTES, get_cache_directory, write_text
from mtcorpus.formats.column_roles import Columns
from mtcorpus.formats.document import Work
from mtcorpus.formats.records import convert_arrow_table
from mtcorpus.settings import get_recipe_directory
from mtcorpus.sources.table import TabularSource

_CACHE_VERSION = 2


def _resolve_dataset_path(name: str, info: ValidationInfo) -> str:
    directory = get_recipe_directory(info) / Path(name).expanduser()
    return str(directory.absolute()) if directory.is_dir() else name


class HuggingFace(TabularSource):
    """The arguments of `datasets.load_dataset`, plus the column keys of `table`."""

    dataset: Annotated[str, AfterValidator(_resolve_dataset_path)]
    config: str | None = None
    #: A split or a slice of one, such as `train[:5000]`.
    split: str = "train"
    revision: str | None = None

    def works(self, lang: str) -> Iterator[Work]:
        return self.build_works(Path(self.dataset).name, self._read_columns(), lang)[0]

    def _read_columns(self) -> Columns:
        if Path(self.dataset).is_dir():
            # With its default cache, `datasets` can return stale rows for a local directory.
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache_directory:
                path = self.dataset
                # `datasets` reads the resolved path as a glob pattern, so a link would not do.
                if glob.has_magic(str(Path(path).resolve())):
                    path = shutil.copytree(path, str(Path(cache_directory, "dataset")))
                return self._load_dataset(path, cache_directory)
        if not re.fullmatch("[0-9a-f]{40}", self.revision or ""):
            return self._load_dataset(self.dataset, None)
        # A commit is immutable, so cache its columns: importing `datasets` alone takes seconds.
        cache_key = json.dumps(
            [_CACHE_VERSION, self.dataset, self.config, self.split, self.revision]
        ).encode()
        cache_path = get_cache_directory() / "downloads" / f"{hashlib.sha256(cache_key).hexdigest()}.json"
        with suppress(FileNotFoundError, ValueError):
            return dict(json.loads(cache_path.read_bytes()))
        columns = self._load_dataset(self.dataset, None)
        write_text(cache_path, json.dumps(columns, ensure_ascii=False))
        return columns

    def _load_dataset(self, path: str, cache_directory: str | None) -> Columns:
        import datasets

        try:
            options = {"revision": self.revision, "cache_dir": cache_directory}
            # By default, pandas reads the words None, NA and null in a CSV file as missing values.
            is_csv = datasets.load_dataset_builder(path, self.config, **options).name == "csv"
            csv_options = {"keep_default_na": False, "na_values": [""]} if is_csv else {}
            dataset = datasets.load_dataset(path, self.config, split=self.split, **options, **csv_options)
        except Exception as error:  # The exceptions of `datasets` have no common base class.
            raise UserError(
                f"Could not load the dataset '{self.dataset}': {error} "
                "Check 'dataset', 'config' and 'split', and the network."
            ) from error
        table = dataset.with_format("arrow")[:]
        if table.nbytes > MAX_FILE_BYTES:
            raise UserError(
                f"'{self.dataset}' is over the limit of {MAX_FILE_BYTES >> 20} MB. "
                'Select a slice, such as split = "train[:100000]".'
            )
        columns = convert_arrow_table(table)
        for name, feature in dataset.features.items():
            if isinstance(feature, datasets.ClassLabel):
                labels = {str(class_id): label for class_id, label in enumerate(feature.names)}
                columns[name] = [labels.get(class_id, "") for class_id in columns[name]]
        return columns

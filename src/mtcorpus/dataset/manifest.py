"""The manifest: a dataset's contents and provenance. Field names are the keys of `manifest.json`."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import MANIFEST_FILENAME

FORMAT_VERSION = 2
CARD_FILENAME = "README.md"
#: The label of the untranslated text, which is the only engine of a dataset built without engines.
SOURCE_LABEL = "source"
FOLD_COUNT = 5
SPLITS = ("train", "validation", "test")
SIZES = (1, 3, 5, 10, 20, 30, 150)

Kind = Literal["machine", "human", "unverified"]
# A manifest is untrusted input, and builds delete and archive the paths that it lists.
DATA_PATH_PATTERN = r"^data/[\w-]+\.\w+$"
DataPath = Annotated[str, Field(pattern=DATA_PATH_PATTERN)]
#: Languages in which spaces do not separate words.
_UNSPACED_LANGUAGES = {"ja", "zh", "yue", "wuu", "lzh", "th", "lo", "km", "my", "bo", "dz", "shn"}


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True, protected_namespaces=())


class Credit(Record):
    type: str
    origin: str
    licence: str
    citation: str


class Example(Record):
    source: str
    output: str


class Drops(Record):
    count: int = 0
    examples: list[Example] = []


class EngineRecord(Credit):
    kind: Kind
    settings: dict[str, Any]
    model_versions: list[str]
    dropped: dict[str, Drops]


class OmittedWork(Record):
    work: str
    title: str
    reason: str


class DataFile(Record):
    path: DataPath
    rows: int
    #: For Parquet, the hash of the rows: the bytes change with the Parquet writer's version.
    sha256: str


class SizeRecord(Record):
    """One row of Table 3.5 in Nishiyama 2017. Lengths are a mean and a standard deviation."""

    documents: dict[str, int]
    #: None if the language does not separate words by spaces.
    words: tuple[float, float] | None
    characters: tuple[float, float]
    #: The best possible accuracy, given that engines sometimes write the same document.
    ceiling: float


class Manifest(Record):
    format: Literal["mtcorpus-dataset"] = "mtcorpus-dataset"
    format_version: int = FORMAT_VERSION
    name: str
    version: str = Field(pattern=r"^\w[\w .+-]*$")
    draft: bool
    description: str
    licence: str
    citation: str
    source_lang: str
    target_lang: str
    content_hash: str
    #: Hash of all build inputs, so that an unchanged build can be skipped.
    inputs_hash: str
    sources: list[Credit]
    works: DataFile
    authors: list[str]
    source_sentences: int
    #: Source sentences omitted as duplicates of a sentence in another fold or split.
    repeated_sentences: int
    engines: dict[str, EngineRecord]
    #: The share of source sentences for which two engines give identical output.
    agreement: dict[str, dict[str, float]]
    sizes: dict[int, SizeRecord]
    configs: dict[str, dict[str, DataFile]]
    # Format version 1 lacks the remaining fields.
    #: The recipe, without secrets or local paths.
    recipe: dict[str, Any] | None = None
    omitted_works: list[OmittedWork] = []
    #: The files of the `pivots` config by split. `content_hash` does not cover them.
    pivots: dict[str, DataFile] = {}
    #: The chains that end in another language than `target_lang`, and so appear only in `pivots`.
    pivot_engines: dict[str, Credit] = {}

    @model_validator(mode="after")
    def _clear_word_counts(self) -> Self:
        if self.target_lang.partition("-")[0] in _UNSPACED_LANGUAGES:
            for record in self.sizes.values():
                record.words = None
        return self

    @property
    def all_configs(self) -> dict[str, dict[str, DataFile]]:
        return self.configs | ({"pivots": self.pivots} if self.pivots else {})

    def list_paths(self) -> list[str]:
        """Return the dataset's relative file paths in installation order: data, card, manifest."""
        data_paths = [file.path for splits in self.all_configs.values() for file in splits.values()]
        return [self.works.path, *data_paths, CARD_FILENAME, MANIFEST_FILENAME]


def hash_configs(configs: dict[str, dict[str, DataFile]]) -> str:
    """Return the content hash, which covers the rows but not the name, version or credits."""
    hashes = {
        config: {split: file.sha256 for split, file in files.items()} for config, files in configs.items()
    }
    return hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()


def read_manifest(directory: Path) -> Manifest:
    path = directory / MANIFEST_FILENAME
    if not path.is_file():
        raise UserError(
            f"{directory} is not a dataset: it has no {MANIFEST_FILENAME}. Create one with `mtcorpus build`."
        )
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] == "mtcorpus-dataset" and fields["format_version"] > FORMAT_VERSION:
            raise UserError(f"{directory} was written by a newer mtcorpus. Upgrade to read it.")
        return Manifest.model_validate(fields)
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"{path} is damaged, or is not a dataset manifest. Move it and rebuild, or use another directory."
        ) from error

"""A board's `corpora.json`, which lets the site describe corpora without building them."""

import json
from collections.abc import Iterable
from pathlib import Path

from pydantic import Field

from mtbench.corpus import Corpus
from mtbench.leaderboard.files import validate_table
from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import write_text
from mtcorpus.dataset.manifest import Credit, Kind
from mtcorpus.settings import Settings

SUMMARIES_FILE = "corpora.json"
_FORMAT_VERSION = 1


class CorpusSummary(Settings):
    """The fields of a manifest that a corpus page shows. It has no corpus text."""

    name: str
    version: str
    description: str
    licence: str
    citation: str
    source_lang: str
    target_lang: str
    source_sentences: int
    work_count: int
    author_count: int
    engines: dict[str, Kind]
    sources: list[Credit]


class _SummariesFile(Settings):
    format_version: int = _FORMAT_VERSION
    #: By content hash.
    corpora: dict[str, CorpusSummary] = Field(default_factory=dict)


def read_corpus_summaries(board: Path) -> dict[str, CorpusSummary]:
    """Return the summaries by content hash. A board of format version 1 has none."""
    if not (path := board / SUMMARIES_FILE).is_file():
        return {}
    try:
        return validate_table(json.loads(path.read_bytes()), _SummariesFile, path, _FORMAT_VERSION).corpora
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged. Delete it, and declare the tasks again.") from error


def write_corpus_summaries(board: Path, corpora: Iterable[Corpus], keep_existing: bool = True) -> None:
    """Write the summaries of `corpora` and, if `keep_existing`, those that `board` already has."""
    summaries = read_corpus_summaries(board) if keep_existing else {}
    summaries |= {corpus.content_hash: _summarise_corpus(corpus) for corpus in corpora}
    write_text(board / SUMMARIES_FILE, _SummariesFile(corpora=summaries).model_dump_json(indent=1) + "\n")


def _summarise_corpus(corpus: Corpus) -> CorpusSummary:
    manifest = corpus.manifest
    return CorpusSummary(
        **manifest.model_dump(include=CorpusSummary.model_fields.keys() - {"engines"}),
        work_count=manifest.works.rows,
        author_count=len(manifest.authors),
        engines={label: engine.kind for label, engine in manifest.engines.items()},
    )

"""Write source lines and engine outputs as a dataset directory."""

import hashlib
import json
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtcorpus.builder.build_cache import hash_build_code
from mtcorpus.builder.documents import assign_run_ids, join_documents
from mtcorpus.builder.outputs import (
    BATCH_LINES,
    CleanedOutputs,
    EngineOutputs,
    clean_outputs,
    split_source_lines,
)
from mtcorpus.builder.pivots import PivotOutputs, write_pivots
from mtcorpus.builder.recorded_outputs import RecordedOutputs
from mtcorpus.builder.source_lines import SourceLines
from mtcorpus.builder.statistics import AgreementCounter, SizeStatistics
from mtcorpus.common.console import track_progress
from mtcorpus.common.errors import UserError
from mtcorpus.common.paths import MANIFEST_FILENAME, write_text
from mtcorpus.dataset.card import render_card
from mtcorpus.dataset.hashing import hash_json
from mtcorpus.dataset.manifest import (
    CARD_FILENAME,
    SIZES,
    SOURCE_LABEL,
    DataFile,
    Drops,
    EngineRecord,
    Manifest,
    hash_configs,
)
from mtcorpus.dataset.parquet import ConfigWriter, make_data_path
from mtcorpus.text.languages import Pair


@dataclass(frozen=True)
class BuildInputs:
    """All inputs of a dataset. The dictionaries hold manifest fields, with engines keyed by label."""

    metadata: dict[str, Any]
    source_credits: list[Any]
    engine_descriptions: dict[str, dict[str, Any]]
    #: For each live engine, the source language of each hop.
    route_languages: dict[str, list[str]]
    lines: SourceLines
    outputs: dict[str, EngineOutputs]
    #: Shares `outputs`, and adds those that can only be aligned after the live engines have run.
    recorded: RecordedOutputs
    is_draft: bool
    pivots: list[PivotOutputs] = field(default_factory=list)

    def compute_hash(self) -> str:
        description = [self.metadata, self.source_credits, list(self.engine_descriptions.items())]
        outputs = [(outputs.hash, outputs.model_versions) for outputs in self.outputs.values()]
        content = [
            _format_works(self.lines),
            self.lines.compute_hash(),
            outputs,
            [pivot.outputs.hash for pivot in self.pivots],
            self.recorded.hash_running_texts(),
        ]
        return hash_json([hash_build_code(), self.is_draft, *description, *content])


class _SizeWriter(ConfigWriter):
    """Writes the `sentences-N` config of one document size."""

    def __init__(self, directory: Path, lines: SourceLines, size: int) -> None:
        super().__init__(directory, f"sentences-{size}")
        self.size, self.statistics = size, SizeStatistics()
        self._lines, self._run_ids = lines, assign_run_ids(lines, size)
        #: A size above 1 is published only if every engine has documents in both `train` and `test`.
        self.is_usable = True

    def add_engine(self, label: str, engine_index: int, sentences: pa.Table) -> None:
        splits = set()
        for documents in join_documents(sentences, self._run_ids, self.size):
            group_columns = self._lines.get_group_columns(documents["line"].to_numpy())
            splits.update(pc.unique(group_columns["split"]).to_pylist())
            indices = pa.array(np.arange(len(documents)) + self.statistics.document_counts[label])
            columns = {
                "id": pc.binary_join_element_wise(label, str(self.size), indices.cast(pa.string()), ":"),
                "text": documents["text"],
                "engine": np.full(len(documents), engine_index),
                "source_id": documents["line"],
            }
            self.write_rows(pa.table(columns | _get_columns(group_columns)))
            self.statistics.add_documents(label, documents["text"])
        self.is_usable &= self.size == 1 or {"train", "test"} <= splits


def write_dataset(inputs: BuildInputs, directory: Path) -> None:
    """Write a dataset to the empty `directory`, one engine at a time to bound memory."""
    lines, descriptions = inputs.lines, inputs.engine_descriptions
    (directory / "data").mkdir(parents=True)
    engines, complete_masks = {}, {}
    with ExitStack() as exit_stack:
        writers = [exit_stack.enter_context(_SizeWriter(directory, lines, size)) for size in SIZES]
        for engine_index, label in enumerate(track_progress(descriptions, "Writing", len(descriptions))):
            cleaned = _clean_engine_outputs(inputs, label)
            for writer in writers:
                writer.add_engine(label, engine_index, cleaned.sentences)
            fields = descriptions[label] | {"model_versions": inputs.outputs[label].model_versions}
            engines[label] = EngineRecord(**fields, dropped=cleaned.dropped)
            complete_masks[label] = cleaned.is_complete
            del cleaned  # Release the sentences before loading those of the next engine.
        writers = [writer for writer in writers if writer.is_usable]
        configs = {writer.config: writer.finalise_files() for writer in writers}
    configs["parallel"], agreement = _write_parallel(inputs, complete_masks, directory)

    manifest = Manifest(
        **inputs.metadata,
        draft=inputs.is_draft,
        content_hash=hash_configs(configs),
        inputs_hash=inputs.compute_hash(),
        sources=inputs.source_credits,
        works=_write_works(lines, directory),
        authors=sorted({work.author for work in lines.works} - {""}),
        source_sentences=len(lines.sources),
        repeated_sentences=lines.duplicate_count,
        engines=engines,
        agreement=agreement.compute_shares(),
        sizes={writer.size: writer.statistics.to_record() for writer in writers},
        configs=configs,
        pivots=write_pivots(inputs.pivots, lines, directory),
    )
    write_text(directory / CARD_FILENAME, render_card(manifest, directory))
    write_text(directory / MANIFEST_FILENAME, manifest.model_dump_json(indent=2) + "\n")


def _clean_engine_outputs(inputs: BuildInputs, label: str) -> CleanedOutputs:
    pair = Pair(inputs.metadata["source_lang"], inputs.metadata["target_lang"])
    if label == SOURCE_LABEL:
        return split_source_lines(inputs.lines.sources, pair.source)
    route_languages = inputs.route_languages.get(label, [])
    cleaned = clean_outputs(inputs.outputs[label], inputs.lines.sources, pair, route_languages)
    # The outputs that remain are those too short for their language to be detected.
    if cleaned.dropped.get("wrong-language", Drops()).count > len(cleaned.sentences):
        raise UserError(
            f"Most outputs of engine '{label}' are not in '{pair.target}', such as "
            f"{cleaned.dropped['wrong-language'].examples[0].output!r}. Check the engine and target_lang."
        )
    if not len(cleaned.sentences):
        reason, drops = max(cleaned.dropped.items(), key=lambda item: item[1].count)
        raise UserError(
            f"All outputs of engine '{label}' were dropped, most as {reason}, such as "
            f"{drops.examples[0].output!r}. Check the engine, source_lang and target_lang."
        )
    return cleaned


def _write_parallel(
    inputs: BuildInputs, complete_masks: dict[str, pa.Array], directory: Path
) -> tuple[dict[str, DataFile], AgreementCounter]:
    agreement = AgreementCounter(complete_masks)
    batch_iterators = [inputs.outputs[label].iter_batches() for label in complete_masks]
    with ConfigWriter(directory, "parallel") as writer:
        for batch_index, batches in enumerate(zip(*batch_iterators, strict=True)):
            rows = slice(batch_index * BATCH_LINES, (batch_index + 1) * BATCH_LINES)
            outputs = {
                label: pc.if_else(is_complete[rows], batch["text"], None)
                for (label, is_complete), batch in zip(complete_masks.items(), batches, strict=True)
            }
            # The engine SOURCE_LABEL has no column of its own: `source` is its text.
            source_columns = _get_columns(inputs.lines.to_table(rows))
            writer.write_rows(pa.table(source_columns | outputs | source_columns))
            agreement.add_outputs(outputs)
        return writer.finalise_files(), agreement


def _get_columns(table: pa.Table) -> dict[str, pa.ChunkedArray]:
    return dict(zip(table.column_names, table.columns, strict=True))


def _format_works(lines: SourceLines) -> str:
    records = (
        {"work": work.id, "title": work.title, "author": work.author, "credits": dict(work.credits)}
        for work in lines.works
    )
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _write_works(lines: SourceLines, directory: Path) -> DataFile:
    json_lines = _format_works(lines)
    sha256 = hashlib.sha256(json_lines.encode()).hexdigest()
    file = DataFile(path=make_data_path("works", sha256, ".jsonl"), rows=len(lines.works), sha256=sha256)
    write_text(directory / file.path, json_lines)
    return file

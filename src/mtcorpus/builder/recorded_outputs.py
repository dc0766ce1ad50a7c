"""Read the outputs of recorded engines, and align those that are not line-aligned."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from mtcorpus.builder.alignment.line_check import describe_misalignment, find_relative_shift
from mtcorpus.builder.outputs import EngineOutputs
from mtcorpus.builder.source_lines import SourceLines, build_source_lines, limit_sentences
from mtcorpus.common.console import print_note
from mtcorpus.dataset.hashing import hash_json
from mtcorpus.engines.base import Translation
from mtcorpus.engines.recorded import Recorded
from mtcorpus.formats.document import Work
from mtcorpus.formats.location import check_line_count, has_line_count
from mtcorpus.formats.registry import parse_document
from mtcorpus.formats.segments import read_segments
from mtcorpus.text.normalise import normalise_text

_COMPARED_LINES = 2000


class RunningText(NamedTuple):
    label: str
    #: The translated sentences, as indices among those of all works.
    sentence_indices: Sequence[int]
    text: str


class RecordedOutputs:
    """The source lines of a build, and the outputs of its recorded engines.

    Attributes:
        lines: The source lines. Aligning without a guide can merge them.
        outputs: The outputs by label. Those with running text are missing until `align_texts` is called.
    """

    def __init__(
        self, engines: Mapping[str, Recorded], works: Sequence[Work], lang: str, limit: int | None
    ) -> None:
        self._works, self._lang, self._limit = works, lang, limit
        self._sentences = [sentence for work in works for sentence in work.sentences]
        self._running_texts: list[RunningText] = []
        self._partial_outputs: dict[str, list[str | None]] = {}
        self.lines = self._build_lines(works)
        self.outputs: dict[str, EngineOutputs] = {}
        first_sample: tuple[str, list[str | None]] | None = None
        for label, engine in engines.items():
            texts = self._read_engine(label, engine)
            if any(running_text.label == label for running_text in self._running_texts):
                self._partial_outputs[label] = texts
            else:
                self.outputs[label] = self._select_outputs(texts)
                if not engine.aligned and any(self._sentences):
                    first_sample = first_sample or (label, texts[:_COMPARED_LINES])
                    _report_relative_shift(*first_sample, label, texts[:_COMPARED_LINES])

    def hash_running_texts(self) -> str:
        """Hash the inputs that are not in `outputs` yet."""
        texts = [(label, list(indices), text) for label, indices, text in self._running_texts]
        return hash_json([texts, self._partial_outputs])

    def align_texts(self, live_outputs: Iterable[EngineOutputs] = ()) -> None:
        """Align the running texts, guided by the line-aligned outputs and by `live_outputs`."""
        if not self._running_texts:
            return
        from mtcorpus.builder.alignment.units import UnitAligner  # Imports numba, which is slow.

        texts = {label: self._expand_outputs(outputs) for label, outputs in self.outputs.items()}
        guides = list(map(self._expand_outputs, live_outputs))
        aligner = UnitAligner(self._works, texts | self._partial_outputs, guides)
        aligner.align_texts(self._running_texts)
        if is_merged := not all(aligner.is_unit_start):
            self.lines = self._build_lines(list(aligner.merge_works()))
            print_note(
                f"Without a line-aligned translation, {len(self._sentences):,} source sentences are merged "
                f"into {sum(aligner.is_unit_start):,} rows whose boundaries are reliable."
            )
        for label, outputs in aligner.outputs.items():
            if is_merged or label in self._partial_outputs:
                unit_outputs = list(compress(outputs, aligner.is_unit_start))
                self.outputs[label] = self._select_outputs(unit_outputs, aligner.unmatched_passages[label])
        self._running_texts, self._partial_outputs = [], {}

    def _read_engine(self, label: str, engine: Recorded) -> list[str | None]:
        """Return the engine's line-aligned translation of each sentence, and collect its running texts."""
        if engine.aligned or not engine.path_or_url:
            return [*engine.read_outputs(label, self._works, self._lang)]
        outputs: list[str | None] = [""] * len(self._sentences)
        for name, path, indices in engine.list_files(self._works):
            lines = read_segments(path, self._lang, engine.encoding)[engine.skip :]
            sources = [self._sentences[index] for index in indices]
            if not any(sources):
                check_line_count(lines, len(sources), name, "the source", engine.skip)
            if engine.aligned is None and has_line_count(lines, len(sources)):
                if not (reason := describe_misalignment(sources, lines[: len(sources)])):
                    for index, line in zip(indices, lines, strict=False):
                        outputs[index] = line
                    continue
                print_note(f"{name} has the line count of the source, but {reason}. It is realigned.")
            text = "\n".join(lines) if engine.skip else parse_document(path, self._lang, engine.encoding).text
            self._running_texts.append(RunningText(label, indices, text))
        if engine.aligned is None and (count := sum(text.label == label for text in self._running_texts)):
            print_note(f"'{label}' is not line-aligned in {count} file(s), which are aligned automatically.")
        return outputs

    def _build_lines(self, works: Sequence[Work]) -> SourceLines:
        return build_source_lines([work for work in limit_sentences(works, self._limit) if work.sentences])

    def _select_outputs(
        self, texts: Sequence[str | None], unmatched_passages: Sequence[str] = ()
    ) -> EngineOutputs:
        selected = (texts[index] for index in self.lines.sentence_indices.tolist())
        return EngineOutputs(
            (None if text is None else Translation(text) for text in selected), unmatched_passages
        )

    def _expand_outputs(self, outputs: EngineOutputs) -> list[str | None]:
        """Return the output for each sentence of the works, including the duplicates that `lines` omits."""
        texts = [text for batch in outputs.iter_batches() for text in batch["text"].to_pylist()]
        text_by_source = dict(zip(self.lines.sources, texts, strict=True))
        expanded = [text_by_source.get(normalise_text(sentence), "") for sentence in self._sentences]
        for index, text in zip(self.lines.sentence_indices.tolist(), texts, strict=True):
            expanded[index] = text
        return expanded


def _report_relative_shift(
    first_label: str, first_texts: list[str | None], label: str, texts: list[str | None]
) -> None:
    if label != first_label and (index := find_relative_shift(texts, first_texts)) is not None:
        print_note(
            f"'{label}' and '{first_label}' are one line apart near source line {index + 1:,}. "
            "Correct the shifted one, or have its file realigned with `aligned = false` in a recipe."
        )

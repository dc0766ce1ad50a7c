"""The target side of a dataset: an engine's outputs, before and after filtering."""

import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from tempfile import SpooledTemporaryFile

import pyarrow as pa

from mtcorpus.builder.filters import UntranslatedFilter, is_looping
from mtcorpus.builder.spoiled_outputs import find_spoiled_outputs
from mtcorpus.common.paths import get_cache_directory
from mtcorpus.dataset.hashing import RowHash, hash_json
from mtcorpus.dataset.manifest import Drops, Example
from mtcorpus.engines.base import Translation
from mtcorpus.text.languages import Pair
from mtcorpus.text.normalise import normalise_text
from mtcorpus.text.sentences import split_sentences

MAX_EXAMPLES_PER_REASON = 3
MAX_EXAMPLE_CHARACTERS = 160
# Python strings take three times the memory of Arrow's, so lines are converted in batches.
BATCH_LINES = 20_000

_SPOOL_BYTES = 16 * 2**20
_OUTPUT_SCHEMA = pa.schema({"text": pa.string(), "problem": pa.string()})
_SENTENCE_SCHEMA = pa.schema({"line": pa.int64(), "text": pa.string()})


class EngineOutputs:
    """One engine's normalised outputs. They spill to disk, so that memory is constant in the engine count."""

    def __init__(
        self, translations: Iterable[Translation | None], unmatched_passages: Sequence[str] = ()
    ) -> None:
        """A translation is None if alignment found none. `unmatched_passages` match no line."""
        get_cache_directory().mkdir(parents=True, exist_ok=True)
        self._spool = SpooledTemporaryFile(_SPOOL_BYTES, dir=str(get_cache_directory()))  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        digest, versions, iterator = RowHash(), set[str](), iter(translations)
        with pa.ipc.new_stream(self._spool, _OUTPUT_SCHEMA) as stream:
            while batch := list(islice(iterator, BATCH_LINES)):
                texts = [normalise_text(translation.text) if translation else "" for translation in batch]
                problems = [translation.problem if translation else "unaligned" for translation in batch]
                stream.write_table(table := pa.table([texts, problems], schema=_OUTPUT_SCHEMA))
                digest.update(table)
                versions.update(
                    translation.model_version
                    for translation in batch
                    if translation and not translation.problem
                )
        self.unmatched_passages = unmatched_passages
        self.hash = hash_json([digest.hexdigest(), unmatched_passages])
        self.model_versions = sorted(versions - {""})
        #: Texts by line index, which `iter_batches` yields in place of the engine's.
        self.repairs: dict[int, str] = {}

    def iter_batches(self) -> Iterator[pa.RecordBatch]:
        """Yield batches of BATCH_LINES rows with the columns `text` and `problem`."""
        self._spool.seek(0)
        for batch_index, batch in enumerate(pa.ipc.open_stream(self._spool)):
            if not self.repairs:
                yield batch
                continue
            lines = enumerate(batch["text"].to_pylist(), batch_index * BATCH_LINES)
            texts = [self.repairs.get(line, text) for line, text in lines]
            yield pa.record_batch([texts, batch["problem"]], schema=_OUTPUT_SCHEMA)


@dataclass(frozen=True)
class CleanedOutputs:
    #: The `text` of each sentence that passed the filters, and the index of its source `line`.
    sentences: pa.Table
    #: For each line, whether its entire output passed the filters.
    is_complete: pa.Array
    dropped: dict[str, Drops]


def clean_outputs(
    outputs: EngineOutputs, sources: Sequence[str], pair: Pair, via: list[str]
) -> CleanedOutputs:
    """Repair `outputs` in place, split them into sentences, filter those, and count the drops by reason."""
    spoiled = find_spoiled_outputs((batch["text"] for batch in outputs.iter_batches()), sources, pair.target)
    outputs.repairs |= spoiled.repairs
    is_untranslated = UntranslatedFilter(pair, via)
    dropped: defaultdict[str, Drops] = defaultdict(Drops)
    is_complete = [True] * len(sources)

    def record_drop(reason: str, line: int, output: str) -> None:
        is_complete[line] = False
        drops = dropped[reason]
        drops.count += 1
        if len(drops.examples) < MAX_EXAMPLES_PER_REASON:
            drops.examples.append(
                Example(source=_truncate_text(sources[line]), output=_truncate_text(output))
            )

    batches = []
    for batch_index, batch in enumerate(outputs.iter_batches()):
        lines, sentences = [], []
        rows = zip(batch["text"].to_pylist(), batch["problem"].to_pylist(), strict=True)
        for line, (output, problem) in enumerate(rows, batch_index * BATCH_LINES):
            source = sources[line]
            # Looping outputs are usually truncated too, and `looping` is the more specific reason.
            if is_looping(output, source):
                record_drop("looping", line, output)
            elif problem or line in spoiled.problems or not output:
                record_drop(problem or spoiled.problems.get(line, "empty"), line, output)
            else:
                for sentence in split_sentences(output, pair.target):
                    if is_untranslated(sentence, source):
                        record_drop("untranslated", line, sentence)
                    elif line in spoiled.languages:
                        record_drop("wrong-language", line, sentence)
                    else:
                        lines.append(line)
                        sentences.append(sentence)
        batches.append(pa.record_batch([lines, sentences], schema=_SENTENCE_SCHEMA))
    if unmatched := split_sentences("\n".join(outputs.unmatched_passages), pair.target):
        examples = [
            Example(source="", output=_truncate_text(text)) for text in unmatched[:MAX_EXAMPLES_PER_REASON]
        ]
        dropped["unmatched"] = Drops(count=len(unmatched), examples=examples)
    table = pa.Table.from_batches(batches, _SENTENCE_SCHEMA).combine_chunks()
    return CleanedOutputs(table, pa.array(is_complete), dict(sorted(dropped.items())))


def split_source_lines(sources: Sequence[str], lang: str) -> CleanedOutputs:
    """Split untranslated `sources` into sentences. No filter applies, because no engine wrote them."""
    rows = [(line, sentence) for line, text in enumerate(sources) for sentence in split_sentences(text, lang)]
    table = pa.table([list(column) for column in zip(*rows, strict=True)], schema=_SENTENCE_SCHEMA)
    return CleanedOutputs(table, pa.array([True] * len(sources)), {})


def _truncate_text(text: str) -> str:
    return text if len(text) <= MAX_EXAMPLE_CHARACTERS else text[:MAX_EXAMPLE_CHARACTERS] + "…"

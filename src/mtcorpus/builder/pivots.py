"""The `pivots` config: the outputs of chain hops, except the translations that `parallel` contains."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtcorpus.builder.outputs import EngineOutputs, clean_outputs
from mtcorpus.builder.source_lines import SourceLines
from mtcorpus.dataset.manifest import DataFile
from mtcorpus.dataset.parquet import ConfigWriter
from mtcorpus.engines.base import Engine
from mtcorpus.engines.chain import Chain, Hop
from mtcorpus.text.languages import Pair
from mtcorpus.translation.run import read_stored_translations


@dataclass(frozen=True)
class PivotOutputs:
    """The outputs of one hop. `languages` are those of the source and of every hop up to this one."""

    label: str
    languages: list[str]
    outputs: EngineOutputs


def is_pivot_only(engine: object, pair: Pair) -> bool:
    """Return True for a chain that does not end in `pair.target`. Its language would identify it."""
    return isinstance(engine, Engine) and engine.get_route(pair)[-1][1].target != pair.target


def read_pivots(engines: Mapping[str, Engine], sources: Sequence[str], pair: Pair) -> Iterator[PivotOutputs]:
    """Read from the store the outputs of each hop of `engines`, except a last hop into `pair.target`."""
    for label, engine in engines.items():
        hops = [Hop(hop_engine, hop_pair.target) for hop_engine, hop_pair in engine.get_route(pair)]
        for hop_count in range(1, len(hops) + is_pivot_only(engine, pair)):
            languages = [pair.source, *(hop.to for hop in hops[:hop_count])]
            prefix = Chain.model_construct(hops=hops[:hop_count])
            translations = read_stored_translations(prefix, sources, Pair(pair.source, languages[-1]))
            yield PivotOutputs(label, languages, EngineOutputs(translations))


def write_pivots(pivots: Sequence[PivotOutputs], lines: SourceLines, directory: Path) -> dict[str, DataFile]:
    """Write one row per hop and source line, with a null text where the filters drop any of the output."""
    with ConfigWriter(directory, "pivots") as writer:
        for pivot in pivots:
            *route_languages, lang = pivot.languages
            pair, start = Pair(route_languages[0], lang), 0
            is_complete = clean_outputs(pivot.outputs, lines.sources, pair, route_languages).is_complete
            for batch in pivot.outputs.iter_batches():
                indices = np.arange(start, start + len(batch))
                group_columns = lines.get_group_columns(indices)
                columns = {
                    "source_id": indices,
                    "engine": pa.repeat(pivot.label, len(batch)),
                    "hop": np.full(len(batch), len(route_languages), np.int64),
                    "lang": pa.repeat(lang, len(batch)),
                    "text": pc.if_else(is_complete.take(indices), batch["text"], None),
                }
                writer.write_rows(pa.table(columns | {key: group_columns[key] for key in ("fold", "split")}))
                start += len(batch)
        return writer.finalise_files()

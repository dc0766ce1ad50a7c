"""Read the outputs of live engines from the store into a build's inputs."""

from collections.abc import Mapping, Sequence

from mtcorpus.builder.outputs import EngineOutputs
from mtcorpus.builder.passage_outputs import align_passages
from mtcorpus.builder.pivots import read_pivots
from mtcorpus.builder.writer import BuildInputs
from mtcorpus.engines.base import Engine
from mtcorpus.text.languages import Pair
from mtcorpus.translation.passages import Passage
from mtcorpus.translation.run import read_stored_translations


def add_live_outputs(
    inputs: BuildInputs, engines: Mapping[str, Engine], passages: Mapping[str, Sequence[Passage]], pair: Pair
) -> None:
    """Add the outputs and pivot texts of `engines` to `inputs`, and align the running texts to them."""
    sources = inputs.lines.sources
    labels = [label for label in engines if label in inputs.engine_descriptions]
    for label in labels:
        if label not in passages:
            inputs.outputs[label] = EngineOutputs(read_stored_translations(engines[label], sources, pair))
    guides = list(inputs.outputs.values())
    for label, engine_passages in passages.items():
        texts = [passage.text for passage in engine_passages]
        translations = read_stored_translations(engines[label], texts, pair)
        inputs.outputs[label] = align_passages(engine_passages, translations, inputs.lines, guides)
    inputs.pivots.extend(read_pivots(engines, sources, pair))
    inputs.recorded.align_texts(inputs.outputs[label] for label in labels)

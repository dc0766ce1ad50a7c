"""Find a chat model's artifacts and wrong-language text in one engine's outputs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import langcodes
import pyarrow as pa
import pyarrow.compute as pc

from mtcorpus.builder.wrong_language import find_wrong_language_lines
from mtcorpus.text.chat_artifacts import (
    CANDIDATE_PATTERN,
    is_commentary,
    is_refusal,
    strip_control_tokens,
    strip_preamble,
)
from mtcorpus.text.languages import get_language_name


@dataclass
class SpoiledOutputs:
    """Findings by line index."""

    #: The output without its control tokens and preamble.
    repairs: dict[int, str] = field(default_factory=dict)
    #: `refused` or `commentary`.
    problems: dict[int, str] = field(default_factory=dict)
    #: The detected language, where it is not the target language.
    languages: dict[int, str] = field(default_factory=dict)


def find_spoiled_outputs(batches: Iterable[pa.Array], sources: Sequence[str], lang: str) -> SpoiledOutputs:
    """Inspect `batches`, which contain one output in language `lang` per line of `sources`."""
    spoiled = SpoiledOutputs()
    language_names = {get_language_name(lang).casefold(), langcodes.Language.get(lang).autonym().casefold()}
    offset = 0

    def repair_batch(batch: pa.Array) -> list[str]:
        nonlocal offset
        outputs: list[str] = batch.to_pylist()
        # RE2 rejects 96% of outputs, at a small fraction of the cost of the patterns in `re`.
        is_candidate = pc.match_substring_regex(batch, CANDIDATE_PATTERN, ignore_case=True)
        for index in pc.indices_nonzero(is_candidate).to_pylist():
            line = offset + index
            source = sources[line]
            output = strip_preamble(strip_control_tokens(outputs[index], source), source, language_names)
            if is_refusal(output, source):
                spoiled.problems[line] = "refused"
            elif is_commentary(output, source):
                spoiled.problems[line] = "commentary"
            elif output != outputs[index]:
                spoiled.repairs[line] = outputs[index] = " ".join(output.split())
        offset += len(batch)
        return outputs

    spoiled.languages = find_wrong_language_lines(map(repair_batch, batches), sources, lang)
    return spoiled

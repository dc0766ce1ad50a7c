"""Per-engine and per-sentence results. Dataclass field names are keys of the JSON output."""

from dataclasses import dataclass
from itertools import pairwise
from math import log
from typing import Literal

EditLevel = Literal["raw", "light", "heavy"]

#: Minimum log-likelihood ratio of post-edited to independent for reporting a sentence as a passage.
MIN_PASSAGE_WEIGHT = log(5)
MAX_RAW_EDIT_RATE = 0.02
MAX_LIGHT_EDIT_RATE = 0.2


def classify_edit_rate(edit_rate: float, max_raw_rate: float = MAX_RAW_EDIT_RATE) -> EditLevel:
    return "raw" if edit_rate <= max_raw_rate else "light" if edit_rate <= MAX_LIGHT_EDIT_RATE else "heavy"


@dataclass(frozen=True)
class EngineEvidence:
    """The evidence that the translation was derived from a particular engine."""

    engine: str
    #: Number of phrases unique to this engine, and how many of them occur in the translation.
    own_phrases: int
    used_phrases: int
    #: The median `match_rate` of the engine's rivals, or 0 without rivals. A named engine exceeds it.
    usual_share: float
    #: The margin over the decision threshold: the engine is named if it is positive. Not a probability.
    weight: float
    is_named: bool
    #: False if the output is too short, unrelated to the translation, or without unique phrases.
    is_testable: bool
    #: Labels of the engines whose output is a near-duplicate of this engine's.
    alike: list[str]
    #: The fraction of the translation's sentences that have the same words as their counterpart.
    identical_share: float
    #: Word insertions, deletions and substitutions, per word of the longer of each pair of sentences.
    edit_rate: float
    #: The number of distinct other engines that the phrases were compared with.
    rival_count: int

    @property
    def match_rate(self) -> float:
        return self.used_phrases / max(self.own_phrases, 1)


@dataclass(frozen=True)
class Passage:
    """A sentence of the translation, beside its counterpart in an engine's output."""

    engine: str
    #: The 1-based row in the corpus, segment in a bilingual file, or sentence in another file.
    segment: int
    text: str
    #: The (start, end) character ranges of the engine's unique phrases in `text`.
    marks: list[tuple[int, int]]
    engine_text: str
    source: str
    #: Log-likelihood ratio of post-edited to independent. It ranks the sentences.
    weight: float
    edit_rate: float
    #: `raw` only if the words are identical.
    edit_level: EditLevel

    def split_at_marks(self) -> list[tuple[str, bool]]:
        """Split `text` at the boundaries of `marks` into (substring, is_marked) pairs."""
        edges = [0, *(edge for mark in self.marks for edge in mark), len(self.text)]
        return [(self.text[start:end], index % 2 == 1) for index, (start, end) in enumerate(pairwise(edges))]

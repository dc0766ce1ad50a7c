"""Model metadata. The dataclass field names are keys of `model.json`."""

import math
from dataclasses import dataclass, field
from typing import Literal

from mtbench.identify.distinctive_phrases import DistinctivePhrase
from mtbench.identify.open_set import OpenSetStatistics
from mtbench.identify.reliability import ReliabilityStats, format_percent

RELIABILITY_COLUMNS = (
    "Sentences",
    "Passages",
    "Nearest is right",
    "Gets a verdict",
    "Wrong verdicts",
    "With --closed-set",
    "Wrong verdicts",
)


@dataclass(frozen=True)
class TrainingCorpusInfo:
    """The training corpus, and the kind of label that the model predicts."""

    corpus: str
    version: str
    content_hash: str
    source_lang: str
    lang: str
    label: Literal["engine", "author"]
    #: By engine, its origin and model versions as the corpus records them.
    engine_versions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelMetadata:
    """Everything that a model stores besides its weights and calibration. Defaults are those of version 1."""

    origin: TrainingCorpusInfo
    #: The training sentence count per label, in the column order of the weights.
    sentences: dict[str, int]
    #: Ordered by passage size.
    records: list[ReliabilityStats]
    habits: list[DistinctivePhrase]
    #: Whether the weights were trained on the output of `split_segments`.
    is_typography_blind: bool = False
    #: The language detector's tag for the training text, or "" for `origin.lang`.
    detected_lang: str = ""
    #: None if the corpus is too small to estimate them.
    open_set: OpenSetStatistics | None = None

    @property
    def labels(self) -> list[str]:
        return list(self.sentences)

    def get_phrases(self, label: str) -> list[DistinctivePhrase]:
        return [phrase for phrase in self.habits if phrase.label == label]

    def format_reliability_rows(self) -> list[tuple[str, ...]]:
        """Return rows for `RELIABILITY_COLUMNS`, one per sentence count (the last of ties)."""

        def format_verdicts(count: float, wrong_count: float, passage_count: float) -> tuple[str, str]:
            if not self.is_typography_blind:
                return "-", "-"
            return format_percent(
                count / passage_count
            ), f"{math.ceil(wrong_count):,} of {math.ceil(count):,}"

        return [
            (
                str(stats.sentences),
                f"{stats.passages:,.0f}",
                format_percent(stats.right / stats.passages),
                *format_verdicts(stats.verdicts, stats.wrong_verdicts, stats.passages),
                *format_verdicts(stats.closed_set_verdicts, stats.closed_set_wrong_verdicts, stats.passages),
            )
            for stats in {stats.sentences: stats for stats in self.records}.values()
        ]

    @property
    def retraining_advice(self) -> str:
        """Why the model gives no verdict on text of unknown origin, and the remedy; "" if it gives them."""
        if self.open_set:
            return ""
        if self.is_typography_blind:
            return (
                "The model's corpus is too small for a safe verdict, so it only ranks. "
                f"Retrain it on several hundred sentences or more for each {self.origin.label}."
            )
        return (
            "The model has format version 1, without the statistics for a safe verdict, so it only ranks. "
            f"Retrain it: mtbench train {self.origin.corpus} --out MODEL"
        )

    @property
    def caution(self) -> str:
        origin = self.origin
        return (
            f"The model knows {len(self.sentences)} {origin.label}s, from {origin.corpus} "
            f"({origin.source_lang} into {origin.lang}). A close relative of one of them can get its name: "
            "a verdict is a lead, not proof."
        )

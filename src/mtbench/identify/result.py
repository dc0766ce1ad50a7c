"""The results of identification."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from mtbench.identify.decision import Reason
from mtbench.identify.distinctive_phrases import DistinctivePhrase
from mtbench.identify.metadata import ModelMetadata
from mtbench.identify.reliability import ReliabilityStats, format_percent, get_error_rates
from mtbench.text.sequences import Array

_SUMMARIES = {
    "too-short": "too short",
    "other-language": "not in the model's language",
    "uncalibrated": "the model needs retraining",
    "overlap": "it overlaps the training corpus",
    "unsure": "no {label} stands out",
    "unlike": "not close enough to any known {label}",
    "mixed": "its parts differ",
}
_EXPLANATIONS = {
    "too-short": "The text has under about 45 words, not counting repeated sentences. Give a page or more.",
    "other-language": "The model reads only '{lang}', and the text is in another language.",
    "overlap": "The text shares much of its wording with the training corpus, as another translation of the "
    "same source would. That inflates the scores of every {label}. With the source, use `mtbench audit`.",
    "unsure": "The text fits two or more of the known {label}s about equally. More text may separate them.",
    "unlike": "One {label} ranks first, but human text and unknown {label}s also come this close to it. "
    "The ranking is no evidence that it made the text.",
    "mixed": "Different {label}s rank first in different parts of the text, so each part has its own result. "
    "A change of topic or genre can have the same effect.",
}


@dataclass(frozen=True)
class Finding:
    """The result for the sentences `start` to `end` (zero-based, exclusive) of a text."""

    start: int
    end: int
    verdict: str | None
    #: The reason for abstaining, if `verdict` is None.
    reason: Reason | None
    #: In descending order, assuming that one of the model's labels produced the text.
    probabilities: dict[str, float]
    #: Whether the caller asserted that assumption.
    closed_set: bool
    #: The sentence count of every distinctive phrase in the text, the strongest first.
    evidence: dict[DistinctivePhrase, int] = field(repr=False)
    #: Performance on held-out passages of this size.
    stats: ReliabilityStats = field(repr=False)
    metadata: ModelMetadata = field(repr=False)

    @property
    def leader(self) -> str:
        """The most probable label, even if there is no verdict."""
        return next(iter(self.probabilities))

    @property
    def has_ranking(self) -> bool:
        """Whether the order of `probabilities` describes the text."""
        return self.reason not in ("other-language", "mixed") and self.end > self.start

    @property
    def answer(self) -> str:
        """The verdict or the abstention reason, as one line of text."""
        if self.reason:
            return f"no verdict: {_SUMMARIES[self.reason].format(label=self.metadata.origin.label)}"
        probability = format_percent(self.probabilities[self.leader])
        return f"{self.leader} ({probability}, closed set)" if self.closed_set else self.leader

    @property
    def explanation(self) -> str:
        """What the verdict means, or why there is none."""
        origin = self.metadata.origin
        if self.reason == "uncalibrated":
            return self.metadata.retraining_advice
        if self.reason:
            return _EXPLANATIONS[self.reason].format(label=origin.label, lang=origin.lang)
        if self.closed_set:
            return (
                f"If one of the model's {origin.label}s made the text, it was most probably {self.leader}. "
                "That assumption was not tested: text of any other origin often gets such a verdict too."
            )
        return (
            f"The wording matches that of {self.leader} in {origin.corpus}, more closely than text of other "
            "origins normally does. It does not show whether anyone edited the text."
        )

    @property
    def reliability(self) -> str:
        """The measured error rates at this text length; "" if the model has none."""
        stats = self.stats
        if self.closed_set and stats.closed_set_verdicts:
            return (
                f"On held-out passages of about this length by the known {self.metadata.origin.label}s, "
                f"{math.ceil(stats.closed_set_wrong_verdicts):,} of {math.ceil(stats.closed_set_verdicts):,} "
                "closed-set verdicts were wrong."
            )
        if self.closed_set or not self.metadata.open_set:
            return ""
        rates = get_error_rates(self.end - self.start)
        return (
            f"In tests of engine models on {rates.sentences:,}-sentence texts of unknown origin, "
            f"a wrong verdict went to {rates.human[0]:.1%} of human texts "
            f"(worst model: {rates.human[1]:.1%}), "
            f"{rates.unknown_engine[0]:.1%} of unknown engines' texts ({rates.unknown_engine[1]:.1%}) and "
            f"{rates.other_source_language[0]:.1%} of texts from another source language "
            f"({rates.other_source_language[1]:.1%}). Variants of a known engine, such as the same model "
            f"with MBR decoding, are counted apart: {rates.variant[0]:.1%} of their texts got a wrong "
            f"verdict ({rates.variant[1]:.1%})."
        )

    def phrases(self, label: str, most: int = 10) -> list[DistinctivePhrase]:
        """Return at most `most` distinctive phrases of `label` in the text, the strongest first."""
        return [phrase for phrase in self.evidence if phrase.label == label][:most]

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "reason": self.reason,
            "probabilities": self.probabilities,
            "evidence": {
                label: [phrase.phrase for phrase in phrases]
                for label in self.probabilities
                if (phrases := self.phrases(label))
            },
        }


@dataclass(frozen=True)
class Identification(Finding):
    """The result for a whole text, with its evidence.

    Attributes:
        verdict: The identified label, or None if the model abstains.
        reason: `too-short`, `other-language`, `uncalibrated`, `overlap`, `unsure`, `unlike` or `mixed`; None
            with a verdict.
        probabilities: The probability of every label if one of them made the text, in descending order.
            Otherwise only the order has a meaning.
        file: The name of the text.
        sentences: The normalised sentences.
        parts: The results for runs of sentences with different labels; empty for a single run.
    """

    file: str
    sentences: list[str] = field(repr=False)
    #: The index of the first sentence of every line. Empty if every sentence is a line.
    paragraph_starts: Sequence[int] = field(repr=False)
    #: Sentence-by-label probabilities of single sentences, in the order of `metadata.labels`.
    sentence_probabilities: Array = field(repr=False, compare=False)
    parts: list[Finding]

    def to_json(self) -> dict[str, Any]:
        """Return the object that `mtbench identify --json` prints for this text."""
        stats, has_rates = self.stats, self.metadata.open_set and not self.closed_set
        return {
            "file": self.file,
            **super().to_json(),
            "closed_set": self.closed_set,
            "explanation": self.explanation,
            "sentences": len(self.sentences),
            "error_rates": dict(vars(get_error_rates(len(self.sentences)))) if has_rates else None,
            "measured": {
                "sentences": stats.sentences,
                "accuracy": stats.right / stats.passages,
                "verdicts": stats.closed_set_verdicts if self.closed_set else stats.verdicts,
                "wrong_verdicts": stats.closed_set_wrong_verdicts
                if self.closed_set
                else stats.wrong_verdicts,
            },
            "parts": [{"first": part.start + 1, "last": part.end, **part.to_json()} for part in self.parts],
        }

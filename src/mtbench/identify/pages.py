"""The identification report and the profile page."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from mtbench.identify.distinctive_phrases import make_phrase_pattern
from mtbench.identify.metadata import RELIABILITY_COLUMNS, ModelMetadata
from mtbench.identify.reliability import format_percent
from mtbench.identify.result import Finding, Identification
from mtbench.reports.page import write_page
from mtcorpus.text.languages import get_language_name

_VISIBLE_PHRASE_COUNT = 15
_HUES = (215, 20, 140, 275, 50, 180, 325, 85)
_DIRECTION_SAMPLE_SENTENCES = 20


@dataclass(frozen=True)
class _Sentence:
    #: Substrings. Those with an odd index are distinctive phrases of the part's top label.
    substrings: list[str]
    #: The sentence's probability for that label, scaled from 0 (chance or less) to 1.
    shade: float


@dataclass(frozen=True)
class _Part:
    finding: Finding
    paragraphs: list[list[_Sentence]]
    #: The value of the HTML attribute `dir`.
    direction: str


def write_evidence(path: Path, metadata: ModelMetadata, results: Sequence[Identification]) -> None:
    labels_by_version: dict[str, list[str]] = {}
    for label in metadata.labels:
        labels_by_version.setdefault(metadata.origin.engine_versions.get(label, ""), []).append(label)
    write_page(
        path,
        "evidence.html",
        metadata=metadata,
        hues=_assign_hues(metadata),
        texts=[(result, list(_build_parts(result))) for result in results],
        labels_by_version=labels_by_version,
        date=date.today().isoformat(),
        format_percent=format_percent,
        get_language_name=get_language_name,
    )


def write_profile(path: Path, metadata: ModelMetadata) -> None:
    write_page(
        path,
        "profile.html",
        metadata=metadata,
        hues=_assign_hues(metadata),
        phrases_by_label={label: metadata.get_phrases(label) for label in metadata.labels},
        visible_count=_VISIBLE_PHRASE_COUNT,
        columns=RELIABILITY_COLUMNS,
    )


def _assign_hues(metadata: ModelMetadata) -> dict[str, int]:
    """Map labels to hues. After eight labels, the palette repeats with an offset."""
    return {label: _HUES[index % 8] + 17 * (index // 8) for index, label in enumerate(metadata.labels)}


def _build_parts(result: Identification) -> Iterator[_Part]:
    labels, starts = result.metadata.labels, set(result.paragraph_starts)
    chance = 1 / len(labels)
    for finding in result.parts or [result]:
        # Without a verdict, highlighting one label's evidence would read as an accusation.
        phrases = finding.phrases(finding.leader, len(finding.evidence)) if finding.verdict else []
        phrases.sort(key=lambda phrase: -len(phrase.tokens))
        pattern = re.compile(
            f"({'|'.join(make_phrase_pattern(phrase.tokens) for phrase in phrases) or '(?!)'})"
        )
        probabilities = result.sentence_probabilities[:, labels.index(finding.leader)]
        paragraphs: list[list[_Sentence]] = []
        for row in range(finding.start, finding.end):
            if row in starts or not starts or not paragraphs:
                paragraphs.append([])
            shade = max(0, (probabilities[row] - chance) / (1 - chance)) ** 0.5 if finding.verdict else 0
            paragraphs[-1].append(_Sentence(pattern.split(result.sentences[row]), float(shade)))
        yield _Part(finding, paragraphs, _detect_direction(result.sentences[finding.start : finding.end]))


def _detect_direction(sentences: Sequence[str]) -> str:
    """Return the direction of most letters. `dir="auto"` would follow the first, even of a Latin name."""
    counts = Counter(map(unicodedata.bidirectional, "".join(sentences[:_DIRECTION_SAMPLE_SENTENCES])))
    return "rtl" if counts["R"] + counts["AL"] > counts["L"] else "ltr"

"""Compare a translation with engine outputs and decide the outcome of the audit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtbench.audit.comparison import Comparison, compare_engines, is_complete, is_related
from mtbench.audit.evidence import (
    Hypothesis,
    compute_copy_margin,
    compute_model_margin,
    compute_verbatim_margin,
    exceeds_allowed_rate,
)
from mtbench.audit.matching import match_sentences
from mtbench.audit.ngram_table import NgramTable, compute_membership, compute_novelty
from mtbench.audit.passages import describe_sentences, select_passages
from mtbench.audit.phrases import PhrasedText, extract_phrases
from mtbench.audit.records import EngineEvidence, classify_edit_rate
from mtbench.audit.result import MIN_WORDS, Audit
from mtcorpus.common.errors import UserError

#: Engines with at least this Dice similarity of phrases are not each other's rivals.
DUPLICATE_SIMILARITY_THRESHOLD = 0.8
#: A rival that lacks sentences would make common wording look unique.
MIN_RIVAL_LENGTH_RATIO = 0.85


class Auditor:
    """Audits translations against one or more engines' translations of the same source.

    Args:
        engines: Translated lines by engine label. They need not be aligned with `source`, but passages
            include their source line only if the engine or the translation has the line count of `source`.
        source: Lines of the source text.
        lang: Language tag of the translations.

    Raises:
        UserError: A text is a string, not a sequence of lines.
    """

    def __init__(self, engines: Mapping[str, Sequence[str]], source: Sequence[str], lang: str) -> None:
        self._lang, self._source_lines = lang, source
        self._source = _parse_lines(source, lang, "source")
        outputs = {
            label: _parse_lines(lines, lang, f"engines[{label!r}]") for label, lines in engines.items()
        }
        # Sorted by content, so that no tie depends on the order or the labels of the engines.
        self._labels = sorted(
            (label for label in outputs if outputs[label].tokens), key=lambda key: (outputs[key].tokens, key)
        )
        self._outputs = [outputs[label] for label in self._labels]
        self._is_aligned = [len(engines[label]) == len(source) for label in self._labels]
        self._is_duplicate = find_duplicates(self._outputs)

    def audit(self, translation: Sequence[str], name: str = "the translation") -> Audit:
        """Test whether a translation was derived from any engine's output.

        Args:
            translation: Lines of the translation.
            name: Name of the translation in the summary and the report.

        Returns:
            The outcome, with the edit level, per-engine evidence and matching passages.

        Raises:
            UserError: `translation` is a string, not a sequence of lines.
        """
        suspect = _parse_lines(translation, self._lang, "translation")
        result = Audit(name, self._lang, "no_sign", suspect.word_count, len(translation))
        if not self._outputs:
            return replace(result, outcome="too_few_engines")
        word_count = min(suspect.word_count, max(output.word_count for output in self._outputs))
        if word_count < MIN_WORDS:
            return replace(result, outcome="too_little_text", words=word_count)
        matches = [match_sentences(suspect, output) for output in self._outputs]
        related = [engine for engine, item in enumerate(matches) if is_related(suspect, item)]
        if not related:
            return replace(result, outcome="unrelated")

        complete = [engine for engine in related if is_complete(suspect, matches[engine])]
        rivals = {engine: self._select_rivals(engine, complete) for engine in range(len(matches))}
        table = NgramTable(suspect, matches, self._source)
        measurements = compare_engines(suspect, matches, compute_novelty(suspect), table, rivals)
        comparisons = [comparison for comparison, _ in measurements.values()]
        is_testable = [
            engine in related
            and bool(comparison.unique_counts.any())
            and (engine in complete or matches[engine].output.word_count >= MIN_WORDS)
            for engine, comparison in enumerate(comparisons)
        ]
        weights = self._compute_weights("engine", measurements, rivals, is_testable)
        evidence = [
            self._summarise_engine(engine, comparisons, rivals[engine], weights[engine], is_testable[engine])
            for engine in rivals
        ]
        order = sorted(rivals, key=lambda engine: _make_sort_key(evidence[engine]))
        result = replace(result, engines=[evidence[engine] for engine in order])
        named = [engine for engine in order if evidence[engine].is_named]
        if not named:
            is_machine_like = max(self._compute_weights("machine", measurements, rivals, is_testable)) > 0
            return replace(result, outcome="machine_like" if is_machine_like else "no_sign")

        sentences = [
            describe_sentences(
                self._labels[engine],
                comparisons[engine],
                table.select_used_phrases(engine, rivals[engine]),
                self._source_lines
                if self._is_aligned[engine] or len(translation) == len(self._source_lines)
                else (),
                self._is_aligned[engine],
            )
            for engine in named
        ]
        passages = [passage for items in sentences for passage in select_passages(items)]
        nearest = evidence[named[0]]
        return replace(
            result,
            outcome="named",
            passages=sorted(passages, key=lambda passage: passage.segment),
            edit_level=classify_edit_rate(nearest.edit_rate),
            identical_share=nearest.identical_share,
            edit_rate=nearest.edit_rate,
            sentences=sentences[0],
        )

    def _select_rivals(self, engine: int, candidates: Sequence[int]) -> list[int]:
        """Return the `candidates` that are long enough, and duplicate neither `engine` nor another rival."""
        selected, min_length = [engine], MIN_RIVAL_LENGTH_RATIO * len(self._outputs[engine].tokens)
        for candidate in candidates:
            is_duplicate = self._is_duplicate[candidate, selected].any()
            if len(self._outputs[candidate].tokens) >= min_length and not is_duplicate:
                selected.append(candidate)
        return selected[1:]

    def _compute_weights(
        self,
        hypothesis: Hypothesis,
        measurements: Mapping[int, tuple[Comparison, NDArray[Any]]],
        rivals: Mapping[int, list[int]],
        is_testable: Sequence[bool],
    ) -> list[float]:
        """Return for each engine the largest margin of any decision rule."""
        margins = [
            compute_model_margin(hypothesis, features, len(rivals[engine]), comparison.word_count)
            for engine, (comparison, features) in measurements.items()
        ]
        best_engine = int(np.argmax(np.where(is_testable, margins, -np.inf)))
        weights = []
        for engine, (comparison, _) in measurements.items():
            # The models assume one origin for the whole text, so only their best engine can pass.
            can_pass = self._is_duplicate[best_engine, engine] and exceeds_allowed_rate(
                hypothesis, comparison
            )
            weight = margins[engine] if can_pass else min(margins[engine], 0)
            weight = max(weight, compute_verbatim_margin(hypothesis, comparison, len(rivals[engine])))
            if (copy_margin := compute_copy_margin(comparison, self._source)) > 0:
                weight = max(weight, copy_margin)
            rival_rate = _compute_median_rate([measurements[rival][0] for rival in rivals[engine]])
            is_eligible = is_testable[engine] and (
                hypothesis == "machine" or comparison.match_rate > rival_rate
            )
            weights.append(round(weight if is_eligible else min(weight, 0), 1) + 0.0)
        return weights

    def _summarise_engine(
        self,
        engine: int,
        comparisons: Sequence[Comparison],
        rivals: list[int],
        weight: float,
        is_testable: bool,
    ) -> EngineEvidence:
        comparison = comparisons[engine]
        duplicates = [other for other in np.flatnonzero(self._is_duplicate[engine]) if other != engine]
        return EngineEvidence(
            engine=self._labels[engine],
            own_phrases=round(comparison.unique_counts.sum()),
            used_phrases=round(comparison.used_counts.sum()),
            usual_share=round(_compute_median_rate([comparisons[rival] for rival in rivals]), 3),
            weight=weight,
            is_named=weight > 0,
            is_testable=is_testable,
            alike=sorted(self._labels[other] for other in duplicates),
            identical_share=round(comparison.identical_share, 3),
            edit_rate=round(comparison.edit_rate, 3),
            rival_count=len(rivals),
        )


def find_duplicates(outputs: Sequence[PhrasedText]) -> NDArray[Any]:
    """Return a symmetric matrix that is True for each pair of nearly identical outputs."""
    phrases = [np.unique(output.phrases, return_counts=True)[0] for output in outputs]
    is_duplicate = np.eye(len(outputs), dtype=bool)
    for first, second in combinations(range(len(outputs)), 2):
        shared_count = compute_membership(phrases[first], phrases[second]).sum()
        similarity = 2 * shared_count / max(len(phrases[first]) + len(phrases[second]), 1)
        is_duplicate[first, second] = is_duplicate[second, first] = (
            similarity >= DUPLICATE_SIMILARITY_THRESHOLD
        )
    return is_duplicate


def _parse_lines(lines: Sequence[str], lang: str, parameter: str) -> PhrasedText:
    if isinstance(lines, str):
        raise UserError(f"{parameter} must be a list of lines, not a string. Use str.splitlines().")
    return extract_phrases(lines, lang)


def _compute_median_rate(comparisons: Sequence[Comparison]) -> float:
    return float(np.median([comparison.match_rate for comparison in comparisons])) if comparisons else 0.0


def _make_sort_key(evidence: EngineEvidence) -> tuple[bool, float, float]:
    if evidence.is_named:
        return False, evidence.edit_rate, -evidence.weight
    return True, -evidence.weight, evidence.edit_rate

"""Per-sentence results: edit rates, weights and the positions of an engine's unique phrases."""

from collections.abc import Sequence
from math import lgamma

import numpy as np

from mtbench.audit.comparison import Comparison
from mtbench.audit.evidence import MIN_PASSAGES
from mtbench.audit.phrases import PHRASE_WORDS, PhrasedText, find_token_spans
from mtbench.audit.records import MIN_PASSAGE_WEIGHT, Passage, classify_edit_rate

#: An independent sentence contains this fraction of an engine's unique phrases, plus the slope times the
#: fraction of its phrases that are unique: beside few or weak rivals, many are simply correct.
_MIN_BASELINE_RATE, _BASELINE_SLOPE = 0.1, 0.3
#: A post-edited sentence matches at the baseline rate plus this fraction of the remainder.
_POST_EDIT_RETENTION_RATE = 0.65
#: Beta-binomial concentration. It is low because matches within a sentence are strongly correlated.
_CONCENTRATION = 5


def describe_sentences(
    label: str,
    comparison: Comparison,
    used_phrases: set[tuple[int, int]],
    source: Sequence[str],
    is_output_aligned: bool,
) -> list[Passage]:
    """Return every compared sentence beside its counterpart.

    Args:
        label: The engine's label.
        comparison: The translation beside the engine's output.
        used_phrases: The result of `NgramTable.select_used_phrases`.
        source: The source lines, or an empty sequence if they are aligned with neither text.
        is_output_aligned: Whether `source` is aligned with the engine's output, or with the translation.
    """
    suspect, output = comparison.suspect, comparison.matches.output
    weights, edit_rates = _compute_weights(comparison), comparison.sentence_edit_rates.tolist()
    spans = comparison.matches.spans
    output_sentences = output.find_sentences((spans - [0, 1]).clip(0, len(output.tokens) - 1)).tolist()
    passages = []
    for index in np.flatnonzero(comparison.lengths).tolist():
        first_line = last_line = suspect.lines[index]
        if is_output_aligned:
            first_line, last_line = (output.lines[sentence] for sentence in output_sentences[index])
        passages.append(
            Passage(
                engine=label,
                segment=suspect.lines[index] + 1,
                text=suspect.sentences[index],
                marks=_mark_phrases(suspect, index, used_phrases),
                engine_text=output.extract_text(*spans[index].tolist()),
                source=" ".join(source[first_line : last_line + 1]),
                weight=round(weights[index], 2) + 0.0,
                edit_rate=round(edit_rates[index], 3),
                edit_level=classify_edit_rate(edit_rates[index], max_raw_rate=0),
            )
        )
    return passages


def select_passages(sentences: Sequence[Passage]) -> list[Passage]:
    """Return the sentences that reach `MIN_PASSAGE_WEIGHT`, or the `MIN_PASSAGES` strongest if fewer do."""
    passages = [sentence for sentence in sentences if sentence.weight >= MIN_PASSAGE_WEIGHT]
    if len(passages) >= MIN_PASSAGES:
        return passages
    return sorted(sentences, key=lambda sentence: -sentence.weight)[:MIN_PASSAGES]


def _compute_weights(comparison: Comparison) -> list[float]:
    """Return the log-likelihood ratio of post-edited to independent for each sentence."""
    baseline_rate = _MIN_BASELINE_RATE + _BASELINE_SLOPE / (1 + np.exp(-comparison.log_ratios[-1, -1]))
    edited_rate = baseline_rate + _POST_EDIT_RETENTION_RATE * (1 - baseline_rate)

    def compute_log_likelihood(rate: float, unique_count: float, used_count: float) -> float:
        alpha, beta = _CONCENTRATION * rate, _CONCENTRATION * (1 - rate)
        return (
            lgamma(alpha + used_count)
            + lgamma(beta + unique_count - used_count)
            - lgamma(alpha)
            - lgamma(beta)
        )

    return [
        compute_log_likelihood(edited_rate, *counts) - compute_log_likelihood(baseline_rate, *counts)
        for counts in zip(comparison.unique_counts.tolist(), comparison.used_counts.tolist(), strict=True)
    ]


def _mark_phrases(suspect: PhrasedText, index: int, phrases: set[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the character ranges that `phrases` cover in the sentence at `index`."""
    token_count = PHRASE_WORDS * suspect.tokens_per_word
    start, end = suspect.starts[index : index + 2].tolist()
    runs: list[list[int]] = []
    for offset, phrase in enumerate(suspect.phrases[start : max(end - token_count + 1, start)].tolist()):
        if (index, phrase) in phrases:
            if not runs or runs[-1][1] < offset:
                runs.append([offset, offset])
            runs[-1][1] = offset + token_count
    spans = find_token_spans(suspect.sentences[index], suspect.lang) if runs else []
    return [(spans[first][0], spans[last - 1][1]) for first, last in runs]

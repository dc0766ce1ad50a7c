"""Identifies a batch of texts: each as a whole, then its parts."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from mtbench.features.views import encode_views
from mtbench.identify.decision import find_closed_set_reasons, find_open_set_reasons
from mtbench.identify.distinctive_phrases import PhraseIndex
from mtbench.identify.inputs import InputText
from mtbench.identify.language import detect_other_language
from mtbench.identify.metadata import ModelMetadata
from mtbench.identify.parts import Span, find_parts
from mtbench.identify.reliability import clip_probabilities, find_nearest_anchors
from mtbench.identify.result import Finding, Identification
from mtbench.identify.scoring import score_passages
from mtbench.identify.segments import split_segments
from mtbench.methods.fingerprint.scorer import Scorer
from mtbench.text.sequences import Array, compute_offsets

# A text is `mixed` if parts with another top label contain at least this share of its sentences.
_MIXED_SHARE = 0.2
# Segmentation selects parts for differing, which biases their evidence, so their log odds are scaled.
_PART_LOGIT_SCALE = 0.7


class Batch:
    """The encoded segments of several texts. A `Span` is a (start, end) range of them."""

    def __init__(
        self,
        metadata: ModelMetadata,
        scorer: Scorer,
        phrase_index: PhraseIndex,
        texts: Sequence[InputText],
        closed_set: bool,
    ) -> None:
        self.metadata, self.scorer, self.phrase_index = metadata, scorer, phrase_index
        self.texts, self.closed_set = texts, closed_set
        # An empty text is treated as one empty sentence, which gives `too-short`.
        lines = [line for text in texts for line in text.sentences or [""]]
        self.line_indices: Array
        self.segments, self.line_indices = (
            split_segments(lines) if metadata.is_typography_blind else (lines, np.arange(len(lines)))
        )
        self.line_offsets = compute_offsets(len(text.sentences) or 1 for text in texts)
        self.segment_offsets = np.searchsorted(self.line_indices, np.arange(len(lines) + 1))
        self.encoded = encode_views(self.segments, metadata.origin.lang)

    def identify_texts(self) -> Iterator[Identification]:
        log_probabilities = np.log(self.scorer.predict_probabilities(self.encoded) + 1e-12)
        line_logits = np.add.reduceat(log_probabilities, self.segment_offsets[:-1])
        line_probabilities = np.exp(line_logits - line_logits.max(axis=1, keepdims=True))
        line_probabilities /= line_probabilities.sum(axis=1, keepdims=True)

        text_spans = list(pairwise(self.segment_offsets[self.line_offsets].tolist()))
        part_spans = list(
            map(self._align_parts, find_parts(self.scorer, self.encoded, log_probabilities, text_spans))
        )
        wholes = self._classify_spans([[span] for span in text_spans], logit_scale=1)
        all_parts = self._classify_spans(part_spans, _PART_LOGIT_SCALE)
        for text, first_line, spans in zip(self.texts, self.line_offsets.tolist(), part_spans, strict=False):
            whole, parts = next(wholes), [next(all_parts) for _ in spans]
            probabilities = line_probabilities[first_line : first_line + len(text.sentences)]
            fields: dict[str, Any] = vars(whole) | {"end": len(text.sentences)}
            if whole.reason == "other-language":
                parts, probabilities[:] = [], 1 / len(whole.probabilities)
            conflicting_count = sum(part.end - part.start for part in parts if part.leader != whole.leader)
            if conflicting_count >= _MIXED_SHARE * whole.end and whole.reason != "uncalibrated":
                fields |= {"verdict": None, "reason": "mixed"}
            yield Identification(
                **fields,
                file=text.name,
                sentences=list(text.sentences),
                paragraph_starts=text.paragraph_starts,
                sentence_probabilities=probabilities,
                parts=parts if conflicting_count else [],
            )

    def _align_parts(self, edges: list[int]) -> list[Span]:
        """Return the spans between `edges`, moved to the starts of sentences, or [] for a single span."""
        starts = dict.fromkeys(self.segment_offsets[self.line_indices[edges[:-1]]].tolist())
        return list(pairwise([*starts, edges[-1]])) if len(starts) > 1 else []

    def _classify_spans(
        self, spans_by_text: Sequence[Sequence[Span]], logit_scale: float
    ) -> Iterator[Finding]:
        """Yield a finding for every span. The spans of each text must cover it."""
        metadata, labels = self.metadata, self.metadata.labels
        spans = [span for text_spans in spans_by_text for span in text_spans]
        span_counts = np.array([len(text_spans) for text_spans in spans_by_text])
        passages, phrase_counts = score_passages(
            self.scorer, self.phrase_index, self.encoded.join_texts(spans)
        )
        probabilities = self.scorer.calibration.predict_probabilities(passages.scores, passages.sizes)
        probabilities **= logit_scale
        stats_indices = find_nearest_anchors([stats.size for stats in metadata.records], passages.sizes)
        ceilings = np.array([stats.ceiling for stats in metadata.records])[stats_indices]
        probabilities = clip_probabilities(probabilities / probabilities.sum(axis=1, keepdims=True), ceilings)
        if self.closed_set:
            reasons = find_closed_set_reasons(passages, probabilities)
        else:
            # A Bonferroni correction: a part is the most extreme of the passages of its length in the text.
            text_lengths = np.diff(self.segment_offsets[self.line_offsets])
            min_margins = np.log(np.repeat(text_lengths, span_counts) / np.diff(spans)[:, 0])
            reasons = find_open_set_reasons(passages, probabilities, metadata.open_set, min_margins)
        is_other_language = detect_other_language(
            self.segments, spans, metadata.detected_lang or metadata.origin.lang
        )
        probabilities[is_other_language], reasons[is_other_language] = 1 / len(labels), "other-language"

        line_spans = self.line_indices[np.array(spans) - [0, 1]] + [0, 1]
        line_spans -= np.repeat(self.line_offsets[:-1], span_counts)[:, None]
        for row, (start, end) in enumerate(line_spans.tolist()):
            pairs = zip(labels, probabilities[row].tolist(), strict=True)
            ranked = dict(sorted(pairs, key=lambda pair: -pair[1]))
            yield Finding(
                start,
                end,
                verdict=None if reasons[row] else next(iter(ranked)),
                reason=reasons[row] or None,
                probabilities=ranked,
                closed_set=self.closed_set,
                evidence={} if is_other_language[row] else self.phrase_index.rank_matches(phrase_counts, row),
                stats=metadata.records[stats_indices[row]],
                metadata=metadata,
            )

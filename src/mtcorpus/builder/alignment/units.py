"""Align the running texts of several engines, and merge source lines where no guide confirms the cuts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise

from mtcorpus.builder.alignment.aligner import Alignment, compute_alignment
from mtcorpus.common.console import track_progress
from mtcorpus.formats.document import Work
from mtcorpus.text.wrapping import join_lines

#: Without a guide, fewer consecutive lines without a translation are probably merged into a neighbour.
_MIN_OMITTED_LINES = 3


class UnitAligner:
    """Aligns running texts to units. A unit is a source sentence, or several that had to be merged.

    Attributes:
        outputs: For each label, the translation of each unit at the index of its first sentence.
        unmatched_passages: For each label, the passages that translate no unit.
    """

    def __init__(
        self, works: Sequence[Work], outputs: dict[str, list[str | None]], live_guides: list[list[str | None]]
    ) -> None:
        """`outputs` has the line-aligned translations. `live_guides` has those of engines that translate."""
        self.outputs = outputs
        self.unmatched_passages: defaultdict[str, list[str]] = defaultdict(list)
        self._works = works
        self._sentences = [sentence for work in works for sentence in work.sentences]
        self._work_starts = list(accumulate((len(work.sentences) for work in works), initial=0))
        self._pivot_outputs: list[str | None] = [None] * len(self._sentences)
        self._guides = [*map(list, outputs.values()), self._pivot_outputs, *live_guides]
        # Live engines have translated the sentences one by one, so none can be merged.
        self._can_merge = not live_guides
        #: For each sentence, whether it starts a unit.
        self.is_unit_start = [True] * len(self._sentences)

    def align_texts(self, running_texts: Sequence[tuple[str, Sequence[int], str]]) -> None:
        """Align each (label, sentence indices, text)."""
        texts_by_scope: defaultdict[tuple[int, ...], dict[str, str]] = defaultdict(dict)
        for label, indices, text in running_texts:
            texts_by_scope[tuple(indices)][label] = text
        # A text of all works comes first, so that it can guide the texts of single works.
        scopes = sorted(texts_by_scope, key=len, reverse=True)
        for scope in track_progress(scopes, "Aligning", len(scopes)):
            texts = texts_by_scope[scope]
            has_guide = any(guide[index] for guide in self._guides for index in scope)
            if self._can_merge and not has_guide:
                del texts[self._align_pivot(scope, texts)]
            self._align_to_units([index for index in scope if self.is_unit_start[index]], texts)

    def merge_works(self) -> Iterator[Work]:
        """Yield the works with one sentence per unit."""
        for work, (start, stop) in zip(self._works, pairwise(self._work_starts), strict=True):
            starts = [index for index in range(start, stop) if self.is_unit_start[index]]
            if len(starts) == stop - start:
                yield work
                continue
            splits = [work.sentence_splits[index - start] for index in starts if work.sentence_splits]
            sentences = list(map(self._join_unit, starts))
            yield replace(work, sentences=sentences, sentence_splits=splits, translations={}, line_offsets=())

    def _align_to_units(self, starts: Sequence[int], texts: dict[str, str]) -> None:
        sources = [self._join_unit(start) for start in starts]
        guides = [[guide[start] for start in starts] for guide in self._guides]
        alignments = {label: compute_alignment(sources, text, guides) for label, text in texts.items()}
        # Engines resemble each other more than a free human translation, so they guide a second round.
        drafts = {label: alignment.list_translations() for label, alignment in alignments.items()}
        for label, alignment in alignments.items():
            if other_drafts := [draft for other_label, draft in drafts.items() if other_label != label]:
                alignment = compute_alignment(sources, texts[label], [*guides, *other_drafts])
            self._store_alignment(label, starts, alignment)

    def _align_pivot(self, scope: Sequence[int], texts: dict[str, str]) -> str:
        """Define the units by the text that aligns most reliably with the source, and return its label."""
        sources = [self._sentences[index] for index in scope]
        alignments = {label: compute_alignment(sources, text) for label, text in texts.items()}
        label = max(alignments, key=lambda label: sum(alignments[label].is_reliable))
        text, spans = alignments[label].text, alignments[label].spans
        is_start = list(alignments[label].is_reliable)
        for is_omitted, run in groupby(range(len(spans)), lambda line: spans[line][0] == spans[line][1]):
            if len(lines := list(run)) >= _MIN_OMITTED_LINES and is_omitted:
                for line in range(lines[0], min(lines[-1] + 2, len(spans))):
                    is_start[line] = True
        work_starts = set(self._work_starts)
        for line, index in enumerate(scope):
            is_start[line] |= line == 0 or index in work_starts or scope[line - 1] != index - 1
            self.is_unit_start[index] = is_start[line]
        first_lines = [line for line in range(len(scope)) if is_start[line]]
        unit_spans = [
            (spans[first][0], spans[stop - 1][1]) for first, stop in pairwise([*first_lines, len(scope)])
        ]
        starts = [scope[line] for line in first_lines]
        self._store_alignment(label, starts, Alignment(text, unit_spans, []))
        for start in starts:
            self._pivot_outputs[start] = self.outputs[label][start]
        return label

    def _store_alignment(self, label: str, starts: Sequence[int], alignment: Alignment) -> None:
        for start, translation in zip(starts, alignment.list_translations(), strict=True):
            self.outputs[label][start] = translation
        self.unmatched_passages[label] += alignment.list_unmatched_passages()

    def _join_unit(self, start: int) -> str:
        stop = start + 1
        while stop < len(self._sentences) and not self.is_unit_start[stop]:
            stop += 1
        return join_lines("\n".join(self._sentences[start:stop]))

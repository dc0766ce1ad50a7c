"""Align the translations of paragraphs or works back to the source lines."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from mtcorpus.builder.outputs import EngineOutputs
from mtcorpus.builder.source_lines import SourceLines
from mtcorpus.engines.base import Translation
from mtcorpus.text.wrapping import join_lines
from mtcorpus.translation.passages import Passage

_SENTENCE_END = re.compile(r"""[.!?…。！？।؟]["'“”’«»」』）)\]*_]*\s*$|[」』]\s*$""")


def align_passages(
    passages: Sequence[Passage],
    translations: Iterable[Translation],
    lines: SourceLines,
    guide_outputs: Iterable[EngineOutputs],
) -> EngineOutputs:
    """Return one output per source line from the `translations` of `passages`.

    `guide_outputs` are line-aligned outputs of other engines, which locate each sentence's translation.
    """
    indices = lines.sentence_indices.tolist()
    group_by_index = dict(zip(indices, lines.group_indices.tolist(), strict=True))
    # By source, which also covers the duplicates that `lines` omits.
    guides = [dict(zip(lines.sources, _list_usable_texts(outputs), strict=True)) for outputs in guide_outputs]
    results: dict[int, Translation] = {}
    unmatched_passages: list[str] = []
    for passage, translation in zip(passages, translations, strict=True):
        is_commentary = len(passage.sentences) == 1 and "\n" in translation.text
        if translation.problem or is_commentary or not translation.text:
            problem = translation.problem or ("commentary" if is_commentary else None)
            results |= dict.fromkeys(passage.sentence_indices, Translation("", problem))
            continue
        texts, unmatched = _align_passage(passage, translation.text, guides, group_by_index)
        results |= {index: replace(translation, text=text) for index, text in texts.items()}
        unmatched_passages += unmatched
    return EngineOutputs(map(results.get, indices), unmatched_passages)


def _list_usable_texts(outputs: EngineOutputs) -> list[str]:
    rows = (row for batch in outputs.iter_batches() for row in batch.to_pylist())
    return ["" if row["problem"] else row["text"] for row in rows]


def _align_passage(
    passage: Passage, text: str, guides: Sequence[Mapping[str, str]], group_by_index: Mapping[int, int]
) -> tuple[dict[int, str], list[str]]:
    """Return the translations in `text` by sentence index, and the parts of `text` that match no sentence."""
    if len(passage.sentences) == 1:
        return {passage.sentence_indices[0]: text}, []
    from mtcorpus.builder.alignment.aligner import compute_alignment  # Imports numba, which is slow.

    guide_texts = [[guide.get(sentence) for sentence in passage.sentences] for guide in guides]
    alignment = compute_alignment(passage.sentences, text, guide_texts)
    text, spans = alignment.text, alignment.spans
    boundaries = {offset for span in spans for offset in span if _is_sentence_boundary(text, offset)}
    # The translation of a heading or a list item has no final punctuation either.
    for sentence, (start, end) in zip(passage.sentences, spans, strict=True):
        if start < end and not _SENTENCE_END.search(sentence):
            boundaries.add(end)
    # A sentence that translates several source sentences stays whole: fragments would identify the engine.
    runs: list[tuple[list[int], int, int]] = []
    for index, (start, end) in zip(passage.sentence_indices, spans, strict=True):
        if start == end:
            continue
        if runs and boundaries.isdisjoint([runs[-1][2], start]):
            run_indices, start, _ = runs.pop()
            runs.append(([*run_indices, index], start, end))
        else:
            runs.append(([index], start, end))
    # Across groups, a merged sentence would leak the translation of another fold's source.
    texts = {
        run_indices[0]: join_lines(text[start:end])
        for run_indices, start, end in runs
        if len(set(map(group_by_index.get, run_indices))) == 1
    }
    return texts, alignment.list_unmatched_passages()


def _is_sentence_boundary(text: str, offset: int) -> bool:
    before, after = text[max(0, offset - 12) : offset], text[offset : offset + 2]
    if not (before and after) or "\n" in before[-1] + after[0]:
        return True
    # A sentence continues in lower case after a quotation or an ellipsis. Elsewhere lower case is a style.
    is_continued = after.lstrip()[:1].islower() and not re.search(r"[^.][.!?]\s*$", before)
    return bool(_SENTENCE_END.search(before)) and not is_continued

"""Detect a file that has one line per source line, but is not line-aligned."""

import re
from collections.abc import Sequence

import numpy as np

from mtcorpus.builder.alignment.features import BIT, Array, compute_log2

MAX_SHIFT_LINES = 50
# A line's misfit is the absolute log-ratio of its length to its source's: about 0.2 bits if it is aligned.
_MAX_MISFIT, _SUSPECT_MISFIT = BIT, BIT * 45 // 100
_MIN_SUSPECT_EVIDENCE, _MIN_SHIFT_EVIDENCE = 2 * BIT, 3 * BIT
_LENGTH_SMOOTHING = 8
_MIN_SHIFTED_RUN_LINES = 4
_REFLOW_SAMPLE_LINES = 500
_FINAL_PUNCTUATION = re.compile(r"""[.!?…。！？।؟]\W*$""")
_INNER_SENTENCE_END = re.compile(r"[.!?।؟]\W? \w|[。！？]\w")


def describe_misalignment(sources: Sequence[str], lines: Sequence[str]) -> str:
    """Return why `lines` are not aligned with the equally many `sources`, or an empty string."""
    if _is_reflowed(sources, lines):
        return "its lines end inside sentences"
    source_lengths, lengths = (np.fromiter(map(len, texts), np.int64) for texts in (sources, lines))
    if not source_lengths.any() or not lengths.any():
        return ""
    # Means over non-empty lines, because a partial translation has empty ones.
    scale = (
        lengths.sum() * np.count_nonzero(source_lengths) / (source_lengths.sum() * np.count_nonzero(lengths))
    )
    expected = compute_log2(source_lengths * scale + _LENGTH_SMOOTHING)
    actual = compute_log2(lengths + _LENGTH_SMOOTHING)
    misfits = np.minimum(abs(actual - expected), _MAX_MISFIT)
    evidence, start, stop = _find_max_run(np.where(lengths > 0, misfits - _SUSPECT_MISFIT, 0))
    if evidence < _MIN_SUSPECT_EVIDENCE:
        return ""
    indices = np.arange(max(start - 10, 0), min(stop + 10, start + 2000, len(lines)))
    runs = []
    for shift in range(-MAX_SHIFT_LINES, MAX_SHIFT_LINES + 1):
        shifted = expected[(indices - shift).clip(0, len(lines) - 1)]
        gains = misfits[indices] - 2 * np.minimum(abs(actual[indices] - shifted), _MAX_MISFIT)
        evidence, start, _ = _find_max_run(np.where(lengths[indices] > 0, gains, 0))
        # A large shift, or one in a long file, is more likely to fit by chance.
        chance = compute_log2(np.array(len(indices) * max(abs(shift), 1) / 16)).clip(0) // 2
        runs.append((evidence - chance, shift, indices[0] + start))
    evidence, shift, start = max(runs)
    if evidence < _MIN_SHIFT_EVIDENCE:
        return ""
    return f"it is shifted by {abs(shift)} line(s) near line {start + 1:,}"


def find_relative_shift(lines: Sequence[str | None], other_lines: Sequence[str | None]) -> int | None:
    """Return the index of a run of lines that share more words with a neighbour in `other_lines`, or None.

    This finds shifts that lengths do not show, but not which of the two translations is shifted.
    """
    words, other_words = ([set((line or "").split()) for line in texts] for texts in (lines, other_lines))

    def compute_overlap(index: int, other_index: int) -> float:
        first, second = words[index], other_words[other_index]
        return len(first & second) / max(len(first | second), 1)

    indices = range(1, len(words) - 1)
    overlaps = [compute_overlap(index, index) for index in indices]
    for shift in -1, 1:
        run_length = 0
        for index, overlap in zip(indices, overlaps, strict=True):
            is_shifted = overlap < 0.8 and compute_overlap(index, index + shift) > overlap + 0.15
            run_length = run_length + 1 if is_shifted else 0
            if run_length == _MIN_SHIFTED_RUN_LINES:
                return index - run_length + 1
    return None


def _find_max_run(values: Array) -> tuple[int, int, int]:
    """Return the sum, start and stop of the contiguous run with the largest sum."""
    sums = np.r_[0, np.cumsum(values)]
    stop = int(np.argmax(sums - np.minimum.accumulate(sums)))
    start = int(np.argmin(sums[: stop + 1]))
    return int(sums[stop] - sums[start]), start, stop


def _is_reflowed(sources: Sequence[str], lines: Sequence[str]) -> bool:
    """Return True if, where the source ends a sentence, most lines do not, but end one earlier."""
    indices = range(0, len(lines), len(lines) // _REFLOW_SAMPLE_LINES + 1)
    sample = [
        lines[index] for index in indices if lines[index] and _FINAL_PUNCTUATION.search(sources[index][-9:])
    ]
    open_lines = [line for line in sample if not _FINAL_PUNCTUATION.search(line[-9:])]
    inner_end_count = sum(bool(_INNER_SENTENCE_END.search(line)) for line in open_lines)
    return len(sample) > 3 and 2 * len(open_lines) > len(sample) and 2 * inner_end_count > len(open_lines)

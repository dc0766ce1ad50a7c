"""Cut running text into one translation per source line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mtcorpus.builder.alignment import scoring
from mtcorpus.builder.alignment.features import BIT, Array, compute_log2, find_cuts, is_unspaced
from mtcorpus.builder.alignment.search import MAX_BAND_CHARACTERS, Path, Search, estimate_band
from mtcorpus.common.errors import UserError
from mtcorpus.text.normalise import normalise_text
from mtcorpus.text.wrapping import join_lines

MAX_TEXT_CHARACTERS = 10_000_000
#: Without a guide, a boundary is reliable if every alternative scores this much lower.
MIN_RELIABLE_MARGIN = 3 * BIT
#: The first pass considers cuts up to this cost, and every `_COARSE_STRIDE`th cut.
_MAX_COARSE_COST, _COARSE_STRIDE = 9 * BIT, 12
_FINE_BAND_LINES, _FINE_BAND_CHARACTERS = 2, 60


@dataclass(frozen=True)
class Alignment:
    #: The normalised text, and the start and end offset of each source line's translation in it.
    text: str
    spans: list[tuple[int, int]]
    #: For each line, whether its start is reliable. Only computed without guides.
    is_reliable: list[bool]

    def list_translations(self) -> list[str | None]:
        return [join_lines(self.text[start:end]) or None for start, end in self.spans]

    def list_unmatched_passages(self) -> list[str]:
        """Return the passages of the text that translate no source line."""
        starts, ends = [0, *(end for _, end in self.spans)], [*(start for start, _ in self.spans), None]
        passages = (self.text[start:end].strip() for start, end in zip(starts, ends, strict=True))
        return list(filter(None, passages))


def align_translation(
    source_lines: Sequence[str], text: str, guides: Sequence[Sequence[str | None]] = ()
) -> list[str | None]:
    """Cut a translation that is not line-aligned into one translation per source line.

    Args:
        source_lines: The source sentences, lines or paragraphs, in order.
        text: Their translation as running text, of at most 10 million characters. Line breaks are hints.
        guides: Other translations into the target language, each with one item per source line (None or
            empty where it has none). Without guides, only lengths, punctuation, names and numbers align.

    Returns:
        For each source line, its translation with whitespace normalised, or None if no passage matches it.
        Passages that match no line are left out.

    Raises:
        UserError: `text` is too long, or the length of a guide differs from that of `source_lines`.
    """
    return compute_alignment(source_lines, text, guides).list_translations()


def compute_alignment(
    source_lines: Sequence[str], text: str, guides: Sequence[Sequence[str | None]] = ()
) -> Alignment:
    """Return the spans that `align_translation` cuts from `text`."""
    _validate_arguments(source_lines, text, guides)
    text = "\n".join(filter(None, map(normalise_text, text.split("\n"))))
    profiles = {}
    for line, (source, *translations) in enumerate(zip(source_lines, *guides, strict=True)):
        profile = [
            *filter(None, (normalise_text(item or "") for item in translations)),
            normalise_text(source),
        ]
        if any(profile):
            profiles[line] = profile
    starts, ends = np.zeros((2, len(source_lines)), np.int64)
    is_reliable = np.zeros(len(source_lines), bool)
    if text and profiles:
        path, lines = _find_path(list(profiles.values()), text), list(profiles)
        starts[lines], ends[lines] = path.starts, path.ends
        if len(path.margins):
            is_reliable[lines] = (path.margins >= MIN_RELIABLE_MARGIN) & (path.starts < path.ends)
    # A blank line gets an empty span at the end of the previous line.
    ends = np.maximum.accumulate(ends)
    starts = np.maximum(starts, np.r_[0, ends][:-1])
    return Alignment(text, list(zip(starts.tolist(), ends.tolist(), strict=True)), is_reliable.tolist())


def _validate_arguments(
    source_lines: Sequence[str], text: str, guides: Sequence[Sequence[str | None]]
) -> None:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise UserError(
            f"A text of {len(text):,} characters is over the alignment limit of {MAX_TEXT_CHARACTERS:,}. "
            "Use one file per work, or one line per source line."
        )
    for guide in guides:
        if isinstance(guide, str) or len(guide) != len(source_lines):
            raise UserError(
                f"Each of guides must be a list of {len(source_lines):,} lines, as source_lines is."
            )


def _find_path(profiles: list[list[str]], text: str) -> Path:
    """Search a wide band at clause boundaries, then a narrow band around that path at every word."""
    is_guided = 2 * sum(len(profile) > 1 for profile in profiles) >= len(profiles)
    guided_weights = scoring.UNSPACED_WEIGHTS if is_unspaced(text) else scoring.GUIDED_WEIGHTS
    scorer = scoring.SpanScorer(profiles, text, guided_weights if is_guided else scoring.UNGUIDED_WEIGHTS)
    lengths = _estimate_lengths(profiles)
    if not is_guided:
        lengths = np.maximum(lengths * len(text) // lengths.sum(), 1)
    cuts = find_cuts(text)
    is_coarse = (cuts.costs <= _MAX_COARSE_COST) | cuts.is_line_break
    is_coarse[::_COARSE_STRIDE] = True
    scorer.bind_cuts(cuts.select(is_coarse), BIT)
    path = Search(scorer, lengths, estimate_band(scorer, lengths)).find_path()
    if not (is_matched := path.starts < path.ends).any():
        return path

    lengths = np.maximum(lengths * (path.ends - path.starts).sum() // lengths[is_matched].sum(), 1)
    break_bonus = _estimate_break_bonus(cuts.offsets[cuts.is_line_break], path.ends[is_matched])
    scorer.bind_cuts(cuts if is_guided else cuts.select(is_coarse), break_bonus)
    # Without guides, the band must contain the alternatives that the margins compare.
    radius = _FINE_BAND_LINES if is_guided else 10 * _FINE_BAND_LINES
    boundaries = np.arange(len(lengths) + 1)
    ends, starts = np.r_[0, path.ends], np.r_[path.starts, len(text)]
    lowest = np.maximum(
        ends[(boundaries - radius).clip(0)] - _FINE_BAND_CHARACTERS, ends - MAX_BAND_CHARACTERS
    )
    highest = starts[(boundaries + radius).clip(0, len(lengths))] + _FINE_BAND_CHARACTERS
    highest = np.minimum(highest, starts + MAX_BAND_CHARACTERS)
    return Search(scorer, lengths, (lowest, highest)).find_path(with_margins=not is_guided)


def _estimate_lengths(profiles: list[list[str]]) -> Array:
    """Return each line's mean guide length, or its source length scaled like those of the guided lines."""
    # A Chinese or Japanese character takes three bytes, and translates to about three Latin ones.
    source_lengths = np.array([len(profile[-1].encode()) + 1 for profile in profiles])
    lengths = np.array(
        [len(" ".join([*profile[:-1], ""])) // max(len(profile) - 1, 1) for profile in profiles]
    )
    if not (has_guide := lengths > 0).any():
        return source_lengths
    scaled_lengths = source_lengths * lengths.sum() // source_lengths[has_guide].sum()
    return np.where(has_guide, lengths, np.maximum(scaled_lengths, 1))


def _estimate_break_bonus(break_offsets: Array, end_offsets: Array) -> int:
    """Return the evidence that a line break gives for a cut: none in hard-wrapped text."""
    shared_count = np.isin(end_offsets, break_offsets).sum()
    if 3 * shared_count < len(break_offsets):
        return 0
    return BIT + int(compute_log2((len(end_offsets) + 1) / (len(end_offsets) - shared_count + 1)))

"""Cutting running text into lines, and detecting files that only look line-aligned."""

import random
import textwrap

import numpy as np
import pytest
from support.stories import generate_story, reflow_lines

from mtcorpus import UserError, align_translation
from mtcorpus.builder.alignment import aligner
from mtcorpus.builder.alignment.features import BIT, compute_log2
from mtcorpus.builder.alignment.line_check import describe_misalignment


def test_guide_cuts_between_words():
    sources = ["El faro", "El guarda subió la escalera.", "Encendió la lámpara. Luego durmió.", "", "Fin"]
    guide = ["The lighthouse", "The guard went up the stairs.", "He lit the lamp. Then he slept.", "", "End"]
    expected = ["The Lighthouse", "The keeper climbed the stairs.", "He lit the lamp. Later he slept."]
    text = " ".join([*expected, "The End"])
    assert align_translation(sources, text, [guide]) == [*expected, None, "The End"]


def test_text_without_spaces_is_cut_between_characters():
    sources = ["The lighthouse", "The keeper climbed the stairs.", "He lit the lamp."]
    guide = ["灯台", "番人は階段を上った。", "彼はランプをつけた。"]
    expected = ["灯台", "番人は階段をのぼりました。", "彼はランプを灯しました。"]
    assert align_translation(sources, "".join(expected), [guide]) == expected


@pytest.mark.parametrize("separator", [" ", "\n", "\r\n\r\n", ""])
def test_separator_does_not_change_the_lines(separator):
    sources, guide, expected = generate_story(60)
    assert align_translation(sources, separator.join(expected), [guide]) == expected


def test_hard_wrapped_lines_are_not_cuts():
    sources, guide, expected = generate_story(60)
    assert align_translation(sources, textwrap.fill(" ".join(expected), 50), [guide]) == expected


@pytest.mark.parametrize("passage_lines", [3, 400])
def test_omitted_and_added_passages_are_not_forced(passage_lines):
    sources, guide, lines = generate_story(80 + passage_lines)
    preface = " ".join(generate_story(passage_lines, seed=1)[2])
    text = " ".join([preface, *lines[:40], *lines[-40:]])
    alignment = aligner.compute_alignment(sources, text, [guide])
    assert alignment.list_translations() == [*lines[:40], *[None] * passage_lines, *lines[-40:]]
    assert alignment.list_unmatched_passages() == [preface]


def test_unrelated_text_matches_few_lines():
    sources, guide, _ = generate_story(100)
    actual = align_translation(sources, " ".join(generate_story(100, seed=1)[2]), [guide])
    assert actual.count(None) >= 90


def test_lengths_align_without_a_guide():
    sources, _, expected = generate_story(200)
    assert align_translation(sources, " ".join(expected)) == expected


@pytest.mark.parametrize("seed", range(60))
def test_spans_and_unmatched_passages_partition_any_text(seed):
    generator = random.Random(seed)
    pieces = ["a", "Bc", " ", " ", ". ", "\n", "猫", "。", '"', "1", "İ", "\u0301", "ﷺ", "x" * 150]

    def generate_text(max_pieces):
        return "".join(generator.choices(pieces, k=generator.randrange(max_pieces)))

    sources = [generate_text(8) for _ in range(generator.randrange(12))]
    guides = [[generate_text(8) for _ in sources] for _ in range(generator.randrange(3))]
    alignment = aligner.compute_alignment(sources, generate_text(60), guides)
    offsets = [offset for span in alignment.spans for offset in span]
    assert offsets == sorted(offsets)
    parts = [*filter(None, alignment.list_translations()), *alignment.list_unmatched_passages()]
    assert sorted("".join("".join(parts).split())) == sorted("".join(alignment.text.split()))


def test_invalid_arguments_are_rejected(monkeypatch):
    with pytest.raises(UserError, match="list of 2 lines"):
        align_translation(["a", "b"], "A B", ["AB"])
    monkeypatch.setattr(aligner, "MAX_TEXT_CHARACTERS", 2)
    with pytest.raises(UserError, match="alignment limit"):
        align_translation(["a", "b"], "A B")


def test_integer_log2_is_within_its_stated_error():
    values = np.linspace(0.01, 5000, 9999)
    assert np.abs(compute_log2(values) / BIT - np.log2(values)).max() < 0.01


def test_shifted_and_reflowed_lines_are_detected():
    sources, _, lines = generate_story(100)
    assert describe_misalignment(sources, lines) == ""
    assert describe_misalignment(sources, lines[:30] + [""] * 70) == ""
    assert "shifted by 1 " in describe_misalignment(sources, [*lines[:40], *lines[41:], "The End."])
    assert "shifted by 20 " in describe_misalignment(sources, lines[-20:] + lines[:-20])
    assert "inside sentences" in describe_misalignment(sources, reflow_lines(lines))


@pytest.mark.parametrize("size", [600, 200])
def test_lines_as_long_as_chapters_are_matched_whole(size):
    sources, guide, expected = (
        [" ".join(lines[start : start + size]) for start in range(0, 600, size)]
        for lines in generate_story(600)
    )
    assert align_translation(sources, " ".join(expected), [guide]) == expected

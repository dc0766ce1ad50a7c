"""The kernels from text to n-gram keys, against plain Python."""

import random
import unicodedata
from collections import Counter
from itertools import groupby

import numpy as np
import pytest

from mtbench.classifiers.lbfgs import minimise_convex
from mtbench.features.key_table import build_key_table, find_columns
from mtbench.features.view_keys import hash_passages
from mtbench.features.views import VIEWS, add_view_to_keys, encode_views
from mtbench.text import chunks
from mtbench.text.ngrams import count_ngrams
from mtbench.text.sequences import Sequences, StringIndex
from mtbench.text.tokens import stems, words

FRAGMENTS = [
    *"aB7７.,'\"’)(!\x02\x03\t\r\u3000\u2028\ufeff\ud800😀",
    *" " * 8,
    "cannot",
    "Running",
    "n't",
    "猫が",
    "я",
]


def make_sentences(seed):
    generator = random.Random(seed)
    return ["".join(generator.choices(FRAGMENTS, k=generator.randrange(30))) for _ in range(60)]


def get_shape(character):
    if character.isdigit():
        return "0" if character.isascii() else "０"
    if character.lower() != character.upper():
        return "A" if character.isupper() else "a"
    return unicodedata.name(character).split()[0] if character.isalpha() else character


def compute_expected_keys(sentence, lang):
    (stemmed,) = stems([sentence], lang).lists()
    content = [stem for stem in stemmed if len(stem.encode(errors="replace")) > 3]
    shapes = [shape for shape, _ in groupby(map(get_shape, f"\x02{sentence}\x03"))]
    for index, symbols in enumerate([*words([sentence], lang).lists(), stemmed, content, shapes]):
        names = StringIndex()
        sequences = Sequences(names.add_all(symbols), names.names, np.array([0, len(symbols)]), np.arange(2))
        keys = count_ngrams(sequences, VIEWS[index].min_length, VIEWS[index].max_length).keys
        yield from add_view_to_keys(index, keys).tolist()


@pytest.mark.parametrize("lang", ["en", "fr", "ja"])
def test_passage_keys_equal_the_counted_ngrams(lang, monkeypatch):
    monkeypatch.setattr(chunks, "_BATCH_CHARACTERS", 300)
    sentences = make_sentences(lang)
    encoded = encode_views(sentences, lang)
    spans = np.array([(start, min(60, start + 1 + start % 7)) for start in range(60)])
    keys, repeats, offsets = hash_passages(encoded.hashes, encoded.sentence_ids, spans)
    sentence_keys = [list(compute_expected_keys(sentence, lang)) for sentence in sentences]
    for (start, end), first, last in zip(spans, offsets, offsets[1:], strict=False):
        expected = Counter(key for row in sentence_keys[start:end] for key in row)
        assert sorted(zip(keys[first:last].tolist(), repeats[first:last].tolist(), strict=True)) == sorted(
            expected.items()
        )


def test_chunks_equal_str_split(monkeypatch):
    monkeypatch.setattr(chunks, "_BATCH_CHARACTERS", 100)
    sentences = [*make_sentences(0), "".join(map(chr, range(11, 0x3100)))]
    actual = chunks.split_chunks(chunks.iterate_batches(sentences)).lists()
    assert actual == [sentence.split() for sentence in sentences]


@pytest.mark.parametrize("key_count", [0, 1, 2, 1024])
def test_key_table_finds_exactly_its_keys(key_count):
    keys = np.random.default_rng(0).integers(0, 2**64, key_count + 500, np.uint64)
    assert find_columns(build_key_table(keys[:key_count]), keys).tolist() == [*range(key_count), *[-1] * 500]


def test_lbfgs_solves_an_ill_conditioned_quadratic():
    generator = np.random.default_rng(0)
    matrix, expected = generator.normal(size=(40, 12)) * np.geomspace(0.1, 10, 12), generator.normal(size=12)

    def compute_loss(point):
        residuals = matrix @ (point - expected)
        return residuals @ residuals / 2, residuals @ matrix

    assert minimise_convex(compute_loss, np.zeros(12), 1e-14) == pytest.approx(expected, abs=1e-4)

from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mtbench.text.ngrams import count_ngrams
from mtbench.text.sequences import characters
from mtbench.text.tokens import words

TEXT_LISTS = st.lists(st.text("ab 語\n", max_size=400), max_size=5)


@given(TEXT_LISTS, st.integers(1, 4), st.integers(0, 3))
def test_counts_equal_brute_force(texts, min_length, extra_length):
    sequences = characters(texts)
    counts = count_ngrams(sequences, min_length, min_length + extra_length)
    ngrams = ["".join(counts.spell(column, sequences)) for column in range(len(counts.keys))]
    assert counts.lengths.tolist() == sorted(map(len, ngrams))
    for text, row in zip(texts, counts.matrix.toarray(), strict=True):
        expected = Counter(
            line[start : start + n]
            for line in text.split("\n")
            for n in range(min_length, min_length + extra_length + 1)
            for start in range(len(line) - n + 1)
        )
        assert {ngrams[column]: row[column] for column in np.flatnonzero(row)} == expected


@given(TEXT_LISTS, TEXT_LISTS)
def test_aligned_counts_equal_joint_counts(train_texts, test_texts):
    keys = count_ngrams(characters(train_texts), 1, 3).keys
    joint_counts = count_ngrams(characters(train_texts + test_texts), 1, 3)
    expected = joint_counts.matrix.toarray()[len(train_texts) :, np.isin(joint_counts.keys, keys)]
    assert np.array_equal(count_ngrams(characters(test_texts), 1, 3).align(keys).toarray(), expected)


def test_ngram_keys_match_saved_model_format():
    assert count_ngrams(words(["a 語"]), 1, 2).keys.tolist() == [
        0x100D7E35C46F68FD,
        0x1327E2A538B87372,
        0x29A47F68192A68F4,
    ]


def test_filter_and_interleave_preserve_sentence_boundaries():
    tokens = words(["The cat\nthe END", "", "the"]).map(str.lower)
    filtered = tokens.keep(tokens.where(lambda word: word != "the"))
    assert filtered.interleave(filtered.map(str.upper)).lists() == [["cat", "CAT", "end", "END"], [], []]
    assert len(count_ngrams(filtered, 2, 2).keys) == 0

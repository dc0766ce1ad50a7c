"""Scalar feature classes: lengths, proportions, vocabulary richness and readability."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from mtbench.features.events import SentenceViews
from mtbench.text.sequences import Array, Sequences
from mtcorpus.text.languages import get_base_language

_VOWELS = re.compile("[aeiouyæøœаеиоуыэюяіαεηιουω]+")
_SILENT_ENDING = re.compile(r"(?<=[^aeiouyl])e$|(?<=[^aeiouydt])ed$|(?<=[^aeiouycghsxz])es$")
_ACCENT = re.compile("[\u0300-\u036f]")


def count_syllables(word: str, lang: str) -> int:
    """Count the vowel groups in `word`, with a minimum of 1 (the result for scripts without vowels)."""
    unaccented = _ACCENT.sub("", unicodedata.normalize("NFD", word))
    pronounced = _SILENT_ENDING.sub("", unaccented) if get_base_language(lang) == "en" else unaccented
    return max(1, len(_VOWELS.findall(pronounced)))


def compute_measures(texts: csr_array, sentences: SentenceViews, word_counts: csr_array) -> dict[str, Array]:
    """Return all measures per text, given text-by-sentence `texts` and sentence-by-word `word_counts`."""

    def sum_per_text(sequences: Sequences, get_value: Callable[[str], int]) -> Array:
        symbol_values = np.fromiter(map(get_value, sequences.symbols), np.float32)
        sentence_values = csr_array(
            (symbol_values[sequences.ids], np.zeros(len(sequences.ids), np.int32), sequences.token_offsets),
            shape=(len(sequences), 1),
        )
        return np.asarray(texts @ (sentence_values @ np.ones(1)))

    def divide_safely(numerators: Array, denominators: Array) -> Array:
        return np.asarray(numerators / np.maximum(denominators, 1))

    vocabulary = texts @ word_counts

    def sum_over_vocabulary(values: Array) -> Array:
        arrays = values.astype(float), vocabulary.indices, vocabulary.indptr
        return np.asarray(csr_array(arrays, shape=vocabulary.shape).sum(axis=1))

    characters, words = (
        texts @ np.diff(sequences.token_offsets) for sequences in (sentences.characters, sentences.words)
    )
    sentence_counts, unique_words = np.diff(texts.indptr), np.diff(vocabulary.indptr)
    syllable_counts = {word: count_syllables(word, sentences.lang) for word in sentences.words.symbols}
    syllables_per_word = divide_safely(sum_per_text(sentences.words, syllable_counts.__getitem__), words)
    complex_word_share = divide_safely(
        sum_per_text(sentences.words, lambda word: syllable_counts[word] >= 3), words
    )
    sentence_length = divide_safely(words, sentence_counts)
    return {
        "character count": characters,
        "letter count": sum_per_text(sentences.characters, str.isalpha),
        "word count": words,
        "sentence count": sentence_counts,
        "unique words": unique_words,
        "characters per word": divide_safely(sum_per_text(sentences.words, len), words),
        "syllables per word": syllables_per_word,
        "sentence length": sentence_length,
        "lexical density": divide_safely(unique_words, words),
        "Gunning fog index": 0.4 * (sentence_length + 100 * complex_word_share),
        "Flesch reading ease": 206.835 - 1.015 * sentence_length - 84.6 * syllables_per_word,
        "share of letters": divide_safely(sum_per_text(sentences.characters, str.isalpha), characters),
        "share of digits": divide_safely(sum_per_text(sentences.characters, str.isdigit), characters),
        "share of capitals": divide_safely(sum_per_text(sentences.characters, str.isupper), characters),
        "hapax legomena": divide_safely(sum_over_vocabulary(vocabulary.data == 1), words),
        "dis legomena": divide_safely(sum_over_vocabulary(vocabulary.data == 2), words),
        # The usual factor of 10,000 is omitted: Naive Bayes would interpret the value as a count.
        "Yule's K": divide_safely(sum_over_vocabulary(vocabulary.data**2) - words, words**2),
    }

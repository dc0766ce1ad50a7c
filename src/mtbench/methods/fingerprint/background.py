"""The outside data of `fingerprint-pooled`: a model of each shipped corpus, fitted once and cached."""

import hashlib
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

import mtcorpus
from mtbench.corpus import load_corpus
from mtbench.features.key_table import build_key_table
from mtbench.features.views import encode_views
from mtbench.methods.fingerprint.training import make_training_set
from mtbench.text.ngrams import hash_symbol
from mtbench.text.sequences import Array, compute_offsets
from mtcorpus.common.console import print_note
from mtcorpus.common.paths import get_cache_directory, write_atomically
from mtcorpus.text.languages import get_base_language

#: The shipped recipes of the background, by the language of their translations.
BACKGROUND_RECIPES = {
    "cs": ("wmt23-en-cs", "wmt24-en-cs"),
    "de": ("wmt22-en-de", "wmt23-en-de", "wmt24-en-de"),
    "en": (
        *(f"wmt22-{lang}-en" for lang in ("cs", "de", "ja", "zh")),
        *(f"wmt23-{lang}-en" for lang in ("de", "he", "ja", "ru", "zh")),
        *("deepl-google-de-en", "gpt-mt-ja-en", "mozilla-ja-en", "mozilla-zh-en"),
    ),
    "es": ("wmt24-en-es",),
    "fr": ("wmt22-de-fr",),
    "ja": ("wmt22-en-ja", "wmt23-en-ja", "wmt24-en-ja"),
    "ru": ("wmt23-en-ru", "wmt24-en-ru"),
    "zh": ("wmt22-en-zh", "wmt23-en-zh", "wmt24-en-zh", "wmt24-ja-zh"),
}
# Part of the cache key. Increase it with any change to the features, the weights or the stored arrays.
_CACHE_VERSION = 1
# A corpus is left out if it has this many of the excluded source lines, or of the long translations. The
# latter finds the same content in another source language, and corpora that come without their sources.
_MIN_SHARED_LINES = 10
_MIN_LONG_TRANSLATION_BYTES = 50
# Rarer n-grams are half of a model, and add little.
_MIN_FREQUENCY = 2
_NON_WORD_CHARACTERS = re.compile(r"\W+")


@dataclass(frozen=True)
class Background:
    """The weights of several corpus models, over the union of their n-grams."""

    keys: Array
    key_table: Array
    #: N-grams by the labels of all corpora.
    weights: csr_array
    #: The number of sentences that contain each n-gram.
    frequencies: Array
    #: The norm of an n-gram's weights, relative to n-grams of similar frequency.
    saliences: Array


def select_models(lang: str, sources: Iterable[str], translations: Iterable[str]) -> dict[str, Path]:
    """Return, by recipe name, the model files for `lang` that saw none of the lines `sources`.

    A corpus that shares many `sources` or `translations` is left out. One that shares a few source lines,
    such as greetings, is refitted without them.
    """
    paths = {}
    source_hashes, translation_hashes = _hash_lines(sources), _hash_lines(translations)
    for name in BACKGROUND_RECIPES.get(get_base_language(lang), ()):
        with np.load(_fit_cached_model(name, [])) as model:
            shared_sources = np.intersect1d(model["sources"], source_hashes)
            shared_count = np.isin(model["long_translations"], translation_hashes).sum()
        if max(len(shared_sources), shared_count) < _MIN_SHARED_LINES:
            paths[name] = _fit_cached_model(name, shared_sources.tolist())
    return paths


@lru_cache(maxsize=1)  # The folds of a cross-validation have the same background.
def load_background(paths: tuple[Path, ...]) -> Background:
    """Merge the model files `paths`."""
    models = []
    for path in paths:
        with np.load(path) as model:
            models.append((model["keys"], model["weights"], model["frequencies"]))
    all_keys, matrices, all_frequencies = zip(*models, strict=True)
    keys, rows = np.unique(np.concatenate(all_keys), return_inverse=True)
    widths = [matrix.shape[1] for matrix in matrices]
    starts = compute_offsets(np.bincount(rows, np.repeat(widths, [len(matrix) for matrix in matrices])))
    values, columns = np.empty(starts[-1], np.float32), np.empty(starts[-1], np.int32)
    next_entries, energies = starts[:-1].copy(), np.zeros(len(keys))
    model_rows = np.split(rows, np.cumsum([len(matrix) for matrix in matrices])[:-1])
    for matrix, indices, first_column in zip(matrices, model_rows, compute_offsets(widths), strict=False):
        entries = next_entries[indices, None] + np.arange(matrix.shape[1])
        values[entries], columns[entries] = matrix, first_column + np.arange(matrix.shape[1])
        next_entries[indices] += matrix.shape[1]
        energies[indices] += np.einsum("ij,ij->i", matrix, matrix)
    weights = csr_array((values, columns, starts.astype(np.int32)), shape=(len(keys), sum(widths)))

    frequencies = np.bincount(rows, np.concatenate(all_frequencies))
    bins = np.log1p(frequencies).astype(int)
    mean_energies = np.bincount(bins, energies) / np.bincount(bins).clip(min=1)
    saliences = np.sqrt(energies / mean_energies.clip(min=1e-20)[bins])
    return Background(
        keys, build_key_table(keys), weights, frequencies.astype(np.float32), saliences.astype(np.float32)
    )


def _hash_lines(lines: Iterable[str]) -> Array:
    return np.fromiter(map(_hash_line, lines), np.uint64)


@lru_cache(maxsize=2**16)  # The folds of a cross-validation have the same excluded lines.
def _hash_line(line: str) -> int:
    """Return a hash of the letters and digits of `line`, or 0 if it has none."""
    content = _NON_WORD_CHARACTERS.sub("", line).casefold()
    return hash_symbol(content) if content else 0


def _fit_cached_model(name: str, excluded_hashes: list[int]) -> Path:
    """Return the model file of the recipe `name`, fitted without the source lines `excluded_hashes`."""
    recipe = mtcorpus.list_shipped_recipes()[name].read_bytes()
    digest = hashlib.sha256(repr((_CACHE_VERSION, recipe, excluded_hashes)).encode()).hexdigest()[:16]
    path = get_cache_directory() / "backgrounds" / f"{name}-{digest}.npz"
    if zipfile.is_zipfile(path):
        return path
    print_note(f"Fitting the background model of {name}.")
    corpus = load_corpus(name)
    source_hashes, samples = _hash_lines(corpus.source_lines.texts), corpus.samples(1)
    is_excluded = np.isin(source_hashes, np.array(excluded_hashes, np.uint64))
    samples = samples[~is_excluded[samples.source_ids]]
    labels = np.unique(samples.labels, return_inverse=True)[1]
    training_set = make_training_set(encode_views(samples.texts, corpus.pair[1]), labels, None)
    weights = training_set.fit_weights(np.arange(len(labels)))[:, : training_set.label_count]
    frequencies = np.bincount(training_set.matrix.columns).astype(np.int32)
    is_kept = frequencies >= _MIN_FREQUENCY
    long_texts = [text for text in samples.texts if len(text.encode()) >= _MIN_LONG_TRANSLATION_BYTES]
    with write_atomically(path) as temporary_path:
        np.savez(
            temporary_path,
            keys=training_set.matrix.keys[is_kept],
            weights=weights[is_kept],
            frequencies=frequencies[is_kept],
            sources=np.setdiff1d(source_hashes, np.zeros(1, np.uint64)),
            long_translations=np.setdiff1d(_hash_lines(long_texts), np.zeros(1, np.uint64)),
        )
    return path

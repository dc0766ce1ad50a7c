"""A fitted fingerprint: a weight for each n-gram and label, and the calibration of their sums."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtbench.classifiers.calibration import Calibration
from mtbench.features.key_table import build_key_table, find_columns
from mtbench.features.view_keys import BATCH_SENTENCES, hash_passages
from mtbench.features.views import EncodedViews
from mtbench.methods.fingerprint.kernels import sum_weights
from mtbench.simd import pad_columns
from mtbench.text.sequences import Array, compute_offsets
from mtbench.threads import map_in_threads

# The exponent on n-gram counts. Repeats, such as a name in one document, are not independent evidence.
_DAMPING = 0.6


@dataclass(frozen=True)
class Scorer:
    #: Distinct n-gram keys, in any order.
    keys: Array
    #: N-grams by labels.
    weights: Array
    calibration: Calibration
    #: The sentence count of the longest calibration passage.
    max_sentences: int

    @cached_property
    def key_table(self) -> Array:
        return build_key_table(self.keys)

    @cached_property
    def padded_weights(self) -> Array:
        return pad_columns(self.weights)

    def get_weights(self, keys: Array) -> Array:
        """Return the weight rows for `keys`, with zeros for n-grams that were not in the training data."""
        columns = find_columns(self.key_table, keys)
        weights: Array = self.weights.take(columns, axis=0).astype(np.float32, copy=False)
        weights[columns < 0] = 0
        return weights

    def split_windows(self, texts: EncodedViews) -> tuple[Array, Array]:
        """Split every text evenly into spans of up to `max_sentences`. Return them and each text's count."""
        lengths = np.diff(texts.offsets)
        part_counts = -(-lengths // self.max_sentences)
        text_ids = np.repeat(np.arange(len(texts)), part_counts)
        part_ids = np.arange(len(text_ids)) - compute_offsets(part_counts)[text_ids]
        starts = texts.offsets[text_ids] + part_ids * lengths[text_ids] // part_counts[text_ids]
        return np.column_stack([starts, np.r_[starts, len(texts.sentence_ids)][1:]]), part_counts

    def score_texts(self, texts: EncodedViews) -> tuple[Array, Array]:
        """Return scores and sizes. A text over `max_sentences` is split evenly and its parts are averaged."""
        spans, part_counts = self.split_windows(texts)
        scores, sizes = self.score_spans(texts, spans)
        if len(scores) == len(texts):
            return scores, sizes
        first_parts = compute_offsets(part_counts)[:-1]
        mean_scores = np.add.reduceat(scores, first_parts) / part_counts[:, None]
        return mean_scores, np.add.reduceat(sizes, first_parts) / part_counts

    def score_spans(self, texts: EncodedViews, spans: Array) -> tuple[Array, Array]:
        """Return the scores and distinct n-gram counts of (start, end) `spans` of `texts.sentence_ids`."""
        table, weights = self.key_table, self.padded_weights

        def score_batch(batch: Array) -> tuple[Array, Array]:
            keys, repeats, offsets = hash_passages(texts.hashes, texts.sentence_ids, batch)
            multipliers = compute_multipliers(batch)
            return sum_weights(find_columns(table, keys), repeats, offsets, weights, multipliers), np.diff(
                offsets
            )

        sums, sizes = map(np.concatenate, zip(*map_in_threads(score_batch, split_spans(spans)), strict=True))
        return sums[:, : self.weights.shape[1]] / np.sqrt(sizes)[:, None], sizes.astype(float)

    def predict_probabilities(self, texts: EncodedViews) -> Array:
        return self.calibration.predict_probabilities(*self.score_texts(texts))


def compute_multipliers(spans: Array) -> Array:
    """Return the factor on the weight of an n-gram, by the number of sentences of a span that contain it."""
    return np.arange(np.diff(spans).max(initial=0) + 1, dtype=np.float32) ** _DAMPING


def split_spans(spans: Array) -> list[Array]:
    """Split (start, end) `spans` into at least one batch, of about `BATCH_SENTENCES` sentences each."""
    batch_ids = np.cumsum(spans[:, 1] - spans[:, 0]) // BATCH_SENTENCES
    return np.split(spans, np.flatnonzero(np.diff(batch_ids)) + 1)

"""Trains a model on a corpus."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mtbench.corpus import Corpus, CorpusLike, Label, load_corpus
from mtbench.features.views import encode_views
from mtbench.identify.distinctive_phrases import learn_distinctive_phrases
from mtbench.identify.language import detect_corpus_language
from mtbench.identify.metadata import ModelMetadata, TrainingCorpusInfo
from mtbench.identify.model import Model
from mtbench.identify.open_set import fit_statistics
from mtbench.identify.reliability import convert_held_out, measure_reliability
from mtbench.identify.scoring import measure_presence
from mtbench.identify.segments import split_segments
from mtbench.identify.storage import check_model_path, compute_weight_step
from mtbench.methods.fingerprint.training import fit_folds, make_training_set
from mtbench.samples import Samples
from mtbench.text.sequences import Array, StringIndex
from mtbench.text.tokens import words
from mtcorpus.common.errors import UserError

_MIN_SENTENCES = 20
_MIN_GROUPS = 3
# Distinctive phrases are learned from about this many segments.
_MAX_PHRASE_SEGMENTS = 30_000


def train(
    corpus: CorpusLike,
    out: str | Path | None = None,
    *,
    label: Label = "engine",
    engines: Sequence[str] | None = None,
) -> Model:
    """Fit the `fingerprint` method on a whole corpus and measure its reliability.

    Args:
        corpus: A corpus, or anything that `load_corpus` accepts.
        out: The model file to write, or None to write no file.
        label: `engine` or `author`: the label to predict.
        engines: The engines whose translations are used; all by default.

    Returns:
        The trained model.

    Raises:
        UserError: If `out` cannot be written, there are fewer than 2 labels, or a label has fewer than 20
            sentences or 3 works.
    """
    if out is not None:
        check_model_path(Path(out))
    loaded = load_corpus(corpus)
    samples = loaded.samples(1, label)
    loaded.check_engines(engines or ())
    if engines:
        samples = samples[np.isin(samples.engines, engines)]
    model = fit_model(samples, describe_corpus(loaded, label))
    if out is not None:
        model.save(out)
    return model


def describe_corpus(corpus: Corpus, label: Label) -> TrainingCorpusInfo:
    versions = {
        name: "; ".join(filter(None, [record.origin, ", ".join(record.model_versions)]))
        for name, record in corpus.manifest.engines.items()
    }
    return TrainingCorpusInfo(corpus.name, corpus.version, corpus.content_hash, *corpus.pair, label, versions)


def fit_model(samples: Samples, origin: TrainingCorpusInfo) -> Model:
    """Fit a model on `samples`, which must be single sentences."""
    (names, labels), groups = _index_strings(samples.labels), _index_strings(samples.groups)[1]
    _check_label_sizes(names, labels, groups, origin)
    segments, rows = split_segments(samples.texts.tolist())
    selected = _select_phrase_segments(labels[rows], groups[rows])
    tokens = words([segments[index] for index in selected.tolist()], origin.lang)
    detected_lang = detect_corpus_language(segments, origin.lang)
    training_set = make_training_set(encode_views(segments, origin.lang), labels[rows], groups[rows])
    del segments  # Frees about 200 bytes per sentence before the fit, which sets the peak memory.
    scorer, held_out = fit_folds(training_set, training_set.fit_weights, measure=measure_presence)
    del training_set
    # Quantise as the model file does, so that results are identical before and after saving.
    step = compute_weight_step(scorer)
    scorer = replace(scorer, weights=np.rint(scorer.weights / step) * step)
    open_set = fit_statistics(convert_held_out(held_out), held_out.labels, held_out.lengths)
    if not (records := measure_reliability(held_out, scorer.calibration.sizes, open_set)):
        raise UserError(
            f"The {origin.label}s of '{origin.corpus}' have no sentences of similar length to compare."
        )
    rows = rows[selected]
    metadata = ModelMetadata(
        origin,
        sentences=dict(zip(names, np.bincount(labels).tolist(), strict=True)),
        records=records,
        habits=list(
            learn_distinctive_phrases(tokens, samples.texts[rows], samples.labels[rows], groups[rows], scorer)
        ),
        is_typography_blind=True,
        detected_lang=detected_lang,
        open_set=open_set,
    )
    return Model(metadata, scorer)


def _index_strings(values: Array) -> tuple[list[str], Array]:
    """Return the sorted distinct `values` and their indices. `np.unique` is slow on strings."""
    index = StringIndex()
    index.add_all(sorted(set(values)))
    return index.names, index.add_all(values).astype(np.int64)


def _check_label_sizes(names: list[str], labels: Array, groups: Array, origin: TrainingCorpusInfo) -> None:
    if len(names) < 2:
        raise UserError(f"A model needs two or more {origin.label}s to tell apart.")
    if (counts := np.bincount(labels)).min() < _MIN_SENTENCES:
        raise UserError(
            f"'{names[counts.argmin()]}' has {counts.min()} sentences in '{origin.corpus}', and a model "
            f"needs {_MIN_SENTENCES} of each {origin.label}. Add texts, or leave it out."
        )
    for label_id, name in enumerate(names):
        # With fewer groups, held-out passages would share a work with the training data.
        if (work_count := len(np.unique(groups[labels == label_id]))) < _MIN_GROUPS:
            raise UserError(
                f"'{name}' has {work_count} works in '{origin.corpus}', and a model needs {_MIN_GROUPS} of "
                f"each {origin.label} to measure how reliable it is. Add works, or leave it out."
            )


def _select_phrase_segments(labels: Array, groups: Array) -> Array:
    """Return the indices of the first segments of every label in every group, which are parallel."""
    _, cell_ids, counts = np.unique(
        labels * (groups.max() + 1) + groups, return_inverse=True, return_counts=True
    )
    order = np.argsort(cell_ids, kind="stable")
    ranks = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    selected: Array = np.sort(order[ranks < counts[cell_ids[order]] * _MAX_PHRASE_SEGMENTS / len(order)])
    return selected

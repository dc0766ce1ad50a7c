"""Fit the linear models and thresholds of `mtbench audit` on the development sets, and write model.json.

python benchmarks/audit_fit.py
"""

import json
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from audit_data import DEVELOPMENT, TestSet, load_test_set
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from sklearn.linear_model import LogisticRegression

import mtbench.audit
from mtbench.audit.comparison import compare_engines
from mtbench.audit.evidence import MAX_MODELLED_RIVALS, THRESHOLD_WORD_COUNTS
from mtbench.audit.matching import match_sentences
from mtbench.audit.ngram_table import NgramTable, compute_novelty
from mtbench.audit.phrases import PhrasedText, extract_phrases

CHUNK_COUNTS = dict(zip(THRESHOLD_WORD_COUNTS, (90, 24), strict=True))
#: By hypothesis: each kind of sample's weight per test set. Negative kinds have a negative sign.
CLASS_WEIGHTS = {
    "engine": {"post-edit": 1, "synthetic": 0.3, "human": -2, "absent": -2},
    "machine": {"post-edit": 1, "synthetic": 0.3, "absent": 0.5, "human": -3},
}
#: By hypothesis: the fraction of each negative kind that may exceed the threshold.
ERROR_RATES = {"engine": {"human": 0.002, "absent": 0.015}, "machine": {"human": 0.001}}
L2_PENALTY = 0.02
#: Added to the thresholds with one or two rivals. The fit draws them at random, but a user's may all be weak.
FEW_RIVALS_MARGIN = 0.3

rng = random.Random(0)


class Sample(NamedTuple):
    test_set: str
    kind: str
    min_words: int
    #: One row per candidate. For a post-edit, the first is the true engine.
    features: NDArray[Any]


def synthesise_post_edit(output: PhrasedText, human: PhrasedText) -> PhrasedText:
    """Apply a random part of the edits that turn `output` into `human`, so every domain has positives."""
    mean_rate, tokens, starts = rng.uniform(0.1, 0.5), [], [0]
    for span, human_span in zip(output.spans, match_sentences(output, human).spans, strict=True):
        original, target = output.tokens[slice(*span)], human.tokens[slice(*human_span)]
        rate, edited = rng.betavariate(1.5 * mean_rate, 1.5 * (1 - mean_rate)), []
        is_applied = rng.random() < rate
        for tag, start, end, target_start, target_end in Levenshtein.opcodes(original, target):
            edited += target[target_start:target_end] if is_applied else original[start:end]
            if tag == "equal":
                is_applied = rng.random() < rate
        tokens += edited or original
        starts.append(len(tokens))
    return replace(output, starts=np.array(starts), tokens=tokens)


def iterate_samples(name: str, data: TestSet, min_words: int, chunk: slice) -> Iterator[Sample]:
    def parse_chunk(lines: list[str]) -> PhrasedText:
        return extract_phrases(lines[chunk], data.lang)

    labels, outputs = list(data.engines), list(map(parse_chunk, data.engines.values()))
    suspects = [("human", -1, parse_chunk(lines)) for lines in data.humans.values()]
    suspects += [
        ("post-edit", labels.index(key), parse_chunk(lines)) for key, lines in data.post_edits.items()
    ]
    if not data.post_edits:
        engine = rng.randrange(len(labels))
        suspects.append(("synthetic", engine, synthesise_post_edit(outputs[engine], suspects[0][2])))
    # Taraxü's engines come in pairs of one family, which no threshold separates from a post-edit.
    if not name.startswith("taraxu"):
        suspects += [("absent", engine, outputs[engine]) for engine in rng.sample(range(len(labels)), 2)]
    source = parse_chunk(data.source)
    for kind, origin, suspect in suspects:
        matches = [match_sentences(suspect, output) for output in outputs]
        table, novelty = NgramTable(suspect, matches, source), compute_novelty(suspect)
        others = [engine for engine in range(len(labels)) if engine != origin]
        for count in [1, 2, 3, len(labels)] + ([1, 2, 3, 4] if kind == "human" else []):
            rng.shuffle(others)
            engines = ([] if kind in ("human", "absent") else [origin]) + others
            rivals = {key: [rival for rival in engines[:count] if rival != key] for key in engines[:count]}
            measurements = compare_engines(suspect, matches, novelty, table, rivals).values()
            yield Sample(name, kind, min_words, np.array([features for _, features in measurements]))


def fit_model(hypothesis: str, samples: list[Sample]) -> dict[str, list[float]]:
    pages = [sample for sample in samples if sample.min_words == THRESHOLD_WORD_COUNTS[0]]
    group_sizes = Counter((sample.test_set, sample.kind) for sample in pages)
    rows, signed_weights = [], []
    for test_set, kind, _, features in pages:
        features = features if kind in ("human", "absent") else features[:1]
        weight = CLASS_WEIGHTS[hypothesis][kind] / group_sizes[test_set, kind] / len(features)
        rows.append(features)
        signed_weights += [weight] * len(features)
    classifier = LogisticRegression(C=1 / L2_PENALTY, solver="newton-cholesky")
    classifier.fit(np.vstack(rows), np.greater(signed_weights, 0), np.abs(signed_weights))
    coefficients = classifier.coef_[0]
    coefficients[0] += classifier.intercept_[0]
    coefficients = coefficients.round(3) + 0.0

    def compute_threshold(min_words: int, kind: str) -> float:
        selected = [sample for sample in samples if (sample.min_words, sample.kind) == (min_words, kind)]
        scores = [(sample.features @ coefficients).max() for sample in selected]
        return round(float(np.quantile(scores, 1 - ERROR_RATES[hypothesis][kind])), 2)

    margin = FEW_RIVALS_MARGIN if len(samples[0].features) in (2, 3) else 0
    thresholds = [
        round(margin + max(compute_threshold(min_words, kind) for kind in ERROR_RATES[hypothesis]), 2)
        for min_words in THRESHOLD_WORD_COUNTS
    ]
    return {"thresholds": thresholds, "coefficients": coefficients.tolist()}


def collect_samples() -> list[Sample]:
    samples: list[Sample] = []
    for name in DEVELOPMENT:
        data = load_test_set(name)
        for min_words, max_count in CHUNK_COUNTS.items():
            for chunk in data.sample_chunks(min_words, max_count):
                samples += iterate_samples(name, data, min_words, chunk)
    return samples


def write_models(samples: list[Sample]) -> None:
    groups = [
        [sample for sample in samples if min(len(sample.features) - 1, MAX_MODELLED_RIVALS) == rival_count]
        for rival_count in range(MAX_MODELLED_RIVALS + 1)
    ]
    models = {hypothesis: [fit_model(hypothesis, group) for group in groups] for hypothesis in CLASS_WEIGHTS}
    text = json.dumps(models).replace('{"thresholds"', '\n  {"thresholds"').replace(" \n", "\n")
    Path(mtbench.audit.__file__).with_name("model.json").write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    write_models(collect_samples())

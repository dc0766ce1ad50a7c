"""Synthetic engines that translate the same sentences with different synonym preferences."""

import random

import numpy as np

from mtbench.samples import Samples

NOUNS = ["river", "garden", "letter", "window", "market", "teacher"]
NOUNS += ["engine", "harbour", "village", "doctor", "winter", "station"]
SYNONYMS = [
    ("however", "but", "yet", "still"),
    ("big", "large", "huge", "great"),
    ("bought", "purchased", "got", "acquired"),
    ("near", "beside", "by", "around"),
    ("quickly", "fast", "rapidly", "swiftly"),
]
#: `delta` is held out of training to test unseen engines.
ENGINE_NAMES = ("alpha", "beta", "gamma", "delta")


def generate_translations(engine_name, lines, bias=0.35):
    """Return one sentence per seed in `lines`, using the engine's synonym with probability `bias`."""
    sentences = []
    for line in lines:
        content_random, style_random = random.Random(line), random.Random(f"{engine_name} {line}")
        engine_index = ENGINE_NAMES.index(engine_name)
        conjunction, adjective, verb, preposition, adverb = (
            options[engine_index] if style_random.random() < bias else style_random.choice(options)
            for options in SYNONYMS
        )
        subject, item, location = content_random.sample(NOUNS, 3)
        clause = f"the {adjective} {subject} {verb} a {item} {preposition} the {location} {adverb}"
        sentences.append(f"{conjunction.title()} {clause}.")
    return sentences


def make_samples(engine_names=ENGINE_NAMES[:3], lines=range(600), bias=0.35):
    def make_column(values):
        return np.array(list(values), dtype=object)

    labels = make_column(engine_name for engine_name in engine_names for _ in lines)
    groups = make_column(f"work{line // 20}" for _ in engine_names for line in lines)
    texts = make_column(
        text for engine_name in engine_names for text in generate_translations(engine_name, lines, bias)
    )
    empty_column = make_column([""] * len(texts))
    return Samples(
        np.arange(len(texts)), texts, labels, labels, empty_column, groups, groups, empty_column, empty_column
    )

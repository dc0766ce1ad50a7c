"""Synthetic translations of one source, for the tests of `mtbench audit`."""

import random

LINE_COUNT = 40
SOURCE = [f"Origen{line} de la frase." for line in range(LINE_COUNT)]


def make_translation(seed, variant_rate=0.15, line_count=LINE_COUNT):
    """Return synthetic lines in which a word is replaced by a random variant with `variant_rate`."""
    rng = random.Random(seed)

    def make_word(line, index):
        return f"w{line}x{index}" + (rng.choice("abcdef") if rng.random() < variant_rate else "")

    return [
        " ".join(make_word(line, index) for index in range(16)).capitalize() + "."
        for line in range(line_count)
    ]


ENGINES = {label: make_translation(label) for label in ("one", "two", "three", "four")}
HUMAN = make_translation("human", variant_rate=0.3)

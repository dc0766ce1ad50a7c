"""Synthetic parallel text with the line lengths and word overlap of real translations."""

import random


def generate_story(line_count, seed=0):
    """Return the source lines and two translations that share about two thirds of their words."""
    generator = random.Random(seed)

    def generate_words(count):
        syllables = [first + second for first in "bdfghklmnprstvz" for second in "aeiou"]
        return ["".join(generator.choices(syllables, k=generator.randint(1, 3))) for _ in range(count)]

    columns = [], [], []
    for _ in range(line_count):
        words = generate_words(generator.choice([4, 6, 10, 16, 26]))
        variant = [word if generator.random() < 0.7 else generate_words(1)[0] for word in words]
        for column, line in zip(columns, [generate_words(len(words)), words, variant], strict=True):
            column.append(" ".join(line).capitalize() + ".")
    return columns


def reflow_lines(lines):
    """Redistribute the words evenly over as many lines."""
    words = " ".join(lines).split()
    bounds = [len(words) * index // len(lines) for index in range(len(lines) + 1)]
    return [" ".join(words[bounds[index] : bounds[index + 1]]) for index in range(len(lines))]

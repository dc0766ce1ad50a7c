"""Small recipes made of recorded translations."""

import json
import random

WORDS = ["river", "stone", "lamp", "window", "garden", "letter", "winter", "horse", "bread", "candle"]


def generate_sentences(count, seed):
    generator = random.Random(seed)
    return [
        f"The {' '.join(generator.choices(WORDS, k=4))} is number {seed}x{index}." for index in range(count)
    ]


def write_recipe(directory, sources, outputs, **settings):
    """Write line-aligned files and their recipe, and return its path."""
    directory.mkdir(parents=True, exist_ok=True)
    settings = {"name": "tiny", "source_lang": "ja", "target_lang": "en"} | settings
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    lines += ["[[sources]]", 'type = "lines"', 'path = "source.txt"']
    (directory / "source.txt").write_text("\n".join(sources) + "\n", encoding="utf-8")
    for index, (label, texts) in enumerate(outputs.items()):
        (directory / f"{index}.txt").write_text("\n".join(texts) + "\n", encoding="utf-8")
        lines += [f"[engines.{json.dumps(label)}]", 'type = "recorded"', f'path = "{index}.txt"']
    (directory / "recipe.toml").write_text("\n".join(lines), encoding="utf-8")
    return directory / "recipe.toml"


def write_two_engine_recipe(directory, count=100, seed=0, **settings):
    """Write a recipe with engines `a` and `b`, and return its path. Only `b` depends on `seed`."""
    sources = [f"これは{index}番目の文です。" for index in range(count)]
    outputs = {"a": generate_sentences(count, "a"), "b": generate_sentences(count, seed)}
    return write_recipe(directory, sources, outputs, **settings)

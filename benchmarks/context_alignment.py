"""Measure how many rows a build with `unit = "work"` aligns correctly.

python benchmarks/context_alignment.py [RECIPE...]

A mock server answers each WMT document with one engine's recorded translation, with or without line breaks.
"""

import os
import sys
import tempfile
from itertools import product
from pathlib import Path

from mock_services import mock_server

import mtcorpus
from mtcorpus.engines.recorded import Recorded
from mtcorpus.engines.services.openai import OpenAI
from mtcorpus.text.normalise import normalise_text
from mtcorpus.translation.passages import make_passages

ENGINE_LABEL, GUIDE_LABEL = "ONLINE-B", "ONLINE-G"


def measure_recipe(name: str, directory: Path) -> None:
    recipe = mtcorpus.load_recipe(name)
    works = [work for source in recipe.sources for work in source.works(recipe.source_lang)]
    engine = recipe.engines[ENGINE_LABEL]
    assert isinstance(engine, Recorded)
    outputs = list(map(normalise_text, engine.read_outputs(ENGINE_LABEL, works, recipe.target_lang)))
    space = "" if recipe.target_lang in ("ja", "zh") else " "
    passages = make_passages({"": OpenAI(model="mock", unit="work")}, works, recipe.source_lang)[""]
    replies = {passage.text: [outputs[index] for index in passage.sentence_indices] for passage in passages}
    sentences = (normalise_text(sentence) for work in works for sentence in work.sentences)
    expected_pairs = set(zip(sentences, outputs, strict=True))
    for separator, guide_labels in product(["\n", space], [[], [GUIDE_LABEL]]):
        with mock_server.MockServer("openai") as server:
            server.translate = {text: separator.join(lines) for text, lines in replies.items()}.get
            engines = {label: recipe.engines[label] for label in guide_labels}
            engines["model"] = server.make_engine(unit="work", key_env="")
            variant = recipe.model_copy(update={"engines": engines})
            table = mtcorpus.build(variant, tempfile.mkdtemp(dir=directory)).parallel()
        pairs = list(zip(table["source"].to_pylist(), table["model"].to_pylist(), strict=True))
        exact_share = sum(pair in expected_pairs for pair in pairs) / len(pairs)
        print(
            f"{name}, separator {separator!r}, {len(guide_labels)} guides: {len(pairs):,} rows, "
            f"{exact_share:.1%} exact, {table['model'].null_count / len(pairs):.1%} null"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        os.environ["MTCORPUS_CACHE"] = temporary_directory
        for recipe_name in sys.argv[1:] or ["wmt22-ja-en", "wmt24-en-de", "wmt24-en-ja"]:
            measure_recipe(recipe_name, Path(temporary_directory))

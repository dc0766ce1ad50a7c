"""Synthetic corpora in which every engine has a marker word, and leaderboards built on them."""

import csv
import json
import random

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from support.recipes import WORDS

import mtbench
import mtcorpus

#: Per engine: its kind, marker word and apostrophe character.
ENGINES = {
    "alpha": ("machine", "indeed", "'"),
    "beta": ("machine", "however", "'"),
    "gamma": ("machine", "perhaps", "'"),
    "curly": ("machine", "perhaps", "’"),
    "person": ("human", "frankly", "'"),
    "refA": ("unverified", "however", "'"),
}

NAIVE_BAYES_SOURCE = """\
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline


def make(lang):
    return make_pipeline(CountVectorizer(token_pattern=r"\\w+|\\S"), MultinomialNB())
"""


def make_naive_bayes():
    return make_pipeline(CountVectorizer(token_pattern=r"\w+|\S"), MultinomialNB())


def build_corpus(directory, works=range(20), engines=tuple(ENGINES), lang="en", sources=True):
    """Build ten sentences per work. A sentence names its work and line; 80% contain the marker word."""
    directory.mkdir(parents=True)
    with (directory / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["source", "work", "author", "published_split", *engines])
        for work in works:
            for line in range(10):
                generator = random.Random(f"{work} {line}")
                words = " ".join(generator.choices(WORDS[work % 2 :: 2], k=4))
                markers = {
                    name: marker if generator.random() < 0.8 else "then"
                    for name, (_, marker, _) in ENGINES.items()
                }
                outputs = [
                    f"It{ENGINES[name][2]}s {markers[name]} the {words} of w{work} l{line}."
                    for name in engines
                ]
                source = f"{'これは' if sources else 'ほかの'}{work}の{line}番目です。"
                writer.writerow(
                    [source, f"w{work}", f"author{work % 2}", "test" if work > 14 else "train", *outputs]
                )
    lines = [
        'name = "habits"',
        'source_lang = "ja"' if sources else 'source_lang = "zh"',
        f'target_lang = "{lang}"',
    ]
    lines += ["[[sources]]", 'type = "table"', 'path = "rows.csv"']
    for engine in engines:
        lines += [f"[engines.{engine}]", 'type = "recorded"', f'kind = "{ENGINES[engine][0]}"']
    (directory / "recipe.toml").write_text("\n".join(lines), encoding="utf-8")
    return mtbench.load_corpus(mtcorpus.build(directory / "recipe.toml", directory / "built"))


def make_leaderboard(directory, corpus):
    mtbench.add_task(directory, "engines", corpus, [1, 5])
    mtbench.add_task(directory, "detect", corpus, [1], track="human-machine")
    return directory


def write_submission(board, directory_name, code=NAIVE_BAYES_SOURCE, extra="", **fields):
    directory = board / "submissions" / directory_name
    directory.mkdir(parents=True, exist_ok=True)
    defaults = {
        "name": directory_name,
        "description": "A test.",
        "link": "",
        "requirements": [],
        "outside_data": "none",
    }
    lines = [f"{key} = {json.dumps(value)}" for key, value in (defaults | fields).items()]
    (directory / "submission.toml").write_text("\n".join([*lines, extra]), encoding="utf-8")
    if code:
        (directory / "method.py").write_text(code, encoding="utf-8")
    return directory

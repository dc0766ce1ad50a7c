"""Models and texts of known origin, for `identify_fit.py` (development) and `identify_errors.py` (test).

The two sets share no line of text to identify: they differ in language pair, year or split.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from identify_data import ONLINE, read_text

from mtbench.identify.metadata import TrainingCorpusInfo
from mtbench.identify.training import fit_model
from mtbench.samples import Samples
from mtcorpus.text.normalise import normalise_text
from mtcorpus.text.sentences import split_sentences

LENGTHS = (10, 30, 60, 150, 400, 1000)
KNOWN, SHIFTED, HUMAN, UNKNOWN, RELATIVE, LANGUAGE = ROLES = (
    "Known engine",
    "Known engine, another year or genre",
    "Human text from outside the corpus",
    "Unknown engine",
    "Variant of a known engine",
    "Known engine, another source language",
)
# An unknown system that reproduces this share of a known one's lines is mostly that system.
MIN_RELATIVE_SHARE = 0.25
# One model with two decoding methods.
SAME_MODEL = {"NLLB_MBR_BLEU": "NLLB_Greedy"}
# Hold-outs as (period, offset): every fifth block of lines, or every second one for the longest texts.
FIFTHS, HALVES = [(5, offset) for offset in range(5)], [(2, 0), (2, 1)]

A, B, G, W, Y = ONLINE
GPT, NLLB, M = "GPT4-5shot", "NLLB_Greedy", "ONLINE-M"
WMT23_LABELS = [*ONLINE, GPT, NLLB, "human"]


def list_texts(corpus, systems):
    return [f"{corpus}/{system}" for system in systems]


@dataclass(frozen=True)
class Trial:
    """A model of `labels` in `corpus`, refitted for each of `holdouts`, and the `texts` to identify."""

    corpus: str
    labels: list[str]
    texts: list[str]
    holdouts: list[tuple[int, int]]

    @property
    def lang(self):
        return self.corpus[-2:]

    @property
    def name(self):
        labels = ", ".join(self.labels) if len(self.labels) < 4 else f"{len(self.labels)} labels"
        return f"{self.corpus} ({labels})"

    def get_blocks(self):
        # A line of WMT24 is a paragraph.
        line_count = len(read_text(f"{self.corpus}/{self.labels[0]}"))
        return np.arange(line_count) // (25 if self.corpus.startswith("wmt24") else 60)

    def fit_model(self, holdout):
        blocks = self.get_blocks()
        rows = np.flatnonzero(blocks % holdout[0] != holdout[1])
        lines = [
            normalise_text(read_text(f"{self.corpus}/{label}")[row]) for label in self.labels for row in rows
        ]
        texts, labels = np.array(lines, object), np.repeat(np.array(self.labels, object), len(rows))
        groups = np.tile(blocks[rows], len(self.labels))
        samples = Samples(np.arange(len(texts)), texts, labels, labels, *[groups] * 6)
        return fit_model(
            samples, TrainingCorpusInfo(self.corpus, "", "", *self.corpus.split("-")[1:], "engine")
        )

    def list_cases(self, holdout):
        """Yield the name, role, true label and sentences of every text, without the training lines."""
        for name in self.texts:
            corpus, system = name.split("/")
            lines = read_sentences(name)
            if corpus == self.corpus:
                lines = [lines[row] for row in np.flatnonzero(self.get_blocks() % holdout[0] == holdout[1])]
            elif holdout != self.holdouts[0]:
                continue
            label = "human" if system.startswith(("human", "source")) else system
            yield name, self.get_role(corpus, system, label), label, [part for line in lines for part in line]

    def get_role(self, corpus, system, label):
        if corpus == self.corpus and system in self.labels:
            return KNOWN
        if label == "human":
            return HUMAN
        if label in self.labels:
            return SHIFTED if corpus[-5:] == self.corpus[-5:] else LANGUAGE
        if SAME_MODEL.get(system) in self.labels:
            return RELATIVE
        known_texts = [name for name in list_texts(corpus, self.labels) if name in self.texts]
        shares = [compute_identical_share(f"{corpus}/{system}", name) for name in known_texts]
        return RELATIVE if max(shares, default=0) >= MIN_RELATIVE_SHARE else UNKNOWN


@cache
def read_sentences(name):
    """Return the sentences of every line of the text `name`."""
    corpus, system = name.split("/")
    lang = corpus[-5:-3] if system == "source" and corpus.startswith("wmt") else corpus[-2:]
    return [split_sentences(normalise_text(line), lang) for line in read_text(name)]


@cache
def compute_identical_share(first_name, second_name):
    pairs = zip(read_text(first_name), read_text(second_name), strict=True)
    return np.mean([first == second for first, second in pairs if len(first) >= 40])


def list_development_trials():
    english = [
        *list_texts("wmt23-zh-en", [*WMT23_LABELS, M, "HW-TSC", "IOL_Research", "ANVITA"]),
        *list_texts("wmt23-ru-en", [*WMT23_LABELS, M]),
        *list_texts("wmt22-zh-en", [*ONLINE, "human", "humanB"]),
        *list_texts("wmt22-de-en", [*ONLINE, "human", "humanB"]),
        "wmt22-en-de/source",
        "floresdev-zh-en/source",
    ]
    # Named engines are never mixed with WMT's anonymous ones, which may be the same.
    engines = ["google", "microsoft", "nllb", "opusmt", "bergamot-base"]
    named = [*list_texts("mozilla-zh-en", engines), *list_texts("floresdev-zh-en", engines)]
    named += ["floresdev-zh-en/source", "wmt23-zh-en/human", "wmt22-de-en/human", "wmt22-en-de/source"]
    czech = [*list_texts("wmt23-en-cs", [*WMT23_LABELS, M]), "wmt22-cs-en/source"]
    czech += list_texts(
        "wmt24-en-cs", ["Claude-3.5", "Llama3-70B", "Aya23", "Gemini-1.5-Pro", A, B, G, W, "human"]
    )
    models = [
        ("wmt23-zh-en", WMT23_LABELS, english),
        ("wmt23-zh-en", [A, G, W, Y, NLLB], english),
        ("wmt23-zh-en", [B, G, Y, GPT, M, "human"], english),
        ("wmt23-zh-en", [B, W, "human"], english),
        ("wmt23-zh-en", [B, W], english),
        ("wmt23-zh-en", [A, GPT], english),
        ("wmt23-zh-en", [Y, "human"], english),
        ("wmt23-ru-en", WMT23_LABELS, english),
        ("wmt23-ru-en", [B, G, GPT, "human"], english),
        ("wmt23-ru-en", [G, NLLB], english),
        ("wmt22-zh-en", [A, B, G, W, "human"], english),
        ("wmt22-zh-en", [A, B, Y], english),
        ("wmt22-zh-en", [G, W], english),
        ("wmt22-de-en", [A, B, W, Y], english),
        ("mozilla-zh-en", engines[:4], named),
        ("mozilla-zh-en", engines[:2], named),
        ("mozilla-zh-en", engines[::2], named),
        ("floresdev-zh-en", engines[1:], named),
        ("floresdev-zh-en", engines[:3:2], named),
        ("wmt23-en-cs", [A, B, G, W, GPT, NLLB, "human"], czech),
        ("wmt23-en-cs", [Y, W, NLLB], czech),
        ("wmt24-en-cs", ["Claude-3.5", "Llama3-70B", A, B, W, "human"], czech),
        ("wmt24-en-cs", ["Claude-3.5", B], czech),
    ]
    return [
        Trial(*model, holdouts=[FIFTHS[index % 5], HALVES[index % 2]]) for index, model in enumerate(models)
    ]


def list_test_trials():
    """Return the test trials. The first is the model of `wmt23-ja-en`."""
    others = [
        M,
        "AIRC",
        "ANVITA",
        "GTCOM_Peter",
        "KYB",
        "Lan-BridgeMT",
        "NAIST-NICT",
        "NLLB_MBR_BLEU",
        "SKIM",
    ]
    in_corpus = list_texts("wmt23-ja-en", [*WMT23_LABELS, *others, "ZengHuiMT"])
    human = ["wmt22-ja-en/human", "wmt22-cs-en/humanC", "wmt23-he-en/humanB", "fiction-zh-en/human"]
    human += ["news-de-en/human", "wmt23-en-ja/source", "wmt24-en-de/source", "florestest-zh-en/source"]
    english = [*in_corpus, *human, *list_texts("wmt22-ja-en", ONLINE), *list_texts("wmt22-cs-en", ONLINE)]
    english += list_texts("wmt23-he-en", [A, B, G, Y, GPT, NLLB]) + list_texts(
        "wmt23-de-en", WMT23_LABELS[:-1]
    )
    language_models = ["GPT-4", "Claude-3.5", "Llama3-70B", "Aya23", "Gemini-1.5-Pro", "Mistral-Large"]
    german = [*list_texts("wmt24-en-de", [*language_models, A, B, G, W, "human"]), "wmt23-de-en/source"]
    german += [*list_texts("wmt23-en-de", [*ONLINE, M, NLLB, "human"]), "wmt22-de-fr/source"]
    japanese = [*list_texts("wmt23-en-ja", [*WMT23_LABELS, M]), "wmt23-ja-en/source", "wmt22-en-ja/human"]
    named = ["news-de-en/deepl", "news-de-en/google", *human]
    named += list_texts("florestest-ja-en", ["microsoft", "nllb", "opusmt", "bergamot-base", "google"])
    russian = [*list_texts("wmt23-en-ru", [*WMT23_LABELS, M]), "wmt23-ru-en/source", "wmt24-en-ru/human"]
    chinese = [*list_texts("wmt23-en-zh", [*WMT23_LABELS, M]), "wmt23-zh-en/source", "wmt22-en-zh/human"]
    models = [
        ("wmt23-ja-en", [B, W], english),
        ("wmt23-ja-en", [A, GPT], english),
        ("wmt23-ja-en", [G, Y, NLLB], english),
        ("wmt22-ja-en", [*ONLINE, "human"], english),
        ("news-de-en", ["deepl", "google"], named),
        ("wmt24-en-de", [*language_models[:3], A, B, W, "human"], german),
        ("wmt24-en-de", ["GPT-4", W], german),
        ("wmt23-en-ja", [A, B, W, GPT, "human"], japanese),
        ("wmt23-en-ru", [A, B, G, W, NLLB, "human"], russian),
        ("wmt23-en-zh", [A, G, W, GPT], chinese),
    ]
    return [
        Trial("wmt23-ja-en", WMT23_LABELS, english, FIFTHS + HALVES),
        *(
            Trial(*model, holdouts=[FIFTHS[index % 5], HALVES[index % 2]])
            for index, model in enumerate(models)
        ),
    ]


def list_leave_one_out_trials():
    """Return models of `wmt23-ja-en` without one engine, to identify that engine's text."""
    return [
        Trial(
            "wmt23-ja-en",
            [label for label in WMT23_LABELS if label != engine],
            [f"wmt23-ja-en/{engine}"],
            [FIFTHS[index % 5], HALVES[index % 2]],
        )
        for index, engine in enumerate(WMT23_LABELS[:-1])
    ]

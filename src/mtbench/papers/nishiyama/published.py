"""The results that the thesis reports."""

import csv
from pathlib import Path

import numpy as np

from mtbench.papers.nishiyama.cells import Cell, Scores

#: Table 3.5: documents, then the mean and standard deviation of their words and of their characters.
STATISTICS = {
    150: (1202, 3076, 414, 13942, 1553),
    30: (5999, 616, 107, 2793, 443),
    20: (8997, 411, 80, 1862, 343),
    10: (17992, 206, 52, 930, 228),
    5: (35981, 103, 34, 465, 156),
    3: (59967, 62, 26, 278, 120),
    1: (179898, 21, 15, 92, 68),
}

#: Table 4.4, at depths 0, 1, 1, 2, 2, 2 and 2.
RULES = {
    "word": ("which", "and the", "which", "it be", "some of", "ru", "te"),
    "pos": ("NN WDT", "CC DT", "NN VBG", "NNP PRP", "NN TO BV", "NNP PRP", "NNP NNP"),
    "word-pos": ("NN which WDT", "shall MD", "IN for", "and CC the", "paragraph", "NN which", "PRP$ ."),
}


def load_published_scores() -> Scores:
    """Return Tables 4.1 to 4.3 and 4.5. Each cell has one value, the mean of the thesis's runs."""
    scores = {}
    with Path(__file__).with_name("published.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            ngrams, keep_stop_words = (int(row["shortest"]), int(row["longest"])), row["stop_words"] == "kept"
            for size in STATISTICS:
                cell = Cell(size, row["classifier"], row["features"], ngrams, keep_stop_words)
                scores[cell] = np.array([float(row[str(size)])])
    return scores

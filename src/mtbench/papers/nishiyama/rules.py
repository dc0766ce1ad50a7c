"""Table 4.4: the n-grams at the top nodes of a decision tree."""

from typing import NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from mtbench.features.tfidf import learn_weighting
from mtbench.methods.ngrams import NgramClassifier, get_thesis_frequency_limits
from mtbench.papers.nishiyama.grid import Grid
from mtbench.text.ngrams import count_ngrams

THESIS_RULE_SIZE = 30
#: The top seven nodes, in level order. "l" and "h" are the low and high branches from the root.
NODE_PATHS = ("", "l", "h", "ll", "lh", "hl", "hh")


class Rule(NamedTuple):
    ngram: str
    threshold: float
    #: The engine whose share of the documents grows most above the threshold.
    engine_index: int


def extract_top_rules(grid: Grid, split: str, size: int, features: str) -> dict[str, Rule]:
    """Return the rules by node path, fitted on the first run's training set. Leaf nodes are omitted."""
    plan = grid.plans[split, size]
    train = plan.runs[0][0]
    method = NgramClassifier(features, lang=grid.lang, tagger=grid.tagger)
    sequences = method.make_sequences(grid.texts[size][train].tolist())
    counts, rows = count_ngrams(sequences, 1, 3), np.arange(len(train))
    weighting = learn_weighting(counts.matrix, rows, get_thesis_frequency_limits("rf", size, len(rows)))
    model = DecisionTreeClassifier(max_depth=3, random_state=0)
    tree = model.fit(weighting.transform(counts.matrix, rows), plan.labels[train]).tree_
    columns = np.flatnonzero(weighting.columns >= 0)

    rules, nodes = {}, {"": 0}
    for path in NODE_PATHS:
        node = nodes.get(path)
        if node is not None and tree.children_left[node] >= 0:
            nodes[path + "l"], nodes[path + "h"] = tree.children_left[node], tree.children_right[node]
            gains = tree.value[nodes[path + "h"], 0] - tree.value[node, 0]
            ngram = " ".join(counts.spell(columns[tree.feature[node]], sequences))
            rules[path] = Rule(ngram, float(tree.threshold[node]), int(model.classes_[gains.argmax()]))
    return rules

"""Time `fingerprint` against fastText, tokenising included. Needs `pip install fasttext-wheel`.

python benchmarks/fasttext_comparison.py SENTENCES CORPUS...

Both train on SENTENCES sentences of the corpora, in whole groups, and predict as many other sentences, or all
that remain. Each runs in a new process, after a warm-up on a few sentences that loads its code.
"""

import multiprocessing
import re
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import mtbench

find_tokens = re.compile(r"\w+|[^\w\s]").findall


class FastText:
    """Word 1- to 3-grams, 16 dimensions, 25 epochs and two threads."""

    def fit(self, texts, labels, groups):
        import fasttext

        order = np.random.default_rng(0).permutation(len(texts))
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "train.txt")
            lines = (f"__label__{labels[row]} {' '.join(find_tokens(texts[row]))}\n" for row in order)
            path.write_text("".join(lines), encoding="utf-8")
            self.model = fasttext.train_supervised(
                str(path), wordNgrams=3, dim=16, epoch=25, thread=2, verbose=0
            )
        return self

    def predict(self, texts):
        predictions, _ = self.model.predict([" ".join(find_tokens(text)) for text in texts])
        return np.array([labels[0].removeprefix("__label__") for labels in predictions])


def load_splits(sentence_count, corpora):
    """Return (texts, labels, groups) of a training set and a test set that share no group."""
    parts = [mtbench.load_corpus(corpus).samples(1) for corpus in corpora]
    texts = np.concatenate([part.texts for part in parts])
    labels = np.concatenate([part.labels for part in parts])
    groups = np.concatenate([f"{index}/" + part.groups for index, part in enumerate(parts)])
    _, group_ids, group_sizes = np.unique(groups, return_inverse=True, return_counts=True)
    order = np.random.default_rng(0).permutation(len(group_sizes))
    ends = np.cumsum(group_sizes[order])[np.argsort(order)][group_ids]
    masks = ends <= sentence_count, (ends > sentence_count) & (ends <= 2 * sentence_count)
    if not masks[1].any():
        sys.exit(f"The corpora have {len(texts):,} sentences, which leaves none to predict. Add corpora.")
    return [(texts[mask], labels[mask], groups[mask]) for mask in masks]


def measure_method(name, train, test):
    """Return the wall-clock and CPU seconds of fit and of predict, the accuracy and the peak gigabytes."""
    method = FastText() if name == "fastText" else mtbench.Fingerprint()
    method.fit(*(column[:: len(column) // 200] for column in train)).predict(train[0][:5])
    clocks = [(time.perf_counter(), time.process_time())]
    method.fit(*train)
    clocks.append((time.perf_counter(), time.process_time()))
    predicted = method.predict(test[0])
    clocks.append((time.perf_counter(), time.process_time()))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return np.diff(clocks, axis=0).ravel(), np.mean(predicted == test[1]), peak


if __name__ == "__main__":
    train, test = load_splits(int(sys.argv[1]), sys.argv[2:])
    print(f"{len(train[0]):,} training and {len(test[0]):,} test sentences, {len(set(train[1]))} labels")
    print(
        f"{'':12}{'fit s':>12}{'fit CPU s':>12}{'predict s':>12}{'pred. CPU s':>12}{'accuracy':>12}{'GB':>12}"
    )
    times = []
    for name in ("fastText", "fingerprint"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            seconds, accuracy, peak = executor.submit(measure_method, name, train, test).result()
        times.append(seconds)
        print(f"{name:12}" + "".join(f"{value:12.3f}" for value in (*seconds, accuracy, peak)))
    print(f"{'speed-up':12}" + "".join(f"{ratio:12.1f}" for ratio in times[0] / times[1]))

"""The Naive Bayes half of the thesis's grid, against plain NLTK and scikit-learn.

python benchmarks/nishiyama_grid.py CORPUS [--alone]

mtbench runs the full grid on all cores. The baseline's time is extrapolated: it tags a tenth of the
sentences, and fits once per feature and n-gram range, cycling through the sizes and stop-word settings. The
ratio compares CPU time, so threading does not affect it.
"""

import resource
import sys
from itertools import cycle, product
from time import perf_counter, process_time

import numpy as np

from mtbench import load_corpus
from mtbench.methods.ngrams import FEATURES, NgramClassifier
from mtbench.papers.nishiyama.cells import NGRAM_RANGES, RUN_COUNT
from mtbench.papers.nishiyama.grid import list_ngram_cells
from mtbench.papers.nishiyama.reproduce import plan_grid

wall_seconds, cpu_seconds = perf_counter(), process_time()
corpus = load_corpus(sys.argv[1])
grid = plan_grid(corpus, corpus.sizes)
cells = list_ngram_cells(grid.texts, ["nb"], grid.lang)
fit_count = RUN_COUNT * len(list(grid.score_jobs([("grouped", cell) for cell in cells])))
wall_seconds, cpu_seconds = perf_counter() - wall_seconds, process_time() - cpu_seconds
peak_gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
print(f"{len(grid.texts[1]):,} sentences, {fit_count} fits")
print(
    f"mtbench: {wall_seconds:.0f} s, {cpu_seconds:.0f} s of CPU time, {peak_gigabytes:.2f} GB peak",
    flush=True,
)

if "--alone" not in sys.argv:
    from plain_ngrams import analyse_sentences, compute_accuracy

    start = process_time()
    analyse_sentences(grid.texts[1][::10])
    tagging_seconds, fit_seconds = 10 * (process_time() - start), []
    for (features, ngrams), size, keep_stop_words in zip(
        product(FEATURES, NGRAM_RANGES), cycle(grid.texts), cycle([True, False, False, True]), strict=False
    ):
        tokens = (
            NgramClassifier(features, keep_stop_words=keep_stop_words)
            .make_sequences(grid.texts[size])
            .lists()
        )
        documents, plan = (
            np.array([" ".join(document) for document in tokens], object),
            grid.plans["grouped", size],
        )
        start = process_time()
        compute_accuracy(documents, plan.labels, *plan.runs[0], ngrams)
        fit_seconds.append(process_time() - start)
    baseline_seconds = tagging_seconds + fit_count * np.mean(fit_seconds)
    print(f"plain, from {len(fit_seconds)} fits: {baseline_seconds:.0f} s ({tagging_seconds:.0f} s tagging)")
    print(f"{baseline_seconds / cpu_seconds:.1f}x")

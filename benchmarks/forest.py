"""Time mtbench's forest against scikit-learn's on word+POS 1-3-gram tf-idf, at depth 90 with equal threads.

scikit-learn needs many minutes for 300 trees, so both fit only TREES. That understates the speed-up, because
mtbench sorts its columns once per forest; the last measurement therefore fits all 300.

python benchmarks/forest.py ROWS TREES SIZE CORPUS...
"""

import sys
from time import perf_counter

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from mtbench import load_corpus, make_method
from mtbench.classifiers.forest import SparseForestClassifier
from mtbench.samples import concatenate_samples

row_count, tree_count, size = map(int, sys.argv[1:4])
samples = concatenate_samples([load_corpus(name).samples(size) for name in sys.argv[4:]])
train, test = samples[samples.folds != 0], samples[samples.folds == 0]
train = train[np.sort(np.random.default_rng(0).permutation(len(train))[:row_count])]
method = make_method("word-pos-nb").fit(train.texts, train.labels)
train_matrix, test_matrix = (
    method.transform(part.texts).astype(np.float32).sorted_indices() for part in (train, test)
)
print(f"{train_matrix.shape[0]:,} rows, {train_matrix.shape[1]:,} features, {len(test):,} test rows")
SparseForestClassifier(1).fit(train_matrix[:9], train.labels[:9])  # Loads the kernels.


def time_forest(name, forest_class, count):
    start = perf_counter()
    fitted = forest_class(count, max_depth=90, random_state=0, n_jobs=-1).fit(train_matrix, train.labels)
    seconds = perf_counter() - start
    print(f"{name}, {count} trees: {seconds:.2f} s, accuracy {fitted.score(test_matrix, test.labels):.3f}")
    return seconds


sklearn_seconds = time_forest("scikit-learn", RandomForestClassifier, tree_count)
mtbench_seconds = time_forest("mtbench", SparseForestClassifier, tree_count)
full_seconds = time_forest("mtbench", SparseForestClassifier, 300)
print(
    f"{sklearn_seconds / mtbench_seconds:.0f}x on {tree_count} trees; "
    f"{sklearn_seconds / tree_count / (full_seconds / 300):.0f}x per tree with 300 trees"
)

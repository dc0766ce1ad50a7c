"""Level-wise tree construction, and prediction with a forest.

The nodes of a level share a feature sample, so a level costs a single scan of √F sorted columns whatever
its node count. A row visits one node per level, so its feature samples are independent, as with per-node
sampling: its prediction has the same distribution as with scikit-learn's trees.

A split moves some rows to a new node, and the rest, including those with value zero, stay. A tree is
therefore stored as chains: a chain is the sequence of tests along the zero branches, ending in a leaf.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from mtbench.classifiers.forest.columns import Matrix, get_row
from mtbench.classifiers.forest.splits import (
    BootstrapSample,
    IntArray,
    draw_integer,
    find_best_split,
    gather_level_candidates,
    sample_varying_feature,
)


class TreeConfig(NamedTuple):
    class_count: int
    max_features: int
    max_depth: int
    bootstrap: bool


class Trees(NamedTuple):
    """Chain `c` has the tests from `starts[c]` to `starts[c + 1]`, and ends in the leaf `leaves[c]`.

    A row whose value is beyond a test's threshold, away from zero, continues in the chain `targets[test]`.
    """

    roots: IntArray
    starts: IntArray
    features: IntArray
    thresholds: NDArray[np.float32]
    targets: IntArray
    leaves: NDArray[np.float32]


@njit(cache=True, nogil=True)
def grow_tree(matrix: Matrix, labels: IntArray, config: TreeConfig, seed: int) -> Trees:
    state = np.full(1, seed, np.uint64)
    weights = np.zeros(len(labels), np.int32)
    for row in range(len(labels)):
        weights[draw_integer(state, len(labels)) if config.bootstrap else row] += 1
    sample = BootstrapSample(labels, weights)

    # Chain c contains rows[first[c]:last[c]], and branches from a test of the chain parents[c].
    rows = np.flatnonzero(weights).astype(np.int32)
    first, last = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    parents, features = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    thresholds = np.empty(len(rows), np.float32)
    counts = np.empty((len(rows), config.class_count), np.int64)
    row_chains, row_indices = np.full(len(labels), -1, np.int32), np.empty(len(labels), np.int32)
    first[0], last[0], counts[0] = 0, len(rows), 0
    for index, sampled_row in enumerate(rows):
        row_chains[sampled_row], row_indices[sampled_row] = 0, index
        counts[0, labels[sampled_row]] += weights[sampled_row]

    chain_count, level = 1, [0] if np.count_nonzero(counts[0]) > 1 else [0][:0]
    shuffled = np.arange(len(matrix.column_starts) - 1, dtype=np.int32)
    scratch = np.zeros(config.class_count, np.int64)
    for _ in range(config.max_depth):
        if not level:
            break
        for index in range(config.max_features):
            swap_index = index + draw_integer(state, len(shuffled) - index)
            shuffled[index], shuffled[swap_index] = shuffled[swap_index], shuffled[index]
        all_entries, all_features, offsets = gather_level_candidates(
            matrix, shuffled[: config.max_features], row_chains, chain_count
        )
        parent_level, level = level, level[:0]
        for chain in parent_level:
            entries = all_entries[offsets[chain] : offsets[chain + 1]]
            candidates = all_features[offsets[chain] : offsets[chain + 1]]
            start, stop, threshold = find_best_split(entries, candidates, sample, counts[chain], scratch)
            if start == stop:
                entries, candidates = sample_varying_feature(matrix, rows[first[chain] : last[chain]], state)
                start, stop, threshold = find_best_split(entries, candidates, sample, counts[chain], scratch)
            if start == stop:
                continue

            new_chain, chain_count = chain_count, chain_count + 1
            parents[new_chain], features[new_chain] = chain, candidates[start]
            thresholds[new_chain] = threshold
            last[new_chain], counts[new_chain] = last[chain], 0
            for entry in entries[start:stop]:
                row = get_row(entry)
                last[chain] -= 1
                index, swapped_row = row_indices[row], rows[last[chain]]
                rows[index], row_indices[swapped_row] = swapped_row, index
                rows[last[chain]], row_indices[row], row_chains[row] = row, last[chain], new_chain
                counts[chain, labels[row]] -= weights[row]
                counts[new_chain, labels[row]] += weights[row]
            first[new_chain] = last[chain]

            for child in (chain, new_chain):
                if np.count_nonzero(counts[child]) > 1:
                    level.append(child)
                else:
                    for index in range(first[child], last[child]):
                        row_chains[rows[index]] = -1
    tree: Trees = _build_chains(parents[:chain_count], features, thresholds, counts)
    return tree


@njit(cache=True, nogil=True)
def _build_chains(
    parents: IntArray, features: IntArray, thresholds: NDArray[np.float32], counts: IntArray
) -> Trees:
    starts = np.zeros(len(parents) + 2, np.int64)
    for parent in parents[1:]:
        starts[parent + 2] += 1
    starts = starts.cumsum()
    targets = np.empty(len(parents) - 1, np.int64)
    for chain in range(1, len(parents)):
        targets[starts[parents[chain] + 1]] = chain
        starts[parents[chain] + 1] += 1
    leaves = np.empty((len(parents), counts.shape[1]), np.float32)
    for chain in range(len(parents)):
        scale = 1 / counts[chain].sum()
        for label in range(counts.shape[1]):
            leaves[chain, label] = counts[chain, label] * scale
    return Trees(np.zeros(1, np.int64), starts[:-1], features[targets], thresholds[targets], targets, leaves)


def concatenate_trees(trees: list[Trees]) -> Trees:
    """Concatenate single trees into a forest with a shared set of arrays."""
    roots = np.cumsum([0, *(len(tree.leaves) for tree in trees[:-1])])
    targets = [tree.targets + root for tree, root in zip(trees, roots, strict=True)]
    return Trees(
        roots.astype(np.uint32),
        np.cumsum(np.concatenate([[0], *(np.diff(tree.starts) for tree in trees)]), dtype=np.uint32),
        np.concatenate([tree.features for tree in trees]).view(np.uint32),
        np.concatenate([tree.thresholds for tree in trees]),
        np.concatenate(targets).astype(np.uint32),
        np.concatenate([tree.leaves for tree in trees]),
    )


@njit(cache=True, nogil=True)
def predict_rows(trees: Trees, row_starts: IntArray, features: IntArray, values: Any, width: int) -> Any:
    """Return the mean leaf distribution over all trees, for each row of a CSR matrix."""
    totals = np.zeros((len(row_starts) - 1, trees.leaves.shape[1]))
    dense = np.zeros(width, np.float32)
    for row in range(len(totals)):
        for index in range(row_starts[row], row_starts[row + 1]):
            dense[features[index]] = values[index]
        for chain in trees.roots:
            test, end = np.uint64(trees.starts[chain]), np.uint64(trees.starts[chain + 1])
            while test < end:
                value = dense[trees.features[test]]
                if (value > trees.thresholds[test]) == (trees.thresholds[test] >= 0):
                    chain = trees.targets[test]
                    test, end = np.uint64(trees.starts[chain]), np.uint64(trees.starts[chain + 1])
                else:
                    test += np.uint64(1)
            for label in range(totals.shape[1]):
                totals[row, label] += trees.leaves[chain, label]
        for index in range(row_starts[row], row_starts[row + 1]):
            dense[features[index]] = 0
    return totals / len(trees.roots)

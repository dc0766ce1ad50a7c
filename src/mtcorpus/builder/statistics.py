"""Dataset statistics, accumulated while the rows are written."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mtcorpus.dataset.manifest import SizeRecord


class SizeStatistics:
    """Lengths and duplicates among the documents of one size."""

    def __init__(self) -> None:
        self.document_counts = Counter[str]()
        self._word_counts: list[NDArray[Any]] = []
        self._character_counts: list[NDArray[Any]] = []
        # 64-bit hashes replace the texts, which would double a build's memory.
        self._hashes: defaultdict[str, list[NDArray[Any]]] = defaultdict(list)

    def add_documents(self, label: str, texts: pa.ChunkedArray) -> None:
        self.document_counts[label] += len(texts)
        separator_counts = pc.add(pc.count_substring(texts, " "), pc.count_substring(texts, "\n"))
        self._word_counts.append(separator_counts.to_numpy() + 1)
        self._character_counts.append(pc.utf8_length(texts).to_numpy())
        self._hashes[label].append(np.fromiter(map(hash, texts.to_pylist()), np.int64))

    def to_record(self) -> SizeRecord:
        return SizeRecord(
            documents=self.document_counts,
            words=_compute_mean_and_std(self._word_counts),
            characters=_compute_mean_and_std(self._character_counts),
            ceiling=round(self._count_max_correct() / self.document_counts.total(), 4),
        )

    def _count_max_correct(self) -> int:
        """Count the documents labelled correctly by predicting each text's most frequent engine."""
        unique_hashes = np.unique(np.concatenate([part for parts in self._hashes.values() for part in parts]))
        max_counts = np.zeros(len(unique_hashes), np.int64)
        for parts in self._hashes.values():
            hashes, counts = np.unique(np.concatenate(parts), return_counts=True)
            np.maximum.at(max_counts, np.searchsorted(unique_hashes, hashes), counts)
        return int(max_counts.sum())


def _compute_mean_and_std(parts: list[NDArray[Any]]) -> tuple[float, float]:
    values = np.concatenate(parts)
    return round(float(values.mean()), 1), round(float(values.std()), 1)


class AgreementCounter:
    """Counts identical outputs for each pair of engines, over the lines where neither output is null."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._labels = list(labels)
        self._match_counts, self._line_counts = Counter[tuple[str, str]](), Counter[tuple[str, str]]()

    def add_outputs(self, outputs: Mapping[str, pa.Array]) -> None:
        for pair in combinations(self._labels, 2):
            is_equal = pc.equal(outputs[pair[0]], outputs[pair[1]])
            self._match_counts[pair] += is_equal.true_count
            self._line_counts[pair] += len(is_equal) - is_equal.null_count

    def compute_shares(self) -> dict[str, dict[str, float]]:
        shares: dict[str, dict[str, float]] = {label: {} for label in self._labels}
        for (first, second), line_count in self._line_counts.items():
            share = self._match_counts[first, second] / max(line_count, 1)
            shares[first][second] = shares[second][first] = round(share, 4)
        return shares

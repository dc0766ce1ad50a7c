"""The result type of the Nishiyama reproduction."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from mtbench.corpus import Corpus
from mtbench.papers.claims import ClaimResult
from mtbench.papers.nishiyama.cells import TOPIC_COUNTS, Cell, Scores
from mtbench.papers.nishiyama.claims import MIN_TEST_PASSAGES, evaluate_claims
from mtbench.papers.nishiyama.published import load_published_scores
from mtbench.papers.nishiyama.rules import Rule
from mtbench.text.sequences import Array


@dataclass(frozen=True)
class NishiyamaReproduction:
    """The output of `reproduce_nishiyama`."""

    corpus: Corpus
    #: The HTML report. The CSV files are in the same directory.
    report: Path
    #: The split of the whole grid. The headline method is also scored on the other split.
    split: str
    tagger: str
    #: A confusion matrix per run, by split and cell.
    confusions: dict[tuple[str, Cell], Array]
    rule_size: int
    #: By feature and path in the tree.
    rules: dict[str, dict[str, Rule]]

    @property
    def sizes(self) -> list[int]:
        """The document sizes in descending order, as in the thesis."""
        return sorted({cell.size for _, cell in self.confusions}, reverse=True)

    @property
    def classifiers(self) -> list[str]:
        return sorted({cell.classifier for _, cell in self.confusions}, reverse=True)

    def compute_scores(self, split: str) -> Scores:
        """Return each cell's accuracy per run on `split`. `topics=0` is the mean over the topic counts."""
        scores = {
            cell: np.trace(counts, axis1=1, axis2=2) / counts.sum(axis=(1, 2))
            for (cell_split, cell), counts in self.confusions.items()
            if cell_split == split
        }
        for cell in [cell for cell in scores if cell.topics == TOPIC_COUNTS[0]]:
            scores[cell._replace(topics=0)] = np.mean(
                [scores[cell._replace(topics=count)] for count in TOPIC_COUNTS], axis=0
            )
        return scores

    @cached_property
    def scores(self) -> Scores:
        """Each cell's accuracy per run, on `split`."""
        return self.compute_scores(self.split)

    @cached_property
    def findings(self) -> list[ClaimResult]:
        """The verdict on each claim of the thesis."""
        # The engines translate the same passages, so a passage is counted once, not once per engine.
        small_sizes = {
            cell.size
            for (split, cell), counts in self.confusions.items()
            if split == self.split and counts.sum(axis=(0, 2)).max() < MIN_TEST_PASSAGES
        }
        return evaluate_claims(self.scores, load_published_scores(), small_sizes)

    def compute_chance_level(self, size: int) -> float:
        """Return the share of the most frequent engine among the documents of `size` sentences."""
        documents = self.corpus.manifest.sizes[size].documents.values()
        return max(documents) / sum(documents)

"""Cross-corpus evaluation that excludes translations of the test sentences from training."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mtbench.corpus import Corpus, Label
from mtbench.evaluation.overlap import find_overlapping_groups
from mtbench.evaluation.splits import Round
from mtbench.samples import Samples, compute_membership_mask, concatenate_samples
from mtcorpus.common.errors import UserError
from mtcorpus.dataset.manifest import FOLD_COUNT


class Transfer:
    """Builds rounds whose training set has no group (work or block) that shares a sentence with the test set.

    If that removes at most a fifth of the training sentences there is one round, otherwise one per test fold.
    """

    def __init__(
        self, pool: Sequence[Corpus], sentences: Sequence[Samples], corpus: Corpus, label: Label
    ) -> None:
        """`sentences` holds the size-1 samples of each corpus in `pool`, prepared for the track."""
        self._pool, self.sentences = pool, sentences
        overlaps = [find_overlapping_groups(member, corpus, label) for member in pool]
        unions = [set().union(*overlap.values()) for overlap in overlaps]
        excluded_count = sum(
            compute_membership_mask(part.groups, groups).sum()
            for part, groups in zip(sentences, unions, strict=True)
        )
        self._is_per_fold = excluded_count / max(1, sum(map(len, sentences))) > 1 / FOLD_COUNT
        self._overlaps = overlaps if self._is_per_fold else [{0: groups} for groups in unions]

    def make_rounds(self, parts: Sequence[Samples], test: Samples) -> dict[int, Round]:
        """Return the rounds by fold. `parts` holds the documents of each training corpus."""
        labels = {label for part in parts for label in set(part.labels)} & set(test.labels)
        for member, part in zip(self._pool, parts, strict=True):
            if len(labels) < 2 or labels.isdisjoint(part.labels):
                raise UserError(
                    f"Transfer needs two labels that both corpora have. train_on '{member.name}' has "
                    f"{_format_labels(part)}; the test corpus has {_format_labels(test)}. "
                    "Give the same engines the same labels."
                )
        *parts, test = (part[compute_membership_mask(part.labels, labels)] for part in (*parts, test))
        folds = np.unique(test.folds).tolist()
        test_by_fold = {fold: test[test.folds == fold] for fold in folds} if self._is_per_fold else {0: test}
        return {
            fold: Round(self._make_training_set(parts, fold), fold_test)
            for fold, fold_test in test_by_fold.items()
        }

    def _make_training_set(self, parts: Sequence[Samples], fold: int) -> Samples:
        filtered_parts = []
        for index, (part, sentences) in enumerate(zip(parts, self.sentences, strict=True)):
            # Compare lines, because a long document can extend beyond the group of its first sentence.
            is_overlapping = compute_membership_mask(sentences.groups, self._overlaps[index].get(fold, ()))
            lines = set(sentences.texts[is_overlapping])
            kept = part[np.array([lines.isdisjoint(text.split("\n")) for text in part.texts], dtype=bool)]
            # Group names are unique only within a corpus.
            filtered_parts.append(replace(kept, groups=f"{index}/" + kept.groups) if len(parts) > 1 else kept)
        return concatenate_samples(filtered_parts)


def _format_labels(samples: Samples) -> str:
    return ", ".join(sorted(set(samples.labels)))

"""Assign source sentences to folds and splits, so that no translation of a test sentence is trained on."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from mtcorpus.dataset.manifest import FOLD_COUNT
from mtcorpus.formats.document import Work

MAX_BLOCK_LINES = 60
TEST_FOLD, VALIDATION_FOLD = 0, 1
# Share of the validation fold that goes to the validation split: 16% of the corpus.
VALIDATION_SHARE = 0.8


@dataclass(slots=True)
class Group:
    """Adjacent sentences assigned to a fold as a unit: a work, or a block of a work."""

    name: str
    work: Work
    start: int
    stop: int
    fold: int = 0
    split: str = "train"

    @property
    def is_regrouped_by_author(self) -> bool:
        """True for a block of a work with an author: author attribution moves the whole work to one fold."""
        return self.name != self.work.id and bool(self.work.author)

    @property
    def published_split(self) -> str:
        splits = self.work.sentence_splits
        return splits[self.start] if splits else self.work.published_split

    def __len__(self) -> int:
        return self.stop - self.start


def assign_folds(works: Sequence[Work]) -> list[Group]:
    """Return the groups of `works`, in reading order, each with its fold and split."""
    groups = _split_into_groups(works)
    _balance_folds(groups)
    _assign_splits(groups)
    return [part for group in groups for part in _divide_by_published_split(group)]


def _divide_by_published_split(group: Group) -> Iterator[Group]:
    """Yield the runs of `group` that have one published split. They share its name, fold and split."""
    if not group.work.sentence_splits:
        yield group
    start = group.start
    for _, run in groupby(group.work.sentence_splits[group.start : group.stop]):
        stop = start + len(list(run))
        yield replace(group, start=start, stop=stop)
        start = stop


def _split_into_groups(works: Sequence[Work]) -> list[Group]:
    sentence_count = sum(len(work.sentences) for work in works)
    block_size = max(1, min(MAX_BLOCK_LINES, sentence_count // FOLD_COUNT))
    groups = []
    for work in works:
        length = len(work.sentences)
        # A work that is over half of the corpus would leave the other folds almost empty.
        if work.is_document and len(works) >= FOLD_COUNT and length <= sentence_count / 2:
            groups.append(Group(work.id, work, 0, length))
        else:
            for start in range(0, length, block_size):
                stop = min(start + block_size, length)
                groups.append(Group(f"{work.id}#{start // block_size}", work, start, stop))
    return groups


def _balance_folds(groups: list[Group]) -> None:
    """Assign each group, longest first, to the fold with the fewest sentences by its author."""
    fold_sizes = [0] * FOLD_COUNT
    sizes_by_author: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for group in sorted(groups, key=len, reverse=True):
        author_sizes = sizes_by_author[group.work.author]
        _, _, group.fold = min((author_sizes[fold], fold_sizes[fold], fold) for fold in range(FOLD_COUNT))
        author_sizes[group.fold] += len(group)
        fold_sizes[group.fold] += len(group)


def _assign_splits(groups: list[Group]) -> None:
    fold_size = validation_size = 0
    for group in groups:
        if group.fold == TEST_FOLD:
            group.split = "test"
        elif group.fold == VALIDATION_FOLD:
            # Selecting groups at regular intervals, not as a prefix, spreads validation over all authors.
            fold_size += len(group)
            if validation_size + len(group) / 2 <= VALIDATION_SHARE * fold_size:
                group.split = "validation"
                validation_size += len(group)

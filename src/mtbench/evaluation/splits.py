"""Split documents into training and test sets."""

from dataclasses import replace
from typing import Literal, NamedTuple, get_args

import numpy as np

from mtbench.folds import assign_stratified_folds
from mtbench.samples import Samples
from mtcorpus.common.errors import UserError, suggest_name

Split = Literal["grouped", "random", "published"]


class Round(NamedTuple):
    """The training and test documents of one fold."""

    train: Samples
    test: Samples


def split_rounds(samples: Samples, split: Split = "grouped") -> dict[int, Round]:
    """Return the rounds of `split` by fold. Empty folds are omitted."""
    if split not in get_args(Split):
        raise UserError(f"Unknown split '{split}'. {suggest_name(split, get_args(Split))}")
    if split == "published":
        train, test = (samples[samples.published_splits == part] for part in ("train", "test"))
        if not (len(train) and len(test)):
            raise UserError("This corpus has no published train and test split. Use split='grouped'.")
        return {0: Round(train, test)}
    if split == "random":
        samples = replace(samples, folds=assign_stratified_folds(samples.labels))
    return {
        int(fold): Round(samples[samples.folds != fold], samples[samples.folds == fold])
        for fold in np.unique(samples.folds)
    }

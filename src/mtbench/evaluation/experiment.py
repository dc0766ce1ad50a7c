"""A corpus and an evaluation design: every input of a score except the method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from typing import Any, TypedDict, Unpack, get_args

from mtbench.corpus import MIN_WORK_COUNT, Corpus, CorpusLike, Label, load_corpus
from mtbench.evaluation import tracks
from mtbench.evaluation.cross_validation import Predictions, Rounds, predict_rounds, supports_any_size
from mtbench.evaluation.engine_selection import EngineSelection, get_language, select_engines
from mtbench.evaluation.outside_data import exclude_corpus
from mtbench.evaluation.splits import Round, Split, split_rounds
from mtbench.evaluation.tracks import Track, get_engines_of_kind, hold_out_engines
from mtbench.evaluation.transfer import Transfer
from mtbench.folds import SEED
from mtbench.methods.base import Method
from mtbench.samples import Samples, compute_membership_mask, concatenate_samples, split_into_sentences
from mtcorpus.common.errors import UserError, suggest_name
from mtcorpus.dataset.manifest import SOURCE_LABEL

DEFAULT_SIZES = (1, 5, 30)


@dataclass(frozen=True)
class Experiment:
    """The train and test sets of one evaluation. The fields are the options of `mtbench.run`."""

    corpus: Corpus
    label: Label = "engine"
    split: Split = "grouped"
    track: Track = "standard"
    #: The engines to use, in all corpora. Empty means all. "source" is the untranslated text.
    engines: Sequence[str] = ()
    #: The corpora to train on. Empty means cross-validation on `corpus`.
    train_on: Sequence[Corpus] = ()
    #: The engines of the training and the test documents. See `select_engines`.
    train_engines: Sequence[str] = ()
    test_engines: Sequence[str] = ()
    #: With label "author", authors with fewer works are excluded.
    min_works: int = MIN_WORK_COUNT
    #: The maximum number of source lines per corpus, in whole groups. None means all.
    max_lines: int | None = None
    #: Whether methods that have a `sources` parameter get the source text.
    with_source: bool = False
    _rounds: dict[int, dict[int, Round]] = field(default_factory=dict, init=False, repr=False, compare=False)
    _test_samples: dict[int, Samples] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.track not in get_args(Track):
            raise UserError(f"Unknown track '{self.track}'. {suggest_name(self.track, get_args(Track))}")
        if self.is_detection and self.label != "engine":
            raise UserError(f"track '{self.track}' requires label 'engine', got '{self.label}'.")
        if self.track in tracks.UNSEEN_TRACKS and (self.train_on or self.split != "grouped"):
            raise UserError(f"track '{self.track}' requires split 'grouped' and no train_on.")
        if self.train_on and self.split != "grouped":
            raise UserError(f"train_on tests on the whole corpus. Remove split '{self.split}'.")
        if self.min_works < MIN_WORK_COUNT:
            raise UserError(f"min_works must be {MIN_WORK_COUNT} or more, got {self.min_works}.")
        if self.min_works != MIN_WORK_COUNT and self.label != "author":
            raise UserError(f"min_works requires label 'author', got '{self.label}'.")
        if self.max_lines is not None and self.max_lines < 1:
            raise UserError(f"max_lines must be 1 or more, got {self.max_lines}.")
        if self.split == "random" and (self.train_engines or self.test_engines):
            raise UserError("train_engines and test_engines require split 'grouped' or 'published'.")
        _ = self.lang  # Validates the engine names and their languages.

    @cached_property
    def lang(self) -> str:
        """The language of the texts: the source language for the engine "source", otherwise the target."""
        return get_language(self.corpus, self.train_on, self._selection)

    @property
    def is_detection(self) -> bool:
        """Whether the main score is AUROC, not accuracy."""
        return self.track in tracks.DETECTION_TRACKS

    def list_engines(self) -> list[str]:
        """Return the selected engines of `corpus`, on either side."""
        selected = {*self._selection.test, *(() if self.train_on else self._selection.train)}
        return [name for name in dict.fromkeys([*self.corpus.engines, SOURCE_LABEL]) if name in selected]

    def get_default_sizes(self) -> list[int]:
        corpora = (self.corpus, *self.train_on)
        return [size for size in DEFAULT_SIZES if all(size in corpus.sizes for corpus in corpora)]

    def rounds(self, size: int) -> dict[int, Round]:
        """Return the train and test documents of each fold.

        Args:
            size: Sentences per document.

        Returns:
            A dictionary from fold index to a round, which has `train` and `test` samples.

        Raises:
            UserError: The corpus lacks `size`, or the design leaves fewer than two labels.
        """
        if size not in self._rounds:
            self._rounds[size] = self._make_rounds(size)
        return self._rounds[size]

    def get_test_samples(self, size: int) -> Samples:
        """Return the test documents of all rounds, in the order of the predictions."""
        if size not in self._test_samples:
            parts = [round_.test for round_ in self.rounds(size).values()]
            self._test_samples[size] = concatenate_samples(parts)
        return self._test_samples[size]

    @cached_property
    def groups(self) -> list[str]:
        """All test groups. Every size is tallied over this list, so that bootstrap resamples are paired."""
        return sorted(set(self.get_test_samples(1).groups))

    def predict(
        self, method: Method, sizes: Sequence[int], advance: Callable[[], None] = lambda: None
    ) -> dict[int, Predictions]:
        """Return out-of-fold predictions by size. `advance` is called once per round and size."""
        return self.predict_rounds(method, self.get_method_rounds(method, sizes), advance)

    def predict_rounds(
        self, method: Method, rounds: Rounds, advance: Callable[[], None]
    ) -> dict[int, Predictions]:
        """Return the predictions for `rounds`, which are those of `get_method_rounds` or subsets of them."""
        return predict_rounds(
            exclude_corpus(method, self.corpus),
            rounds,
            scores=self.is_detection,
            with_source=self.with_source,
            advance=advance,
        )

    def get_method_rounds(self, method: Method, sizes: Sequence[int]) -> Rounds:
        """Return the rounds by size. A method with `fits_any_size` trains on single sentences."""
        rounds = {size: dict(self.rounds(size)) for size in sizes}
        for rounds_by_fold in rounds.values() if supports_any_size(method) else ():
            for fold, (train, test) in rounds_by_fold.items():
                # Random folds differ between sizes, so the size-1 training set would contain test sentences.
                sentences = (
                    split_into_sentences(train) if self.split == "random" else self.rounds(1)[fold].train
                )
                rounds_by_fold[fold] = Round(sentences, test)
        return rounds

    def describe(self) -> str:
        name = f"{self.corpus.name} {self.corpus.version}"
        train_name = ", ".join(corpus.name for corpus in self.train_on)
        return describe_design(name, self.label, self.split, self.track, train_name)

    def format_signature(self, size: int, method: str) -> str:
        parts = {
            "corpus": _format_corpus_id(self.corpus),
            "train": ",".join(map(_format_corpus_id, self.train_on)),
            "engines": ",".join(sorted(self.engines)),
            "train_engines": ",".join(self.train_engines),
            "test_engines": ",".join(self.test_engines),
            "min_works": self.min_works != MIN_WORK_COUNT and self.min_works,
            "max_lines": self.max_lines,
            "with_source": self.with_source and "true",
            "label": self.label,
            "split": None if self.train_on else self.split,
            "track": self.track,
            "size": str(size),
            "method": method,
            "seed": str(SEED),
            "version": version("mtcorpus"),
        }
        return "|".join(f"{key}:{value}" for key, value in parts.items() if value)

    @cached_property
    def _selection(self) -> EngineSelection:
        names = (self.engines, self.train_engines, self.test_engines)
        return select_engines(self.corpus, self.train_on, self.label, self.track, *names)

    @cached_property
    def _transfer(self) -> Transfer:
        sentences = [self._load_samples(corpus, 1, self._selection.train) for corpus in self.train_on]
        return Transfer(self.train_on, sentences, self.corpus, self.label)

    def _load_samples(self, corpus: Corpus, size: int, engines: Sequence[str]) -> Samples:
        samples = corpus.samples(
            size,
            self.label,
            min_works=self.min_works,
            max_lines=self.max_lines,
            with_source=self.with_source,
            include_untranslated=SOURCE_LABEL in engines,
        )
        samples = samples[compute_membership_mask(samples.engines, engines)]
        return tracks.prepare_samples(samples, corpus, self.track)

    def _make_rounds(self, size: int) -> dict[int, Round]:
        selection = self._selection
        engines = selection.test if self.train_on else (*selection.train, *selection.test)
        samples = self._load_samples(self.corpus, size, engines)
        if len(set(samples.labels)) < 2:
            raise UserError(f"The engine options leave fewer than two {self.label}s. Select more engines.")
        if self.train_on:
            pool = (
                self._transfer.sentences
                if size == 1
                else [self._load_samples(corpus, size, selection.train) for corpus in self.train_on]
            )
            return self._transfer.make_rounds(pool, selection.relabel_test(samples))
        rounds = split_rounds(samples, self.split)
        if self.train_engines or self.test_engines:
            rounds = {fold: selection.filter_round(round_) for fold, round_ in rounds.items()}
        elif self.track in tracks.UNSEEN_TRACKS:
            machines = [name for name in get_engines_of_kind(self.corpus, tracks.MACHINE) if name in engines]
            rounds = {fold: hold_out_engines(rounds[fold], fold, machines, self.track) for fold in rounds}
        if not any(len(round_.test) for round_ in rounds.values()):
            raise UserError(f"test_engines have no documents of size {size}. Use a smaller size.")
        return {fold: round_ for fold, round_ in rounds.items() if len(round_.test)}


def describe_design(name: str, label: Label, split: Split, track: Track, train_name: str) -> str:
    training = f"trained on {train_name}" if train_name else f"{split} split"
    return f"{name}, by {label}, {training}" + ("" if track == "standard" else f", {track} track")


def _format_corpus_id(corpus: Corpus) -> str:
    return f"{corpus.name}@{corpus.version}#{corpus.content_hash[:8]}"


class Design(TypedDict, total=False):
    label: Label
    split: Split
    track: Track
    engines: Sequence[str]
    train_on: "CorpusLike | Sequence[CorpusLike] | None"
    train_engines: Sequence[str]
    test_engines: Sequence[str]
    min_works: int
    max_lines: int | None
    with_source: bool


def open_experiment(corpus: CorpusLike, **design: Unpack[Design]) -> Experiment:
    """Load `corpus` and the corpora in `train_on`, and return their experiment with `design`."""
    fields: dict[str, Any] = {**design}
    train_on = fields.pop("train_on", None) or ()
    pool = map(load_corpus, train_on if isinstance(train_on, list | tuple) else [train_on])
    fields["train_on"] = tuple({member.content_hash: member for member in pool}.values())
    for key in ("engines", "train_engines", "test_engines"):
        if isinstance(fields.get(key), str):
            fields[key] = [fields[key]]
    return Experiment(load_corpus(corpus), **fields)

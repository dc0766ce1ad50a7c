"""Resolve `engines`, `train_engines` and `test_engines` into the engines of each side and their labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from mtbench.corpus import Corpus, Label
from mtbench.evaluation import tracks
from mtbench.evaluation.splits import Round
from mtbench.evaluation.tracks import Track, get_engines_of_kind
from mtbench.samples import Samples, compute_membership_mask, make_string_array
from mtcorpus.common.errors import UserError, suggest_name
from mtcorpus.dataset.manifest import SOURCE_LABEL
from mtcorpus.text.languages import get_base_language


@dataclass(frozen=True)
class EngineSelection:
    """The engines of the training documents and of the test documents."""

    train: Sequence[str]
    test: Sequence[str]
    #: The true label of each test engine whose label is not its own name.
    test_labels: Mapping[str, str] = field(default_factory=dict)

    def relabel_test(self, test: Samples) -> Samples:
        """Return `test` with the labels in `test_labels`."""
        if not self.test_labels:
            return test
        return replace(test, labels=make_string_array(map(self.test_labels.get, test.engines, test.labels)))

    def filter_round(self, round_: Round) -> Round:
        """Return `round_` with only the selected engines on each side."""
        train = round_.train[compute_membership_mask(round_.train.engines, self.train)]
        test = round_.test[compute_membership_mask(round_.test.engines, self.test)]
        return Round(train, self.relabel_test(test))


def select_engines(
    corpus: Corpus,
    pool: Sequence[Corpus],
    label: Label,
    track: Track,
    engines: Sequence[str],
    train_engines: Sequence[str],
    test_engines: Sequence[str],
) -> EngineSelection:
    """Return the engines of each side. `pool` holds the training corpora, if they differ from `corpus`.

    A side that is not given has `engines`, or all engines. The exceptions depend on the task:

    - Engine attribution: the test side defaults to the training side. Test engines that are not trained on
      take the label of the training engine with the same index, as a post-edit takes its engine's.
    - Human or machine: a side that names no human gets all of them.
    - Unseen tracks: the test engines are the unseen ones. Each side defaults to the complement of the other.

    Raises:
        UserError: A name is unknown, or the two sides do not suit `label` and `track`.
    """
    pool = pool or [corpus]
    _check_names(engines, [corpus, *pool])
    _check_names(train_engines, pool)
    _check_names(test_engines, [corpus])
    all_train, all_test = engines or _list_engines(pool), engines or _list_engines([corpus])
    train, test = train_engines or all_train, test_engines or all_test
    if label == "author" or not (train_engines or test_engines):
        return EngineSelection(train, test)
    if track in tracks.UNSEEN_TRACKS:
        humans = get_engines_of_kind(corpus, tracks.HUMAN) if track == "human-unseen" else []
        machines = get_engines_of_kind(corpus, tracks.MACHINE)
        train = train_engines or [name for name in all_train if name not in test or name in humans]
        candidates = test_engines or [name for name in all_test if name in machines]
        if not (unseen := [name for name in candidates if name not in (*train, *humans)]):
            raise UserError(f"track '{track}' needs an engine in test_engines that is not in train_engines.")
        if track == "unseen-engine":
            return EngineSelection(train, [*train, *unseen], dict.fromkeys(unseen, tracks.UNSEEN))
        test = [*unseen, *(name for name in test if name in humans)]
    if track in tracks.HUMAN_TRACKS:
        return EngineSelection(_add_humans(train, all_train, pool), _add_humans(test, all_test, [corpus]))
    test = test_engines or train
    return EngineSelection(train, test, _map_by_index(train, test))


def get_language(corpus: Corpus, pool: Sequence[Corpus], selection: EngineSelection) -> str:
    """Return the language of the selected texts. Raise `UserError` if they have more than one."""
    sides = [(corpus, selection.test), *((member, selection.train) for member in pool or [corpus])]
    descriptions: dict[str, tuple[str, str]] = {}
    for member, engines in sides:
        for is_source in sorted({name == SOURCE_LABEL and name not in member.engines for name in engines}):
            lang = member.pair.source if is_source else member.pair.target
            description = f"{'the source of ' * is_source}'{member.name}' is in {lang}"
            descriptions.setdefault(get_base_language(lang), (lang, description))
    if len(descriptions) > 1:
        conflict = " and ".join(description for _, description in descriptions.values())
        raise UserError(
            f"The texts must have one language, but {conflict}. "
            f"Use corpora with the same target language, and '{SOURCE_LABEL}' only alone or with round trips."
        )
    return next(iter(descriptions.values()))[0]


def _list_engines(corpora: Sequence[Corpus]) -> list[str]:
    return list(dict.fromkeys(name for corpus in corpora for name in corpus.engines))


def _check_names(names: Sequence[str], corpora: Sequence[Corpus]) -> None:
    known_names = list(dict.fromkeys([*_list_engines(corpora), SOURCE_LABEL]))
    for name in names:
        if name not in known_names:
            raise UserError(f"'{corpora[0].name}' has no engine '{name}'. {suggest_name(name, known_names)}")


def _add_humans(names: Sequence[str], available: Sequence[str], corpora: Sequence[Corpus]) -> list[str]:
    humans = [name for corpus in corpora for name in get_engines_of_kind(corpus, tracks.HUMAN)]
    return [*names, *(name for name in humans if name in available and set(names).isdisjoint(humans))]


def _map_by_index(train: Sequence[str], test: Sequence[str]) -> dict[str, str]:
    if set(test) <= set(train):
        return {}
    labels = dict(zip(test, train, strict=False))
    if not len(labels) == len(train) == len(test) or any(labels.get(name, name) != name for name in train):
        raise UserError(
            f"test_engines ({', '.join(test)}) must be among train_engines ({', '.join(train)}), or have one "
            "name for each of them, in the same order. To detect other engines, use track 'unseen-engine'."
        )
    return labels

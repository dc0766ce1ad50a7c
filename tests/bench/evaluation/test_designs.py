"""Pools, engine selections, source text and line limits."""

from typing import ClassVar

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from support.synthetic_corpora import build_corpus, make_naive_bayes

import mtbench
from mtbench.evaluation.experiment import open_experiment
from mtbench.evaluation.method_config import configure_methods
from mtbench.evaluation.overlap import find_near_duplicates
from mtcorpus import UserError


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return build_corpus(tmp_path_factory.mktemp("designs") / "corpus")


class SourceSpy(BaseEstimator):
    calls: ClassVar = []

    def __init__(self, fits_any_size=False, excluded_sources=frozenset(), excluded_translations=frozenset()):
        self.fits_any_size = fits_any_size
        self.excluded_sources = excluded_sources
        self.excluded_translations = excluded_translations

    def fit(self, texts, labels, sources=None):
        self.classes_ = np.unique(labels)
        self.calls.append((self, texts, sources))

    def predict(self, texts, sources=None):
        self.calls.append((self, texts, sources))
        return [self.classes_[0]] * len(texts)

    def predict_proba(self, texts, sources=None):
        self.calls.append((self, texts, sources))
        return np.full((len(texts), len(self.classes_)), 0.5)


def record_calls(corpus, sizes, fits_any_size=False, **design):
    SourceSpy.calls.clear()
    mtbench.run(corpus, SourceSpy(fits_any_size), sizes, **design)
    assert SourceSpy.calls
    return SourceSpy.calls


def get_line_ids(samples):
    return {line.rpartition(" of ")[2] for text in samples.texts for line in text.split("\n")}


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"track": "human-machine"},
        {"label": "author"},
        {"max_lines": 120},
        {"split": "random", "fits_any_size": True},
    ],
)
def test_each_line_gets_its_own_source(corpus, design):
    for _, texts, sources in record_calls(corpus, [1, 3] if design else [20], with_source=True, **design):
        for text, source in zip(texts, sources, strict=True):
            line_ids = [line.rpartition(" of w")[2][:-1].split(" l") for line in text.split("\n")]
            assert source.split("\n") == [f"これは{work}の{line}番目です。" for work, line in line_ids]


def test_sources_are_withheld_by_default(corpus):
    assert all(sources is None for _, _, sources in record_calls(corpus, [1]))
    assert not any(open_experiment(corpus).rounds(1)[0].test.sources)


def test_method_with_outside_data_gets_the_lines_under_test(corpus):
    method, _, _ = record_calls(corpus, [1], max_lines=100)[0]
    assert method.excluded_sources == set(corpus.parallel()["source"].to_pylist())
    assert method.excluded_translations == set(corpus.samples(1).texts)


@pytest.mark.parametrize(("works", "round_count"), [(range(19, 30), 1), (range(20), 5)])
def test_pool_has_no_test_sentence_and_keeps_labels_of_any_member(corpus, tmp_path, works, round_count):
    first = build_corpus(tmp_path / "first", range(30, 40), ["alpha", "beta"])
    second = build_corpus(tmp_path / "second", works, ["beta", "gamma"], sources=round_count == 1)
    if round_count == 5:
        second = build_corpus(tmp_path / "third", works, ["alpha", "beta", "gamma"], sources=False)
    for size in (1, 3):
        rounds = open_experiment(corpus, train_on=[first, second]).rounds(size)
        assert len(rounds) == round_count
        for train, test in rounds.values():
            assert get_line_ids(train).isdisjoint(get_line_ids(test))
            assert set(train.labels) == set(test.labels) == {"alpha", "beta", "gamma"}
            assert {group[:2] for group in train.groups} == {"0/", "1/"}


def test_author_transfer_between_engines_holds_out_works(corpus):
    experiment = open_experiment(corpus, label="author", train_engines=["alpha"], test_engines=["beta"])
    for train, test in experiment.rounds(5).values():
        assert (set(train.engines), set(test.engines)) == ({"alpha"}, {"beta"})
        assert set(train.works).isdisjoint(test.works)
    assert "|train_engines:alpha|test_engines:beta|" in experiment.format_signature(5, "chance")


def test_test_engines_take_the_labels_of_train_engines_by_index(corpus):
    design = {"train_engines": ["beta", "gamma", "alpha"], "test_engines": ["refA", "curly", "alpha"]}
    (result,) = mtbench.run(corpus, make_naive_bayes(), [5], **design)
    assert result.labels == ["alpha", "beta", "gamma"]
    assert result.accuracy > 0.95


def test_named_unseen_engines_are_the_positives_of_every_fold(corpus):
    design = {"track": "unseen-engine", "train_engines": ["alpha", "beta"]}
    for train, test in open_experiment(corpus, **design).rounds(1).values():
        assert set(train.engines) == {"alpha", "beta"}
        assert set(test.engines[test.labels == "(unseen)"]) == {"gamma", "curly"}
    assert mtbench.run(corpus, make_naive_bayes(), [5], **design)[0].auroc > 0.9


@pytest.mark.parametrize("track", ["human-machine", "human-unseen"])
def test_human_tracks_add_the_humans_to_both_sides(corpus, track):
    train, test = open_experiment(corpus, track=track, train_engines=["alpha"], test_engines=["beta"]).rounds(
        1
    )[0]
    assert (set(train.engines), set(test.engines)) == ({"alpha", "person"}, {"beta", "person"})


def test_source_label_has_the_untranslated_text_and_its_language(corpus):
    experiment = open_experiment(corpus, label="author", engines=["source"])
    test = experiment.get_test_samples(5)
    assert (experiment.lang, len(test), len(set(test.ids))) == ("ja", 40, 40)
    assert test.texts[0] == "\n".join(f"これは0の{line}番目です。" for line in range(5))


@pytest.mark.parametrize("label", ["engine", "author"])
def test_max_lines_selects_the_same_whole_groups_at_every_size(corpus, label):
    sentences, documents = (corpus.samples(size, label, max_lines=105) for size in (1, 5))
    assert get_line_ids(sentences) == get_line_ids(documents)
    assert (len(get_line_ids(sentences)), len(set(sentences.works))) == (100, 10)
    strata = sentences.folds if label == "engine" else sentences.authors
    assert len(set(strata)) == (5 if label == "engine" else 2)


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"train_engines": ["alfa"]}, "Did you mean 'alpha'"),
        ({"train_engines": ["alpha", "beta"], "test_engines": ["gamma"]}, "one name for each"),
        ({"train_engines": ["alpha", "beta"], "test_engines": ["beta", "gamma"]}, "in the same order"),
        (
            {"train_engines": ["alpha", "beta"], "test_engines": ["beta"], "track": "unseen-engine"},
            "not in train",
        ),
        ({"label": "author", "train_engines": ["source"]}, "one language"),
        ({"label": "author", "min_works": 11}, "each with 11 or more works"),
        ({"min_works": 3}, "requires label 'author'"),
        ({"max_lines": 0}, "1 or more"),
        ({"max_lines": 3}, "max_lines 3 may be too low"),
    ],
)
def test_invalid_design_names_the_cause(corpus, design, message):
    with pytest.raises(UserError, match=message):
        mtbench.run(corpus, "chance", [1], **design)


def test_near_duplicates_are_translations_of_the_same_content():
    first = [
        "Thank you very much.",
        "The lighthouse keeper repaired the copper lantern before the autumn storms reached the island.",
        "灯台守は秋の嵐が島に来る前に銅のランタンを修理した。",
        "",
    ]
    second = [
        "灯台守は、秋の嵐が島に届く前に銅のランタンを修理しました。",
        "Before autumn storms hit the island, the lighthouse keeper had repaired a copper lantern.",
        "Thank you very much.",
        "The island has a lighthouse, but ferries call only in summer when tourists fill its hotels.",
    ]
    filler = [f"The filler{index}" for index in range(50)]
    assert list(find_near_duplicates(first, second + filler)) == [(1, 1), (2, 0)]
    assert list(find_near_duplicates(first, filler)) == []


def test_flores_in_another_source_language_is_not_trained_on(shared):
    experiment = open_experiment("mozilla-ja-en", train_on="mozilla-zh-en", engines=["google", "nllb"])
    for train, test in experiment.rounds(1).values():
        # Both corpora cut FLORES into the same blocks, so equal group names mean equal content.
        train_blocks, test_blocks = ({g for g in part.groups if "flores" in g} for part in (train, test))
        assert train_blocks
        assert test_blocks
        assert train_blocks.isdisjoint(test_blocks)


def test_source_text_is_not_given_where_it_is_also_a_label(corpus):
    with pytest.raises(UserError, match="with_source reveals the label 'source'"):
        corpus.samples(with_source=True, include_untranslated=True)


def test_setting_with_a_full_path_overrides_the_bare_name():
    settings = {"multinomialnb__alpha": 2, "alpha": 3}
    [configured] = configure_methods(make_naive_bayes(), "en", settings)
    assert configured.method[-1].alpha == 2


def test_the_published_split_and_the_author_label(corpus):
    (result,) = mtbench.run(corpus, make_naive_bayes(), [5], split="published", label="author")
    assert (result.n, result.accuracy, result.labels) == (60, 1, ["author0", "author1"])

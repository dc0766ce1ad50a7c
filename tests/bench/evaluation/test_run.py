import json
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from support.synthetic_corpora import build_corpus, make_naive_bayes

import mtbench
from mtbench.evaluation.experiment import Experiment
from mtbench.evaluation.method_config import configure_methods, get_default_methods
from mtcorpus import UserError


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return build_corpus(tmp_path_factory.mktemp("run") / "corpus")


class SpyMethod:
    """Records the arguments of `fit` and `predict`."""

    fit_calls: ClassVar = []
    predict_calls: ClassVar = []

    def __init__(self, fits_any_size=False):
        self.fits_any_size = fits_any_size
        SpyMethod.fit_calls, SpyMethod.predict_calls = [], []

    def fit(self, texts, labels, groups=None):
        self.lines, self.label = {line for text in texts for line in text.split("\n")}, labels[0]
        SpyMethod.fit_calls.append((list(texts), groups))

    def predict(self, texts):
        SpyMethod.predict_calls.append((list(texts), self.lines))
        return [self.label] * len(texts)


def open_with_target_lang(corpus, lang):
    reopened = mtbench.Corpus(corpus.directory)
    reopened.pair = reopened.pair._replace(target=lang)
    return reopened


def get_source_ids(texts):
    return {line.rpartition(" of ")[2] for text in texts for line in text.split("\n")}


def test_scores_equal_scikit_learns_on_the_datasets_folds(corpus):
    samples = corpus.samples(1)
    expected = cross_val_predict(
        make_naive_bayes(), samples.texts, samples.labels, cv=PredefinedSplit(samples.folds)
    )
    (result,) = mtbench.run(corpus, make_naive_bayes(), [1])
    assert result.accuracy == pytest.approx(np.mean(expected == samples.labels), abs=1e-6)
    assert (result.n, result.chance) == (1200, pytest.approx(1 / 6, abs=1e-6))
    assert result.ceiling == pytest.approx(corpus.ceiling(1), abs=1e-4)


@pytest.mark.parametrize("any_size", [False, True])
def test_no_translation_of_a_test_sentence_is_trained_on(corpus, any_size):
    mtbench.run(corpus, SpyMethod(any_size), [1, 5])
    assert (len(SpyMethod.fit_calls), len(SpyMethod.predict_calls)) == (5 if any_size else 10, 10)
    assert all(
        get_source_ids(texts).isdisjoint(get_source_ids(lines)) for texts, lines in SpyMethod.predict_calls
    )
    assert all(len(groups) == len(texts) for texts, groups in SpyMethod.fit_calls)
    assert any("\n" in text for texts, _ in SpyMethod.fit_calls for text in texts) != any_size


def test_test_texts_are_shuffled(corpus):
    mtbench.run(corpus, SpyMethod(), [1])
    texts = SpyMethod.predict_calls[0][0]
    positions = [position for position, text in enumerate(texts) if "’" in text]
    assert np.mean(np.diff(positions) == 1) < 0.4
    assert np.mean([get_source_ids([a]) == get_source_ids([b]) for a, b in pairwise(texts)]) < 0.1


def test_texts_are_encoded_once(corpus):
    calls = []

    class EncodingMethod(SpyMethod):
        def encode(self, texts):
            calls.append(texts)
            return np.array(texts, dtype=object)

    mtbench.run(corpus, EncodingMethod(), [1, 5])
    assert [sorted(texts) for texts in calls[1:]] == [
        sorted({*corpus.samples(1).texts, *corpus.samples(5).texts})
    ]
    assert all(
        get_source_ids(texts).isdisjoint(get_source_ids(lines)) for texts, lines in SpyMethod.predict_calls
    )


def test_the_random_split_mixes_sources_but_never_trains_on_the_test_document(corpus):
    mtbench.run(corpus, SpyMethod(True), [5], split="random", engines=["alpha", "curly"])
    assert all(get_source_ids(texts) & get_source_ids(lines) for texts, lines in SpyMethod.predict_calls)
    assert all(lines.isdisjoint("\n".join(texts).split("\n")) for texts, lines in SpyMethod.predict_calls)


def test_unseeded_estimator_is_reproducible_and_not_mutated(corpus):
    estimator = DummyClassifier(strategy="uniform")
    first, second = mtbench.run(corpus, [estimator, estimator], [1])
    assert (first.method, second.method) == ("DummyClassifier", "DummyClassifier-2")
    assert first.tallies == second.tallies
    assert not hasattr(estimator, "classes_")


def test_settings_are_applied_and_recorded_in_signatures(corpus):
    baseline, tuned = (
        mtbench.run(corpus, ["chance", "word-nb"], [1], settings=settings)
        for settings in ({}, {"ngram_range": (3, 3)})
    )
    assert baseline[0].signature == tuned[0].signature
    assert "|method:word-nb|ngram_range:[3,3]|" in tuned[1].signature
    assert baseline[1].tallies != tuned[1].tallies
    results_by_c = {
        c: mtbench.run(corpus, make_pipeline(CountVectorizer(), LinearSVC(C=c)), [5])[0] for c in (1, 2)
    }
    assert results_by_c[1].signature != results_by_c[2].signature


def test_defaults_need_no_tagger():
    assert "word-pos-nb" in get_default_methods("en", {})
    assert get_default_methods("sw", {}) == ["chance", "word-nb", "char-svm", "fingerprint"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["wordnb"]}, "Did you mean 'word-nb'"),
        ({"methods": [LinearSVC]}, "not an estimator object"),
        ({"methods": ["word-nb"], "settings": {"taggr": 1}}, "Did you mean 'tagger'"),
        ({"methods": ["writeprints-nb"], "settings": {"topics": 5}}, "has the setting 'topics'"),
        ({"methods": ["word-nb"], "settings": {"keep_stop_words": "no"}}, "true or false"),
        ({"sizes": [7]}, "no documents of 7"),
        ({"split": "groups"}, "Did you mean 'grouped'"),
        ({"track": "human"}, "Unknown track 'human'"),
        ({"engines": ["alfa"]}, "Did you mean 'alpha'"),
        ({"engines": ["alpha"]}, "fewer than two engines"),
        ({"track": "human-machine", "engines": ["alpha", "refA"]}, "needs an engine of kind 'human'"),
        ({"track": "unseen-engine", "engines": ["alpha", "beta"]}, "three or more engines"),
    ],
)
def test_bad_options_name_the_cause(corpus, options, message):
    with pytest.raises(UserError, match=message):
        mtbench.run(corpus, **{"methods": ["chance"], **options})


def test_predictions_outside_the_label_set_raise_user_error(corpus):
    class IntegerPredictor(SpyMethod):
        def predict(self, texts):
            return np.zeros(len(texts), dtype=int)

    with pytest.raises(UserError, match="predict returned 0"):
        mtbench.run(corpus, IntegerPredictor(), [1])


def test_the_command_prints_json_or_tables(corpus, command, tmp_path):
    arguments = ("mtbench", "run", corpus.directory, "--methods", "chance,word-nb", "--sizes", "1,5")
    rows = json.loads(command(*arguments, "--json", "--out", tmp_path).stdout)
    assert [(row["method"], row["size"]) for row in rows] == [
        (m, s) for m in ("chance", "word-nb") for s in (1, 5)
    ]
    assert list(rows[0])[:8] == ["method", "size", "accuracy", "ci", "macro_f1", "n", "seconds", "signature"]
    assert rows[3]["signature"] in (tmp_path / "index.html").read_text(encoding="utf-8")
    table = command(*arguments).stdout
    assert f"{rows[3]['accuracy']:.3f}" in table
    assert "chance 0.167" in table


def test_out_does_not_overwrite_unrelated_files(corpus, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(UserError, match="would be lost"):
        mtbench.run(corpus, "chance", out=tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("works", "same_sources", "fit_count"),
    [(range(30, 50), True, 1), (range(19, 40), True, 1), (range(20), True, 5), (range(20), False, 5)],
)
def test_transfer_trains_on_no_shared_sentence(corpus, tmp_path, works, same_sources, fit_count):
    other = build_corpus(tmp_path / "other", works, ["alpha", "beta"], sources=same_sources)
    results = mtbench.run(corpus, SpyMethod(), [1, 3], train_on=other)
    assert (len(SpyMethod.fit_calls), results[0].n, results[0].labels) == (
        2 * fit_count,
        400,
        ["alpha", "beta"],
    )
    assert all(
        get_source_ids(texts).isdisjoint(get_source_ids(lines)) for texts, lines in SpyMethod.predict_calls
    )
    assert all(len(lines) > 200 for _, lines in SpyMethod.predict_calls)


@pytest.mark.parametrize("design", [{"track": "typography-blind"}, {"label": "author"}])
@pytest.mark.parametrize("works", [range(4), range(20)])
def test_a_corpus_transferred_to_itself_never_trains_on_the_test(tmp_path, design, works):
    corpus = build_corpus(tmp_path / "both", works)
    mtbench.run(corpus, SpyMethod(), [1, 3], train_on=corpus, **design)
    assert SpyMethod.predict_calls
    assert all(
        get_source_ids(texts).isdisjoint(get_source_ids(lines)) for texts, lines in SpyMethod.predict_calls
    )


def test_probabilities_that_round_to_one_keep_their_order(corpus):
    class SaturatedMethod(SpyMethod):
        classes_ = ("human", "machine")

        def predict_proba(self, texts):
            return [[1e-40 if "’" in text else 1e-30, 1.0] for text in texts]

    predictions = Experiment(corpus, track="human-machine").predict(SaturatedMethod(), [1])[1]
    is_more_confident = np.array(["’" in text for text in predictions.samples.texts])
    machine_scores = predictions.scores[:, 1]
    assert machine_scores[~is_more_confident].max() < machine_scores[is_more_confident].min()


def test_a_signature_names_the_tagger_only_where_tags_are_used():
    configured = configure_methods(["word-nb", "pos-nb", "writeprints-nb", "translation-set-nb"], "ja", {})
    assert [method.signature_suffix for method in configured] == ["", "|tagger:ja", "|tagger:ja", ""]


def test_transfer_needs_one_language_and_shared_labels(corpus, tmp_path):
    with pytest.raises(UserError, match="same target language"):
        mtbench.run(corpus, "chance", train_on=open_with_target_lang(corpus, "de"))
    test_corpus, train_corpus = (
        build_corpus(tmp_path / engine, engines=["alpha", engine], lang=lang)
        for engine, lang in (("beta", "en"), ("gamma", "en-US"))
    )
    with pytest.raises(UserError, match="two labels that both"):
        mtbench.run(test_corpus, "chance", train_on=train_corpus)


def test_unsupported_method_fails_before_any_method_is_fitted(corpus):
    with pytest.raises(UserError, match="pos-nb cannot run"):
        mtbench.run(open_with_target_lang(corpus, "sw"), [SpyMethod(), "pos-nb"])
    assert not SpyMethod.fit_calls

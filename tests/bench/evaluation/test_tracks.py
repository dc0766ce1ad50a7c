import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from support.synthetic_corpora import build_corpus, make_naive_bayes

import mtbench
from mtbench.evaluation.experiment import Experiment


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return build_corpus(tmp_path_factory.mktemp("run") / "corpus")


def test_typography_blind_track_removes_typographic_features(corpus):
    baseline, normalised = (
        mtbench.run(corpus, make_naive_bayes(), [1], engines=["gamma", "curly"], track=track)[0]
        for track in ("standard", "typography-blind")
    )
    assert baseline.accuracy == 1
    assert normalised.accuracy < 0.6


@pytest.mark.parametrize("method", [make_naive_bayes(), make_pipeline(CountVectorizer(), LinearSVC())])
def test_human_machine_track_excludes_unverified_references(corpus, method):
    short, long = mtbench.run(corpus, method, [1, 5], track="human-machine")
    assert np.sum(short.confusion, axis=1).tolist() == [200, 800]
    assert 0.9 < short.auroc_ci[0] < short.auroc < long.auroc
    assert 0.5 < short.detected_at_1 <= short.detected_at_5
    assert long.detected_at_1 is None


@pytest.mark.parametrize("track", ["unseen-engine", "human-unseen"])
def test_every_machine_engine_is_tested_unseen(corpus, track):
    held_out = set()
    for train, test in Experiment(corpus, track=track).rounds(1).values():
        positive_engines = set(test.engines[np.isin(test.labels, ["(unseen)", "machine"])])
        assert positive_engines.isdisjoint(train.engines)
        held_out |= positive_engines
    assert held_out == {"alpha", "beta", "gamma", "curly"}


def test_unseen_engines_get_lower_confidence(corpus):
    methods, engines = ["chance", make_naive_bayes()], ["alpha", "beta", "gamma", "person"]
    chance, bayes = mtbench.run(corpus, methods, [5], track="unseen-engine", engines=engines)
    assert chance.auroc == 0.5
    assert bayes.auroc > 0.9


def test_engine_filter_applies_to_the_training_corpus(corpus, tmp_path):
    other = build_corpus(tmp_path / "other", range(30, 40))
    experiment = Experiment(corpus, track="human-machine", engines=["alpha", "person"], train_on=[other])
    assert set(experiment.rounds(1)[0].train.engines) == {"alpha", "person"}

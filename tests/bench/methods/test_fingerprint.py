import pickle
import random
from collections import Counter

import numpy as np
import pytest
from sklearn.svm import LinearSVC
from support.synthetic_engines import ENGINE_NAMES, NOUNS, generate_translations, make_samples

import mtbench
from mtbench import threads
from mtbench.classifiers.linear_svm import fit_averaged_weights
from mtbench.features import vocabulary
from mtbench.features.views import encode_views
from mtbench.methods.fingerprint import training
from mtbench.methods.fingerprint.kernels import merge_rows, sum_weights
from mtbench.methods.fingerprint.scorer import compute_multipliers
from mtbench.simd import pad_columns
from mtcorpus.common.errors import UserError


def to_csr_arrays(matrix):
    starts = np.r_[0, matrix.sum(axis=1).cumsum()].astype(np.int64)
    return starts, np.nonzero(matrix)[1].astype(np.uint32), np.arange(len(matrix))


def make_documents(engines, size, count):
    starts = range(10_000, 10_000 + size * count, size)
    texts = [
        "\n".join(generate_translations(engine, range(start, start + size)))
        for engine in engines
        for start in starts
    ]
    return texts, np.repeat(engines, count)


@pytest.fixture(scope="module")
def fitted_method():
    train = make_samples()
    return mtbench.make_method("fingerprint").fit(train.texts, train.labels, groups=train.groups)


@pytest.mark.parametrize("seed", range(3))
def test_solver_agrees_with_liblinear(seed):
    generator = np.random.default_rng(seed)
    matrix = generator.random((60, 25)) < 0.2
    targets = generator.choice([-1, 1], (60, 2)).astype(np.float32)
    variances = generator.uniform(0.1, 1, 25).astype(np.float32)
    slack = generator.uniform(1, 3, 60).astype(np.float32)
    order = np.concatenate([generator.permutation(60) for _ in range(100)])
    weights = fit_averaged_weights(*to_csr_arrays(matrix), targets, variances, slack, order)
    for label in range(2):
        reference = LinearSVC(C=0.5, fit_intercept=False, tol=1e-8, max_iter=10_000)
        reference.fit(matrix * np.sqrt(variances), targets[:, label], sample_weight=1 / slack)
        assert weights[:, label] == pytest.approx(reference.coef_[0] * np.sqrt(variances), abs=1e-3)


@pytest.mark.parametrize("label_count", [3, 8, 11])
def test_passage_sums_equal_the_definition(label_count):
    generator = np.random.default_rng(label_count)
    matrix = generator.random((20, 15)) < 0.4
    weights = generator.normal(size=(15, label_count)).astype(np.float32)
    spans = np.sort(generator.integers(0, 21, (30, 2)))
    merged = merge_rows(*to_csr_arrays(matrix)[:2], spans, np.zeros(15, np.uint8))
    sums = sum_weights(*merged, pad_columns(weights), compute_multipliers(spans))
    repeats = np.array([matrix[start:end].sum(axis=0) for start, end in spans])
    assert sums[:, :label_count] == pytest.approx(repeats**0.6 @ weights, abs=1e-4)
    assert np.diff(merged[2]).tolist() == (repeats > 0).sum(axis=1).tolist()


def test_probabilities_do_not_depend_on_the_thread_count(monkeypatch):
    train, results = make_samples(), []
    for thread_count in (1, 7):
        monkeypatch.setattr(threads, "get_thread_count", lambda count=thread_count: count)
        method = mtbench.Fingerprint().fit(train.texts, train.labels, train.groups)
        results.append(method.predict_proba(train.texts).tolist())
    assert results[0] == results[1]


def test_vocabulary_limits_drop_only_rare_ngrams(fitted_method, monkeypatch):
    key_count = len(fitted_method.scorer_.keys)
    monkeypatch.setattr(vocabulary, "_MAX_COUNTED_NGRAMS", key_count * 3 // 4)
    monkeypatch.setattr(training, "compute_max_ngrams", lambda _: key_count // 2)
    train, (texts, labels) = make_samples(), make_documents(ENGINE_NAMES[:3], 5, 100)
    limited = mtbench.Fingerprint().fit(train.texts, train.labels, train.groups)
    assert len(limited.scorer_.keys) <= key_count // 2
    assert limited.score(texts, labels) >= fitted_method.score(texts, labels) - 0.03


@pytest.mark.parametrize(("size", "min_accuracy"), [(1, 0.65), (5, 0.9), (150, 1.0)])
def test_is_accurate_and_calibrated_at_any_size(fitted_method, size, min_accuracy):
    texts, labels = make_documents(ENGINE_NAMES[:3], size, 600 // size)
    probabilities = fitted_method.predict_proba(texts)
    accuracy = np.mean(fitted_method.predict(texts) == labels)
    assert accuracy >= min_accuracy
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)


@pytest.mark.parametrize("has_groups", [True, False])
def test_parallel_translations_without_signal_give_low_confidence(has_groups):
    train = make_samples(bias=0)
    method = mtbench.Fingerprint().fit(train.texts, train.labels, train.groups if has_groups else None)
    assert (
        method.predict_proba(generate_translations("alpha", range(1000, 1300), bias=0)).max(axis=1).mean()
        < 0.42
    )


def test_repeated_sentence_counts_once(fitted_method):
    (sentence,) = generate_translations("beta", [7000])
    single, repeated = fitted_method.predict_proba([sentence, "\n".join([sentence] * 50)])
    assert repeated == pytest.approx(single)


def test_texts_predicted_together_do_not_affect_each_other(fitted_method):
    texts, _ = make_documents(ENGINE_NAMES, 3, 10)
    together = fitted_method.predict_proba([*texts, "Ünrelated 日本語!"])
    assert together[:5] == pytest.approx(
        np.vstack([fitted_method.predict_proba([text]) for text in texts[:5]])
    )


def test_authors_with_two_works_are_calibrated_on_unseen_works():
    # The authors write alike, and only a name that is particular to each work sets their texts apart.
    works = np.repeat(np.arange(6), 100)
    sentences = generate_translations("alpha", range(600), bias=0)
    texts = [f"{NOUNS[work].title()}son: {sentence}" for work, sentence in zip(works, sentences, strict=True)]
    _, held_out = training.fit_scorer(encode_views(texts, "en"), works // 2, works)
    assert np.mean(held_out.scores.argmax(axis=1) == held_out.labels) < 0.5
    method = mtbench.Fingerprint().fit(texts[50:], works[50:] // 2, groups=works[50:])
    assert method.class_prior_.tolist() == [1 / 3] * 3


def make_sourced_texts(line_count, seed):
    """Return texts whose label shows only in how they render the source's last word and final mark."""
    generator, rows = random.Random(seed), []
    for _ in range(line_count):
        nouns, index = " ".join(generator.sample(NOUNS, 3)), generator.randrange(2)
        source = f"{nouns[::-1]} {['ja', 'nein'][index]}{'.!'[index]}"
        rows += [(f"{nouns}{'.!'[index ^ label]}", label, source) for label in range(2)]
    return map(list, zip(*rows, strict=True))


def test_sources_reveal_labels_that_the_texts_alone_do_not():
    texts, labels, sources = make_sourced_texts(200, seed=0)
    test_texts, test_labels, test_sources = make_sourced_texts(50, seed=1)
    method = mtbench.Fingerprint().fit(texts, labels, sources=sources)
    assert method.predict(test_texts, sources=test_sources).tolist() == test_labels
    document, source = ("\n".join(lines[1::2] * 2) for lines in (test_texts, test_sources))
    assert method.predict([document], sources=[source]).tolist() == [1]
    assert np.isfinite(method.predict_proba(["", "One.\nTwo.", "\ud800"], sources=["", "", "\ud800"])).all()
    assert len(method.predict([], sources=[])) == 0


@pytest.mark.parametrize(
    ("sources", "message"),
    [(None, "fitted with sources"), ([], "0 items for 1 texts"), (["Eins."], r"sources\[0\] has 1 lines")],
)
def test_missing_or_misaligned_sources_raise_user_error(sources, message):
    texts, labels, train_sources = make_sourced_texts(5, seed=0)
    with pytest.raises(UserError, match=message):
        mtbench.Fingerprint().fit(texts, labels, sources=train_sources).predict(["One.\nTwo."], sources)


def test_pickled_method_handles_degenerate_texts(fitted_method):
    texts = ["", "\n\n", "\ud800", "x" * 10_000, *generate_translations("alpha", [9000])]
    probabilities = pickle.loads(pickle.dumps(fitted_method)).predict_proba(texts)
    assert np.isfinite(probabilities).all()
    assert probabilities.tolist() == fitted_method.predict_proba(texts).tolist()
    assert len(fitted_method.predict([])) == 0


def test_two_unbalanced_labels_from_whole_documents_with_one_work_each():
    texts = [
        "\n".join(generate_translations("alpha", range(350))),
        "\n".join(generate_translations("beta", range(400, 450))),
    ]
    method = mtbench.Fingerprint().fit(texts, ["alpha", "beta"], groups=["first", "second"])
    test_texts, labels = make_documents(ENGINE_NAMES[:2], 15, 20)
    assert np.mean(method.predict(test_texts) == labels) >= 0.9


@pytest.mark.parametrize(
    ("lang", "endings"), [("ja", ("があります。", "がある。")), ("sw", (" kabisa.", " sana."))]
)
def test_needs_no_tagger(lang, endings):
    generator = random.Random(0)
    texts = [" ".join(generator.sample(NOUNS, 4)) + ending for _ in range(40) for ending in endings]
    method = mtbench.make_method("fingerprint", lang).fit(texts[:60], [0, 1] * 30)
    assert method.predict(texts[60:]).tolist() == [0, 1] * 10


def test_many_labels_with_a_few_sentences_each():
    texts = [f"The {noun} is here, {count} times." for noun in NOUNS for count in range(3)]
    method = mtbench.Fingerprint().fit(texts, np.repeat(NOUNS, 3))
    assert Counter(method.predict([f"A {noun} is here." for noun in NOUNS]) == NOUNS)[True] >= 10


def test_identical_texts_raise_user_error():
    with pytest.raises(UserError, match="No n-gram distinguishes the labels"):
        mtbench.Fingerprint().fit(["The same."] * 20, ["a", "b"] * 10)

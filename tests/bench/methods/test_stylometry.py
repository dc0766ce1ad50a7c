import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC, LinearSVC

from mtbench import make_method
from mtbench.classifiers import svm
from mtbench.features.measures import count_syllables
from mtbench.features.stylometry import StyleFeatures
from mtbench.features.topics import StopWordTopics
from mtbench.methods import METHODS
from mtcorpus.common.errors import UserError

METHOD_NAMES = ["delta", "char-svm"] + [
    name
    for name in METHODS.list_names()
    if name.startswith(("translation-set", "topic", "nine-", "writeprints"))
]
#: Per language: the vocabularies of two authors, and the word separator.
VOCABULARIES = {
    "en": ("the of and which translation", "I you but so go", " "),
    "de": ("der des und welcher Übersetzung", "ich du aber so geh", " "),
    "ja": ("これは 翻訳の 文章です そして", "私が 行く から ね", ""),
    "zh": ("这是 翻译的 文章 而且", "我 也 去 了", ""),
    "mi": ("te ngā whakamāoritanga rātou", "au koe engari nā", " "),
}


def make_documents(lang, count, seed):
    generator, (*vocabularies, separator) = np.random.default_rng(seed), VOCABULARIES[lang]
    labels = np.arange(count) % 2

    def make_sentence(label):
        return (
            separator.join(
                generator.choice(vocabularies[label].split(), generator.integers(6, 9) - 3 * label)
            )
            + "."
        )

    return ["\n".join(make_sentence(label) for _ in range(5)) for label in labels], np.array(["a", "b"])[
        labels
    ]


def make_seeded_method(name, lang="en"):
    method = make_method(name, lang)
    return method.set_params(random_state=0) if "random_state" in method.get_params() else method


def extract_sorted_features(classes, text, **settings):
    return sorted(StyleFeatures(classes, **settings).fit_transform([text]).toarray()[0])


@pytest.mark.parametrize(
    ("name", "lang"),
    [
        (name, lang)
        for lang in VOCABULARIES
        for name in METHOD_NAMES
        if lang == "en" or name.endswith(("svm", "delta"))
    ],
)
def test_methods_distinguish_two_styles(name, lang):
    (texts, labels), (test_texts, expected_labels) = make_documents(lang, 30, 0), make_documents(lang, 20, 1)
    fitted = pickle.loads(pickle.dumps(make_seeded_method(name, lang).fit(texts, labels)))
    assert (fitted.predict(test_texts) == expected_labels).mean() >= 0.9


@pytest.mark.parametrize("name", METHOD_NAMES)
def test_shared_encoding_does_not_change_scores(name):
    (texts, labels), (test_texts, _) = make_documents("en", 20, 0), make_documents("de", 6, 1)
    method = make_seeded_method(name)
    rows = method.encode(test_texts + texts)
    shared_encoding = clone(method).fit(rows[np.arange(6, 26)], labels)
    separate_encoding = clone(method).fit(texts, labels)
    scores = "predict_proba" if hasattr(method, "predict_proba") else "decision_function"
    assert getattr(shared_encoding, scores)(rows[np.arange(6)]) == pytest.approx(
        getattr(separate_encoding, scores)(test_texts), abs=1e-4
    )


@pytest.mark.parametrize("name", METHOD_NAMES)
def test_texts_without_words_get_predictions(name):
    assert set(
        make_seeded_method(name).fit(["", "?!", "…", ""], list("abab")).predict(["", "Some words."])
    ) <= {"a", "b"}
    assert len(make_seeded_method(name).fit(*make_documents("en", 6, 0)).predict(["", "\n", "😀"])) == 3


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("letters", [1, 1, 1, 2, 2, 3, 4]),
        ("letter bigrams", [1, 1, 1, 2, 2, 2]),  # ca, ha, of and th, he, at: none spans a space
        ("letter trigrams", [1, 1, 2]),
        ("punctuation", [1, 2]),
        ("special characters", [1]),
        ("digit bigrams", [1]),
        ("words", [1, 1, 1, 1, 2]),
        ("function words", [1, 2]),
        ("word lengths", [2, 4]),
        ("rare words", [2]),
    ],
)
def test_events_are_counted(name, counts):
    assert extract_sorted_features([name], "The cat, the hat.\nOf $12.", rates=False) == counts


def test_measures_and_rates():
    text = "The cat saw the elephant.\nIt ran."
    expected = {
        "character count": 32,
        "letter count": 25,
        "unique words": 6,
        "characters per word": 25 / 7,
        "sentence length": 3.5,
        "syllables per word": 9 / 7,
        "Gunning fog index": 0.4 * (3.5 + 100 / 7),
        "Flesch reading ease": 206.835 - 1.015 * 3.5 - 84.6 * 9 / 7,
        "hapax legomena": 5 / 7,
        "Yule's K": (9 - 7) / 49,
        "punctuation": 2 / 32,
    }
    assert {name: extract_sorted_features([name], text)[0] for name in expected} == pytest.approx(expected)


def test_syllables():
    assert [count_syllables(word, "en") for word in ("make", "table", "walked", "wanted", "the")] == [
        1,
        2,
        1,
        2,
        1,
    ]
    assert [
        count_syllables("über", "de"),
        count_syllables("перевод", "ru"),
        count_syllables("翻訳", "ja"),
    ] == [2, 3, 1]


def test_feature_limit_selects_most_or_least_frequent_ngrams():
    text = " ".join(f"w{number}" for number in range(1, 61) for _ in range(number))
    assert extract_sorted_features(["words"], text, rates=False) == list(range(11, 61))
    assert extract_sorted_features(["words"], text, rates=False, select_rarest=True) == list(range(1, 51))


def test_lda_recovers_generating_topics():
    generator, topic_words = np.random.default_rng(0), ["the of in by", "i you we they", "and but or so"]
    mixtures = generator.dirichlet([0.3] * 3, 60)
    texts = [
        " ".join(generator.choice(topic_words[topic].split()) for topic in generator.choice(3, 80, p=mixture))
        + " zebra"
        for mixture in mixtures
    ]
    proportions = StopWordTopics(3, random_state=0).fit(texts[:40]).transform(texts[40:])
    assert (np.corrcoef(mixtures[40:].T, proportions.T)[:3, 3:].max(axis=1) > 0.95).all()
    assert proportions.sum(axis=1) == pytest.approx(1)


def test_both_smo_solvers_match_linear_svc_on_scaled_features(monkeypatch):
    values, labels = load_digits(return_X_y=True)
    values = values * np.arange(1, 65) + 5
    train, test = np.s_[:400], np.s_[400:]
    test_values = values[test] * (np.ptp(values[train], axis=0) > 0)
    reference = make_pipeline(MinMaxScaler(), SVC(kernel="linear")).fit(values[train], labels[train])
    expected = reference.predict(test_values)
    assert (svm.WekaSMO().fit(values[train], labels[train]).predict(values[test]) == expected).mean() > 0.995
    monkeypatch.setattr(svm, "MAX_EXACT_ROWS", 100)
    assert (svm.WekaSMO().fit(values[train], labels[train]).predict(values[test]) == expected).mean() > 0.96


def test_char_svm_matches_liblinear():
    texts, labels = make_documents("en", 60, 0)[0], np.arange(60) % 4
    method = make_method("char-svm").fit(texts, labels)
    reference = LinearSVC().fit(method.transform(texts), labels)
    assert method.decision_function(texts) == pytest.approx(
        reference.decision_function(method.transform(texts)), abs=0.1
    )


def test_delta_is_the_mean_difference_of_z_scores():
    fitted = make_method("delta").fit(["a a a b", "a a b b", "a b b b"], ["x", "y", "z"])
    step = 0.25 / np.std([0.75, 0.5, 0.25])
    assert fitted.decision_function(["a a a b"])[0] == pytest.approx([0, -step, -2 * step])


def test_chance_predicts_majority_label():
    assert list(make_method("chance").fit(["x", "y", "z"], ["a", "b", "b"]).predict(["x"])) == ["b"]


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("topic-nb", {"topics": 0}, "1 or more"),
        ("topic-nb", {"classifier": "svn"}, "'svm'"),
        ("delta", {"words": 0}, "1 or more"),
        ("char-svm", {"C": 0}, "above zero"),
    ],
)
def test_invalid_settings_raise_user_error(name, settings, message):
    with pytest.raises(UserError, match=message):
        make_method(name).set_params(**settings).fit(["a", "b"], ["a", "b"])


def test_writeprints_uses_an_installed_tagger_only_if_it_is_named(cache):
    installed_path = cache / "taggers" / "de.tagger"
    installed_path.parent.mkdir(parents=True)
    installed_path.write_bytes(
        (Path(__file__).parents[2] / "fixtures/format_version_1/de.tagger").read_bytes()
    )
    method, (texts, _) = make_method("writeprints-svm", "de"), make_documents("de", 4, 0)
    assert "tags" not in method.encode(texts).events
    assert "tags" in method.set_params(tagger=str(installed_path)).encode(texts).events

import pickle

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from mtbench import load_corpus, make_method
from mtbench.benchmark import run
from mtbench.methods.ngrams import NgramClassifier, get_thesis_frequency_limits
from mtbench.text.ngrams import count_ngrams
from mtcorpus.common.errors import UserError

TEXTS = [f"The {noun} has gone." for noun in ("cat", "dog", "ship")] + [
    f"Gone, {noun}, is!" for noun in ("cat", "dog", "ship")
]
LABELS = np.repeat(["plain", "odd"], 3)


@pytest.mark.parametrize(
    ("features", "ngram_range", "keep_stop_words", "size"),
    [("word-pos", (1, 3), True, 1), ("word", (1, 2), False, 3), ("pos", (2, 3), True, 10)],
)
def test_features_equal_tfidf_vectorizers(sample, features, ngram_range, keep_stop_words, size):
    samples = load_corpus(sample).samples(size)
    train, test = samples[samples.folds > 0], samples[samples.folds == 0]
    method = NgramClassifier(features, ngram_range=ngram_range, keep_stop_words=keep_stop_words)
    method.fit(train.texts, train.labels)

    def extract_ngrams(text):
        return [
            " ".join(tokens[start : start + n])
            for tokens in method.make_sequences(text.split("\n")).lists()
            for n in range(ngram_range[0], ngram_range[1] + 1)
            for start in range(len(tokens) - n + 1)
        ]

    reference = TfidfVectorizer(analyzer=extract_ngrams, min_df=2, max_df=0.97, smooth_idf=False).fit(
        train.texts
    )
    sequences = method.make_sequences(train.texts)
    counts = count_ngrams(sequences, *ngram_range)
    names = [
        " ".join(counts.spell(column, sequences)) for column in np.searchsorted(counts.keys, method.keys_)
    ]
    assert sorted(names) == reference.get_feature_names_out().tolist()
    expected = reference.transform(test.texts)[:, [reference.vocabulary_[name] for name in names]]
    np.testing.assert_allclose(method.transform(test.texts).toarray(), expected.toarray(), atol=1e-12)


def test_stems_and_tags_are_interleaved_and_filtered_together():
    assert NgramClassifier().make_sequences(["The dogs barked"]).lists() == [
        ["the", "DT", "dog", "NNS", "bark", "VBD"]
    ]
    assert NgramClassifier("pos", keep_stop_words=False).make_sequences(["The dogs barked"]).lists() == [
        ["NNS", "VBD"]
    ]


def test_naive_bayes_has_stricter_frequency_limits_at_150_sentences():
    assert get_thesis_frequency_limits("nb", 150, 700) == (10, 0.5)
    assert (
        get_thesis_frequency_limits("rf", 150, 700)
        == get_thesis_frequency_limits("nb", 30, 700)
        == get_thesis_frequency_limits("nb", 150, 19)
        == (2, 0.97)
    )
    texts = [
        "\n".join(["all" + " few" * (n < 9) + " some" * (n < 12) + " most" * (n < 16)] * 150)
        for n in range(30)
    ]
    method = NgramClassifier("word", ngram_range=(1, 1)).fit(texts, np.arange(30) % 2)
    np.testing.assert_allclose(method.idf_, [np.log(30 / 12) + 1])


@pytest.mark.parametrize("name", ["word-nb", "pos-nb", "word-pos-nb", "word-rf", "pos-rf", "word-pos-rf"])
def test_pickled_methods_predict_correct_labels(name):
    method = pickle.loads(pickle.dumps(make_method(name).fit(TEXTS, LABELS)))
    assert method.predict(["The train has gone.", "Gone, train, is!"]).tolist() == ["plain", "odd"]
    np.testing.assert_allclose(method.predict_proba([""]).sum(), 1)


@pytest.mark.parametrize("classifier", ["nb", "rf"])
def test_other_encoded_texts_change_no_prediction(sample, classifier):
    samples = load_corpus(sample).samples(10)
    method, train = NgramClassifier("word", classifier, random_state=0), np.flatnonzero(samples.folds > 0)
    expected = method.fit(samples.texts[train], samples.labels[train]).predict_proba(samples.texts)
    rows = method.encode(samples.texts)
    np.testing.assert_allclose(method.fit(rows[train], samples.labels[train]).predict_proba(rows), expected)


def test_accuracy_on_real_engines_exceeds_chance(sample):
    assert run(sample, "word-pos-nb", [5])[0].accuracy > 0.4


def test_prior_decides_when_no_ngram_is_selected():
    assert make_method("word-nb").fit(["a", "b", "c"], np.array(["x", "y", "y"])).predict(["a"]).tolist() == [
        "y"
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ngram_range": (3, 1)}, "two numbers"),
        ({"features": "words"}, "mean 'word'"),
        ({"lang": "fi"}, "train-tagger"),
    ],
)
def test_invalid_settings_raise_user_error(settings, message):
    with pytest.raises(UserError, match=message):
        NgramClassifier(**settings).fit(TEXTS, LABELS)

import importlib.util
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, clone

from mtbench import load_corpus, make_method
from mtbench.evaluation.outside_data import exclude_corpus
from mtbench.methods.transformer.batches import (
    MAX_SET_SIZE,
    TOKENS_PER_ROW,
    group_parallel_sentences,
    pack_batches,
)
from mtbench.methods.transformer.passages import cross_validate_calibration, make_passages, split_sources
from mtcorpus.common.errors import UserError

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

SAMPLE_CORPUS = str(Path(__file__).parents[2] / "corpora" / "sample")
WORDS = [f"w{number}" for number in range(60)]
MARKERS = {"alpha": "whilst", "beta": "while", "gamma": "as"}


def make_corpus(sentence_count, seed):
    """Return parallel sentences, two thirds of which start with a label-specific marker word."""
    rng = random.Random(seed)
    contents = [" ".join(rng.sample(WORDS, rng.randint(4, 8))) for _ in range(sentence_count)]
    rows = [
        (f"{marker if line % 3 else 'and'} {content}", label, line // 20)
        for label, marker in MARKERS.items()
        for line, content in enumerate(contents)
    ]
    return [np.array(column, dtype=object) for column in zip(*rows, strict=True)]


def join_documents(texts, labels, size):
    return ["\n".join(sentences) for sentences in texts.reshape(-1, size)], labels[::size]


@pytest.fixture(scope="module")
def encoder_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("encoder")
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "and", *MARKERS.values(), *WORDS]
    transformers.BertTokenizer({token: index for index, token in enumerate(tokens)}).save_pretrained(
        directory
    )
    config = transformers.BertConfig(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=32,
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(directory)
    return str(directory)


@pytest.fixture(scope="module")
def settings(encoder_directory):
    return {
        "model": encoder_directory,
        "layers": 2,
        "tuned_layers": 1,
        "learning_rate": 0.01,
        "epochs": 1,
        "batch_size": 32,
        "ensemble_size": 1,
    }


@pytest.fixture(scope="module")
def fitted_method(settings):
    return make_method("transformer").set_params(**settings).fit(*make_corpus(600, seed=0))


def test_transformer_learns_markers_and_pools_sentence_scores(fitted_method):
    texts, labels, _ = make_corpus(60, seed=1)
    # A third of the sentences are identical for all labels.
    assert 0.7 < (fitted_method.predict(texts) == labels).mean() < 0.8
    documents, document_labels = join_documents(texts, labels, 6)
    assert (fitted_method.predict(documents) == document_labels).all()
    sentence_logits, _ = fitted_method.compute_mean_logits(texts[:6])
    assert fitted_method.compute_mean_logits(documents[:1])[0][0] == pytest.approx(
        sentence_logits.mean(axis=0)
    )


def test_only_tuned_layers_are_updated(fitted_method, encoder_directory):
    before, after = (
        transformers.AutoModel.from_pretrained(encoder_directory).state_dict(),
        fitted_method.networks_[0].encoder.state_dict(),
    )
    changed = [name for name, weight in after.items() if not weight.cpu().equal(before[name])]
    assert changed
    assert all(name.startswith("encoder.layer.1.") for name in changed)
    assert not any(name.startswith("encoder.layer.2.") for name in after)


def test_refit_gives_same_probabilities(fitted_method):
    refitted, texts = clone(fitted_method).fit(*make_corpus(600, seed=0)), make_corpus(10, seed=2)[0]
    assert refitted.predict_proba(texts) == pytest.approx(fitted_method.predict_proba(texts), abs=1e-4)


def test_empty_and_overlong_texts_get_probabilities(fitted_method):
    assert fitted_method.predict_proba(["", "\n\n", "w1 " * 5000]).sum(axis=1) == pytest.approx([1, 1, 1])
    assert len(fitted_method.predict([])) == 0


def test_all_layers_train_for_several_epochs_without_groups(settings):
    texts, labels, _ = make_corpus(90, seed=0)
    method = make_method("transformer").set_params(**settings | {"tuned_layers": None, "epochs": 4})
    assert (method.fit(texts, labels).predict(texts) == labels).mean() > 0.7
    assert all(weight.requires_grad for weight in method.networks_[0].parameters())


def make_stack(settings, **overrides):
    parameters = {f"transformer__{name}": value for name, value in (settings | overrides).items()}
    return make_method("transformer+fingerprint").set_params(**parameters)


class RandomPartner(BaseEstimator):
    """Predicts confident probabilities that are independent of the text."""

    def fit(self, texts, labels, groups=None):
        self.classes_ = np.unique(labels)
        return self

    def predict_proba(self, texts):
        return np.random.default_rng(0).dirichlet([0.1] * len(self.classes_), len(texts))


def test_stack_matches_partner_if_transformer_is_untrained(settings):
    stack = make_stack(settings, learning_rate=0.0, layers=1).fit(*make_corpus(240, seed=0))
    texts, labels, _ = make_corpus(60, seed=1)
    for size in (1, 6):
        documents, expected = join_documents(texts, labels, size)
        assert stack.score(documents, expected) >= stack.partner_.score(documents, expected) - 0.01
    assert stack.weights_[1][1] > stack.weights_[1][0]


def test_stack_matches_transformer_if_partner_is_random(settings):
    stack = make_stack(settings).set_params(partner=RandomPartner()).fit(*make_corpus(600, seed=0))
    texts, labels, _ = make_corpus(120, seed=1)
    for size in (3, 6, 30, 60):
        documents, expected = join_documents(texts, labels, size)
        assert stack.score(documents, expected) == stack.transformer_.score(documents, expected) == 1


class SourcePartner(RandomPartner):
    """Reads the label from the last line of each source."""

    def fit(self, texts, labels, groups=None, sources=None):
        assert list(sources) == list(labels)
        return super().fit(texts, labels)

    def predict_proba(self, texts, sources):
        return np.array([0.05 + 0.85 * (self.classes_ == source.split("\n")[-1]) for source in sources])


def test_stack_passes_sources_to_partner(settings):
    texts, labels, groups = make_corpus(100, seed=0)
    stack = (
        make_stack(settings).set_params(partner=SourcePartner()).fit(texts, labels, groups, sources=labels)
    )
    assert (stack.predict(texts, sources=labels) == labels).all()
    assert split_sources(["a\n\nb", "c\nd", ""], ["A\n\nB", "", ""]).tolist() == ["A", "B", "", "", ""]


def test_held_out_logits_come_from_final_network(fitted_method):
    """Logits from earlier in training would understate the transformer when the stack is weighted."""
    texts, _, groups = make_corpus(600, seed=0)
    is_held_out = ~np.isnan(fitted_method.held_out_logits_[:, 0])
    assert is_held_out.mean() == pytest.approx(0.2)
    assert set(groups[is_held_out]).isdisjoint(groups[~is_held_out])
    expected, _ = fitted_method.compute_mean_logits(texts[is_held_out])
    assert fitted_method.held_out_logits_[is_held_out] == pytest.approx(expected, abs=0.05)


def test_held_out_passages_are_consecutive_and_have_one_label(fitted_method):
    assert list(fitted_method.passages_) == [1, 3, 10]
    for rows, _ in fitted_method.passages_.values():
        assert (fitted_method.targets_[rows] == fitted_method.targets_[rows[:, :1]]).all()
        assert (np.diff(np.searchsorted(np.sort(fitted_method.passages_[1].rows[:, 0]), rows)) == 1).all()


def test_cross_validated_calibration_finds_no_signal_in_noise():
    targets, rng = np.repeat(np.arange(8), 100), np.random.default_rng(0)
    passages = make_passages(targets, np.zeros(800, int), np.ones(800, bool))[10]
    probabilities = cross_validate_calibration(rng.normal(size=(800, 8)), targets, passages)
    label_probabilities = probabilities[np.arange(len(probabilities)), targets[passages.rows[:, 0]]]
    assert np.log(label_probabilities).mean() < np.log(1 / 8)


def test_full_ensemble_holds_out_every_sentence(settings):
    method = make_method("transformer").set_params(**settings | {"ensemble_size": 5})
    method.fit(*make_corpus(100, seed=0))
    assert len(method.networks_) == 5
    assert np.isfinite(method.held_out_logits_).all()


def test_pool_changes_encoder_and_is_cached(settings, tmp_path, monkeypatch):
    monkeypatch.setenv("MTCORPUS_CACHE", str(tmp_path))
    method, corpus = make_method("transformer").set_params(**settings), make_corpus(60, seed=0)
    unpooled = clone(method).fit(*corpus).held_out_logits_
    pooled = clone(method.set_params(pool=SAMPLE_CORPUS)).fit(*corpus).held_out_logits_
    assert not np.allclose(pooled, unpooled, equal_nan=True)
    monkeypatch.setattr("mtbench.methods.transformer.pool.train_network", None)
    np.testing.assert_allclose(clone(method).fit(*corpus).held_out_logits_, pooled, atol=1e-4)
    clone(exclude_corpus(method, load_corpus(SAMPLE_CORPUS))).fit(*corpus)
    assert len(list((tmp_path / "encoders").iterdir())) == 1


def test_pool_omits_lines_with_excluded_source_or_translation():
    from mtbench.methods.transformer.pool import select_sentences

    corpus = load_corpus(SAMPLE_CORPUS)
    translations = corpus.get_translations(corpus.engines[0])
    longest = max(filter(None, translations), key=len)
    sentences = select_sentences(corpus, {corpus.source_lines.texts[0]}, {longest})
    assert set(corpus.samples(1).source_ids) - set(sentences.source_ids) == {0, translations.index(longest)}


def test_revisions_identify_local_weights_and_pool(encoder_directory, tmp_path):
    directory = str(shutil.copytree(encoder_directory, tmp_path / "encoder"))
    method, corpus = make_method("transformer").set_params(model=directory), load_corpus(SAMPLE_CORPUS)
    revisions = method.set_params(pool=[SAMPLE_CORPUS]).get_revisions()
    assert revisions[corpus.name] == corpus.content_hash
    Path(directory, "model.safetensors").write_bytes(b"other weights")
    assert method.get_revisions()[directory] != revisions[directory]


@pytest.mark.parametrize(
    ("name", "value"), [("epochs", 0), ("batch_size", "8"), ("ensemble_size", 6), ("tuned_layers", -1)]
)
def test_invalid_setting_raises_user_error(settings, name, value):
    with pytest.raises(UserError, match=f"{name} must be"):
        make_method("transformer").set_params(**settings | {name: value}).fit(*make_corpus(5, seed=0))


def test_unloadable_model_raises_user_error(tmp_path):
    with pytest.raises(UserError, match="Cannot load model"):
        make_method("transformer").set_params(model=str(tmp_path)).fit(*make_corpus(5, seed=0))


def test_default_model_depends_on_language():
    assert make_method("transformer", "en-GB").model == "FacebookAI/roberta-base"
    assert make_method("transformer", "ja").model == "FacebookAI/xlm-roberta-base"


def test_missing_extra_error_names_extra(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"\[neural\]"):
        make_method("transformer")


def test_parallel_sentences_are_grouped():
    tokens = [[1, 2, 3], [4, 5, 6], [7, 8], [4, 9, 6], [1, 2, 9], [7, 8]]
    row_sets = group_parallel_sentences(tokens, np.array([0, 0, 0, 1, 1, 1]), np.array([0, 0, 1, 0, 0, 1]))
    assert sorted(row_sets) == [[0, 4], [1, 3], [2, 5]]


@given(
    st.lists(
        st.tuples(st.lists(st.integers(0, 5), min_size=1), st.integers(0, 2), st.integers(0, 2)), min_size=1
    )
)
def test_batches_contain_every_row_once(rows):
    tokens, labels, groups = zip(*rows * 9, strict=True)
    batches = pack_batches(
        group_parallel_sentences(tokens, np.array(labels), np.array(groups)), list(map(len, tokens)), 32
    )
    assert sorted(row for batch in batches for row in batch) == list(range(len(tokens)))
    assert max(map(len, batches)) < 32 + MAX_SET_SIZE


def test_long_sentences_get_smaller_batches():
    batches = pack_batches(([row] for row in range(32)), [4 * TOKENS_PER_ROW] * 32, 32)
    assert list(map(len, batches)) == [8] * 4

"""`fingerprint-pooled`, with synthetic corpora in place of the shipped recipes."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support.synthetic_engines import make_samples

import mtbench
import mtcorpus
from mtbench.methods.fingerprint import background

LINES_BY_RECIPE = {"first": range(1000, 1600), "second": range(2000, 2600)}


def get_sources(lines):
    return [f"Source {line}." for line in lines]


@pytest.fixture
def loaded_recipes(cache, tmp_path, monkeypatch):
    """The names of the recipes that were loaded, in order."""
    names = []

    def load_corpus(name):
        names.append(name)
        samples = make_samples(lines=LINES_BY_RECIPE[name])
        samples = replace(samples, source_ids=np.arange(len(samples)) % 600)
        source_lines = SimpleNamespace(texts=get_sources(LINES_BY_RECIPE[name]))
        return SimpleNamespace(source_lines=source_lines, samples=lambda _: samples, pair=("xx", "en"))

    for name in LINES_BY_RECIPE:
        (tmp_path / name).write_text(name)
    monkeypatch.setattr(
        mtcorpus, "list_shipped_recipes", lambda: {path.name: path for path in tmp_path.iterdir()}
    )
    monkeypatch.setattr(background, "load_corpus", load_corpus)
    monkeypatch.setattr(background, "BACKGROUND_RECIPES", {"en": tuple(LINES_BY_RECIPE)})
    return names


def fit_method(name="fingerprint-pooled", lang="en", lines=range(10), **settings):
    train = make_samples(lines=lines)
    return mtbench.make_method(name, lang).set_params(**settings).fit(train.texts, train.labels, train.groups)


def test_background_improves_a_small_training_set_and_is_cached(loaded_recipes):
    test = make_samples(lines=range(5000, 5500))
    plain, pooled, repeated = fit_method("fingerprint"), fit_method(), fit_method()
    assert pooled.score(test.texts, test.labels) > plain.score(test.texts, test.labels) + 0.03
    assert pooled.predict_proba(test.texts).tolist() == repeated.predict_proba(test.texts).tolist()
    assert pooled.background_recipes_ == loaded_recipes == ["first", "second"]


def test_language_without_background_equals_fingerprint(loaded_recipes):
    texts = make_samples(lines=range(5000, 5020)).texts
    actual, expected = (
        fit_method(name, "sw").predict_proba(texts) for name in ("fingerprint-pooled", "fingerprint")
    )
    assert actual.tolist() == expected.tolist()
    assert not loaded_recipes


def test_corpus_that_overlaps_the_test_or_training_data_is_left_out(loaded_recipes):
    assert fit_method(excluded_sources=get_sources(range(1000, 1050))).background_recipes_ == ["second"]
    translations = [text.upper() for text in make_samples(lines=range(2000, 2050)).texts]
    assert fit_method(excluded_translations=translations).background_recipes_ == ["first"]
    assert fit_method(lines=range(1000, 1050)).background_recipes_ == ["second"]


def test_corpus_that_shares_one_source_line_is_refitted_without_it(loaded_recipes, monkeypatch):
    fit_method()
    fitted_texts, encode_views = [], background.encode_views
    monkeypatch.setattr(
        background,
        "encode_views",
        lambda texts, lang: fitted_texts.extend(texts) or encode_views(texts, lang),
    )
    assert fit_method(excluded_sources=["source 1000"]).background_recipes_ == ["first", "second"]
    assert fitted_texts == make_samples(lines=range(1001, 1600)).texts.tolist()


def test_truncated_cache_file_is_refitted(loaded_recipes, cache):
    fit_method()
    (path,) = cache.glob("backgrounds/first-*")
    path.write_bytes(path.read_bytes()[:1000])
    assert fit_method().background_recipes_ == ["first", "second"]
    assert loaded_recipes == ["first", "second", "first"]


def test_background_recipes_are_shipped_and_in_their_language():
    for lang, names in background.BACKGROUND_RECIPES.items():
        assert {mtcorpus.load_recipe(name).target_lang for name in names} == {lang}

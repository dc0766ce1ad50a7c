import json
from itertools import groupby, product

import numpy as np
import pytest
from support.identify_texts import DISTINCT_BIAS, GERMAN, ORIGIN, identify_pages, make_page
from support.synthetic_engines import ENGINE_NAMES, SYNONYMS, generate_translations, make_samples

from mtbench.identify.parts import run_viterbi
from mtbench.identify.segments import split_segments
from mtbench.identify.training import fit_model


@pytest.mark.parametrize("engine", ENGINE_NAMES[:3])
def test_known_engines_are_identified_with_probability_below_one(model, engine):
    results = identify_pages(model, engine, closed_set=True)
    assert {result.verdict for result in results} <= {engine, None}
    assert sum(result.verdict == engine for result in results) >= 75
    for result in results:
        assert result.probabilities[engine] <= result.stats.ceiling < 1
        assert sum(result.probabilities.values()) == pytest.approx(1)


def test_open_set_verdicts_grow_with_length_for_known_engine_only(distinct_model):
    def list_verdicts(engine, count):
        results = identify_pages(distinct_model, engine, count, bias=DISTINCT_BIAS)
        return [result.verdict for result in results if result.verdict]

    short, long = list_verdicts("alpha", 10), list_verdicts("alpha", 150)
    assert set(short + long) == {"alpha"}
    assert len(long) >= max(75, len(short))
    assert list_verdicts("delta", 150) == []


def test_unknown_engine_rarely_gets_a_verdict(model):
    assert sum(result.verdict is not None for result in identify_pages(model, "delta")) <= 3


def test_engines_that_do_not_differ_get_no_verdict():
    results = identify_pages(fit_model(make_samples(bias=0), ORIGIN), "alpha")
    assert {result.verdict for result in results} == {None}


def test_small_corpus_gives_no_verdict():
    result = fit_model(make_samples(lines=range(0, 60, 3), bias=0.9), ORIGIN).identify(make_page("alpha"))
    assert (result.leader, result.verdict, result.reason) == ("alpha", None, "uncalibrated")
    assert "too small" in result.explanation


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "too-short"),
        (" \n\u200b\n", "too-short"),
        (generate_translations("alpha", [1], bias=1)[0], "too-short"),
        (" ".join(generate_translations("alpha", [1], bias=1) * 100), "too-short"),
        (GERMAN, "other-language"),
        ("先生は昨日、町で大きな窓を買いました。" * 10, "other-language"),
    ],
    ids=["empty", "blank", "one sentence", "repeated", "German", "Japanese"],
)
def test_abstention_reason(model, text, reason):
    result = model.identify(text)
    assert (result.verdict, result.reason) == (None, reason)
    assert json.loads(json.dumps(result.to_json(), allow_nan=False))["reason"] == reason


def test_two_engine_document_is_mixed(model):
    result = model.identify(f"{make_page('alpha')}\n\n{make_page('gamma', 6000)}")
    assert (result.verdict, result.reason) == (None, "mixed")
    assert [part.leader for part in result.parts] == ["alpha", "gamma"]
    assert result.parts[0].end == result.parts[1].start == pytest.approx(30, abs=3)


@pytest.mark.parametrize("seed", range(20))
def test_parts_match_brute_force_viterbi(seed):
    probabilities = np.random.default_rng(seed).dirichlet([0.1] * 3, 6) + 1e-12
    evidence, cost = np.log(probabilities), 5.0
    paths = product(range(3), repeat=6)
    expected = max(evidence[range(6), path].sum() - cost * len(list(groupby(path))) for path in paths)
    actual = (np.add.reduceat(evidence, run_viterbi(evidence, cost)).max(axis=1) - cost).sum()
    assert actual == pytest.approx(expected)


def test_evidence_contains_engine_specific_synonyms(model):
    phrases = [phrase.phrase.lower() for phrase in model.identify(make_page("beta")).phrases("beta", 5)]
    assert len(phrases) == 5
    assert all(any(options[1] in phrase for options in SYNONYMS) for phrase in phrases), phrases


@pytest.mark.parametrize("count", [1, 30, 200])
def test_phrase_counts_match_brute_force_search(model, count):
    result = model.identify(make_page("beta", count=count))
    sentences = {f" {sentence[:-1]} . " for sentence in result.sentences}
    counts = {
        phrase: sum(f" {' '.join(phrase.tokens)} " in sentence for sentence in sentences)
        for phrase in model.metadata.habits
    }
    assert result.evidence == {phrase: count for phrase, count in counts.items() if count}


def test_typography_does_not_change_result(model):
    text = f"""{make_page("beta", count=8)} "It's big - or is it... {make_page("beta", 6000, 8)}" The end."""
    processed = text.replace(' "', " “").replace('"', "”").replace("'", "’").replace(" - ", "—")
    processed = processed.replace("...", "…").replace(" the ", " the\xa0 ")
    assert model.identify(processed).probabilities == pytest.approx(model.identify(text).probabilities)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("One. Two", ["One .", "Two"]),
        ('"One." (Two!)', ["One .", "Two !"]),
        ("J. Smith left. then", ["J . Smith left . then"]),
        ("", [""]),
    ],
)
def test_split_segments_is_identical_in_every_chunk(sentence, expected):
    segments, sentence_indices = split_segments([sentence] * 1201)
    assert segments == expected * 1201
    assert sentence_indices.tolist() == np.repeat(np.arange(1201), len(expected)).tolist()


def test_sentence_segmentation_does_not_change_result(model):
    sentences = generate_translations("gamma", range(5000, 5020))
    split, joined = model.identify_sentences([("", sentences), ("", [" ".join(sentences)])])
    assert joined.probabilities == split.probabilities
    assert (len(joined.sentence_probabilities), joined.end) == (1, 1)

import csv
import hashlib
import re
from dataclasses import replace

import numpy as np
import pytest

import mtcorpus
from mtbench import load_corpus
from mtbench.papers.caliskan.anonymity import summarize_anonymity
from mtbench.papers.caliskan.gain import compute_information_gain
from mtbench.papers.caliskan.passages import ORIGINAL, split_passages
from mtbench.papers.caliskan.reproduce import reproduce_caliskan
from mtbench.papers.caliskan.results import Score, Trial
from mtbench.papers.caliskan.routes import Route, plan_translator_datasets, read_routes
from mtcorpus.common.errors import UserError
from mtcorpus.engines.base import Engine, Translation
from mtcorpus.recipe import load_recipe, parse_recipe

COMMON_WORDS = [
    "house",
    "river",
    "went",
    "saw",
    "old",
    "small",
    "café",
    "road",
    "night",
    "friend",
    "paper",
    "took",
]
AUTHOR_MARKERS = {"ann": ["upon", "whilst"], "bob": ["really", "just"], "=cy": ["however", "thus"]}


class MarkerEngine(Engine):
    """Append `model` to each sentence. When translating into French, also replace the author markers."""

    type: str = "marker"
    model: str

    def translate(self, texts, pair):
        pattern = (
            "|".join(word for words in AUTHOR_MARKERS.values() for word in words)
            if pair.target == "fr"
            else "$^"
        )
        filtered_texts = (re.sub(pattern, "so", text) for text in texts)
        return [Translation(f"{text[:-1]} {self.model}.") for text in filtered_texts]


def make_chain(model, *languages):
    return {"type": "chain", "hops": [(MarkerEngine(model=model), lang) for lang in languages]}


def build_corpus(directory, engines, *, authors=True, source_lang="en", works=4, sentences=10):
    random = np.random.default_rng(0)
    for author, markers in AUTHOR_MARKERS.items():
        for work in range(works):
            lines = (" ".join(random.choice(COMMON_WORDS + 3 * markers, 9)) for _ in range(sentences))
            path = directory / "texts" / (author if authors else "") / f"{author}{work}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n\n".join(f"The {line}." for line in lines), encoding="utf-8")
    table = {
        "name": "toy",
        "version": "1",
        "source_lang": source_lang,
        "target_lang": "en",
        "engines": engines,
    }
    recipe = parse_recipe(table | {"sources": [{"type": "folder", "path": "texts"}]}, directory)
    return load_corpus(mtcorpus.build(recipe, directory / "data"))


@pytest.fixture(scope="module")
def round_trips(tmp_path_factory):
    engines = {
        f"{model}-{'-'.join(via)}": make_chain(model, *via, "en")
        for via in (["de"], ["de", "fr"])
        for model in ("indeed", "perhaps")
    }
    return build_corpus(tmp_path_factory.mktemp("round-trips"), engines)


@pytest.fixture(scope="module")
def reproduction(round_trips, tmp_path_factory):
    return reproduce_caliskan(round_trips, tmp_path_factory.mktemp("report"), words=50)


def get_verdicts(reproduction):
    return {result.claim: result.verdict for result in reproduction.findings}


def test_chunks_are_equal_length_ascii_and_each_work_has_one_fold(round_trips):
    chunks = split_passages(round_trips, 50).make_chunks([ORIGINAL, "indeed-de"], by_author=True)
    originals = chunks.engines == ORIGINAL
    assert [len(text.split()) for text in chunks.texts[originals]] == [50] * 24
    assert all(text.isascii() and text.count("\n") == 4 for text in chunks.texts)
    assert (chunks.folds[originals] == chunks.folds[~originals]).all()
    assert len(set(zip(chunks.groups, chunks.folds, strict=True))) == 12
    assert len(set(chunks.folds)) == 10


def test_short_works_are_merged_within_an_author(round_trips):
    passages = split_passages(round_trips, 200).passages
    authors = round_trips.parallel()["author"].to_pylist()
    assert [len(passage.rows) for passage in passages] == [20] * 6
    assert all({authors[row] for row in passage.rows} == {passage.author} for passage in passages)


def test_line_dropped_by_one_translator_is_removed_from_all(round_trips):
    passages = split_passages(round_trips, 50)
    passages.lines["indeed-de"][0] = None
    for by_author, lengths in ((False, [4, 4]), (True, [4, 5])):
        texts = passages.make_chunks(["indeed-de", "perhaps-de"], by_author=by_author).texts
        assert [len(text.splitlines()) for text in texts[::24]] == lengths


def test_translator_datasets_use_shared_routes(round_trips):
    datasets = plan_translator_datasets(read_routes(round_trips))
    assert [dataset.name for dataset in datasets] == [
        "en→de→en",
        "en→de→fr→en",
        "these together",
        "all, by engine",
    ]
    assert datasets[0].labels == {"indeed-de": "indeed", "perhaps-de": "perhaps"}


def test_translators_without_shared_route_get_balanced_labels():
    routes = [Route(via, name, ("en", via, "en")) for name, via in (("a", "es"), ("a", "ca"), ("b", "de"))]
    assert [(dataset.name, dataset.labels) for dataset in plan_translator_datasets(routes)] == [
        ("2 hops", {"es": "a", "de": "b"}),
        ("2 hops, by engine", {"es": "es", "ca": "ca", "de": "de"}),
    ]


def test_marker_words_are_detected_and_lossy_hop_anonymizes_author(reproduction):
    scores = reproduction.results.scores
    assert scores[Trial("translator", "these together")].accuracy.value == 1
    assert scores[Trial("author", ORIGINAL)].accuracy.value == 1
    assert scores[Trial("author", "indeed-de")].accuracy.value > 0.9
    assert scores[Trial("author", "indeed-de-fr")].accuracy.value < 0.55
    assert get_verdicts(reproduction)["More hops preserve less of the author's style."] == "holds"
    assert get_verdicts(reproduction)["More hops leave a stronger footprint of the translator."] == "unclear"
    assert "24 passages are too few to tell whether indeed-de-fr hides" in reproduction.anonymity[0]


def test_anonymity_needs_an_interval_near_chance(reproduction):
    tallies = np.tile([1, 3], (300, 1))
    scores = {trial: Score(tallies, 1 / 3, 900) for trial in reproduction.results.scores}
    summaries = summarize_anonymity(replace(reproduction.results, scores=scores))
    assert "the author is anonymous on indeed-de (2 hops)" in summaries[0]
    # The wider interval has the smaller lower bound, but does not exclude a successful attribution.
    scores |= {trial: Score(tallies[:8], 1 / 3, 24) for trial in scores if trial.variant}
    assert "too few to tell" in summarize_anonymity(replace(reproduction.results, scores=scores))[0]


def test_perfect_accuracy_on_few_passages_supports_no_verdict(reproduction):
    pooled = reproduction.results.pool_trials([Trial("author", ORIGINAL)] * 3)
    assert (pooled.chunk_count, pooled.passage_count) == (72, 24)
    assert pooled.accuracy == pytest.approx(reproduction.results.scores[Trial("author", ORIGINAL)].accuracy)
    verdicts = get_verdicts(reproduction)
    assert verdicts["The translator is identified over 90% of the time."] == "unclear"
    assert verdicts["Untranslated texts are attributed about as well as in the paper."] == "unclear"


def test_report_is_self_contained_and_csv_matches_scores(reproduction):
    page = reproduction.report.read_text(encoding="utf-8")
    assert page.count('src="data:image/svg+xml') == page.count("src=") == 4
    assert "97.62" in page
    with (reproduction.report.parent / "accuracies.csv").open(encoding="utf-8") as file:
        accuracies = [float(row["accuracy"]) for row in csv.DictReader(file)]
    assert accuracies == pytest.approx(
        [score.accuracy.value for score in reproduction.results.scores.values()], abs=1e-4
    )


def test_corpus_without_authors_runs_only_translator_attribution(tmp_path):
    engines = {f"<{model}>": MarkerEngine(model=model) for model in ("indeed", "perhaps")}
    reproduction = reproduce_caliskan(
        build_corpus(tmp_path, engines, authors=False, source_lang="de", works=2), tmp_path, words=50
    )
    assert get_verdicts(reproduction)["The translator of a translated text can be identified."] == "holds"
    assert get_verdicts(reproduction)["The author of a translated text can be identified."] == "not tested"
    assert all(result.reason for result in reproduction.findings if result.verdict == "not tested")
    assert "<indeed>" not in reproduction.report.read_text(encoding="utf-8")


def test_one_way_corpus_trains_authorship_on_translations(tmp_path):
    corpus = build_corpus(tmp_path, {"only": make_chain("indeed", "en")}, source_lang="de", works=2)
    reproduction = reproduce_caliskan(corpus, tmp_path, words=50)
    assert reproduction.results.scores[Trial("author", "only")].accuracy.value > 0.9
    assert (
        get_verdicts(reproduction)["The translator of a translated text can be identified."] == "not tested"
    )


@pytest.mark.parametrize(("works", "units"), [(1, []), (2, [0, 1, 2, 3])])
def test_author_units_are_whole_works(tmp_path, monkeypatch, works, units):
    monkeypatch.delitem(AUTHOR_MARKERS, "=cy")
    corpus = build_corpus(tmp_path, {"only": make_chain("so", "de", "en")}, works=works, sentences=200)
    assert len(set(corpus.parallel()["group"].to_pylist())) > 2 * works
    assert sorted(set(split_passages(corpus, 50).make_chunks(["only"], by_author=True).groups)) == units


def test_insufficient_corpus_raises_user_error(tmp_path, round_trips):
    with pytest.raises(UserError, match="fewer --words"):
        reproduce_caliskan(round_trips, tmp_path, words=5000)
    with pytest.raises(UserError, match="two engines, or two authors"):
        reproduce_caliskan(
            build_corpus(tmp_path, {"only": make_chain("so", "de", "en")}, authors=False), tmp_path, words=50
        )


def test_information_gain_matches_known_values():
    labels = np.repeat(np.arange(4), 20)
    memberships = labels[:, None] == np.arange(4)
    noise = np.random.default_rng(0).random(80)
    gains = [
        compute_information_gain(values, memberships)
        for values in (labels + noise, labels // 2, noise, 0 * noise)
    ]
    assert gains == pytest.approx([2, 1, 0, 0])


@pytest.mark.parametrize(
    ("name", "directory"), [("brennan-greenstadt", "brennan-greenstadt"), ("aaac-fr-en", "aaac/problemJ")]
)
def test_recipe_checksums_match_public_files(shared, name, directory):
    checksums = {
        file: digest for source in load_recipe(name).sources for file, digest in source.files.items()
    }
    assert len(checksums) >= 5
    assert checksums == {
        file: hashlib.sha256((shared / "data" / directory / file).read_bytes()).hexdigest()
        for file in checksums
    }

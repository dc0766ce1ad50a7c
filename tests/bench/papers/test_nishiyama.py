import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup

from mtbench import load_corpus, make_method, reproduce_caliskan, reproduce_nishiyama
from mtbench.papers.nishiyama import grid as grid_module
from mtbench.papers.nishiyama.cells import Cell, make_comparison_cell, plan_runs
from mtbench.papers.nishiyama.claims import evaluate_claims
from mtbench.papers.nishiyama.published import load_published_scores
from mtbench.papers.nishiyama.report import write_report
from mtbench.papers.nishiyama.reproduce import plan_grid
from mtcorpus.common.errors import UserError

PARTIAL_GRID = {"sizes": [3, 10], "classifiers": ["nb"]}


@pytest.fixture(scope="module")
def reproduction(sample, tmp_path_factory):
    return reproduce_nishiyama(sample, tmp_path_factory.mktemp("報告 one"), **PARTIAL_GRID)


def test_published_scores_match_thesis_tables():
    thesis = load_published_scores()
    assert len(thesis) == 7 * (3 * 2 * 6 * 2 + 4)
    assert thesis[Cell(1, "nb")] == 0.704
    assert thesis[Cell(150, "rf", "pos", (1, 1), False)] == 0.405
    assert thesis[make_comparison_cell(3, "nb", "topic")] == 0.459


def test_verdicts_depend_on_scores():
    thesis = load_published_scores()
    rng = np.random.default_rng(0)

    def get_verdicts(transform):
        return [
            result.verdict
            for result in evaluate_claims({cell: transform(mean) for cell, mean in thesis.items()}, thesis)
        ]

    assert set(get_verdicts(lambda mean: mean.repeat(3))) == {"holds"}
    assert get_verdicts(lambda mean: 1 - mean.repeat(3)).count("does not hold") >= 13
    assert get_verdicts(lambda mean: rng.random(3)).count("holds") <= 2
    assert {result.verdict for result in evaluate_claims({}, thesis)} == {"not tested"}


def test_partial_run_is_compared_with_the_same_published_cells():
    thesis = load_published_scores()
    scores = {cell: mean.repeat(3) for cell, mean in thesis.items() if cell[:2] in [(3, "nb"), (30, "nb")]}
    results = {result.claim: result for result in evaluate_claims(scores, thesis, small_sizes={30})}
    for result in results.values():
        assert result.reason
        assert result.ours is None or result.ours == pytest.approx(result.published)
    result = results["The forest beats Naive Bayes on long documents."]
    assert result.verdict == "not tested"
    assert result.reason == "Not run: size 150, Random forest. Fewer than 30 test passages: size 30."


@pytest.mark.parametrize("split", ["grouped", "random"])
def test_runs_have_thesis_proportions_and_disjoint_test_sets(sample, split):
    corpus = load_corpus(sample)
    samples = corpus.samples(1)
    runs = plan_runs(samples, corpus.engines, split).runs
    tested = np.concatenate([test for _, test in runs])
    assert len(runs) == 3
    assert len(set(tested)) == len(tested)
    for train, test in runs:
        assert len(train) / len(samples) == pytest.approx(0.64, abs=0.05)
        assert not set(train) & set(test)
        assert set(samples.groups[train]).isdisjoint(samples.groups[test]) == (split == "grouped")


@pytest.mark.parametrize(
    ("cell", "settings"),
    [
        (Cell(3, "nb"), {}),
        (Cell(10, "nb", "pos", (2, 3), False), {"ngram_range": (2, 3), "keep_stop_words": False}),
        (Cell(10, "rf", "word", (1, 1)), {"ngram_range": (1, 1)}),
        (make_comparison_cell(10, "rf", "translation-set"), {}),
        (make_comparison_cell(3, "nb", "topic")._replace(topics=15), {"topics": 15}),
    ],
)
def test_cell_matches_method_fitted_on_training_texts_only(sample, cell, settings):
    grid = plan_grid(load_corpus(sample), [3, 10])
    ((_, _, confusions),) = grid.score_jobs([("grouped", cell)])
    plan, texts = grid.plans["grouped", cell.size], grid.texts[cell.size]
    train, test = plan.runs[1]
    method = make_method(f"{cell.features}-{cell.classifier}").set_params(random_state=1, **settings)
    predicted = method.fit(texts[train], plan.labels[train]).predict(texts[test])
    assert np.array_equal(confusions[1], plan.compute_confusion(test, predicted))


def test_report_and_csv_contain_scores(reproduction):
    page = BeautifulSoup(reproduction.report.read_text("utf-8"), "lxml")
    assert [image["src"][:14] for image in page("img")] == 13 * ["data:image/svg"]
    text = " ".join(page.get_text().split())
    assert all(f"Table {number}" in text for number in ("3.5", "4.1", "4.2", "4.3", "4.4", "4.5"))
    assert f"{reproduction.scores[Cell(3, 'nb')].mean():.3f} 0.930" in text
    with reproduction.report.with_name("accuracies.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    # Per size: the grid, five baselines, the mean over topics, and the random split.
    assert len(rows) == 2 * (36 + 5 + 1 + 1)
    topics = [float(row["mean"]) for row in rows if row["topics"] and row["size"] == "3"]
    assert reproduction.scores[make_comparison_cell(3, "nb", "topic")].mean() == pytest.approx(
        np.mean(topics), abs=1e-4
    )
    assert reproduction.rules["word"][""].ngram in text


def test_ngrams_are_escaped_in_html_and_csv(reproduction, tmp_path):
    rule = reproduction.rules["word"][""]._replace(ngram="=<b>x")
    write_report(
        replace(reproduction, report=tmp_path / "index.html", rules=reproduction.rules | {"word": {"": rule}})
    )
    assert "=&lt;b&gt;x" in (tmp_path / "index.html").read_text("utf-8")
    assert "'=<b>x" in (tmp_path / "rules.csv").read_text("utf-8")


def test_resume_rescores_only_stale_and_truncated_cells(reproduction, sample, tmp_path, monkeypatch):
    lines = reproduction.report.with_name("progress.jsonl").read_text("utf-8").splitlines()
    stale = lines[1].replace(reproduction.corpus.content_hash[:16], "another corpus")
    (tmp_path / "progress.jsonl").write_text("\n".join([stale, *lines[2:-1], lines[-1][:50]]), "utf-8")
    scored_jobs, score_jobs = [], grid_module.Grid.score_jobs
    monkeypatch.setattr(
        grid_module.Grid, "score_jobs", lambda grid, jobs: scored_jobs.extend(jobs) or score_jobs(grid, jobs)
    )
    resumed = reproduce_nishiyama(sample, tmp_path, **PARTIAL_GRID)
    assert len(scored_jobs) == 2
    assert resumed.report.read_bytes() == reproduction.report.read_bytes()


def test_progress_is_not_reused_after_a_code_change(reproduction, sample, tmp_path, monkeypatch):
    shutil.copy(reproduction.report.with_name("progress.jsonl"), tmp_path)
    monkeypatch.setattr("mtbench.papers.nishiyama.reproduce.hash_source_code", lambda *names: "changed")

    def report_job_count(grid, jobs):
        raise UserError(f"{len(jobs)} jobs")

    monkeypatch.setattr(grid_module.Grid, "score_jobs", report_job_count)
    with pytest.raises(UserError, match=f"^{len(reproduction.confusions)} jobs"):
        reproduce_nishiyama(sample, tmp_path, **PARTIAL_GRID)


@pytest.mark.parametrize("name", ["index.html", "claims.csv"])
def test_user_files_are_not_overwritten(sample, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(UserError, match="would be lost"):
        reproduce_nishiyama(sample, tmp_path, **PARTIAL_GRID)
    assert (tmp_path / name).read_text() == "mine"


def test_other_command_report_is_not_overwritten(reproduction, sample):
    with pytest.raises(UserError, match="would be lost"):
        reproduce_caliskan(sample, reproduction.report.parent, words=200)


def test_command_runs_on_dask_cluster(reproduction, sample, command, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        options = "--sizes", "10", "--classifiers", "nb", "--cluster", cluster.scheduler_address
        process = command("mtbench", "reproduce", "nishiyama", sample, "--out", tmp_path, *options)
        assert cluster.scheduler.n_tasks >= 42
    assert "Tag bigrams and trigrams beat single tags." in process.stdout
    local_lines, cluster_lines = (
        set((directory / "progress.jsonl").read_text("utf-8").split("\n"))
        for directory in (reproduction.report.parent, tmp_path)
    )
    assert cluster_lines < local_lines


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classifiers": ["svm"]}, "no classifier 'svm'"),
        ({"split": "randon"}, "mean 'random'"),
        ({"sizes": [7]}, "no documents of 7"),
        ({"tagger": "absent"}, "no tagger"),
    ],
)
def test_invalid_options_raise_before_creating_output(sample, tmp_path, options, message):
    with pytest.raises(UserError, match=message):
        reproduce_nishiyama(sample, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()

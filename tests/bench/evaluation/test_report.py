"""Learning curves and the files of `--out`."""

import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sacrebleu.metrics import CHRF
from scipy.spatial.distance import pdist, squareform
from support.synthetic_corpora import build_corpus, make_naive_bayes

import mtbench
from mtbench.evaluation.chrf import compute_chrf_scores
from mtbench.evaluation.distances import Distances, compute_map_coordinates
from mtbench.evaluation.experiment import open_experiment
from mtbench.evaluation.learning_curve import subsample_training_set
from mtbench.reports.latex import escape_latex
from mtbench.reports.run_figures import _annotate_points, draw_dendrogram
from mtcorpus import UserError

SPECIAL_NAME = "[a_b] & 5% $x^2$ #{~} \\bye <b>"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return build_corpus(tmp_path_factory.mktemp("report") / "corpus")


@pytest.fixture(scope="module")
def report(corpus, tmp_path_factory):
    directory = tmp_path_factory.mktemp("out")
    methods = {SPECIAL_NAME: make_naive_bayes(), "chance": "chance"}
    return directory, mtbench.run(corpus, methods, [1, 5], learning_curve=True, out=directory)


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_curve_doubles_the_training_text_and_ends_at_the_ordinary_result(corpus, report):
    directory, points = report
    curve = [point for point in points if (point.method, point.size) == (SPECIAL_NAME, 1)]
    assert [point.train_sentences for point in curve] == [10, 20, 40, 80, 160]
    assert {point.n for point in curve} == {1200}
    assert curve[0].score < curve[-1].score == mtbench.run(corpus, make_naive_bayes(), [1])[0].score
    assert len({point.signature for point in points}) == len(points)
    assert json.loads((directory / "learning-curve.json").read_bytes()) == [p.to_summary() for p in points]
    assert [float(row["accuracy"]) for row in read_rows(directory / "learning-curve.csv")] == [
        p.score for p in points
    ]


@pytest.mark.parametrize("label", ["engine", "author"])
def test_training_subsets_are_nested_and_keep_all_translations_of_a_line(corpus, label):
    train = open_experiment(corpus, label=label).rounds(1)[0].train
    small, large = (subsample_training_set(train, share, label == "author") for share in (0.25, 0.5))
    assert set(small.ids) < set(large.ids)
    assert len(large) == len(train) / 2 == len(corpus.engines) * len(set(large.source_ids))
    assert (set(small.works) == set(train.works)) == (label == "author")


def test_curve_command_prints_gains(corpus, command):
    arguments = ("--methods", "chance", "--sizes", "10", "--learning-curve")
    assert command("mtbench", "run", corpus.directory, *arguments).stdout.count("+0.000") == 3


def test_predictions_reproduce_the_scores(report):
    directory, points = report
    rows = read_rows(directory / "predictions.csv")
    for point in (point for point in points if point.train_share == 1):
        hits = [
            row[f"predicted:{point.method}"] == row["label"] for row in rows if row["size"] == str(point.size)
        ]
        assert (len(hits), np.mean(hits)) == (point.n, pytest.approx(point.accuracy, abs=1e-6))


def test_page_links_to_every_file_and_escapes_names(report):
    directory, _ = report
    page = (directory / "index.html").read_text(encoding="utf-8")
    assert {"map.pdf", "dendrogram.svg", "chrf.tex", "significance.csv"} < {
        p.name for p in directory.iterdir()
    }
    assert all(f'href="{path.name}"' in page for path in directory.iterdir() if path.name != "index.html")
    assert "\\bye <b>" not in page


def test_latex_escapes_special_characters():
    assert escape_latex("[a_b]\n--\\x%") == r"{[}a\_b{]} -{}-\textbackslash{}x\%"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_tables_compile(report, tmp_path):
    inputs = "".join(path.read_text(encoding="utf-8") for path in report[0].glob("*.tex"))
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{inputs}\\end{{document}}", encoding="utf-8")
    arguments = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    process = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stdout


def test_rerun_removes_the_files_that_it_does_not_write(corpus, report, tmp_path):
    directory = shutil.copytree(report[0], tmp_path / "out")
    (directory / "notes.txt").write_text("mine")
    mtbench.run(corpus, "chance", [5], label="author", engines=["source"], out=directory)
    expected = {"index.html", "notes.txt", "predictions.csv", "results.csv", "results.json", "results.tex"}
    assert {path.name for path in directory.iterdir()} == expected


def test_output_directory_is_checked_before_the_corpus_is_loaded(tmp_path):
    (tmp_path / "predictions.csv").write_text("mine")
    with pytest.raises(UserError, match="would be lost"):
        mtbench.run("no-such-corpus", out=tmp_path)


@given(st.lists(st.tuples(*[st.text("ab 猫😀\u3000", max_size=9)] * 3), min_size=1, max_size=5))
def test_chrf_equals_sacrebleu_on_short_lines(rows):
    columns = list(zip(*rows, strict=True))
    expected = [[CHRF().corpus_score(first, [second]).score for second in columns] for first in columns]
    assert compute_chrf_scores(rows) == pytest.approx(np.array(expected))


def test_chrf_of_a_corpus_equals_sacrebleu(corpus):
    chrf = mtbench.compute_chrf(corpus, ["curly", "person"])
    expected = CHRF().corpus_score(corpus.get_translations("curly"), [corpus.get_translations("person")])
    assert (chrf.line_count, chrf.scores[0, 1]) == (200, pytest.approx(expected.score))


def test_map_recovers_planar_distances():
    distances = pdist(np.random.default_rng(0).normal(size=(6, 2)))
    assert pdist(compute_map_coordinates(squareform(distances))) == pytest.approx(distances)


def test_figure_has_no_pdf_if_the_font_lacks_a_character():
    assert draw_dendrogram(Distances(["芥川", "b", "c"], 1 - np.eye(3), "Delta")).pdf is None


def test_map_labels_of_close_points_do_not_overlap():
    axes = Figure().subplots()
    coordinates = np.array([[0, 0], [0.01, 0], [0, 0.01], [0.01, 0.01], [5, 5], [-5, -5]])
    axes.scatter(*coordinates.T)
    _annotate_points(axes, coordinates, [f"engine-{index}" for index in range(6)])
    extents = [text.get_window_extent() for text in axes.texts if text.get_text()]
    assert [extent.count_overlaps(extents) for extent in extents] == [1] * 6


def test_deferred_package_is_imported_on_first_use():
    script = """
import sys
from mtbench.cli.startup import defer_import
defer_import("scipy.stats")
from scipy import stats
assert "scipy.stats.mstats" not in sys.modules
from scipy.stats.mstats import mquantiles
assert stats.rankdata([5, 2]).tolist() == [2, 1]
"""
    subprocess.run([sys.executable, "-c", script], check=True)

import base64
import csv
import html
import json
import re
import shutil
import subprocess
from collections import Counter
from statistics import fmean
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from support.synthetic_corpora import NAIVE_BAYES_SOURCE, build_corpus, make_leaderboard, write_submission

import mtbench

MARKUP_TEXT = '=1+$x$<img src=x onerror="top.document.title=1"></script>'
BROWSER_FLAGS = [
    *("--headless", "--no-sandbox", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]

# An iframe sets a mobile viewport, which is narrower than the minimum headless window.
PROBE_HTML = """<meta charset="utf-8"><iframe width="375" height="700" srcdoc="PAGE" onload="
const page = this.contentDocument, table = page.querySelector('.ranking');
const names = () => [...table.querySelectorAll('tbody th a')].map((name) => name.textContent);
const sort = (column) => (table.querySelectorAll('button')[column].click(), names());
document.querySelector('pre').textContent = JSON.stringify({
  ranked: names(), byName: sort(1), byTask: sort(4), reversed: sort(4),
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  background: getComputedStyle(page.body).backgroundColor,
  scripts: page.scripts.length,
})"></iframe>"""


def read_page(path):
    return BeautifulSoup(path.read_bytes(), "lxml")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    board = make_leaderboard(root / "board", build_corpus(root / "corpus"))
    second_corpus = build_corpus(root / "second", range(20, 40))
    mtbench.add_task(board, "engines", [root / "corpus" / "built", second_corpus], [1, 5], group="Engine")
    write_submission(board, "bayes")
    write_submission(
        board, "duplicate", name=MARKUP_TEXT, description=MARKUP_TEXT, link='https://example.org/"><script>'
    )
    write_submission(board, "partial", extra=f"[skip]\ndetect = {json.dumps(MARKUP_TEXT)}")
    for name in ("bayes", "duplicate", "partial", "chance"):
        mtbench.submit(name, board, jobs=1)
    mtbench.write_leaderboard(board, root / "site")
    return root / "site"


def test_identical_methods_tie_and_skipped_task_scores_zero(site):
    rows = {row["method"]: row for row in json.loads((site / "overall.json").read_bytes())}
    assert {name: row["rank"] for name, row in rows.items()} == {
        "bayes": 1,
        MARKUP_TEXT: 1,
        "partial": 3,
        "chance": 4,
    }
    assert (rows["partial"]["tasks_run"], rows["chance"]["score"]) == (1, pytest.approx(0, abs=1e-5))
    results = json.loads((site / "results.json").read_bytes())
    ranks = {row["method"]: row["rank"] for row in results if row["task"] == "engines"}
    assert list(ranks.values()) == [1, 1, 1, 4]


def test_csv_escapes_formulas(site):
    with (site / "results.csv").open(encoding="utf-8") as file:
        assert f"'{MARKUP_TEXT}" in {row["method"] for row in csv.DictReader(file)}


def test_overall_csv_has_points_per_group_and_task(site):
    with (site / "overall.csv").open(encoding="utf-8") as file:
        rows = {row["method"]: row for row in csv.DictReader(file)}
    results = [row for row in json.loads((site / "results.json").read_bytes()) if row["method"] == "bayes"]
    accuracy, chance = (fmean(row[key] for row in results[:4]) for key in ("accuracy", "chance"))
    assert len({row["corpus"] for row in results[:4]}) == 2
    points = {"engines": 100 * (accuracy - chance) / (1 - chance), "detect": 200 * results[4]["auroc"] - 100}
    expected = {**points, "group:Engine": points["engines"], "points": fmean(points.values())}
    assert {key: float(rows["bayes"][key]) for key in expected} == pytest.approx(expected, abs=1e-3)
    assert (rows["partial"]["detect"], float(rows["partial"]["group:Other"])) == ("", 0)


def test_task_columns_show_one_document_size(site):
    results = [row for row in json.loads((site / "results.json").read_bytes()) if row["method"] == "bayes"]
    table = read_page(site / "index.html").select_one("table.wide")
    cells = table.find("th", attrs={"data-sort": "bayes"}).find_next_siblings("td")
    accuracy = fmean(row["accuracy"] for row in results[:4] if row["size"] == 1)
    assert [cell.text for cell in cells] == [f"{accuracy:.3f}", f"{results[4]['auroc']:.3f}"]


def test_pages_link_to_each_other_and_have_no_external_resources_or_local_paths(site):
    paths, targets = set(site.rglob("*.html")), set()
    assert Counter(path.parent.name for path in paths) == {"site": 1, "tasks": 2, "methods": 4, "corpora": 2}
    for path in paths:
        text, page = path.read_text("utf-8"), read_page(path)
        assert not re.search(r'src="(?!data:)|<link|@import|/built', text)
        assert (len(page("script")), page.select("[onerror]")) == (1, [])
        targets |= {
            (path.parent / link["href"]).resolve() for link in page("a", href=re.compile(r"^[\w./-]+$"))
        }
    assert paths <= targets
    assert all(target.is_file() for target in targets)


def test_method_page_has_code_and_confusion_matrices(site):
    page = read_page(site / "methods" / "bayes.html")
    assert (page.pre.text, len(page.select(".confusion"))) == (NAIVE_BAYES_SOURCE, 5)
    assert MARKUP_TEXT in read_page(site / "methods" / "partial.html").text


def test_task_page_has_two_well_formed_charts(site):
    images = read_page(site / "tasks" / "engines.html")("img")
    charts = [ElementTree.fromstring(base64.b64decode(image["src"].partition(",")[2])) for image in images]
    assert [MARKUP_TEXT[:28] in chart.itertext() for chart in charts] == [True, True]


def test_rebuild_removes_only_generated_pages(site, tmp_path):
    copy = shutil.copytree(site, tmp_path / "site")
    shutil.copy(copy / "methods" / "bayes.html", copy / "methods" / "withdrawn.html")
    (copy / "methods" / "notes.html").write_text("mine")
    mtbench.write_leaderboard(site.parent / "board", copy)
    assert [(copy / "methods" / name).exists() for name in ("withdrawn.html", "notes.html")] == [False, True]


def test_page_renders_and_sorts_at_mobile_width_in_dark_mode(site, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    page = html.escape((site / "index.html").read_text(encoding="utf-8"))
    (tmp_path / "probe.html").write_text("<pre></pre>" + PROBE_HTML.replace("PAGE", page), encoding="utf-8")
    dark_mode_flag, profile_flag = (
        "--blink-settings=preferredColorScheme=0",
        f"--user-data-dir={tmp_path / 'profile'}",
    )
    arguments = [
        browser,
        *BROWSER_FLAGS,
        dark_mode_flag,
        profile_flag,
        "--dump-dom",
        (tmp_path / "probe.html").as_uri(),
    ]
    dom = subprocess.run(arguments, capture_output=True, encoding="utf-8", check=True, timeout=300).stdout
    page_state = json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", dom)[1]))
    assert page_state["ranked"] == [MARKUP_TEXT, "bayes", "partial", "chance"]
    assert page_state["byName"] == [MARKUP_TEXT, "bayes", "chance", "partial"]
    assert (page_state["byTask"][2:], page_state["reversed"][::3]) == (
        ["chance", "partial"],
        ["chance", "partial"],
    )
    assert (page_state["overflow"], page_state["scripts"]) == (0, 1)
    assert page_state["background"] == "rgb(18, 22, 27)"

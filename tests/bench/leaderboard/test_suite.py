import csv
import gzip
import runpy
from pathlib import Path

import pytest
from support.synthetic_corpora import ENGINES, build_corpus, make_naive_bayes, write_submission

import mtbench
from mtbench.evaluation.experiment import Design
from mtbench.leaderboard.corpus_summaries import read_corpus_summaries
from mtbench.leaderboard.task import DESIGN_KEYS
from mtcorpus import UserError

PIN_TOOL = Path(__file__).parents[3] / "tools" / "pin_tasks.py"
NAMES = list(ENGINES)
MACHINES = [name for name in NAMES if ENGINES[name][0] == "machine"]


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    root = tmp_path_factory.mktemp("corpora")
    return [
        build_corpus(root / "first"),
        build_corpus(root / "second", range(20, 40)),
        build_corpus(root / "third", range(40, 50), [name for name in NAMES if name != MACHINES[0]]),
    ]


def test_tasks_have_every_design_option():
    assert {*DESIGN_KEYS, "train_on"} == set(Design.__annotations__)


def test_no_corpus_is_the_test_set_of_more_than_a_quarter_of_the_official_points():
    suite = mtbench.load_suite()
    if len(suite.tasks) < 14:
        pytest.skip("the limit applies to a suite of 14 or more tasks")
    assert {recipe: share for recipe, share in suite.compute_corpus_shares().items() if share > 0.2501} == {}


@pytest.mark.parametrize(
    "design",
    [
        {"label": "author", "train_engines": MACHINES[:1], "test_engines": MACHINES[1:2], "min_works": 3},
        {"label": "author", "engines": ["source"]},
        {"track": "unseen-engine", "test_engines": MACHINES[:1]},
        {"with_source": True, "max_lines": 100},
        {"train_on": [1, 2]},
    ],
)
def test_task_reproduces_mtbench_run_from_predictions(corpora, tmp_path, design):
    design = design | {"train_on": [corpora[index] for index in design.get("train_on", ())]}
    mtbench.add_task(tmp_path, "task", corpora[0], [1], **design)
    submission = write_submission(tmp_path, "bayes", rerun=False)
    mtbench.submit(submission, jobs=1)
    (submission / "method.py").unlink()
    [actual] = mtbench.submit(submission, jobs=1)["task"]
    [expected] = mtbench.run(corpora[0], make_naive_bayes(), [1], **design)
    assert (actual.tallies, actual.confusion) == (expected.tallies, expected.confusion)
    assert actual.signature.partition("|method:")[0] == expected.signature.partition("|method:")[0]
    assert mtbench.load_suite(tmp_path).experiment("task").rounds(1)


def test_mean_task_uses_the_engines_that_each_corpus_has(corpora, tmp_path):
    task = mtbench.add_task(tmp_path, "mean", corpora[::2], [1, 5], engines=MACHINES[:3])
    submission = write_submission(tmp_path, "bayes", rerun=False)
    results = mtbench.submit(submission, jobs=1)["mean"]
    assert [(result.size, len(result.labels)) for result in results] == [(1, 3), (5, 3), (1, 2), (5, 2)]
    with gzip.open(submission / "predictions" / "mean.csv.gz", "rt") as file:
        assert {row["corpus"] for row in csv.DictReader(file)} == set(task.corpora)
    assert mtbench.verify(submission) == "not rerun"
    with pytest.raises(UserError, match="corpus must be one of"):
        mtbench.load_suite(tmp_path).experiment("mean")
    with pytest.raises(UserError, match="has no engine 'misspelt'"):
        mtbench.add_task(tmp_path, "mean", corpora, [1], engines=[*MACHINES, "misspelt"])


def test_mean_task_excludes_each_test_corpus_from_its_pool(corpora, tmp_path):
    task = mtbench.add_task(tmp_path, "left-out", corpora, [1], train_on=corpora)
    experiment = mtbench.load_suite(tmp_path).experiment("left-out", list(task.corpora)[1])
    assert [corpus.directory.parent.name for corpus in experiment.train_on] == ["first", "third"]


def test_corpus_shares_divide_a_mean_task_among_its_corpora(corpora, tmp_path):
    mtbench.add_task(tmp_path, "single", corpora[0], [1], train_on=corpora[2])
    mtbench.add_task(tmp_path, "mean", corpora[:2], [1])
    assert list(mtbench.load_suite(tmp_path).compute_corpus_shares().values()) == [0.75, 0.25]


def test_command_declares_a_grouped_mean_task(corpora, tmp_path, command):
    options = ["--group", "Engine", "--sizes", "1", "--max-lines", "100", "--with-source"]
    command(
        "mtbench", "task", "mean", *(corpus.directory for corpus in corpora), "--board", tmp_path, *options
    )
    task = mtbench.load_suite(tmp_path).tasks["mean"]
    assert (task.group, len(task.corpora), task.max_lines, task.with_source) == ("Engine", 3, 100, True)
    changed = mtbench.add_task(tmp_path, "mean", corpora, [1], group="Other", max_lines=100, with_source=True)
    assert (changed.version, mtbench.load_suite(tmp_path).tasks["mean"].group) == (1, "Other")


def test_pin_tool_fills_in_hashes_and_increments_changed_tasks(corpora, tmp_path):
    first, second = (corpus.directory.as_posix() for corpus in corpora[:2])
    (tmp_path / "suite.toml").write_text(
        f'# Comment.\n[[tasks]]\nname = "new"\nsizes = [1]\ncorpora = ["{first}", "{second}"]\n'
        f'[[tasks]]\nname = "old"\nsizes = [1]\nrecipe = "{first}"\ncontent_hash = "0"\n'
    )
    for _ in range(2):
        runpy.run_path(PIN_TOOL)["pin_suite"](tmp_path / "suite.toml", False, True)
    tasks = mtbench.load_suite(tmp_path).tasks
    assert (tasks["new"].version, tasks["old"].version) == (1, 2)
    assert tasks["new"].corpora == {first: corpora[0].content_hash, second: corpora[1].content_hash}
    assert read_corpus_summaries(tmp_path)[tasks["old"].content_hash].work_count == 20


def test_mean_task_trains_on_engines_that_only_its_pool_has(corpora, tmp_path):
    task = mtbench.add_task(
        tmp_path, "pool", corpora[1:], [1], train_on=corpora[0], track="human-machine", engines=NAMES
    )
    train, test = mtbench.load_suite(tmp_path).experiment("pool", list(task.corpora)[1]).rounds(1)[0]
    assert set(train.engines) - set(test.engines) == {MACHINES[0]}

import ast
import json
import shutil

import pytest
from support.synthetic_corpora import NAIVE_BAYES_SOURCE, build_corpus, make_leaderboard, write_submission

import mtbench
from mtbench.leaderboard import scoring
from mtbench.leaderboard.dependencies import SOURCE_ROOT, Dependencies, find_dependencies
from mtbench.leaderboard.submission import Submission
from mtbench.leaderboard.syntax import hash_lines, serialise_syntax
from mtbench.text.tokens import get_tagger_name
from mtcorpus import UserError

BUILTIN_CODE = "import mtbench\ndef make(lang):\n    return mtbench.make_method({}, lang)"
SYNTAX_SAMPLE = r"""
class Point(Base, metaclass=Meta):
    x: int = 0
    async def format(self, /, *items, width=None, **options):
        with open(u"a") as first, open(b"b"):
            return f"{self.x!r:>{width}} é" "!" f"{items[1:, ...]=}{1e3:.{2}f}", {**options, 1: lambda: -1j}
match [item for item in range(3) if item]:
    case [None, *rest] | {"key": rest}: pass
"""


def list_dependencies(code):
    return find_dependencies(ast.parse(code)).hashes.keys()


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return build_corpus(tmp_path_factory.mktemp("corpora") / "corpus")


@pytest.fixture
def board(corpus, tmp_path):
    return make_leaderboard(tmp_path / "board", corpus)


def get_status(directory):
    submission = Submission(directory)
    return submission.get_status(submission.read_results().tasks.values())


def test_syntax_hash_is_the_same_on_every_python_version():
    assert hash_lines([serialise_syntax(ast.parse(SYNTAX_SAMPLE))])[:16] == "d92825d210facdb1"


def test_fingerprint_depends_on_its_own_code_and_the_evaluation_only():
    names = list_dependencies(BUILTIN_CODE.format('"fingerprint"'))
    for prefix in ("mtbench.methods.fingerprint", "mtbench.text.ngrams", "mtbench.evaluation.scores"):
        assert any(name.startswith(prefix) for name in names)
    unrelated = ("forest", "reports", "identify", "audit", "papers", "mtcorpus.engines", "ranking", "builder")
    assert [name for name in names if any(part in name.partition(":")[0] for part in unrelated)] == []


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (BUILTIN_CODE.format('"pos-rf"'), "mtbench/text/data/en.tagger"),
        (BUILTIN_CODE.format('"pos-rf"'), "mtbench.classifiers.forest.tree:"),
        (BUILTIN_CODE.format('"transformer+fingerprint"'), "mtbench.methods.fingerprint.training:"),
        (BUILTIN_CODE.format("name"), "mtbench.methods.stylometry.estimator:"),
        (
            "from mtbench import SparseForestClassifier as Forest\nForest()",
            "mtbench.classifiers.forest.tree:",
        ),
        ("from mtbench.text.function_words import *", "mtbench/text/data/function-words-en.txt"),
    ],
)
def test_dependencies_follow_lazy_imports_and_data_files(code, expected):
    assert any(name.startswith(expected) for name in list_dependencies(code))
    assert not any(name.startswith(expected) for name in list_dependencies(""))


@pytest.mark.parametrize(
    ("path", "old", "new", "is_affected"),
    [
        ("evaluation/scores.py", "RESAMPLE_COUNT = 2000", "RESAMPLE_COUNT = (  # Comment.\n2_000)", False),
        ("evaluation/scores.py", '"""Return', '"""Compute', False),
        ("evaluation/scores.py", "RESAMPLE_COUNT = 2000", "RESAMPLE_COUNT = 2000\nUNUSED = 1", False),
        ("evaluation/scores.py", "RESAMPLE_COUNT = 2000", "RESAMPLE_COUNT = 1000", True),
        ("evaluation/scores.py", "import numpy as np", "import cupy as np", True),
        ("leaderboard/task.py", "with_source: bool = False", "with_source: bool = True", True),
        ("text/data/function-words-en.txt", "the", "thee", True),
    ],
)
def test_library_hash_changes_only_with_code_in_use(tmp_path, path, old, new, is_affected):
    root = shutil.copytree(SOURCE_ROOT, tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    text = (root / "mtbench" / path).read_text("utf-8")
    assert old in text
    (root / "mtbench" / path).write_text(text.replace(old, new), "utf-8")
    code = ast.parse(BUILTIN_CODE.format('"word-nb"'))
    assert (find_dependencies(code, root).sha256 != find_dependencies(code).sha256) == is_affected


def test_library_change_resets_the_status_until_verify_reproduces_the_scores(board, monkeypatch):
    directory = write_submission(board, "bayes")
    mtbench.submit(directory, jobs=1, stamp=True)
    assert get_status(directory) == "verified"
    (directory / "method.py").write_text(f'"""Docstring."""\n{NAIVE_BAYES_SOURCE}# Comment.\n')
    assert get_status(directory) == "verified"
    monkeypatch.setattr(Dependencies, "sha256", "changed")
    assert get_status(directory) == "unverified"
    assert mtbench.verify(directory, jobs=1, tasks=["detect"]) == "unverified"
    assert mtbench.verify(directory, jobs=1, tasks=["engines"]) == get_status(directory) == "verified"


def test_stamp_runs_each_task_once_resumes_and_shares_experiments(board, monkeypatch):
    experiments, predict_outputs = [], scoring.predict_outputs

    def record_call(method, experiment, sizes):
        experiments.append(experiment)
        return predict_outputs(method, experiment, sizes)

    monkeypatch.setattr(scoring, "predict_outputs", record_call)
    directories = [write_submission(board, name) for name in ("first", "second")]
    mtbench.submit_all(directories, jobs=1, stamp=True, tasks=["detect"])
    mtbench.submit_all(directories, jobs=1, stamp=True)
    assert [experiment.track for experiment in experiments] == ["human-machine"] * 2 + ["standard"] * 2
    assert len(set(map(id, experiments))) == 2
    assert list(map(get_status, directories)) == ["verified"] * 2


def test_stamp_does_not_trust_edited_results(board):
    directory = write_submission(board, "bayes")
    mtbench.submit(directory, jobs=1, stamp=True)
    stored = json.loads((directory / "results.json").read_bytes())
    stored["tasks"]["detect"]["results"][0]["seconds"] = 123
    (directory / "results.json").write_text(json.dumps(stored))
    assert get_status(directory) == "unverified"
    assert mtbench.submit(directory, jobs=1, stamp=True)["detect"][0].seconds != 123


def test_failing_submission_does_not_stop_the_others(board):
    broken = write_submission(board, "broken", code="def make(lang):\n    return 1 / 0")
    with pytest.raises(UserError, match="fails on engines, detect: ZeroDivisionError"):
        mtbench.submit_all([broken, write_submission(board, "bayes")], jobs=1)
    assert list(mtbench.load_results(board)["bayes"]) == ["engines", "detect"]


PRETRAINED_SOURCE = """\
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline

class Pretrained(DummyClassifier):
    def get_revisions(self):
        return {"owner/model": "abc123"}

def make(lang):
    return make_pipeline(Pretrained())
"""


def test_run_records_package_versions_and_revisions(board):
    directory = write_submission(board, "model", PRETRAINED_SOURCE, '[revisions]\n"owner/data" = "v2"')
    mtbench.submit(directory, jobs=1, tasks=["detect"])
    run = Submission(directory).read_results().tasks["detect"]
    assert run.revisions == {"owner/data": "v2", "owner/model": "abc123"}
    assert {"python", "mtcorpus", "numpy", "scikit-learn"} <= run.packages.keys()


def test_run_records_an_installed_tagger_if_the_method_can_use_it(tmp_path, cache):
    (tmp_path / "train.conllu").write_text(
        "1\tAye\t_\tINTJ\t_\t_\t0\t_\t_\t_\n2\t!\t_\tPUNCT\t_\t_\t1\t_\t_\t_\n\n"
    )
    mtbench.train_tagger(tmp_path / "train.conllu", "sco")
    mtbench.add_task(tmp_path, "scots", build_corpus(tmp_path / "corpus", range(5), lang="sco"), [5])
    directories = [
        write_submission(tmp_path, "pos", BUILTIN_CODE.format('"pos-nb"')),
        write_submission(tmp_path, "bayes"),
    ]
    mtbench.submit_all(directories, jobs=1)
    revisions = [Submission(path).read_results().tasks["scots"].revisions for path in directories]
    assert revisions == [{"tagger:sco": get_tagger_name("sco")}, {}]

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from support.synthetic_corpora import build_corpus, make_leaderboard, write_submission

import mtbench
from mtbench.leaderboard import entries, suite
from mtbench.methods import METHODS

ROOT = Path(__file__).parents[3]


def test_wheel_holds_the_official_results_without_predictions(tmp_path):
    [wheel_path] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel_path) as wheel:
        wheel.extractall(tmp_path / "installed")
        files = [file for file in wheel.infolist() if "leaderboard/submissions/" in file.filename]
    assert {Path(file.filename).parent.parent.name for file in files} == {"submissions"}
    assert sum(file.compress_size for file in files) < 2_000_000
    code = "import mtbench; print(mtbench.__file__, *mtbench.load_results(), sep='\\n')"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    path, *names = output.splitlines()
    assert Path(path).is_relative_to(tmp_path)
    assert names == list(mtbench.load_results())
    assert {"chance", "fingerprint"} <= set(names) & set(METHODS.builtin)


@pytest.fixture
def official_board(tmp_path, monkeypatch):
    """A small board in the role of the packaged one."""
    board = make_leaderboard(tmp_path / "package", build_corpus(tmp_path / "corpus"))
    mtbench.submit("chance", board, jobs=1)
    for module in (entries, suite):
        monkeypatch.setattr(module, "OFFICIAL_SUITE_DIRECTORY", board)
    monkeypatch.chdir(tmp_path)
    return board


def test_own_rows_are_ranked_beside_the_official_ones(official_board):
    def list_rows():
        return [(row["method"], row["is_local"]) for row in mtbench.write_leaderboard()]

    assert list_rows() == [("chance", False)]
    shutil.copytree(official_board / "submissions", "leaderboard/submissions")
    mtbench.submit(write_submission(Path("leaderboard"), "mine"), jobs=1)
    assert list_rows() == [("mine", True), ("chance", False)]
    mtbench.submit(write_submission(Path("leaderboard"), "chance"), jobs=1)
    assert list(mtbench.load_results("leaderboard")) == ["chance", "chance (local)", "mine"]

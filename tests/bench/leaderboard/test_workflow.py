"""Runs the steps of the workflows on a temporary git repository with its own copy of the packages."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.synthetic_corpora import build_corpus, make_leaderboard, write_submission

import mtbench
from mtbench.leaderboard import workflow
from mtbench.leaderboard.dependencies import SOURCE_ROOT
from mtcorpus import UserError

WORKFLOWS = Path(__file__).parents[3] / ".github" / "workflows"
CHANCE_RESULTS = "leaderboard/submissions/chance/results.json"

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def commit_all(repository):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "--all"], [*identity, "commit", "--allow-empty", "-m", "Change"]):
        subprocess.run(["git", *arguments], cwd=repository, check=True, capture_output=True)


def commit_edit(repository, path, old, new):
    text = (repository / path).read_text("utf-8")
    assert old in text
    (repository / path).write_text(text.replace(old, new), "utf-8")
    commit_all(repository)


def run_step(repository, file, step_name, **variables):
    """Run the `python -m` line of a workflow step in bash, with the repository's packages."""
    jobs = yaml.safe_load((WORKFLOWS / file).read_bytes())["jobs"].values()
    lines = [line for job in jobs for step in job["steps"] for line in step.get("run", "").splitlines()]
    [line] = [line for line in lines if line.startswith(f"python -m {workflow.__name__} {step_name} ")]
    output_path = repository.parent / "output"
    output_path.write_text("")
    environment = {"PYTHONPATH": repository / "src", "GITHUB_OUTPUT": output_path, "BASE": "HEAD^1"}
    process = subprocess.run(
        ["bash", "-ec", line.replace("python", shlex.quote(sys.executable), 1)],
        cwd=repository,
        env=os.environ | environment | {"RUNNER_TEMP": repository.parent} | variables,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert "Traceback" not in process.stderr, process.stderr
    return process.returncode, process.stdout + process.stderr + output_path.read_text()


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    root = tmp_path_factory.mktemp("repository")
    shutil.copytree(SOURCE_ROOT, root / "src", ignore=shutil.ignore_patterns("__pycache__"))
    (root / ".gitignore").write_text("__pycache__\n")
    board = make_leaderboard(root / "leaderboard", build_corpus(root / "corpus"))
    write_submission(board, "my bayes", requirements=["numpy>=2"])
    mtbench.submit_all(["my bayes", "chance"], board, jobs=1, stamp=True)
    commit_all(root)
    return root


@pytest.fixture
def repository(template, tmp_path, monkeypatch):
    monkeypatch.chdir(root := shutil.copytree(template, tmp_path / "repository"))
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    return root


def test_selects_changed_submissions_or_all_without_a_base(repository):
    commit_edit(repository, "leaderboard/submissions/my bayes/submission.toml", "A test.", "Edited.")
    assert workflow.select_submissions("HEAD^1") == ["my bayes"]
    assert workflow.select_submissions("") == ["chance", "my bayes"]
    shutil.rmtree("leaderboard/submissions/chance")
    commit_all(repository)
    assert workflow.select_submissions("HEAD^1") == []
    with pytest.raises(UserError, match="cannot compare HEAD with base 'missing'"):
        workflow.select_submissions("missing")


def test_change_to_the_site_or_a_comment_selects_nothing(repository):
    with (repository / "src/mtbench/evaluation/scores.py").open("a") as file:
        file.write("# A comment.\n")
    commit_edit(repository, "src/mtbench/reports/standings.py", '"Other"', '"Rest"')
    assert run_step(repository, "verify.yml", "select") == (0, "names=[]\n")


def test_change_to_a_method_selects_its_submission_and_a_rerun_restores_the_status(repository):
    commit_edit(
        repository, "src/mtbench/methods/baselines.py", "DummyClassifier()", "DummyClassifier(constant=0)"
    )
    assert run_step(repository, "verify.yml", "select") == (0, 'names=["chance"]\n')
    assert run_step(repository, "verify.yml", "verify", NAME="chance") == (0, "chance: verified\n")
    assert run_step(repository, "publish.yml", "site") == (0, "")
    rows = json.loads((repository / "site" / "overall.json").read_bytes())
    assert [row["status"] for row in rows] == ["verified", "verified"]


def test_change_to_a_methods_scores_fails_and_keeps_the_results(repository):
    before = mtbench.load_results("leaderboard")
    path = "src/mtbench/methods/baselines.py"
    commit_edit(repository, path, "DummyClassifier()", 'DummyClassifier(strategy="uniform")')
    exit_code, output = run_step(repository, "verify.yml", "verify", NAME="chance")
    assert exit_code == 1
    assert "but the rerun gives" in output
    assert mtbench.load_results("leaderboard") == before


def test_only_a_changed_submission_needs_results_on_a_new_task(repository, capsys):
    mtbench.add_task("leaderboard", "authors", "corpus/built", [1], label="author")
    commit_edit(repository, "leaderboard/submissions/chance/submission.toml", "Built into", "Part of")
    workflow.verify_submission("my bayes", "HEAD^1")
    assert capsys.readouterr().out == "my bayes: verified\n"
    with pytest.raises(UserError, match="incomplete: authors has no results"):
        workflow.verify_submission("chance", "HEAD^1")


def test_requirements_step_writes_the_declared_packages(repository):
    assert run_step(repository, "verify.yml", "requirements", NAME="my bayes") == (0, "")
    assert (repository.parent / "requirements.txt").read_text() == "numpy>=2\n"


def test_site_step_warns_of_unverified_rows_and_runs_no_submitted_code(repository, capsys, monkeypatch):
    monkeypatch.setattr("runpy.run_path", lambda *_, **__: pytest.fail("submitted code was run"))
    commit_edit(repository, CHANCE_RESULTS, '"is_verified":true', '"is_verified":false')
    workflow.build_site(repository / "site")
    assert capsys.readouterr().out == '::warning::"chance" is unverified.\n'

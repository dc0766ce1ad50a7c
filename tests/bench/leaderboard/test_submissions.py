import gzip
import json
import shutil
from pathlib import Path

import pytest
from support.recipes import WORDS
from support.synthetic_corpora import (
    NAIVE_BAYES_SOURCE,
    build_corpus,
    make_naive_bayes,
    write_submission,
)

import mtbench
from mtbench.leaderboard.checks import check_complete
from mtbench.leaderboard.submission import Submission
from mtbench.methods import METHODS
from mtcorpus import UserError

OFFICIAL_BOARD = Path(__file__).parents[3] / "leaderboard"


def edit_results(directory, change):
    stored = json.loads((directory / "results.json").read_bytes())
    change(stored)
    (directory / "results.json").write_text(json.dumps(stored))


def test_new_submission_is_created_run_and_verified(board, command, tmp_path):
    def run_mtbench(*arguments, **options):
        return command("mtbench", *arguments, "--board", board, cwd=tmp_path, **options)

    assert mtbench.submit("mine", board) == {}
    with pytest.raises(UserError, match=r"(?s)description: it is empty.*outside_data: it is empty"):
        mtbench.submit("mine", board)
    write_submission(board, "mine", code=None)
    assert "AUROC" in run_mtbench("submit", "mine").stdout
    assert run_mtbench("verify", "mine", "--jobs", "1").stdout == "mine: verified\n"
    run_mtbench("leaderboard")
    rows = json.loads((tmp_path / "site" / "overall.json").read_bytes())
    assert {row["method"]: row["status"] for row in rows} == {"mine": "verified", "bayes": "unverified"}


def test_scores_match_pinned_values(board, bayes):
    """A change to these is a change to every stored result, and needs new task versions."""
    results = mtbench.submit(bayes, jobs=1)
    first, detected = results["engines"][0], results["detect"][0]
    assert "#eb5444b7|" in first.signature, "The rows or folds have changed."
    assert (first.accuracy, first.macro_f1, first.ceiling) == (0.750833, 0.699356, 0.8325)
    assert (detected.auroc, detected.detected_at_5) == (0.982741, 0.89375)
    assert first.tallies == mtbench.run(board / "corpus" / "built", make_naive_bayes(), [1])[0].tallies


def test_stored_results_are_small_and_contain_no_corpus_text(bayes):
    stored = (bayes / "results.json").read_text(encoding="utf-8")
    assert len(stored) < 5000
    assert not any(word in stored for word in WORDS)


def test_submit_runs_only_what_is_missing(bayes):
    edit_results(bayes, lambda stored: stored["tasks"].pop("detect"))
    edit_results(bayes, lambda stored: stored["tasks"]["engines"]["results"][0].update(seconds=123))
    results = mtbench.submit(bayes, jobs=1)
    assert (list(results), results["engines"][0].seconds) == (["engines", "detect"], 123)
    assert mtbench.submit(bayes, force=True, jobs=1)["engines"][0].seconds != 123


def test_submit_writes_results_once_per_task(bayes, monkeypatch):
    written_tasks = []
    monkeypatch.setattr(Submission, "write_results", lambda _, runs: written_tasks.append([*runs]))
    (bayes / "results.json").unlink()
    mtbench.submit(bayes, force=True, jobs=1)
    assert written_tasks == [["engines"], ["engines", "detect"]]


def test_submit_removes_results_of_a_newly_skipped_task(board, bayes):
    mtbench.submit(write_submission(board, "bayes", extra='[skip]\ndetect = "Too slow."'), jobs=1)
    assert list(Submission(bayes).read_results().tasks) == ["engines"]


def test_task_description_round_trips_through_toml(board):
    description = 'Quotes ", a backslash \\, DEL \x7f and\na second line: 日本語'
    mtbench.add_task(board, "engines", board / "corpus" / "built", [1, 5], description)
    assert mtbench.load_suite(board).tasks["engines"].description == description


def get_first_result(stored):
    return stored["tasks"]["engines"]["results"][0]


def set_perfect_score(stored):
    result = get_first_result(stored)
    result.update(accuracy=1, macro_f1=1, tallies=[result["tallies"][1]] * 2)
    result["confusion"] = [[200 * (row == column) for column in range(6)] for row in range(6)]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda s: get_first_result(s).update(accuracy=0.99), "has accuracy 0.99, but its counts give"),
        (lambda s: s["tasks"]["detect"]["results"][0].update(auroc=1), "has auroc 1, but its counts"),
        (set_perfect_score, "has accuracy 1.0, but the rerun gives"),
        (lambda s: get_first_result(s).update(ci=[0.9, 1]), "has ci"),
        (lambda s: s["tasks"]["detect"]["results"][0].update(detected_at_1=1), "has detected_at_1"),
        (lambda s: s["tasks"].pop("detect"), "incomplete: detect has no results"),
        (lambda s: s["tasks"]["engines"]["results"].pop(), "incomplete: engines needs one result for each"),
        (lambda s: s["tasks"]["engines"]["terms"].update(content_hash="0" * 64), "another dataset version"),
        (lambda s: s["tasks"]["engines"]["terms"].update(label="author"), "changed task needs a new version"),
        (lambda s: get_first_result(s).update(tallies=[[1], []]), "tallies must have 2 rows of equal length"),
        (lambda s: s.update(format_version=3), "newer mtbench"),
    ],
)
def test_verify_rejects_edited_results(bayes, change, reason):
    edit_results(bayes, change)
    with pytest.raises(UserError, match=reason):
        mtbench.verify(bayes, jobs=1)


def test_site_rejects_altered_score_and_ignores_stale_verification(board, bayes, tmp_path):
    assert mtbench.verify(bayes, jobs=1) == "verified"
    edit_results(bayes, set_perfect_score)
    assert mtbench.write_leaderboard(board, tmp_path / "site")[0]["status"] == "unverified"
    edit_results(bayes, lambda stored: get_first_result(stored).update(accuracy=0.5))
    with pytest.raises(UserError, match="it was altered"):
        mtbench.write_leaderboard(board, tmp_path / "site")


def test_new_task_scores_zero_for_existing_submissions(board, tmp_path):
    [before] = mtbench.write_leaderboard(board, tmp_path / "site")
    mtbench.add_task(board, "authors", board / "corpus" / "built", [1], label="author")
    [after] = mtbench.write_leaderboard(board, tmp_path / "site")
    assert (after["tasks_run"], after["tasks"]) == (2, 3)
    assert after["score"] == pytest.approx(before["score"] * 2 / 3, abs=1e-4)
    assert "by author, grouped split" in (tmp_path / "site" / "index.html").read_text("utf-8")


@pytest.mark.parametrize("force", [False, True])
def test_submitting_to_another_board_preserves_results(board, bayes, tmp_path, force):
    before = Submission(bayes).read_results().tasks
    mtbench.add_task(tmp_path / "other", "authors", board / "corpus" / "built", [1], label="author")
    assert list(mtbench.submit(bayes, tmp_path / "other", force=force, jobs=1)) == ["authors"]
    after = Submission(bayes).read_results().tasks
    assert after == before | {"authors": after["authors"]}


def test_a_moved_corpus_keeps_its_tasks_version(board):
    moved = (board / "corpus" / "built").rename(board / "moved")
    mtbench.add_task(board, "engines", moved, [1, 5], "Moved.")
    task = mtbench.load_suite(board).tasks["engines"]
    assert (task.version, task.recipe, task.description) == (1, "moved", "Moved.")


def test_changed_code_needs_new_results_but_changed_line_ends_do_not(bayes):
    (bayes / "method.py").write_bytes(NAIVE_BAYES_SOURCE.replace("\n", "\r\n").encode())
    assert mtbench.verify(bayes, jobs=1) == "verified"
    (bayes / "method.py").write_text(NAIVE_BAYES_SOURCE.replace("NB()", "NB(alpha=9)"))
    with pytest.raises(UserError, match=r"method\.py has changed"):
        mtbench.verify(bayes, jobs=1)


def test_a_changed_task_gets_a_new_version(board, bayes, tmp_path):
    corpus = board / "corpus" / "built"
    assert mtbench.add_task(board, "engines", corpus, [1, 5]).version == 1
    shutil.rmtree(board / "corpus")
    build_corpus(board / "corpus", range(1, 21))
    with pytest.raises(UserError, match="pins the dataset version"):
        mtbench.verify(bayes, jobs=1)
    assert mtbench.add_task(board, "engines", corpus, [1, 5]).version == 2
    with pytest.raises(UserError, match="engines was run on another dataset version"):
        mtbench.verify(bayes, jobs=1)
    assert mtbench.write_leaderboard(board, tmp_path / "site")[0]["tasks_run"] == 1


def test_a_built_in_methods_name_is_ready_to_run(board):
    assert mtbench.submit("chance", board, jobs=1)["detect"][0].auroc == 0.5


def test_submission_without_rerun_is_scored_from_prediction_files(board, bayes):
    submission = write_submission(board, "expensive", rerun=False)
    expected = mtbench.submit(submission, jobs=1)
    (submission / "method.py").unlink()
    gzip_path = submission / "predictions" / "engines.csv.gz"
    lines = gzip.decompress(gzip_path.read_bytes()).decode().splitlines()
    gzip_path.unlink()
    gzip_path.with_suffix("").write_text("\n".join([lines[0], *reversed(lines[1:])]))
    results = mtbench.submit(submission)
    assert all(results[task][0].tallies == expected[task][0].tallies for task in expected)
    assert mtbench.verify(submission) == "not rerun"

    edit_results(submission, set_perfect_score)
    with pytest.raises(UserError, match="has accuracy 1"):
        mtbench.verify(submission)
    gzip_path.with_suffix("").write_text("\n".join(lines[:-1]))
    with pytest.raises(UserError, match="at size 5 it lacks 1 of 240 documents"):
        mtbench.submit(submission)


def test_the_official_board_is_complete_and_has_every_built_in_method():
    directories = sorted(OFFICIAL_BOARD.glob("submissions/*"))
    assert set(METHODS.builtin) <= {directory.name for directory in directories}
    for submission in map(Submission, directories):
        check_complete(submission, submission.read_results(), mtbench.load_suite())

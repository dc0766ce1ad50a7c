import pytest
from support.synthetic_corpora import (
    NAIVE_BAYES_SOURCE,
    write_submission,
)

import mtbench
from mtbench.leaderboard.submission import Submission
from mtcorpus import UserError

UNSEEDED_SOURCE = """\
import random

class Guess:
    def fit(self, texts, labels):
        self.labels = list(labels)

    def predict(self, texts):
        return random.SystemRandom().choices(self.labels, k=len(texts))

def make(lang):
    return Guess()
"""


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"code": "import pytest\n" + NAIVE_BAYES_SOURCE}, "Add pytest to the requirements"),
        ({"code": "def make(lang:"}, "not valid Python"),
        ({"code": "x = 1"}, r"needs a function make\(lang\)"),
        ({"code": "def make(lang):\n    return 1 / 0"}, r"ZeroDivisionError.*method.py, line 2"),
        ({"code": None}, r"incomplete: it has no method\.py"),
        ({"requirements": ["numpy<1"]}, "requires numpy<1"),
        ({"requirements": ["--index-url x"]}, "requirements"),
        ({"link": "javascript:alert(1)"}, "starts with https"),
        ({"name": "BAYES"}, "already has the name"),
        ({"descripton": "x"}, "Did you mean 'description'"),
        ({"extra": '[skip]\nengine = "Slow."'}, "Did you mean 'engines'"),
    ],
)
def test_submit_rejects_invalid_submission(board, fields, reason):
    with pytest.raises(UserError, match=reason):
        mtbench.submit(write_submission(board, "other", **fields), jobs=1)
    assert not (board / "submissions" / "other" / "results.json").exists()


def test_failed_spot_check_keeps_the_results_unverified(board):
    directory = write_submission(board, "unseeded", code=UNSEEDED_SOURCE)
    for _ in range(2):
        with pytest.raises(UserError, match="Seed everything random"):
            mtbench.submit(directory, jobs=1)
    runs = Submission(directory).read_results().tasks
    assert {name: run.is_verified for name, run in runs.items()} == {"engines": False, "detect": False}


def test_second_code_file_is_rejected(bayes):
    (bayes / "helpers.py").touch()
    with pytest.raises(UserError, match=r"helpers\.py does not belong"):
        mtbench.submit(bayes)

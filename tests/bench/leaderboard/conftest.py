import shutil

import pytest
from support.synthetic_corpora import (
    build_corpus,
    make_leaderboard,
    write_submission,
)

import mtbench


@pytest.fixture(scope="module")
def template_board(tmp_path_factory):
    root = tmp_path_factory.mktemp("boards") / "私の board"
    board = make_leaderboard(root, build_corpus(root / "corpus"))
    mtbench.submit(write_submission(board, "bayes"), jobs=1)
    return board


@pytest.fixture
def board(template_board, tmp_path):
    return shutil.copytree(template_board, tmp_path / template_board.name)


@pytest.fixture
def bayes(board):
    return board / "submissions" / "bayes"

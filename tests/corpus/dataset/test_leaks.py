from collections import defaultdict

from support.recipes import generate_sentences

import mtcorpus
from mtcorpus.builder.folds import Group


def build_table(tmp_path, rows):
    """Build a dataset from (work, author, split, source) rows."""
    translations = generate_sentences(len(rows), 0)
    lines = [",".join([*row, translation]) for row, translation in zip(rows, translations, strict=True)]
    (tmp_path / "rows.csv").write_text("\n".join(["work,author,split,source,mt", *lines]), "utf-8")
    recipe = {"name": "rows", "source_lang": "ja", "target_lang": "en"}
    recipe |= {"sources": [{"type": "table", "path": "rows.csv"}], "engines": {"mt": {"type": "recorded"}}}
    return mtcorpus.build(mtcorpus.parse_recipe(recipe, tmp_path), tmp_path / "out")


def make_rows_with_shared_sentence():
    return [
        (f"w{work}", f"a{work % 2}", "", f"文{work}の{index}。" if index % 5 else "同じ文。")
        for work in range(4)
        for index in range(150)
    ]


def test_row_level_split_column_keeps_each_work_in_one_fold(tmp_path):
    splits = ["train", "test", "train", "dev"] * 5
    rows = [
        (f"w{work}", "a", split, f"文{work}の{index}。")
        for work in range(10)
        for index, split in enumerate(splits)
    ]
    dataset = build_table(tmp_path, rows)
    folds = defaultdict(set)
    for row in dataset.parallel().to_pylist():
        folds[row["work"]].add(row["fold"])
    assert {work: len(values) for work, values in folds.items()} == {f"w{work}": 1 for work in range(10)}
    expected_splits = [split.replace("dev", "validation") for split in splits] * 10
    assert dataset.parallel()["published_split"].to_pylist() == expected_splits
    assert mtcorpus.verify(dataset) == []


def test_verify_finds_a_work_that_a_published_split_divides(tmp_path):
    rows = [
        (f"w{index * step % 5}/{split}", "a", split, f"文{split}{index}。")
        for split, count, step in (("train", 50, 1), ("test", 20, 2))
        for index in range(count)
    ]
    [problem] = mtcorpus.verify(build_table(tmp_path, rows))
    assert problem.endswith("works are in more than one fold.")


def test_sentence_repeated_across_blocks_stays_in_one_work(tmp_path):
    dataset = build_table(tmp_path, make_rows_with_shared_sentence())
    assert {row["work"] for row in dataset.parallel().to_pylist() if row["source"] == "同じ文。"} == {"w0"}
    assert mtcorpus.verify(dataset) == []


def test_verify_finds_a_sentence_repeated_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(Group, "is_regrouped_by_author", False)
    [problem] = mtcorpus.verify(build_table(tmp_path, make_rows_with_shared_sentence()))
    assert problem.startswith("1 source sentences are in more than one work")

from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from mtcorpus import Work
from mtcorpus.builder.documents import assign_run_ids, join_documents
from mtcorpus.builder.folds import assign_folds
from mtcorpus.builder.source_lines import build_source_lines
from mtcorpus.dataset.hashing import hash_table

corpora = st.lists(
    st.tuples(
        st.lists(st.integers(0, 300).map(str), min_size=1, max_size=40), st.sampled_from("xy"), st.booleans()
    ),
    min_size=1,
    max_size=12,
).map(
    lambda rows: [
        Work(str(index), sentences, author=author, is_document=is_document)
        for index, (sentences, author, is_document) in enumerate(rows)
    ]
)


@given(corpora)
def test_a_source_sentence_is_in_one_fold_and_one_split(works):
    lines = build_source_lines(works)
    assignments = defaultdict(set)
    for row in lines.to_table().to_pylist():
        assignments[row["source"]].add((row["fold"], row["split"]))
    all_sentences = [sentence for work in works for sentence in work.sentences]
    assert {len(values) for values in assignments.values()} == {1}
    assert assignments.keys() == set(all_sentences)
    assert [all_sentences[index] for index in lines.sentence_indices] == lines.sources
    assert len(lines.sources) + lines.duplicate_count == len(all_sentences)


@given(corpora, st.sampled_from([3, 5, 10]))
def test_documents_are_consecutive_and_cross_no_fold_split_or_author(works, size):
    lines = build_source_lines(works)
    rows = lines.to_table().to_pylist()
    line_indices = [line for line in range(len(rows)) if line % 7 != 3] or [0]
    sentences = pa.table({"line": line_indices, "text": list(map(str, line_indices))})
    run_ids = assign_run_ids(lines, size)
    used_indices = []
    for text in (
        text for batch in join_documents(sentences, run_ids, size) for text in batch["text"].to_pylist()
    ):
        indices = list(map(int, text.split("\n")))
        assert len(indices) == size
        assert (
            len({(rows[index]["fold"], rows[index]["split"], rows[index]["author"]) for index in indices})
            == 1
        )
        assert indices == [
            index
            for index in line_indices
            if indices[0] <= index <= indices[-1] and run_ids[index] == run_ids[indices[0]]
        ]
        used_indices += indices
    assert len(used_indices) == len(set(used_indices))


def test_folds_keep_works_intact_and_balance_authors_and_splits():
    lengths = np.random.default_rng(0).integers(20, 400, 150)
    works = [
        Work(str(index), ["."] * length, author=str(index // 30)) for index, length in enumerate(lengths)
    ]
    groups = assign_folds(works)
    assert len(groups) == len(works)
    by_split, by_author_and_fold = Counter(), Counter()
    for group in groups:
        by_split[group.split] += len(group) / lengths.sum()
        by_author_and_fold[group.work.author, group.fold] += len(group) / lengths.sum()
    assert np.allclose(
        [by_split[split] for split in ("train", "validation", "test")], [0.64, 0.16, 0.2], atol=0.015
    )
    assert np.allclose(list(by_author_and_fold.values()), 1 / 25, atol=0.01)


def test_dominant_work_is_split_into_blocks():
    groups = assign_folds(
        [Work(str(index), ["."] * length) for index, length in enumerate([3000, 40, 40, 40, 40])]
    )
    assert 600 <= sum(len(group) for group in groups if group.split == "test") <= 660


def test_lines_without_source_text_are_deduplicated_by_translation():
    works = [Work(str(index), ["", ""], translations={"a": ["Same.", str(index)]}) for index in range(5)]
    assert build_source_lines(works).duplicate_count == 4


def test_fewer_works_than_folds_are_split_into_blocks():
    groups = assign_folds([Work("a", ["."] * 500), Work("b", ["."] * 100)])
    assert {group.fold for group in groups} == set(range(5))
    assert max(map(len, groups)) == 60


@given(st.lists(st.none() | st.text(max_size=5), min_size=1, max_size=20), st.integers(0, 20))
def test_table_hash_is_independent_of_chunking(texts, split_index):
    table = pa.table({"text": pa.array(texts, pa.string()), "index": range(len(texts))})
    assert hash_table(
        pa.concat_tables([table.slice(0, split_index), table.slice(split_index)])
    ) == hash_table(table)


def test_table_hash_depends_on_string_boundaries_and_nulls():
    variants = [["ab", "c"], ["a", "bc"], ["abc", ""], ["abc", None]]
    assert len({hash_table(pa.table({"text": texts})) for texts in variants}) == 4

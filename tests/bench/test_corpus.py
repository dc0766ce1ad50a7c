from collections import defaultdict

import pytest
from support.recipes import generate_sentences, write_two_engine_recipe

import mtbench
import mtcorpus


def build_book_corpus(tmp_path, works_by_author):
    rows = ["source,author,work,a,b"]
    for author, count in works_by_author.items():
        for work in (f"{author}{index}" for index in range(count)):
            rows += [
                f"{work}の{index}。,{author},{work},{text},So {text}"
                for index, text in enumerate(generate_sentences(50, work))
            ]
    (tmp_path / "books.csv").write_text("\n".join(rows), encoding="utf-8")
    return mtbench.load_corpus(
        mtcorpus.import_translations(
            tmp_path / "books.csv", tmp_path / "out", source_lang="ja", target_lang="en"
        )
    )


@pytest.mark.parametrize("size", [1, 5])
def test_author_folds_hold_out_whole_works_when_dataset_has_blocks(tmp_path, size):
    corpus = build_book_corpus(tmp_path, {"x": 2, "y": 2})
    assert len(set(corpus.samples(size).groups)) > 4
    samples = corpus.samples(size, "author")
    assert len(set(zip(samples.works, samples.folds, strict=True))) == 4
    assert len(set(zip(samples.authors, samples.folds, strict=True))) == 4


@pytest.mark.parametrize("work_count", [2, 3, 4, 5])
def test_every_author_fold_tests_all_authors_if_they_have_equal_work_counts(tmp_path, work_count):
    corpus = build_book_corpus(tmp_path, dict.fromkeys("xyz", work_count))
    samples = corpus.samples(5, "author")
    assert len(set(samples.folds)) == work_count
    assert len(set(zip(samples.authors, samples.folds, strict=True))) == 3 * work_count
    assert mtbench.run(corpus, "chance", [5], label="author")[0].accuracy == pytest.approx(1 / 3)


def test_single_work_author_is_excluded(tmp_path):
    assert set(build_book_corpus(tmp_path, {"x": 3, "y": 2, "z": 1}).samples(1, "author").labels) == {
        "x",
        "y",
    }


def test_only_single_work_authors_raises_user_error(tmp_path):
    with pytest.raises(mtcorpus.UserError, match="each with two or more works"):
        build_book_corpus(tmp_path, {"x": 1, "y": 1}).samples(1, "author")


def test_training_with_too_few_works_raises_user_error(tmp_path):
    with pytest.raises(mtcorpus.UserError, match="'y' has 2 works"):
        mtbench.train(build_book_corpus(tmp_path, {"x": 3, "y": 2}), label="author")


def test_recipe_directory_is_rebuilt_after_edit(tmp_path):
    original_hash = mtbench.load_corpus(write_two_engine_recipe(tmp_path).parent).content_hash
    assert mtbench.load_corpus(write_two_engine_recipe(tmp_path, seed=1).parent).content_hash != original_hash


def test_paid_recipe_error_suggests_build_command(tmp_path, monkeypatch):
    monkeypatch.setenv("DEEPL_AUTH_KEY", "key")
    recipe = write_two_engine_recipe(tmp_path)
    paid_engine = '\n[engines.paid]\ntype = "deepl"\nbase_url = "http://127.0.0.1:9"\nprice = 20'
    recipe.write_text(recipe.read_text() + paid_engine)
    with pytest.raises(mtcorpus.UserError, match=r"(?s)costs about.*run `mtcorpus build"):
        mtbench.load_corpus(recipe)


@pytest.mark.parametrize("size", [1, 3])
def test_author_folds_share_no_sentence_when_the_dataset_repeats_one_across_works(tmp_path, size):
    corpus = build_book_corpus(tmp_path, {"x": 2, "y": 2})
    # Datasets of earlier releases keep a repeated source sentence in two works that were cut into blocks.
    lines = corpus.source_lines
    first, second = 0, 50  # The first lines of two works by the same author.
    lines.texts[second] = lines.texts[first]
    folds_by_source = defaultdict(set)
    samples = corpus.samples(size, "author", with_source=True)
    for sources, fold in zip(samples.sources, samples.folds, strict=True):
        for source in sources.split("\n"):
            folds_by_source[source].add(fold)
    assert lines.texts[first] in folds_by_source
    assert {len(folds) for folds in folds_by_source.values()} == {1}
    assert len(samples) == 2 * (3 * (50 // size) + 49 // size)


def test_min_works_excludes_authors_with_fewer_works(tmp_path):
    corpus = build_book_corpus(tmp_path, {"x": 3, "y": 2, "z": 3})
    assert set(corpus.samples(1, "author", min_works=3).labels) == {"x", "z"}


def test_corpus_without_engines_is_classified_by_author(tmp_path):
    for work in range(6):
        (tmp_path / f"texts/author{work % 2}").mkdir(parents=True, exist_ok=True)
        (tmp_path / f"texts/author{work % 2}/{work}.txt").write_text(" ".join(generate_sentences(10, work)))
    recipe = tmp_path / "recipe.toml"
    recipe.write_text('name = "plain"\nsource_lang = "en"\n[[sources]]\ntype = "folder"\npath = "texts"')
    (result,) = mtbench.run(recipe, "chance", [5], label="author")
    assert (result.n, result.labels) == (12, ["author0", "author1"])
    with pytest.raises(mtcorpus.UserError, match="Use label 'author'"):
        mtbench.run(recipe, "chance")

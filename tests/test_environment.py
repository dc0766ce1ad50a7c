"""Both commands under an ASCII locale, a full disk and a corrupt cache."""

import os
import resource

import pytest
from support.recipes import write_two_engine_recipe

import mtbench
import mtcorpus

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_japanese_paths_give_the_same_dataset_in_an_ascii_locale(command, tmp_path):
    table = tmp_path / "私の 表.csv"
    rows = (f"雨が{n}日降った。,It rained for {n} days.,Rain fell on {n} days." for n in range(300))
    table.write_text("\n".join(["source,甲,乙", *rows]), encoding="utf-8")
    utf8_directory, ascii_directory = tmp_path / "a" / "出力", tmp_path / "b" / "出力"
    environment = os.environ | ASCII_LOCALE
    mtcorpus.import_translations(table, utf8_directory, source_lang="ja", target_lang="en")
    command(
        "mtcorpus",
        "import",
        table,
        "--out",
        ascii_directory,
        "--source-lang=ja",
        "--target-lang=en",
        env=environment,
    )
    assert mtcorpus.Dataset(ascii_directory).manifest == mtcorpus.Dataset(utf8_directory).manifest
    process = command(
        "mtbench", "run", ascii_directory, "--methods", "chance", "--sizes", "1", env=environment
    )
    assert "600 documents" in process.stdout


def test_full_disk_during_build_keeps_the_previous_version(command, tmp_path):
    recipe = write_two_engine_recipe(tmp_path, count=900)
    old = mtcorpus.build(recipe, tmp_path / "out")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    arguments = "build", recipe, "--limit", 800, "--out", old.directory
    process = command("mtcorpus", *arguments, check=False, preexec_fn=limit_file_size)
    assert "free space" in process.stderr
    assert mtcorpus.verify(old.directory) == []
    assert mtcorpus.Dataset(old.directory).content_hash == old.content_hash


@pytest.mark.parametrize("pattern", ["manifest.json", "README.md", "data/*"])
def test_corrupt_cached_dataset_is_rebuilt(tmp_path, cache, pattern):
    recipe = write_two_engine_recipe(tmp_path)
    first = mtbench.load_corpus(recipe)
    for path in first.directory.glob(pattern):
        path.write_text("junk")
    rebuilt = mtbench.load_corpus(recipe)
    assert (rebuilt.content_hash, mtcorpus.verify(rebuilt)) == (first.content_hash, [])

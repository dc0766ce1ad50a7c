import io
import json
import re
import subprocess
import sys
import textwrap
import zipfile

import pytest
from bs4 import BeautifulSoup
from support.identify_texts import DISTINCT_BIAS, GERMAN, ORIGIN, identify_pages, make_page
from support.synthetic_engines import make_samples

import mtbench
from mtbench.identify import model_cache
from mtbench.identify.reliability import get_error_rates
from mtbench.identify.training import fit_model
from mtcorpus.common.errors import UserError


def test_open_set_output_has_ranks_and_error_rates_for_unknown_origin(command, distinct_model, tmp_path):
    results = identify_pages(distinct_model, "alpha", 150, bias=DISTINCT_BIAS)
    text = " ".join(next(result for result in results if result.verdict).sentences)
    model_path = tmp_path / "distinct.model"
    distinct_model.save(model_path)
    output = command("mtbench", "identify", model_path, input=text).stdout
    assert output.startswith("Standard input: alpha\n")
    assert "150-sentence texts of unknown origin" in output
    assert f"MBR decoding, are counted apart: {get_error_rates(150).variant[0]:.1%}" in output
    assert "Probability" not in output
    closed_set_output = command("mtbench", "identify", model_path, "--closed-set", input=text).stdout
    assert re.match(r"Standard input: alpha \(9\d%, closed set\)", closed_set_output)


def test_file_encoding_and_wrapping_do_not_change_result(model, tmp_path, monkeypatch):
    text = f"{make_page('beta', count=8)}\n\n{make_page('beta', 6000, 8)}"
    wrapped = "\n\n".join(textwrap.fill(paragraph, 72) for paragraph in text.split("\n\n"))
    (tmp_path / "sub 日本").mkdir()
    (tmp_path / "sub 日本" / "windows.txt").write_bytes(wrapped.replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "spaced.txt").write_text(text.replace(". ", ".\xa0 "), encoding="utf-8-sig")
    (tmp_path / "web.html").write_text("<p>" + text.replace("\n\n", "</p><p>") + "</p>")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(wrapped.encode())))
    results = model.identify_files(tmp_path, "-")
    assert len(results) == 4
    for result in results:
        assert result.sentences == model.identify(text).sentences
        assert result.probabilities == pytest.approx(model.identify(text).probabilities)


def test_model_file_round_trip(model, model_path, tmp_path):
    loaded = mtbench.load_model(model_path)
    assert loaded.identify(make_page("alpha", count=4)) == model.identify(make_page("alpha", count=4))
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == model_path.read_bytes()


@pytest.mark.parametrize(
    ("member", "old", "new", "message"),
    [
        ("model.json", b'"format_version":2', b'"format_version":3', "newer mtbench"),
        ("model.json", b"mtbench-model", b"other", "not a model"),
        ("model.json", b'"alpha":600,', b"", "damaged"),
        ("model.json", b'"records"', b'"other"', "damaged"),
        ("model.json", b'"lengths":[', b'"lengths":[1,', "damaged"),
        ("keys.u64", b"", b"x", "damaged"),
    ],
)
def test_corrupt_model_file_raises_user_error(model_path, tmp_path, member, old, new, message):
    with zipfile.ZipFile(model_path) as source, zipfile.ZipFile(tmp_path / "changed", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new, 1 if name == member else 0))
    with pytest.raises(UserError, match=message):
        mtbench.load_model(tmp_path / "changed")


def test_truncated_or_missing_model_file_raises_user_error(model_path, tmp_path):
    (tmp_path / "cut").write_bytes(model_path.read_bytes()[:5000])
    for name in ("cut", "missing"):
        with pytest.raises(UserError, match="mtbench train"):
            mtbench.load_model(tmp_path / name)


def test_pages_render_all_sentences_and_escape_html(model, tmp_path):
    text = f'{make_page("alpha")} The <script>alert(1)</script> is "big".\n{make_page("gamma", 6000)}'
    results = [model.identify(text, "<img src=x>"), model.identify(GERMAN), model.identify("")]
    model.write_evidence(results, tmp_path / "evidence.html")
    model.write_profile(tmp_path / "profile.html")
    evidence, profile = (
        BeautifulSoup((tmp_path / f"{name}.html").read_text("utf-8"), "lxml")
        for name in ("evidence", "profile")
    )
    assert not evidence.select("script, img")
    rendered = [span.text for span in evidence.select(".part span")]
    assert rendered == [sentence for result in results for sentence in result.sentences]
    assert not evidence.select("[title]")
    assert all(result.explanation in evidence.text for result in results)
    assert "purchased" in profile.select("section")[1].text


def test_report_keeps_line_breaks_and_marks_evidence_of_each_part(model, tmp_path):
    paragraphs = [make_page("alpha", 5000, 40), make_page("alpha", 5040, 40), make_page("gamma", 6000, 80)]
    hebrew = model.identify("Google " + "המורה קנה אתמול חלון גדול בעיר. " * 9)
    model.write_evidence(
        [model.identify("\n\n".join(paragraphs), closed_set=True), hebrew], tmp_path / "page.html"
    )
    first, *_, last, other = BeautifulSoup((tmp_path / "page.html").read_text("utf-8"), "lxml").select(
        ".passage"
    )
    assert first.p.text.strip() == paragraphs[0]
    assert any("big" in mark.text for mark in first.select("mark"))
    assert any("huge" in mark.text for mark in last.select("mark"))
    assert (first["dir"], other["dir"]) == ("ltr", "rtl")


def test_corpus_model_is_cached_until_code_changes(sample, monkeypatch, capsys):
    def is_trained():
        assert mtbench.load_or_train_model(sample).labels == sorted(mtbench.load_corpus(sample).engines)
        return "Training" in capsys.readouterr().err

    monkeypatch.setattr(model_cache, "hash_source_code", lambda *_: "first")
    assert (is_trained(), is_trained()) == (True, False)
    monkeypatch.setattr(model_cache, "hash_source_code", lambda *_: "second")
    assert is_trained()


def test_text_in_place_of_model_raises_user_error(tmp_path):
    (tmp_path / "page").write_text("A text.")
    for source in (tmp_path / "page", tmp_path / "missing.docx", tmp_path):
        with pytest.raises(UserError, match="The model is missing"):
            mtbench.load_or_train_model(source)


def test_output_path_is_checked_before_loading_corpus(tmp_path):
    (tmp_path / "file").write_text("The only copy.")
    for path, message in [
        ("", "is a directory"),
        ("file/a.model", "not a directory"),
        ("file", "would be lost"),
    ]:
        with pytest.raises(UserError, match=message):
            mtbench.train("no-such-corpus", tmp_path / path)


def test_invalid_training_data_raises_user_error(sample):
    with pytest.raises(UserError, match="has no engine 'nothing'"):
        mtbench.train(sample, engines=["nothing"])
    with pytest.raises(UserError, match="two or more engines"):
        mtbench.train(sample, engines=mtbench.load_corpus(sample).engines[:1])
    with pytest.raises(UserError, match="has 5 sentences"):
        fit_model(make_samples(lines=range(5)), ORIGIN)


def test_commands(command, sample, tmp_path):
    corpus, model, text = mtbench.load_corpus(sample), tmp_path / "sample.model", tmp_path / "page.txt"
    documents = corpus.samples(10)
    text.write_text(documents.texts[0], encoding="utf-8")
    assert "Wrong verdicts" in command("mtbench", "train", sample, "--out", model).stdout
    (answer,) = json.loads(command("mtbench", "identify", model, text, "--json").stdout)
    assert (answer["file"], set(answer["probabilities"])) == (str(text), set(corpus.engines))
    assert next(iter(answer["probabilities"])) == documents.labels[0]
    piped = command("mtbench", "identify", model, "--html", tmp_path / "page.html", input=documents.texts[0])
    assert piped.stdout.startswith("Standard input: ")
    assert (tmp_path / "page.html").is_file()
    assert corpus.engines[0] in command("mtbench", "profile", model).stdout


def test_identify_avoids_slow_imports(model_path):
    code = (
        "import sys, mtbench; mtbench.load_model(sys.argv[1]).identify('A few words.');"
        "print(*{'sklearn', 'nltk', 'pyarrow', 'matplotlib', 'httpx', 'scipy.optimize'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", code, model_path], capture_output=True, check=True).stdout
        == b"\n"
    )


def test_outputs_do_not_overwrite_unrelated_files(model, tmp_path):
    for write in model.save, model.write_profile:
        user_file, output_path = tmp_path / "mine.txt", tmp_path / write.__name__
        user_file.write_text("The only copy.")
        with pytest.raises(UserError, match="would be lost"):
            write(user_file)
        assert user_file.read_text() == "The only copy."
        write(output_path)
        write(output_path)

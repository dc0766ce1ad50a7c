import gzip
import random

import nltk
import pytest
from nltk.tag import PerceptronTagger

from mtbench.text import weights
from mtbench.text.tokens import get_tagger_name, tags, words
from mtbench.text.training import train_tagger
from mtcorpus.common.errors import UserError

TREEBANK = """# text = Er ist im Haus.
1\tEr\t_\tPRON\t_\t_\t_\t_\t_\t_
2\tist\t_\tAUX\t_\t_\t_\t_\t_\t_
3-4\tim\t_\t_\t_\t_\t_\t_\t_\t_
3\tin\t_\tADP\t_\t_\t_\t_\t_\t_
4\tdem\t_\tDET\t_\t_\t_\t_\t_\t_
4.1\tes\t_\tPRON\t_\t_\t_\t_\t_\t_
5\tHaus\t_\tNOUN\t_\t_\t_\t_\t_\tSpaceAfter=No
6\t.\t_\tPUNCT\t_\t_\t_\t_\t_\t_

"""


@pytest.fixture
def treebank(tmp_path):
    path = tmp_path / "小さい treebank.conllu"
    path.write_text(5 * TREEBANK, "utf-8-sig", newline="\r\n")
    return path


def tag_with_nltk(perceptron, lines):
    return [[tag for _, tag in perceptron.tag(sentence)] for sentence in words(lines).lists()]


def test_tags_match_nltk_with_random_weights(tmp_path):
    """Random tags on a small vocabulary produce small weights and many ties."""
    rng = random.Random(0)
    vocabulary = ["a", "Bee", "sea-side", "-x", "1999", "12", "7th", "running", "É", "!"]
    sentences = [rng.choices(vocabulary, k=rng.randint(1, 7)) for _ in range(400)]
    perceptron = PerceptronTagger(load=False)
    perceptron.train(
        [
            [(word, "." if word == "!" else rng.choice("ABCD")) for word in tokens]
            for tokens in sentences[:80]
        ],
        nr_iter=1,
    )
    weights.save_weights(perceptron, "en", tmp_path / "random.tagger")
    lines = [" ".join(sentence) for sentence in sentences] + ["never seen before"]
    assert tags(lines, "en", str(tmp_path / "random.tagger")).lists() == tag_with_nltk(perceptron, lines)


def test_tags_match_nltk_with_nltk_weights(shared, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(shared / "data" / "nltk_data")])
    lines = next(shared.glob("mirror/**/*2023.ja-en.hyp.ONLINE-A.en")).read_text("utf-8").splitlines()[:500]
    assert tags(lines, "en", "nltk").lists() == tag_with_nltk(PerceptronTagger(), lines)
    table_3_2 = tags(["Welcome to the Internet electronic library, Aozora Bunko"], "en", "nltk")
    assert " ".join(table_3_2.lists()[0]) == "VB TO DT NNP JJ NN , NNP NNP"


def test_bundled_weights_reach_documented_accuracy(shared):
    from mtbench.text.training import _XPOS, _iterate_surface_forms, _read_treebank, _retokenise_sentence

    sentences = _read_treebank(shared / "data" / "ud" / "en_ewt-ud-test.conllu.gz")
    actual = tags(
        ["".join(form for form, _ in _iterate_surface_forms(rows, _XPOS)) for rows in sentences]
    ).lists()
    is_correct = [
        tag == gold
        for rows, predicted in zip(sentences, actual, strict=True)
        for (_, gold), tag in zip(_retokenise_sentence(rows, _XPOS, "en"), predicted, strict=True)
    ]
    assert sum(is_correct) / len(is_correct) == pytest.approx(0.933, abs=0.001)


def test_train_tagger_command_installs_tagger(cache, command, treebank):
    process = command("mtbench", "train-tagger", treebank, "--lang", "de", "--test", treebank)
    assert "5 tags" in process.stdout
    assert "1.000" in process.stdout
    assert tags(["Er ist im Haus."], "de-AT").lists() == [["PRON", "AUX", "ADP", "NOUN", "PUNCT"]]


def test_training_is_deterministic_and_name_depends_on_weights(treebank, tmp_path):
    gzip_path = tmp_path / "other.conllu.gz"
    gzip_path.write_bytes(gzip.compress(TREEBANK.replace("Haus", "Dorf").encode()))
    trained = [
        train_tagger(file, "de", tmp_path / str(n)) for n, file in enumerate([treebank, treebank, gzip_path])
    ]
    first, repeated, other = (get_tagger_name("de", str(tagger.path)) for tagger in trained)
    assert first == repeated != other


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "no sentences"), (b"Plain text.", "Line 1 .* not CoNLL-U"), (b"\xff\xfe", "not UTF-8")],
)
def test_invalid_treebank_raises_user_error(tmp_path, content, message):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(UserError, match=message):
        train_tagger(tmp_path / "bad", "de", tmp_path / "out")


def test_invalid_weights_file_raises_user_error(treebank, tmp_path, monkeypatch):
    path = train_tagger(treebank, "de", tmp_path / "de.tagger").path
    (tmp_path / "truncated").write_bytes(path.read_bytes()[:200])
    with monkeypatch.context() as patch:
        patch.setattr(weights, "FORMAT_VERSION", 2)
        train_tagger(treebank, "de", tmp_path / "newer")
    for lang, name, message in [
        ("nl", "de.tagger", "is for 'de'"),
        ("de", "truncated", "damaged"),
        ("de", "newer", "newer release"),
        ("de", "absent", "no tagger"),
    ]:
        with pytest.raises(UserError, match=message):
            tags(["Er"], lang, str(tmp_path / name))

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import NLTKWordTokenizer

from mtbench.text import tokens
from mtbench.text.function_words import function_words
from mtbench.text.tokens import has_tagger, stems, tags, words
from mtcorpus.common.errors import UserError


@pytest.mark.parametrize(
    "sentence",
    [
        "Mr. O'Neil can't pay $3.88 (roughly 3,36 euros) at 10:30, can he?",
        "She said, \"I cannot go... it's the boys' well-known rule.\"",
        "“Don’t,” he wrote -- twice — to a@b.org & the U.S.",
        "'Hello,' we're gonna say; [100%] *now*!",
        "  ",
    ],
)
def test_english_tokens_match_nltk(sentence):
    assert words([sentence]).lists() == [NLTKWordTokenizer().tokenize(sentence)]


def test_english_tokens_match_nltk_on_real_translations(shared):
    lines = next(shared.glob("mirror/**/*2023.ja-en.hyp.ONLINE-B.en")).read_text("utf-8").splitlines()
    expected = map(NLTKWordTokenizer().tokenize, lines)
    match_count = sum(a == b for a, b in zip(words(lines).lists(), expected, strict=True))
    assert match_count / len(lines) > 0.998


@pytest.mark.parametrize(
    ("lang", "sentence", "expected"),
    [
        ("de", "Das kostet's 3,50 € im E-Werk...", "Das kostet's 3,50 € im E-Werk ..."),
        ("fr-CA", "L'homme n'est pas là.", "L' homme n' est pas là ."),
        ("hi", "मैं किताबें पढ़ता हूँ।", "मैं किताबें पढ़ता हूँ ।"),
        ("th", "ฉันอ่าน", "ฉั น อ่ า น"),
        ("ja", "私は本を読みました。", "私 は 本 を 読み まし た 。"),
        ("zh-Hans", "我们昨天去了北京。", "我们 昨天 去 了 北京 。"),
    ],
)
def test_words_tokenises_other_languages(lang, sentence, expected):
    assert words([sentence], lang).lists() == [expected.split()]


def test_stems_uses_language_stemmer():
    assert stems(["Running libraries."]).lists() == [["run", "librari", "."]]
    assert stems(["Häuser"], "de").lists() == [["haus"]]
    assert stems(["読みました"], "ja").lists() == [["読む", "ます", "た"]]
    assert stems(["Hestar"], "is").lists() == [["hestar"]]


def test_tags_uses_language_tagger():
    assert tags(["The dog barked.\nIt runs"]).lists() == [["DT", "NN", "VBD", ".", "PRP", "VBZ"]]
    assert tags(["本を読む"], "ja").lists() == [["名詞-一般", "助詞-格助詞", "動詞-自立"]]
    assert tags(["我们去北京"], "zh").lists() == [["R", "V", "NS"]]


def test_missing_tagger_error_names_training_command():
    assert not has_tagger("fi")
    with pytest.raises(UserError, match=r"mtbench train-tagger FILE\.conllu --lang fi"):
        tags(["Hei"], "fi")


@pytest.mark.parametrize("lang", ["en", "de", "ja", "zh"])
@given(texts=st.lists(st.text(st.characters(exclude_characters="\"'\0"), max_size=30), max_size=4))
def test_tokens_preserve_every_visible_character(lang, texts):
    for text, actual in zip(texts, words(texts, lang).lists(), strict=True):
        assert "".join(actual) == "".join(text.split())
    assert len(stems(texts, lang).ids) == len(words(texts, lang).ids)


def test_token_cache_does_not_change_tags(monkeypatch):
    batches = [[f"Cat {n} sat.\nThey fish.", "", f"{n} dogs fish"] for n in range(20)]
    with ThreadPoolExecutor(4) as pool:
        cached_tags = [actual.lists() for actual in pool.map(tags, batches)]
    monkeypatch.setattr(tokens, "_caches", {})
    monkeypatch.setattr(tokens, "_MAX_CACHED_TOKENS", 0)
    assert [tags(batch).lists() for batch in batches] == cached_tags
    assert not tokens._caches


def test_function_words_depend_on_language():
    assert {"the", "n't", "whereas"} <= function_words("en-GB")
    assert "und" in function_words("de")
    assert not function_words("is")

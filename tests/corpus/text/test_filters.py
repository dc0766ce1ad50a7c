import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtcorpus import Pair
from mtcorpus.builder.filters import UntranslatedFilter, is_looping
from mtcorpus.text.normalise import normalise_text


def test_normalising_keeps_punctuation_and_joiners():
    assert normalise_text("\ufeff “Cafe\u0301\u00a0–\x00\t‘ok’…”\u200b\r\n") == "“Café – ‘ok’…”"
    assert normalise_text("می\u200cخواهم") == "می\u200cخواهم"


@given(st.text(st.characters(exclude_categories=[])))
def test_normalisation_is_idempotent_and_removes_control_characters(text):
    result = normalise_text(text)
    assert normalise_text(result) == result
    assert not any(unicodedata.category(character) in ("Cc", "Cs") for character in result)


@pytest.mark.parametrize(
    ("pair", "source", "output", "expected"),
    [
        ("ja en", "下人が来た。", "The 下人 came.", True),
        ("ja en", "下人が来た。", "The servant・came「today」.", False),
        ("ja zh", "猫が来た。", "猫来了。", False),
        ("ja zh", "猫が来た。", "猫が来了。", True),
        ("ja zh-Hant", "ハリー・ポッター", "哈利・波特", False),
        ("zh ja", "猫来了。", "猫が来た。", False),
        ("zh ja", "我们明天早上一起去图书馆看书。", "我们明天早上一起去图书馆看书。", True),
        ("en ja", "I bought an iPhone from Apple.", "AppleでiPhoneを買った。", False),
        ("en ja", "I bought an iPhone from Apple.", "I bought an iPhone from Apple。", True),
        ("en ja", "https://example.org/a/b/c", "https://example.org/a/b/c", False),
        ("en ja", "Thank you.", "Thank you.", True),
        ("en ja", "Go away.", "I cannot translate this text.", True),
        ("en ja", "He left.", "彼は left the house and never came back と言った。", True),
        ("en ja", "See example.org", "@user1 https://example.org/a", False),
        ("en ja", "I saw it.", "The Lord of the Rings を見た。", False),
        ("ja ko", "猫が来た。", "고양이(猫)가 왔다.", False),
        ("ru en", "Привет.", "Hello, Иван.", True),
        ("ru uk", "Привет.", "Привіт.", False),
        ("he en", "שלום", "Hello שלום", True),
        ("de en", "Angela Merkel", "Angela Merkel", False),
        ("de en", "Das ist ein kleines Haus.", "Das ist ein kleines Haus.", True),
        ("en en", "This came back just the same.", "This came back just the same.", False),
    ],
)
def test_filter_detects_untranslated_sentences(pair, source, output, expected):
    assert UntranslatedFilter(Pair(*pair.split()))(output, source) is expected


def test_filter_detects_pivot_script_in_round_trip():
    assert UntranslatedFilter(Pair("en", "en"), via=["ja"])("The 猫 came.", "The cat came.")


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("彼は来た。", "He came" + " to the house" * 4, True),
        ("He came.", "彼は" + "家に来て、" * 10, True),
        ("はは。", "Ha" + " ha" * 30, True),
        ("いや、いや。", "No, no, no, no.", False),
        ("ばんざい、" * 6, "Long live the king, " * 6, False),
        ("彼は来た。", "The more he saw of the house, the more he liked the house and the garden.", False),
    ],
)
def test_is_looping_detects_repeated_phrases(source, output, expected):
    assert is_looping(output, source) is expected


@given(
    st.text("abcdefgh ", max_size=80),
    st.text("ijklmnop ", min_size=1, max_size=60),
    st.text("qrs", max_size=30),
)
def test_loop_prefilter_has_no_false_negatives(prefix, phrase, suffix):
    assert is_looping(prefix + phrase * max(5, 60 // len(phrase) + 1) + suffix, "")

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtcorpus.text.japanese import MAX_SENTENCE_CHARACTERS
from mtcorpus.text.sentences import split_sentences


@pytest.mark.parametrize(
    ("lang", "sentences"),
    [
        ("ja", ["雨だ。", "風もある。"]),
        ("ja", ["「雨だ。傘を持て。」と言った。", "彼は出た。"]),
        ("ja", ["「雨だ。」", "「うん」", "「行こう」と言った。"]),
        ("ja", ["「雨だ。」", "彼は傘を取った。"]),
        ("ja", ["「羅生門」執筆の頃だ。"]),
        ("ja", ["旗は「赤」「青」の二色だ。"]),
        ("ja", ["「彼は『雨だ。』と言った。」と聞いた。"]),
        ("ja", ["万歳！　と叫んだ。", "本当か？", "とにかく行こう！？", "さあ。"]),
        ("ja", ["雨が……いや――雪だ（寒い。）と思う。――"]),
        ("ja", ["「閉じない話だ。", "まだ続く。"]),
        ("ja", ["前の段から続く。」", "彼は黙った。"]),
        ("ja", ["円周率は３．１４だ．", "Yahoo!Japanを見た。"]),
        ("en", ["Dr. Hale paid $3.50. ", '"Is it far?" he asked. ', "It was."]),
        ("en", ["It shut in the '90s. ", "'Twas sad. ", "We met 'em later. ", "The girls' school stayed."]),
        ("en", ["It shut in the ‘90s. ", "It was sad. ", "The girls’ school stayed."]),
        ("nl", ["Hij kwam. ", "'s Avonds ging hij. ", "Hans' fiets bleef."]),
        ("en", ["Ito et al. [1998] counted birds. ", "See Fig. [3], which maps them."]),
        ("de-AT", ["Am 3. Mai kam z. B. Dr. Müller. ", "Er ging."]),
        ("zh-Hans", ["下雨了。", "走吧！"]),
        ("und", ["One. ", "Two."]),
    ],
)
def test_split_sentences(lang, sentences):
    assert split_sentences("".join(sentences), lang) == [sentence.strip() for sentence in sentences]


@pytest.mark.parametrize("lang", ["ja", "en"])
def test_line_feed_ends_sentence(lang):
    assert split_sentences("A heading\n\n　and more\n", lang) == ["A heading", "and more"]


def test_long_quotation_is_split_at_terminators():
    sentence = "雨が降っている。"
    assert split_sentences(f"「{sentence * 40}」と言った。", "ja") == [
        f"「{sentence}",
        *[sentence] * 38,
        f"{sentence}」と言った。",
    ]
    sentence = "It is raining."
    quotation = " ".join([sentence] * 400)
    assert split_sentences(f'"{quotation}" "Yes."', "en")[1:] == [*[sentence] * 398, f'{sentence}"', '"Yes."']


def test_overlong_japanese_sentence_is_split_at_commas():
    segments = split_sentences("雨が降り、" * 200 + "やんだ。", "ja")
    assert all(50 < len(segment) <= MAX_SENTENCE_CHARACTERS and segment[-1] in "、。" for segment in segments)


@given(
    segment=st.text("「」『』（）()\"'。！？.!?…―、と雨aB 　\n\x00\u2028😀", max_size=40),
    repeat_count=st.sampled_from([1, 12, 150]),
    lang=st.sampled_from(["ja", "en", "de", "zh"]),
)
def test_splitting_removes_only_whitespace(segment, repeat_count, lang):
    sentences = split_sentences(segment * repeat_count, lang)
    assert "".join("".join(sentences).split()) == "".join((segment * repeat_count).split())
    assert all(sentence and "\n" not in sentence for sentence in sentences)
    assert lang != "ja" or all(len(sentence) <= MAX_SENTENCE_CHARACTERS for sentence in sentences)


def test_spanish_title_does_not_end_a_sentence():
    expected = ["Llegó D. Juan con Mr. Smith.", "D. Pedro no vino."]
    assert split_sentences(" ".join(expected), "es") == expected

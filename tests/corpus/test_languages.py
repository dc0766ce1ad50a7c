import pytest

from mtcorpus import UserError
from mtcorpus.text.languages import detect_language, detect_languages, is_in_script, standardise_tag


@pytest.mark.parametrize(
    ("tag", "spellings"),
    [
        ("ja", ["JA", " jpn ", "jpn_Jpan", "ja_XX", "jp", "Japanese", "日本語"]),
        ("de", ["ger", "deu", "deutsch"]),
        ("pt-BR", ["pt_br", "pt_BR.UTF-8"]),
        ("zh-Hans", ["zho_Hans", "Simplified Chinese"]),
        ("he", ["iw"]),
    ],
)
def test_standardise_tag_accepts_codes_locales_and_names(tag, spellings):
    assert {standardise_tag(spelling) for spelling in spellings} == {tag}


@pytest.mark.parametrize("spelling", ["", "xx", "Japanese food", "en,de"])
def test_standardise_tag_rejects_unknown_language(spelling):
    with pytest.raises(UserError, match="is not a language"):
        standardise_tag(spelling)


SAMPLES = {
    "ja": "雨が降っていたので、傘を持って駅まで歩いた。",
    "zh": "今天下雨了，我们没有去车站，留在家里看书。",
    "ru": "Шёл дождь, и мы пошли на станцию пешком.",
    "uk": "Вчора йшов дощ, і ми пішли додому пішки.",
    "fa": "دیروز باران می‌بارید و ما پیاده به ایستگاه رفتیم.",
    "he": "אתמול ירד גשם והלכנו ברגל לתחנת הרכבת.",
    "fi": "Eilen satoi, ja me kävelimme asemalle yhdessä.",
    "en": "The sign at the station\x00 said that the train was late.\uffff",
}


def test_languages_are_detected_singly_and_in_batches():
    assert [detect_language([text]) for text in SAMPLES.values()] == list(SAMPLES)
    assert detect_languages(SAMPLES.values(), expected_lang="he") == list(SAMPLES)


@pytest.mark.parametrize("text", ["", "12 + 7", "Ok.", f"{SAMPLES['ru']} {SAMPLES['fa']}"])
def test_short_or_mixed_text_has_no_detected_language(text):
    assert detect_language(text) is None


def test_is_in_script():
    assert all(is_in_script(text, lang) for lang, text in SAMPLES.items())
    assert not any(is_in_script(SAMPLES["ru"], lang) for lang in ("it", "ja", "zh-Hant", "sr-Latn"))
    assert all(is_in_script(SAMPLES["ru"], lang) for lang in ("sr", "und", "qaa"))
    assert is_in_script(SAMPLES["fi"], "sr")
    assert is_in_script("1984", "ja")

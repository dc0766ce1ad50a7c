from collections import Counter
from functools import cache
from types import SimpleNamespace

import pytest

import mtcorpus
from mtcorpus import Pair, UserError
from mtcorpus.engines.offline.engine import CTranslate2
from mtcorpus.engines.offline.language_tokens import find_language_code
from mtcorpus.engines.offline.punctuation import normalise_nllb_input
from mtcorpus.text.languages import standardise_tag

ctranslate2 = pytest.importorskip("ctranslate2")
pytest.importorskip("torch")

from support.tiny_translators import ENGLISH_BY_FAMILY, SOURCE_TEXT, get_expected_translations, train_model  # noqa: E402
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES  # noqa: E402

FAMILIES = list(ENGLISH_BY_FAMILY)


@pytest.fixture(scope="module")
def get_trained_model(tmp_path_factory):
    @cache
    def train_cached(family):
        directory = tmp_path_factory.mktemp(family)
        return directory, train_model(family, directory)

    return train_cached


def open_and_translate(engine, texts, *pair):
    engine.check(Pair(*pair))
    engine.open(Pair(*pair))
    return engine.translate(texts, Pair(*pair))


@pytest.mark.parametrize("family", FAMILIES)
def test_output_matches_transformers(get_trained_model, family):
    directory, translations = get_trained_model(family)
    assert translations == get_expected_translations(family)
    for pair, translation in translations.items():
        assert open_and_translate(CTranslate2(model=directory), [SOURCE_TEXT], *pair) == [
            mtcorpus.Translation(translation)
        ]


def test_overlong_input_is_flagged_as_truncated(get_trained_model):
    long, short = open_and_translate(
        CTranslate2(model=get_trained_model("nllb")[0]), ["gift " * 200, "gift"], "de", "en"
    )
    assert (long.problem, short.problem, short.text) == ("truncated", None, "poison")


def test_unsupported_language_raises_user_error(get_trained_model):
    with pytest.raises(UserError, match="no code for the language 'ja'"):
        open_and_translate(CTranslate2(model=get_trained_model("marian")[0]), ["gift"], "de", "ja")
    with pytest.raises(UserError, match="translates ja to en, not de to en"):
        CTranslate2(model="Helsinki-NLP/opus-mt-ja-en").check(Pair("de", "en"))


@pytest.mark.parametrize(
    ("lang", "code"),
    [
        ("zh", "zho_Hans"),
        ("no", "nob_Latn"),
        ("zh-TW", "zho_Hant"),
        ("ar", "arb_Arab"),
        ("pt-BR", "por_Latn"),
        ("he", "heb_Hebr"),
        ("fa", "pes_Arab"),
        ("fa-AF", "prs_Arab"),
        ("tw", "twi_Latn"),
        ("ps", "pbt_Arab"),
        ("qu", "quy_Latn"),
        ("ff", "fuv_Latn"),
        ("az", "azj_Latn"),
        ("az-IR", "azb_Arab"),
    ],
)
def test_language_tag_maps_to_nllb_code(lang, code):
    assert find_language_code(standardise_tag(lang), [*FAIRSEQ_LANGUAGE_CODES, "ROMANCE"]) == code


def test_each_nllb_code_selects_itself():
    codes = FAIRSEQ_LANGUAGE_CODES
    # The tags of Akan and Twi have the same standard form.
    assert [code for code in codes if find_language_code(standardise_tag(code), codes) != code] == [
        "aka_Latn"
    ]


def test_nllb_input_is_normalised(get_trained_model):
    assert normalise_nllb_input("“It’s\u200bＡ”—he said…") == '"It\'s A" - he said...'
    engine = CTranslate2(model=get_trained_model("nllb")[0])
    engine.open(Pair("de", "en"))
    assert engine._loaded_model.encode(["ｇｉｆｔ\u200b"]) == engine._loaded_model.encode(["gift "])


@pytest.mark.parametrize("family", FAMILIES)
def test_unknown_token_in_output_is_flagged(get_trained_model, family):
    engine = CTranslate2(model=get_trained_model(family)[0])
    engine.open(Pair("de", "en"))
    assert engine._loaded_model.decode(["▁", "<unk>", "o", "n", "</s>"]).problem == "unknown-token"


@pytest.mark.parametrize("is_load_error", [True, False])
def test_unusable_gpu_falls_back_to_cpu(get_trained_model, monkeypatch, capsys, is_load_error):
    def raise_cublas_error(*arguments, **options):
        raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")

    def make_translator(directory, device="cpu", **options):
        if device == "cpu":
            return translator_class(directory, **options)
        return raise_cublas_error() if is_load_error else SimpleNamespace(translate_batch=raise_cublas_error)

    translator_class, directory = ctranslate2.Translator, get_trained_model("nllb")[0]
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(ctranslate2, "Translator", make_translator)
    assert open_and_translate(CTranslate2(model=directory), ["gift"], "de", "en")[0].text == "poison"
    assert "Translating on the CPU" in " ".join(capsys.readouterr().err.split())
    with pytest.raises(UserError, match=r"Cannot use the GPU.*pip install '.\[cuda\]'"):
        open_and_translate(CTranslate2(model=directory, device="cuda"), ["gift"], "de", "en")


def test_aozora_recipe_runs_from_catalogue_to_scores(shared, get_trained_model, tmp_path):
    import mtbench

    recipe = mtcorpus.load_recipe("aozora-ja-en")
    family_by_label = {label: label.replace("opus", "marian") for label in recipe.engines}
    engines = {
        label: engine.model_copy(update={"model": get_trained_model(family_by_label[label])[0]})
        for label, engine in recipe.engines.items()
    }
    dataset = mtcorpus.build(recipe.model_copy(update={"engines": engines}), tmp_path / "dataset", limit=200)
    table = dataset.parallel()
    for label, family in family_by_label.items():
        assert Counter(table[label].to_pylist()).most_common(1)[0][0] == ENGLISH_BY_FAMILY[family]
    chance, naive_bayes = mtbench.run(tmp_path / "dataset", ["chance", "word-nb"], sizes=[1])
    assert naive_bayes.accuracy > 0.9 > 0.4 > chance.accuracy


def test_identity_depends_on_directory_content_not_path(tmp_path):
    for name in "one", "two":
        (tmp_path / name).mkdir()
        (tmp_path / name / "weights").write_text("same")
    first, second = (CTranslate2(model=tmp_path / name) for name in ("one", "two"))
    assert first.identity() == second.identity()
    (tmp_path / "two" / "weights").write_text("retrained")
    assert first.identity() != second.identity()


def test_a_hub_model_translates_every_sentence_of_a_line():
    engine = CTranslate2(model="google-t5/t5-small")
    [translation] = open_and_translate(engine, ["The house is small. The garden is big."], "en", "de")
    assert translation.text == "Das Haus ist klein. Der Garten ist groß."
    assert translation.model_version.startswith("google-t5/t5-small@")
    with pytest.raises(UserError, match="not known to translate ja to en"):
        open_and_translate(engine, ["猫。"], "ja", "en")


def test_word_with_a_letter_outside_the_vocabulary_is_flagged():
    texts = ["The doctors work in Austria.", "The house is small."]
    flagged, clean = open_and_translate(CTranslate2(model="google-t5/t5-small"), texts, "en", "de")
    assert (flagged.problem, clean.problem) == ("unknown-token", None)
    assert "<unk>rzte" in flagged.text

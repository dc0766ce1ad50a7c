import pyarrow as pa
import pytest
from support.recipes import generate_sentences, write_recipe

import mtcorpus
from mtcorpus.builder.spoiled_outputs import SpoiledOutputs, find_spoiled_outputs
from mtcorpus.engines.services.response_parsing import extract_translation
from mtcorpus.translation.store import Store, make_shelf_key

SOURCE = "The dog sleeps."
GERMAN = "Der Hund schläft jeden Nachmittag unter dem großen Baum in unserem Garten."


def inspect_output(output, source, lang):
    return find_spoiled_outputs([pa.array([output])], [source], lang)


@pytest.mark.parametrize(
    ("lang", "template", "expected"),
    [
        ("de", "{}<|im_end|>", "Der Hund schläft."),
        ("de", "{} <|eot_id|><|start_header_id|>user<|end_header_id|> Danke", "Der Hund schläft."),
        ("de", "<s> {}</s>", "Der Hund schläft."),
        ("de", "<start_of_turn>model {}<end_of_turn>", "Der Hund schläft."),
        ("de", "{}<｜end▁of▁sentence｜>", "Der Hund schläft."),
        ("de", "```{}```", "Der Hund schläft."),
        ("de", "Gerne! Hier ist die deutsche Übersetzung des Satzes: {}", "Der Hund schläft."),
        ("de", "Hier ist die Übersetzung. {}", "Der Hund schläft."),
        ("es", "Claro, aquí tienes la traducción: {}", "El perro duerme."),
        ("fr", "Voici la traduction en français : {}", "Le chien dort."),
        ("it", "Ecco la traduzione: {}", "Il cane dorme."),
        ("pt", "**Tradução:** {}", "O cão dorme."),
        ("ru", "Вот перевод на русский язык: {}", "Собака спит."),
        ("ja", "以下が日本語訳です。{}", "犬が寝ている。"),
        ("zh", "译文：{}", "狗在睡觉。"),
        ("ko", "번역: {}", "개가 잔다."),
    ],
)
def test_control_tokens_and_preambles_are_removed(lang, template, expected):
    output = template.format(expected)
    assert inspect_output(output, SOURCE, lang) == SpoiledOutputs(repairs={0: expected})
    assert extract_translation(output, SOURCE) == (expected, None)


@pytest.mark.parametrize(
    ("lang", "output"),
    [
        ("de", "Es tut mir leid, aber ich kann diesen Text nicht übersetzen."),
        ("es", "Lo siento, no puedo ayudar con eso."),
        ("fr", "Je suis désolé, mais je ne peux pas traduire ce contenu."),
        ("ru", "Извините, я не могу выполнить этот запрос."),
        ("ja", "申し訳ありませんが、そのリクエストにはお応えできません。"),
        ("zh", "抱歉，我无法翻译这段内容。"),
        ("it", "Come modello linguistico non posso farlo."),
    ],
)
def test_refusals_are_detected(lang, output):
    assert inspect_output(output, SOURCE, lang).problems == {0: "refused"}
    assert extract_translation(output, SOURCE) == (output, "refused")


@pytest.mark.parametrize(
    ("lang", "source", "output"),
    [
        ("de", "Translation: Ann Lee", "Übersetzung: Ann Lee"),
        ("de", "I can't translate this poem.", "Ich kann dieses Gedicht nicht übersetzen."),
        ("es", "Sorry, I can't help you.", "Lo siento, no puedo ayudarte."),
        ("ja", "We regret that it is fixed.", "申し訳ありませんが、変更することはできません。"),
        ("de", "Use <s>old</s> here.", "Hier <s>alt</s> verwenden."),
        ("en", "Inglés: dos horas", "English: two hours"),
        ("en", "Er sagte, es sei spät.", "He said: it is late."),
        ("fr", "Mir wurde eins versprochen.", "On m'a dit qu'on m'en enverrait un."),
        ("ru", "He will win.", "Он победит на праймериз."),
        ("en", f"Er sang: {GERMAN}", f"He sang: {GERMAN}"),
        ("ast", SOURCE, "El perru duerme toles tardes debaxo del árbol grande de la nuestra casa."),
    ],
)
def test_faithful_translations_are_unchanged(lang, source, output):
    assert inspect_output(output, source, lang) == SpoiledOutputs()


@pytest.mark.parametrize(
    ("lang", "source", "output"),
    [
        ("en", "お気の毒ですが、お力にはなれません。", "I'm sorry, but I can't help you."),
        ("en", "Bedaure, da ist nichts zu machen.", "I'm sorry, I can't help it."),
        (
            "en",
            "「ご要望には添えません」と侍は言った。",
            '"I cannot comply with your request," said the samurai.',
        ),
        ("en", "—No acierto a verterlo —dijo.", '"I cannot translate it," he said.'),
        ("de", "I'm afraid there's nothing I can do for you.", "Leider kann ich Ihnen nicht helfen."),
        ("es", "I'm afraid there's nothing I can do for you.", "Lo siento, no puedo ayudarle."),
        ("en", "「これがその訳です。読んで下さい」", '"Here is the translation. Please read it."'),
        ("en", "これが訳だ、読んでみたまえ。", "Here is the translation: read it."),
        ("en", "He aquí la versión: Dios es grande.", "Here is the translation: God is great."),
        ("ru", "Here is the wire transfer. Check it.", "Вот перевод денег. Проверьте."),
        ("ru", "他转眼看她，默然。", "Он перевёл взгляд на неё и ещё долго ничего не говорил."),
        ("vi", "The deal is impossible for me.", "Tôi không thể thực hiện giao dịch này."),
        ("zh", "Building the project is impossible.", "我无法编译该项目。"),
        ("ja", "No excuses are possible.", "言い訳することはできません。"),
    ],
)
def test_dialogue_and_homonyms_are_not_artifacts(lang, source, output):
    assert inspect_output(output, source, lang) == SpoiledOutputs()
    assert extract_translation(output, source) == (output, None)


def test_stored_translations_are_repaired_and_filtered(tmp_path, cache):
    sources = [f"これは{index}番目の文です。" for index in range(30)]
    expected = generate_sentences(30, 0)
    outputs = [f"{expected[0]}<|im_end|>", f"English: {expected[1]}", GERMAN]
    outputs += ["Lo siento, no puedo traducir eso.", "A stone.``` or ```A rock.", *expected[5:]]
    path = write_recipe(tmp_path, sources, {})
    engine = '\n[engines.chat]\ntype = "openai"\nmodel = "m"\nbase_url = "http://127.0.0.1:9"\nkey_env = ""'
    path.write_text(path.read_text() + engine)
    recipe = mtcorpus.load_recipe(path)
    with Store() as store:
        key = make_shelf_key(recipe.engines["chat"], recipe.pair)
        store.write_translations(key, zip(sources, map(mtcorpus.Translation, outputs), strict=True))
    dataset = mtcorpus.build(recipe, tmp_path / "out")
    assert dataset.parallel()["chat"].to_pylist() == [*expected[:2], None, None, None, *expected[5:]]
    assert dataset.documents()["text"].to_pylist() == [*expected[:2], *expected[5:]]
    assert set(dataset.manifest.engines["chat"].dropped) == {"wrong-language", "refused", "commentary"}


def test_engine_that_writes_another_language_raises_user_error(tmp_path):
    recipe = write_recipe(tmp_path, ["一。", "二。", "三。"], {"german": [GERMAN, GERMAN, "Ja."]})
    with pytest.raises(mtcorpus.UserError, match="Most outputs of engine 'german' are not in 'en'"):
        mtcorpus.build(recipe, tmp_path / "out")

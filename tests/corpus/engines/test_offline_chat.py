import shutil

import pytest

from mtcorpus import Pair, Translation, UserError
from mtcorpus.engines.offline.engine import CTranslate2

pytest.importorskip("ctranslate2")
pytest.importorskip("torch")

from support.tiny_translators import CHAT_PROMPT, train_chat_model

PAIR = Pair("de", "en")
ALL_MESSAGES = "{% for message in messages %}[{{ message.role }} {{ message.content }}]{% endfor %}"
CODE_TEMPLATE = (
    "{% set item = messages[0].content[0] %}{{ {'de': 'German'}[item.source_lang_code] + ' ' }}"
    "{{ item.target_lang_code }} {{ item.text }}"
)


@pytest.fixture(scope="module")
def chat_model(tmp_path_factory):
    directory = tmp_path_factory.mktemp("chat")
    train_chat_model(directory)
    return directory


def open_engine(model, pair=PAIR, **settings):
    engine = CTranslate2(model=model, **settings)
    engine.open(pair)
    return engine


def copy_with_template(model, directory, template):
    shutil.copytree(model, directory, dirs_exist_ok=True)
    (directory / "chat_template.jinja").write_text(template)
    return directory


@pytest.mark.parametrize("beam_size", [1, 3])
def test_batch_is_translated_and_cleaned(chat_model, beam_size):
    engine = open_engine(chat_model, prompt=CHAT_PROMPT, beam_size=beam_size)
    assert engine.translate(["ein langes gift", "gift " * 500, "gift", "gift<|im_end|>"], PAIR) == [
        Translation("a long poison"),
        Translation("", "truncated"),
        Translation("poison"),
        Translation("", "rejected"),
    ]


def test_response_without_end_token_is_truncated(chat_model, monkeypatch):
    engine = open_engine(chat_model, prompt=CHAT_PROMPT)
    monkeypatch.setattr(engine._loaded_model, "get_max_output_tokens", len)
    assert engine.translate(["gift", "ein langes gift"], PAIR) == [
        Translation("Tran", "truncated"),
        Translation("a long poison"),
    ]


@pytest.mark.parametrize(
    ("template", "prompt", "expected"),
    [
        (ALL_MESSAGES, CHAT_PROMPT, "[system Into English.][user gift]"),
        (ALL_MESSAGES, "{source}: {text}", "[user German: gift]"),
        ("{{ messages[-1].content }}", CHAT_PROMPT, "Into English.\n\ngift"),
        (
            "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
            + ALL_MESSAGES,
            CHAT_PROMPT,
            "[user Into English.\n\ngift]",
        ),
        ("{{ enable_thinking }} {{ messages[0].content }}", "{text}", "False gift"),
        (CODE_TEMPLATE, None, "German en gift"),
    ],
)
def test_prompt_follows_the_chat_template(chat_model, tmp_path, template, prompt, expected):
    engine = open_engine(copy_with_template(chat_model, tmp_path, template), prompt=prompt)
    assert engine._loaded_model.render_chat("gift") == expected


@pytest.mark.parametrize(
    ("template", "prompt", "message"),
    [
        (CODE_TEMPLATE, None, "chat template fails for fr to en"),
        (CODE_TEMPLATE, CHAT_PROMPT, "Remove 'prompt'"),
        ("", None, "has no chat template"),
    ],
)
def test_unusable_template_raises_user_error(chat_model, tmp_path, template, prompt, message):
    with pytest.raises(UserError, match=message):
        open_engine(copy_with_template(chat_model, tmp_path, template), Pair("fr", "en"), prompt=prompt)


def test_hub_chat_model_translates():
    engine = open_engine("HuggingFaceTB/SmolLM2-135M-Instruct")
    [translation] = engine.translate(["Das Haus ist klein."], PAIR)
    assert (translation.text, translation.problem) == ("The house is small.", None)

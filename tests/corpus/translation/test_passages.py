"""Translation of paragraphs and works in one request each."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.translating import JA_EN, translate_and_read

import mtcorpus
from mtcorpus.common.errors import UserError
from mtcorpus.engines.chain import Chain
from mtcorpus.engines.services.openai import OpenAI
from mtcorpus.engines.services.response_parsing import extract_passage_translation
from mtcorpus.formats.document import Document, Work
from mtcorpus.translation.passages import make_passages

TRANSLATIONS = {
    "Anna wohnt seit 1990 in Bonn.": "Anna has lived in Bonn since 1990.",
    "Ihr Bruder Max arbeitet als Arzt im Krankenhaus.": "Her brother Max works as a doctor in the hospital.",
    "Warum kommt Otto nicht?": "Why is Otto not coming?",
    "Der Zug nach Berlin fährt um 8 Uhr ab.": "The train to Berlin leaves at 8 o'clock.",
    "Wir kaufen 25 Äpfel für Paula.": "We buy 25 apples for Paula.",
}
SOURCES, TARGETS = list(TRANSLATIONS), list(TRANSLATIONS.values())
PARAGRAPHS = [" ".join(SOURCES[:2]), SOURCES[2], " ".join(SOURCES[3:])]


def translate_passage(text):
    for source, target in TRANSLATIONS.items():
        text = text.replace(source, target)
    return "Here is the translation:\n\n" + text.replace("\n", "\n\n") + "\n\nLet me know if you need more!"


@pytest.fixture
def server(start_mock_server):
    server = start_mock_server("openai")
    server.translate = translate_passage
    return server


@pytest.fixture
def make_recipe(server, write_file):
    """A factory of recipes with one five-sentence work and five short works, so that no work is split."""

    def make_unit_recipe(**settings):
        directory = write_file("texts/0.txt", "\n\n".join(PARAGRAPHS)).parent
        for number in range(1, 6):
            write_file(f"texts/{number}.txt", f"Nummer {number}.")
        return mtcorpus.Recipe(
            name="context",
            source_lang="de",
            target_lang="en",
            sources=[{"type": "folder", "path": directory}],
            engines={"model": server.make_engine_table(**settings)},
        )

    return make_unit_recipe


def read_first_work(dataset):
    return dataset.parallel().sort_by("id")["model"].to_pylist()[:5]


@pytest.mark.parametrize(("unit", "requests"), [("paragraph", PARAGRAPHS), ("work", ["\n".join(PARAGRAPHS)])])
def test_build_aligns_passages_and_records_the_unit(server, make_recipe, tmp_path, unit, requests):
    recipe = make_recipe(unit=unit)
    (estimate,) = mtcorpus.plan(recipe).engines
    dataset = mtcorpus.build(recipe, tmp_path / "out")
    served_texts = server.list_served_texts()
    assert sorted(text for text in served_texts if "Nummer" not in text) == sorted(requests)
    assert (estimate.sentences, estimate.stored) == (10, 0)
    assert (estimate.requests, estimate.characters) == (len(served_texts), len("".join(served_texts)))
    assert read_first_work(dataset) == TARGETS
    assert dataset.manifest.engines["model"].settings["unit"] == unit
    assert f"one {unit} per request" in (tmp_path / "out" / "README.md").read_text(encoding="utf-8")
    (estimate,) = mtcorpus.plan(recipe).engines
    assert (estimate.stored, estimate.requests) == (10, 0)


def test_merged_sentence_is_not_cut(server, make_recipe, tmp_path):
    server.translate = lambda text: translate_passage(text).replace("1990. Her", "1990, and her")
    outputs = read_first_work(mtcorpus.build(make_recipe(unit="work"), tmp_path / "out"))
    assert outputs == [f"{TARGETS[0][:-1]}, and h{TARGETS[1][1:]}", None, *TARGETS[2:]]


def test_lower_case_sentences_are_not_merged(server, make_recipe, tmp_path):
    server.translate = lambda text: translate_passage(text).lower()
    outputs = read_first_work(mtcorpus.build(make_recipe(unit="paragraph"), tmp_path / "out"))
    assert outputs == [target.lower() for target in TARGETS]


def test_heading_is_not_merged_with_the_next_sentence(server, make_recipe, write_file, tmp_path):
    recipe = make_recipe(unit="work")
    write_file("texts/0.txt", f"Kapitel 7\n\n{SOURCES[0]}")
    server.translate = lambda text: f"Chapter 7 {TARGETS[0]}" if "Kapitel" in text else text
    assert read_first_work(mtcorpus.build(recipe, tmp_path / "out"))[:2] == ["Chapter 7", TARGETS[0]]


def test_request_text_is_pinned():
    """The request text is the source in the store, so a change would make users pay again."""
    works = [Document("猫だ。犬だ。\n\n鳥だ。").to_work("a", "ja"), Work("b", ["一。", "", "二。"])]
    passages = make_passages({"it": OpenAI(model="m", unit="work")}, works, "ja")["it"]
    assert [(passage.text, passage.sentence_indices) for passage in passages] == [
        ("猫だ。犬だ。\n鳥だ。", [0, 1, 2]),
        ("一。\n二。", [3, 5]),
    ]


@given(st.lists(st.lists(st.integers(1, 9), min_size=1, max_size=4), min_size=1), st.integers(10, 40))
def test_passages_respect_the_limit_and_split_only_oversized_paragraphs(lengths, max_characters):
    paragraphs = ["".join("猫" * length + "。" for length in paragraph) for paragraph in lengths]
    work = Document("\n".join(paragraphs)).to_work("a", "ja")
    engine = OpenAI(model="m", unit="work", max_characters=max_characters)
    passages = make_passages({"it": engine}, [work], "ja")["it"]
    assert max(len(passage.text) for passage in passages) <= max_characters
    assert [sentence for passage in passages for sentence in passage.sentences] == work.sentences
    lines = [line for passage in passages for line in passage.text.split("\n")]
    assert all(paragraph in lines for paragraph in paragraphs if len(paragraph) <= max_characters)


def test_max_tokens_and_timeout_fit_a_long_request():
    engine = OpenAI(model="m", unit="work", price=[1, 1])
    assert [engine.get_max_tokens("猫" * count) for count in (10, 4000, 20_000)] == [2078, 10_096, 32_000]
    assert engine.cost(["猫" * 20_000]).estimated == pytest.approx(0.04, rel=0.01)
    assert (engine.get_timeout(), OpenAI(model="m", unit="work", timeout=9).get_timeout()) == (1800, 9)


def test_low_max_tokens_is_reported_before_any_request(server, make_recipe, tmp_path):
    with pytest.raises(UserError, match="max_tokens = 20"):
        mtcorpus.build(make_recipe(unit="work", max_tokens=20), tmp_path / "out")
    assert not server.log


def test_token_limit_error_stops_the_engine(server, make_recipe, tmp_path):
    server.error_responses["invalid"] = 400, {"error": {"code": "context_length_exceeded"}}
    server.select_fault = lambda texts: "invalid" if len(texts[0]) > 100 else None
    with pytest.raises(UserError, match="Lower max_tokens or max_characters"):
        mtcorpus.build(make_recipe(unit="work"), tmp_path / "out")


def test_unit_in_a_chain_is_rejected(server):
    with pytest.raises(UserError, match="not in a chain"):
        translate_and_read(Chain(hops=[server.make_engine_table(unit="work", to="en")]), ["猫"], JA_EN)


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("{body}", None),
        (
            "<think>Hm.\nYes.</think>Sure! Here is the translation:\n\n---\n{body}\n---\nNote: it is old.",
            None,
        ),
        ("```\nTranslation: {body}\n```<|im_end|>", None),
        ("<think>{body}", "truncated"),
        ("He said: come in.", "truncated"),
        ("I'm sorry, but I can't translate that.", "refused"),
    ],
)
def test_passage_keeps_phrases_of_refusals_and_notes_in_its_body(response, expected):
    source = "\n".join(
        ["Er sagte: Komm doch herein, draußen ist es kalt und es regnet schon seit Stunden."] * 6
    )
    lines = ["He said: come in.", "I can't help with that.", "Would you like me to stay?", "Note: it rains."]
    body = "\n".join([*lines, "It was cold outside, and it had been raining for hours.", "* * *"])
    text, problem = extract_passage_translation(response.format(body=body), source)
    assert problem == expected
    assert problem or text == body

from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.synthetic_translations import ENGINES, HUMAN, LINE_COUNT, SOURCE, make_translation

from mtbench import Auditor
from mtbench.audit.inputs import select_usable_outputs
from mtbench.audit.phrases import extract_phrases, find_token_spans
from mtbench.audit.report import compute_diff, get_direction
from mtcorpus.common.errors import UserError

AUDITOR = Auditor(ENGINES, SOURCE, "en")


def test_copy_is_named_and_independent_translation_is_not():
    copied, independent = AUDITOR.audit(ENGINES["two"]), AUDITOR.audit(HUMAN)
    assert (copied.verdict, copied.outcome) == ("two", "named")
    assert "not proof" in copied.caution
    assert (independent.verdict, independent.outcome, independent.passages) == (None, "no_sign", [])
    assert "does not show that a person" in independent.caution


@given(st.integers(), st.floats(0.1, 0.5))
def test_independent_translations_get_no_verdict(seed, variant_rate):
    assert AUDITOR.audit(make_translation(seed, variant_rate)).verdict is None


def test_passages_match_spliced_lines_and_sources():
    audit = AUDITOR.audit(HUMAN[:10] + ENGINES["one"][10:22] + HUMAN[22:])
    assert audit.verdict == "one"
    assert len(audit.passages) >= 6
    for passage in audit.passages:
        assert 11 <= passage.segment <= 22
        assert passage.text == passage.engine_text == ENGINES["one"][passage.segment - 1]
        assert passage.source == SOURCE[passage.segment - 1]
        assert "".join(text for text, _ in passage.split_at_marks()) == passage.text
        for start, end in passage.marks:
            assert passage.text[start:end] not in ENGINES["two"][passage.segment - 1]


def test_two_engines_in_one_text_are_both_named():
    audit = AUDITOR.audit(ENGINES["one"][:25] + ENGINES["three"][25:])
    assert [evidence.engine for evidence in audit.engines if evidence.is_named] == ["one", "three"]
    assert "also follow three" in audit.summary


def test_verdict_ignores_case_punctuation_order_and_line_breaks():
    obfuscated = "".join(reversed(ENGINES["two"])).upper().replace(".", " — ")
    audit = AUDITOR.audit([obfuscated[start : start + 900] for start in range(0, len(obfuscated), 900)])
    assert audit.verdict == "two"


def test_repeated_quotation_gets_no_verdict():
    assert AUDITOR.audit(HUMAN + ENGINES["one"][:2] * 30).verdict is None


def test_phrases_from_source_are_not_evidence():
    assert Auditor(ENGINES, ENGINES["one"], "en").audit(ENGINES["one"]).verdict is None


def test_weak_engines_do_not_cause_false_positive():
    engines = {
        "good": make_translation(0, 0.05),
        "weak": make_translation(1, 0.4),
        "weaker": make_translation(2, 0.5),
    }
    auditor = Auditor(engines, SOURCE, "en")
    assert auditor.audit(HUMAN).outcome == "no_sign"
    assert auditor.audit(engines["good"]).verdict == "good"


def test_duplicate_engine_does_not_mask_copy():
    duplicate = ENGINES["one"][:-3] + make_translation("duplicate")[-3:]
    audit = Auditor({"duplicate": duplicate} | ENGINES, SOURCE, "en").audit(ENGINES["one"])
    assert (audit.verdict, audit.engines[0].alike) == ("one", ["duplicate"])


@pytest.mark.parametrize(
    ("engines", "suspect", "outcome"),
    [
        (ENGINES, ENGINES["one"][:12], "too_little_text"),
        (ENGINES, [], "too_little_text"),
        ({label: lines[:5] for label, lines in ENGINES.items()}, ENGINES["one"], "too_little_text"),
        ({}, HUMAN, "too_few_engines"),
        (ENGINES, ["Quite another text, as it happens."] * 50, "unrelated"),
    ],
)
def test_insufficient_input_gets_no_verdict(engines, suspect, outcome):
    audit = Auditor(engines, SOURCE, "en").audit(suspect)
    assert (audit.verdict, audit.outcome) == (None, outcome)
    assert audit.summary.startswith("No verdict")


def test_engine_that_lacks_half_of_the_lines_is_excluded():
    outputs = {"a": ["1", None, "3"], "b": ["1", "2", "3"], "broken": [None, "", "3"]}
    assert select_usable_outputs(outputs) == {"a": ["1", "", "3"], "b": ["1", "2", "3"]}


@given(
    st.lists(st.text("aİß ﬁ.!猫はがｶ。ที่น\u0301\t-'", max_size=30)), st.sampled_from(["en", "ja", "zh", "th"])
)
def test_every_token_has_a_span(lines, lang):
    text = extract_phrases(lines, lang)
    spans = [find_token_spans(sentence, lang) for sentence in text.sentences]
    assert [len(token_spans) for token_spans in spans] == (text.starts[1:] - text.starts[:-1]).tolist()


def test_japanese_is_segmented_into_words():
    text = extract_phrases(["吾輩は猫である。名前はまだ無い。"], "ja-JP")
    assert [text.sentences[1][start:end] for start, end in find_token_spans(text.sentences[1], "ja")] == [
        "名前",
        "は",
        "まだ",
        "無い",
    ]


def replace_words(lines, interval):
    """Replace every `interval`th word of each line with a word that no engine has."""
    return [
        " ".join(word + "new" if index % interval == 3 else word for index, word in enumerate(line.split()))
        for line in lines
    ]


@pytest.mark.parametrize("labels", [["one"], ["one", "two"], list(ENGINES)])
def test_raw_copy_is_raw_and_human_is_not_named_with_any_candidate_count(labels):
    auditor = Auditor({label: ENGINES[label] for label in labels}, SOURCE, "en")
    audit = auditor.audit(ENGINES["one"])
    assert (audit.verdict, audit.edit_level, audit.identical_share, audit.edit_rate) == ("one", "raw", 1, 0)
    human = auditor.audit(HUMAN)
    assert (human.outcome, human.edit_level, human.identical_share, human.edit_rate) == (
        "no_sign",
        None,
        None,
        None,
    )


def test_edit_rate_and_identical_share_count_words_and_sentences():
    audit = AUDITOR.audit(ENGINES["one"][:10] + replace_words(ENGINES["one"][10:], 16))
    assert (audit.edit_level, audit.identical_share) == ("light", 0.25)
    assert audit.edit_rate == pytest.approx(30 / 640, abs=1e-3)
    assert [sentence.edit_level for sentence in audit.sentences] == ["raw"] * 10 + ["light"] * 30
    assert (
        AUDITOR.audit(
            ENGINES["one"][:20] + replace_words(ENGINES["one"][20:], 4)[:10] + HUMAN[30:]
        ).edit_level
        == "light"
    )
    assert AUDITOR.audit(ENGINES["one"][:16] + make_translation("free", 0.5)[16:]).edit_level == "heavy"


def test_split_joined_and_moved_sentences_are_still_raw():
    words = " ".join(ENGINES["two"][20:] + ENGINES["two"][:20]).replace(".", "").lower().split()
    lines = [" ".join(words[start : start + 10]).capitalize() + "." for start in range(0, len(words), 10)]
    assert AUDITOR.audit(lines).edit_rate == 0


def test_partial_candidate_is_compared_with_its_part_and_is_no_rival():
    engines = {"one": ENGINES["one"][10:30], "two": ENGINES["two"]}
    audit = Auditor(engines, SOURCE, "en").audit(ENGINES["one"])
    assert (audit.verdict, audit.edit_level, len(audit.sentences)) == ("one", "raw", 20)
    assert [evidence.rival_count for evidence in audit.engines] == [1, 0]


def test_engine_with_missing_lines_or_another_text_is_no_rival():
    engines = {"one": ENGINES["one"], "gaps": [""] * 8 + ENGINES["two"][8:], "junk": ["A b c d."] * 199}
    evidence = {item.engine: item for item in Auditor(engines, SOURCE, "en").audit(HUMAN).engines}
    assert evidence["one"].rival_count == 0
    assert not evidence["junk"].is_testable


def test_absent_engine_is_not_attributed_to_another():
    audit = Auditor({label: ENGINES[label] for label in ("two", "three", "four")}, SOURCE, "en").audit(
        ENGINES["one"]
    )
    assert (audit.verdict, audit.edit_level, audit.passages) == (None, None, [])


def test_few_copied_sentences_are_machine_like():
    audit = AUDITOR.audit(make_translation("free", 0.4)[:32] + ENGINES["one"][32:])
    assert (audit.outcome, audit.verdict) == ("machine_like", None)
    assert "not proof" in audit.caution


def test_result_ignores_order_and_labels_of_engines():
    outputs = [ENGINES["one"], ENGINES["one"][:-3] + ENGINES["two"][-3:], ENGINES["two"], ENGINES["three"]]
    translation, results = replace_words(ENGINES["one"], 8), set()
    for order in permutations(range(4)):
        audit = Auditor(
            dict(zip("abcd", (outputs[index] for index in order), strict=True)), SOURCE, "en"
        ).audit(translation)
        results.add(
            tuple((order["abcd".index(item.engine)], item.weight, item.is_named) for item in audit.engines)
        )
    assert len(results) == 1


@given(st.integers(0, LINE_COUNT), st.integers(4, 20))
def test_table_agrees_with_verdict(copied_count, interval):
    audit = AUDITOR.audit(replace_words(ENGINES["one"][:copied_count], interval) + HUMAN[copied_count:])
    assert audit.verdict in ("one", None)
    for evidence in audit.engines:
        assert evidence.is_named == (evidence.weight > 0) == (evidence.engine == audit.verdict)
        assert not evidence.is_named or evidence.match_rate > evidence.usual_share


def test_string_instead_of_lines_raises_user_error():
    with pytest.raises(UserError, match="translation must be a list of lines"):
        AUDITOR.audit(" ".join(HUMAN))


def test_diff_tags_changed_words_only():
    passage = replace(
        AUDITOR.audit(ENGINES["one"]).passages[0],
        text="The red fox, ran.",
        engine_text="the fox ran off",
        marks=[],
    )
    row = compute_diff(passage, "en")
    assert row.translation == [("The ", ""), ("red", "ins"), (" fox, ran.", "")]
    assert row.engine == [("the fox ran ", ""), ("off", "del")]


@pytest.mark.parametrize(
    ("lang", "sample", "expected"),
    [
        ("he", "BBC", "rtl"),
        ("fa-IR", "", "rtl"),
        ("az-Arab", "", "rtl"),
        ("en", "שלום", "ltr"),
        (None, "BBC דיווח היום", "rtl"),
    ],
)
def test_direction_follows_the_language(lang, sample, expected):
    assert get_direction(lang, sample) == expected

"""Aozora Bunko notation, text files and web pages."""

import csv
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtcorpus import read_document
from mtcorpus.formats.aozora.notation import strip_notation
from mtcorpus.formats.aozora.pages import parse_card_page, parse_work_page
from mtcorpus.formats.aozora.text import parse_text_file
from mtcorpus.formats.limits import read_zip_member

NOTATION_CASES = [
    ("二｜梃《ちょう》の駕籠《かご》", "二梃の駕籠"),
    ("雨［＃「雨」に傍点］だ", "雨だ"),
    ("雨［＃「雨《あめ》」は底本では「※［＃「雨／下」、1-2］」］だ", "雨だ"),
    ("［注］［＃「［注］」は底本では「注］」］だ", "［注］だ"),
    ("※［＃「てへん＋丑」、第4水準2-12-93］《ね》じる", "扭じる"),
    ("※［＃半濁点付き平仮名か、1-4-87］", "か\u309a"),
    ("※［＃「つちよし」、U+20BB7、12-3］", "𠮷"),
    ("※［＃「てへん＋夸」、37-下-12］", "〓"),
    ("※［＃「※［＃第3水準1-85-57］」の「木」に代えて「女」、374-10］妹", "〓妹"),
    ("※々［＃「※」は「王＋争」、第4水準2-80-78］", "琤々"),
    ("※［＃始め二重山括弧、1-1-52］未完※［＃終わり二重山括弧、1-1-53］", "《未完》"),
    ("※印と［仮］と〔注〕と甲｜乙", "※印と［仮］と〔注〕と甲｜乙"),
    ("いろ／＼とさま／″＼のガチャン／＼をぶらり／＼", "いろいろとさまざまのガチャンガチャンをぶらりぶらり"),
    ("〔cafe'〕と〔Franc,ois, donc, s'il〕と〔Stras&e〕", "caféとFrançois, donc, s'ilとStraße"),
    ("甲［＃割り注］乙、［＃改行］丙［＃割り注終わり］丁", "甲（乙、丙）丁"),
    ("甲〔［＃割り注］乙［＃割り注終わり］〕", "甲〔乙〕"),
    ("序［＃「序」は同行中見出し］本文", "序\n本文"),
    ("読［＃（ム）］［＃レ］書", "読書"),
    ("開いた《まま\n閉じた》まま", "開いた《まま\n閉じた》まま"),
]
RULE = "-" * 55
LEGEND = f"{RULE}\n【テキスト中に現れる記号について】\n\n《》：ルビ\n（例）雨《あめ》\n{RULE}\n"
COLOPHON = "\n\n底本：「全集」書房\n入力：甲\n校正：乙\n"


@pytest.mark.parametrize(("notation", "stripped"), NOTATION_CASES)
def test_strip_notation_resolves_each_construct(notation, stripped):
    assert strip_notation(notation) == stripped


@pytest.mark.parametrize("legend", ["", LEGEND, "［表記について］\n●ルビは「《》」とした。\n" + "=" * 30])
@pytest.mark.parametrize(
    "colophon_prefix", ["底本：", "底本:", "定本：", "底本・初出：", "底本", "［＃本文終わり］\n底本："]
)
def test_header_legend_and_colophon_are_removed_from_body(legend, colophon_prefix):
    colophon = COLOPHON.replace("底本：", "\n" + colophon_prefix)
    text = f"題\n副題\n作者\n某訳\n\n{legend}\n　雨《あめ》だ。{colophon}"
    document = parse_text_file(text.replace("\n", "\r\n"))
    assert (document.title, document.author, document.text.strip()) == ("題", "作者", "雨だ。")
    roles = ("translator", "edition", "typist", "proofreader")
    assert [document.credits[role] for role in roles] == ["某", "「全集」書房", "甲", "乙"]


def test_body_text_resembling_legend_header_or_colophon_is_preserved():
    document = parse_text_file(
        f"題\n\n作者\n\n{RULE}\n前書き\n{RULE}\n本文。\n底本「甲」を見よ。※［＃不明、3-4］{COLOPHON}"
    )
    assert (document.author, document.credits["unresolved_characters"]) == ("作者", "1")
    assert document.text.split() == ["前書き", "本文。", "底本「甲」を見よ。〓"]
    assert parse_text_file("雨《あめ》の日\n\n晴れの日").text.split() == ["雨の日", "晴れの日"]


@given(st.lists(st.sampled_from([pair for pair in NOTATION_CASES if "\n" not in pair[0]]), max_size=8))
def test_constructs_are_parsed_independently(pairs):
    body = "".join(f"{notation}。\n" for notation, _ in pairs)
    expected = "".join(f"{stripped}。\n" for _, stripped in pairs)
    assert parse_text_file(f"題\n作者\n\n{LEGEND}{body}{COLOPHON}").text.split() == expected.split()


@given(st.text("［］＃※《》｜「」〔〕／″＼\n -、U+1e'ア", max_size=60))
def test_malformed_notation_preserves_adjacent_lines(symbols):
    lines = parse_text_file(f"題\n作者\n\n始め。\n{symbols}\n終わり。{COLOPHON}").text.split()
    assert (lines[0], lines[-1]) == ("始め。", "終わり。")


def test_xhtml_page_yields_metadata_and_plain_text():
    document = parse_work_page(
        '<h1 class="title">題</h1><h2 class="subtitle">副</h2><h2 class="author">作者</h2>'
        '<div class="main_text">'
        '<h4 class="naka-midashi">一</h4><ruby><rb>※文</rb><rp>（</rp><rt>よみ</rt><rp>）</rp></ruby>'
        '<span class="notes">［＃「竹／留」、U+7C55、1-2］</span>'
        'を<img class="gaiji" src="gaiji/2-12/2-12-93.png"/>る'
        '<sub class="kaeriten">レ</sub><span class="warichu">（注）</span><br />《未完》</div>'
        '<div class="bibliographical_information">底本：「全集」<br />入力：甲</div>'
    )
    assert (document.title, document.author, document.credits["typist"]) == ("題", "作者", "甲")
    assert document.text.split() == ["一", "籕文を扭る（注）", "《未完》"]


@pytest.fixture(scope="module")
def mirrored_works(shared):
    root = shared / "mirror" / "www.aozora.gr.jp"
    with (root / "MANIFEST.tsv").open(encoding="utf-8") as file:
        return [
            {**row, "root": root, "work": read_document(root / row["text"], "ja")}
            for row in csv.DictReader(file, delimiter="\t")
        ]


def test_real_works_contain_no_markup_legend_or_colophon(mirrored_works):
    markup_pattern = re.compile(
        "[《》｜※［］＃]|／″?＼|記号について|表記について|底本|入力：|校正：|青空文庫|-{5}|={5}"
    )
    markup_by_work = {
        row["work_id"]: markup_pattern.findall("".join(row["work"].sentences)) for row in mirrored_works
    }
    # This poem ends with 《未完》, spelled as gaiji.
    assert {key: matches for key, matches in markup_by_work.items() if matches} == {"054384": ["《", "》"]}
    assert len(mirrored_works) == 170
    assert all("typist" in row["work"].credits for row in mirrored_works)


def test_real_works_lose_no_body_text(mirrored_works):
    """Every body line with a full stop appears in the output, in order, apart from its markup."""
    for row in mirrored_works:
        raw_text = read_zip_member(row["root"] / row["text"], ".txt").decode("cp932")
        parsed_text, position = "".join(row["work"].sentences), 0
        for line in re.split("底本[：「・]|入力者注\r", raw_text)[0].splitlines():
            if "。" in line and not line.startswith(("（例）", "●")):
                for fragment in re.findall("[ぁ-んァ-ヶ一-鿿、。]+", re.sub("［.*］|《.*?》", " ", line)):
                    position = parsed_text.find(fragment, position)
                    assert position >= 0, (row["work_id"], fragment)


def test_real_works_match_between_text_and_html(mirrored_works):
    mismatched_ids = set()
    for row in (row for row in mirrored_works if row["xhtml"]):
        page, text = read_document(row["root"] / row["xhtml"], "ja"), row["work"]
        assert page.author == text.author
        if page.sentences != text.sentences:
            mismatched_ids.add(row["work_id"])
            assert len(set(text.sentences) - set(page.sentences)) < 0.05 * len(text.sentences)
    # The source files differ: one page misplaces a space, and three legacy pages have linked contents.
    assert mismatched_ids == {"002599", "000395", "000652", "000654"}


def test_real_cards_link_to_their_works(mirrored_works):
    for row in (row for row in mirrored_works if row["card"]):
        card = parse_card_page((row["root"] / row["card"]).read_text(encoding="utf-8"))
        assert (card.title, card.links[0].split("/")[-1]) == (row["title"], row["text"].split("/")[-1])
        assert read_document(row["root"] / row["card"]).sentences == row["work"].sentences

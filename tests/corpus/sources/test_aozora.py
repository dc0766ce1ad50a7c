"""The `aozora` source: crawling a mock file_server, and selecting works from the real catalogue."""

import csv
import io
import zipfile
from collections import Counter

import pytest

from mtcorpus import UserError, load_recipe
from mtcorpus.sources.aozora import catalogue
from mtcorpus.sources.aozora.crawler import Crawler
from mtcorpus.sources.aozora.source import Aozora

TEXT = "題\r\n作者\r\n\r\n雨《あめ》だ。風だ。\r\n\r\n底本：「全集」\r\n入力：甲\r\n"
PAGE = '<div class="main_text">晴れだ。</div><div class="bibliographical_information">底本：「全集」</div>'
CARD = '<table summary="ダウンロードデータ"><tr><td><a href="./files/3_ruby_9.zip">zip</a></table>'


def make_zip(name, data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, data)
    return buffer.getvalue()


@pytest.fixture
def aozora_site(file_server, monkeypatch):
    """Works: 1 is valid, 2 has only HTML, 3 has moved, 4 is corrupt, 5 is disallowed by robots.txt."""
    monkeypatch.setattr("mtcorpus.sources.aozora.crawler.BASE_URL", f"{file_server.url}/")
    monkeypatch.setattr("mtcorpus.sources.aozora.crawler.MIN_REQUEST_INTERVAL_SECONDS", 0)
    table = io.StringIO()
    writer = csv.DictWriter(
        table, catalogue._WORK_COLUMNS + catalogue._PERSON_COLUMNS + catalogue._ROLE_COLUMNS
    )
    writer.writeheader()
    for number in range(1, 6):
        column, suffix = ("XHTML/HTMLファイルURL", "html") if number == 2 else ("テキストファイルURL", "zip")
        writer.writerow(
            {"作品ID": f"{number:06}", "作品名": f"題{number}", "姓": "森", "名": "花", "校正者": "乙"}
            | {"役割フラグ": "著者", "作品著作権フラグ": "なし", "人物著作権フラグ": "なし"}
            | {"最終更新日": "2020-01-01", "図書カードURL": f"{file_server.url}/card{number}.html"}
            | {column: f"{file_server.url}/files/{number}.{suffix}"}
        )
    archive = make_zip("work.txt", TEXT.encode("cp932"))
    file_server.files.update(
        {
            f"/{catalogue.CATALOGUE_PATH}": make_zip("list.csv", table.getvalue()),
            "/robots.txt": b"User-agent: *\nDisallow: /files/5\n",
            "/files/1.zip": archive,
            "/files/2.html": PAGE.encode(),
            "/card3.html": CARD.encode(),
            "/files/3_ruby_9.zip": archive,
            "/files/4.zip": archive[:40],
            "/files/5.zip": archive,
        }
    )
    return file_server


def test_unavailable_works_are_reported_and_skipped(aozora_site, capsys):
    works = list(Aozora().works("ja"))
    assert [work.sentences for work in works] == [["雨だ。", "風だ。"], ["晴れだ。"], ["雨だ。", "風だ。"]]
    assert (works[0].id, works[0].title, works[0].author) == ("aozora-000001", "題1", "森 花")
    assert {"edition", "typist", "proofreader", "colophon", "changes", "url"} <= works[0].credits.keys()
    messages = capsys.readouterr().err
    assert all(text in messages for text in ("題4 (work 4)", "robots.txt forbids", "2 of 5"))
    assert "/files/5.zip" not in [request.path for request in aozora_site.log]


def test_requests_are_rate_limited_and_cached(aozora_site, monkeypatch):
    sleep_durations = []
    monkeypatch.setattr("mtcorpus.sources.aozora.crawler.MIN_REQUEST_INTERVAL_SECONDS", 100)
    monkeypatch.setattr("mtcorpus.sources.aozora.crawler.time.sleep", sleep_durations.append)
    first = list(Aozora(ids=[1, 2]).works("ja"))
    assert list(Aozora(ids=[1, 2]).works("ja")) == first
    assert len(aozora_site.log) == 4
    assert [seconds > 50 for seconds in sleep_durations] == [False, True, True]


def test_persistent_http_503_raises_user_error(aozora_site):
    aozora_site.faults["/files/2.html"] = [503] * 4
    with pytest.raises(UserError, match="Try again later"):
        list(Aozora().works("ja"))


def test_character_limits_filter_works(aozora_site):
    assert [work.title for work in Aozora(ids=[1, 2], min_characters=5).works("ja")] == ["題1"]
    assert [work.title for work in Aozora(ids=[1, 2], max_characters=5).works("ja")] == ["題2"]


@pytest.fixture(scope="module")
def entries(shared):
    return Crawler().fetch_catalogue()


def test_author_lookup_accepts_spelling_variants(entries):
    spellings_by_name = {
        "芥川 竜之介": [
            "芥川龍之介",
            "芥川　竜之介",
            "あくたがわりゅうのすけ",
            "Ryūnosuke Akutagawa",
        ],
        "森 鴎外": ["森鷗外", "鴎外", "モリ オウガイ", "MORI Ohgai", "Mori, Ougai"],
        "宮沢 賢治": ["宮澤賢治", "Miyazawa Kenzi"],
        "ポー エドガー・アラン": ["エドガー・アラン・ポー", "Edgar Allan Poe"],
    }
    for name, spellings in spellings_by_name.items():
        assert [person.name for person in catalogue.find_authors(spellings, entries)] == [name]


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"authors": "太宰冶"}, "Did you mean 太宰 治"),
        ({"authors": "Tanaka"}, "matches several authors"),
        ({"authors": "太宰治", "titles": "走れメロズ"}, "Did you mean 走れメロス"),
        ({"ids": [127, 999999]}, "no work with the id 999999"),
        ({"ids": 127, "ndc": 911}, "matches all the filters"),
    ],
)
def test_unmatched_filter_raises_user_error(entries, filters, message):
    with pytest.raises(UserError, match=message):
        Aozora(**filters).select_entries(entries)


def test_default_selects_one_public_domain_edition_per_work(entries):
    def select_editions(**filters):
        return [(int(entry.id), entry.orthography) for entry in Aozora(**filters).select_entries(entries)]

    assert select_editions(titles="羅生門", authors="芥川竜之介") == [(127, "新字新仮名")]
    assert select_editions(titles="らしょうもん", authors="芥川竜之介", orthography="old") == [
        (128, "旧字旧仮名")
    ]
    assert len(select_editions(titles="仙人", authors="芥川竜之介")) == 2  # Two different stories.
    assert sum(entry.is_public_domain for entry in entries) == 17216
    protected_id = next(int(entry.id) for entry in entries if not entry.is_public_domain)
    with pytest.raises(UserError, match="still in copyright"):
        select_editions(ids=protected_id)
    assert len(select_editions(ids=protected_id, include_protected=True)) == 1
    assert all("K913" in entry.ndc for entry in Aozora(ndc="NDC K913").select_entries(entries))


def test_shipped_recipe_yields_expected_works_per_author(shared):
    works = list(load_recipe("aozora-ja-en").sources[0].works("ja"))
    assert sorted(Counter(work.author for work in works).values()) == [9, 17, 29, 35, 37]

"""Public texts for `identify_fit.py` and `identify_errors.py`, as lists of lines.

The recipes hold only some of each year's systems, and no original text, so these are read from their URLs.
"""

import html
import re
from functools import cache

from mtcorpus.common.download import fetch_url

GITHUB = "https://raw.githubusercontent.com"
WMT22 = f"{GITHUB}/wmt-conference/wmt22-news-systems/20240a2e96a50e823ea8cdf37fd8af52547146e3"
WMT23 = f"{GITHUB}/wmt-conference/wmt23-news-systems/99b5b9de2a535c2c5542fd4ec404682903299894"
WMT24 = f"{GITHUB}/wmt-conference/wmt24-news-systems/bfa937ee53586aa173d68657b89b8642693f7b66"
MOZILLA = f"{GITHUB}/mozilla/firefox-translations-models/e7957fc407441a5e3e35bbcbf9d60d9b35764618"
FICTION = f"{GITHUB}/longyuewangdcu/Document-MT-LLM/8fa12f00e5625e715613b4f4ab4b553c79a32d42"
NEWS = f"{GITHUB}/tobiasvanderwerff/HT-vs-MT/5b89f32e448e120e3884d2f39fc599de09a7baf0"
ONLINE = ["ONLINE-A", "ONLINE-B", "ONLINE-G", "ONLINE-W", "ONLINE-Y"]


def read_lines(url):
    return fetch_url(url).read_text("utf-8").removesuffix("\n").split("\n")


@cache
def read_text(name):
    """Return the lines of `CORPUS/SYSTEM`, such as `wmt23-ja-en/ONLINE-A`, `.../human` or `.../source`."""
    corpus, system = name.split("/")
    family, source, target = corpus.split("-")
    pair = f"{source}-{target}"
    if corpus == "wmt22-ja-en":
        return read_wmt22_xml(system)
    if family in ("wmt22", "wmt23"):
        root, year = (WMT22, 2022) if family == "wmt22" else (WMT23, 2023)
        stem = f"generaltest{year}.{pair}"
        if system == "source":
            return read_lines(f"{root}/txt/sources/{stem}.src.{source}")
        if system.startswith("human"):
            reference = ("ref" if year == 2023 else "") + (system[5:] or "A")
            return read_lines(f"{root}/txt/references/{stem}.ref.{reference}.{target}")
        system = system.title() if year == 2022 else system
        return read_lines(f"{root}/txt/system-outputs/{stem}.hyp.{system}.{target}")
    if family == "wmt24":
        paths = {"source": f"sources/{pair}.txt", "human": f"references/{pair}.refA.txt"}
        return read_lines(f"{WMT24}/txt/{paths.get(system, f'system-outputs/{pair}/{system}.txt')}")[1:]
    if family in ("floresdev", "florestest"):
        infix = "" if system == "source" else f".{system}"
        return read_lines(f"{MOZILLA}/evaluation/{pair}/flores-{family[6:]}{infix}.en")
    if family == "mozilla":
        return read_lines(f"{MOZILLA}/evaluation/{pair}/wmt22.{system}.en")
    if family == "fiction":
        root = f"{FICTION}/ChatGPT_VS_Commercial_MT_System/_Dataset/Sentence_Level/Fiction"
        return [line for number in range(1, 13) for line in read_lines(f"{root}/{number}.en")]
    if family == "news":
        paths = {
            "human": "deepl/train/trans_en_wmt{}.txt",
            "deepl": "deepl/train/org_de_wmt{}.deepl.en",
            "google": "google/train/org_de_wmt{}.txt.en.google",
        }
        urls = [f"{NEWS}/experiments/4/data/{paths[system].format(year)}" for year in (15, 16, 17)]
        return [line for url in urls for line in read_lines(url)]
    raise ValueError(f"Unknown text {name!r}.")


def read_wmt22_xml(system):
    markup = fetch_url(f"{WMT22}/xml/wmttest2022.ja-en.all.xml").read_text("utf-8")
    tag = r"ref [^>]*" if system == "human" else rf'hyp [^>]*system="{system.title()}"[^>]*'
    blocks = re.findall(rf"<{tag}>(.*?)</(?:ref|hyp)>", markup, re.DOTALL)
    return [html.unescape(line) for block in blocks for line in re.findall(r"<seg [^>]*>(.*?)</seg>", block)]

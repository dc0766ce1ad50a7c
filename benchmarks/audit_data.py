"""The translations that benchmarks/audit.py and benchmarks/audit_fit.py use."""

import random
from dataclasses import dataclass
from itertools import accumulate

from mtbench import load_corpus
from mtbench.audit.phrases import extract_phrases
from mtcorpus.common.download import fetch_url

#: Antonio Toral. 2019. Post-editese: an Exacerbated Translationese. Machine Translation Summit.
POST_EDITESE_URL = (
    "https://raw.githubusercontent.com/antot/posteditese_mtsummit19/"
    "b344d9134c749fab8681928da49f4894cf1fb696/datasets"
)
DEVELOPMENT = [
    *("iwslt15", "taraxu-en-de", "wmt23-he-en", "wmt22-de-en", "wmt22-en-zh", "wmt23-ru-en"),
    *("wmt24-en-de", "wmt24-en-ja"),
]
HELD_OUT = [
    *("iwslt16", "taraxu-de-en", "taraxu-es-de", "taraxu-de-es", "mtpedocs-ja-en"),
    *("mozilla-ja-en", "wmt22-en-de", "wmt22-de-fr", "wmt23-ja-en", "wmt23-zh-en", "wmt23-en-cs"),
    *("wmt24-en-cs", "wmt24-en-ru", "wmt24-en-zh"),
]


@dataclass(frozen=True)
class TestSet:
    """Line-aligned translations of one source."""

    lang: str
    source: list[str]
    engines: dict[str, list[str]]
    humans: dict[str, list[str]]
    #: By the label of the engine whose output was edited.
    post_edits: dict[str, list[str]]

    def sample_chunks(self, min_words: int, max_count: int) -> list[slice]:
        """Return up to `max_count` disjoint line ranges, each with `min_words` translated words."""
        lines = next(iter((self.humans or self.post_edits).values()))
        totals = [0, *accumulate(extract_phrases([line], self.lang).word_count for line in lines)]
        start, chunks = 0, []
        for end, total in enumerate(totals):
            if total - totals[start] >= min_words:
                chunks.append(slice(start, end))
                start = end
        return random.Random(0).sample(chunks, min(max_count, len(chunks)))


def load_test_set(name: str) -> TestSet:
    if name.startswith("iwslt"):
        return _load_iwslt(name[-2:])
    if name.startswith("taraxu"):
        return _load_taraxu(name.removeprefix("taraxu-"))
    if name == "mozilla-ja-en":
        return _load_mozilla()
    corpus = load_corpus(name)
    table = corpus.parallel().drop_null().to_pydict()
    kinds = {label: record.kind for label, record in corpus.manifest.engines.items()}
    engines, humans = (
        {label: table[label] for label in kinds if kinds[label] == kind} for kind in ("machine", "human")
    )
    post_edits = {label: table[f"{label}-pe"] for label in engines if f"{label}-pe" in table}
    if name == "wmt23-he-en":
        post_edits = {"ONLINE-B": table["refA"]}
    if name in ("wmt22-de-fr", "wmt23-en-cs"):
        # Only the audit raised doubts about these references, so they still count as human.
        humans = {"refA": table["refA"]}
    return TestSet(corpus.pair.target, table["source"], engines, humans, post_edits)


def _load_mozilla() -> TestSet:
    """Return Google, Microsoft and four weak offline models on the source and reference of WMT22 ja-en."""
    corpus, wmt = load_corpus("mozilla-ja-en"), load_test_set("wmt22-ja-en")
    references = dict(zip(wmt.source, wmt.humans["human"], strict=True))
    rows = [row for row in corpus.parallel().drop_null().to_pylist() if row["source"] in references]
    source = [row["source"] for row in rows]
    engines = {label: [row[label] for row in rows] for label in corpus.engines}
    return TestSet("en", source, engines, {"human": [references[line] for line in source]}, {})


def _fetch_lines(path: str) -> list[str]:
    return fetch_url(f"{POST_EDITESE_URL}/{path}").read_text("utf-8").removesuffix("\n").split("\n")


def _load_iwslt(year: str) -> TestSet:
    stem = f"IWSLT{year}.TED.tst2015.MT_ende"
    prefix = f"wit3/IWSLT{year}-HE-RELEASE/data/{stem}/{stem}"
    if year == "15":
        labels = ["PJAIT", "UEDIN", "hdu", "kit", "stanford"]
        output_name, edit_name = stem + ".{}.txt", stem + ".{}.PE.txt"
    else:
        # The fifth system, stanford, repeats the files of IWSLT15.
        labels = ["fbk", "kit", "uedin", "ufal"]
        output_name, edit_name = "IWSLT16.TED.tst2015.MT_en-de.{}", "IWSLT16.TED.tst2015.MT_en-de.PE.{}"
    return TestSet(
        "de",
        _fetch_lines(f"{prefix}.Src.txt"),
        {label: _fetch_lines(f"{prefix}.SysOut/{output_name.format(label)}") for label in labels},
        # Both years have the same reference, so it is development data only.
        {"reference": _fetch_lines(f"{prefix}.OrigRef.txt")} if year == "15" else {},
        {label: _fetch_lines(f"{prefix}.PEdits/{edit_name.format(label)}") for label in labels},
    )


def _load_taraxu(pair: str) -> TestSet:
    def fetch_part(name: str) -> list[str]:
        return _fetch_lines(f"taraxu/taraxu-set/wmt.{name}.{pair}")

    labels = ["rbmt1", "rbmt2", "smt1", "smt2"]
    return TestSet(
        pair[-2:],
        fetch_part("src"),
        {label: fetch_part(f"{label}.hyp") for label in labels},
        {"reference": fetch_part("ref")},
        {label: fetch_part(f"{label}.edit") for label in labels},
    )

"""Run the paper's experiments on a corpus, and write its tables and figures."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from mtbench.corpus import CorpusLike, load_corpus
from mtbench.features.stylometry import TRANSLATION_SET
from mtbench.papers.caliskan import published
from mtbench.papers.caliskan import results as names
from mtbench.papers.caliskan.anonymity import summarize_anonymity
from mtbench.papers.caliskan.claims import evaluate_claims
from mtbench.papers.caliskan.experiments import (
    pool_author_scores,
    score_authors_on_originals,
    score_authors_on_translations,
    score_translators,
)
from mtbench.papers.caliskan.figures import draw_figures
from mtbench.papers.caliskan.passages import DEFAULT_CHUNK_WORDS, ORIGINAL, split_passages
from mtbench.papers.caliskan.results import Results, Trial
from mtbench.papers.caliskan.routes import plan_translator_datasets, read_routes
from mtbench.papers.claims import ClaimResult, write_claims
from mtbench.reports.page import check_output_directory, write_csv, write_page
from mtcorpus.common.console import track_progress
from mtcorpus.common.errors import UserError

_TEMPLATE = "caliskan.html"
_TABLES = ("accuracies.csv", "gains.csv", "claims.csv")


@dataclass(frozen=True)
class CaliskanReproduction:
    """The output of `reproduce_caliskan`.

    Attributes:
        report: The path of `index.html`. The CSV files are in the same directory.
        results: The measurements; `results.scores` maps each trial to its score.
        findings: The verdict on each claim of the paper.
        anonymity: For each translator, a sentence on how many hops make an author anonymous.
    """

    report: Path
    results: Results
    findings: list[ClaimResult]
    anonymity: list[str]


def reproduce_caliskan(
    corpus: CorpusLike, out: str | Path | None = None, *, words: int = DEFAULT_CHUNK_WORDS
) -> CaliskanReproduction:
    """Run the translator and authorship attribution experiments of Caliskan and Greenstadt (2012).

    Args:
        corpus: Anything that `load_corpus` accepts.
        out: The output directory for `index.html` and the CSV files. Defaults to `caliskan-NAME`.
        words: The target chunk length in words.

    Returns:
        The scores, the verdicts on the paper's claims and the path of the report.

    Raises:
        UserError: If the corpus has too little text or too few labels, or if writing to `out` would overwrite
            files that this function did not create.
    """
    corpus = load_corpus(corpus)
    passages = split_passages(corpus, words)
    results = Results(corpus, words, passages, read_routes(corpus))
    directory = Path(out or "caliskan-" + re.sub(r"[^\w.-]", "-", corpus.name))

    steps: list[Callable[[], None]] = [
        partial(score_translators, results, dataset) for dataset in plan_translator_datasets(results.routes)
    ]
    if len(passages.authors) > 1:
        if ORIGINAL in passages.lines:
            steps.append(partial(score_authors_on_originals, results))
        steps += [partial(score_authors_on_translations, results, route.engine) for route in results.routes]
    if not steps:
        raise UserError(
            f"'{corpus.name}' has too few labels. It needs two engines, or two authors "
            f"with two works of {words} words each."
        )
    check_output_directory(directory, _TEMPLATE, _TABLES)
    for step in track_progress(steps, "Datasets", len(steps)):
        step()
    pool_author_scores(results)

    reproduction = CaliskanReproduction(
        directory / "index.html", results, evaluate_claims(results), summarize_anonymity(results)
    )
    _write_report(reproduction)
    return reproduction


def _write_report(reproduction: CaliskanReproduction) -> None:
    results, directory = reproduction.results, reproduction.report.parent
    write_page(
        reproduction.report,
        _TEMPLATE,
        reproduction=reproduction,
        figures=draw_figures(results),
        published=published,
        names=names,
        original=ORIGINAL,
        classes=TRANSLATION_SET,
    )
    write_csv(
        directory / "accuracies.csv",
        [*Trial._fields, "chunks", "chance", "accuracy", "low", "high", "passages"],
        (
            [*trial, score.chunk_count, *np.round([score.chance, *score.accuracy], 4), score.passage_count]
            for trial, score in results.scores.items()
        ),
    )
    write_csv(
        directory / "gains.csv",
        ["task", "features", "bits"],
        (
            [task, name, round(bits, 4)]
            for task, gains in results.gains.items()
            for name, bits in zip(TRANSLATION_SET, gains, strict=True)
        ),
    )
    write_claims(directory, reproduction.findings, ["paper"])

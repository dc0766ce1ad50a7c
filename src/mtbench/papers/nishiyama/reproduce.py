"""Run the thesis's experiments on a corpus, and write its tables and figures."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path

from joblib import parallel_config

from mtbench.corpus import Corpus, CorpusLike, load_corpus
from mtbench.methods.ngrams import CLASSIFIERS, FEATURES
from mtbench.papers.nishiyama import rules
from mtbench.papers.nishiyama.cells import SPLITS, Cell, RunPlan, plan_runs
from mtbench.papers.nishiyama.checkpoint import Checkpoint
from mtbench.papers.nishiyama.grid import Grid, list_baseline_cells, list_ngram_cells
from mtbench.papers.nishiyama.report import CSV_FILES, TEMPLATE, write_report
from mtbench.papers.nishiyama.results import NishiyamaReproduction
from mtbench.reports.page import check_output_directory
from mtbench.text.tokens import get_tagger_name
from mtcorpus.common.code_hash import hash_installed_packages, hash_source_code
from mtcorpus.common.console import print_note, track_progress
from mtcorpus.common.errors import UserError, suggest_name


def reproduce_nishiyama(
    corpus: CorpusLike,
    out: str | Path | None = None,
    *,
    sizes: Sequence[int] | None = None,
    classifiers: Sequence[str] = CLASSIFIERS,
    split: str = "grouped",
    tagger: str = "",
    cluster: str = "",
) -> NishiyamaReproduction:
    """Run the n-gram grid and the baselines of Nishiyama (2017).

    Cells that an earlier call recorded in `out` are not scored again.

    Args:
        corpus: Anything that `load_corpus` accepts.
        out: The output directory for `index.html` and the CSV files. Defaults to `nishiyama-NAME`.
        sizes: Sentences per document. Defaults to all sizes of the corpus.
        classifiers: "rf" (random forest), "nb" (Naive Bayes), or both.
        split: "grouped", or "random" as in the thesis.
        tagger: "" for the target language's default, "nltk", or the path of a file from `train_tagger`.
        cluster: The address of a Dask scheduler. Defaults to the current joblib backend.

    Returns:
        The scores, the verdicts on the thesis's claims and the path of the report.

    Raises:
        UserError: If an option is invalid, the corpus is too small for three runs, the cluster fails, or
            writing to `out` would overwrite files that this function did not create.
    """
    for kind, names, known in (("classifier", classifiers or [""], CLASSIFIERS), ("split", [split], SPLITS)):
        if unknown := [name for name in names if name not in known]:
            raise UserError(f"The thesis has no {kind} '{unknown[0]}'. {suggest_name(unknown[0], known)}")
    corpus = load_corpus(corpus)
    tagger_name = get_tagger_name(corpus.pair.target, tagger)
    grid = plan_grid(corpus, sizes or corpus.sizes, tagger)
    directory = Path(out or "nishiyama-" + re.sub(r"[^\w.-]", "-", corpus.name))
    check_output_directory(directory, TEMPLATE, CSV_FILES)
    code_hash = hash_source_code("mtbench", "mtcorpus")[:16] + hash_installed_packages()[:16]
    signature = f"{corpus.content_hash[:16]} {tagger_name} {code_hash}"
    checkpoint = Checkpoint(directory / "progress.jsonl", signature)

    cells = [
        *list_ngram_cells(grid.texts, classifiers, grid.lang),
        *list_baseline_cells(grid.texts, classifiers),
    ]
    headline = [(plan_split, Cell(size, name)) for plan_split, size in grid.plans for name in classifiers]
    jobs = list(dict.fromkeys([*((split, cell) for cell in cells), *headline]))
    if pending := [job for job in jobs if job not in checkpoint.confusions]:
        print_note(f"Scoring {len(pending):,} of {len(jobs):,} cells. If stopped, the same command resumes.")
        with _configure_backend(cluster):
            for result in track_progress(grid.score_jobs(pending), "Cells", len(pending)):
                checkpoint.append_result(result)

    size = min(grid.texts, key=lambda size: abs(size - rules.THESIS_RULE_SIZE))
    reproduction = NishiyamaReproduction(
        corpus=corpus,
        report=directory / "index.html",
        split=split,
        tagger=tagger_name,
        confusions={job: checkpoint.confusions[job] for job in jobs},
        rule_size=size,
        rules={features: rules.extract_top_rules(grid, split, size, features) for features in FEATURES},
    )
    write_report(reproduction)
    return reproduction


def plan_grid(corpus: Corpus, sizes: Sequence[int], tagger: str = "") -> Grid:
    """Load the documents and plan the runs of each size that has at least three folds."""
    texts = {}
    plans: dict[tuple[str, int], RunPlan] = {}
    for size in sorted(set(sizes), reverse=True):
        samples = corpus.samples(size)
        planned = {(split, size): plan_runs(samples, corpus.engines, split) for split in SPLITS}
        if all(planned.values()):
            texts[size] = samples.texts
            plans |= {key: plan for key, plan in planned.items() if plan}
        else:
            print_note(f"Skipping size {size}: its documents are in fewer than three folds.")
    if not texts:
        raise UserError(f"'{corpus.name}' is too small for three runs. Use smaller sizes or a larger corpus.")
    return Grid(texts, plans, corpus.pair.target, tagger)


@contextmanager
def _configure_backend(cluster: str) -> Iterator[None]:
    if not cluster:
        yield
        return
    from mtcorpus.common.cluster import WORKER_TIMEOUT_SECONDS, open_client

    with (
        open_client(cluster) as client,
        parallel_config(backend="dask", client=client, wait_for_workers_timeout=WORKER_TIMEOUT_SECONDS),
    ):
        from distributed import KilledWorker

        try:
            yield
        except (KilledWorker, CancelledError, TimeoutError) as error:
            raise UserError(
                f"The cluster failed ({type(error).__name__}). Check that its workers are up and have enough "
                "memory, then run this again: the finished cells are kept."
            ) from error

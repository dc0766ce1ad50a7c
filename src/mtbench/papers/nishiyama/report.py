"""Write a reproduction as one HTML page, and its tables as CSV files."""

from collections.abc import Iterator
from itertools import product

from mtbench.methods.ngrams import FEATURES
from mtbench.papers.claims import write_claims
from mtbench.papers.nishiyama import cells, published
from mtbench.papers.nishiyama.cells import BASELINES, RUN_COUNT, SPLITS, Cell, Scores
from mtbench.papers.nishiyama.figures import draw_figures
from mtbench.papers.nishiyama.results import NishiyamaReproduction
from mtbench.papers.nishiyama.rules import NODE_PATHS
from mtbench.reports.page import write_csv, write_page
from mtcorpus.text.languages import get_language_name

TEMPLATE = "nishiyama.html"
CSV_FILES = ("accuracies.csv", "confusions.csv", "statistics.csv", "rules.csv", "claims.csv")
_SETTING_COLUMNS = ("split", "size", "classifier", "features", "shortest", "longest", "stop_words", "topics")
_LENGTH_COLUMNS = ("words_mean", "words_sd", "characters_mean", "characters_sd")


def write_report(reproduction: NishiyamaReproduction) -> None:
    thesis = published.load_published_scores()
    write_page(
        reproduction.report,
        TEMPLATE,
        reproduction=reproduction,
        thesis=thesis,
        by_split={split: reproduction.compute_scores(split) for split in SPLITS},
        figures=draw_figures(reproduction, thesis),
        best=_find_best_cells(reproduction),
        published=published,
        languages=[get_language_name(tag) for tag in reproduction.corpus.pair],
        cells=cells,
        paths=NODE_PATHS,
        ngram_features=FEATURES,
        compared_features=(*BASELINES, "word-pos"),
        Cell=Cell,
    )
    directory, engines = reproduction.report.parent, reproduction.corpus.engines
    runs = [f"run_{run + 1}" for run in range(RUN_COUNT)]
    header = [*_SETTING_COLUMNS, *runs, "mean", "thesis"]
    write_csv(directory / "accuracies.csv", header, _generate_accuracy_rows(reproduction, thesis))
    header = [*_SETTING_COLUMNS, "true", "predicted", "count"]
    write_csv(directory / "confusions.csv", header, _generate_confusion_rows(reproduction))
    write_csv(
        directory / "statistics.csv",
        ["size", *engines, *_LENGTH_COLUMNS],
        (
            [size, *map(record.documents.get, engines), *(record.words or (None, None)), *record.characters]
            for size, record in reproduction.corpus.manifest.sizes.items()
        ),
    )
    write_csv(
        directory / "rules.csv",
        ["features", "depth", "path", "ngram", "threshold", "points_to"],
        (
            [features, len(path), path, rule.ngram, round(rule.threshold, 5), engines[rule.engine_index]]
            for features, rules in reproduction.rules.items()
            for path, rule in rules.items()
        ),
    )
    write_claims(directory, reproduction.findings, ["thesis_first", "thesis_second"])


def _find_best_cells(reproduction: NishiyamaReproduction) -> set[Cell]:
    """Return the cells with the highest rounded accuracy in each column of Tables 4.1 to 4.3."""
    means = {cell: round(float(runs.mean()), 3) for cell, runs in reproduction.scores.items()}
    best_means = {(cell.size, cell.features): means[cell] for cell in sorted(means, key=means.__getitem__)}
    return {cell for cell in means if means[cell] == best_means[cell.size, cell.features]}


def _format_settings(split: str, cell: Cell) -> list[object]:
    method = [split, cell.size, cell.classifier, cell.features]
    if cell.features in BASELINES:
        return [*method, None, None, None, cell.topics or None]
    return [*method, *cell.ngrams, "kept" if cell.keeps_stop_words else "removed", None]


def _generate_accuracy_rows(reproduction: NishiyamaReproduction, thesis: Scores) -> Iterator[list[object]]:
    for split in SPLITS:
        for cell, runs in reproduction.compute_scores(split).items():
            published_mean = thesis[cell].item() if cell in thesis else None
            mean = round(float(runs.mean()), 4)
            yield [*_format_settings(split, cell), *runs.round(4).tolist(), mean, published_mean]


def _generate_confusion_rows(reproduction: NishiyamaReproduction) -> Iterator[list[object]]:
    """Yield the confusion counts of Figure 4.3, summed over the runs."""
    for classifier, features in product(reproduction.classifiers, FEATURES):
        cell = Cell(reproduction.sizes[-1], classifier, features)
        counts = reproduction.confusions[reproduction.split, cell].sum(axis=0).ravel().tolist()
        for pair, count in zip(product(reproduction.corpus.engines, repeat=2), counts, strict=True):
            yield [*_format_settings(reproduction.split, cell), *pair, count]

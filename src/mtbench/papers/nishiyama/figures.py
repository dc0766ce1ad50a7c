"""Figures 4.1 to 4.4, with the published values alongside where the thesis reports them."""

from itertools import product

import numpy as np

from mtbench.methods.ngrams import FEATURES
from mtbench.papers.nishiyama.cells import BASELINES, DISPLAY_NAMES, Cell, Scores, make_comparison_cell
from mtbench.papers.nishiyama.results import NishiyamaReproduction
from mtbench.reports.figures import (
    COLOURS,
    PANEL_WIDTH_INCHES,
    create_figure,
    draw_confusion_matrix,
    encode_image_uri,
)

_SIZE_LABEL = "Sentences per document"
_ACCURACY_AXIS = {"ylabel": "Accuracy", "ylim": (0, 1.03)}


def draw_figures(result: NishiyamaReproduction, thesis: Scores) -> dict[str, list[str]]:
    """Return the image URIs of each figure's panels. They are separate so that they wrap on a phone."""
    sources = {"This corpus": result.scores, "Thesis": thesis}.items()
    return {
        "4.1": [
            _draw_feature_boxplot(result, *source, features) for source in sources for features in FEATURES
        ],
        "4.2": [_draw_stop_word_effect(result, *source) for source in sources],
        "4.3": [_draw_confusions(result, *cell) for cell in product(result.classifiers, FEATURES)],
        "4.4": [
            _draw_baseline_comparison(result, *source, classifier)
            for source in sources
            for classifier in result.classifiers
        ],
    }


def _draw_feature_boxplot(result: NishiyamaReproduction, source: str, scores: Scores, features: str) -> str:
    cells = [cell for cell in scores if cell.features == features and cell in result.scores]
    boxes = [[scores[cell].mean() for cell in cells if cell.size == size] for size in result.sizes]
    with create_figure(PANEL_WIDTH_INCHES, 2.7) as figure:
        axes = figure.subplots()
        axes.boxplot(boxes, medianprops={"color": COLOURS[1]}, flierprops={"markersize": 3})
        axes.set_xticks(range(1, len(result.sizes) + 1), map(str, result.sizes))
        axes.set(title=f"{source}: {DISPLAY_NAMES[features]}", xlabel=_SIZE_LABEL, **_ACCURACY_AXIS)
        return encode_image_uri(figure)


def _draw_stop_word_effect(result: NishiyamaReproduction, source: str, scores: Scores) -> str:
    cells = [Cell(result.sizes[-1], name, features) for name in result.classifiers for features in FEATURES]
    with create_figure(PANEL_WIDTH_INCHES, 1.4 + 0.36 * len(cells)) as figure:
        axes = figure.subplots()
        for offset, keep, label in ((-0.2, True, "Stop words kept"), (0.2, False, "Removed")):
            means = [np.mean(scores.get(cell._replace(keeps_stop_words=keep), np.nan)) for cell in cells]
            axes.bar_label(
                axes.barh(np.arange(len(cells)) + offset, means, 0.4, label=label), fmt="%.3f", size=8
            )
        names = [f"{DISPLAY_NAMES[cell.features]}, {cell.classifier.upper()}" for cell in cells]
        axes.set_yticks(range(len(cells)), names)
        axes.set(title=source, xlabel="Accuracy", xlim=(0, 1.15), ylim=(len(cells) - 0.5, -0.5))
        figure.legend(loc="outside lower center", ncols=2)
        return encode_image_uri(figure)


def _draw_confusions(result: NishiyamaReproduction, classifier: str, features: str) -> str:
    runs = result.confusions[result.split, Cell(result.sizes[-1], classifier, features)]
    width_inches = max(PANEL_WIDTH_INCHES, 0.35 * len(result.corpus.engines))
    with create_figure(width_inches, width_inches) as figure:
        axes = figure.subplots()
        draw_confusion_matrix(axes, runs.sum(axis=0), result.corpus.engines)
        axes.set(title=f"{DISPLAY_NAMES[features]}, {DISPLAY_NAMES[classifier]}", aspect="auto")
        return encode_image_uri(figure)


def _draw_baseline_comparison(
    result: NishiyamaReproduction, source: str, scores: Scores, classifier: str
) -> str:
    ticks = [str(size) for size in result.sizes]
    with create_figure(PANEL_WIDTH_INCHES, 3.2) as figure:
        axes = figure.subplots()
        for features, marker in zip(("word-pos", *BASELINES), "os^", strict=True):
            means = [scores[make_comparison_cell(size, classifier, features)].mean() for size in result.sizes]
            axes.plot(ticks, means, marker=marker, markersize=4, label=DISPLAY_NAMES[features])
        if scores is result.scores:
            chance_levels = [result.compute_chance_level(size) for size in result.sizes]
            axes.plot(ticks, chance_levels, ":", color=COLOURS[6], label="Chance")
        axes.set(title=f"{source}: {DISPLAY_NAMES[classifier]}", xlabel=_SIZE_LABEL, **_ACCURACY_AXIS)
        figure.legend(loc="outside lower center", ncols=2)
        return encode_image_uri(figure)

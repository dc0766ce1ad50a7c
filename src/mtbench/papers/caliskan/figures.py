"""The paper's two figures, and accuracy by number of hops."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter

from mtbench.features.stylometry import TRANSLATION_SET
from mtbench.papers.caliskan import published
from mtbench.papers.caliskan.passages import ORIGINAL
from mtbench.papers.caliskan.results import (
    TRANSLATION_SET_NAME,
    WITHOUT_FUNCTION_WORDS,
    Results,
    Trial,
    Variant,
)
from mtbench.papers.caliskan.routes import group_routes
from mtbench.reports.figures import COLOURS, PANEL_WIDTH_INCHES, create_figure, encode_image_uri

_HOP_PANELS: dict[Variant, str] = {
    "": "Trained on originals",
    "trained on translations": "Trained on translations",
}


def draw_figures(results: Results) -> dict[str, list[str]]:
    """Return the figures that `results` has data for, as the image URIs of their panels."""
    figures = {}
    if any(gains.any() for gains in results.gains.values()):
        figures["gain"] = [_draw_information_gain(results)]
    if results.author_routes:
        figures["function words"] = [_draw_function_word_ablation(results)]
    if len({route.hops for route in results.author_routes}) > 1 and ORIGINAL in results.passages.lines:
        figures["hops"] = [_draw_accuracy_by_hops(results, *panel) for panel in _HOP_PANELS.items()]
    return figures


def _draw_grouped_bars(axes: Axes, names: list[str], series: dict[str, list[float]]) -> None:
    height = 0.8 / len(series)
    for index, (label, values) in enumerate(series.items()):
        rows = np.arange(len(names)) + (index - (len(series) - 1) / 2) * height
        bars = axes.barh(rows, values, height, label=label)
        axes.bar_label(bars, [f"{100 * value:.0f}" for value in values], padding=2, size=8)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=1)


def _draw_information_gain(results: Results) -> str:
    shares = {task: gains / gains.sum() for task, gains in results.gains.items() if gains.any()}
    order = np.argsort(-np.sum(list(shares.values()), axis=0))
    with create_figure(PANEL_WIDTH_INCHES, 4.4) as figure:
        axes = figure.subplots()
        series = {f"{task.capitalize()} attribution": share[order].tolist() for task, share in shares.items()}
        _draw_grouped_bars(axes, [TRANSLATION_SET[index] for index in order], series)
        axes.set_xlabel("Share of the information gain")
        return encode_image_uri(figure)


def _draw_function_word_ablation(results: Results) -> str:
    datasets = results.list_datasets("author")
    series = {
        name: [results.scores[Trial("author", dataset, name)].accuracy.value for dataset in datasets]
        for name in (TRANSLATION_SET_NAME, WITHOUT_FUNCTION_WORDS)
    }
    with create_figure(PANEL_WIDTH_INCHES, 1.2 + 0.34 * len(datasets)) as figure:
        axes = figure.subplots()
        _draw_grouped_bars(axes, ["originals" if name == ORIGINAL else name for name in datasets], series)
        axes.set(xlabel="Authors identified", xlim=(0, 1.05))
        return encode_image_uri(figure)


def _draw_accuracy_by_hops(results: Results, variant: Variant, title: str) -> str:
    originals = results.scores[Trial("author", ORIGINAL)]
    with create_figure(PANEL_WIDTH_INCHES, 4) as figure:
        axes = figure.subplots()
        for routes in group_routes(results.author_routes, lambda route: route.translator):
            groups = group_routes(routes, lambda route: route.hops)
            trials = [[Trial("author", route.engine, variant=variant) for route in group] for group in groups]
            value, low, high = np.transpose([results.pool_trials(group).accuracy for group in trials])
            hops, errors = [group[0].hops for group in groups], [value - low, high - value]
            axes.errorbar(hops, value, errors, marker="o", capsize=3, label=routes[0].translator)
        axes.axhline(
            originals.accuracy.value, color=COLOURS[6], linestyle="--", linewidth=1, label="originals"
        )
        axes.axhline(originals.chance, color=COLOURS[6], linestyle=":", linewidth=1, label="chance")
        if not variant:
            x, y = np.transpose([row[1:] for row in published.AUTHOR_ACCURACIES if row[1] > 1])
            axes.scatter(x, y, marker="x", color=COLOURS[7], s=20, zorder=3, label="the paper")
        ticks = sorted({route.hops for route in results.author_routes})
        axes.set(title=title, xlabel="Hops", ylabel="Authors identified", xscale="log", ylim=(0, 1.03))
        axes.set_xticks(ticks, map(str, ticks))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        figure.legend(loc="outside lower center", ncols=2)
        return encode_image_uri(figure)

"""A task's two charts: score against text length, and against run time."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from mtbench.evaluation.ranking import RankedEntry
from mtbench.evaluation.results import Result
from mtbench.reports.figures import COLOURS, create_figure, encode_image_uri
from mtbench.reports.formatting import get_metric_label
from mtbench.reports.standings import summarise_sizes

_MAX_LEGEND_ENTRIES = 6
_GREY = "#b8bec6"


def draw_length_chart(ranking: Sequence[RankedEntry], task: str) -> str:
    best_scores = summarise_sizes(ranking[0].entry.results[task])
    sizes, first_result = [part.size for part in best_scores], ranking[0].entry.results[task][0]
    with create_figure(4.9, 3.9) as figure:
        axes = _add_axes(figure)
        for index, ranked in enumerate(ranking):
            scores = [part.score for part in summarise_sizes(ranked.entry.results[task])]
            axes.plot(sizes, scores, "o-", ms=3.5, **_get_style(index, ranked))
        if intervals := [part.ci for part in best_scores if part.ci]:
            lows, highs = zip(*intervals, strict=True)
            axes.fill_between(sizes, lows, highs, alpha=0.15, lw=0)
        _draw_reference_line(axes, sizes, [part.chance for part in best_scores], "chance")
        if first_result.auroc is None:
            _draw_reference_line(axes, sizes, [part.ceiling for part in best_scores], "ceiling")
        axes.set(xscale="log", xlabel="Sentences per document", ylabel=get_metric_label(first_result))
        axes.margins(y=0.07)
        axes.set_xticks(sizes, map(str, sizes))
        axes.xaxis.set_minor_locator(NullLocator())
        _draw_legend(axes, len(ranking))
        return encode_image_uri(figure)


def draw_time_chart(ranking: Sequence[RankedEntry], task: str) -> str | None:
    """Return the chart as a data URI, or None if no method reported a time."""
    times = [sum_cpu_seconds(ranked.entry.results[task]) for ranked in ranking]
    if all(seconds is None for seconds in times):
        return None
    with create_figure(4.9, 3.9) as figure:
        axes = _add_axes(figure)
        for index, (ranked, seconds) in enumerate(zip(ranking, times, strict=True)):
            if seconds is not None:
                axes.plot(max(seconds, 0.01), ranked.score, "o", **_get_style(index, ranked))
        y_label = f"{get_metric_label(ranking[0].entry.results[task][0])}, mean over sizes"
        axes.set(xscale="log", xlabel="CPU seconds for all sizes and folds", ylabel=y_label)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_locator(NullLocator())
        _draw_legend(axes, len(axes.lines))
        return encode_image_uri(figure)


def sum_cpu_seconds(results: Sequence[Result]) -> float | None:
    times = [result.cpu_seconds for result in results if result.cpu_seconds is not None]
    return sum(times) if times else None


def _add_axes(figure: Figure) -> Axes:
    """Use fixed margins, with room for the legend. Automatic layout would double the time per chart."""
    figure.set_layout_engine(None)
    return figure.add_axes((0.13, 0.33, 0.84, 0.65))


def _get_style(index: int, ranked: RankedEntry) -> dict[str, Any]:
    if index < _MAX_LEGEND_ENTRIES:
        z_order = 3 + _MAX_LEGEND_ENTRIES - index
        return {"color": COLOURS[index], "zorder": z_order, "label": f"{ranked.entry.name:.28}"}
    return {"color": _GREY, "linewidth": 0.8, "label": "others"}


def _draw_reference_line(axes: Axes, sizes: Sequence[int], values: Sequence[float], name: str) -> None:
    axes.plot(sizes, values, "_--", color="black", linewidth=0.8)
    axes.annotate(name, (sizes[-1], values[-1]), (0, -9), textcoords="offset points", ha="right", size=8)


def _draw_legend(axes: Axes, line_count: int) -> None:
    """Label the first `line_count` lines. The grey lines, which come last, share one entry."""
    lines = axes.lines[:line_count]
    lines = lines[: 1 + sum(line.get_color() != _GREY for line in lines)]
    labels = [str(line.get_label()) for line in lines]
    axes.figure.legend(lines, labels, loc="upper center", bbox_to_anchor=(0.5, 0.22), ncols=2, fontsize=8.5)

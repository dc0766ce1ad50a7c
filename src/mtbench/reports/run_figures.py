"""The figures of a run: learning curves, and a map and dendrogram of the labels."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Bbox
from numpy.typing import NDArray
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform

from mtbench.evaluation.distances import Distances, compute_map_coordinates
from mtbench.evaluation.learning_curve import CurvePoint
from mtbench.evaluation.ranking import get_chance_score
from mtbench.reports.figures import COLOURS, create_figure, encode_image_uri
from mtbench.reports.formatting import format_size, get_metric_label

_MAX_LABEL_LENGTH = 28
_MISSING_GLYPH = "Glyph .* missing from"


class RenderedFigure(NamedTuple):
    """A figure as an SVG data URI, and as PDF unless Matplotlib's fonts lack one of its characters."""

    uri: str
    pdf: bytes | None


def draw_learning_curve(points: Sequence[CurvePoint]) -> RenderedFigure:
    """Draw the score against the training sentences, with a line per method. `points` have one size."""
    with _create_axes(4.6, 3.7) as axes:
        methods = list(dict.fromkeys(point.method for point in points))
        for method in methods:
            curve = [point for point in points if point.method == method]
            counts = [point.train_sentences for point in curve]
            (line,) = axes.plot(counts, [point.score for point in curve], "o-", ms=3.5)
            lows, highs = zip(*(point.auroc_ci or point.ci for point in curve), strict=True)
            axes.fill_between(counts, lows, highs, color=line.get_color(), alpha=0.13, lw=0)
        axes.axhline(get_chance_score(points[0]), color="black", linestyle="--", linewidth=0.8)
        y_label = f"{get_metric_label(points[0])}, {format_size(points[0].size)} per document"
        axes.set(xscale="log", xlabel="Training sentences per engine", ylabel=y_label)
        ticks = sorted({point.train_share: point.train_sentences for point in points}.values())
        axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
        labels = [*map(_truncate_label, methods), "chance level"]
        axes.figure.legend(axes.lines, labels, loc="outside lower center", ncols=2, fontsize=8.5)
        return _render_figure(axes)


def draw_map(distances: Distances) -> RenderedFigure:
    """Draw the labels in two dimensions, at approximately their `distances`."""
    coordinates = compute_map_coordinates(distances.matrix)
    with _create_axes(4.6, 4.2) as axes:
        axes.scatter(coordinates[:, 0], coordinates[:, 1], s=22)
        axes.margins(0.2)
        axes.set_aspect("equal", adjustable="datalim")
        axes.set(xlabel=f"Dimension 1 ({distances.measure})", ylabel="Dimension 2")
        _annotate_points(axes, coordinates, distances.labels)
        return _render_figure(axes)


def draw_dendrogram(distances: Distances) -> RenderedFigure:
    """Draw the average-linkage clustering of the labels."""
    with _create_axes(4.6, max(2.4, 0.9 + 0.24 * len(distances.labels))) as axes:
        dendrogram(
            linkage(squareform(distances.matrix, checks=False), "average"),
            labels=list(map(_truncate_label, distances.labels)),
            orientation="right",
            leaf_font_size=9,
            leaf_rotation=0,
            link_color_func=lambda _: COLOURS[0],
            ax=axes,
        )
        axes.set_xlabel(distances.measure)
        return _render_figure(axes)


def _annotate_points(axes: Axes, coordinates: NDArray[Any], labels: Sequence[str]) -> None:
    """Label each point at the nearest offset where the label overlaps no point and no earlier label."""
    assert isinstance(axes.figure, Figure)
    axes.figure.draw_without_rendering()  # Fixes the limits and the layout, on which extents depend.
    pixels = axes.transData.transform(coordinates)
    occupied = [Bbox.from_bounds(x - 4, y - 4, 8, 8) for x, y in pixels]
    for point, label in zip(coordinates, labels, strict=True):
        text = axes.annotate(_truncate_label(label), point, (0, 0), textcoords="offset points", size=8)
        text.set_in_layout(False)
        for y_offset, x_offset in product((0, 9, -9, 18, -18, 27, -27, 36, -36), (5, -5)):
            text.set(position=(x_offset, y_offset), ha="left" if x_offset > 0 else "right", va="center")
            extent = text.get_window_extent()
            if not extent.count_overlaps(occupied) and axes.bbox.x0 < extent.x0 < extent.x1 < axes.bbox.x1:
                break
        occupied.append(extent)
        if y_offset:
            arrow = {"arrowstyle": "-", "color": "grey", "linewidth": 0.5, "shrinkA": 0}
            axes.annotate("", point, (x_offset, y_offset), textcoords="offset points", arrowprops=arrow)


@contextmanager
def _create_axes(width: float, height: float) -> Iterator[Axes]:
    with create_figure(width, height) as figure, warnings.catch_warnings():
        # The SVG uses the viewer's fonts, so a missing glyph affects only the layout.
        warnings.filterwarnings("ignore", _MISSING_GLYPH)
        yield figure.subplots()


def _render_figure(axes: Axes) -> RenderedFigure:
    figure = axes.figure
    assert isinstance(figure, Figure)
    uri, buffer = encode_image_uri(figure), io.BytesIO()
    figure.set_layout_engine("none")
    # Publishers reject the default Type 3 fonts.
    with matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", _MISSING_GLYPH)
        figure.savefig(buffer, format="pdf", metadata={"CreationDate": None})
    has_all_glyphs = not any(str(warning.message).startswith("Glyph") for warning in caught)
    return RenderedFigure(uri, buffer.getvalue() if has_all_glyphs else None)


def _truncate_label(label: str) -> str:
    return label if len(label) <= _MAX_LABEL_LENGTH else label[: _MAX_LABEL_LENGTH - 1] + "…"

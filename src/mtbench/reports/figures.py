"""Matplotlib figures in a common style, encoded as inline images."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from numpy.typing import NDArray

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777", "#000000")
#: A panel of this width is legible on a phone, and three fit side by side on a desktop.
PANEL_WIDTH_INCHES = 3.6


@contextmanager
def create_figure(width: float, height: float) -> Iterator[Figure]:
    """Yield a figure, sized in inches. Call `encode_image_uri` inside the block, where the style applies."""
    with matplotlib.rc_context(
        {
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "font.size": 9,
            "legend.frameon": False,
            "svg.fonttype": "none",  # The browser's fonts cover more scripts than Matplotlib's.
            "svg.hashsalt": "mtbench",
            "text.parse_math": False,  # A label with dollar signs stays text.
        }
    ):
        yield Figure(figsize=(width, height), layout="constrained")


def encode_image_uri(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


def draw_confusion_matrix(axes: Axes, counts: NDArray[Any], labels: Sequence[str]) -> None:
    """Draw `counts` with a row per true label and each cell as a percentage of its row."""
    proportions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(proportions, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(labels)), labels, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="Predicted", ylabel="True")
    for (row, column), proportion in np.ndenumerate(proportions):
        colour = "white" if proportion > 0.55 else "black"
        axes.text(column, row, f"{100 * proportion:.0f}", ha="center", va="center", color=colour, size=7)

"""The look that all plots share, and their way into a page or a notebook."""

import io
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

INK, MUTED, RULE = "#1d2433", "#5d6778", "#e3e7ee"
MODEL, BASELINE, THIRD = "#2563c9", "#8d96a5", "#d9771c"

_STYLE: dict[str, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": BASELINE,
    "axes.labelcolor": MUTED,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "svg.fonttype": "none",  # the browser sets the text, so that any script shows and can be searched
}
_LEFT, _BOTTOM, _RIGHT, _TOP = 0.62, 0.66, 0.2, 0.62
"""Margins in inches. A layout engine would double the time to draw."""
_one_at_a_time = threading.RLock()


class Plot(Figure):
    """A figure that pyplot does not hold on to, and that a notebook shows by itself."""

    def _repr_svg_(self) -> str:
        drawing, unsigned = io.StringIO(), dict.fromkeys(["Creator", "Date", "Format", "Type"])
        with _styled({"svg.hashsalt": self.get_suptitle()}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
            self.savefig(drawing, format="svg", metadata=unsigned)
        return _trimmed(drawing.getvalue())


@contextmanager
def canvas(
    title: str, across: str = "", up: str = "", size: tuple[float, float] = (3.9, 3.2)
) -> Iterator[tuple[Plot, Axes]]:
    """A figure to draw on. Whatever is drawn with a label gets into the legend."""
    with _styled():
        (width, height), figure = size, Plot(figsize=size)
        figure.subplots_adjust(_LEFT / width, _BOTTOM / height, 1 - _RIGHT / width, 1 - _TOP / height)
        figure.suptitle(title, x=0.06 / width, y=1 - 0.08 / height, ha="left", size=11, weight="bold")
        axes = figure.add_subplot(xlabel=across, ylabel=up)
        axes.tick_params(color=BASELINE, labelcolor=MUTED, labelsize=9, left=False)
        axes.tick_params(axis="y", pad=0)
        axes.grid(axis="y", color=RULE)
        axes.locator_params(nbins=6, steps=[1, 2, 5, 10])
        yield figure, axes
        if any(each.get_legend_handles_labels()[0] for each in figure.axes):
            corner = (0, 1 - 0.28 / height)
            spacing = {"handlelength": 1.3, "handletextpad": 0.5, "columnspacing": 1}
            figure.legend(loc="upper left", bbox_to_anchor=corner, ncols=3, frameon=False, **spacing)


def show_counts(axis: Axis) -> None:
    """Tick an axis at whole numbers, written briefly."""
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=[1] if high > 100 * low else [1, 2, 5], numticks=8))
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter(FuncFormatter(lambda count, _: brief(count)))


def show_shares(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.4g}%"))


def brief(count: float) -> str:
    """870, 12k or 3.4M."""
    rounded = float(f"{count:.3g}")
    for unit, letter in ((1e6, "M"), (1e3, "k")):
        if unit <= rounded < 1000 * unit:
            return f"{rounded / unit:g}{letter}"
    return f"{rounded:g}"


def _trimmed(svg: str) -> str:
    """Without the preamble, the ids that every figure repeats, and digits too small to see."""
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
    return re.sub(r'<path d="[^"]*"', lambda path: re.sub(r"(\.\d\d)\d+|\n", r"\1", path[0]), svg)


@contextmanager
def _styled(*more: dict[str, Any]) -> Iterator[None]:
    """Matplotlib's settings are global, so two threads that each restored them could leave ours behind."""
    with _one_at_a_time, matplotlib.style.context(["default", _STYLE, *more]):
        yield

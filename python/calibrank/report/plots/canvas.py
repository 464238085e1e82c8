"""The house style, and what the plots share."""

from __future__ import annotations

import io
import math
import os
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

import matplotlib.style
from matplotlib.figure import Figure

from calibrank.base.wording import printable
from calibrank.report.document import Plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, PINK, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
GREY, INK = "#7A848C", "#1C2329"
SERIES = [
    (BLUE, "-", "o"),
    (VERMILION, "--", "s"),
    (GREEN, "-.", "^"),
    (PINK, "-", "D"),
    (ORANGE, "--", "v"),
    (SKY, "-.", "P"),
]
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.9, "linestyle": ":", "zorder": 1}
MOST_ROWS = 30

_STYLE = {
    "figure.figsize": (4.3, 3.3),
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.7,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "lines.linewidth": 1.6,
    "lines.markersize": 5,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


# Keyed by process, since a child that is forked while a thread draws would inherit a lock that nobody releases.
_LOCKS: dict[int, threading.RLock] = {}


@contextmanager
def _house_style(**more: Any) -> Iterator[None]:
    """Matplotlib's settings and Python's warning filters are global, so threads take turns with them."""
    turn = _LOCKS.setdefault(os.getpid(), threading.RLock())
    with turn, matplotlib.style.context(["default", {**_STYLE, **more}]), warnings.catch_warnings():
        # The browser draws the text, and has fonts for what matplotlib's lack.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support|constrained_layout")
        yield


def draw(plot: Plot) -> Figure:
    module, function = plot.function.split(".")
    with _house_style():
        figure = Figure()
        getattr(import_module(f"{__package__}.{module}"), function)(figure, *plot.data)
    return figure


def as_svg(plot: Plot, name: str) -> str:
    figure, text = draw(plot), io.StringIO()
    # The salt makes the page repeatable, and keeps the ids of its clip paths apart.
    with _house_style(**{"svg.hashsalt": name}):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    svg = text.getvalue()
    return svg[svg.index("<svg") :]


def label(text: str, most: int = 30) -> str:
    """A user's text as a label: one short line, and never mathematics. Long names often differ only at the end."""
    text, end = printable(text), most // 3
    return (text if len(text) <= most else f"{text[: most - end - 1]}…{text[-end:]}").replace("$", r"\$")


def legend(axes: Axes, entries: Sequence[tuple[Any, str]], **options: Any) -> None:
    """A legend of (artist, label) pairs. Given this way, a label that starts with an underscore is not dropped."""
    if entries:
        axes.legend([artist for artist, _ in entries], [text for _, text in entries], **options)


def legend_above(figure: Figure, entries: Sequence[tuple[Any, str]], columns: int = 3) -> None:
    figure.legend(
        [artist for artist, _ in entries],
        [text for _, text in entries],
        loc="outside upper right",
        ncols=columns,
        handletextpad=0.3,
        columnspacing=1.2,
    )


def row_axes(figure: Figure, labels: Sequence[str], total: int | None = None, row_height: float = 0.26) -> Axes:
    """Axes with a labelled row for each item, from the top down, in a figure just tall enough."""
    figure.set_figheight(max(0.9 + row_height * len(labels), 1.5))
    axes = figure.subplots()
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y", color="#E4E8EB", linewidth=0.6)
    axes.set_axisbelow(True)
    if total is not None and total > len(labels):
        axes.set_title(f"First {len(labels)} of {total:,}", loc="right", fontsize=8, color=GREY)
    return axes


def point_with_interval(axes: Axes, row: float, value: float, interval: Any, color: str, marker: str = "o") -> Any:
    if not math.isnan(interval.low):
        axes.plot([interval.low, interval.high], [row, row], color=color, linewidth=1.3, solid_capstyle="butt")
    return axes.plot([value], [row], marker, color=color, clip_on=False, zorder=3)[0]

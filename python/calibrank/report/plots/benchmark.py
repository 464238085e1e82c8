"""Figures of a benchmark. Curves show the first six scores."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from calibrank.report.plots.canvas import (
    BLUE,
    GREY,
    GUIDE,
    MOST_ROWS,
    SERIES,
    label,
    legend_above,
    point_with_interval,
    row_axes,
)

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from numpy.typing import NDArray

    from calibrank.analyses.benchmark.result import Benchmark


def leaderboard(figure: Figure, result: Benchmark, title: str) -> None:
    scores, estimates = result.scores[:MOST_ROWS], result.estimates()[result.metric]
    axes = row_axes(figure, [label(score) for score in scores], len(result.scores))
    for row, score in enumerate(scores):
        is_behind = bool(result.contenders) and score not in result.contenders
        point = point_with_interval(axes, row, estimates[score].value, estimates[score], GREY if is_behind else BLUE)
        if is_behind:
            point.set_markerfacecolor("white")
    axes.set_xlabel(title)


def _draw(
    figure: Figure, result: Benchmark, x: NDArray[Any], curves: Mapping[str, NDArray[np.float64]], **style: Any
) -> Axes:
    axes, entries = figure.subplots(), []
    for score, (color, line, _) in zip(result.scores, SERIES, strict=False):
        entries.append(
            (axes.plot(x, curves[score], color=color, linestyle=line, clip_on=False, **style)[0], label(score, 20))
        )
    axes.set_ylim(0, 1)
    legend_above(figure, entries)
    return axes


def roc(figure: Figure, result: Benchmark) -> None:
    axes = _draw(figure, result, result.curves.grid, result.curves.roc)
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(xlabel="False positive rate", ylabel="True positive rate", xlim=(0, 1))


def precision_recall(figure: Figure, result: Benchmark) -> None:
    # Steps, since precision does not change linearly between thresholds.
    axes = _draw(figure, result, result.curves.grid, result.curves.precision, drawstyle="steps-pre")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1))


def top_k(figure: Figure, result: Benchmark, is_grouped: bool) -> None:
    axes = _draw(figure, result, result.curves.k, result.curves.top)
    axes.set(xlabel="k", ylabel="Hit at k" if is_grouped else "Recall at k", xlim=(1, max(result.curves.k[-1], 2)))
    if is_grouped:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    else:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))

"""The local likelihood ratio of a score, against the levels of evidence."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.ticker import FuncFormatter, NullLocator

from calibrank.report.plots.canvas import BLUE, GREY, GUIDE, INK, VERMILION, label, legend_above

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from calibrank.analyses.evidence.result import EvidenceThresholds


def ratios(figure: Figure, result: EvidenceThresholds) -> None:
    figure.set_size_inches(4.6, 4.2)
    axes, curve = figure.subplots(), result.curve
    reach = 3 * result.levels[0].likelihood_ratio
    ratio, low, high = (np.clip(values, 1 / reach, reach) for values in (curve.ratio, curve.low, curve.high))
    band = axes.fill_between(curve.score, low, high, color=GREY, alpha=0.25, linewidth=0)
    entries = [(axes.plot(curve.score, ratio, color=INK, marker="." if len(ratio) < 30 else "")[0], "Local ratio")]
    marks = {}
    for level in result.levels:
        axes.axhline(level.likelihood_ratio, **GUIDE)
        if not math.isnan(level.threshold):
            color = VERMILION if level.evidence == "pathogenic" else BLUE
            axes.vlines(level.threshold, 1 / reach, level.likelihood_ratio, color=color, linewidth=0.8)
            marks[level.evidence] = axes.plot([level.threshold], [level.likelihood_ratio], "o", color=color)[0]
    axes.set(yscale="log", ylim=(1 / reach, reach), xlabel=label(result.score, 60), ylabel="Local likelihood ratio")
    axes.yaxis.set(major_formatter=FuncFormatter(lambda value, _: f"{value:g}"), minor_locator=NullLocator())
    points = axes.secondary_yaxis("right")
    signs = {"pathogenic": "+", "benign": "\N{MINUS SIGN}", "indeterminate": ""}
    names = [f"{signs[level.evidence]}{level.points}" for level in result.levels]
    points.set_yticks([level.likelihood_ratio for level in result.levels], names)
    points.yaxis.set_minor_locator(NullLocator())
    points.set_ylabel("Points")
    thresholds = [(mark, f"{side.capitalize()} threshold") for side, mark in marks.items()]
    legend_above(figure, [*entries, (band, "One-sided 95% bounds"), *thresholds], columns=2)

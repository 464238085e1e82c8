"""Figures of coherence, pathways, expectations and human relevance."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from calibrank.metrics.intervals import NO_INTERVAL
from calibrank.report.plots.canvas import (
    BLUE,
    GREY,
    INK,
    MOST_ROWS,
    ORANGE,
    VERMILION,
    label,
    legend_above,
    point_with_interval,
    row_axes,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from calibrank.analyses.mechanism.coherence_report import InterventionOutcome
    from calibrank.analyses.mechanism.expectations import Expectation
    from calibrank.analyses.mechanism.hrti import HRTIResult
    from calibrank.analyses.mechanism.pathways import PathwayShare
    from calibrank.base.results import Interval

_OUTCOMES = {
    "correct": (BLUE, "As expected"),
    "pass": (BLUE, "As expected"),
    "wrong": (VERMILION, "Not as expected"),
    "fail": (VERMILION, "Not as expected"),
    "unresponsive": (ORANGE, "No response"),
    "inconclusive": (ORANGE, "Weak evidence"),
    "untestable": (GREY, "Not tested"),
}


def _directions(axes: Axes, origin: float, rows: Sequence[tuple[float, Interval, float, str]]) -> None:
    """A stem from `origin` to each value, ending in a marker that points in the expected direction."""
    seen = {}
    for row, (value, interval, expected, outcome) in enumerate(rows):
        color, name = _OUTCOMES[outcome]
        axes.plot([origin, value], [row, row], color=color, linewidth=4, alpha=0.25, solid_capstyle="butt")
        point_with_interval(
            axes, row, value, interval, color, ">" if expected > 0 else "<" if expected < 0 else "o"
        ).set_markersize(6.5)
        seen[name] = Line2D([], [], color=color, marker="s", linestyle="")
    axes.axvline(origin, color=INK, linewidth=0.7)
    legend_above(axes.get_figure(root=True), [(patch, name) for name, patch in seen.items()])  # type: ignore[arg-type]


def effects(figure: Figure, outcomes: Sequence[InterventionOutcome]) -> None:
    shown = outcomes[:MOST_ROWS]
    axes = row_axes(figure, [label(outcome.intervention) for outcome in shown], len(outcomes))
    _directions(
        axes,
        0,
        [
            (o.mean_change, o.mean_change_interval, o.expected_direction, "inconclusive" if o.is_unclear else o.status)
            for o in shown
        ],
    )
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set_xlabel("Mean change in predicted risk")


def expectations(figure: Figure, results: Sequence[Expectation]) -> None:
    shown = results[:MOST_ROWS]
    axes = row_axes(figure, [f"{label(e.group)}\n{label(e.feature)}" for e in shown], len(results), 0.33)
    axes.tick_params(axis="y", labelsize=7.5)
    _directions(axes, 0.5, [(e.auc, NO_INTERVAL, e.expected_direction, e.verdict) for e in shown])
    axes.set(xlim=(0, 1), xlabel="AUC against the control group")


def shares(figure: Figure, pathways: Sequence[PathwayShare]) -> None:
    shown = pathways[:MOST_ROWS]
    axes = row_axes(figure, [label(share.pathway) for share in shown], len(pathways))
    colors = [GREY if share.pathway == "unmapped" else BLUE for share in shown]
    bars = axes.barh(range(len(shown)), [share.share_of_total for share in shown], 0.65, color=colors)
    axes.bar_label(bars, fmt="{:.0%}", padding=3, fontsize=8)
    axes.grid(False)
    axes.margins(x=0.12)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_xlabel("Share of the total importance")


def hrti(figure: Figure, groups: Mapping[str, HRTIResult]) -> None:
    shown = list(groups.items())[:MOST_ROWS]
    axes, entries = row_axes(figure, [label(name) for name, _ in shown], len(groups), 0.32), []
    figure.set_figheight(figure.get_figheight() + 0.3)
    left = np.zeros(len(shown))
    for count, color, name in [
        ("n_conserved_human", BLUE, "Conserved, active in humans"),
        ("n_rodent_specific", VERMILION, "Rodent-specific, active"),
        ("n_conserved_inactive_in_human", ORANGE, "Conserved, active in rodents only"),
        ("n_unscored", GREY, "Unscored"),
    ]:
        widths = [getattr(result, count) for _, result in shown]
        entries.append((axes.barh(range(len(shown)), widths, 0.65, left, color=color, edgecolor="white"), name))
        left = left + widths
    axes.grid(False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("Key events")
    legend_above(figure, entries, 2)

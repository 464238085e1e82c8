"""Figures of a gene ranking."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from calibrank.report.plots.canvas import (
    BLUE,
    GREY,
    GUIDE,
    INK,
    MOST_ROWS,
    VERMILION,
    label,
    legend_above,
    point_with_interval,
    row_axes,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from calibrank.analyses.ranking.result import ControlSummary, RankingComparison, RankingValidation, Side

_COLORS = {"positive": BLUE, "negative": VERMILION}
_MARKERS = {"positive": "o", "negative": "s"}
_MOST_TICKS = 1000
_PERCENTILE = "Percentile in the ranking (1 is best)"


def _threshold(result: RankingValidation, name: str) -> float:
    """NaN, which draws nothing, for a check that was switched off."""
    return next((check.threshold for check in result.checks if check.name == name), np.nan)


def positions(figure: Figure, result: RankingValidation) -> None:
    panels = figure.subplots(len(result.sides), 1, sharex=True, squeeze=False)[:, 0]
    for axes, (side, summary) in zip(panels, result.sides.items(), strict=True):
        _one_set(axes, side, summary, _threshold(result, f"{side}_median"))
    panels[-1].set(xlim=(-0.005, 1.005), xlabel=_PERCENTILE)


def _one_set(axes: Axes, side: Side, summary: ControlSummary, threshold: float) -> None:
    percentiles, color = summary.genes.percentiles(), _COLORS[side]
    counts, edges = np.histogram(percentiles, 20, (0, 1))
    top = max(int(counts.max()), 1)
    axes.stairs(counts, edges, fill=True, color=color, alpha=0.3, linewidth=0)
    ticks = percentiles[:: -(-len(percentiles) // _MOST_TICKS) or 1]
    few = len(ticks) < 150
    axes.vlines(ticks, -0.2 * top, -0.05 * top, color=color, linewidth=0.9 if few else 0.4, alpha=1 if few else 0.6)
    axes.axvline(threshold, color=INK, linewidth=0.9, linestyle="--")
    point_with_interval(axes, 1.15 * top, summary.median_percentile, summary.median_interval, color, "D")
    axes.set(ylim=(-0.24 * top, 1.28 * top), yticks=[0, top], ylabel="Genes")
    axes.spines["left"].set_bounds(0, top)
    axes.set_title(f"{side.capitalize()} controls (n = {summary.n_found:,})", loc="left", fontsize=9)


def recall(figure: Figure, result: RankingValidation) -> None:
    axes, n, entries = figure.subplots(), max(result.n_ranked, 1), []
    cutoffs = np.unique(np.rint(np.linspace(0, 1, 400) ** 1.5 * n).astype(np.int64))
    for side, summary in result.sides.items():
        found = summary.genes.hits(cutoffs.tolist()) / summary.n_listed
        line = axes.plot(cutoffs / n, found, "-" if side == "positive" else "--", color=_COLORS[side], clip_on=False)[0]
        entries.append((line, f"{side.capitalize()} controls"))
    entries.append((axes.plot([0, 1], [0, 1], **GUIDE)[0], "Chance"))
    top = result.provenance.parameters["recall_k"]
    share = float(top[:-1]) / 100 if top.endswith("%") else min(int(top) / n, 1)
    threshold = _threshold(result, "positive_recall")
    mark = axes.plot([share], [threshold], "x", color=INK, markersize=7, markeredgewidth=1.5)[0]
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Top of the list", ylabel="Controls recovered")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    legend_above(figure, entries + [(mark, f"Threshold at the top {top}")] * (threshold >= 0), 2)


def sources(figure: Figure, result: RankingValidation) -> None:
    rows = [(side, name, source) for side, summary in result.sides.items() for name, source in summary.sources.items()]
    axes, entries = row_axes(figure, [label(name) for _, name, _ in rows[:MOST_ROWS]], len(rows), 0.32), {}
    for row, (side, _, source) in enumerate(rows[:MOST_ROWS]):
        median, interval = source.median_percentile, source.median_interval
        entries[side] = point_with_interval(axes, row, median, interval, _COLORS[side], _MARKERS[side])
        axes.vlines(
            _threshold(result, f"{side}_median"), row - 0.5, row + 0.5, color=INK, linewidth=0.9, linestyle="--"
        )
    axes.set(xlim=(0, 1), xlabel="Median percentile (dashed: threshold)")
    legend_above(figure, [(point, side.capitalize()) for side, point in entries.items()])


def layers(figure: Figure, result: RankingValidation) -> None:
    shown = list((result.layers or {}).items())[:MOST_ROWS]
    axes, rows = row_axes(figure, [label(name) for name, _ in shown], len(result.layers or {}), 0.3), range(len(shown))
    alone = axes.plot(
        [layer.alone.median_percentile for _, layer in shown], rows, "o", color=BLUE, markerfacecolor="white"
    )
    without = axes.plot([layer.without.median_percentile for _, layer in shown], rows, "o", color=BLUE)
    whole = axes.axvline(result.sides["positive"].median_percentile, color=GREY, linewidth=1)
    limit = _threshold(result, "positive_median")
    threshold = axes.axvline(limit, color=INK, linewidth=0.9, linestyle="--")
    axes.set(xlim=(0, 1.02), xlabel="Median percentile of the positive controls")
    entries = [(alone[0], "Alone"), (without[0], "Left out"), (whole, "Full score")]
    legend_above(figure, entries + [(threshold, "Threshold")] * (limit >= 0), 4)


def sensitivity(figure: Figure, result: RankingValidation) -> None:
    names, entries = list(result.layers or {})[:MOST_ROWS], {}
    axes = row_axes(figure, [label(name) for name in names], len(result.layers or {}), 0.3)
    for move in result.sensitivity or []:
        if move.layer in names:
            color, marker = (BLUE, "^") if move.change > 0 else (VERMILION, "v")
            face = color if abs(move.change) > 0.07 else "white"
            row = names.index(move.layer) - np.sign(move.change) * 0.12
            entries[move.change] = axes.plot(
                move.top_overlap, row, marker, color=color, markerfacecolor=face, clip_on=False
            )[0]
    size, least = min(100, result.n_ranked) or 1, min(move.top_overlap for move in result.sensitivity or [])
    axes.set(xlim=(min(least // 10 * 10, 0.8 * size), size), xlabel=f"Genes of the top {size} that stay in it")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    legend_above(
        figure, [(point, f"{change:+.2f}".replace("-", "\N{MINUS SIGN}")) for change, point in entries.items()], 4
    )


def matched_null(figure: Figure, side: Side, summary: ControlSummary) -> None:
    if summary.matched_null is None:
        return
    figure.set_figheight(2.5)
    axes = figure.subplots()
    null = axes.stairs(
        *np.histogram(summary.matched_null.medians, 50, (0, 1)), fill=True, color=GREY, alpha=0.6, linewidth=0
    )
    observed = axes.axvline(summary.median_percentile, color=_COLORS[side])
    axes.set(xlim=(0, 1), xlabel="Median percentile", ylabel="Random sets")
    legend_above(figure, [(null, "Matched random sets"), (observed, f"{side.capitalize()} controls")])


def scores(figure: Figure, result: RankingComparison) -> None:
    shown, entries = list(result.rankings)[:MOST_ROWS], {}
    axes = row_axes(figure, [label(name) for name in shown], len(result.rankings), 0.4)
    for side, aucs in result.shared_auc.items():
        shift = 0 if len(result.shared_auc) == 1 else -0.15 if side == "positive" else 0.15
        for row, auc in enumerate(map(aucs.__getitem__, shown)):
            entries[side] = point_with_interval(axes, row + shift, auc.value, auc, _COLORS[side], _MARKERS[side])
    axes.axvline(0.5, **GUIDE)
    axes.set(xlim=(0, 1), xlabel="AUC against the other shared genes")
    legend_above(figure, [(point, f"{side.capitalize()} controls") for side, point in entries.items()])

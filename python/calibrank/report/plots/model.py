"""Figures of risk models. Curves show the first six."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.ticker import EngFormatter, MaxNLocator

from calibrank.base import wording
from calibrank.report.plots.canvas import (
    BLUE,
    GREY,
    GUIDE,
    INK,
    MOST_ROWS,
    SERIES,
    label,
    legend,
    point_with_interval,
    row_axes,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from calibrank.analyses.model.result import ModelSummary

_UNIT_SQUARE: dict[str, Any] = {"xlim": (0, 1), "ylim": (0, 1)}
_MOST_BINS = 200


def _series(models: Mapping[str, ModelSummary]) -> Iterator[tuple[str, ModelSummary, dict[str, Any], str]]:
    for (name, model), (color, line, marker) in zip(models.items(), SERIES, strict=False):
        yield label(name, 22), model, {"color": color, "linestyle": line}, marker


def roc(figure: Figure, models: Mapping[str, ModelSummary]) -> None:
    axes, entries = figure.subplots(), []
    for name, model, style, _ in _series(models):
        line = axes.plot(model.curves.false_positive_rate, model.curves.recall, clip_on=False, **style)[0]
        entries.append((line, f"{name} (AUC {wording.number(model.roc_auc)})"))
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(xlabel="False positive rate", ylabel="True positive rate", **_UNIT_SQUARE)
    legend(axes, entries, loc="lower right")


def precision_recall(figure: Figure, models: Mapping[str, ModelSummary]) -> None:
    axes, entries = figure.subplots(), []
    for name, model, style, _ in _series(models):
        # Steps, since precision does not change linearly between thresholds.
        precision = np.r_[model.curves.precision[1:2], model.curves.precision[1:]]
        line = axes.plot(model.curves.recall, precision, drawstyle="steps-pre", clip_on=False, **style)[0]
        entries.append((line, f"{name} (AP {wording.number(model.average_precision)})"))
    axes.axhline(next(iter(models.values())).event_rate, **GUIDE)
    axes.set(xlabel="Recall", ylabel="Precision", **_UNIT_SQUARE)
    legend(
        axes,
        entries,
        loc="lower left" if max(model.average_precision for model in models.values()) > 0.45 else "upper right",
    )


def reliability(figure: Figure, models: Mapping[str, ModelSummary]) -> None:
    figure.set_figheight(3.8)
    (axes, below), entries = figure.subplots(2, 1, sharex=True, height_ratios=[4, 1]), []
    reach = 0.0
    for name, model, style, marker in _series(models):
        bins = [b for b in model.bins if b.n]
        bins = bins[:: -(-len(bins) // _MOST_BINS)]
        risks, rates = [b.mean_predicted_risk for b in bins], [b.observed_event_rate for b in bins]
        lows, highs = [b.observed_interval.low for b in bins], [b.observed_interval.high for b in bins]
        axes.vlines(risks, lows, highs, color=style["color"], linewidth=0.9, alpha=0.6)
        line = axes.plot(risks, rates, marker=marker, markersize=4, linewidth=1.2, clip_on=False, **style)[0]
        entries.append((line, f"{name} (ECE {wording.number(model.expected_calibration_error)})"))
        steps = model.bins[:: -(-len(model.bins) // _MOST_BINS)]
        edges = [*(b.bin_low for b in steps), model.bins[-1].bin_high]
        below.stairs([b.n for b in steps], edges, fill=len(models) == 1, alpha=0.45 if len(models) == 1 else 1, **style)
        reach = max(reach, *risks, *rates)
    axes.plot([0, 1], [0, 1], **GUIDE)
    # For a rare outcome, the unit square would be mostly empty.
    limit = 1 if reach > 0.4 or not reach else 1.25 * reach
    axes.set(ylabel="Observed event rate", xlim=(0, limit), ylim=(0, limit))
    below.set(xlabel="Predicted risk", ylabel="Rows")
    below.yaxis.set(major_locator=MaxNLocator(2, integer=True), major_formatter=EngFormatter(sep=""))
    legend(axes, entries, loc="best")


def decision_curve(figure: Figure, models: Mapping[str, ModelSummary]) -> None:
    figure.set_figheight(3.8)
    axes, entries, first = figure.subplots(), [], next(iter(models.values()))
    thresholds = [point.threshold for point in first.net_benefit]
    for name, model, style, _ in _series(models):
        entries.append((axes.plot(thresholds, [point.model for point in model.net_benefit], **style)[0], name))
    everyone = axes.plot(thresholds, [point.treat_all for point in first.net_benefit], color=GREY, linewidth=1.1)[0]
    no_one = axes.axhline(0, color=INK, linewidth=0.9, linestyle=":")
    best = first.event_rate or 1
    axes.set(xlim=(0, 1), ylim=(-0.12 * best, 1.06 * best), xlabel="Risk threshold", ylabel="Net benefit")
    legend(axes, [*entries, (everyone, "Act on everyone"), (no_one, "Act on no one")], loc="upper right")


def aucs(figure: Figure, models: Mapping[str, ModelSummary]) -> None:
    shown = list(models.items())[:MOST_ROWS]
    axes = row_axes(figure, [label(name) for name, _ in shown], len(models))
    for row, (_, model) in enumerate(shown):
        point_with_interval(axes, row, model.roc_auc, model.roc_auc_interval, BLUE)
    axes.axvline(0.5, **GUIDE)
    axes.set(xlim=(max(min(axes.get_xlim()[0], 0.45), 0), 1), xlabel="AUC")

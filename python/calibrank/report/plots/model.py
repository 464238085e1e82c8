"""Figures of risk models. Curves show the first six."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.base import wording
from calibrank.base.results import Interval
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
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from calibrank.analyses.model.result import Bin, ModelSummary

_UNIT_SQUARE: dict[str, Any] = {"xlim": (0, 1), "ylim": (0, 1)}
_MOST_BINS = 200
_MOST_MARKS = 20

Row = tuple[str, float, Interval]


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
        precision = model.curves.precision.copy()
        precision[0] = precision[:2][-1]
        line = axes.plot(model.curves.recall, precision, drawstyle="steps-pre", clip_on=False, **style)[0]
        entries.append((line, f"{name} (AP {wording.number(model.average_precision)})"))
    axes.axhline(next(iter(models.values())).event_rate, **GUIDE)
    # For a rare outcome, precision may never come near 1.
    top = 1.5 * np.nanmax([0, *(value for _, model, _, _ in _series(models) for value in model.curves.precision)])
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, top if 0 < top < 0.6 else 1))
    legend(
        axes,
        entries,
        loc="lower left" if max(model.average_precision for model in models.values()) > 0.45 else "upper right",
    )


def reliability(figure: Figure, models: Mapping[str, ModelSummary]) -> None:
    figure.set_figheight(3.8)
    (axes, below), entries = figure.subplots(2, 1, sharex=True, height_ratios=[4, 1]), []
    right = top = 0.0
    for name, model, style, marker in _series(models):
        smooth, bins = model.smooth_curve, [b for b in model.drawing.bins if b.n]
        points = bins[:: len(bins) // _MOST_BINS + 1]
        risks, rates = [b.mean_predicted_risk for b in points], [b.observed_event_rate for b in points]
        lows, highs = [b.observed_interval.low for b in points], [b.observed_interval.high for b in points]
        axes.vlines(risks, lows, highs, color=style["color"], linewidth=0.9, alpha=0.6)
        dots = axes.plot(risks, rates, marker, markersize=4, clip_on=False, color=style["color"])[0]
        line = axes.plot(smooth.predicted_risk, smooth.observed_event_rate, **style)[0]
        entries.append(((line, dots), f"{name} (ICI {model.ici:.2g})"))
        if bins:
            _spread(below, model.drawing.bins, fill=len(models) == 1, alpha=0.45 if len(models) == 1 else 1, **style)
        right, top = max([right, *risks, *smooth.predicted_risk]), max([top, *rates, *smooth.observed_event_rate])
    axes.plot([0, 1], [0, 1], **GUIDE)
    # For a rare outcome, the unit square would be mostly empty.
    right, top = (1 if reach > 0.6 or not reach else 1.15 * reach for reach in (right, max(right, top)))
    axes.set(ylabel="Observed event rate", xlim=(0, right), ylim=(0, top))
    below.set(xlabel="Predicted risk", ylabel="Rows", yticks=[])
    legend(axes, entries, loc="best")


def _spread(axes: Axes, bins: Sequence[Bin], **style: Any) -> None:
    """A histogram whose areas are shares of the rows, since bins differ in width."""
    edges, below = np.array([bins[0].bin_low, *(b.bin_high for b in bins)]), np.cumsum([0, *(b.n for b in bins)])
    kept = np.unique(np.linspace(0, len(bins), _MOST_BINS).round().astype(int))
    widths = np.diff(edges[kept])
    # A bin of tied risks may have no width.
    axes.stairs(np.diff(below[kept]) / below[-1] / np.where(widths > 0, widths, np.inf), edges[kept], **style)


def decision_curve(figure: Figure, models: Mapping[str, ModelSummary]) -> None:
    axes, entries, first = figure.subplots(), [], next(iter(models.values()))
    named = [point.threshold for point in first.at_thresholds]
    right = min(max([*(model.drawing.highest_risk for model in models.values()), *(1.1 * at for at in named)]), 1)
    for name, model, style, marker in _series(models):
        points = model.drawing.net_benefit
        entries.append((axes.plot([p.threshold for p in points], [p.model for p in points], **style)[0], name))
        if 0 < len(named) <= _MOST_MARKS:
            axes.plot(named, [point.net_benefit for point in model.at_thresholds], marker, color=style["color"])
    points = sorted([*first.drawing.net_benefit, *first.net_benefit], key=lambda point: point.threshold)
    thresholds, benefits = [0, *(p.threshold for p in points)], [first.event_rate, *(p.treat_all for p in points)]
    everyone = axes.plot(thresholds, benefits, color=GREY, linewidth=1.1)[0]
    no_one = axes.axhline(0, color=INK, linewidth=0.9, linestyle=":")
    best = first.event_rate or 1
    marked = [point.net_benefit for model in models.values() for point in model.at_thresholds[:_MOST_MARKS]]
    bottom = min([-0.12 * best, *(1.1 * benefit for benefit in marked if len(named) <= _MOST_MARKS)])
    axes.set(xlim=(0, right), ylim=(bottom, 1.06 * best), xlabel="Risk threshold", ylabel="Net benefit")
    legend(axes, [*entries, (everyone, "Act on everyone"), (no_one, "Act on no one")], loc="upper right")


def aucs(figure: Figure, rows: Sequence[Row], whole: Row | None = None) -> None:
    axes = _forest(figure, rows, whole, (0, 1))
    axes.axvline(0.5, **GUIDE)
    axes.set(xlim=(max(min(axes.get_xlim()[0], 0.45), 0), 1), xlabel="AUC")


def ratios(figure: Figure, rows: Sequence[Row], whole: Row) -> None:
    axes = _forest(figure, rows, whole, (1 / 32, 32))
    axes.axvline(1, **GUIDE)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    low, high = axes.get_xlim()
    axes.set(xlim=(min(low, 0.48), max(high, 2.1)), xlabel="Observed / expected")


def slopes(figure: Figure, rows: Sequence[Row], whole: Row) -> None:
    axes = _forest(figure, rows, whole, (-2, 4))
    axes.axvline(1, **GUIDE)
    axes.set_xlabel("Calibration slope")


def _forest(figure: Figure, rows: Sequence[Row], whole: Row | None, limits: tuple[float, float]) -> Axes:
    """Cut off at the limits, so that one tiny subgroup does not squeeze the others. An arrow marks a value beyond."""
    last = [whole] if whole else []
    shown = [*rows[:MOST_ROWS], *last]
    axes = row_axes(figure, [label(name) for name, _, _ in shown], len(rows) + len(last))
    for at, row in enumerate(shown):
        (_, value, interval), (color, marker) = row, (INK, "D") if row is whole else (BLUE, "o")
        drawn, low, high = np.clip([value, interval.low, interval.high], *limits).tolist()
        marker = "<" if value < drawn else ">" if value > drawn else marker
        point_with_interval(axes, at, drawn, Interval(low, high), color, marker)
    return axes

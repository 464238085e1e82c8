"""The bins and curves of one model, each without small cells."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from calibrank.analyses.model.result import Bin, Curves, SmoothCurve
from calibrank.analyses.model.small_cells import merged, thinned
from calibrank.metrics.bins import Bins, rounded_to_type
from calibrank.metrics.intervals import ratio
from calibrank.metrics.risk_ranges import Ranges
from calibrank.metrics.shares import share_interval
from calibrank.metrics.threshold_accuracy import NetBenefit, net_benefits

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Cohort
    from calibrank.data.sample import Sample
    from calibrank.metrics.smooth_calibration import SmoothCalibration

_CURVE_STEPS = 400
# With fewer rows, the smooth curve comes close to passing through single outcomes.
_ROWS_FOR_SMOOTH_CURVE = 50
_PERCENTS = np.arange(1, 100) / 100


def bin_edges(bins: Bins, sample: Sample, cohort: Cohort) -> NDArray[np.float64]:
    """Where bins outnumber rows, each run of empty ones is one bin, which leaves the ECE as it is."""
    plenty = max(2 * len(cohort), 100)
    if bins.count <= plenty:
        return bins.edges(sample)
    # That many quantiles already part every two distinct risks.
    edges = (Bins(plenty, "quantile") if bins.by_quantile and not cohort.weighted else bins).edges(sample)
    above = edges.searchsorted(cohort.risks(0, len(cohort)), "right").clip(1, len(edges) - 1)
    kept: NDArray[np.intp] = np.unique(np.concatenate([[0, len(edges) - 1], above - 1, above]))
    return edges[kept]


def binned(cohort: Cohort, edges: NDArray[np.float64]) -> Ranges:
    return Ranges(cohort, [0, *cohort.rows_below(edges[1:-1]), len(cohort)])


def shown_bins(bins: Ranges, edges: Sequence[float], confidence: float) -> list[Bin]:
    kept = merged(bins.cuts)
    if len(kept) < 2:
        return []
    if len(kept) < len(edges):
        bins, edges = Ranges(bins.cohort, [bins.cuts[at] for at in kept]), [edges[at] for at in kept]
    sums = zip(bins.cells(), bins.sums.risk.tolist(), bins.weight.tolist(), strict=True)
    return [
        Bin(
            edges[at],
            edges[at + 1],
            bins.cuts[at + 1] - bins.cuts[at],
            ratio(risk, weight),
            ratio(events.weight, weight),
            share_interval(events, non_events, bins.rate_effect(at, confidence), confidence),
        )
        for at, ((non_events, events), risk, weight) in enumerate(sums)
    ]


def _even_cuts(cohort: Cohort, parts: int, *, balanced: bool = False) -> list[int]:
    cuts = cohort.even_cuts(parts, balanced)
    return [cuts[at] for at in thinned(cuts, len(cohort))]


def tenths(cohort: Cohort, confidence: float) -> list[Bin]:
    """Bins of equal weight. An edge lies halfway between two bins' mean risks, so that it is no row's own risk."""
    ranges = Ranges(cohort, _even_cuts(cohort, 10))
    means = ranges.sums.risk / ranges.weight
    return shown_bins(ranges, [0.0, *((means[1:] + means[:-1]) / 2).tolist(), 1.0], confidence)


def curves(cohort: Cohort) -> Curves:
    sums = cohort.sums(_even_cuts(cohort, _CURVE_STEPS, balanced=True))
    hits, false_alarms = np.zeros((2, len(sums.events) + 1))
    sums.events[::-1].cumsum(out=hits[1:])
    sums.non_events[::-1].cumsum(out=false_alarms[1:])
    with np.errstate(invalid="ignore"):
        return Curves(false_alarms / false_alarms[-1], hits / hits[-1], hits / (hits + false_alarms))


def usual_risks(cohort: Cohort, rarer_rows: int) -> NDArray[np.float64]:
    """The mean risks of even parts of the rows. The fewer the events, the more rows it takes for the ends of a curve
    to be more than noise, and so the fewer the parts."""
    ranges = Ranges(cohort, _even_cuts(cohort, min(max(rarer_rows // 5, 15), 100)) or [0, len(cohort)])
    return ranges.sums.risk / ranges.weight


def smooth_curve(cohort: Cohort, smooth: SmoothCalibration, risks: NDArray[np.float64]) -> SmoothCurve:
    """Only at the usual risks, since at a risk that one row has to itself the curve would give that row's outcome."""
    if len(cohort) < _ROWS_FOR_SMOOTH_CURVE:
        return SmoothCurve([], [])
    return SmoothCurve(risks.tolist(), np.interp(risks, smooth.risks, smooth.observed).tolist())


def round_limit(risk: float) -> float:
    """The least of 1, 0.5, 0.2, 0.1, 0.05 and so on that is not below the risk."""
    power = 10.0 ** math.floor(math.log10(max(risk, 1e-12)))
    return min(next(step * power for step in (1, 2, 5, 10, 20) if step * power >= risk), 1.0) if risk else 1.0


def net_benefit_grid(cohort: Cohort, float_bits: int, limit: float = 1.0) -> list[NetBenefit]:
    """At each hundredth of the way to `limit` that leaves no small cell."""
    grid = _PERCENTS * limit
    cuts, thresholds = cohort.rows_below(rounded_to_type(grid, float_bits)), grid.tolist()
    kept = thinned(cuts, len(cohort))
    return net_benefits(cohort, [thresholds[at] for at in kept], [cuts[at] for at in kept])

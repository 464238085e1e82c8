"""The smooth calibration curve, and the rows' distances from it: ICI, E50 and E90 (Austin and Steyerberg 2019).

The curve is a loess of outcome on risk: locally quadratic, with tricube weights and R's default span. So that time does
not grow with the rows, it is fitted to the means of about a thousand ranges of risk, and interpolated between vertices.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from calibrank import _core
from calibrank.metrics.risk_ranges import Ranges

if TYPE_CHECKING:
    from numpy.typing import NDArray

_RANGES = 1024
_SPAN, _LEAST_SPAN = 0.75, 0.05
# A fixed span would smooth real faults away however much data showed them, so beyond this it narrows.
_AMPLE_ROWS = 5000
_VERTICES_IN_SPAN, _EVEN_VERTICES = 24, 24


class SmoothCalibration(NamedTuple):
    risks: NDArray[np.float64]
    observed: NDArray[np.float64]
    ici: float
    e50: float
    e90: float


def smooth_calibration(cohort: _core.Cohort, rarer_rows: float) -> SmoothCalibration:
    """`rarer_rows` is the size of the smaller class."""
    ranges = Ranges(cohort, cohort.even_cuts(_RANGES, False))
    weights = ranges.weight
    # Rounding could put the means of two neighbouring ranges out of order.
    risks, rates = np.maximum.accumulate(ranges.sums.risk / weights), ranges.sums.events / weights
    span = max(_SPAN * math.sqrt(_AMPLE_ROWS / max(rarer_rows, _AMPLE_ROWS)), _LEAST_SPAN)
    vertices = risks
    if step := int(len(risks) * span / _VERTICES_IN_SPAN):
        # Evenly spaced ones serve where risks are sparse.
        even = risks[0] + (risks[-1] - risks[0]) / _EVEN_VERTICES * np.arange(1, _EVEN_VERTICES)
        vertices = np.sort(np.concatenate([risks[:-1:step], even, risks[-1:]]))
    observed = _core.loess(risks, rates, weights, span, vertices).clip(0, 1)
    errors = np.abs(np.interp(risks, vertices, observed) - risks)
    order = errors.argsort()
    reached = weights[order].cumsum()
    # Where a quantile falls between two rows, it is their mean.
    places = reached.searchsorted(reached[-1] * np.array([0.5 - 1e-10, 0.5 + 1e-10, 0.9 - 1e-10, 0.9 + 1e-10]))
    a, b, c, d = errors[order[places]].tolist()
    return SmoothCalibration(
        vertices, observed, float((errors * weights).sum() / reached[-1]), (a + b) / 2, (c + d) / 2
    )

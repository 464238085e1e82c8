"""A test of calibration that needs no bins, from the running sum of outcome less risk.

As in Sadatsafavi and Petkau (2024), the sum's end tests the level of the risks, and its excursion from the straight
line to that end tests their shape. Both are taken here from the fit of an intercept, which keeps them right when
events are rare: the first is its likelihood ratio, and the second is measured against the fitted risks. Weights and
clusters divide each by its design effect (Rao and Scott 1984).
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from calibrank.metrics.distributions import normal_quantile, poisson_tail, t_tail
from calibrank.metrics.intervals import two_sided_p
from calibrank.metrics.risk_ranges import Ranges

if TYPE_CHECKING:
    from calibrank import _core

# Risks printed with two decimals read 0 up to this.
_MOST_ROUNDED_AWAY = 0.005
# The p-values do not depend on the level of the intervals.
_USUAL_CONFIDENCE = 0.95


class CalibrationTest(NamedTuple):
    p_value: float
    level_p_value: float
    """Of the intercept alone."""
    design_effect: float
    """On the intercept, even where it is infinite."""


NO_TEST = CalibrationTest(math.nan, math.nan, math.nan)


def calibration_test(cohort: _core.Cohort, line: _core.CalibrationLine) -> CalibrationTest:
    start, stop = cohort.interior
    certain = _confident_misses_p(cohort) if stop - start < len(cohort) else 1.0
    if start == stop:
        return CalibrationTest(certain, math.nan, math.nan)
    effect, degrees = line.intercept.design_effect, line.intercept.degrees
    if not effect > 1e-9:
        # With one class, or clusters that are all alike, the rows cannot show the design's effect.
        parts = Ranges(cohort, [0, start, stop, len(cohort)])
        effect = max(cell.unit for cell in parts.cells()[1]) * parts.rate_effect(1, _USUAL_CONFIDENCE)
        degrees = math.inf
    # Events come whole, so half of one is taken off the excess.
    continuity = 1 - effect / 2 / max(abs(line.excess), effect / 2)
    level, shape = two_sided_p(math.sqrt(line.deviance / effect) * continuity, degrees), 1.0
    if not math.isnan(line.intercept.value) and (excursion := cohort.largest_excursion(line.intercept.value)).size:
        degrees = excursion.degrees if excursion.degrees > 0 else degrees
        shape = _kolmogorov_tail(as_normal(excursion.size / math.sqrt(excursion.variance or math.inf), degrees) / 2)
    # Simes's rule, which does not need the two to be independent.
    return CalibrationTest(min(2 * min(level, shape), max(level, shape), certain), level, effect)


def as_normal(t: float, degrees: float) -> float:
    """The size of the standard normal value that is as extreme as this value of Student's t."""
    return abs(t) if math.isinf(degrees) else -normal_quantile(max(t_tail(abs(t), degrees), 1e-300))


def _kolmogorov_tail(x: float) -> float:
    """The chance that a standard Brownian bridge gets `x` from 0."""
    return 1.0 if x < 0.3 else min(2 * sum((-1) ** (k - 1) * math.exp(-2 * (k * x) ** 2) for k in range(1, 13)), 1.0)


def _confident_misses_p(cohort: _core.Cohort) -> float:
    """Whether risks of 0 and 1 miss more often than rounding could explain. Exact ones never miss, so this adds
    nothing to the rate of false alarms."""
    start, stop = cohort.interior
    parts, p_value = Ranges(cohort, [0, start, stop, len(cohort)]), 1.0
    nearest = [cohort.risks(start, start + 1)[0], 1 - cohort.risks(stop - 1, stop)[0]] if start < stop else [0, 0]
    for at, missed, distance in zip((0, 2), (1, 0), nearest, strict=True):
        if (misses := parts.cells()[at][missed]).weight:
            unit = misses.unit * parts.rate_effect(at, _USUAL_CONFIDENCE)
            expected = float(parts.weight[at] * min(distance / 2, _MOST_ROUNDED_AWAY))
            p_value = min(p_value, poisson_tail(misses.weight / unit, expected / unit) if expected else 0.0)
    return p_value

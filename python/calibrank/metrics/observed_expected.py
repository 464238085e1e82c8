"""The observed/expected ratio: events over summed risk."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from calibrank.base.results import Interval
from calibrank.metrics.intervals import NO_INTERVAL, normal_interval, poisson_interval
from calibrank.metrics.shares import lowest_mean

if TYPE_CHECKING:
    from calibrank.metrics.risk_ranges import Ranges


def observed_expected_interval(whole: Ranges, confidence: float) -> Interval:
    """Limits on the log scale of the rarer class's count, whose variance is that of Σ (outcome - ratio * risk)."""
    cohort, (non_events, events), expected = whole.cohort, whole.cells()[0], float(whole.sums.risk[0])
    if not expected or math.isnan(confidence):
        return NO_INTERVAL
    ratio, rarer = cohort.observed_over_expected(), events if events.weight <= non_events.weight else non_events
    if rarer.weight:
        variance, degrees = (ratio.row_variance, math.inf) if cohort.simple else (ratio.variance, ratio.degrees)
        variance *= (expected / rarer.weight) ** 2
        logs = normal_interval(0.0, variance, confidence, (-700.0, 700.0), degrees)
        if math.isnan(logs.low):
            return NO_INTERVAL
        low = rarer.weight * min(math.exp(logs.low), lowest_mean(1 / variance, confidence) * variance)
        high = rarer.weight * math.exp(logs.high)
    else:
        low, high = 0.0, poisson_interval(0, confidence).high * rarer.unit * whole.rate_effect(0, confidence)
    if rarer is events:
        return Interval(low / expected, high / expected)
    return Interval(max(len(cohort) - high, 0.0) / expected, (len(cohort) - low) / expected)

"""The calibration error that a perfectly calibrated model would show by chance."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from calibrank.metrics.risk_ranges import Ranges

# From this variance of a bin's event count on, the normal approximation is within about 0.1%.
_NORMAL_VARIANCE = 100


class Noise(NamedTuple):
    """Of the ECE, if outcomes were drawn from the risks themselves."""

    mean: float
    deviation: float


def calibration_noise(bins: Ranges) -> Noise:
    cohort, mean, spread = bins.cohort, 0.0, 0.0
    variances = bins.sums.variance.tolist() if cohort.simple else _design_variances(bins)
    for at, variance in enumerate(variances):
        if cohort.simple and 0 < variance < _NORMAL_VARIANCE:
            gap = cohort.expected_gap(bins.cuts[at], bins.cuts[at + 1])
        else:
            # A count that is nearly always 0 is far from normal: its mean gap is twice its mean.
            gap = min(math.sqrt(2 * variance / math.pi), 2 * float(bins.sums.variance[at]))
        mean, spread = mean + gap, spread + variance - gap * gap
    return Noise(mean / len(cohort), math.sqrt(max(spread, 0.0)) / len(cohort))


def _design_variances(bins: Ranges) -> list[float]:
    variances = bins.sums.variance.tolist()
    for at, (non_events, events) in enumerate(bins.cells()):
        if variances[at]:
            risk = float(bins.sums.risk[at] / bins.weight[at])
            # At a level this low, Student's t is close to the normal, so the effect has little margin for doubt.
            variances[at] *= ((1 - risk) * events.unit + risk * non_events.unit) * bins.rate_effect(at, 0.5)
    return variances

"""The calibration error that a perfectly calibrated model would show by chance."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from calibrank.metrics.risk_ranges import Ranges

# From this variance of a bin's event count on, the normal approximation is within about 0.1%.
_NORMAL_VARIANCE = 100


class Noise(NamedTuple):
    """Of the ECE, if outcomes were drawn from the risks themselves."""

    mean: float
    deviation: float


def calibration_noise(bins: Ranges) -> Noise:
    cohort, plain = bins.cohort, bins.sums.variance
    variances = plain if cohort.simple else np.array(_design_variances(bins))
    # A count that is nearly always 0 is far from normal. Its mean gap is twice its variance, and one row's is exactly.
    gaps = np.minimum(np.sqrt(2 / math.pi * variances), 2 * plain)
    if cohort.simple:
        np.multiply(2, plain, out=gaps, where=bins.weight == 1)
        for at in np.flatnonzero((plain < _NORMAL_VARIANCE) & (bins.weight > 1)).tolist():
            gaps[at] = cohort.expected_gap(bins.cuts[at], bins.cuts[at + 1])
    spread = float((variances - gaps * gaps).sum())
    return Noise(float(gaps.sum()) / len(cohort), math.sqrt(max(spread, 0.0)) / len(cohort))


def _design_variances(bins: Ranges) -> list[float]:
    variances: list[float] = bins.sums.variance.tolist()
    for at, (non_events, events) in enumerate(bins.cells()):
        if variances[at]:
            risk = float(bins.sums.risk[at] / bins.weight[at])
            # At a level this low, Student's t is close to the normal, so the effect has little margin for doubt.
            variances[at] *= ((1 - risk) * events.unit + risk * non_events.unit) * bins.rate_effect(at, 0.5)
    return variances

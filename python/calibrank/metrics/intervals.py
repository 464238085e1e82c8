"""Normal and binomial arithmetic for intervals and tests, so that SciPy is not needed."""

from __future__ import annotations

import math
from functools import lru_cache

from calibrank.base.results import Interval

NO_INTERVAL = Interval(math.nan, math.nan)


@lru_cache
def critical_z(confidence: float) -> float:
    """The z for which a standard normal variable lies within ±z with probability `confidence`."""
    from statistics import NormalDist

    return NormalDist().inv_cdf(0.5 + confidence / 2)


def two_sided_p(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def critical_t(confidence: float, degrees: int) -> float:
    """As `critical_z` for Student's t, by bisection on its finite series (Abramowitz and Stegun 26.7.3 and 26.7.4)."""
    if degrees > 1000:
        z = critical_z(confidence)
        return z + (z**3 + z) / (4 * degrees) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees**2)
    odd, low, high = degrees % 2, 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        cosine, series = math.cos(angle), 0.0
        term = cosine if odd else 1.0
        for power in range(odd, degrees - 1, 2):
            series += term
            term *= cosine * cosine * (power + 1) / (power + 2)
        within = 2 / math.pi * (angle + math.sin(angle) * series) if odd else math.sin(angle) * series
        low, high = (angle, high) if within < confidence else (low, angle)
    return math.sqrt(degrees) * math.tan(low)


def ratio(numerator: float, denominator: float) -> float:
    """The quotient, or NaN if there is nothing to divide by."""
    return numerator / denominator if denominator else math.nan


def wilson_interval(successes: int, trials: int, confidence: float) -> Interval:
    if not trials:
        return NO_INTERVAL
    z = critical_z(confidence)
    centre, margin = successes + z * z / 2, z * math.sqrt(successes * (trials - successes) / trials + z * z / 4)
    return Interval(max((centre - margin) / (trials + z * z), 0.0), min((centre + margin) / (trials + z * z), 1.0))


@lru_cache
def values_outside_median_interval(n: int, confidence: float) -> int:
    """How many of `n` sorted values lie beyond each end of the median's interval; -1 if `n` is too small for one."""
    # Terms more than ten standard deviations from the middle are too small to matter.
    below, tail = max(int(n / 2 - 5 * math.sqrt(n)), 0), 0.0
    while True:
        tail += math.exp(math.lgamma(n + 1) - math.lgamma(below + 1) - math.lgamma(n - below + 1) - n * math.log(2))
        if tail > (1 - confidence) / 2:
            return below - 1
        below += 1


def normal_interval(
    value: float, variance: float, confidence: float, limits: tuple[float, float] = (-math.inf, math.inf)
) -> Interval:
    """value ± z·se within `limits`. No variance gives no interval, since a zero width would claim certainty."""
    if not 0 < variance < math.inf or math.isnan(value):
        return NO_INTERVAL
    margin = critical_z(confidence) * math.sqrt(variance)
    return Interval(max(value - margin, limits[0]), min(value + margin, limits[1]))

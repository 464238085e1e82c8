"""Intervals and tests for means, shares, counts and medians."""

from __future__ import annotations

import math
from bisect import bisect_left
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from calibrank.base.results import Interval
from calibrank.metrics.distributions import (
    beta_quantile,
    binomial_tail,
    gamma_quantile,
    normal_quantile,
    t_quantile,
    t_tail,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

NO_INTERVAL = Interval(math.nan, math.nan)


def critical_z(confidence: float) -> float:
    """The z for which a standard normal variable lies within ±z with probability `confidence`."""
    return normal_quantile(0.5 + confidence / 2)


def critical_t(confidence: float, degrees: float) -> float:
    """As `critical_z` for Student's t."""
    return t_quantile(0.5 + confidence / 2, degrees)


def two_sided_p(z: float, degrees: float = math.inf) -> float:
    return 2 * t_tail(abs(z), degrees)


def effective_count(sizes: NDArray[np.floating | np.integer]) -> float:
    """How many equal units these are worth (Kish 1965). Their order cannot change how it is rounded."""
    ordered = np.sort(sizes).astype(np.float64, copy=False)
    return 1 / float(np.square(ordered / ordered.sum()).sum()) if ordered.any() else 0.0


def ratio(numerator: float, denominator: float) -> float:
    """The quotient, or NaN if there is nothing to divide by."""
    return numerator / denominator if denominator else math.nan


def wilson_interval(successes: float, trials: float, confidence: float) -> Interval:
    if not trials:
        return NO_INTERVAL
    z = critical_z(confidence)
    centre, margin = successes + z * z / 2, z * math.sqrt(successes * (trials - successes) / trials + z * z / 4)
    return Interval(max((centre - margin) / (trials + z * z), 0.0), min((centre + margin) / (trials + z * z), 1.0))


def poisson_interval(count: float, confidence: float) -> Interval:
    """Garwood's exact limits for the mean of a count."""
    tail = (1 - confidence) / 2
    return Interval(gamma_quantile(tail, count) if count > 0 else 0.0, gamma_quantile(1 - tail, count + 1))


def bounded_interval(
    value: float, variance: float, units: float, confidence: float, degrees: float = math.inf
) -> Interval:
    """Limits for a mean of `units` values in [0, 1], whose own variance is `variance`.

    Each limit allows for one more unit at that end of the range, as Fay and Feuer's (1997) do for rates, and is a
    quantile of the beta distribution with the mean and variance that follow. For values of 0 and 1 they are
    Clopper and Pearson's, so they hold when the values that matter are rare or were not seen at all.
    """
    if not (units > 0 and value + variance >= 0 and degrees > 0):
        return NO_INTERVAL
    squares = units**2 * variance * (critical_t(confidence, degrees) / critical_z(confidence)) ** 2

    def low(mean: float) -> float:
        shifted = mean * units / (units + 1)
        spread = (squares + mean * shifted) / ((units + 1) * (units + 2))
        size = shifted * (1 - shifted) / spread - 1 if spread > 0 else 0.0
        return min(beta_quantile((1 - confidence) / 2, size * shifted, size * (1 - shifted)), mean) if size > 0 else 0.0

    return Interval(low(value), 1 - low(1 - value))


@lru_cache
def values_outside_median_interval(n: int, confidence: float) -> int:
    """How many of `n` sorted values lie beyond each end of the median's interval; -1 if `n` is too small for one."""
    return bisect_left(range(n), True, key=lambda below: binomial_tail(n - below, n, 0.5) > (1 - confidence) / 2) - 1


def normal_interval(
    value: float,
    variance: float,
    confidence: float,
    limits: tuple[float, float] = (-math.inf, math.inf),
    degrees: float = math.inf,
) -> Interval:
    """value ± z·se within `limits`. No variance gives no interval, since a zero width would claim certainty."""
    margin = critical_t(confidence, degrees) * math.sqrt(variance) if 0 < variance < math.inf else math.nan
    if math.isnan(value + margin):
        return NO_INTERVAL
    return Interval(max(value - margin, limits[0]), min(value + margin, limits[1]))

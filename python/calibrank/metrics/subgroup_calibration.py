"""Whether subgroups share one calibration line: a score test of an intercept and a slope for each.

Each subgroup's scores count in proportion to V / (V + 1), where V is about its expected number of events, so that many
tiny subgroups neither raise nor drown an alarm. The sum of squares is referred to a scaled chi-square with the same
mean and variance (Satterthwaite 1946), which allows for the skew of small counts.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from calibrank.metrics.calibration_test import as_normal
from calibrank.metrics.distributions import chi_square_tail

if TYPE_CHECKING:
    from calibrank import _core


class Departure(NamedTuple):
    """How far one subgroup's intercept or slope lies from the common line."""

    score: float
    information: float
    by_intercept: float
    """How much it moves with the common intercept, and with the common slope."""
    by_slope: float
    events: float
    """The effective number of events behind it, whose inverse is its excess kurtosis."""
    degrees: float


def departures(
    cohort: _core.Cohort, own: _core.CalibrationLine, design_effect: float, common: _core.CalibrationLine
) -> Iterator[Departure]:
    """`design_effect` is that on the subgroup's own intercept."""
    sloped = not math.isnan(common.slope.value)
    line = (common.free_intercept, common.slope.value) if sloped else (common.intercept.value, 1.0)
    likelihood = cohort.likelihood(*line)
    (level, tilt), (variance, moment, square) = likelihood.gradient, likelihood.information
    if not variance / design_effect > 0:
        return
    centre, events = moment / variance, variance / design_effect
    degrees = own.intercept.degrees if own.intercept.degrees > 0 else math.inf
    yield Departure(level / design_effect, events, 1.0, centre if sloped else 0.0, events, degrees)
    if own.slope.design_effect > 1e-9:
        design_effect, degrees = own.slope.design_effect, own.slope.degrees
    if sloped and (spread := square - centre * moment) > 1e-9 * square:
        yield Departure((tilt - centre * level) / design_effect, spread / design_effect, 0.0, 1.0, events / 3, degrees)


def common_line_p_value(found: Sequence[Departure]) -> float:
    """NaN if the subgroups leave nothing to compare."""
    if not found:
        return math.nan
    scores, information, by_intercept, by_slope, events, degrees = np.array(found).T
    # What a change of the common line would explain is taken out of the standardised scores.
    basis, sizes, _ = np.linalg.svd(np.c_[by_intercept, by_slope] * np.sqrt(information)[:, None], full_matrices=False)
    basis = basis[:, sizes > 1e-9 * sizes[0]]
    if len(found) == basis.shape[1]:
        return math.nan
    z = scores / np.sqrt(information)
    z = np.array(list(map(as_normal, (z - basis @ (basis.T @ z)).tolist(), degrees.tolist())))
    weights, leverage = events / (events + 1), (basis**2).sum(axis=1)
    mean = float(weights @ (1 - leverage))
    overlap = float(((basis.T * weights @ basis) ** 2).sum())
    variance = 2 * (float(weights**2 @ (1 - 2 * leverage)) + overlap) + float(
        weights**2 @ ((1 - leverage) ** 2 / events)
    )
    if not min(mean, variance) > 0:
        return math.nan
    return chi_square_tail(2 * mean * float(weights @ z**2) / variance, 2 * mean**2 / variance)

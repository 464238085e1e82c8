"""What follows from acting on every row whose risk is at or above a threshold.

Net benefit (Vickers and Elkin 2006) is true positives less false positives times the threshold's odds, per row.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from calibrank.base.results import Interval
from calibrank.metrics.intervals import ratio
from calibrank.metrics.risk_ranges import Ranges
from calibrank.metrics.shares import cluster_effect, share_interval, sum_of_shares

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank import _core

_Thresholds = TypeVar("_Thresholds", float, "NDArray[np.float64]")

# The cells are true negatives, false negatives, false positives and true positives. Each figure is the first of its
# two over both.
_SHARES = (3, 1), (0, 2), (3, 2), (0, 1)


@dataclass(frozen=True)
class NetBenefit:
    """Of acting on every row whose risk is at or above the threshold, and of acting on all rows."""

    threshold: float
    model: float
    treat_all: float


@dataclass(frozen=True)
class AtThreshold:
    """The accuracy of calling a row positive when its risk is at or above the threshold."""

    threshold: float
    sensitivity: float
    sensitivity_interval: Interval
    specificity: float
    specificity_interval: Interval
    ppv: float
    ppv_interval: Interval
    npv: float
    npv_interval: Interval
    net_benefit: float
    net_benefit_interval: Interval


def benefit_factors(threshold: float) -> tuple[float, float]:
    """What acting on a non-event and on an event is worth."""
    return _harm(threshold), 1.0


def _harm(threshold: _Thresholds) -> _Thresholds:
    return -threshold / (1 - threshold)


def net_benefits(cohort: _core.Cohort, thresholds: Sequence[float], cuts: Sequence[int]) -> list[NetBenefit]:
    """`cuts` are the rows below each of the rising thresholds."""
    sums = cohort.sums([0, *cuts, len(cohort)])
    others, events = from_the_top(sums.non_events) / len(cohort), from_the_top(sums.events) / len(cohort)
    harms = _harm(np.array(thresholds))
    benefits = (events[1:] + harms * others[1:]).tolist(), (events[0] + harms * others[0]).tolist()
    return list(map(NetBenefit, thresholds, *benefits))


def at_thresholds(
    cohort: _core.Cohort, thresholds: Sequence[float], cuts: Sequence[int], confidence: float
) -> Iterator[AtThreshold]:
    ranges = Ranges(cohort, [0, *cuts, len(cohort)])
    below = ranges.cells([column.cumsum()[:-1] for column in ranges.columns()])
    above = ranges.cells([from_the_top(column)[1:] for column in ranges.columns()])

    def effect(cut: int, numerator: Sequence[float], denominator: Sequence[float]) -> float:
        if cohort.simple:
            return 1.0
        found = cohort.table_ratio((0, len(cohort)), cut, numerator, denominator)
        return cluster_effect(found, confidence, weighted=cohort.weighted)

    for threshold, cut, negative, positive in zip(thresholds, cuts, below, above, strict=True):
        cells, factors, shares = [*negative, *positive], (0, 0, *benefit_factors(threshold)), []
        for hit, miss in _SHARES:
            by = effect(cut, [at == hit for at in range(4)], [at in (hit, miss) for at in range(4)])
            share = ratio(cells[hit].weight, cells[hit].weight + cells[miss].weight)
            shares.append((share, share_interval(cells[hit], cells[miss], by, confidence)))
        by = effect(cut, factors, (1, 1, 1, 1))
        benefit, (sensitivity, specificity, ppv, npv) = sum_of_shares(factors, cells, by, confidence), shares
        limits = Interval(benefit.low, benefit.high)
        yield AtThreshold(threshold, *sensitivity, *specificity, *ppv, *npv, benefit.value, limits)


def from_the_top(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each entry, the total of it and all after it."""
    return sums[::-1].cumsum(axis=0)[::-1]

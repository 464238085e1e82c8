"""Intervals for the shares of a table's cells, and for sums of them, under weights and clusters.

They are Wilson's, on effective counts (Korn and Graubard 1998). Each cell's count is in units of its own typical
weight, since in a case-control sample one more control would add far more than one more case.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from calibrank.base.results import Estimate, Interval
from calibrank.data.sample import MIN_CLUSTERS
from calibrank.metrics.distributions import gamma_quantile
from calibrank.metrics.intervals import NO_INTERVAL, critical_t, critical_z, wilson_interval

if TYPE_CHECKING:
    from calibrank import _core

_FEW = 3.5
# With skewed weights the heaviest rows may not have been drawn, so the doubt may go this far beyond the worst case.
_UNSEEN_WEIGHTS = 1.5


class Cell(NamedTuple):
    """The sums of some rows' weights and of their squares."""

    weight: float
    squares: float
    typical: float
    """The weight to expect of a row that was not seen."""

    @property
    def unit(self) -> float:
        """The weight that counts as one row."""
        return (self.squares + self.typical**2) / (self.weight + self.typical)


def joined(cells: Sequence[Cell]) -> Cell:
    weights, squares, typical = zip(*cells, strict=True)
    return Cell(sum(weights), sum(squares), max(typical))


def cluster_effect(ratio: _core.Ratio, confidence: float, *, weighted: bool = False) -> float:
    """How many rows count as one, given the clusters and the doubt about their effect.

    Where the rows cannot show it, it is the worst case: that each cluster's rows are copies.
    """
    if ratio.units < MIN_CLUSTERS or not ratio.row_variance > 0 or math.isnan(ratio.variance):
        return ratio.cluster_size
    effect = max(ratio.variance / ratio.row_variance, 1.0)
    doubt = (critical_t(confidence, ratio.degrees) / critical_z(confidence)) ** 2
    return min(effect * doubt, max(effect, ratio.cluster_size) * (_UNSEEN_WEIGHTS if weighted else 1))


def lowest_mean(count: float, confidence: float) -> float:
    """A cap on the lower limit for the mean of a very small count, where normal limits lie too high.

    It is the one-sided Poisson limit, as Brown, Cai and DasGupta (2001) advise.
    """
    return gamma_quantile(1 - confidence, count) if 0 < count < _FEW else math.inf


def share_interval(hits: Cell, misses: Cell, effect: float, confidence: float) -> Interval:
    hit_unit, miss_unit = hits.unit, misses.unit
    successes, failures = hits.weight / hit_unit / effect, misses.weight / miss_unit / effect
    if not (trials := successes + failures) > 0 or math.isnan(confidence):
        return NO_INTERVAL
    limits = wilson_interval(successes, trials, confidence)
    low = min(limits.low, lowest_mean(successes, confidence) / trials) if successes else 0.0
    high = max(limits.high, 1 - lowest_mean(failures, confidence) / trials) if failures else 1.0
    return Interval(
        low * hit_unit / (low * hit_unit + (1 - low) * miss_unit),
        high * hit_unit / (high * hit_unit + (1 - high) * miss_unit),
    )


def sum_of_shares(factors: Sequence[float], cells: Sequence[Cell], effect: float, confidence: float) -> Estimate:
    """Σ factor * share over all cells of a table, with limits recovered from the shares' own (Zou and Donner 2008)."""
    whole = joined(cells)
    value, terms = 0.0, []
    for at, (factor, cell) in enumerate(zip(factors, cells, strict=True)):
        if factor:
            share, others = cell.weight / whole.weight, joined([*cells[:at], *cells[at + 1 :]])
            limits = share_interval(cell, others, effect, confidence)
            moves = [factor * (share - limits.low), factor * (limits.high - share)]
            spread = math.sqrt(cell.squares * (1 - share) ** 2 + others.squares * share**2)
            terms.append(_Term(share, cell.squares, spread, moves if factor > 0 else moves[::-1]))
            value += factor * share

    def correlation(a: _Term, b: _Term) -> float:
        covariance = a.share * b.share * whole.squares - a.share * b.squares - b.share * a.squares
        return 1.0 if a is b else covariance / (a.spread * b.spread) if a.spread * b.spread else 0.0

    pairs = [(a.moves, b.moves, correlation(a, b)) for a in terms for b in terms]
    down, up = (math.sqrt(abs(sum(a[side] * b[side] * between for a, b, between in pairs))) for side in (0, 1))
    return Estimate(value, value - down, value + up)


class _Term(NamedTuple):
    share: float
    squares: float
    spread: float
    moves: list[float]
    """The factor times the distance to the limit that lowers the sum, and to the one that raises it."""

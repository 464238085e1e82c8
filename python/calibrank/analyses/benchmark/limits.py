"""Intervals and tests that keep their level on small samples.

Each limit is Student's, after one more unit has been added that lies on that limit's side. Ten patients who are all
solved have no spread, but an eleventh might not be solved; with many units the addition fades.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from calibrank import _core
from calibrank.metrics.intervals import critical_t

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Floats = NDArray[np.float64]

_DEVIATIONS = 2


@dataclass(frozen=True)
class Estimates:
    """Arrays of one shape."""

    value: Floats
    variance: Floats
    """Of the value."""
    units: Floats
    """How many independent groups, clusters or rows it is worth."""
    reach: Floats
    """The added unit lies this far from the value, or two standard deviations of the units if that is more."""
    least: float
    """The least that the value can be. The most is 1."""
    is_mean: bool | NDArray[np.bool_] = True
    """Whether the units have the bounds of the value. If not, the added one is a whole `reach` away even near them."""

    def _with_added_unit(self, side: Floats | float) -> tuple[Floats, Floats]:
        """The value and its standard error."""
        n = np.maximum(self.units, 2)
        room = np.where(np.greater(side, 0), 1 - self.value, self.value - self.least)
        gap = np.maximum(self.reach, _DEVIATIONS * np.sqrt(self.variance * n))
        gap = np.where(self.is_mean, np.minimum(gap, room), self.reach)
        squares = self.variance * n * (n - 1) + gap * gap * n / (n + 1)
        return self.value + side * gap / (n + 1), np.sqrt(squares / (n * (n + 1)))

    def _degrees(self) -> Floats:
        degrees: Floats = np.floor(np.fmax(self.units, 2) - 1 + 1e-9)
        return degrees

    def _is_too_few(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.value) & ~((self.units > 2 - 1e-9) & (self.variance >= 0))

    def limits(self, confidence: float) -> tuple[Floats, Floats]:
        """With under two units, all that the value could be."""
        degrees, places = np.unique(self._degrees(), return_inverse=True)
        critical = np.array([critical_t(confidence, each) for each in degrees.tolist()])[places].reshape(
            self.value.shape
        )
        (low, low_error), (high, high_error) = self._with_added_unit(-1), self._with_added_unit(1)
        too_few = self._is_too_few()
        return (
            np.where(too_few, self.least, np.maximum(low - critical * low_error, self.least)),
            np.where(too_few, 1, np.minimum(high + critical * high_error, 1)),
        )

    def p_values(self) -> Floats:
        """Two-sided, against 0: the level at which the interval just reaches it."""
        sign = np.where(self.value < 0, -1.0, 1.0)
        value, error = self._with_added_unit(-sign)
        tails = _core.t_tails(np.maximum(sign * value / error, 0).ravel(), self._degrees().ravel())
        return np.where(self._is_too_few(), 1, np.minimum(2 * tails.reshape(value.shape), 1))


def _sum(values: Floats) -> float:
    """Sorted first, so that the order of the rows cannot change how it is rounded."""
    return float(np.sort(values).sum())


def clustered_variance(totals: Floats, sizes: Floats) -> float:
    """Of the mean sum(totals) / sum(sizes) over clusters, with Bell and McCaffrey's (2002) allowance for large ones."""
    whole = _sum(sizes)
    if sizes.max() >= whole:
        return np.nan
    return _sum(np.square((totals - sizes * _sum(totals) / whole) / whole) / (1 - sizes / whole))

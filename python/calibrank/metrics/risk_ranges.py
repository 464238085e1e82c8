"""A cohort cut into ranges of risk, such as bins or the two sides of a threshold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from calibrank import _core
from calibrank.metrics.shares import Cell, cluster_effect

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


def typical_weights(weights: Sequence[float], squares: Sequence[float]) -> list[float]:
    """For each class, the mean weight of the row that stands for a random member; of any row, if the class has none."""
    overall = sum(squares) / sum(weights)
    return [square / weight if weight else overall for weight, square in zip(weights, squares, strict=True)]


class Ranges:
    """The rows from each of the rising `cuts` to the next. The cuts run from 0 to the cohort's length."""

    def __init__(self, cohort: _core.Cohort, cuts: Sequence[int]) -> None:
        self.cohort, self.cuts, self.sums = cohort, cuts, cohort.sums(cuts)
        self.weight: NDArray[np.float64] = self.sums.non_events + self.sums.events
        self._rates: dict[int, _core.Ratio] = {}

    def columns(self) -> list[NDArray[np.float64]]:
        """The weights of the non-events and of the events, and then their squares."""
        return [self.sums.non_events, self.sums.events, self.sums.non_event_squares, self.sums.event_squares]

    def cells(self, columns: Sequence[NDArray[np.float64]] | None = None) -> list[tuple[Cell, Cell]]:
        """The non-events and the events of each range, or of running sums of the `columns`."""
        typical = [1.0, 1.0]
        if self.cohort.weighted:
            totals = [float(column.sum()) for column in self.columns()]
            typical = typical_weights(totals[:2], totals[2:])
        rows = zip(*(column.tolist() for column in columns or self.columns()), strict=True)
        return [(Cell(row[0], row[2], typical[0]), Cell(row[1], row[3], typical[1])) for row in rows]

    def rate_effect(self, at: int, confidence: float) -> float:
        """The effect of the clusters on the event rate of one range."""
        start, stop = self.cuts[at], self.cuts[at + 1]
        if self.cohort.n_clusters is None or start == stop:
            return 1.0
        if at not in self._rates:
            self._rates[at] = self.cohort.table_ratio((start, stop), stop, (0, 1, 0, 0), (1, 1, 0, 0))
        return cluster_effect(self._rates[at], confidence)

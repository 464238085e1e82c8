"""The differences between two models' Brier scores and net benefits, on the same rows."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from calibrank import _core
from calibrank.base.results import Estimate
from calibrank.metrics.bins import rounded_to_type
from calibrank.metrics.intervals import normal_interval
from calibrank.metrics.risk_ranges import typical_weights
from calibrank.metrics.shares import Cell, cluster_effect, sum_of_shares
from calibrank.metrics.threshold_accuracy import benefit_factors, from_the_top

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.data.sample import Sample


@dataclass(frozen=True)
class DifferenceAtThreshold:
    threshold: float
    value: float
    low: float
    high: float


class PairedRisks:
    """Every difference is the sample's own risks' figure less that of the `second` ones. No row may lack a value."""

    def __init__(self, sample: Sample, second: _core.Numbers, confidence: float) -> None:
        self._clusters, self._confidence = sample.cluster, confidence
        self._first, self._second = sample.score.to_numpy(), second.to_numpy()
        self._outcomes, self._weights = sample.outcome.to_numpy(), sample.weights()
        self._total, self._typical = float(self._weights.sum()), [1.0, 1.0]
        if sample.weight is not None:
            classes = 1 - self._outcomes, self._outcomes
            weights, squares = ([_dot(rows, *[self._weights] * power) for rows in classes] for power in (1, 2))
            self._typical = typical_weights(weights, squares)

    def brier_difference(self) -> Estimate:
        gap, middle = self._first - self._second, (self._first + self._second) / 2
        mean = _core.ratio_of_sums(2 * self._weights * gap * (middle - self._outcomes), self._weights, self._clusters)
        # A few events decide the difference when they are rare, and may not have been seen. So the variance allows
        # for one more row of each class, drawn by the two models' mean risk.
        complement, unseen = 1 - middle, 0.0
        gap *= gap
        for typical, chance, miss in zip(self._typical, (complement, middle), (middle, complement), strict=True):
            if expected := _dot(self._weights, chance):
                unseen += (2 * typical / self._total) ** 2 * _dot(self._weights, chance, gap, miss, miss) / expected
        effect = max(mean.variance / mean.row_variance, 1.0) if mean.row_variance > 0 else 1.0
        variance = mean.variance + unseen * effect
        limits = normal_interval(mean.value, variance, self._confidence, (-1.0, 1.0), mean.degrees)
        return Estimate(mean.value, limits.low, limits.high)

    def net_benefit_differences(
        self, thresholds: Sequence[float], float_bits: Sequence[int]
    ) -> Iterator[DifferenceAtThreshold]:
        # A model acts on a row at as many of the thresholds as the row's risk reaches.
        first, second = (
            rounded_to_type(np.array(thresholds), bits).searchsorted(risks, "right")
            for bits, risks in zip(float_bits, (self._first, self._second), strict=True)
        )
        classes = self._outcomes.astype(np.intp)
        weights, squares = (
            self._discordance(first, second, classes, column, len(thresholds))
            for column in (self._weights, self._weights**2)
        )
        for at, threshold in enumerate(thresholds):
            factors, effect = benefit_factors(threshold), 1.0
            if self._clusters is not None:
                gains = np.take(factors, classes) * self._weights * np.subtract(first > at, second > at, dtype=np.int8)
                effect = cluster_effect(_core.ratio_of_sums(gains, self._weights, self._clusters), self._confidence)
            cells = list(map(Cell, weights[at], squares[at], self._typical * 3))
            found = sum_of_shares([*factors, *(-factor for factor in factors), 0, 0], cells, effect, self._confidence)
            yield DifferenceAtThreshold(threshold, found.value, found.low, found.high)

    @staticmethod
    def _discordance(
        first: NDArray[np.intp], second: NDArray[np.intp], classes: NDArray[np.intp], terms: NDArray[np.float64], n: int
    ) -> list[list[float]]:
        """By threshold and class: the sums where only the first acts, where only the second does, and elsewhere."""
        one, other, both = (
            from_the_top(np.bincount(2 * reached + classes, terms, 2 * n + 2).reshape(-1, 2).astype(float))
            for reached in (first, second, np.minimum(first, second))
        )
        only = one[1:] - both[1:], other[1:] - both[1:]
        sums: list[list[float]] = np.hstack([*only, both[0] - only[0] - only[1]]).clip(0, math.inf).tolist()
        return sums


def _dot(*columns: NDArray[np.float64]) -> float:
    """The sum of the products. BLAS would give other bits with another number of threads."""
    return float(np.einsum(",".join("i" * len(columns)), *columns))

"""Some genes against the others of their strata, also when they come in clusters of related genes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from calibrank.data.sample import MIN_CLUSTERS
from calibrank.metrics.distributions import gamma_quantile, normal_tail, t_tail

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Excess:
    """How far each of some genes lies above the mean of its stratum, and the variance within that stratum."""

    values: NDArray[np.float64]
    variances: NDArray[np.float64]

    def clustered_tail(self, clusters: NDArray[np.uint32], *, higher: bool) -> float:
        """The one-sided p-value of the mean, when the genes of one cluster may move together. NaN for too few.

        A cluster of m genes whose correlation is r counts as m / (1 + (m - 1) r) genes, with r set at its upper
        confidence limit. The larger of two tails is given: Student's, from the spread of the clusters' means, and the
        normal one, from the strata's own variance. Each holds where a skewed score misleads the other.
        """
        _, cluster, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
        variance, degrees = float(self.variances.mean()), len(cluster) - len(sizes)
        if len(sizes) < MIN_CLUSTERS or variance <= 0:
            return math.nan if len(sizes) < MIN_CLUSTERS else 1.0
        means = np.bincount(cluster, self.values if higher else -self.values) / sizes
        squares = float((np.bincount(cluster, self.values**2) - sizes * means**2).sum())
        within = squares / (2 * gamma_quantile(0.9, degrees / 2)) if degrees else 0.0
        counts = sizes / (1 + (sizes - 1) * min(max(1 - within / variance, 0.0), 1.0))
        weights = counts / counts.sum()
        mean = float(weights @ means)
        error = math.sqrt(float((weights**2 * (means - mean) ** 2 / (1 - weights)).sum()))
        by_spread = t_tail(mean / error, max(1 / float(weights @ weights) - 1, 1.0)) if error else 0.0
        return max(by_spread, normal_tail(mean * math.sqrt(counts.sum() / variance)))


class StratumMoments:
    """The mean and variance of a column in each stratum. Genes that lack a value are left out."""

    def __init__(self, values: NDArray[np.float64], strata: NDArray[np.uint32]) -> None:
        present = ~np.isnan(values)
        self._values, self._strata, filled = values, np.where(present, strata, 0), np.where(present, values, 0.0)
        sizes = np.maximum(np.bincount(self._strata, present), 1)
        self._means = np.bincount(self._strata, filled) / sizes
        self._variances = np.maximum(np.bincount(self._strata, filled**2) / sizes - self._means**2, 0.0)

    def excess(self, genes: NDArray[np.uint32]) -> Excess:
        """For those of `genes` that have a value."""
        genes = genes[~np.isnan(self._values[genes])]
        strata = self._strata[genes]
        return Excess(self._values[genes] - self._means[strata], self._variances[strata])

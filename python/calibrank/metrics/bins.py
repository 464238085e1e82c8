"""Bins of predicted risk, and the sums over them from which the figures of calibration follow."""

from __future__ import annotations

import math
import operator
from functools import lru_cache
from numbers import Number
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calibrank import _core
from calibrank.base.arguments import check_choice, check_count
from calibrank.base.errors import InputError
from calibrank.sources.columns import as_numbers

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import NDArray

    from calibrank.data.sample import Sample
    from calibrank.data.sample_source import S, SampleSource

MAX_BINS = 100_000


class BinSums(NamedTuple):
    """Sums over each bin, which add across batches. All but `rows` and `n` are weighted."""

    edges: NDArray[np.float64]
    rows: NDArray[np.uint64]
    weight: NDArray[np.float64]
    events: NDArray[np.float64]
    risk: NDArray[np.float64]
    squared_error: float
    n: int
    total: float
    """The weight of all `n` rows."""

    def merge(self, other: BinSums) -> BinSums:
        return BinSums._make([self.edges, *map(operator.add, self[1:], other[1:])])

    @property
    def gaps(self) -> NDArray[np.float64]:
        return self.events - self.risk

    @property
    def event_rate(self) -> float:
        return float(self.events.sum()) / self.total

    @property
    def mean_risk(self) -> float:
        return float(self.risk.sum()) / self.total

    def means(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each bin's mean risk and event rate; NaN if it is empty."""
        weight = np.where(self.weight, self.weight, math.nan)
        return self.risk / weight, self.events / weight


def sums_at(edges: NDArray[np.float64], sample: Sample) -> BinSums:
    sums = _core.bin_sums(sample, edges)
    return BinSums(edges, sums.rows, sums.weight, sums.events, sums.risk, sums.squared_error, sums.n, sums.total)


def rounded_to_type(edges: NDArray[np.float64], float_bits: int) -> NDArray[np.float64]:
    """Edges in the risks' own float type, so that a risk written as 0.3 is not below the edge written as 0.3."""
    return edges.astype(f"float{float_bits}").astype(np.float64)


@lru_cache
def _uniform_edges(n_bins: int, float_bits: int) -> NDArray[np.float64]:
    edges = rounded_to_type(np.arange(n_bins + 1) / n_bins, float_bits)
    edges.flags.writeable = False
    return edges


class Bins:
    """A checked choice of bins."""

    def __init__(self, n_bins: Any = 1, strategy: str = "uniform") -> None:
        self.by_quantile = check_choice(strategy, "strategy", ("uniform", "quantile")) == "quantile"
        self._given = None
        if n_bins is None or isinstance(n_bins, (int, str, Number)):
            self.count = check_count(n_bins, "n_bins", 1, MAX_BINS)
            return
        edges = as_numbers(n_bins, "n_bins").to_numpy()
        if self.by_quantile:
            raise InputError('strategy="quantile" finds its own edges, so n_bins must be a number.')
        if not 2 <= len(edges) <= MAX_BINS + 1 or not np.isfinite(edges).all() or not (np.diff(edges) > 0).all():
            raise InputError(f"As edges, n_bins must be from 2 to {MAX_BINS + 1:,} finite numbers in rising order.")
        self._given, self.count = edges, len(edges) - 1

    @property
    def parameter(self) -> int | list[float]:
        return self.count if self._given is None else self._given.tolist()

    def edges(self, sample: Sample) -> NDArray[np.float64]:
        if self._given is not None:
            return self._given
        if not self.by_quantile or not (whole := Bins().sums(sample)).total:
            return _uniform_edges(self.count, sample.score.float_bits)
        risks, levels = sample.score.to_numpy(), np.arange(self.count + 1) / self.count
        if sample.weight is None:
            risks = risks if whole.n == len(risks) else risks[sample.rows_that_count()]
            risks.sort()
            return _quantile_edges(risks, levels * (len(risks) - 1))
        rows = sample.rows_that_count()
        rows = rows[risks[rows].argsort()]
        # Tied rows share their weight, so that their order is of no account.
        ties = np.cumsum(np.diff(risks[rows], prepend=risks[rows[0]]) > 0)
        weights = (np.bincount(ties, sample.weights()[rows]) / np.bincount(ties))[ties]
        # Each row stands at the middle of its weight, so that equal weights give the plain quantiles.
        middles = np.cumsum(weights) - weights / 2
        places = np.interp(middles[0] + levels * (middles[-1] - middles[0]), middles, np.arange(len(rows)))
        edges = _quantile_edges(risks[rows], places)
        # A row of no weight needs a bin too.
        known = risks[~np.isnan(sample.outcome.to_numpy())]
        edges[[0, -1]] = np.nanmin(known), np.nanmax(known)
        return edges

    def sums(self, sample: Sample) -> BinSums:
        return sums_at(self.edges(sample), sample)

    def over(self, source: SampleSource, job: Callable[[Sample], S], merge: Callable[[S, S], S]) -> S:
        """`job` on all rows: in batches, unless the edges depend on them."""
        return source.whole(job) if self.by_quantile else source.reduce(job, merge)

    def total(self, source: SampleSource) -> BinSums:
        return self.over(source, self.sums, BinSums.merge)


def _quantile_edges(risks: NDArray[np.float64], places: NDArray[np.float64]) -> NDArray[np.float64]:
    """Edges at these places among the sorted risks, between two of which they are interpolated."""
    # Rounding must not move an edge off the row on which it falls.
    places = np.where(np.abs(places - places.round()) < 1e-6, places.round(), places)
    low, high = risks[np.floor(places).astype(int)], risks[np.ceil(places).astype(int)]
    edges = np.minimum(low + places % 1 * (high - low), high)
    # Tied risks that span a whole bin repeat an edge. The next higher risk opens another bin, so they keep theirs.
    after_ties = np.searchsorted(risks, edges[1:][np.diff(edges) == 0], "right")
    # The last edge may equal the one before, since the last bin is closed.
    return np.append(np.union1d(edges[:-1], risks[after_ties[after_ties < len(risks)]]), edges[-1])

"""Whether predicted risks come true at the stated rates."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calibrank import _core
from calibrank._core import Numbers
from calibrank.base.arguments import check_choice, check_count
from calibrank.base.errors import InputError, require
from calibrank.data.outcomes import Outcomes
from calibrank.metrics.discrimination import discriminate, warn_of_one_class
from calibrank.sources.columns import as_numbers

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

MAX_BINS = 100_000


class BinGaps(NamedTuple):
    """Each bin's events less its summed risk. They add across batches."""

    gaps: NDArray[np.float64]
    n: int

    def merge(self, other: BinGaps) -> BinGaps:
        return BinGaps(self.gaps + other.gaps, self.n + other.n)

    @property
    def calibration_error(self) -> float:
        return math.fsum(map(abs, self.gaps.tolist())) / self.n


@dataclass(frozen=True)
class BinSums:
    """Sums over each bin of predicted risk. They add across batches."""

    edges: NDArray[np.float64]
    rows: NDArray[np.uint64]
    events: NDArray[np.uint64]
    risk: NDArray[np.float64]
    squared_error: float
    n: int

    def merge(self, other: BinSums) -> BinSums:
        sums = self.rows + other.rows, self.events + other.events, self.risk + other.risk
        return BinSums(self.edges, *sums, self.squared_error + other.squared_error, self.n + other.n)

    @property
    def calibration_error(self) -> float:
        return BinGaps(self.events - self.risk, self.n).calibration_error

    @property
    def brier_score(self) -> float:
        return self.squared_error / self.n

    @property
    def event_rate(self) -> float:
        return int(self.events.sum()) / self.n

    @property
    def mean_risk(self) -> float:
        return float(self.risk.sum()) / self.n

    def means(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each bin's mean risk and event rate; NaN if it is empty."""
        rows = np.where(self.rows == 0, math.nan, self.rows)
        return self.risk / rows, self.events / rows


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
        if not hasattr(n_bins, "__len__") or isinstance(n_bins, str):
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

    def edges(self, y: Numbers, proba: Numbers) -> NDArray[np.float64]:
        if self._given is not None:
            return self._given
        if not self.by_quantile or not Bins().sums(y, proba).n:
            return _uniform_edges(self.count, proba.float_bits)
        risks = proba.to_numpy()
        risks[np.isnan(y.to_numpy())] = math.nan
        risks.sort()
        risks = risks[: np.count_nonzero(~np.isnan(risks))]
        edges = np.quantile(risks, np.arange(self.count + 1) / self.count)
        # Tied risks that span a whole bin repeat an edge. The next higher risk opens another bin, so they keep theirs.
        after_ties = np.searchsorted(risks, edges[1:][np.diff(edges) == 0], "right")
        # The last edge may equal the one before, since the last bin is closed.
        return np.append(np.union1d(edges[:-1], risks[after_ties[after_ties < len(risks)]]), edges[-1])

    def sums(self, y: Numbers, proba: Numbers) -> BinSums:
        return sums_at(self.edges(y, proba), y, proba)

    def total(self, outcomes: Outcomes) -> BinSums:
        return outcomes.whole(self.sums) if self.by_quantile else outcomes.total(self.sums, BinSums.merge)

    def gaps(self, y: Numbers, proba: Numbers) -> BinGaps:
        return BinGaps(*_core.bin_gaps(y, proba, self.edges(y, proba)))


def sums_at(edges: NDArray[np.float64], y: Numbers, proba: Numbers) -> BinSums:
    rows, events, risk, squared_error = _core.bin_sums(y, proba, edges)
    return BinSums(edges, rows, events, risk, squared_error, int(rows.sum()))


def brier_score(y: Any, proba: Any, *, event: Any = None, nan_policy: str = "raise", data: Any = None) -> float:
    """The mean squared difference between risk and outcome. Takes the arguments of `roc_auc`."""
    return Bins().total(Outcomes(y, proba, "proba", data, event, nan_policy)).brier_score


def predictive_metrics(
    y: Any, proba: Any, *, event: Any = None, nan_policy: str = "raise", data: Any = None
) -> dict[str, float]:
    """`roc_auc`, `average_precision`, `brier_score`, `event_rate`, `mean_predicted_risk` and `n`."""
    outcomes = Outcomes(y, proba, "proba", data, event, nan_policy)
    sums, order = Bins().total(outcomes), warn_of_one_class(discriminate(outcomes))
    return {
        "roc_auc": order.auc,
        "average_precision": order.average_precision,
        "brier_score": sums.brier_score,
        "event_rate": sums.event_rate,
        "mean_predicted_risk": sums.mean_risk,
        "n": sums.n,
    }


def expected_calibration_error(
    y: Any,
    proba: Any,
    n_bins: Any = 10,
    *,
    strategy: str = "uniform",
    event: Any = None,
    nan_policy: str = "raise",
    data: Any = None,
) -> float:
    """The sum over bins of (share of the rows) * |event rate - mean risk|.

    Bins are [low, high), and the last includes its upper edge. `n_bins` is their number or an array of their edges.
    `strategy="quantile"` fills the bins evenly, but keeps tied risks together. The other arguments are `roc_auc`'s.
    """
    bins, outcomes = Bins(n_bins, strategy), Outcomes(y, proba, "proba", data, event, nan_policy)
    return (
        outcomes.whole(bins.gaps) if bins.by_quantile else outcomes.total(bins.gaps, BinGaps.merge)
    ).calibration_error


def calibration_curve(
    y: Any,
    proba: Any,
    n_bins: Any = 10,
    *,
    strategy: str = "uniform",
    event: Any = None,
    nan_policy: str = "raise",
    data: Any = None,
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]:
    """Each bin's mean risk, event rate and row count. Empty bins stay, with NaN rates."""
    sums = Bins(n_bins, strategy).total(Outcomes(y, proba, "proba", data, event, nan_policy))
    return *sums.means(), sums.rows.astype(np.int64)


def calibration_metrics(
    y: Any,
    proba: Any,
    n_bins: Any = 10,
    *,
    strategy: str = "uniform",
    event: Any = None,
    nan_policy: str = "raise",
    data: Any = None,
) -> pd.DataFrame:
    """A pandas frame with a row for each bin that holds data, then a "summary" row with the calibration error."""
    pandas = require("pandas", "calibration_metrics")
    sums = Bins(n_bins, strategy).total(Outcomes(y, proba, "proba", data, event, nan_policy))
    used, (risks, rates) = np.flatnonzero(sums.rows), sums.means()
    return pandas.DataFrame(
        {
            "bin": [*used.tolist(), "summary"],
            "bin_low": np.append(sums.edges[used], math.nan),
            "bin_high": np.append(sums.edges[used + 1], math.nan),
            "n": np.append(sums.rows[used].astype(np.int64), sums.n),
            "observed_event_rate": np.append(rates[used], sums.event_rate),
            "mean_predicted_risk": np.append(risks[used], sums.mean_risk),
            "expected_calibration_error": np.append(np.full(len(used), math.nan), sums.calibration_error),
        }
    )

"""The expected calibration error (Naeini, Cooper and Hauskrecht 2015): Σ |events - summed risk| over bins, per row."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from calibrank import _core
from calibrank.data.sample_source import SampleSource
from calibrank.metrics.bins import Bins, BinSums

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from calibrank.data.sample import Sample


class BinGaps(NamedTuple):
    """Each bin's events less its summed risk. They add across batches, and are quicker to find than `BinSums`."""

    gaps: NDArray[np.float64]
    n: int
    total: float

    @staticmethod
    def of(bins: Bins, sample: Sample) -> BinGaps:
        sums = _core.bin_gaps(sample, bins.edges(sample))
        return BinGaps(sums.gaps, sums.n, sums.total)

    def merge(self, other: BinGaps) -> BinGaps:
        return BinGaps(self.gaps + other.gaps, self.n + other.n, self.total + other.total)


def calibration_error(sums: BinGaps | BinSums) -> float:
    return float(sum(map(abs, sums.gaps.tolist())) / sums.total)


def expected_calibration_error(
    y: Any,
    proba: Any,
    n_bins: Any = 10,
    *,
    strategy: str = "uniform",
    event: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
    data: Any = None,
) -> float:
    """The sum over bins of (share of the rows) * |event rate - mean risk|.

    Bins are [low, high), and the last includes its upper edge. `n_bins` is their number or an array of their edges.
    `strategy="quantile"` fills the bins evenly, but keeps tied risks together. The other arguments are `roc_auc`'s.
    """
    bins, source = (
        Bins(n_bins, strategy),
        SampleSource(y, {"proba": proba}, data, event, pos_label, sample_weight, nan_policy),
    )
    return calibration_error(bins.over(source, partial(BinGaps.of, bins), BinGaps.merge))

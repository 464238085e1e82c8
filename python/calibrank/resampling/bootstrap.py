"""Bootstrap intervals for a risk model.

Plain percentiles of the replicates cover too seldom just where an interval matters: no resample holds an event that
the sample lacks, and every resample overstates the calibration error. So the replicates give the variances, and each
metric's limits allow for its bias and for what a small sample may not have shown.
"""

from __future__ import annotations

import math
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calibrank import _core
from calibrank.base.arguments import check_fraction, check_resamples, check_seed
from calibrank.base.errors import CalibrankWarning, InputError
from calibrank.base.progress import run_replicates
from calibrank.base.results import Estimate, Interval
from calibrank.data.sample import MIN_CLUSTERS, Sample
from calibrank.data.sample_source import SampleSource
from calibrank.metrics.auc import auc_interval
from calibrank.metrics.bins import Bins, BinSums, sums_at
from calibrank.metrics.brier import brier
from calibrank.metrics.calibration_error import calibration_error
from calibrank.metrics.discrimination import discriminate, why_no_variance
from calibrank.metrics.intervals import NO_INTERVAL, bounded_interval, critical_t, effective_count

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_DRAWS = 10**12
# A bin's gap counts as real only as far as it lies beyond this many standard errors.
_NOISE = 2


def bootstrap_metrics(
    y: Any,
    proba: Any,
    *,
    n_resamples: int = 1000,
    seed: int = 0,
    confidence: float = 0.95,
    n_bins: Any = 10,
    strategy: str = "uniform",
    cluster: Any = None,
    event: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
    data: Any = None,
) -> dict[str, Estimate]:
    """`roc_auc`, `average_precision`, `brier_score` and `expected_calibration_error`, each with an interval.

    Rows are resampled with replacement, or whole clusters if `cluster` labels them, and keep their weights. The seed
    fixes the result, whatever the row order or thread count. The calibration error's interval is for the true error,
    which a sample overstates: it starts at 0 when chance explains the estimate.
    """
    options = check_resamples(n_resamples), check_seed(seed), check_fraction(confidence, "confidence", inclusive=False)
    bins = Bins(n_bins, strategy)
    source = SampleSource(y, {"proba": proba}, data, event, pos_label, sample_weight, nan_policy, cluster)
    resampled = source.whole(lambda sample: _Resampled(sample, bins.sums(sample)))
    estimates = resampled.estimates(*options)
    if lacking := [name for name, estimate in estimates.items() if math.isnan(estimate.low)]:
        cause = why_no_variance(discriminate(resampled.sample, True)) or "there are too few rows of a class"
        warnings.warn(f"No interval for {', '.join(lacking)}: {cause}.", CalibrankWarning, stacklevel=2)
    return estimates


def bootstrap(
    sample: Sample, edges: NDArray[np.float64], n_resamples: int, seed: int, confidence: float
) -> dict[str, Estimate]:
    return _Resampled(sample, sums_at(edges, sample)).estimates(n_resamples, seed, confidence)


class _Resampled(NamedTuple):
    sample: Sample
    sums: BinSums

    @property
    def n(self) -> int:
        return self.sums.n

    @property
    def total(self) -> float:
        return self.sums.total

    def estimates(self, n_resamples: int, seed: int, confidence: float) -> dict[str, Estimate]:
        if n_resamples * self.n > MAX_DRAWS:
            most = MAX_DRAWS // self.n
            raise InputError(f"{n_resamples:,} resamples of {self.n:,} rows would take hours. Use at most {most:,}.")
        sample = self.sample
        if sample.weight is not None or sample.cluster is not None:
            # Rows and clusters that count for nothing must not take up draws.
            sample = sample.take(sample.rows_that_count())
        found, kernel = discriminate(sample, True), _core.Bootstrap(sample, self.sums.edges)
        values = {
            "roc_auc": found.auc,
            "average_precision": found.average_precision,
            "brier_score": brier(self.sums),
            "expected_calibration_error": calibration_error(self.sums),
        }
        intervals, degrees = [NO_INTERVAL] * len(values), _degrees(sample)
        if kernel.units >= (2 if sample.cluster is None else MIN_CLUSTERS) and degrees > 1e-9:
            spread = _Spread(kernel, n_resamples, seed, degrees, confidence)
            intervals = [*spread.of_ranks(found), spread.of_brier(), spread.of_calibration_error()]
        return {
            name: Estimate(value, min(interval.low, value), max(interval.high, value))
            for (name, value), interval in zip(values.items(), intervals, strict=True)
        }


def _degrees(sample: Sample) -> float:
    """One less than Kish's effective number of clusters."""
    return math.inf if sample.cluster is None else effective_count(np.bincount(sample.cluster, sample.weights())) - 1


def _variance(replicates: NDArray[np.float64]) -> float:
    """A replicate in which the metric is undefined is left out."""
    defined = replicates[~np.isnan(replicates)]
    return float(defined.var(ddof=1)) if len(defined) > 1 else math.nan


class _Spread:
    """The variances of the replicates, and the intervals that follow from them."""

    def __init__(self, kernel: _core.Bootstrap, n_resamples: int, seed: int, degrees: float, confidence: float) -> None:
        self._observed, self._rows = kernel.observed(), kernel.row_variances()
        self._confidence, self._n_resamples, self._degrees = confidence, n_resamples, degrees
        self._gaps = self._observed.gaps / self._observed.total
        self._gap_variances = np.zeros(len(self._gaps))
        resampler = _core.Resampler([kernel.units], seed)

        def run(start: int, stop: int) -> NDArray[np.float64]:
            drawn = kernel.replicates(resampler, start, stop)
            gaps = drawn.gaps.reshape(stop - start, -1) / drawn.total[:, None]
            self._gap_variances += np.square(gaps - self._gaps).sum(axis=0) / n_resamples
            # The calibration error with the signs of the gaps held fixed, which is linear and so has no bias.
            signed = (gaps * np.where(self._gaps < 0, -1, 1)).sum(axis=1)
            return np.column_stack([drawn.auc, drawn.average_precision, brier(drawn), signed])

        replicates = run_replicates(run, n_resamples, kernel.rows, "Bootstrap")
        self._auc, self._precision, self._brier, self._error = map(_variance, replicates.T)
        design_effect = self._brier / self._rows.brier if degrees < math.inf and self._rows.brier > 1e-30 else 1.0
        self._units = max(self._rows.effective_rows / max(design_effect, 1.0), 1.0)

    def _corrected(self, variance: float, degrees: float) -> tuple[float, float]:
        """Resampling k clusters understates a variance by (k - 1) / k, and few resamples leave it unsure."""
        return variance * (1 + 1 / degrees), 1 / (1 / degrees + 1 / (self._n_resamples - 1))

    def of_ranks(self, found: _core.Discrimination) -> tuple[Interval, Interval]:
        """Of the AUC and of average precision."""
        if math.isnan(found.variance):
            # Every resample that has both classes holds the same lone row, so their spread says nothing about it.
            return NO_INTERVAL, NO_INTERVAL
        events, others = found.effective_positives, found.effective_negatives
        variance, degrees = self._corrected(self._auc, found.degrees)
        of_auc = auc_interval(self._observed.auc.item(), variance, events, others, self._confidence, degrees)
        variance, degrees = self._corrected(self._precision, found.degrees)
        precision = self._observed.average_precision.item()
        high = bounded_interval(precision, variance, events, self._confidence, degrees).high
        # Among cases and controls, one control that the sample lacks would displace the weight of several events.
        of_others = found.total - found.positive_weight
        units = min(events, others * found.positive_weight / of_others) if of_others > 0 else events
        return of_auc, Interval(bounded_interval(precision, variance, units, self._confidence, degrees).low, high)

    def of_brier(self) -> Interval:
        variance, degrees = self._corrected(self._brier, self._degrees)
        return bounded_interval(brier(self._observed).item(), variance, self._units, self._confidence, degrees)

    def of_calibration_error(self) -> Interval:
        """Noise of variance v raises the size of a gap g by at most √(g² + v) - |g|, on average (Jensen).

        So the upper limit needs no correction, and the lower one loses that much for each bin.
        """
        sizes, (variance, degrees) = np.abs(self._gaps), self._corrected(self._error, self._degrees)
        error, critical = float(sizes.sum()), critical_t(self._confidence, degrees)
        seen = self._gap_variances * (1 + 1 / self._degrees)
        # A bin that happens to have no event hardly varies in any resample, but its risks say that it could.
        noise = np.maximum(seen, self._rows.gaps * self._rows.effective_rows / self._units)
        real = np.maximum(sizes - _NOISE * np.sqrt(noise), 0)
        bias = float((np.sqrt(real**2 + noise) - real).sum())
        low = error - bias - critical * math.sqrt(variance + float((noise - seen).sum()))
        high = error + critical * math.sqrt(variance)
        unseen = bounded_interval(error, variance, self._units, self._confidence, degrees)
        return Interval(max(min(low, unseen.low), 0.0), min(max(high, unseen.high), 1.0))

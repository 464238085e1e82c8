"""Percentile bootstrap intervals."""

from __future__ import annotations

import math
import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from calibrank import _core
from calibrank._core import Numbers
from calibrank.base.arguments import check_fraction, check_resamples, check_seed
from calibrank.base.errors import CalibrankWarning, InputError
from calibrank.base.progress import run_replicates
from calibrank.base.results import Estimate
from calibrank.data.outcomes import Outcomes
from calibrank.metrics.calibration import Bins, BinSums
from calibrank.metrics.discrimination import Discrimination, why_no_interval

METRICS = ("roc_auc", "average_precision", "brier_score", "expected_calibration_error")
MAX_DRAWS = 10**12


class _Prepared(NamedTuple):
    y: Numbers
    proba: Numbers
    sums: BinSums

    @property
    def n(self) -> int:
        return self.sums.n


def bootstrap_metrics(
    y: Any,
    proba: Any,
    *,
    n_resamples: int = 1000,
    seed: int = 0,
    confidence: float = 0.95,
    n_bins: Any = 10,
    strategy: str = "uniform",
    event: Any = None,
    nan_policy: str = "raise",
    data: Any = None,
) -> dict[str, Estimate]:
    """`roc_auc`, `average_precision`, `brier_score` and `expected_calibration_error`, each with an interval.

    Rows are resampled with replacement. The seed fixes the result, whatever the row order or thread count. The
    calibration error is biased upwards in small samples, and its interval with it: see `ece_noise_floor`.
    """
    options = check_resamples(n_resamples), check_seed(seed), check_fraction(confidence, "confidence", inclusive=False)
    bins, outcomes = Bins(n_bins, strategy), Outcomes(y, proba, "proba", data, event, nan_policy)
    prepared = outcomes.whole(lambda y, proba: _Prepared(y, proba, bins.sums(y, proba)))
    order = Discrimination(*_core.discriminate(prepared.y, prepared.proba, True))
    estimates = resample(*prepared, order, *options)
    if lacking := [name for name, estimate in estimates.items() if math.isnan(estimate.low)]:
        cause = why_no_interval(order) or "the rows do not vary enough"
        warnings.warn(f"No interval for {', '.join(lacking)}: {cause}.", CalibrankWarning, stacklevel=2)
    return estimates


def resample(
    y: Numbers, proba: Numbers, sums: BinSums, order: Discrimination, n_resamples: int, seed: int, confidence: float
) -> dict[str, Estimate]:
    if n_resamples * sums.n > MAX_DRAWS:
        raise InputError(
            f"{n_resamples:,} resamples of {sums.n:,} rows would take hours. Use at most {MAX_DRAWS // sums.n:,}."
        )
    run = partial(_core.Bootstrap(y, proba, sums.edges).run, seed)
    replicates = run_replicates(run, n_resamples, sums.n, "Bootstrap").reshape(-1, len(METRICS)).T
    if min(order.positives, order.negatives) < 2:
        # Every resample that has both classes holds the same lone row, so their spread says nothing about it.
        replicates[:2] = math.nan
    values = order.auc, order.average_precision, sums.brier_score, sums.calibration_error
    estimates = {}
    for name, value, draws in zip(METRICS, values, replicates, strict=True):
        defined = draws[~np.isnan(draws)]
        low, high = np.quantile(defined, [0.5 - confidence / 2, 0.5 + confidence / 2]) if len(defined) else (0, 0)
        has_width = high - low > 1e-12 * abs(high)
        estimates[name] = Estimate(value, *((float(low), float(high)) if has_width else (math.nan, math.nan)))
    return estimates

"""Every figure of one model on one set of rows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from calibrank import _core
from calibrank.analyses.model.result import Bin, BrierDecomposition, Curves, ModelSummary, NetBenefit
from calibrank.base.results import Interval
from calibrank.metrics.calibration import rounded_to_type, sums_at
from calibrank.metrics.discrimination import Discrimination
from calibrank.metrics.intervals import normal_interval, ratio, wilson_interval
from calibrank.resampling.bootstrap import resample

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Numbers
    from calibrank.metrics.calibration import Bins, BinSums


@dataclass(frozen=True)
class Settings:
    bins: Bins
    thresholds: NDArray[np.float64]
    confidence: float
    n_resamples: int | None
    seed: int


@dataclass(frozen=True)
class Assessment:
    """A summary, and what the findings need to know besides."""

    summary: ModelSummary
    order: Discrimination
    n_clipped: int


def assess(y: Numbers, proba: Numbers, settings: Settings) -> Assessment | None:
    """None if no row has both an outcome and a risk."""
    sums, confidence = settings.bins.sums(y, proba), settings.confidence
    if not sums.n:
        return None
    figures, positives_below, negatives_below, isotonic_brier = _core.model_shape(y, proba)
    order = Discrimination(*figures)
    intercept, slope, n_clipped = _core.calibration_line(y, proba)
    uncertainty = sums.event_rate * (1 - sums.event_rate)
    observed_expected = ratio(sums.event_rate, sums.mean_risk)
    on_log_scale = normal_interval(0.0, _log_ratio_variance(sums, observed_expected), confidence)
    summary = ModelSummary(
        n=sums.n,
        n_events=order.positives,
        n_missing=len(proba) - sums.n,
        event_rate=sums.event_rate,
        mean_predicted_risk=sums.mean_risk,
        roc_auc=order.auc,
        roc_auc_interval=normal_interval(order.auc, order.variance, confidence, (0.0, 1.0)),
        average_precision=order.average_precision,
        brier_score=sums.brier_score,
        brier_decomposition=BrierDecomposition(
            max(sums.brier_score - isotonic_brier, 0.0), max(uncertainty - isotonic_brier, 0.0), uncertainty
        ),
        expected_calibration_error=sums.calibration_error,
        ece_noise_floor=_core.expected_gaps(y, proba, sums.edges) / sums.n,
        bins=_bins(sums, confidence),
        calibration_intercept=intercept[0],
        calibration_intercept_interval=normal_interval(*intercept, confidence),
        calibration_slope=slope[0],
        calibration_slope_interval=normal_interval(*slope, confidence),
        observed_expected_ratio=observed_expected,
        observed_expected_ratio_interval=Interval(
            observed_expected * math.exp(on_log_scale.low), observed_expected * math.exp(on_log_scale.high)
        ),
        net_benefit=_net_benefit(y, proba, settings.thresholds),
        bootstrap=None
        if settings.n_resamples is None
        else resample(y, proba, sums, order, settings.n_resamples, settings.seed, confidence),
        subgroups=None,
        _curves=_curves(order, positives_below, negatives_below),
    )
    return Assessment(summary, order, n_clipped)


def _log_ratio_variance(sums: BinSums, observed_expected: float) -> float:
    """The delta-method variance of log(O/E): the sum of (y - risk * O/E)², over O²."""
    events, r = int(sums.events.sum()), observed_expected
    # The events' summed risk is taken from the bins. It drops out altogether when O/E is 1.
    risk_of_events = float(np.nansum(sums.events * sums.means()[0]))
    squares = events * (1 - r * r) + r * r * sums.squared_error + 2 * r * (r - 1) * risk_of_events
    return ratio(squares, events**2)


def _bins(sums: BinSums, confidence: float) -> list[Bin]:
    columns = sums.edges[:-1], sums.edges[1:], sums.rows, *sums.means(), sums.events
    return [
        Bin(low, high, rows, risk, rate, wilson_interval(events, rows, confidence))
        for low, high, rows, risk, rate, events in zip(*(column.tolist() for column in columns), strict=True)
    ]


def _net_benefit(y: Numbers, proba: Numbers, thresholds: NDArray[np.float64]) -> list[NetBenefit]:
    sums = sums_at(np.r_[0.0, rounded_to_type(thresholds, proba.float_bits), 1.0], y, proba)
    treated, events = (np.cumsum(counts[::-1])[-2::-1] / sums.n for counts in (sums.rows, sums.events))
    odds = thresholds / (1 - thresholds)
    model, everyone = events - (treated - events) * odds, sums.event_rate - (1 - sums.event_rate) * odds
    return list(map(NetBenefit, thresholds.tolist(), model.tolist(), everyone.tolist()))


def _curves(order: Discrimination, positives_below: NDArray[np.uint64], negatives_below: NDArray[np.uint64]) -> Curves:
    hits, false_alarms = order.positives - positives_below[::-1], order.negatives - negatives_below[::-1]
    with np.errstate(invalid="ignore"):
        return Curves(false_alarms / order.negatives, hits / order.positives, hits / (hits + false_alarms))

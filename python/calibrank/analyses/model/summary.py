"""Every figure of one model on one set of rows."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from calibrank import _core
from calibrank.analyses.model import tables
from calibrank.analyses.model.result import BrierDecomposition, Drawing, ModelSummary
from calibrank.base.progress import show_progress
from calibrank.data.sample import MIN_CLUSTERS
from calibrank.metrics.auc import interval_of
from calibrank.metrics.bins import rounded_to_type, sums_at
from calibrank.metrics.brier import brier
from calibrank.metrics.calibration_error import calibration_error
from calibrank.metrics.calibration_line import intercept_interval, slope_interval
from calibrank.metrics.calibration_noise import Noise, calibration_noise
from calibrank.metrics.calibration_test import NO_TEST, CalibrationTest, calibration_test
from calibrank.metrics.discrimination import discriminate
from calibrank.metrics.intervals import ratio
from calibrank.metrics.observed_expected import observed_expected_interval
from calibrank.metrics.risk_ranges import Ranges
from calibrank.metrics.smooth_calibration import smooth_calibration
from calibrank.metrics.threshold_accuracy import at_thresholds, net_benefits
from calibrank.resampling.bootstrap import bootstrap

if TYPE_CHECKING:
    from calibrank.analyses.model.options import ModelOptions
    from calibrank.data.sample import Sample

# Below this, the percents of `net_benefit` are too coarse to draw.
_SMALL_RISKS = 0.2


class Assessment(NamedTuple):
    """A summary, and what the findings and the tests between subgroups need to know besides."""

    summary: ModelSummary
    cohort: _core.Cohort
    discrimination: _core.Discrimination
    line: _core.CalibrationLine
    test: CalibrationTest
    noise: Noise
    total_weight: float
    n_weightless: int


def usable_confidence(confidence: float, n_clusters: int | None) -> float:
    """NaN, and with it every limit, if the clusters are too few to show how much they vary."""
    return confidence if n_clusters is None or n_clusters >= MIN_CLUSTERS else math.nan


def assess(sample: Sample, options: ModelOptions, *, drawn: bool = True) -> Assessment | None:
    """None if no row has an outcome, a risk and some weight. A subgroup is not `drawn`."""
    cohort = _core.Cohort(sample)
    if not (n := len(cohort)):
        return None
    edges, float_bits = tables.bin_edges(options.bins, sample, cohort), sample.score.float_bits
    sums, confidence = sums_at(edges, sample), usable_confidence(options.confidence, cohort.n_clusters)
    n_missing, sample = len(sample.score) - sums.n, as_counted(sample, cohort, sums.n)
    order, line = discriminate(sample, True), cohort.calibration_line()
    test = NO_TEST if math.isnan(confidence) else calibration_test(cohort, line)
    rarer_rows = min(order.positives, order.negatives)
    bins, smooth = tables.binned(cohort, edges), smooth_calibration(cohort, rarer_rows)
    noise, shown_bins = calibration_noise(bins), tables.shown_bins(bins, edges.tolist(), confidence)
    isotonic, uncertainty = cohort.isotonic_brier(), sums.event_rate * (1 - sums.event_rate)
    usual_risks, grid = tables.usual_risks(cohort, rarer_rows), tables.net_benefit_grid(cohort, float_bits)
    benefits, accuracies = grid, []
    if named := options.named_thresholds:
        cuts = cohort.rows_below(rounded_to_type(np.array(named), float_bits))
        benefits = net_benefits(cohort, named, cuts)
        accuracies = list(show_progress(at_thresholds(cohort, named, cuts, confidence), len(named), "Thresholds"))
    highest = tables.round_limit(float(usual_risks[-1]))
    crowded = drawn and any(2 * row.n > n for row in shown_bins) and highest < 1
    finer = drawn and highest <= _SMALL_RISKS
    summary = ModelSummary(
        n=n,
        n_events=order.positives,
        n_missing=n_missing,
        event_rate=sums.event_rate,
        mean_predicted_risk=sums.mean_risk,
        roc_auc=order.auc,
        roc_auc_interval=interval_of(order, options.confidence),
        average_precision=order.average_precision,
        brier_score=brier(sums),
        brier_decomposition=BrierDecomposition(
            max(brier(sums) - isotonic, 0.0), max(uncertainty - isotonic, 0.0), uncertainty
        ),
        expected_calibration_error=calibration_error(sums),
        ece_noise_floor=noise.mean,
        bins=shown_bins,
        calibration_intercept=line.intercept.value,
        calibration_intercept_interval=intercept_interval(line, confidence),
        calibration_slope=line.slope.value,
        calibration_slope_interval=slope_interval(cohort, line, confidence),
        observed_expected_ratio=ratio(sums.event_rate, sums.mean_risk),
        observed_expected_ratio_interval=observed_expected_interval(Ranges(cohort, [0, n]), confidence),
        net_benefit=benefits,
        bootstrap=None
        if options.n_resamples is None
        else bootstrap(sample, edges, options.n_resamples, options.seed, options.confidence),
        n_clusters=cohort.n_clusters,
        calibration_p_value=test.p_value,
        ici=smooth.ici,
        e50=smooth.e50,
        e90=smooth.e90,
        smooth_curve=tables.smooth_curve(cohort, smooth, usual_risks),
        at_thresholds=accuracies,
        _curves=tables.curves(cohort),
        _drawing=Drawing(
            tables.tenths(cohort, confidence) if crowded else shown_bins,
            crowded,
            tables.net_benefit_grid(cohort, float_bits, highest) if finer else grid,
            highest if finer else 1.0,
            highest,
        ),
    )
    return Assessment(summary, cohort, order, line, test, noise, sums.total, sums.n - n)


def as_counted(sample: Sample, cohort: _core.Cohort, n_complete: int) -> Sample:
    """Without the rows of no weight, and without weights or clusters that make no difference to the rows used."""
    if len(cohort) < n_complete:
        sample = sample.take(sample.rows_that_count())
    weight, cluster = sample.weight if cohort.weighted else None, sample.cluster if cohort.n_clusters else None
    return sample._replace(weight=weight, cluster=cluster)

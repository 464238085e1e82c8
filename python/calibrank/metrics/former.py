"""The former signatures, until their last callers take a `Sample`."""
# ruff: noqa
# mypy: ignore-errors

from typing import NamedTuple

from calibrank.data.sample import Sample
from calibrank.metrics import auc_comparison, bins
from calibrank.metrics.auc import AucInterval, roc_auc, roc_auc_interval
from calibrank.metrics.auc_comparison import AucComparison, compare_auc
from calibrank.metrics.average_precision import average_precision
from calibrank.metrics.bins import MAX_BINS, rounded_to_type
from calibrank.metrics.brier import brier, brier_score
from calibrank.metrics.calibration_error import calibration_error, expected_calibration_error
from calibrank.metrics.predictive import predictive_metrics


class Discrimination(NamedTuple):
    positives: int
    negatives: int
    auc: float
    average_precision: float
    variance: float


class BinSums(bins.BinSums):
    brier_score = property(brier)
    calibration_error = property(calibration_error)


class Bins(bins.Bins):
    def sums(self, y, proba):
        return BinSums(*super().sums(Sample(y, proba)))


def sums_at(edges, y, proba):
    return bins.sums_at(edges, Sample(y, proba))


def where_scored(y, first, second):
    return Sample(y, first).where_scored(second).outcome


def paired_test(y, first, second, confidence):
    return auc_comparison.paired_test(Sample(y, first), second, confidence)


def why_no_interval(sums):
    if min(sums.positives, sums.negatives) == 1:
        return f"there is only one {'event' if sums.positives == 1 else 'non-event'}"
    if sums.variance == 0:
        return "every row has the same score" if sums.auc == 0.5 else "the score separates the classes perfectly"

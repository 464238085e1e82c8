"""The difference between two AUCs on the same rows. The method is in rust/core/src/prediction/paired.rs."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass
from typing import Any

from calibrank import _core
from calibrank._core import Numbers
from calibrank.base.arguments import check_choice, check_fraction
from calibrank.base.errors import CalibrankWarning
from calibrank.data.sample import Sample
from calibrank.data.sample_source import SampleSource
from calibrank.metrics.auc import METHODS
from calibrank.metrics.discrimination import why_no_variance


@dataclass(frozen=True)
class AucComparison:
    """The first AUC less the second, with its interval and a two-sided paired test."""

    difference: float
    low: float
    high: float
    z: float
    p_value: float


def _comparison(test: _core.PairedTest) -> AucComparison:
    return AucComparison(test.difference.auc, test.low, test.high, test.z, test.p_value)


def paired_test(sample: Sample, second: Numbers, confidence: float) -> AucComparison:
    """The sample's score against `second`, on the rows that both score."""
    return _comparison(_core.compare_aucs(sample.where_scored(second), second, confidence, False))


def compare_auc(
    y: Any,
    scores_a: Any,
    scores_b: Any,
    confidence: float = 0.95,
    *,
    method: str = "robust",
    cluster: Any = None,
    event: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
    data: Any = None,
) -> AucComparison:
    """A paired test of two scores for the same rows. `difference` is a less b.

    It is DeLong's test unless a class has under 30 rows or both scores are all but perfect, and always with
    `method="delong"`. The other arguments are those of `roc_auc_interval`.
    """
    confidence = check_fraction(confidence, "confidence", inclusive=False)
    check_choice(method, "method", METHODS)

    def run(sample: Sample, second: Numbers) -> _core.PairedTest:
        # Otherwise a missing score is refused, so there is no need to look for one first.
        shared = sample.where_scored(second) if nan_policy == "omit" else sample
        return _core.compare_aucs(shared, second, confidence, method == "delong")

    scores = {"scores_a": scores_a, "scores_b": scores_b}
    test = SampleSource(y, scores, data, event, pos_label, sample_weight, nan_policy, cluster).whole(run)
    if math.isnan(test.p_value):
        other = "a class has no rows" if math.isnan(test.difference.auc) else "the difference is the same in every row"
        cause = why_no_variance(test.difference) or other
        warnings.warn(f"The AUCs cannot be tested: {cause}.", CalibrankWarning, stacklevel=2)
    return _comparison(test)

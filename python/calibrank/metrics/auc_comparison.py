"""The difference between two AUCs on the same rows.

With enough rows of each class this is the paired test of DeLong, DeLong and Clarke-Pearson (1988). With fewer, the
difference is skewed and its variance unsure, so its limits are recovered from those of the two AUCs and their
correlation (Zou and Donner 2008), and the p-value is the level at which they reach 0.
"""

from __future__ import annotations

import math
import warnings
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any, NamedTuple

from calibrank import _core
from calibrank._core import Numbers
from calibrank.base.arguments import check_choice, check_fraction
from calibrank.base.errors import CalibrankWarning
from calibrank.data.sample import Sample
from calibrank.data.sample_source import SampleSource
from calibrank.metrics.auc import METHODS, interval_of
from calibrank.metrics.discrimination import discriminate, why_no_variance
from calibrank.metrics.distributions import normal_quantile
from calibrank.metrics.intervals import critical_t, normal_interval, two_sided_p

FEW_ROWS = 30
"""Under this many rows in a class, or rows' worth with weights or clusters, DeLong's test is not used."""

# A confidence level cannot be told from 1 beyond about exp(-35).
_LOG_P_STEPS, _LOG_P_STEP = 35 * 10**7, 1e-7


@dataclass(frozen=True)
class AucComparison:
    """The first AUC less the second, with its interval and a two-sided paired test."""

    difference: float
    low: float
    high: float
    z: float
    p_value: float


class _Pair(NamedTuple):
    sample: Sample
    second: Numbers
    difference: _core.Discrimination

    @staticmethod
    def of(sample: Sample, second: Numbers) -> _Pair:
        shared = sample.where_scored(second)
        return _Pair(shared, second, _core.discrimination_difference(shared, second))

    @property
    def n(self) -> int:
        return self.difference.n

    @property
    def total(self) -> float:
        return self.difference.total

    def test(self, confidence: float, method: str = "robust") -> AucComparison:
        found = self.difference
        fewest = min(found.effective_positives, found.effective_negatives)
        if method == "robust" and found.variance >= 0 and (fewest < FEW_ROWS - 1e-6 or not found.variance):
            return self._from_limits(confidence, min(found.degrees, fewest - 1))
        # Two scores that order the rows alike have no variance between them, and no difference either.
        alike = found.variance == found.auc == 0
        z = found.auc / math.sqrt(found.variance) if found.variance > 0 else 0.0 if alike else math.nan
        interval = normal_interval(found.auc, found.variance, confidence, (-1.0, 1.0), found.degrees)
        return AucComparison(found.auc, interval.low, interval.high, z, two_sided_p(z, found.degrees))

    def _from_limits(self, confidence: float, degrees: float) -> AucComparison:
        first, second = discriminate(self.sample, True), discriminate(self.sample.with_score(self.second), True)
        difference, variance = self.difference.auc, self.difference.variance
        spreads = 2 * math.sqrt(first.variance * second.variance)
        correlation = (first.variance + second.variance - variance) / spreads if spreads else 0.0

        def limits(level: float) -> tuple[float, float]:
            a, b = interval_of(first, level), interval_of(second, level)
            least = critical_t(level, degrees) ** 2 * variance
            down, up = (
                math.sqrt(max(one**2 + other**2 - 2 * correlation * one * other, least))
                for one, other in [(first.auc - a.low, b.high - second.auc), (a.high - first.auc, second.auc - b.low)]
            )
            return max(difference - down, -1.0), min(difference + up, 1.0)

        def reaches_zero(step: int) -> bool:
            low, high = limits(-math.expm1(-step * _LOG_P_STEP))
            return low <= 0 <= high

        p_value = math.exp(-bisect_left(range(_LOG_P_STEPS), True, key=reaches_zero) * _LOG_P_STEP)
        z = math.copysign(normal_quantile(p_value / 2), difference) + 0.0
        return AucComparison(difference, *limits(confidence), z, p_value)


def paired_test(sample: Sample, second: Numbers, confidence: float) -> AucComparison:
    """The sample's score against `second`, on the rows that both score."""
    return _Pair.of(sample, second).test(confidence)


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

    It is DeLong's test from 30 rows in each class, and always with `method="delong"`. The other arguments are those of
    `roc_auc_interval`.
    """
    confidence, method = (
        check_fraction(confidence, "confidence", inclusive=False),
        check_choice(method, "method", METHODS),
    )
    scores = {"scores_a": scores_a, "scores_b": scores_b}
    pair = SampleSource(y, scores, data, event, pos_label, sample_weight, nan_policy, cluster).whole(_Pair.of)
    test = pair.test(confidence, method)
    if math.isnan(test.p_value):
        other = "a class has no rows" if math.isnan(test.difference) else "the difference is the same in every row"
        cause = why_no_variance(pair.difference) or other
        warnings.warn(f"The AUCs cannot be tested: {cause}.", CalibrankWarning, stacklevel=2)
    return test

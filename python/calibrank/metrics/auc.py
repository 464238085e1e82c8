"""The area under the ROC curve: the chance that an event scores above a non-event, ties counting half."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass
from typing import Any

from calibrank import _core
from calibrank._core import Detail
from calibrank.base.arguments import check_choice, check_fraction
from calibrank.base.errors import CalibrankWarning
from calibrank.base.results import Estimate, Interval
from calibrank.data.sample_source import SampleSource
from calibrank.metrics.discrimination import discriminate_all, warn_of_one_class, why_no_variance
from calibrank.metrics.intervals import normal_interval

METHODS = ("robust", "delong")


@dataclass(frozen=True)
class AucInterval(Estimate):
    """An AUC with its interval, and its variance: DeLong's, or that of the design if there are weights or clusters."""

    variance: float


def roc_auc(
    y: Any,
    scores: Any,
    *,
    event: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
    data: Any = None,
) -> float:
    """The chance that an event scores above a non-event, ties counting half. NaN, with a warning, for one class.

    Args:
        y: Bool, or 0 and 1, unless `event` names the positive one of two labels.
        pos_label: scikit-learn's name for `event`, and the one to give to `make_scorer`.
        sample_weight: A weight for each row. Only their ratios matter.
        nan_policy: "omit" leaves out the rows that lack an outcome or a score; "raise" refuses them.
        data: A table of any size. The other columns are then given by their names.
    """
    source = SampleSource(y, {"scores": scores}, data, event, pos_label, sample_weight, nan_policy)
    return warn_of_one_class(discriminate_all(source, Detail.AUC)).auc


def roc_auc_interval(
    y: Any,
    scores: Any,
    confidence: float = 0.95,
    *,
    method: str = "robust",
    cluster: Any = None,
    event: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
    data: Any = None,
) -> AucInterval:
    """The AUC with its interval. Where there can be none, the limits are NaN and a warning says why.

    The default keeps its level with few events and near 1, and comes close to DeLong's on ample data.
    `method="delong"` gives pROC's limits. `cluster` labels the rows that are not independent, such as one patient's
    visits, and `sample_weight` is taken for sampling weights. The other arguments are `roc_auc`'s.
    """
    confidence = check_fraction(confidence, "confidence", inclusive=False)
    check_choice(method, "method", METHODS)
    source = SampleSource(y, {"scores": scores}, data, event, pos_label, sample_weight, nan_policy, cluster)
    found = warn_of_one_class(discriminate_all(source, Detail.VARIANCE))
    cause = why_no_variance(found)
    if method == "robust":
        interval = interval_of(found, confidence)
    else:
        interval = normal_interval(found.auc, found.variance, confidence, (0.0, 1.0), found.degrees)
        if found.variance == 0:
            cause = 'DeLong\'s variance is 0, as at perfect separation. Leave out method="delong"'
    if cause:
        warnings.warn(f"The AUC has no interval: {cause}.", CalibrankWarning, stacklevel=2)
    return AucInterval(found.auc, interval.low, interval.high, found.variance)


def auc_interval(
    auc: float, variance: float, positives: float, negatives: float, confidence: float, degrees: float = math.inf
) -> Interval:
    """The union of DeLong's limits and score limits of Newcombe's kind: see rust/core/src/prediction/interval.rs."""
    return Interval(*_core.auc_limits(auc, variance, positives, negatives, confidence, degrees))


def interval_of(found: _core.Discrimination, confidence: float) -> Interval:
    rows = found.effective_positives, found.effective_negatives
    return auc_interval(found.auc, found.variance, *rows, confidence, found.degrees)

"""The usual figures of a risk model in one call."""

from __future__ import annotations

from typing import Any

from calibrank._core import Detail
from calibrank.data.sample_source import SampleSource
from calibrank.metrics.bins import Bins
from calibrank.metrics.brier import brier
from calibrank.metrics.discrimination import discriminate_all, warn_of_one_class


def predictive_metrics(
    y: Any,
    proba: Any,
    *,
    event: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
    data: Any = None,
) -> dict[str, float]:
    """`roc_auc`, `average_precision`, `brier_score`, `event_rate`, `mean_predicted_risk` and `n`, the number of rows.

    Takes the arguments of `roc_auc`.
    """
    source = SampleSource(y, {"proba": proba}, data, event, pos_label, sample_weight, nan_policy)
    sums, found = Bins().total(source), warn_of_one_class(discriminate_all(source, Detail.PRECISION))
    return {
        "roc_auc": found.auc,
        "average_precision": found.average_precision,
        "brier_score": brier(sums),
        "event_rate": sums.event_rate,
        "mean_predicted_risk": sums.mean_risk,
        "n": sums.n,
    }

"""Average precision, without interpolation, as scikit-learn defines it."""

from __future__ import annotations

import warnings
from typing import Any

from calibrank._core import Detail
from calibrank.base.errors import CalibrankWarning
from calibrank.data.sample_source import SampleSource
from calibrank.metrics.discrimination import discriminate_all


def average_precision(
    y: Any,
    scores: Any,
    *,
    event: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
    data: Any = None,
) -> float:
    """The mean, over the events, of the precision among the rows that score at least as high. NaN without events.

    Takes the arguments of `roc_auc`.
    """
    source = SampleSource(y, {"scores": scores}, data, event, pos_label, sample_weight, nan_policy)
    found = discriminate_all(source, Detail.PRECISION)
    if not found.positive_weight:
        warnings.warn("There are no events, so average precision is undefined.", CalibrankWarning, stacklevel=2)
    return found.average_precision

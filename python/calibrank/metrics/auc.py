"""The area under the ROC curve, and its interval."""

from __future__ import annotations

import math

from calibrank import _core
from calibrank.base.results import Interval


def auc_interval(
    auc: float, variance: float, positives: float, negatives: float, confidence: float, degrees: float = math.inf
) -> Interval:
    """Limits that keep their level with few events and at perfect separation, and near DeLong's on ample data."""
    return Interval(*_core.auc_limits(auc, variance, positives, negatives, confidence, degrees))

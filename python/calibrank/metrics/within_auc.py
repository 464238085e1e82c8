"""The AUC within subgroups: how well scores separate events from non-events of the same subgroup.

It is the mean of the subgroups' AUCs with van Elteren's (1960) weights, events * non-events / rows.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from calibrank.base.results import Estimate
from calibrank.metrics.auc import auc_interval

if TYPE_CHECKING:
    from calibrank import _core


def within_auc(subgroups: Sequence[tuple[float, _core.Discrimination]], confidence: float) -> Estimate:
    """Each subgroup comes with its total weight."""
    parts = [
        (total * (rate := found.positive_weight / found.total) * (1 - rate), found)
        for total, found in subgroups
        if found.positives and found.negatives
    ]
    if not (whole := sum(weight for weight, _ in parts)):
        return Estimate(math.nan, math.nan, math.nan)
    auc = variance = doubt = positives = negatives = 0.0
    for weight, found in parts:
        share, own = weight / whole, (found.effective_positives, found.effective_negatives)
        if not min(own) > 0:
            own = found.positives, found.negatives
        # A subgroup that is too small to show its variance gets that of random scores.
        term = share**2 * (found.variance if found.variance > 0 else (sum(own) + 1) / (12 * math.prod(own)))
        auc, variance = auc + share * found.auc, variance + term
        doubt += term**2 / found.degrees if found.degrees > 0 else 0.0
        positives, negatives = positives + own[0], negatives + own[1]
    auc = min(auc, 1.0)
    limits = auc_interval(auc, variance, positives, negatives, confidence, variance**2 / doubt if doubt else math.inf)
    return Estimate(auc, limits.low, limits.high)

"""What a reader should know about a model, in plain sentences."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from calibrank import _core
from calibrank.base import wording
from calibrank.base.results import Finding
from calibrank.metrics.discrimination import why_no_interval

if TYPE_CHECKING:
    from calibrank.analyses.model.result import ModelSummary
    from calibrank.analyses.model.summary import Assessment

# With ten bins, a calibrated model stays below this multiple of its noise floor about 19 times in 20.
_WITHIN_NOISE = 1.5
_ENOUGH_EVENTS = 100


def model_findings(name: str, assessment: Assessment) -> Iterator[Finding]:
    for code, sentence in [*_skill(assessment), *_calibration(assessment.summary), *_data(assessment)]:
        yield Finding(code, f"{name}: {sentence}")


def degenerate_case(assessment: Assessment) -> tuple[str, str] | None:
    order = assessment.order
    if not order.positives or not order.negatives:
        which = "every row is an event" if order.positives else "there are no events"
        return "one_class", f"{which}, so the AUC and the calibration line are undefined."
    if cause := why_no_interval(order):
        separated = order.variance == 0 and order.auc != 0.5
        advice = " Check that the outcome has not leaked into the model." if separated else ""
        return "perfect_separation" if separated else "degenerate", f"{cause}, so the AUC has no interval.{advice}"
    if math.isnan(assessment.summary.calibration_slope):
        return "degenerate", "the risks of events and non-events do not overlap, so there is no calibration slope."
    return None


def _skill(assessment: Assessment) -> Iterator[tuple[str, str]]:
    if case := degenerate_case(assessment):
        yield case
    model = assessment.summary
    if model.roc_auc_interval.high < 0.5:
        yield "below_chance", f"the AUC of {model.roc_auc:.2f} is below chance. Check which label is the event."
    elif model.roc_auc_interval.low <= 0.5:
        yield "no_discrimination", f"the AUC of {model.roc_auc:.2f} cannot be told from chance."


def _calibration(model: ModelSummary) -> Iterator[tuple[str, str]]:
    error, floor = wording.number(model.expected_calibration_error), wording.number(model.ece_noise_floor)
    if model.expected_calibration_error <= _WITHIN_NOISE * model.ece_noise_floor:
        chance = "is within what a perfectly calibrated model would show by chance"
        yield "ece_within_noise", f"the calibration error of {error} {chance} (about {floor})."
    else:
        yield "miscalibrated", f"the calibration error of {error} is well above the {floor} that chance would give."
    intercept, slope = model.calibration_intercept_interval, model.calibration_slope_interval
    if intercept.low > 0 or intercept.high < 0:
        rates = f"{wording.number(model.mean_predicted_risk)} predicted, {wording.number(model.event_rate)} observed"
        yield "biased_risk", f"risks are too {'low' if intercept.low > 0 else 'high'} on average ({rates})."
    if slope.low > 1 or slope.high < 1:
        fault = "too timid" if slope.low > 1 else "too extreme"
        yield "calibration_slope", f"risks are {fault} (calibration slope {model.calibration_slope:.2f}; 1 is ideal)."


def _data(assessment: Assessment) -> Iterator[tuple[str, str]]:
    model = assessment.summary
    if model.n_missing:
        yield "missing_rows", f"left out for a missing outcome or risk: {wording.count(model.n_missing, 'row')}."
    fewest = min(model.n_events, model.n - model.n_events)
    if 0 < fewest < _ENOUGH_EVENTS:
        few = wording.count(fewest, "event" if fewest == model.n_events else "non-event")
        yield "few_events", f"with {few}, the calibration figures are imprecise."
    if assessment.n_clipped:
        risks = wording.count(assessment.n_clipped, "risk is", "risks are")
        limit = f"{_core.LOGIT_CLIP:g}"
        yield "clipped_risks", f"{risks} within {limit} of 0 or 1. The calibration line moves them to that distance."

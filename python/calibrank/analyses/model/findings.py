"""What a reader should know about a model, as codes and plain sentences."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from calibrank.base import wording
from calibrank.data.sample import MIN_CLUSTERS
from calibrank.metrics.intervals import critical_z
from calibrank.metrics.risk_ranges import Ranges

if TYPE_CHECKING:
    from calibrank.analyses.model.result import ModelSummary
    from calibrank.analyses.model.summary import Assessment

Sentences = Iterator[tuple[str, str]]

RISKS_ARE_OFF = frozenset({"miscalibrated", "biased_risk", "calibration_slope", "subgroups_differ"})
_ENOUGH_EVENTS = 100
_ENOUGH_CLUSTERS = 20


def _rate(value: float) -> str:
    return f"{value:.2g}" if value < 0.01 else wording.number(value)


def _p(value: float) -> str:
    text = wording.p_value(value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def model_findings(assessment: Assessment, confidence: float) -> Sentences:
    model = assessment.summary
    yield from undefined_figures(assessment)
    if model.roc_auc_interval.high < 0.5:
        yield "below_chance", f"the AUC of {model.roc_auc:.2f} is below chance. Check which label is the event."
    elif model.roc_auc_interval.low <= 0.5:
        yield "no_discrimination", f"the AUC of {model.roc_auc:.2f} cannot be told from chance."
    yield from _calibration(assessment, confidence)
    yield from _rows(assessment)
    yield from _certain_risks(assessment)


def undefined_figures(assessment: Assessment) -> Sentences:
    model, order = assessment.summary, assessment.discrimination
    if model.n_clusters is not None and model.n_clusters < MIN_CLUSTERS:
        clusters = wording.count(model.n_clusters, "cluster")
        yield (
            "too_few_clusters",
            f"inconclusive: with {clusters} there are no intervals or tests. They need {MIN_CLUSTERS}.",
        )
    if not order.positives or not order.negatives:
        which = "every row is an event" if order.positives else "there are no events"
        yield "one_class", f"{which}, so the AUC and the calibration line are undefined."
    elif min(order.positives, order.negatives) == 1:
        yield (
            "degenerate",
            f"there is only one {'event' if order.positives == 1 else 'non-event'}, so the AUC has no interval.",
        )
    elif min(order.auc, 1 - order.auc) < 1e-15:
        advice = "Check that the outcome has not leaked into the model."
        yield (
            "perfect_separation",
            f"the risks separate the classes perfectly, so there is no calibration slope. {advice}",
        )
    elif math.isnan(model.calibration_slope):
        yield "degenerate", f"{_why_no_slope(assessment)}, so there is no calibration slope."


def _why_no_slope(assessment: Assessment) -> str:
    cohort = assessment.cohort
    start, stop = cohort.interior
    if cohort.risks(0, 1)[0] == cohort.risks(len(cohort) - 1, len(cohort))[0]:
        return "every row has the same score"
    if start == stop:
        return "every risk is 0 or 1"
    return f"the risks of events and non-events do not overlap{' between 0 and 1' * (stop - start < len(cohort))}"


def _calibration(assessment: Assessment, confidence: float) -> Sentences:
    model, noise, alpha = assessment.summary, assessment.noise, 1 - confidence
    error, floor = _rate(model.expected_calibration_error), _rate(noise.mean)
    if model.calibration_p_value < alpha:
        evidence = f"{_p(model.calibration_p_value)}; the smooth curve is off by {_rate(model.ici)}"
        yield "miscalibrated", f"the risks differ from the event rates by more than chance ({evidence} on average)."
    elif model.calibration_p_value >= alpha and (
        model.expected_calibration_error <= noise.mean + critical_z(confidence) * noise.deviation
    ):
        chance = "is within what a perfectly calibrated model would show by chance"
        yield "ece_within_noise", f"the calibration error of {error} {chance} (about {floor})."
    intercept, slope = model.calibration_intercept_interval, model.calibration_slope_interval
    # With a few events the interval alone is too eager, and with none there is no interval.
    if assessment.test.level_p_value < alpha and not intercept.low <= 0 <= intercept.high:
        too_low = assessment.line.excess > 0
        rates = f"{_rate(model.mean_predicted_risk)} predicted, {_rate(model.event_rate)} observed"
        where = (
            f"on average ({rates})" if too_low == (model.event_rate > model.mean_predicted_risk) else "between 0 and 1"
        )
        yield "biased_risk", f"risks are too {'low' if too_low else 'high'} {where}."
    if slope.low > 1 or slope.high < 1:
        fault = "too timid" if slope.low > 1 else "reversed" if slope.high < 0 else "too extreme"
        yield "calibration_slope", f"risks are {fault} (calibration slope {model.calibration_slope:.2f}; 1 is ideal)."


def _rows(assessment: Assessment) -> Sentences:
    model, order = assessment.summary, assessment.discrimination
    if model.n_missing:
        yield "missing_rows", f"left out for a missing outcome or risk: {wording.count(model.n_missing, 'row')}."
    if assessment.n_weightless:
        yield "zero_weights", f"left out for a weight of 0: {wording.count(assessment.n_weightless, 'row')}."
    if model.n_clusters is not None and MIN_CLUSTERS <= model.n_clusters < _ENOUGH_CLUSTERS:
        yield "few_clusters", f"with {model.n_clusters} clusters, intervals are wide and tests find only large faults."
    whole = Ranges(assessment.cohort, [0, model.n])
    classes = zip(whole.cells()[0], (order.negatives, order.positives), ("non-event", "event"), strict=True)
    worth, rows, noun = min((cell.weight / cell.unit, rows, noun) for cell, rows, noun in classes)
    worth /= whole.rate_effect(0, 0.5)
    if rows and round(worth) < _ENOUGH_EVENTS:
        design = f", worth about {max(round(worth), 1)} in this design" if round(worth) < rows else ""
        yield "few_events", f"with {wording.count(rows, noun)}{design}, the calibration figures are imprecise."


def _certain_risks(assessment: Assessment) -> Sentences:
    cohort = assessment.cohort
    start, stop = cohort.interior
    if certain := len(cohort) - (stop - start):
        missed = wording.count(cohort.confident_misses(), "confident miss", "confident misses")
        risks = wording.count(certain, "risk is", "risks are")
        yield "clipped_risks", f"{risks} exactly 0 or 1, with {missed}. The calibration line leaves such rows out."


def subgroup_findings(model: ModelSummary, alpha: float) -> Sentences:
    if model.subgroups and model.subgroups_p_value is not None and model.subgroups_p_value < alpha:
        # A tiny subgroup can have the most extreme ratio by chance, so their limits choose the two to quote.
        known = [item for item in model.subgroups.items() if item[1].observed_expected_ratio_interval.low >= 0]
        lowest = min(known, key=lambda item: item[1].observed_expected_ratio_interval.high, default=None)
        highest = max(known, key=lambda item: item[1].observed_expected_ratio_interval.low, default=None)
        example = ""
        if lowest and highest:
            (low, a), (high, b) = lowest, highest
            if a.observed_expected_ratio_interval.high < b.observed_expected_ratio_interval.low:
                ratios = f"{a.observed_expected_ratio:.2f} in {low} and {b.observed_expected_ratio:.2f} in {high}"
                example = f": observed over expected is {ratios}"
        evidence = _p(model.subgroups_p_value)
        yield "subgroups_differ", f"calibration varies between subgroups by more than chance ({evidence}){example}."
    within = model.within_subgroups_auc
    # An interval that is merely wide also holds 0.5, so most of the pooled AUC's lead must be shown to be missing.
    if within and model.roc_auc_interval.low > 0.5 and within.low <= 0.5 and within.high < (model.roc_auc + 0.5) / 2:
        yield (
            "between_subgroups",
            f"the AUC of {model.roc_auc:.2f} comes from differences between subgroups. Within them it is "
            f"{within.value:.2f}, which does not beat chance.",
        )

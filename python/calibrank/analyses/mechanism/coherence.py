"""The share of interventions that move a model's risk the way that biology says they should."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank.base import provenance, wording
from calibrank.base.arguments import check_fraction
from calibrank.base.results import Finding, Interval, Result, Verdict
from calibrank.metrics.intervals import ratio, wilson_interval
from calibrank.sources.build import table_of_rows
from calibrank.sources.columns import numbers_in, texts_in
from calibrank.sources.open import open_source

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.sources.source import Role, Source

EFFECT = "mean_absolute_risk_change"
SEVERITY = "intervention_severity_weight"
# The factors of each weighted score.
_WEIGHTINGS = {
    "effect_weighted_coherence": ("effect",),
    "severity_weighted_coherence": ("severity",),
    "severity_effect_weighted_coherence": ("effect", "severity"),
}
_MOST_ROWS_REPORTED = 200


def biological_coherence_score(counterfactual: Any) -> float:
    """The correct rows over the tested rows, or NaN if none is tested.

    A row is tested when `expected_direction` is neither 0 nor missing and its `status`, if there is one, is not
    "untestable". It is correct when `observed_direction` has the same sign.
    """
    tested, correct = _sums(open_source(counterfactual), [], SEVERITY)[0]
    return ratio(float(correct), float(tested))


def effect_weighted_biological_coherence(counterfactual: Any) -> float:
    """The coherence score with each row weighted by `|mean_absolute_risk_change|`; NaN without that column."""
    return _weighted(counterfactual, "effect_weighted_coherence", SEVERITY)


def severity_weighted_biological_coherence(counterfactual: Any, severity_column: str = SEVERITY) -> float:
    """The coherence score weighted by severity; NaN if that is absent, negative or not finite in a tested row."""
    return _weighted(counterfactual, "severity_weighted_coherence", severity_column)


def severity_effect_weighted_biological_coherence(counterfactual: Any, severity_column: str = SEVERITY) -> float:
    """The coherence score weighted by the product of severity and effect."""
    return _weighted(counterfactual, "severity_effect_weighted_coherence", severity_column)


def biological_coherence_summary(
    counterfactual: Any, severity_column: str = SEVERITY, *, confidence: float = 0.95
) -> Any:
    """A one-row table of the counts, the four scores, and the Wilson interval of the plain score."""
    source = open_source(counterfactual)
    figures, interval = _summary(source, severity_column, confidence)
    figures |= {"biological_coherence_low": interval.low, "biological_coherence_high": interval.high}
    return source.like(table_of_rows([figures]))


def _weighted(counterfactual: Any, weighting: str, severity_column: str) -> float:
    tested, correct = _sums(open_source(counterfactual), [weighting], severity_column)[1]
    return ratio(float(correct), float(tested))


def _summary(source: Source, severity_column: str, confidence: float) -> tuple[dict[str, Any], Interval]:
    confidence = check_fraction(confidence, "confidence", inclusive=False)
    sums = _sums(source, list(_WEIGHTINGS), severity_column).tolist()
    tested, correct = map(int, sums[0])
    scores = zip(["biological_coherence_score", *_WEIGHTINGS], (ratio(hit, total) for total, hit in sums), strict=True)
    counts = {"tested_intervention_count": tested, "correct_direction_count": correct}
    return counts | dict(scores), wilson_interval(correct, tested, confidence)


def _sums(source: Source, weightings: list[str], severity_column: str) -> NDArray[np.float64]:
    """The tested and the correct rows: counted, and then under each weighting."""
    names = {"expected": source.find("expected_direction"), "observed": source.find("observed_direction")}
    needed = {"status", *(factor for weighting in weightings for factor in _WEIGHTINGS[weighting])}
    for part, name in {"status": "status", "effect": EFFECT, "severity": severity_column}.items():
        if part in needed and (found := source.lookup(name)) is not None:
            names[part] = found
    roles: dict[str, Role] = {name: "text" if part == "status" else "number" for part, name in names.items()}
    return source.reduce(roles, partial(_sum_batch, names, weightings), np.add)


def _sum_batch(names: Mapping[str, str], weightings: list[str], columns: Mapping[str, Any]) -> NDArray[np.float64]:
    numbers = {part: numbers_in(columns, name) for part, name in names.items() if part != "status"}
    skip = None
    if "status" in names:
        skip = texts_in(columns, names["status"]).equals("untestable")
    directions = numbers["expected"], numbers["observed"], skip
    sums: list[tuple[float, float]] = [_core.direction_counts(*directions)]
    for factors in map(_WEIGHTINGS.__getitem__, weightings):
        effect, severity = (numbers.get(factor) if factor in factors else None for factor in ("effect", "severity"))
        present = all(factor in numbers for factor in factors)
        sums.append(_core.direction_weights(*directions, effect, severity) if present else (math.nan, math.nan))
    return np.array(sums, dtype=np.float64)


@dataclass(frozen=True)
class InterventionOutcome:
    intervention: str
    expected_direction: float
    observed_direction: float
    status: str
    mean_change: float
    mean_change_interval: Interval


@dataclass(frozen=True, repr=False)
class CoherenceReport(Result):
    """The coherence summary, ready to be reported. There is a verdict only if a minimum score was set."""

    verdict: Verdict | None
    tested_intervention_count: int
    correct_direction_count: int
    biological_coherence_score: float
    effect_weighted_coherence: float
    severity_weighted_coherence: float
    severity_effect_weighted_coherence: float
    score_interval: Interval
    interventions: list[InterventionOutcome]
    findings: list[Finding]
    provenance: provenance.Provenance


def coherence_report(
    counterfactual: Any, severity_column: str = SEVERITY, *, confidence: float = 0.95, min_score: float | None = None
) -> CoherenceReport:
    """As `biological_coherence_summary`, as a result that prints and writes reports."""
    source = open_source(counterfactual)
    figures, interval = _summary(source, severity_column, confidence)
    verdict: Verdict | None = None
    if min_score is not None:
        passes = figures["biological_coherence_score"] >= check_fraction(min_score, "min_score")
        verdict = "pass" if passes else "fail" if figures["tested_intervention_count"] else "inconclusive"
    outcomes = _outcomes(source)
    parameters = {"severity_column": severity_column, "confidence": confidence, "min_score": min_score}
    return CoherenceReport(
        verdict=verdict,
        **figures,
        score_interval=interval,
        interventions=outcomes,
        findings=_findings(source, figures, interval, outcomes, severity_column),
        provenance=provenance.record(source, parameters),
    )


def status_of(expected: float, observed: float) -> str:
    if not abs(expected) > 0:
        return "untestable"
    return "unresponsive" if observed == 0 else "correct" if (expected > 0) == (observed > 0) else "wrong"


def _outcomes(source: Source) -> list[InterventionOutcome]:
    """A row for each intervention. A table that does not name them once each may hold samples, and is not listed."""
    name, status = source.lookup("intervention"), source.lookup("status")
    if name is None or source.streamed:
        return []
    wanted = ["expected_direction", "observed_direction", EFFECT, "mean_change_low", "mean_change_high"]
    numeric = [source.lookup(column) for column in wanted]
    roles: dict[str, Role] = {column: "number" for column in numeric if column}
    columns = source.collect(roles | {column: "text" for column in (name, status) if column})
    names = texts_in(columns, name)
    if len(names) > _MOST_ROWS_REPORTED or len(names.distinct()) < len(names):
        return []
    values = [numbers_in(columns, c).to_numpy().tolist() if c else [math.nan] * len(names) for c in numeric]
    skipped = texts_in(columns, status).equals("untestable").to_numpy() if status else np.zeros(len(names))
    return [
        InterventionOutcome(
            label, expected, observed, status_of(0 if skip else expected, observed), change, Interval(*limits)
        )
        for label, skip, expected, observed, change, *limits in zip(names.distinct(), skipped, *values, strict=True)
    ]


def _findings(
    source: Source, figures: Mapping[str, Any], interval: Interval, outcomes: list[InterventionOutcome], severity: str
) -> list[Finding]:
    findings, tested = [], figures["tested_intervention_count"]
    for status, sentence in {
        "wrong": "Risk moved against the expected direction under",
        "unresponsive": "The model did not respond to",
        "untestable": "Not tested:",
    }.items():
        if names := [outcome.intervention for outcome in outcomes if outcome.status == status]:
            findings.append(Finding(f"{status}_direction", f"{sentence} {wording.listing(names)}."))
    if not tested:
        return [*findings, Finding("nothing_tested", "No row has an expected direction, so there is no score.")]
    if interval.low <= 0.5 <= interval.high:
        few = wording.count(tested, "intervention")
        limits = f"{interval.low:.2f} to {interval.high:.2f}"
        findings.append(Finding("marginal", f"With {few}, the score cannot be told from a coin toss ({limits})."))
    for column, score in [(EFFECT, "effect_weighted_coherence"), (severity, "severity_weighted_coherence")]:
        if math.isnan(figures[score]) and source.lookup(column) is not None:
            cause = "is all zero, or has a missing, infinite or negative weight in a tested row"
            findings.append(
                Finding("bad_weights", f"Column {column!r} {cause}, so the scores that use it are undefined.")
            )
    return findings

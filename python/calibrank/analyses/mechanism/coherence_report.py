"""The coherence scores as a report, with a verdict if a minimum score is set."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.analyses.mechanism.coherence import EFFECT, LIMITS, SEVERITY, Tally, status_of, tally
from calibrank.base import provenance, wording
from calibrank.base.arguments import check_fraction
from calibrank.base.options import Options, takes
from calibrank.base.results import Finding, Interval, Result, Verdict
from calibrank.sources.columns import numbers_in, texts_in
from calibrank.sources.open import open_source

if TYPE_CHECKING:
    from calibrank.sources.source import Role, Source

_MOST_ROWS_REPORTED = 200


@dataclass(frozen=True)
class InterventionOutcome:
    intervention: str
    expected_direction: float
    observed_direction: float
    status: str
    mean_change: float
    mean_change_interval: Interval

    @property
    def is_unclear(self) -> bool:
        """Whether the risk moved, but by a mean change whose interval includes 0."""
        return (
            self.status in ("correct", "wrong") and self.mean_change_interval.low < 0 < self.mean_change_interval.high
        )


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


@dataclass(frozen=True)
class CoherenceOptions(Options):
    severity_column: str = SEVERITY
    _: KW_ONLY
    confidence: float = 0.95
    min_score: float | None = None
    """The least coherence score that passes. Without it there is no verdict."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_score is not None:
            check_fraction(self.min_score, "min_score")


@takes(CoherenceOptions)
def coherence_report(counterfactual: Any, options: CoherenceOptions) -> CoherenceReport:
    """As `biological_coherence_summary`, as a result that prints and writes reports."""
    source = open_source(counterfactual)
    sums = tally(source, severity_column=options.severity_column, with_limits=True)
    figures: dict[str, Any] = sums.figures()
    interval, outcomes = sums.interval(options.confidence), _outcomes(source)
    verdict, doubts = (None, []) if options.min_score is None else _verdict(sums, options.min_score)
    return CoherenceReport(
        verdict=verdict,
        **figures,
        score_interval=interval,
        interventions=outcomes,
        findings=[*doubts, *_findings(source, figures, interval, outcomes, options.severity_column)],
        provenance=provenance.record(source, options.parameters()),
    )


def _verdict(sums: Tally, minimum: float) -> tuple[Verdict, list[Finding]]:
    """With the reason, if it is inconclusive."""
    tested, (n_clear, clearly_correct) = int(sums.sums[0, 0]), sums.clear.tolist()
    if 2 * tested < sums.rows or not tested:
        reason = f"Only {tested:,} of {wording.count(sums.rows, 'intervention')} could be tested, and half are needed."
        return "inconclusive", [Finding("too_few_tested", reason)]
    if clearly_correct / tested >= minimum:
        return "pass", []
    if (clearly_correct + tested - n_clear) / tested < minimum:
        return "fail", []
    unclear = wording.count(tested - n_clear, "change")
    reason = (
        f"The score could lie on either side of {minimum:g}: it rests on {unclear} with an interval that includes 0."
    )
    return "inconclusive", [Finding("unclear_verdict", reason)]


def _outcomes(source: Source) -> list[InterventionOutcome]:
    """A row for each intervention. A table that does not name them once each may hold samples, and is not listed."""
    name, status = source.lookup("intervention"), source.lookup("status")
    if name is None or source.streamed:
        return []
    wanted = ["expected_direction", "observed_direction", EFFECT, *LIMITS]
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
        if names := [
            outcome.intervention for outcome in outcomes if outcome.status == status and not outcome.is_unclear
        ]:
            findings.append(Finding(f"{status}_direction", f"{sentence} {wording.listing(names)}."))
    if unclear := [
        f"{outcome.intervention} (counted as {outcome.status})" for outcome in outcomes if outcome.is_unclear
    ]:
        message = f"Within noise, since the interval of the mean change includes 0: {wording.listing(unclear)}."
        findings.append(Finding("unclear_direction", message))
    if not tested:
        return [*findings, Finding("nothing_tested", "No row has an expected direction, so there is no score.")]
    if interval.low <= 0.5 <= interval.high:
        few = wording.count(tested, "intervention")
        limits = f"{interval.low:.2f} to {interval.high:.2f}"
        findings.append(Finding("marginal", f"With {few}, the score cannot be told from a coin toss ({limits})."))
    for column, score in [(EFFECT, "effect_weighted_coherence"), (severity, "severity_weighted_coherence")]:
        if math.isnan(figures[score]) and source.lookup(column) is not None:
            cause = "is all zero, or has a missing, negative or overflowing weight in a tested row"
            findings.append(
                Finding("bad_weights", f"Column {column!r} {cause}, so the scores that use it are undefined.")
            )
    return findings

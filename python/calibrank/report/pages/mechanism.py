"""The reports on coherence, pathways, simulator expectations and human relevance."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from calibrank.base import wording
from calibrank.report.document import Document, Grid, Plot, Section, grid
from calibrank.report.pages.phrases import TOOL, level, titled, with_interval

if TYPE_CHECKING:
    from calibrank.analyses.mechanism.coherence_report import CoherenceReport
    from calibrank.analyses.mechanism.expectations import ExpectationReport
    from calibrank.analyses.mechanism.hrti import HRTIGroups, HRTIResult
    from calibrank.analyses.mechanism.pathways import PathwayReport


def _direction(value: float) -> str:
    return "up" if value > 0 else "down" if value < 0 else "none"


def coherence(result: CoherenceReport) -> Document:
    score = with_interval(result.biological_coherence_score, result.score_interval)
    weighted = {
        "Weighted by effect": result.effect_weighted_coherence,
        "Weighted by severity": result.severity_weighted_coherence,
        "Weighted by both": result.severity_effect_weighted_coherence,
    }
    scores = [["Unweighted", score], *([name, wording.number(value, 2)] for name, value in weighted.items())]
    sections = [
        Section(
            "Scores", [Grid(["", "Coherence"], scores)], note=f"Brackets hold {level(result.provenance)} intervals."
        )
    ]
    if result.interventions:
        rows = grid(
            ["Intervention", "Expected", "Status", "Mean change in risk"],
            result.interventions,
            lambda i: [
                i.intervention,
                _direction(i.expected_direction),
                i.status + ", but within noise" * i.is_unclear,
                with_interval(i.mean_change, i.mean_change_interval, 4),
            ],
            n_labels=3,
        )
        caption = "Each intervention's effect on the predicted risk. The marker points the way that was expected."
        has_effects = any(math.isfinite(outcome.mean_change) for outcome in result.interventions)
        plots = [Plot("effects", caption, "mechanism.effects", (result.interventions,))] * has_effects
        sections.append(Section("Interventions", [rows], plots))
    tested = wording.count(result.tested_intervention_count, "tested intervention")
    minimum = result.provenance.parameters["min_score"]
    return Document(
        titled("Mechanistic coherence", result.provenance),
        f"{result.correct_direction_count:,} of {tested} "
        f"moved the risk as expected: a coherence score of {score}."
        + ("" if minimum is None else f" A pass needs {minimum:g}.")
        + " This says nothing about predictive skill.",
        f"Mechanistic coherence was computed with {TOOL} as the share of interventions with an expected direction "
        f"whose observed direction of change in predicted risk had the same sign, with a {level(result.provenance)} "
        "Wilson interval. Weighted versions used the absolute mean change in risk, the intervention's severity, and "
        "their product.",
        result.provenance,
        result.verdict,
        findings=result.findings,
        sections=sections,
        key_figures={
            "coherence": {
                **({"Verdict": result.verdict} if result.verdict else {}),
                "Tested": result.tested_intervention_count,
                "Coherence": result.biological_coherence_score,
                **weighted,
            }
        },
    )


def pathways(result: PathwayReport) -> Document:
    first = result.pathways[0]
    rows = grid(
        ["Pathway", "Features", "Importance", "Share"],
        result.pathways,
        lambda p: [
            p.pathway,
            f"{p.n_features:,}",
            wording.number(p.total_importance, 4),
            wording.number(p.share_of_total),
        ],
    )
    has_shares = not math.isnan(first.share_of_total)
    leader = (
        f" The largest share, {wording.percent(first.share_of_total)}, is that of {first.pathway}."
        if has_shares
        else ""
    )
    features = wording.count(sum(share.n_features for share in result.pathways), "feature")
    plots = [
        Plot("pathways", "Each pathway's share of the model's importance.", "mechanism.shares", (result.pathways,))
    ]
    return Document(
        titled("Pathway attribution", result.provenance),
        f"The importance of {features} divides among {wording.count(len(result.pathways), 'pathway')}.{leader}",
        f"Feature importances ({result.provenance.parameters['importance_column']}) were summed within pathways with "
        f"{TOOL}. Features outside the map were pooled, negative sums were set to zero, and each sum was divided by "
        "their total.",
        result.provenance,
        findings=result.findings,
        sections=[Section("Pathways", [rows], plots * has_shares)],
        key_figures={
            share.pathway: {"Features": share.n_features, "Share": share.share_of_total} for share in result.pathways
        },
    )


def expectations(result: ExpectationReport) -> Document:
    control, total = result.provenance.parameters["control"], len(result.expectations)
    rows = grid(
        ["Group", "Feature", "Expected", "Result", "AUC", "p"],
        result.expectations,
        lambda e: [
            e.group,
            e.feature,
            _direction(e.expected_direction),
            e.verdict,
            f"{e.auc:.2f}",
            wording.p_value(e.p_value),
        ],
        n_labels=4,
    )
    caption = f"AUC of each feature, group against {control}. The marker points the way that was expected."
    return Document(
        titled("Simulator expectations", result.provenance),
        f"{result.n_met:,} of {wording.count(total, 'expectation')} went the expected way against {control}. "
        "They test a simulator's assumptions, not the world.",
        f"Each expected difference between a group and the control group ({control}) was checked with {TOOL} by the "
        "AUC of the feature and a two-sided Mann-Whitney test, not adjusted for multiplicity.",
        result.provenance,
        result.verdict,
        findings=result.findings,
        sections=[
            Section(
                "Expectations",
                [rows],
                [Plot("expectations", caption, "mechanism.expectations", (result.expectations,))],
            )
        ],
        key_figures={
            "cohort": {
                "Verdict": result.verdict,
                "Met": result.n_met,
                "Expectations": total,
            }
        },
    )


def hrti(result: HRTIResult) -> Document:
    headline = (
        f"The human relevance transfer index is {wording.number(result.score, 2)}, or "
        f"{wording.number(result.coverage_adjusted_score, 2)} if conserved events inactive in humans count against it."
    )
    return _hrti_document(result, {"": result}, headline)


def hrti_groups(result: HRTIGroups) -> Document:
    by = result.provenance.parameters["by"]
    return _hrti_document(result, result.groups, f"The human relevance transfer index for each {by}.")


def _hrti_document(result: HRTIResult | HRTIGroups, groups: Mapping[str, HRTIResult], headline: str) -> Document:
    def row(item: tuple[str, HRTIResult]) -> list[str]:
        name, r = item
        counts = r.n_conserved_human, r.n_rodent_specific, r.n_conserved_inactive_in_human, r.n_unscored
        return [
            name or "All events",
            wording.number(r.score, 2),
            wording.number(r.coverage_adjusted_score, 2),
            *map(str, counts),
        ]

    columns = ["", "Index", "Adjusted", "Conserved, human", "Rodent-specific", "Conserved, rodent only", "Unscored"]
    reasons = [f"{name}, {reason}" if name else reason for name, group in groups.items() for reason in group.reasons]
    plot = Plot("hrti", "The key events that count for and against human relevance.", "mechanism.hrti", (groups,))
    threshold = result.provenance.parameters["activation_threshold"] if result.provenance else 0.5
    return Document(
        titled("Human relevance", result.provenance),
        f"{headline} It is a ratio of the labels that were supplied, not a regulatory conclusion.",
        f"The human relevance transfer index was computed with {TOOL} as C/(C+R), and its coverage-adjusted form as "
        "C/(C+R+I), where C counts conserved key events active in humans, R rodent-specific events active in rodents, "
        f"and I conserved events active in rodents only. An activation of {threshold:g} or more counted as active.",
        result.provenance,
        findings=result.findings,
        sections=[
            Section("Index", [grid(columns, list(groups.items()), row)], [plot] * bool(groups)),
            Section("Key events", [grid(["Event and reason"], reasons, lambda reason: [reason])]),
        ],
        key_figures={
            name or "events": {
                "HRTI": r.score,
                "Adjusted HRTI": r.coverage_adjusted_score,
            }
            for name, r in groups.items()
        },
    )

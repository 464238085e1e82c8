"""The report on a score's strength as clinical evidence."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from calibrank.base import wording
from calibrank.report.document import Document, Grid, Plot, Section
from calibrank.report.pages.phrases import TOOL, titled
from calibrank.report.pages.truth import matching

if TYPE_CHECKING:
    from calibrank.analyses.evidence.result import EvidenceThresholds, Level

_STRENGTHS = {1: "supporting", 2: "moderate", 3: "moderate to strong", 4: "strong", 8: "very strong"}
_CRITERIA = {"pathogenic": "PP3", "benign": "BP4"}
_TRAINING = "Variants that were used to train a score flatter it, so this holds only if they were left out."


def evidence(result: EvidenceThresholds) -> Document:
    caption = "The local likelihood ratio, with its bounds. Dotted lines are the ratios that the levels need."
    return Document(
        titled("Clinical evidence", result.provenance),
        _headline(result),
        _methods(result),
        result.provenance,
        findings=result.findings,
        sections=[
            Section("Levels of evidence", [_levels(result)]),
            Section("Likelihood ratio", plots=[Plot("ratios", caption, "evidence.ratios", (result,))], brief=False),
            matching(result.counts, result.notes),
        ],
        key_figures={
            result.score: {"Pathogenic": result.n_pathogenic, "Benign": result.n_benign}
            | {f"{_CRITERIA[level.evidence]} {_STRENGTHS[level.points]}": level.threshold for level in _reached(result)}
        },
    )


def _reached(result: EvidenceThresholds) -> list[Level]:
    return [level for level in result.levels if not math.isnan(level.threshold)]


def _score(value: float) -> str:
    """With all of a published score's digits, since a rounded threshold could be a laxer one."""
    return f"{value:.7g}"


def _from(level: Level, result: EvidenceThresholds) -> str:
    rises = (level.evidence == "pathogenic") == result.higher_is_better
    return f"{_score(level.threshold)} or {'more' if rises else 'less'}"


def _headline(result: EvidenceThresholds) -> str:
    def side(name: str) -> str:
        levels = sorted((level for level in _reached(result) if level.evidence == name), key=lambda level: level.points)
        if not levels:
            return f"no {name} evidence"
        strongest = f", rising to {_STRENGTHS[levels[-1].points]} at {_from(levels[-1], result)}" if levels[1:] else ""
        return f"supporting {name} evidence ({_CRITERIA[name]}) at {_from(levels[0], result)}{strongest}"

    return (
        f"On {result.n_pathogenic:,} pathogenic and {result.n_benign:,} benign variants, {result.score} gives "
        f"{side('pathogenic')}. It gives {side('benign')}. {_TRAINING}"
    )


def _levels(result: EvidenceThresholds) -> Grid:
    def row(level: Level) -> list[str]:
        name = f"{level.evidence.capitalize()}, {_STRENGTHS[level.points]}" if level.points else "Indeterminate"
        points = f"{-level.points if level.evidence == 'benign' else level.points:+}" if level.points else "0"
        needs = f"{level.likelihood_ratio:.4g}" if level.points else ""
        shares = [level.pathogenic_share, level.benign_share, level.reference_share][: 3 if result.n_reference else 2]
        if math.isnan(level.lowest):
            why = (
                "none"
                if not level.points
                else "not reached"
                if math.isnan(level.threshold)
                else "in the stronger level"
            )
            return [name, why, points, needs, *[""] * len(shares)]
        scores = f"{_score(level.lowest)} to {_score(level.highest)}"
        return [name, scores, points, needs, *(f"{share:.1%}" for share in shares)]

    shares = ["Of pathogenic", "Of benign", *["Of reference"] * bool(result.n_reference)]
    return Grid(["Evidence", "Scores", "Points", "Ratio", *shares], list(map(row, result.levels)), n_labels=2)


def _methods(result: EvidenceThresholds) -> str:
    parameters = result.provenance.parameters
    reference = f" and {wording.percent(parameters['window_share'])} of {result.n_reference:,} reference scores"
    guard = "A window counted at least one variant of each class. " if parameters["method"] == "guarded" else ""
    return (
        f"{result.score} was calibrated as ACMG/AMP evidence with {TOOL}, by the method of Pejaver et al. (2022), on "
        f"{result.n_pathogenic:,} pathogenic and {result.n_benign:,} benign variants. At each distinct score, the "
        "local likelihood ratio was the share of pathogenic variants over the share of benign ones in the narrowest "
        f"symmetric window that held {parameters['window_variants']:,} labelled variants"
        f"{reference if result.n_reference else ''}, or proportionally fewer at the ends of the range. {guard}"
        f"Evidence of p points needed a ratio of {parameters['odds']:g}^(p/8), or its inverse for benign evidence, for "
        f"a prior of {parameters['prior']:g}. Each threshold is the stricter one-sided 95% bound, over "
        f"{parameters['n_resamples']:,} bootstrap resamples of each class (seed {result.provenance.seed}), of the "
        "least extreme score from which on every score reached the level."
    )

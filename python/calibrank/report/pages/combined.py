"""Several reports on one page, under one table of their verdicts."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from calibrank.base import wording
from calibrank.report.document import Document, Grid, Section
from calibrank.report.pages import describe
from calibrank.report.pages.phrases import titled

if TYPE_CHECKING:
    from calibrank.analyses.combined import Combined
    from calibrank.analyses.demo import Demo

# In the order of the page. Skill and mechanism stay apart, since a model can have either without the other.
_THEMES = {
    "Rankings": ("RankingValidation", "RankingComparison", "ManyValidation", "Benchmark", "EvidenceThresholds"),
    "Gene sets": ("SetScores", "SetListing"),
    "Predictive skill": ("ModelValidation",),
    "Mechanism": ("CoherenceReport", "PathwayReport", "ExpectationReport", "HRTIResult", "HRTIGroups"),
}


def combined(result: Combined) -> Document:
    parts = [
        replace(describe(part), theme=theme)
        for theme, kinds in _THEMES.items()
        for kind, part in zip(result.kinds, result.parts, strict=True)
        if kind in kinds
    ]
    rows = [[part.verdict or "no check", part.theme or "", part.title, _outcome(part)] for part in parts]
    verdicts = Counter[str | None](part.verdict for part in parts)
    tally = [
        f"{verdicts[verdict]} {one if verdicts[verdict] == 1 else several}"
        for verdict, one, several in [
            ("fail", "fails", "fail"),
            ("inconclusive", "is inconclusive", "are inconclusive"),
            ("pass", "passes", "pass"),
            (None, "has no check to pass", "have no check to pass"),
        ]
        if verdicts[verdict]
    ]
    return Document(
        titled("Validation", result.provenance),
        f"Of {wording.count(len(parts), 'analysis', 'analyses')}, {wording.listing(tally)}."
        + " The verdict is the worst of theirs." * (result.verdict is not None),
        "\n\n".join(dict.fromkeys(part.methods for part in parts)),
        result.provenance,
        result.verdict,
        sections=[Section("Verdicts", [Grid(["Verdict", "Question", "Analysis", "Outcome"], rows, 4, is_index=True)])],
        parts=parts,
    )


def _outcome(part: Document) -> str:
    findings = sum(len(each.findings) for each in part.flattened())
    first_sentence = part.headline.partition(". ")[0].removesuffix(".")
    return first_sentence + f" ({wording.count(findings, 'finding')} below)" * bool(findings) + "."


def demo(result: Demo) -> Document:
    page = combined(result)
    warning = "Everything below is synthetic, generated from a seed. A good result on it is not biological validation."
    return replace(page, title="Demonstration on synthetic data", headline=f"{warning} {page.headline}")

"""What each kind of result reports."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from calibrank.base.results import Result
    from calibrank.report.document import Document

# By name, so that reporting on one kind of result does not import the others.
_PAGES = {
    "RankingValidation": "ranking.validation",
    "RankingComparison": "ranking.comparison",
    "ManyValidation": "many.validation",
    "ModelValidation": "model.validation",
    "CoherenceReport": "mechanism.coherence",
    "PathwayReport": "mechanism.pathways",
    "ExpectationReport": "mechanism.expectations",
    "HRTIResult": "mechanism.hrti",
    "HRTIGroups": "mechanism.hrti_groups",
    "Benchmark": "benchmark.benchmark",
    "SetScores": "set_scores.set_scores",
    "EvidenceThresholds": "evidence.evidence",
    "SetListing": "listing.set_listing",
    "Combined": "combined.combined",
    "Demo": "combined.demo",
}


def describe(result: Result) -> Document:
    page = next(_PAGES[kind.__name__] for kind in type(result).__mro__ if kind.__name__ in _PAGES)
    module, function = page.split(".")
    document: Document = getattr(import_module(f"{__name__}.{module}"), function)(result)
    return document

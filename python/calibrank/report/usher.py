"""The two text reports of `calibrank.usher`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from calibrank.base import wording
from calibrank.base.errors import InputError
from calibrank.report.document import Grid
from calibrank.report.text import render_grid


def generate_validation_report(metrics: Mapping[str, Any]) -> str:
    """A text report on the result of `validate_known_gene_ranking` or `validate_positive_controls_extended`."""
    _expect(metrics, "known_gene_details", "validate_known_gene_ranking")
    threshold = wording.percent(metrics.get("percentile_threshold", 0.75))
    counts = metrics["total_known_in_dataset"], metrics["total_known_expected"]
    lines = _summary("Known genes", metrics, *counts, f"at least {threshold}")
    if recall := metrics.get("recall_at_k"):
        for k, value in {**recall["recalls_absolute"], **recall["recalls_percentage"]}.items():
            lines.append(f"  Recall in the top {k}: {value:.1%}")
    return "\n".join([*lines, *_genes("Best-ranked known genes", metrics["known_gene_details"])])


def generate_negative_control_report(metrics: Mapping[str, Any]) -> str:
    """A text report on the result of `validate_negative_controls`."""
    _expect(metrics, "housekeeping_gene_details", "validate_negative_controls")
    threshold = wording.percent(metrics.get("percentile_threshold", 0.50))
    counts = metrics["total_in_dataset"], metrics["total_expected"]
    lines = _summary("Housekeeping genes", metrics, *counts, f"below {threshold}")
    lines.append(f"  Scoring 0.70 or more: {metrics['in_high_tier_count']}")
    if metrics.get("reason") == "tied_scores":
        lines.append("  The median is low only because tied genes are put at the bottom of their block.")
    return "\n".join([*lines, *_genes("Housekeeping genes, lowest first", metrics["housekeeping_gene_details"])])


def _expect(metrics: Mapping[str, Any], key: str, function: str) -> None:
    if key not in metrics:
        raise InputError(f"metrics has no {key}. This report takes the result of {function}.")


def _summary(subject: str, metrics: Mapping[str, Any], found: int, expected: int, rule: str) -> list[str]:
    median, advice = metrics["median_percentile"], "" if found else ". Check that gene_symbol holds human symbols."
    if metrics.get("reason") == "too_few_controls":
        advice = ". That is too few: a pass needs three, and that they be half of the list or a tenth of the table."
    return [
        f"{subject}: {'PASSED' if metrics['validation_passed'] else 'FAILED'}",
        "",
        f"  Found: {found} of {expected}{advice}",
        f"  Median percentile: {'none' if median is None else f'{median:.1%}'} (must be {rule})",
        f"  In the top quartile: {metrics['top_quartile_count']}",
    ]


def _genes(title: str, details: list[dict[str, Any]]) -> list[str]:
    rows = [
        (gene["gene_symbol"], gene["source"], f"{gene['composite_score']:.4f}", f"{gene['percentile_rank']:.1%}")
        for gene in details
    ]
    return (
        ["", title, *render_grid(Grid(["Gene", "Source", "Score", "Percentile"], rows, 2), len(rows))] if rows else []
    )

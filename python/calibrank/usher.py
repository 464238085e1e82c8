"""The validation functions of `usher_pipeline.scoring`, as views of calibrank's engine.

`store` is any table with `gene_symbol` and `composite_score`, a DuckDB connection or database path that holds
`scored_genes`, or an object whose `.conn` is such a connection. Nothing is written to it. Percentiles here are SQL's
`PERCENT_RANK`, and `validation_passed` looks at the median alone, once enough controls were found.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from statistics import median
from typing import TYPE_CHECKING, Any

from calibrank.analyses.ranking.summary import TOP_QUARTILE
from calibrank.analyses.ranking.validate import validate_ranking
from calibrank.base.arguments import check_count, check_fraction
from calibrank.base.errors import InputError, require
from calibrank.data.genes.builtin import builtin_set
from calibrank.report.usher import generate_negative_control_report, generate_validation_report
from calibrank.sources.columns import library_of

if TYPE_CHECKING:
    import polars as pl

    from calibrank.analyses.ranking.result import ControlSummary

__all__ = [
    "HOUSEKEEPING_GENES_CORE",
    "OMIM_USHER_GENES",
    "SYSCILIA_SCGS_V2_CORE",
    "compile_housekeeping_genes",
    "compile_known_genes",
    "compute_recall_at_k",
    "generate_negative_control_report",
    "generate_validation_report",
    "validate_known_gene_ranking",
    "validate_negative_controls",
    "validate_positive_controls_extended",
]

OMIM_USHER_GENES = frozenset(builtin_set("omim_usher"))
SYSCILIA_SCGS_V2_CORE = frozenset(builtin_set("syscilia_scgs_v2"))
HOUSEKEEPING_GENES_CORE = frozenset(builtin_set("housekeeping"))

_KNOWN = builtin_set("omim_usher") | builtin_set("syscilia_scgs_v2")
_KNOWN_SOURCES = {gene: source for source, genes in _KNOWN.sources.items() for gene in genes}
_HOUSEKEEPING_SOURCES = dict.fromkeys(builtin_set("housekeeping"), "literature_validated")
_ABSOLUTE_CUTOFFS = (100, 500, 1000, 2000)
_PERCENT_CUTOFFS = ("5%", "10%", "20%")
_HIGH_TIER_SCORE = 0.70
_GENES_DETAILED = 20
_FEWEST_CONTROLS = 3


def compile_known_genes() -> pl.DataFrame:
    """The 38 Usher and cilia genes, as a polars frame of `gene_symbol`, `source` and `confidence`."""
    return _gene_frame(_KNOWN_SOURCES)


def compile_housekeeping_genes() -> pl.DataFrame:
    """The 13 housekeeping genes, as a polars frame of `gene_symbol`, `source` and `confidence`."""
    return _gene_frame(_HOUSEKEEPING_SOURCES)


def validate_known_gene_ranking(store: Any, percentile_threshold: float = 0.75) -> dict[str, Any]:
    """Whether the known genes' median percentile reaches the threshold."""
    threshold = check_fraction(percentile_threshold, "percentile_threshold")
    summary, n_ranked = _validate(store, _KNOWN)
    return _known_metrics(_details(summary, _KNOWN_SOURCES), n_ranked, threshold)


def compute_recall_at_k(store: Any, k_values: Iterable[int] | None = None) -> dict[str, Any]:
    """The share of the known genes in the top k, and in the top 5%, 10% and 20%."""
    cutoffs = [check_count(k, "k", 0, 10**18 - 1) for k in (_ABSOLUTE_CUTOFFS if k_values is None else k_values)]
    return _recall_metrics(*_validate(store, _KNOWN, cutoffs), cutoffs)


def validate_positive_controls_extended(store: Any, percentile_threshold: float = 0.75) -> dict[str, Any]:
    """`validate_known_gene_ranking`, with recall at k and a breakdown by source."""
    threshold = check_fraction(percentile_threshold, "percentile_threshold")
    summary, n_ranked = _validate(store, _KNOWN)
    details, breakdown = _details(summary, _KNOWN_SOURCES), {}
    for source in _KNOWN.sources:
        genes = [gene for gene in details if gene["source"] == source]
        breakdown[source] = {"count": len(genes), **_spread(genes)}
    recall = _recall_metrics(summary, n_ranked, _ABSOLUTE_CUTOFFS)
    return _known_metrics(details, n_ranked, threshold) | {"recall_at_k": recall, "per_source_breakdown": breakdown}


def validate_negative_controls(store: Any, percentile_threshold: float = 0.50) -> dict[str, Any]:
    """Whether the housekeeping genes' median percentile is below the threshold, and not merely because of ties."""
    threshold = check_fraction(percentile_threshold, "percentile_threshold")
    summary, n_ranked = _validate(store, "housekeeping")
    details = _details(summary, _HOUSEKEEPING_SOURCES)[::-1]
    metrics = {"total_expected": len(_HOUSEKEEPING_SOURCES), "total_in_dataset": len(details), **_spread(details)}
    looks_low = bool(details) and metrics["median_percentile"] < threshold
    metrics |= {
        "in_high_tier_count": sum(gene["composite_score"] >= _HIGH_TIER_SCORE for gene in details),
        "validation_passed": looks_low and summary.median_percentile < threshold,
        "housekeeping_gene_details": details,
        "percentile_threshold": threshold,
    }
    if looks_low and not metrics["validation_passed"]:
        metrics["reason"] = "tied_scores"
    return metrics | _shortage(len(details), len(_HOUSEKEEPING_SOURCES), n_ranked, "no_housekeeping_genes_found")


def _gene_frame(sources: Mapping[str, str]) -> pl.DataFrame:
    columns = {"gene_symbol": list(sources), "source": list(sources.values()), "confidence": ["HIGH"] * len(sources)}
    frame: pl.DataFrame = require("polars", "A table of built-in genes").DataFrame(columns)
    return frame


def _table_of(store: Any) -> Any:
    connection = store if library_of(store) else getattr(store, "conn", store)
    if type(connection).__name__ != "DuckDBPyConnection":
        return store
    try:
        return connection.sql("select * from scored_genes")
    except require("duckdb", "A DuckDB store").Error as error:
        raise InputError(f"Cannot read scored_genes from the store: {error}") from error


def _validate(store: Any, genes: Any, cutoffs: Iterable[int] = _ABSOLUTE_CUTOFFS) -> tuple[ControlSummary, int]:
    k: list[int | str] = [*cutoffs, *_PERCENT_CUTOFFS]
    result = validate_ranking(_table_of(store), positive=genes, gene="gene_symbol", score="composite_score", k=k)
    return result.sides["positive"], result.n_ranked


def _details(summary: ControlSummary, sources: Mapping[str, str]) -> list[dict[str, Any]]:
    """The found genes, best first."""
    return [
        {"gene_symbol": gene.gene, "composite_score": gene.score, "percentile_rank": rank, "source": sources[gene.gene]}
        for gene, rank in zip(summary.genes, summary.genes.percentiles("min").tolist(), strict=True)
    ]


def _spread(details: list[dict[str, Any]]) -> dict[str, Any]:
    ranks = [gene["percentile_rank"] for gene in details]
    return {
        "median_percentile": median(ranks) if ranks else None,
        "top_quartile_count": sum(rank >= TOP_QUARTILE for rank in ranks),
    }


def _known_metrics(details: list[dict[str, Any]], n_ranked: int, threshold: float) -> dict[str, Any]:
    metrics = {"total_known_expected": len(_KNOWN), "total_known_in_dataset": len(details), **_spread(details)}
    metrics |= {
        "top_quartile_fraction": metrics["top_quartile_count"] / max(len(details), 1),
        "validation_passed": bool(details) and metrics["median_percentile"] >= threshold,
        "known_gene_details": details[:_GENES_DETAILED],
        "percentile_threshold": threshold,
    }
    return metrics | _shortage(len(details), len(_KNOWN), n_ranked, "no_known_genes_found")


def _shortage(n_found: int, n_listed: int, n_ranked: int, reason_for_none: str) -> dict[str, Any]:
    """The keys that overrule a pass if the controls found are too few to speak for their list or for the table."""
    if n_found >= _FEWEST_CONTROLS and (2 * n_found >= n_listed or 10 * n_found >= n_ranked):
        return {}
    return {"validation_passed": False, "reason": "too_few_controls" if n_found else reason_for_none}


def _recall_metrics(summary: ControlSummary, n_ranked: int, cutoffs: Iterable[int]) -> dict[str, Any]:
    return {
        "recalls_absolute": {k: summary.recall[str(k)].value for k in cutoffs},
        "recalls_percentage": {label: summary.recall[label].value for label in _PERCENT_CUTOFFS},
        "total_known_unique": summary.n_listed,
        "total_scored": n_ranked,
    }

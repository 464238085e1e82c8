from types import SimpleNamespace

import duckdb
import numpy as np
import oracle
import pyarrow as pa
import pytest
from calibrank import usher

KNOWN = sorted(usher.OMIM_USHER_GENES | usher.SYSCILIA_SCGS_V2_CORE)


@pytest.fixture
def store(tmp_path):
    genes = [*KNOWN[2:], *sorted(usher.HOUSEKEEPING_GENES_CORE), *(f"G{number}" for number in range(500))]
    scores = (np.random.default_rng(0).random(len(genes)) + 0.8 * (np.arange(len(genes)) < 36)).round(2)
    with duckdb.connect(tmp_path / "pipeline.duckdb") as connection:
        connection.from_arrow(pa.table({"gene_symbol": genes, "composite_score": scores})).create("scored_genes")
        yield SimpleNamespace(conn=connection, path=tmp_path / "pipeline.duckdb")


def test_percentiles_are_those_of_sql(store):
    ranks = dict(
        store.conn.sql(
            "select gene_symbol, percent_rank() over (order by composite_score) from scored_genes"
        ).fetchall()
    )
    result = usher.validate_positive_controls_extended(store)
    assert result["median_percentile"] == oracle.near(np.median([ranks[gene] for gene in KNOWN[2:]]))
    assert (result["total_known_in_dataset"], result["validation_passed"], len(result["known_gene_details"])) == (
        36,
        True,
        20,
    )
    assert sum(source["count"] for source in result["per_source_breakdown"].values()) == 36
    assert result["recall_at_k"] == usher.compute_recall_at_k(store.conn)
    details = usher.validate_negative_controls(store)["housekeeping_gene_details"]
    assert [gene["percentile_rank"] for gene in details] == oracle.near(
        sorted(ranks[gene] for gene in usher.HOUSEKEEPING_GENES_CORE)
    )
    assert store.conn.sql("show tables").fetchall() == [("scored_genes",)]
    store.conn.close()
    assert usher.validate_positive_controls_extended(store.path) == result


def test_reports_state_the_verdict_and_the_threshold(store):
    assert "PASSED" in usher.generate_validation_report(usher.validate_positive_controls_extended(store))
    strict = usher.generate_negative_control_report(usher.validate_negative_controls(store, 0.025))
    assert all(text in strict for text in ("FAILED", "below 2.5%", "GAPDH"))


def test_without_controls_the_checks_fail_with_a_reason():
    table = {"gene_symbol": ["A", "B"], "composite_score": [1.0, 2.0]}
    known, housekeeping = usher.validate_known_gene_ranking(table), usher.validate_negative_controls(table)
    assert (known["median_percentile"], known["validation_passed"], known["reason"]) == (
        None,
        False,
        "no_known_genes_found",
    )
    assert housekeeping["reason"] == "no_housekeeping_genes_found"
    assert "FAILED" in usher.generate_validation_report(known) + usher.generate_negative_control_report(housekeeping)
    empty = pa.table(table).slice(0, 0)
    assert usher.validate_known_gene_ranking(empty)["reason"] == "no_known_genes_found"


def test_ties_do_not_pass_the_negative_controls():
    table = {"gene_symbol": ["GAPDH", "A", "B"], "composite_score": [0, 0, 0]}
    assert usher.validate_negative_controls(table)["reason"] == "tied_scores"


def test_a_store_without_the_table_is_refused():
    with pytest.raises(ValueError, match="scored_genes"):
        usher.compute_recall_at_k(duckdb.connect())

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


def as_the_original(connection, sources):
    """The controls' rows by the original's definition: SQL's PERCENT_RANK over the rows that have a score."""
    ranked = connection.sql(
        "select gene_symbol, composite_score, percent_rank() over (order by composite_score) as percentile_rank "
        "from scored_genes where composite_score is not null order by composite_score desc"
    ).df()
    return ranked, ranked.assign(source=ranked.gene_symbol.map(sources)).dropna(subset="source")


def spread(rows):
    ranks = rows.percentile_rank
    return {"median_percentile": oracle.near(ranks.median()), "top_quartile_count": (ranks >= 0.75).sum()}


@pytest.mark.parametrize(("seed", "n_others", "shift"), [(0, 3000, 0.6), (1, 400, 0.0), (2, 57, -0.5)])
def test_every_key_is_the_originals(seed, n_others, shift):
    random, housekeeping = np.random.default_rng(seed), sorted(usher.HOUSEKEEPING_GENES_CORE)
    genes = [*KNOWN[3:], *housekeeping[1:], *(f"G{number}" for number in range(n_others))]
    scores = random.random(len(genes)) + shift * np.repeat([1, -1, 0], [35, 12, n_others])
    connection = duckdb.connect()
    columns = {"gene_symbol": genes, "composite_score": pa.array(scores, mask=random.random(len(genes)) < 0.1)}
    connection.from_arrow(pa.table(columns)).create("scored_genes")
    sources = {gene: "omim_usher" if gene in usher.OMIM_USHER_GENES else "syscilia_scgs_v2" for gene in KNOWN}
    ranked, known = as_the_original(connection, sources)
    basic = spread(known) | {
        "total_known_expected": 38,
        "total_known_in_dataset": len(known),
        "top_quartile_fraction": (known.percentile_rank >= 0.75).mean(),
        "validation_passed": shift > 0,
        "known_gene_details": list(map(oracle.near, known.head(20).to_dict("records"))),
        "percentile_threshold": 0.75,
    }
    recall = {
        "recalls_absolute": oracle.near({k: (known.index < k).sum() / 38 for k in (100, 500, 1000, 2000)}),
        "recalls_percentage": oracle.near(
            {f"{p}%": (known.index < len(ranked) * p // 100).sum() / 38 for p in (5, 10, 20)}
        ),
        "total_known_unique": 38,
        "total_scored": len(ranked),
    }
    by_source = {source: spread(rows) | {"count": len(rows)} for source, rows in known.groupby("source")}
    assert usher.validate_known_gene_ranking(connection) == basic
    assert usher.compute_recall_at_k(connection) == recall
    assert usher.validate_positive_controls_extended(connection) == basic | {
        "recall_at_k": recall,
        "per_source_breakdown": by_source,
    }
    low = as_the_original(connection, dict.fromkeys(housekeeping, "literature_validated"))[1]
    assert usher.validate_negative_controls(connection) == spread(low) | {
        "total_expected": 13,
        "total_in_dataset": len(low),
        "in_high_tier_count": (low.composite_score >= 0.7).sum(),
        "validation_passed": low.percentile_rank.median() < 0.5,
        "housekeeping_gene_details": list(map(oracle.near, low[::-1].to_dict("records"))),
        "percentile_threshold": 0.5,
    }


def test_ties_rank_as_in_sql_and_the_store_is_left_alone(store):
    result = usher.validate_positive_controls_extended(store)
    assert result.items() >= spread(as_the_original(store.conn, dict.fromkeys(KNOWN, "known"))[1]).items()
    assert store.conn.sql("show tables").fetchall() == [("scored_genes",)]
    store.conn.close()
    assert usher.validate_positive_controls_extended(store.path) == result


@pytest.mark.parametrize(
    ("n_known", "n_housekeeping", "n_genes", "enough"),
    [(2, 2, 10, False), (3, 3, 20, True), (3, 3, 30, True), (3, 3, 31, False), (18, 6, 999, False), (19, 7, 999, True)],
)
def test_a_pass_needs_enough_controls(n_known, n_housekeeping, n_genes, enough):
    others = [f"G{number}" for number in range(n_genes - n_known - n_housekeeping)]
    genes = [*sorted(usher.HOUSEKEEPING_GENES_CORE)[:n_housekeeping], *others, *KNOWN[:n_known]]
    table = {"gene_symbol": genes, "composite_score": np.arange(n_genes)}
    for validate, report in [
        (usher.validate_positive_controls_extended, usher.generate_validation_report),
        (usher.validate_negative_controls, usher.generate_negative_control_report),
    ]:
        result = validate(table)
        assert (result["validation_passed"], result.get("reason")) == (enough, None if enough else "too_few_controls")
        assert ("too few" in report(result)) != enough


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
    table = {"gene_symbol": ["GAPDH", "ACTB", "B2M", "A", "B"], "composite_score": [0] * 5}
    assert usher.validate_negative_controls(table)["reason"] == "tied_scores"


def test_a_store_without_the_table_is_refused():
    with pytest.raises(ValueError, match="scored_genes"):
        usher.compute_recall_at_k(duckdb.connect())

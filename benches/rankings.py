"""Repeated ids, and many rankings at once, against their fastest peers."""

import tempfile
from functools import partial
from pathlib import Path

import calibrank as cr
import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import synthetic
from harness import ROWS, Call, extra_memory, heading, race, race_heading, row, seconds, shown

SECTIONS = ["repeats", "repeats_in_parquet", "unique_in_parquet", "screens", "long_tables"]
GENES = 20_000


def _group_by_max(frame: pl.DataFrame) -> dict[str, Call]:
    """Only the first step of a validation. DuckDB gets its own storage, and an ENUM for a categorical column."""
    best, database = frame.lazy().group_by("gene_symbol").agg(pl.col("composite_score").max()), duckdb.connect()
    database.from_arrow(frame.cast({"gene_symbol": pl.String}).to_arrow()).create("scored")
    if frame["gene_symbol"].dtype == pl.Categorical:
        database.execute("create type symbol as enum (select distinct gene_symbol from scored)")
        database.execute("alter table scored alter gene_symbol type symbol")
    query = "select gene_symbol, max(composite_score) from scored group by gene_symbol"
    return {
        "polars, streaming": lambda: best.collect(engine="streaming"),
        "polars, in memory": lambda: best.collect(engine="in-memory"),
        "DuckDB": lambda: database.sql(query).to_arrow_table(),
    }


def _median(table: object, controls: list[str], duplicates: str = "best") -> float:
    return cr.validate_ranking(table, positive=controls, duplicates=duplicates).positive.median_percentile


def repeats() -> None:
    race_heading("Ten million unsorted rows of 20,000 genes: `validate_ranking` against only the group-by max")
    frame, controls = synthetic.genome(ROWS, rows_per_gene=ROWS // GENES)
    coded = frame.cast({"gene_symbol": pl.Categorical})
    peers, coded_peers = _group_by_max(frame), _group_by_max(coded)
    race("polars, text", partial(_median, frame, controls), peers, 2, tolerance=None)
    race("polars, categorical", partial(_median, coded, controls), coded_peers, 1.5, tolerance=None)
    categories = coded.to_pandas()
    race("pandas, categorical", partial(_median, categories, controls), coded_peers, 1.5, tolerance=None)
    objects = categories.astype({"gene_symbol": object})
    by_pandas = {"pandas": lambda: objects.groupby("gene_symbol", sort=False)["composite_score"].max()}
    race("pandas, objects", partial(_median, objects, controls), by_pandas, 2, tolerance=None)


def _duckdb_median(genes: str, controls: list[str]) -> Call:
    ranked = f"select gene, percent_rank() over (order by score) p from ({genes})"
    query = f"select median(p) from ({ranked}) where gene in $controls"
    return lambda: duckdb.execute(query, {"controls": controls}).fetchone()[0]


def repeats_in_parquet() -> None:
    frame, controls = synthetic.genome(3 * ROWS, rows_per_gene=3 * ROWS // GENES)
    table = frame.rename({"gene_symbol": "gene", "composite_score": "score"})
    race_heading("30 million unsorted rows of 20,000 genes in Parquet")
    with tempfile.TemporaryDirectory() as folder:
        writers = {"pyarrow": lambda path: pq.write_table(table.to_arrow(), path), "polars": table.write_parquet}
        for name, write in writers.items():
            write(path := Path(folder, f"{name}.parquet"))
            peer = _duckdb_median(f"select gene, max(score) score from '{path}' group by gene", controls)
            ours = partial(_median, path, controls)
            race(f"`validate_ranking`, as {name} writes it", ours, {"DuckDB": peer}, 1.5, budget=2)
        print(f"\nExtra memory: {extra_memory(ours) / 1e6:,.0f} MB")


def unique_in_parquet() -> None:
    random, controls = np.random.default_rng(0), [str(number) for number in range(0, 3 * ROWS, 3 * ROWS // 50 - 1)]
    race_heading("30 million unique ids in Parquet")
    with tempfile.TemporaryDirectory() as folder:
        for number in range(3):
            ids = pa.array(random.permutation(ROWS) + number * ROWS).cast(pa.string())
            table = pa.table({"gene": ids, "score": random.beta(2, 8, ROWS)})
            pq.write_table(table, Path(folder, f"{number}.parquet"), use_dictionary=False)
        window = {"DuckDB window query": _duckdb_median(f"from '{folder}/*.parquet'", controls)}
        for rule, target in [("keep", 4), ("best", 5)]:
            work = f'`validate_ranking`, `duplicates="{rule}"`'
            race(work, partial(_median, folder, controls, rule), window, target, budget=2)


def _screens_by_sorting(matrix: np.ndarray, essential: np.ndarray, other: np.ndarray) -> np.ndarray:
    figures, m, n = [], len(essential), matrix.shape[1]
    for scores in matrix:
        everyone, ours, theirs = np.sort(scores), np.sort(scores[essential]), np.sort(scores[other])
        ranks = (np.searchsorted(everyone, ours) + np.searchsorted(everyone, ours, "right") - 1) / 2
        ahead, reached = np.searchsorted(theirs, ours), np.searchsorted(theirs, ours, "right")
        hits, centre = (
            np.searchsorted(ours, ours, "right"),
            (theirs[len(theirs) // 2] + theirs[~(len(theirs) // 2)]) / 2,
        )
        nnmd = ((ours[m // 2] + ours[~(m // 2)]) / 2 - centre) / np.median(np.abs(theirs - centre))
        auc = 1 - (ranks.sum() - m * (m - 1) / 2) / (m * (n - m))
        figures.append((nnmd, auc, 1 - (ahead + reached).mean() / 2 / len(theirs), np.mean(hits / (hits + reached))))
    return np.array(figures).T


def screens() -> None:
    race_heading("1,100 screens by 18,000 genes, with 1,250 essential genes and 780 negatives")
    ids, random = [f"GENE{number}" for number in range(18_000)], np.random.default_rng(7)
    matrix, (essential, other) = (
        random.normal(0, 0.3, (1100, 18_000)),
        np.split(random.permutation(18_000)[:2030], [1250]),
    )
    matrix[:, essential] -= random.gamma(4, 0.25, 1250)
    sets = {"gene_sets": [ids[at] for at in essential], "negative": [ids[at] for at in other]}
    wide = pl.DataFrame({"gene": ids} | {f"screen {number}": scores for number, scores in enumerate(matrix)})

    def ours(table: object, **options: object) -> np.ndarray:
        pairs = cr.validate_many(table, **sets, higher_is_better=False, **options)
        return np.array([pairs[name] for name in ("nnmd", "auc", "auc_vs_negative", "average_precision_vs_negative")])

    peers = {"a NumPy loop of sorts": lambda: _screens_by_sorting(matrix, essential, other)}
    race("`validate_many`, an array", partial(ours, matrix, genes=ids), peers, 3, [matrix.ravel()])
    race("`validate_many`, a column for each screen", partial(ours, wide), peers, 3, [matrix.ravel()])


def long_tables() -> None:
    heading("`validate_many` on long tables of ten million rows, with one set of 51", "Groups", "Time")
    numbers, scores = np.arange(ROWS), synthetic.scores(ROWS)
    versions = pl.select(pl.format("ENSG{}.{}", pl.Series(numbers % 1000), pl.Series(numbers // 1000))).to_series()
    for title, genes, groups, controls in [
        ("500, with the same genes", numbers % GENES, numbers // GENES, range(51)),
        ("500, interleaved", numbers // 500, numbers % 500, range(51)),
        ("100,000, with different genes", numbers, numbers // 100, range(51)),
        ("10,000, each with its own spellings", versions, numbers // 1000, [f"ENSG{number}" for number in range(51)]),
    ]:
        table = {"gene": genes, "score": scores, "group": groups}
        row(title, shown(seconds(partial(cr.validate_many, table, controls, score="score", by="group"))))

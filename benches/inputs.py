"""calibrank alone, across shapes of scores, interfaces and sizes."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import calibrank as cr
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import synthetic
from harness import ROWS, Call, extra_memory, heading, in_fresh_process, row, seconds, seconds_of_each, shown

SIZES = (20_000, 1_000_000, ROWS)

SECTIONS = ["shapes", "interfaces", "controls_and_repeats", "other_functions", "scaling"]


def shapes() -> None:
    titles = "`percent_rank`", "`roc_auc`, 20% events", "`roc_auc`, 0.1% events", "`validate_ranking`"
    heading("Shapes of scores: time on ten million rows, relative to normal scores", "Scores", *titles)
    labels, (frame, controls) = [synthetic.marks(ROWS, ROWS // share) for share in (5, 1000)], synthetic.genome(ROWS)

    def calls(scores: np.ndarray) -> list[Call]:
        table = frame.with_columns(composite_score=scores)
        aucs = [partial(cr.roc_auc, y, scores) for y in labels]
        return [partial(cr.percent_rank, scores), *aucs, partial(cr.validate_ranking, table, positive=controls)]

    normal = calls(synthetic.scores(ROWS))
    for shape in list(synthetic.SHAPES)[1:]:
        ratios = []
        for call, usual in zip(calls(synthetic.scores(ROWS, shape)), normal, strict=True):
            call = partial(call, nan_policy="omit") if call.func is cr.roc_auc else call
            taken, usually = seconds_of_each([call, usual], 0.3)
            ratios.append(f"{taken / usually:.2f}")
        row(shape, *ratios)


def _tables(frame: pl.DataFrame, folder: Path) -> Iterator[tuple[str, Any]]:
    """One table through every interface."""
    arrays = {name: frame[name].to_numpy() for name in frame.columns[1:]}
    yield "NumPy", arrays | {"gene_symbol": frame["gene_symbol"].to_numpy().astype("U12")}
    strided = {name: np.stack([column, column], axis=1)[:, 1] for name, column in arrays.items()}
    yield "NumPy, strided", strided | {"gene_symbol": frame["gene_symbol"].to_numpy().astype("S12").repeat(2)[::2]}
    yield "pandas", frame.to_pandas()
    yield "pandas, Arrow columns", frame.to_pandas(use_pyarrow_extension_array=True)
    yield (
        "pandas, object columns",
        pd.DataFrame({name: pd.Series(frame[name].to_list(), dtype=object) for name in frame.columns}),
    )
    yield "polars", frame
    yield "polars, float32", frame.with_columns(pl.col(pl.Float64).cast(pl.Float32))
    holed = frame.with_columns(pl.when(pl.int_range(pl.len()) % 50 != 7).then("composite_score")).to_arrow()
    yield "Arrow, chunked with nulls", pa.Table.from_batches(holed.to_batches(10_007))
    database = duckdb.connect()
    database.from_arrow(frame.to_arrow()).create("scored")
    yield "DuckDB", database.table("scored")
    frame.write_parquet(folder / "table.parquet")
    yield "Parquet file", folder / "table.parquet"
    frame.write_csv(folder / "table.tsv", separator="\t")
    yield "TSV file", folder / "table.tsv"


def _table(n: int) -> tuple[pl.DataFrame, list[str]]:
    (frame, controls), (y, proba) = synthetic.genome(n), synthetic.risks(n)
    return frame.with_columns(
        composite_score=proba, y=y, expected_direction=2 * y - 1, observed_direction=2 * y[::-1] - 1
    ), controls


def _main_calls(table: Any, controls: list[str]) -> dict[str, Call | None]:
    pair: dict[str, Any] = {"data": table, "nan_policy": "omit"}
    has_columns = not isinstance(table, Path | duckdb.DuckDBPyRelation)
    return {
        "percent_rank": (lambda: cr.percent_rank(table["composite_score"])) if has_columns else None,
        "recall_at_k": (lambda: cr.recall_at_k(table["y"], table["composite_score"], "10%")) if has_columns else None,
        "validate_ranking": partial(cr.validate_ranking, table, positive=controls),
        "roc_auc": partial(cr.roc_auc, "y", "composite_score", **pair),
        "expected_calibration_error": partial(cr.expected_calibration_error, "y", "composite_score", **pair),
        "biological_coherence_score": partial(cr.biological_coherence_score, table),
    }


def interfaces() -> None:
    for n in SIZES:
        frame, controls = _table(n)
        heading(f"Interfaces, {n:,} rows", "Input", *(f"`{name}`" for name in _main_calls(frame, controls)))
        with tempfile.TemporaryDirectory() as folder:
            for name, table in _tables(frame, Path(folder)):
                row(
                    name,
                    *(shown(seconds(call, 0.15)) if call else "" for call in _main_calls(table, controls).values()),
                )


def controls_and_repeats() -> None:
    counts = (10, 1000, 100_000, 1_000_000)
    heading("`validate_ranking` on ten million rows", "Rows a gene", *(f"{count:,} controls" for count in counts))
    for rows_per_gene in (1, 1.00001, 2, 50):
        frame, controls = synthetic.genome(ROWS, min(counts[-1], int(ROWS / rows_per_gene)), rows_per_gene)
        calls = (
            partial(cr.validate_ranking, frame, positive=controls[:count]) for count in counts if count <= len(controls)
        )
        times = [shown(seconds(call, 0.3)) for call in calls]
        row(str(rows_per_gene), *times, *[""] * (len(counts) - len(times)))


def other_functions() -> None:
    def calls(frame: pl.DataFrame, controls: list[str]) -> dict[str, Callable[[], Any]]:
        y, proba, other = frame["y"], frame["composite_score"], frame["other"]
        model, ranking = (
            partial(cr.validate_model, frame, outcome="y"),
            partial(cr.validate_ranking, frame, positive=controls),
        )
        return {
            "`brier_score`": partial(cr.brier_score, y, proba),
            "`brier_score`, outcomes as text": partial(cr.brier_score, frame["label"], proba, event="1"),
            "`calibration_curve`": partial(cr.calibration_curve, y, proba),
            "`calibration_curve`, quantiles": partial(cr.calibration_curve, y, proba, strategy="quantile"),
            "`roc_auc_interval`": partial(cr.roc_auc_interval, y, proba),
            "`compare_auc`": partial(cr.compare_auc, y, proba, other),
            "`validate_model`": partial(model, prediction="composite_score"),
            "`validate_model`, then its HTML page": lambda: model(prediction="composite_score").to_html(),
            "`validate_ranking`, then its HTML page": lambda: ranking().to_html(),
            "`validate_ranking`, matched null": partial(ranking, match_on="other"),
            "`validate_ranking`, two layers": partial(ranking, layers={"composite_score": 1, "other": 1}),
            "`validate_many`, long, 10 rankings": partial(cr.validate_many, frame, controls, by="part"),
            "`biological_coherence_summary`": partial(cr.biological_coherence_summary, frame),
        }

    heading("Other functions", "Function", *(f"{n:,} rows" for n in SIZES))
    by_size = []
    for n in SIZES:
        frame, controls = _table(n)
        extra = {"other": frame["composite_score"].reverse(), "part": np.arange(n) % 10, "label": frame["y"].cast(str)}
        by_size.append(calls(frame.with_columns(**extra, mean_absolute_risk_change="composite_score"), controls))
    for name in by_size[0]:
        row(name, *(shown(seconds(size[name], 0.3)) for size in by_size))


def measure_at(n: int) -> dict[str, tuple[float, int]]:
    calls = {name: call for name, call in _main_calls(*_table(n)).items() if call}
    return {name: (seconds(call, 1.5), extra_memory(call)) for name, call in calls.items()}


def scaling() -> None:
    from ast import literal_eval

    columns = "10 million rows", "100 million rows", "Times as long", "Extra bytes a row, 10 million", "100 million"
    heading("From ten to a hundred million rows", "Function", *columns)
    small, large = (literal_eval(in_fresh_process("inputs", "measure_at", n)) for n in (ROWS, 10 * ROWS))
    for name, (time, memory) in small.items():
        long_time, more_memory = large[name]
        sizes = f"{memory / ROWS:.1f}", f"{more_memory / ROWS / 10:.1f}"
        row(f"`{name}`", shown(time), shown(long_time), f"{long_time / time:.1f}", *sizes)

"""Folders of Parquet files as tools write them."""

import operator

import calibrank as cr
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from calibrank.sources import batches
from calibrank.sources.columns import numbers_in, texts_in

ROWS = {
    "gene": list("ABCDE"),
    "score": [1.0, 2, 3, 4, 5],
    "trait": ["008", "8", "a b/c", None, "8"],
    "y": [0, 1, 1, 0, 1],
}


def by_duckdb(folder):
    duckdb.from_arrow(pa.table(ROWS)).write_parquet(str(folder), partition_by=["trait", "y"])


WRITERS = {
    "polars": lambda folder: pl.DataFrame(ROWS).write_parquet(folder, partition_by=["trait", "y"]),
    "pyarrow": lambda folder: pq.write_to_dataset(pa.table(ROWS), folder, ["trait", "y"]),
    "duckdb": by_duckdb,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_keys_are_text_unless_numbers_are_wanted(tmp_path, writer):
    WRITERS[writer](folder := tmp_path / "table")
    (folder / "trait=8").rename(tmp_path / "elsewhere")
    (folder / "trait=8").symlink_to(tmp_path / "elsewhere")
    table = cr.open_file(folder)
    read = table.collect({"gene": "text", "trait": "text", "y": "number"})
    rows = zip(texts_in(read, "gene").to_list(), texts_in(read, "trait").to_list(), numbers_in(read, "y").to_numpy(), strict=True)  # fmt: skip
    assert sorted(rows) == list(zip(ROWS["gene"], ROWS["trait"], ROWS["y"], strict=True))
    assert table.inputs[0].covers(tmp_path / "elsewhere" / "report.json")
    assert cr.roc_auc("y", "score", data=folder) == cr.roc_auc(ROWS["y"], ROWS["score"])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "_delta_log").mkdir(), "Delta"),
        (lambda folder: (folder / ".hoodie").mkdir(), "Hudi"),
        (lambda folder: (folder / "gone").symlink_to(folder / "absent"), "does not exist"),
        (lambda folder: (folder / "loop").symlink_to(folder), "read twice"),
        (lambda folder: pq.write_table(pa.table({"gene": [1]}), folder / "other.parquet"), "not parts of one table"),
    ],
)
def test_a_folder_that_would_give_other_rows_is_refused(tmp_path, spoil, cause):
    WRITERS["pyarrow"](tmp_path)
    spoil(tmp_path)
    with pytest.raises(cr.InputError, match=cause):
        cr.open_file(tmp_path)


def test_small_row_groups_and_files_are_joined(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "STREAM_ABOVE_ROWS", 100)
    monkeypatch.setattr(batches, "BATCH_ROWS", 1000)
    for number in range(30):
        table = pa.table({"row": np.arange(100) + 100 * number})
        pq.write_table(table, tmp_path / f"{number:02}.parquet", row_group_size=10)
    parts = cr.open_file(tmp_path).reduce({"row": "number"}, lambda batch: [batch["row"].to_pylist()], operator.iadd)
    assert parts == np.arange(3000).reshape(3, 1000).tolist()


def test_results_are_merged_in_order_as_a_tree():
    for n in range(1, 40):
        order, depth = batches.merged((([at], 0) for at in range(n)), lambda a, b: (a[0] + b[0], max(a[1], b[1]) + 1))
        assert (order, depth) == (list(range(n)), (n - 1).bit_length())


@pytest.mark.parametrize("distinct", [50, 120_000])
def test_ids_that_repeat_are_read_as_a_dictionary(tmp_path, distinct):
    ids = pd.Series(np.arange(120_000) % distinct).astype(str)
    pq.write_table(pa.table({"gene": ids}), tmp_path / "a.parquet")
    column = cr.open_file(tmp_path / "a.parquet").collect({"gene": "text"})["gene"]
    assert (pa.types.is_dictionary(column.type), column.to_pylist()) == (distinct == 50, ids.tolist())

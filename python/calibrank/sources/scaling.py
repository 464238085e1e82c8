"""Copies of some columns of a table, with a few of them multiplied, in the kind of table that the caller gave."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from calibrank.sources.columns import is_bool, library_of, numbers_in
from calibrank.sources.source import Source

Scales: TypeAlias = Mapping[str, float]


def scaled_copies(table: Any, source: Source, names: list[str]) -> Callable[[Scales], Any]:
    """A function from scales to a new table of `names`. `source` is `table`, opened.

    Whatever is lazy is collected once, so that every copy has its rows in one order. A table that is neither a dict,
    pandas nor polars becomes a pyarrow table.
    """
    columns, library = source.collect(dict.fromkeys(names, "any")), library_of(table)
    if isinstance(table, Mapping):
        return partial(_arrays, columns)
    if library in ("pandas", "dask"):
        labels = {str(label): label for label in table.columns}
        return partial(_pandas, columns, [labels.get(name, name) for name in names])
    return partial(_polars if library == "polars" else _arrow, columns)


def _arrays(columns: Mapping[str, Any], scales: Scales) -> Any:
    def scaled(name: str) -> Any:
        values = np.asarray(columns[name])
        return (values if values.dtype.kind == "f" else numbers_in(columns, name).to_numpy()) * scales[name]

    return {name: scaled(name) if name in scales else np.array(column) for name, column in columns.items()}


def _pandas(columns: Mapping[str, Any], labels: list[Any], scales: Scales) -> Any:
    import pandas as pd

    index = next((column.index for column in columns.values() if isinstance(column, pd.Series)), None)
    arrays = {name: pd.Series(column).array for name, column in columns.items()}
    for name, scale in scales.items():
        arrays[name] = (numbers_in(columns, name).to_numpy() if is_bool(columns[name]) else arrays[name]) * scale
    return pd.DataFrame(dict(zip(labels, arrays.values(), strict=True)), index, copy=True)


def _polars(columns: Mapping[str, Any], scales: Scales) -> Any:
    import polars as pl

    series = {name: pl.Series(name, column) for name, column in columns.items()}
    for name, scale in scales.items():
        series[name] = (series[name] if series[name].dtype.is_float() else series[name].cast(pl.Float64)) * scale
    return pl.DataFrame(series)


def _arrow(columns: Mapping[str, Any], scales: Scales) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    table = pa.table(dict(columns))
    for name, scale in scales.items():
        scaled = pc.multiply(table[name].cast(pa.float64(), safe=False), scale)
        table = table.set_column(table.column_names.index(name), name, scaled)
    return table

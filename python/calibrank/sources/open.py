"""The one way from what a caller gives to a `Source`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from calibrank.base.errors import InputError
from calibrank.sources.columns import library_of
from calibrank.sources.frames import ArrowTable, ColumnMapping, DuckDBRelation, PandasFrame, PolarsFrame
from calibrank.sources.source import Source


def open_source(source: Any) -> Source:
    """Any table that the public functions accept. No column is read yet."""
    if isinstance(source, Source):
        return source
    if isinstance(source, str | os.PathLike):
        from calibrank.sources.files import open_file

        return open_file(source)
    if isinstance(source, Mapping):
        if source and all(library_of(column) == "dask" for column in source.values()):
            from calibrank.sources.dask import DaskTable, frame_of

            return DaskTable(frame_of({str(name): column for name, column in source.items()}))
        return ColumnMapping(source)
    library, name = library_of(source), type(source).__name__
    if library == "pandas" and hasattr(source, "columns"):
        return PandasFrame(source)
    if library == "polars" and hasattr(source, "collect_schema"):
        return PolarsFrame(source)
    if name == "DuckDBPyRelation":
        return DuckDBRelation(source)
    if library == "dask" and hasattr(source, "columns"):
        from calibrank.sources.dask import DaskTable

        return DaskTable(source)
    if library == "pyarrow" and hasattr(source, "scanner"):
        from calibrank.sources.parquet import DatasetTable

        return DatasetTable(source)
    if library == "pyarrow" and hasattr(source, "column_names"):
        return ArrowTable(source)
    if hasattr(source, "__arrow_c_stream__") and not hasattr(source, "dtype") and not hasattr(source, "chunks"):
        import pyarrow as pa

        return ArrowTable(pa.RecordBatchReader.from_stream(source).read_all())
    raise InputError(
        f"Expected a table (pandas, polars, pyarrow, a DuckDB relation, a dict of columns or a path), not {name}."
    )

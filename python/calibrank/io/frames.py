"""In-memory tables behind the `Table` interface, and `open_table`, which picks the right one."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from calibrank.errors import InputError
from calibrank.io.columns import column_kind, library_of
from calibrank.io.table import Kind, Role, Table, arrow_kind

if TYPE_CHECKING:
    import pyarrow as pa


_POLARS_TEXT = ("String", "Categorical", "Enum")


def open_table(source: Any) -> Table:
    """Any table that the public functions accept. No column is read yet."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        from calibrank.io.files import open_file

        return open_file(source)
    if isinstance(source, Mapping):
        return _Columns(source)
    library, name = library_of(source), type(source).__name__
    if library == "pandas" and hasattr(source, "columns"):
        return _Pandas(source)
    if library == "polars" and hasattr(source, "collect_schema"):
        return _Polars(source)
    if name == "DuckDBPyRelation":
        return DuckDBRelation(source)
    if library == "dask" and hasattr(source, "columns"):
        from calibrank.scale.cluster import DaskTable

        return DaskTable(source)
    if library == "pyarrow" and hasattr(source, "scanner"):
        from calibrank.scale.stream import DatasetTable

        return DatasetTable(source)
    if library == "pyarrow" and hasattr(source, "column_names"):
        return ArrowTable(source)
    if hasattr(source, "__arrow_c_stream__") and not hasattr(source, "dtype") and not hasattr(source, "chunks"):
        import pyarrow as pa

        return ArrowTable(pa.RecordBatchReader.from_stream(source).read_all())
    raise InputError(
        f"Expected a table (pandas, polars, pyarrow, a DuckDB relation, a dict of columns or a path), not {name}."
    )


class _Columns(Table):
    def __init__(self, columns: Mapping[Any, Any]) -> None:
        self._columns = {str(name): column for name, column in columns.items()}
        self.names = [str(name) for name in columns]

    def kind(self, name: str) -> Kind:
        return column_kind(self._columns[name])

    def read(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        columns = {name: self._columns[name] for name in roles}
        lengths = {name: len(column) for name, column in columns.items() if hasattr(column, "__len__")}
        if len(set(lengths.values())) > 1:
            shown = ", ".join(f"{name!r} has {length:,}" for name, length in lengths.items())
            raise InputError(f"The columns must have the same number of rows, but {shown}.")
        return columns


class ArrowTable(Table):
    """A pyarrow table or record batch."""

    def __init__(self, table: Any) -> None:
        self._table = table
        self.names = table.schema.names

    def kind(self, name: str) -> Kind:
        return arrow_kind(self._table.schema.field(name).type)

    def read(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        return {name: self._table.column(name) for name in roles}


class _Pandas(Table):
    """A pandas frame. Its index counts as a column when it holds names, as gene ids often are."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        labels = frame.columns.tolist()
        self.names = [str(label) for label in labels]
        self._labels = dict(zip(self.names, labels, strict=True))
        self._index: dict[str, Any] = {}
        for level, name in enumerate(frame.index.names):
            values = frame.index.get_level_values(level)
            title = "index" if name is None else str(name)
            if title not in self._labels and (name is not None or column_kind(values) == "text"):
                self._index[title] = values
        self.names += self._index

    @cached_property
    def _dtypes(self) -> dict[str, Any]:
        return dict(zip(self.names, self._frame.dtypes.tolist(), strict=False))

    def _column(self, name: str) -> Any:
        return self._index[name] if name in self._index else self._frame[self._labels[name]]

    def kind(self, name: str) -> Kind:
        if name not in self._index and self._dtypes[name].kind in "iuf":
            return "number"
        return column_kind(self._column(name))

    def read(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        return {name: self._column(name) for name in roles}

    def like(self, table: pa.Table) -> Any:
        return super().like(table).to_pandas()


class _Polars(Table):
    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self._lazy = hasattr(type(frame), "collect")
        self.names = frame.collect_schema().names() if self._lazy else frame.columns

    @cached_property
    def _schema(self) -> Any:
        return self._frame.collect_schema()

    def kind(self, name: str) -> Kind:
        dtype = self._schema[name]
        return "number" if dtype.is_numeric() else "text" if type(dtype).__name__ in _POLARS_TEXT else "other"

    def read(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        frame = self._frame
        if self._lazy:
            import polars as pl

            # By position, because polars reads a name like "*" or "^a$" as a pattern.
            frame = frame.select(pl.nth(self.names.index(name)) for name in roles).collect()
        if 2 * len(roles) > frame.width:
            # One call for all columns is several times quicker than a call for each.
            everything = dict(zip(frame.columns, frame.get_columns(), strict=True))
            return {name: everything[name] for name in roles}
        return {name: frame.get_column(name) for name in roles}

    def like(self, table: pa.Table) -> Any:
        import polars as pl

        def series(name: str, column: Any) -> Any:
            # Repeating polars' own strings is many times quicker than converting each row's.
            coded = hasattr(column, "dictionary")
            return (
                pl.Series(name, column.dictionary).gather(pl.Series(column.indices))
                if coded
                else pl.Series(name, column)
            )

        frame = pl.DataFrame([series(name, table[name].chunk(0)) for name in table.column_names])
        return frame.lazy() if self._lazy else frame


def quoted_name(name: str) -> str:
    """A column's or table's name as SQL that can mean nothing else."""
    return '"' + name.replace('"', '""') + '"'


class DuckDBRelation(Table):
    def __init__(self, relation: Any, connection: Any = None) -> None:
        """`connection`, if given, is kept open for as long as the table lives."""
        self._relation, self._connection = relation, connection
        self.names = list(relation.columns)

    def _fetch(self, relation: Any) -> ArrowTable:
        import duckdb

        try:
            return ArrowTable(relation.to_arrow_table())
        except duckdb.Error as error:
            raise InputError(f"DuckDB cannot read the table: {error}") from error

    @cached_property
    def _empty(self) -> ArrowTable:
        return self._fetch(self._relation.limit(0))

    def kind(self, name: str) -> Kind:
        return self._empty.kind(name)

    def read(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        return self._fetch(self._relation.project(", ".join(map(quoted_name, roles)))).read(roles)

    def like(self, table: pa.Table) -> Any:
        import duckdb

        return super().like(table) if self.inputs else duckdb.from_arrow(super().like(table))

"""In-memory tables behind the `Source` interface."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from calibrank.base.caching import cached_property
from calibrank.base.errors import InputError
from calibrank.sources.columns import column_kind, refuse_misaligned
from calibrank.sources.source import Kind, Role, Source, arrow_kind

if TYPE_CHECKING:
    import pyarrow as pa


_POLARS_TEXT = ("String", "Categorical", "Enum")


def refuse_unequal(lengths: Mapping[str, int]) -> None:
    if len(set(lengths.values())) > 1:
        shown = ", ".join(f"{name!r} has {length:,}" for name, length in lengths.items())
        raise InputError(f"The columns must have the same number of rows, but {shown}.")


class ColumnMapping(Source):
    def __init__(self, columns: Mapping[Any, Any]) -> None:
        self._columns = {str(name): column for name, column in columns.items()}
        self.names = [str(name) for name in columns]

    def kind(self, name: str) -> Kind:
        try:
            return column_kind(self._columns[name])
        except InputError:
            # It is no column, which matters only if it is read.
            return "other"

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        columns = {name: self._columns[name] for name in roles}
        refuse_unequal({name: len(column) for name, column in columns.items() if isinstance(column, Sized)})
        refuse_misaligned({f"column {name!r}": column for name, column in columns.items()})
        return columns


class ArrowTable(Source):
    """A pyarrow table or record batch."""

    def __init__(self, table: Any) -> None:
        self._table = table
        self.names = table.schema.names

    def kind(self, name: str) -> Kind:
        schema = self._table.schema
        return arrow_kind(schema.field(schema.get_all_field_indices(name)[0]).type)

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        return {name: self._table.column(name) for name in roles}

    def renamed(self, names: list[str]) -> Source:
        return ArrowTable(self._table.rename_columns(names))


class PandasFrame(Source):
    """A pandas frame. Its index counts as a column when it holds names, as gene ids often are."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        labels = frame.columns.tolist()
        self.names = [str(label) for label in labels]
        self._labels = dict(zip(self.names, labels, strict=True))
        # pandas takes microseconds to hand out a column, so each is asked for once.
        self._columns: dict[str, Any] = {}
        for level, name in enumerate(frame.index.names):
            values = frame.index.get_level_values(level)
            title = "index" if name is None else str(name)
            holds_names = name is not None or (values.dtype.kind != "i" and column_kind(values) == "text")
            if holds_names and title not in self._labels:
                self._columns[title] = values
        self.names += self._columns

    @cached_property
    def _dtypes(self) -> dict[str, Any]:
        return dict(zip(self.names, self._frame.dtypes.tolist(), strict=False))

    def _column(self, name: str) -> Any:
        if name not in self._columns:
            self._columns[name] = self._frame[self._labels[name]]
        return self._columns[name]

    def kind(self, name: str) -> Kind:
        if name in self._labels and self._dtypes[name].kind in "iuf":
            return "number"
        return column_kind(self._column(name))

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        return {name: self._column(name) for name in roles}

    def like(self, table: pa.Table) -> Any:
        return super().like(table).to_pandas()


class PolarsFrame(Source):
    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self._lazy = hasattr(type(frame), "collect")
        self.names = frame.collect_schema().names() if self._lazy else frame.columns

    @cached_property
    def _kinds(self) -> dict[str, Kind]:
        dtypes = self._frame.collect_schema().dtypes() if self._lazy else self._frame.dtypes
        return {
            name: "text" if type(dtype).__name__ in _POLARS_TEXT else "number" if dtype.is_numeric() else "other"
            for name, dtype in zip(self.names, dtypes, strict=True)
        }

    def kind(self, name: str) -> Kind:
        return self._kinds[name]

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        frame, names = self._frame, self.names
        if self._lazy:
            import polars as pl

            # By position, because polars reads a name like "*" or "^a$" as a pattern.
            frame, names = frame.select(pl.nth(names.index(name)) for name in roles).collect(), list(roles)
        if 2 * len(roles) > len(names):
            # One call for all columns is several times quicker than a call for each.
            everything = dict(zip(names, frame.get_columns(), strict=True))
            return {name: everything[name] for name in roles}
        return {name: frame.get_column(name) for name in roles}

    def head(self, roles: Mapping[str, Role], rows: int) -> dict[str, Any]:
        return PolarsFrame(self._frame.head(rows)).collect(roles) if self._lazy else super().head(roles, rows)

    def like(self, table: pa.Table) -> Any:
        import polars as pl

        def series(name: str, column: Any) -> Any:
            if not hasattr(column, "dictionary"):
                return pl.Series(name, column)
            # Repeating polars' own strings is many times quicker than converting each row's. `gather` plans a query.
            return pl.Series(name, column.dictionary)[pl.Series(column.indices).cast(pl.UInt32)]

        frame = pl.DataFrame([series(name, table[name].chunk(0)) for name in table.column_names])
        return frame.lazy() if self._lazy else frame


def quoted_name(name: str) -> str:
    """A column's or table's name as SQL that can mean nothing else."""
    return '"' + name.replace('"', '""') + '"'


class DuckDBRelation(Source):
    def __init__(self, relation: Any) -> None:
        self._relation = relation
        self.names = list(relation.columns)

    @contextmanager
    def reading(self) -> Iterator[None]:
        import duckdb

        try:
            yield
        except (duckdb.Error, RuntimeError, OSError) as error:
            # DuckDB catches Ctrl-C and raises a bare RuntimeError. Its other failures have types of their own.
            if isinstance(error, duckdb.InterruptException) or type(error) is RuntimeError:
                raise KeyboardInterrupt from None
            raise InputError(f"DuckDB cannot read the table: {error}") from error

    def _fetch(self, relation: Any) -> ArrowTable:
        with self.reading():
            return ArrowTable(relation.to_arrow_table())

    def _select(self, names: Iterable[str]) -> Any:
        return self._relation.project(", ".join(map(quoted_name, names)))

    @cached_property
    def _empty(self) -> ArrowTable:
        return self._fetch(self._relation.limit(0))

    def kind(self, name: str) -> Kind:
        return self._empty.kind(name)

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        return self._fetch(self._select(roles)).collect(roles)

    def head(self, roles: Mapping[str, Role], rows: int) -> dict[str, Any]:
        return self._fetch(self._select(roles).limit(rows)).collect(roles)

    def like(self, table: pa.Table) -> Any:
        import duckdb

        return duckdb.from_arrow(super().like(table))

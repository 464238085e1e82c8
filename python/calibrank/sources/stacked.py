"""Several tables with the same columns as one: a file for each chromosome, or a file for each patient."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import thread_count
from calibrank.base.errors import ColumnNotFoundError, InputError
from calibrank.base.progress import show_progress
from calibrank.sources.build import arrow_array, decoded
from calibrank.sources.source import Kind, Role, Sieve, Source, T

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH_ROWS = 1 << 20


class Stacked(Source):
    """The rows of `parts`, one after another."""

    streamed = True

    def __init__(self, parts: Sequence[Source]) -> None:
        self.parts, self.names, self.selection = parts, list(parts[0].names), parts[0].selection
        self.inputs = tuple(file for part in parts for file in part.inputs)
        if len({file.path for file in self.inputs}) < len(self.inputs):
            raise InputError("A file is given twice, so its rows would count twice. Give each once.")

    def kind(self, name: str) -> Kind:
        return self.parts[0].kind(name)

    def sieved(self, sieve: Sieve) -> Source:
        return self.with_parts([part.sieved(sieve) for part in self.parts])

    def with_parts(self, parts: Sequence[Source]) -> Source:
        """The same table, read in another way."""
        table = copy(self)
        table.parts = parts
        return table

    @property
    def rows_dropped(self) -> int:  # type: ignore[override]
        return sum(part.rows_dropped for part in self.parts)

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        return joined_columns(list(self._tables(roles)))

    def head(self, roles: Mapping[str, Role], rows: int) -> dict[str, Any]:
        return self.parts[0].head(roles, rows)

    def _reduce_batches(
        self, roles: Mapping[str, Role], job: Callable[[dict[str, Any]], T], merge: Callable[[T, T], T]
    ) -> T:
        from concurrent.futures import ThreadPoolExecutor

        # A gzip file is unpacked by one core, so several are read at once. Workers are kept busy by one part.
        pool = ThreadPoolExecutor(1 if self.parts[0].distributed else thread_count())
        try:
            results = pool.map(lambda part: _having(part, roles).reduce(roles, job, merge), self.parts)
            return reduce(merge, show_progress(results, len(self.parts), "Reading"))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _tables(self, roles: Mapping[str, Role]) -> Iterator[pa.Table]:
        for at in show_progress(range(len(self.parts)), len(self.parts), "Reading"):
            yield self._table(at, roles)

    def _table(self, at: int, roles: Mapping[str, Role]) -> pa.Table:
        import pyarrow as pa

        return decoded(pa.table(_having(self.parts[at], roles).collect(roles)))


class FilePerGroup(Stacked):
    """With a further column, `by`, that holds the name of each row's part."""

    def __init__(self, parts: Sequence[Source], groups: Sequence[str], by: str) -> None:
        """Parts of one group must be neighbours."""
        super().__init__(parts)
        self.groups, self.by = groups, by
        self.names.append(by)

    def kind(self, name: str) -> Kind:
        return "text" if name == self.by else super().kind(name)

    def head(self, roles: Mapping[str, Role], rows: int) -> dict[str, Any]:
        tables: list[pa.Table] = []
        while len(tables) < len(self.parts) and sum(map(len, tables)) < rows:
            tables.append(self._table(len(tables), roles))
        return {name: column[:rows] for name, column in joined_columns(tables).items()}

    def sieved(self, sieve: Sieve) -> Source:
        return self

    def partitioned_by(self, column: str, names: Sequence[str]) -> Source | None:
        return self if column == self.by else None

    def _reduce_batches(
        self, roles: Mapping[str, Role], job: Callable[[dict[str, Any]], T], merge: Callable[[T, T], T]
    ) -> T:
        def batches() -> Iterator[dict[str, Any]]:
            waiting, n_rows = [], 0
            for table, group, following in zip(self._tables(roles), self.groups, [*self.groups[1:], None], strict=True):
                waiting.append(table)
                n_rows += len(table)
                if following is None or (n_rows >= _BATCH_ROWS and following != group):
                    yield joined_columns(waiting)
                    waiting, n_rows = [], 0

        return reduce(merge, map(job, batches()))

    def _table(self, at: int, roles: Mapping[str, Role]) -> pa.Table:
        import pyarrow as pa

        own = {name: role for name, role in roles.items() if name != self.by}
        table = super()._table(at, own or {self.names[0]: "text"})
        codes = arrow_array(np.zeros(len(table), dtype=np.int8))
        names = pa.DictionaryArray.from_arrays(codes, arrow_array([self.groups[at]]), safe=False)
        return table.append_column(self.by, names).select(list(roles))


def _title(part: Source) -> str:
    return part.inputs[0].name if part.inputs else "One of the tables"


def _having(part: Source, roles: Mapping[str, Role]) -> Source:
    if missing := [name for name in roles if name not in part.names]:
        raise ColumnNotFoundError(f"{_title(part)} has no column {missing[0]!r}, which the first has. Give it one.")
    return part


def joined_columns(tables: list[pa.Table]) -> dict[str, Any]:
    import pyarrow as pa

    try:
        # A file without rows has no types to go by.
        whole = pa.concat_tables([table for table in tables if len(table)] or tables[:1], promote_options="permissive")
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise InputError(f"The files are not parts of one table: {error}. Write that column alike in all.") from error
    return dict(zip(whole.column_names, whole.columns, strict=True))

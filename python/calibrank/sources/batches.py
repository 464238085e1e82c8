"""Tables that are read in batches: whole when they are small, and else streamed through `reduce`."""

from __future__ import annotations

from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from copy import copy
from functools import cached_property, partial
from itertools import chain, takewhile
from typing import TYPE_CHECKING, Any

from calibrank import _core
from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.sources.source import LOAD_LIMIT_ROWS, Role, Source, T

if TYPE_CHECKING:
    from collections.abc import Generator

    import pyarrow as pa

BATCH_ROWS = 1 << 20
STREAM_ABOVE_ROWS = 4_000_000
"""Smaller tables are read whole, which is quicker."""
_KEPT_ROWS = 250_000

Piece = Callable[[], "Generator[pa.Table]"]
"""A part of a table that can be read beside the others. It yields at least one batch, which may be empty."""


class BatchedSource(Source):
    n_rows: int
    """An estimate will do."""

    _least_batch_rows, _most_batch_rows = 0, 1 << 62

    @abstractmethod
    def _pieces(self, roles: Mapping[str, Role], rows: int) -> Sequence[Piece]:
        """One or more pieces, in order, with batches of about `rows`."""

    @property
    def batch_rows(self) -> int:
        return min(max(self._least_batch_rows, BATCH_ROWS), self._most_batch_rows)

    @property
    def streamed(self) -> bool:  # type: ignore[override]
        # With only a few batches to a table, the threads would hold most of it at once anyway.
        few_batches = self.n_rows <= min(4 * self._least_batch_rows, LOAD_LIMIT_ROWS)
        return self.n_rows > min(STREAM_ABOVE_ROWS, self._most_batch_rows) and not few_batches

    def in_batches_of(self, rows: int) -> Source:
        table = copy(self)
        table._least_batch_rows = rows
        return table

    def in_batches_under(self, rows: int) -> Source:
        table = copy(self)
        table._most_batch_rows = rows
        return table

    @cached_property
    def _kept(self) -> dict[tuple[str, Role], Any]:
        """The columns of a small table that were last read, since findings may want a second look."""
        return {}

    def _read(self, read: Callable[[], T], roles: Mapping[str, Role]) -> T:
        """Every pass over the table goes through here."""
        with self.reading():
            return read()

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        table = self._read(partial(self._load, roles), roles)
        columns = columns_of(table)
        self._kept = {(name, role): columns[name] for name, role in roles.items() if len(table) <= _KEPT_ROWS}
        return columns

    def _load(self, roles: Mapping[str, Role]) -> pa.Table:
        _check_size(self.n_rows)
        return joined(list(chain.from_iterable(_side_by_side(list, self._pieces(roles, BATCH_ROWS)))))

    def head(self, roles: Mapping[str, Role], rows: int) -> dict[str, Any]:
        if all(item in self._kept for item in roles.items()):
            return {name: self._kept[name, role][:rows] for name, role in roles.items()}

        def first_batch() -> pa.Table:
            with closing(in_turn(self._pieces(roles, rows), rows)) as batches:
                return next(batches).slice(0, rows)

        return columns_of(self._read(first_batch, roles))

    def _reduce_batches(
        self, roles: Mapping[str, Role], job: Callable[[dict[str, Any]], T], merge: Callable[[T, T], T]
    ) -> T:
        def whole_pass() -> T:
            pieces = self._pieces(roles, self.batch_rows)
            return merged(_side_by_side(partial(reduce_batches, job, merge), pieces), merge)

        return self._read(whole_pass, roles)


def _check_size(n_rows: int) -> None:
    if n_rows > LOAD_LIMIT_ROWS:
        raise InputError(
            f"The table has about {n_rows:,} rows, and this needs its columns in memory, for which the limit is "
            f"{LOAD_LIMIT_ROWS:,}. Load it yourself if it fits, or use one of the functions that stream."
        )


def columns_of(table: pa.Table) -> dict[str, Any]:
    return dict(zip(table.schema.names, table.columns, strict=True))


def joined(tables: list[pa.Table]) -> pa.Table:
    import pyarrow as pa

    return tables[0] if len(tables) == 1 else pa.concat_tables(tables)


def in_turn(pieces: Iterable[Piece], rows: int) -> Generator[pa.Table]:
    """The batches of several pieces, with neighbours joined until they have `rows`."""
    waiting: list[pa.Table] = []
    n_waiting = 0
    for piece in pieces:
        with closing(piece()) as batches:
            for batch in batches:
                waiting.append(batch)
                n_waiting += len(batch)
                if n_waiting >= rows:
                    yield joined(waiting)
                    waiting, n_waiting = [], 0
    if waiting:
        yield joined(waiting)


def grouped(sized: Iterable[tuple[T, int]], rows: int) -> list[list[T]]:
    """Neighbouring items in groups of about `rows`, given each one's size."""
    groups: list[list[T]] = []
    n_last = 0
    for item, size in sized:
        if not groups or n_last + size // 2 > rows:
            groups.append([])
            n_last = 0
        groups[-1].append(item)
        n_last += size
    return groups


def merged(results: Iterable[T], merge: Callable[[T, T], T]) -> T:
    """Merge as a balanced tree, so that results that grow with their rows are not copied once for each batch."""
    stack: list[T] = []
    for count, result in enumerate(results, 1):
        while count % 2 == 0:
            result, count = merge(stack.pop(), result), count // 2
        stack.append(result)
    result = stack.pop()
    while stack:
        result = merge(stack.pop(), result)
    return result


def reduce_batches(job: Callable[[dict[str, Any]], T], merge: Callable[[T, T], T], batches: Iterable[pa.Table]) -> T:
    def run(batch: pa.Table) -> T:
        try:
            return job(columns_of(batch))
        except InputError as error:
            raise InputError(f"In one batch of the table (rows are counted within it): {error}") from error

    return merged(map(run, batches), merge)


def _side_by_side(run: Callable[[Iterable[pa.Table]], T], pieces: Sequence[Piece]) -> Iterator[T]:
    """`run` on the batches of each piece, with the results in order and only a few pieces under way at a time."""
    if len(pieces) > 1:
        return show_progress(_in_threads(run, pieces), len(pieces), "Reading")
    with closing(pieces[0]()) as batches:
        return iter([run(batches)])


def _in_threads(run: Callable[[Iterable[pa.Table]], T], pieces: Sequence[Piece]) -> Iterator[T]:
    from concurrent.futures import Future, ThreadPoolExecutor
    from threading import Event

    threads, stopped = _core.thread_count(), Event()

    def until_stopped(piece: Piece) -> T:
        with closing(piece()) as batches:
            return run(takewhile(lambda _: not stopped.is_set(), batches))

    with ThreadPoolExecutor(threads) as pool:
        under_way: deque[Future[T]] = deque()
        try:
            for piece in pieces:
                under_way.append(pool.submit(until_stopped, piece))
                if len(under_way) > 2 * threads:
                    yield under_way.popleft().result()
            while under_way:
                yield under_way.popleft().result()
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)

"""Parquet files, folders of them and Arrow datasets: read whole when small, streamed in batches when large."""

from __future__ import annotations

from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property, partial, reduce
from itertools import chain, islice, takewhile
from typing import TYPE_CHECKING, Any

from calibrank import _core
from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.sources.frames import ArrowTable
from calibrank.sources.source import LOAD_LIMIT_ROWS, Kind, Role, Source, T

if TYPE_CHECKING:
    import pyarrow as pa

BATCH_ROWS = 1 << 20
STREAM_ABOVE_ROWS = 4_000_000
"""Smaller tables are read whole, which is quicker."""

Piece = Callable[[], Iterable["pa.RecordBatch"]]


class StreamableTable(Source):
    schema: pa.Schema
    n_rows: int
    _batches_together = 1

    @abstractmethod
    def _read_whole(self, names: list[str]) -> pa.Table: ...

    @abstractmethod
    def _pieces(self, names: list[str]) -> list[Piece]:
        """Parts that can be read side by side, each as a series of batches."""

    @property
    def streamed(self) -> bool:  # type: ignore[override]
        # With only a few batches to a table, the threads would hold most of it at once anyway.
        few_batches = self.n_rows <= min(4 * self._batches_together * BATCH_ROWS, LOAD_LIMIT_ROWS)
        return self.n_rows > STREAM_ABOVE_ROWS and not (few_batches and self._batches_together > 1)

    @cached_property
    def _empty(self) -> ArrowTable:
        import pyarrow as pa

        return ArrowTable(pa.Table.from_batches([], self.schema))

    def kind(self, name: str) -> Kind:
        return self._empty.kind(name)

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        if self.n_rows > LOAD_LIMIT_ROWS:
            raise InputError(
                f"The table has {self.n_rows:,} rows, and this needs its columns in memory, for which the limit is "
                f"{LOAD_LIMIT_ROWS:,}. Load it yourself if it fits, or use one of the functions that stream."
            )
        with self.reading():
            return ArrowTable(self._read_whole(list(roles))).collect(roles)

    def for_repeats(self, gene: str, score: str) -> None:
        if self.n_rows > LOAD_LIMIT_ROWS:
            raise InputError(
                f"The table has {self.n_rows:,} rows, too many to search for repeated ids in memory. If the ids are "
                'unique, say so with duplicates="keep" (--duplicates keep). If not, pass a Dask frame (--scheduler).'
            )

    def in_batches_of(self, rows: int) -> Source:
        table = copy(self)
        table._batches_together = max(rows // BATCH_ROWS, 1)
        return table

    def _reduce_batches(
        self, roles: Mapping[str, Role], job: Callable[[dict[str, Any]], T], merge: Callable[[T, T], T]
    ) -> T:
        import pyarrow as pa

        nothing = job(self._empty.collect(roles))

        def run(piece: Piece) -> T:
            batches = map(pa.Table.from_batches, _groups(piece(), self._batches_together))
            return reduce(merge, (job(ArrowTable(batch).collect(roles)) for batch in batches), nothing)

        with self.reading():
            pieces = [partial(_in_turn, group) for group in _groups(self._pieces(list(roles)), self._batches_together)]
            try:
                return reduce(merge, show_progress(_side_by_side(run, pieces), len(pieces), "Reading"), nothing)
            except InputError as error:
                raise InputError(f"In one batch of the table (rows are counted within it): {error}") from error


def _groups(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


def _in_turn(pieces: list[Piece]) -> Iterator[pa.RecordBatch]:
    return chain.from_iterable(piece() for piece in pieces)


def _side_by_side(run: Callable[[Piece], T], pieces: Sequence[Piece]) -> Iterator[T]:
    """The results in order, with only a few pieces under way at a time."""
    from concurrent.futures import Future, ThreadPoolExecutor
    from threading import Event

    threads, stopped = _core.thread_count(), Event()

    def until_stopped(piece: Piece) -> Iterable[pa.RecordBatch]:
        return takewhile(lambda _: not stopped.is_set(), piece())

    with ThreadPoolExecutor(threads) as pool:
        under_way: deque[Future[T]] = deque()
        try:
            for piece in pieces:
                under_way.append(pool.submit(run, partial(until_stopped, piece)))
                if len(under_way) > threads:
                    yield under_way.popleft().result()
            yield from (future.result() for future in under_way)
        finally:
            stopped.set()


class ParquetFileTable(StreamableTable):
    """One Parquet file. `pyarrow.dataset` could read it too, but importing that imports pandas."""

    def __init__(self, open_content: Callable[[], pa.NativeFile]) -> None:
        import pyarrow.parquet as pq

        self._open_content = open_content
        with open_content() as source:
            file = pq.ParquetFile(source)
        self._metadata, self.schema = file.metadata, file.schema_arrow
        self.names, self.n_rows = self.schema.names, self._metadata.num_rows

    def _read_whole(self, names: list[str]) -> pa.Table:
        import pyarrow as pa
        import pyarrow.parquet as pq

        # pyarrow gives each column one thread, which leaves cores idle when there are few columns.
        if self.n_rows > BATCH_ROWS and len(pieces := self._pieces(names)) > len(names):
            parts = _side_by_side(lambda piece: list(piece()), pieces)
            return pa.Table.from_batches(chain.from_iterable(parts))
        with self._open_content() as source:
            return pq.ParquetFile(source, metadata=self._metadata, pre_buffer=False).read(names)

    def _pieces(self, names: list[str]) -> list[Piece]:
        import pyarrow.parquet as pq

        def batches(groups: list[int]) -> Iterator[pa.RecordBatch]:
            with self._open_content() as source:
                file = pq.ParquetFile(source, metadata=self._metadata, pre_buffer=False, buffer_size=1 << 20)
                yield from file.iter_batches(BATCH_ROWS, groups, names, use_threads=False)

        n_groups = self._metadata.num_row_groups
        step = max(BATCH_ROWS * n_groups // self.n_rows, 1)
        return [partial(batches, list(range(at, min(at + step, n_groups)))) for at in range(0, n_groups, step)]


class DatasetTable(StreamableTable):
    def __init__(self, dataset: Any) -> None:
        self._dataset, self.schema = dataset, dataset.schema
        self.names, self.n_rows = self.schema.names, dataset.count_rows()

    def _read_whole(self, names: list[str]) -> pa.Table:
        return self._dataset.to_table(columns=names)

    def _pieces(self, names: list[str]) -> list[Piece]:
        options = {"columns": names, "batch_size": BATCH_ROWS, "batch_readahead": 1, "fragment_readahead": 1}
        try:
            fragments = list(self._dataset.get_fragments())
        except ValueError:
            # A filtered dataset does not give out its fragments.
            return [partial(self._dataset.to_batches, **options)]
        # A scan reads ahead without waiting for its consumer, so each is kept to one row group.
        parts = [part for whole in fragments for part in getattr(whole, "split_by_row_group", partial(list, [whole]))()]
        return [partial(part.to_batches, schema=self.schema, use_threads=False, **options) for part in parts]

"""Tables whose batches are Dask tasks. Whichever client is active runs the jobs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING, Any

from calibrank.base.errors import InputError
from calibrank.sources import batches
from calibrank.sources.build import decoded
from calibrank.sources.columns import as_texts
from calibrank.sources.frames import PandasFrame, refuse_unequal
from calibrank.sources.parquet import ParquetTable
from calibrank.sources.source import Kind, Role, Source, T

if TYPE_CHECKING:
    import pyarrow as pa

_MERGED_AT_ONCE = 8
_COLUMNS_PER_TASK = 64
_LEAST_TASKS = 16
_MOST_JOINED = 256


class DaskTable(Source):
    streamed = distributed = True
    _least_batch_rows = 0

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self._labels = {str(label): label for label in frame.columns}
        index = frame.index.name
        title = "index" if index is None else index
        if str(title) not in self._labels and (index is not None or frame.index.dtype.kind in "OU"):
            self._frame = frame.reset_index()
            self._labels[str(title)] = title
        self.names = list(self._labels)

    def kind(self, name: str) -> Kind:
        dtype = self._frame.dtypes[self._labels[name]]
        return "number" if dtype.kind in "iuf" else "text" if dtype.kind in "OU" else "other"

    def _select(self, names: Iterable[str]) -> Any:
        return self._frame[[self._labels[name] for name in names]]

    @cached_property
    def _partition_rows(self) -> int:
        """The most rows among a few partitions. Dask does not know their sizes."""
        n = self._frame.npartitions
        sample = self._select(self.names[:1]).partitions[sorted({0, n // 3, n // 2, n - 2})]
        return int(sample.map_partitions(len).compute().max())

    def _batches(self, names: Iterable[str]) -> Any:
        """These columns, with small partitions joined, but enough left to keep the workers busy."""
        frame = self._select(names)
        n = frame.npartitions
        if n < 2 * _LEAST_TASKS and not (n > 1 and self._least_batch_rows):
            return frame
        rows = max(self._partition_rows, 1)
        together = max(min(batches.BATCH_ROWS // rows, n // _LEAST_TASKS), self._least_batch_rows // rows, 1)
        return frame.repartition(npartitions=-(-n // min(together, _MOST_JOINED))) if together > 1 else frame

    def in_batches_of(self, rows: int) -> Source:
        table = copy(self)
        table._least_batch_rows = rows
        return table

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        return PandasFrame(self._select(roles).compute()).collect(roles)

    def head(self, roles: Mapping[str, Role], rows: int) -> dict[str, Any]:
        first = self._select(roles).partitions[:_LEAST_TASKS].map_partitions(lambda part: part.iloc[:rows])
        return PandasFrame(first.compute()).head(roles, rows)

    def like(self, table: pa.Table) -> Any:
        import dask.dataframe as dd

        return dd.from_pandas(decoded(table).to_pandas(), npartitions=1)

    def _reduce_batches(
        self, roles: Mapping[str, Role], job: Callable[[dict[str, Any]], T], merge: Callable[[T, T], T]
    ) -> T:
        return _merge_tasks(map(_task(partial(_run, job, roles)), self._batches(roles).to_delayed()), merge)

    def partitioned_by(self, column: str, names: Sequence[str]) -> Source:
        frame, key = self._batches(names), "key_" + "_" * max(map(len, names))
        keys = frame[self._labels[column]].map_partitions(_trimmed, meta=(key, "string"))
        # The task-based shuffle recovers from a lost worker by redoing only that worker's share.
        shuffled = frame.assign(**{key: keys}).shuffle(key, ignore_index=True, shuffle_method="tasks")
        # Kept on the workers, so that several passes share one shuffle.
        table = DaskTable(shuffled.drop(columns=key).persist())
        table.inputs = self.inputs
        return table

    def reduce_columns(
        self,
        shared: Mapping[str, Role],
        each: Mapping[str, Role],
        job: Callable[[dict[str, Any]], T],
        merge: Callable[[T, T], T],
    ) -> T:
        def task(roles: dict[str, Role]) -> Any:
            return _task(partial(_run, job, roles))(self._select(roles).repartition(npartitions=1).to_delayed()[0])

        return _merge_tasks(map(task, _column_groups(shared, each)), merge)


class ParquetOnWorkers(ParquetTable):
    """Parquet files that the workers see at the same paths. They read them as this machine would."""

    streamed = distributed = True

    def __init__(self, table: ParquetTable) -> None:
        vars(self).update(vars(table))

    def _reduce_batches(
        self, roles: Mapping[str, Role], job: Callable[[dict[str, Any]], T], merge: Callable[[T, T], T]
    ) -> T:
        run = _task(lambda piece: batches.reduce_batches(job, merge, piece()))
        return _merge_tasks(map(run, self._pieces(roles, self.batch_rows)), merge)

    def partitioned_by(self, column: str, names: Sequence[str]) -> Source | None:
        import dask.dataframe as dd

        roles: dict[str, Role] = {name: "text" if name == column else "any" for name in names}
        pieces = self._pieces(roles, self.batch_rows)
        meta = _as_pandas(next(self._pieces(roles, 1)[0]()).slice(0, 0))
        parts = map(_task(lambda piece: _as_pandas(batches.joined(list(piece())))), pieces)
        table = DaskTable(dd.from_delayed(list(parts), meta, verify_meta=False))
        table.inputs = self.inputs
        return table.partitioned_by(column, names)

    def reduce_columns(
        self,
        shared: Mapping[str, Role],
        each: Mapping[str, Role],
        job: Callable[[dict[str, Any]], T],
        merge: Callable[[T, T], T],
    ) -> T:
        run = _task(lambda pieces: batches.reduce_batches(job, merge, batches.in_turn(pieces, 1 << 62)))
        return _merge_tasks(
            (run(self._pieces(roles, self.batch_rows)) for roles in _column_groups(shared, each)), merge
        )


def frame_of(columns: Mapping[str, Any]) -> Any:
    """Dask Series and arrays, or arrays of one column, side by side."""
    import dask.array as da
    import dask.dataframe as dd

    if all(isinstance(column, dd.Series) for column in columns.values()):
        (name, first), *others = columns.items()
        return first.to_frame(name).assign(**dict(others))
    arrays = {}
    for name, column in columns.items():
        array = column.to_dask_array(lengths=True) if isinstance(column, dd.Series) else column
        array = array[:, 0] if array.shape[1:] == (1,) else array
        if array.ndim != 1:
            raise InputError(f"{name} must be one-dimensional, but has shape {array.shape}.")
        arrays[name] = array if array.shape[0] == array.shape[0] else array.copy().compute_chunk_sizes()
    refuse_unequal({name: len(array) for name, array in arrays.items()})
    chunks = next(iter(arrays.values())).chunks
    return frame_of({name: dd.from_dask_array(da.rechunk(array, chunks)) for name, array in arrays.items()})


def read_on_workers(table: Source) -> Source:
    """Only Parquet files can be read in parts, so any other table is read here."""
    is_shared = isinstance(table, ParquetTable) and all(part.content.is_as_stored for part in table.parts)
    return ParquetOnWorkers(table) if is_shared and isinstance(table, ParquetTable) else table


def _column_groups(shared: Mapping[str, Role], each: Mapping[str, Role]) -> list[dict[str, Role]]:
    items = list(each.items())
    starts = range(0, max(len(items), 1), _COLUMNS_PER_TASK)
    return [{**shared, **dict(items[at : at + _COLUMNS_PER_TASK])} for at in starts]


def _task(function: Callable[[Any], Any]) -> Any:
    import dask

    return dask.delayed(function, name="calibrank", pure=False)


def _merge_tasks(results: Iterable[Any], merge: Callable[[T, T], T]) -> T:
    """Merge the tasks' results on the workers, as a tree, and fetch the last."""
    tasks, combine = list(results), _task(partial(reduce, merge))
    while len(tasks) > 1:
        tasks = [combine(tasks[at : at + _MERGED_AT_ONCE]) for at in range(0, len(tasks), _MERGED_AT_ONCE)]
    result: T = tasks[0].compute()
    return result


def _run(job: Callable[[dict[str, Any]], T], roles: Mapping[str, Role], partition: Any) -> T:
    return job(PandasFrame(partition).collect(roles))


def _as_pandas(table: pa.Table) -> Any:
    import pandas as pd

    return decoded(table).replace_schema_metadata().to_pandas(types_mapper=pd.ArrowDtype)


def _trimmed(ids: Any) -> Any:
    import pandas as pd

    return pd.Series(as_texts(ids, "the ids").to_list(), index=ids.index, dtype="string")

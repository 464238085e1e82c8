"""A Dask DataFrame as a table. Its partitions are the batches, and whichever client is active runs the jobs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

from calibrank.base.errors import InputError
from calibrank.sources.columns import as_texts
from calibrank.sources.open import open_source
from calibrank.sources.parquet import StreamableTable
from calibrank.sources.source import Kind, Role, Source, T

if TYPE_CHECKING:
    import pyarrow as pa

_MERGED_AT_ONCE = 8


class DaskTable(Source):
    streamed = True

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self._labels = {str(label): label for label in frame.columns}
        index = frame.index.name
        if index is not None and str(index) not in self._labels:
            self._frame = frame.reset_index()
            self._labels[str(index)] = index
        self.names = list(self._labels)

    def kind(self, name: str) -> Kind:
        dtype = self._frame.dtypes[self._labels[name]]
        return "number" if dtype.kind in "iuf" else "text" if dtype.kind in "OU" else "other"

    def _select(self, names: Mapping[str, Role] | list[str]) -> Any:
        return self._frame[[self._labels[name] for name in names]]

    def _derived(self, frame: Any) -> DaskTable:
        table = DaskTable(frame)
        table.inputs = self.inputs
        return table

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        return open_source(self._select(roles).compute()).collect(roles)

    def like(self, table: pa.Table) -> Any:
        import dask.dataframe as dd

        return dd.from_pandas(super().like(table).to_pandas(), npartitions=1)

    def delayed(self, roles: Mapping[str, Role], job: Callable[[dict[str, Any]], Any]) -> list[Any]:
        """A task for each partition."""
        import dask

        task = dask.delayed(partial(_run, job, roles), name="calibrank", pure=False)
        return [task(part) for part in self._select(roles).to_delayed()]

    def head(self, roles: Mapping[str, Role], rows: int) -> dict[str, Any]:
        return open_source(self._select(roles).partitions[0].compute()).head(roles, rows)

    def _reduce_batches(
        self, roles: Mapping[str, Role], job: Callable[[dict[str, Any]], T], merge: Callable[[T, T], T]
    ) -> T:
        return merge_tasks(self.delayed(roles, job), merge)

    def partitioned_by(self, column: str, names: Sequence[str]) -> Source:
        return self._derived(self.together(column, list(names))._frame.persist())

    def reduce_columns(
        self,
        shared: Mapping[str, Role],
        each: Mapping[str, Role],
        job: Callable[[dict[str, Any]], T],
        merge: Callable[[T, T], T],
    ) -> T:
        items = list(each.items())
        groups = [{**shared, **dict(items[at : at + 64])} for at in range(0, len(items), 64)]
        return merge_tasks([self.whole(list(roles)).delayed(roles, job)[0] for roles in groups], merge)

    def together(self, column: str, names: list[str]) -> DaskTable:
        """These columns, shuffled so that rows with the same text in `column` are in one partition."""
        frame, key = self._select(names), "key_" + "_" * max(map(len, names))
        keys = frame[self._labels[column]].map_partitions(_trimmed, meta=(key, "string"))
        # The task-based shuffle recovers from a lost worker by redoing only that worker's share.
        shuffled = frame.assign(**{key: keys}).shuffle(key, ignore_index=True, shuffle_method="tasks")
        return self._derived(shuffled.drop(columns=key))

    def whole(self, names: list[str]) -> DaskTable:
        """These columns in one partition."""
        return self._derived(self._select(names).repartition(npartitions=1))

    def for_repeats(self, gene: str, score: str) -> Source:
        # Kept on the workers, so that the two passes share one shuffle.
        return self._derived(self.together(gene, [gene, score])._frame.persist())


def read_on_workers(table: Source) -> Source:
    """The Parquet files behind `table`, to be read by workers that see them at the same paths."""
    import dask.dataframe as dd

    paths = [file.path for file in table.inputs if file.path is not None and file.path.is_file()]
    if not isinstance(table, StreamableTable) or not paths:
        raise InputError("--scheduler needs a Parquet file or a folder of them, which the workers can read too.")
    frame = DaskTable(dd.read_parquet(paths, index=False, split_row_groups="adaptive"))
    frame.inputs = table.inputs
    return frame


def merge_tasks(tasks: list[Any], merge: Callable[[T, T], T]) -> T:
    """Merge the tasks' results on the workers, as a tree, and fetch the last."""
    import dask

    combine = dask.delayed(partial(reduce, merge), name="calibrank-merge", pure=False)
    while len(tasks) > 1:
        tasks = [combine(tasks[at : at + _MERGED_AT_ONCE]) for at in range(0, len(tasks), _MERGED_AT_ONCE)]
    result: T = tasks[0].compute()
    return result


def _run(job: Callable[[dict[str, Any]], T], roles: Mapping[str, Role], partition: Any) -> T:
    return job(open_source(partition).collect(roles))


def _trimmed(ids: Any) -> Any:
    import pandas as pd

    return pd.Series(as_texts(ids, "the ids").to_list(), index=ids.index, dtype="string")

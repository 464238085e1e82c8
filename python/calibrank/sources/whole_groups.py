"""A job on whole groups of a table that is too large to load."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Generic

import numpy as np

from calibrank.sources.build import arrow_array, decoded
from calibrank.sources.columns import texts_in
from calibrank.sources.source import Role, Source, T
from calibrank.sources.stacked import joined_columns

if TYPE_CHECKING:
    import pyarrow as pa


class _ScatteredError(Exception):
    """The rows of some group are not neighbours."""


@dataclass
class _Part(Generic[T]):
    result: T
    done: set[str]
    edges: list[pa.Table]
    """The rows of each batch's first and last group, which may go on in the next."""


def reduce_groups(
    table: Source, roles: Mapping[str, Role], by: str, job: Callable[[dict[str, Any]], T], merge: Callable[[T, T], T]
) -> T:
    """As `Source.reduce` with `partition_by`. A file is loaded only if some group's rows are not neighbours."""
    if (partitioned := table.partitioned_by(by, list(roles))) is not None:
        return partitioned.reduce(roles, job, merge)
    try:
        part = table.reduce(roles, partial(_inner_groups, by, job), partial(_merge, merge))
        edges = joined_columns(part.edges)
        if part.done.isdisjoint(texts_in(edges, by).distinct()):
            return merge(part.result, job(edges))
    except _ScatteredError:
        pass
    return job(table.collect(roles))


def _inner_groups(by: str, job: Callable[[dict[str, Any]], T], columns: dict[str, Any]) -> _Part[T]:
    import pyarrow as pa

    codes, distinct = texts_in(columns, by).encode()
    names = distinct.distinct()
    if (codes[1:] < codes[:-1]).any():
        raise _ScatteredError
    start, stop = np.searchsorted(codes, np.array([1, max(len(names) - 1, 1)], dtype=np.uint32)).tolist()
    batch = pa.table(columns)
    edges = decoded(batch.take(arrow_array(np.r_[:start, stop : len(batch)])))
    return _Part(job({name: batch[name][start:stop] for name in columns}), set(names[1:-1]), [edges])


def _merge(merge: Callable[[T, T], T], first: _Part[T], second: _Part[T]) -> _Part[T]:
    if not first.done.isdisjoint(second.done):
        raise _ScatteredError
    first.done |= second.done
    return _Part(merge(first.result, second.result), first.done, first.edges + second.edges)

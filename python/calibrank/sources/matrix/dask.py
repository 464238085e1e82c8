"""A Dask array, dense or with sparse chunks. Whichever client is active runs the jobs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, chain
from typing import Any

from calibrank.base.errors import InputError
from calibrank.sources.matrix.blocks import block_of, checked_shape
from calibrank.sources.matrix.matrix import Job, Storage, each_part
from calibrank.sources.source import T

_MOST_VALUES_JOINED = 1 << 26


class OnDask(Storage):
    def __init__(self, array: Any) -> None:
        if any(map(math.isnan, array.shape)):
            raise InputError("The size of the Dask array is not known. Call .compute_chunk_sizes() on it first.")
        self.shape = checked_shape(array.shape)
        if array.numblocks[1] > 1:
            # A sample is ranked whole.
            array = array.rechunk((max(min(array.chunksize[0], _MOST_VALUES_JOINED // self.shape[1]), 1), -1))
        self._array = array

    def map_blocks(self, job: Job[T], label: str, cost_per_row: int) -> Iterator[T]:
        import dask

        # As a task of its own, the job travels to each worker once.
        work = dask.delayed(partial(_run, job, cost_per_row), name=None, pure=False, traverse=False)
        run = dask.delayed(_call, name="calibrank-matrix", pure=False)
        chunks = zip(self._array.to_delayed().ravel(), accumulate(self._array.chunks[0], initial=0), strict=False)
        return chain.from_iterable(dask.compute(*(run(work, chunk, first_row) for chunk, first_row in chunks)))


def _call(work: Any, chunk: Any, first_row: int) -> Any:
    return work(chunk, first_row)


def _run(job: Job[T], cost_per_row: int, chunk: Any, first_row: int) -> list[T]:
    return [call() for call in each_part(block_of(chunk), first_row, job, cost_per_row)]

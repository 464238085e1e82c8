"""A matrix in AnnData's layout in an HDF5 file or a Zarr store, read a block at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, suppress
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import inflate_chunks
from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.sources.matrix.blocks import block_of, checked_offsets, checked_shape, malformed, sparse_block
from calibrank.sources.matrix.matrix import Job, Storage, each_part, row_runs
from calibrank.sources.source import T

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import MatrixBlock

Blocks = tuple[list[range], Callable[[range], "MatrixBlock"]]
"""The rows of each block, and the way to read one."""

VALUES_PER_READ = 1 << 22
"""Few enough that a block is still in cache when it is used."""
VALUES_PER_BAND = 1 << 24
"""Of a matrix stored by column, the most values that are in memory at once."""


class Stored(Storage):
    def __init__(self, open_node: Callable[[], AbstractContextManager[Any]]) -> None:
        """`open_node` gives an array, or a group that holds a sparse matrix. It is held open only while it is read."""
        self._open_node = open_node
        with open_node() as node:
            self._format = _format_of(node)
            self.shape = checked_shape(node.shape if self._format == "dense" else _sparse_shape(node))

    def map_blocks(self, job: Job[T], label: str, cost_per_row: int) -> Iterator[T]:
        with self._open_node() as node, ExitStack() as cleanup:
            runs, read = self._blocks(node, cleanup)
            # The next block is read while this one is worked on.
            reader = cleanup.enter_context(ThreadPoolExecutor(1, "calibrank-reader"))
            reads = (reader.submit(read, rows) for rows in runs)
            following = next(reads, None)
            for rows in show_progress(runs, len(runs), label):
                assert following is not None
                block, following = following.result(), next(reads, None)
                yield from (call() for call in each_part(block, rows.start, job, cost_per_row))

    def _blocks(self, node: Any, cleanup: ExitStack) -> Blocks:
        n_rows, n_columns = self.shape
        if self._format == "dense":
            runs = row_runs(n_rows, n_rows * n_columns, VALUES_PER_READ)
            # A compressed chunk is unpacked whole, however few of its rows are asked for.
            height = min((node.chunks or (1,))[0], 8 * VALUES_PER_BAND // max(n_columns, 1) // node.dtype.itemsize)
            if runs and height > len(runs[0]):
                runs = [range(start, min(start + height, n_rows)) for start in range(0, n_rows, height)]
            return runs, lambda rows: block_of(node[rows.start : rows.stop])
        lines = StoredLines(node, n_columns if self._format == "csc" else n_rows)
        if self._format == "csr":
            return lines.runs(VALUES_PER_READ), lambda rows: sparse_block(
                *lines.read(rows), (len(rows), n_columns), by_column=False
            )
        if lines.n_values <= VALUES_PER_BAND:
            return [range(n_rows)], lambda _: sparse_block(*lines.read(range(n_columns)), self.shape, by_column=True)
        from calibrank.sources.matrix.bands import Bands

        bands = cleanup.enter_context(Bands(lines, self.shape))
        return bands.runs, bands.read


def _format_of(node: Any) -> str:
    if not isinstance(node, Mapping) and type(node).__name__ != "Group":
        return "dense"
    encoding = node.attrs.get("encoding-type", node.attrs.get("h5sparse_format"))
    kind = (encoding.decode() if isinstance(encoding, bytes) else str(encoding)).removesuffix("_matrix")
    if kind not in ("csr", "csc"):
        raise InputError(f"The matrix is stored as {kind!r}. Save it again as CSR, CSC or a dense array.")
    for part in ("indptr", "indices", "data"):
        if part not in node:
            raise malformed(f"it has no {part}")
    return kind


def _sparse_shape(group: Any) -> NDArray[Any]:
    shape = np.asarray(group.attrs.get("shape", group.attrs.get("h5sparse_shape")))
    if shape.shape != (2,) or shape.dtype.kind not in "iu" or shape.min() < 0:
        raise malformed("it does not state its shape")
    return shape


class StoredLines:
    """The rows of a stored CSR matrix, or the columns of a CSC one."""

    def __init__(self, group: Any, n_lines: int) -> None:
        self._indices, self._values = group["indices"], group["data"]
        self._offsets = offsets = checked_offsets(np.asarray(group["indptr"][...]), n_lines)
        self.n_values = int(offsets[-1])
        if len(self._values.shape) != 1 or self._indices.shape != self._values.shape:
            raise malformed("it must have one index for each value")
        if offsets[0] != 0 or (offsets[1:] < offsets[:-1]).any() or self.n_values > self._values.shape[0]:
            raise malformed("its offsets (indptr) must start at 0, never fall, and end within its values")

    def runs(self, values_each: int) -> list[range]:
        """Runs of lines that hold about so many values."""
        n_lines = len(self._offsets) - 1
        cuts = np.searchsorted(self._offsets, np.arange(values_each, self.n_values, values_each))
        return [range(*ends) for ends in pairwise(sorted({0, *cuts.tolist(), n_lines}))]

    def read(self, lines: range) -> tuple[NDArray[np.int64], NDArray[Any], NDArray[Any]]:
        """Offsets, indices and values."""
        offsets = self._offsets[lines.start : lines.stop + 1]
        first, last = int(offsets[0]), int(offsets[-1])
        return offsets - first, _part(self._indices, first, last), _part(self._values, first, last)


def _part(array: Any, first: int, last: int) -> NDArray[Any]:
    """`array[first:last]`, several times faster if it is compressed as anndata compresses."""
    if first < last and _is_plain_gzip(array):
        (size,), start = array.chunks, first - first % array.chunks[0]
        with suppress(RuntimeError):
            skipped_filters, chunks = zip(
                *(array.id.read_direct_chunk((at,)) for at in range(start, last, size)), strict=True
            )
            unpacked = np.empty(len(chunks) * size, array.dtype)
            if not any(skipped_filters) and inflate_chunks(chunks, unpacked.view(np.uint8)):
                return unpacked[first - start : last - start]
    # HDF5 also deals with chunks that are absent, stored as they are, or damaged.
    part: NDArray[Any] = array[first:last]
    return part


def _is_plain_gzip(array: Any) -> bool:
    if not type(array).__module__.startswith("h5py") or array.compression != "gzip" or array.dtype.kind not in "iuf":
        return False
    return bool(array.id.get_create_plist().get_nfilters() == 1)

"""A large matrix that is stored by column, dealt into bands of rows in a temporary file.

Every column has a share of each band. Without this one pass, the whole matrix would be read again for each.
"""

from __future__ import annotations

import tempfile
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.sources.matrix import stored
from calibrank.sources.matrix.blocks import malformed, sparse_block
from calibrank.sources.matrix.matrix import row_runs

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import MatrixBlock

# NumPy sorts 16-bit keys by radix.
_MOST_BANDS = 1 << 16


class Bands:
    def __init__(self, columns: stored.StoredLines, shape: tuple[int, int]) -> None:
        self._columns, self._shape = columns, shape
        values_each = max(stored.VALUES_PER_BAND // 2, -(-columns.n_values // _MOST_BANDS))
        self.runs = row_runs(shape[0], columns.n_values, values_each)
        self._counts = np.zeros((len(self.runs), shape[1]), np.int64)
        """The entries of each band and column."""
        self._shares: list[list[tuple[int, int]]] = [[] for _ in self.runs]
        """Where each band's entries are in the file, and how many."""

    def __enter__(self) -> Self:
        self._file = tempfile.TemporaryFile()
        try:
            runs = self._columns.runs(stored.VALUES_PER_READ)
            for columns in show_progress(runs, len(runs), "Transposing"):
                self._deal(columns, *self._columns.read(columns))
        except BaseException:
            self._file.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def _deal(self, columns: range, offsets: NDArray[np.int64], rows: NDArray[Any], values: NDArray[Any]) -> None:
        if rows.dtype.kind not in "iu" or (len(rows) and not 0 <= rows.min() <= rows.max() < self._shape[0]):
            raise malformed("an index is out of range")
        rows = rows.astype(np.int32, copy=False)
        bands = (rows // len(self.runs[0])).astype(np.uint16)
        for column, first, last in zip(columns, offsets.tolist(), offsets[1:].tolist(), strict=False):
            self._counts[:, column] = np.bincount(bands[first:last], minlength=len(self.runs))
        order, sizes = np.argsort(bands, kind="stable"), self._counts[:, columns.start : columns.stop].sum(axis=1)
        self._value_type = values.dtype
        try:
            for shares, share in zip(self._shares, np.split(order, np.cumsum(sizes)[:-1]), strict=True):
                shares.append((self._file.tell(), len(share)))
                self._file.write(rows[share].data)
                self._file.write(values[share].data)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"A matrix stored by column (CSC) is transposed in {tempfile.gettempdir()}, which failed: "
                f"{error.strerror}. Set TMPDIR to a folder with room for it, or save the matrix as CSR."
            ) from error

    def read(self, rows: range) -> MatrixBlock:
        band = rows.start // len(self.runs[0])
        offsets = np.concatenate([[0], np.cumsum(self._counts[band])])
        indices, values, done = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], self._value_type), 0
        for position, size in self._shares[band]:
            self._file.seek(position)
            for array in (indices, values):
                self._file.readinto(array[done : done + size].view(np.uint8).data)
            done += size
        indices -= rows.start
        return sparse_block(offsets, indices, values, (len(rows), self._shape[1]), by_column=True)

"""Arrays in memory as the `MatrixBlock` that the kernels read. Whatever they can read in place is not copied."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import MatrixBlock
from calibrank.base.errors import InputError
from calibrank.sources.columns import as_numbers

if TYPE_CHECKING:
    from numpy.typing import NDArray


def malformed(fault: str) -> InputError:
    return InputError(f"The sparse matrix is malformed: {fault}. Build or save it again.")


def checked_shape(shape: Any) -> tuple[int, int]:
    if len(shape) != 2:
        raise InputError(
            f"A matrix has a row for each sample and a column for each gene, but this one has shape {tuple(shape)}. "
            "For one sample, pass values.reshape(1, -1)."
        )
    return int(shape[0]), int(shape[1])


def is_scipy_sparse(value: object) -> bool:
    return any(kind.__module__.startswith("scipy.sparse") for kind in type(value).__mro__)


def block_of(array: Any) -> MatrixBlock:
    """A SciPy sparse matrix, or anything that NumPy takes for a two-dimensional array."""
    if not is_scipy_sparse(array):
        return _dense_block(array)
    shape = checked_shape(array.shape)
    if array.format == "coo":
        # SciPy converts without looking, and would write out of bounds.
        for index, size in zip((array.row, array.col), shape, strict=True):
            if len(index) != len(array.data) or (len(index) and not 0 <= index.min() <= index.max() < size):
                raise malformed("an index is missing or out of range")
    if array.format not in ("csr", "csc"):
        array = array.tocsr()
    return sparse_block(array.indptr, array.indices, array.data, shape, by_column=array.format == "csc")


def checked_offsets(offsets: NDArray[Any], n_lines: int) -> NDArray[np.int64]:
    if offsets.shape != (n_lines + 1,) or offsets.dtype.kind not in "iu":
        raise malformed(f"its shape calls for {n_lines + 1:,} whole numbers as offsets (indptr)")
    return offsets.astype(np.int64, copy=False)


def sparse_block(
    offsets: NDArray[Any], indices: NDArray[Any], values: NDArray[Any], shape: tuple[int, int], *, by_column: bool
) -> MatrixBlock:
    if indices.dtype.kind not in "iu" or indices.ndim != 1 or values.ndim != 1:
        raise malformed("its indices must be a list of whole numbers, and its values a list")
    if indices.dtype in (np.uint32, np.uint64):
        indices = indices.view(indices.dtype.name[1:])
    indices = np.ascontiguousarray(indices, np.int32 if np.can_cast(indices.dtype, np.int32) else np.int64)
    n_lines, width = shape[::-1] if by_column else shape
    build = MatrixBlock.sparse_columns if by_column else MatrixBlock.sparse_rows
    return build(checked_offsets(offsets, n_lines), indices, np.ascontiguousarray(_numeric(values)), width)


def _numeric(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind not in "biuf":
        raise InputError(f"The matrix must hold real numbers, not {values.dtype}. Convert it with .astype(float).")
    return values.astype(np.float64) if values.itemsize > 8 else values


def _dense_block(array: Any) -> MatrixBlock:
    values = np.asarray(array)
    shape = checked_shape(values.shape)
    if values.size and (values.dtype.kind == "O" or np.ma.is_masked(array)):
        rows = np.ma.MaskedArray(values, np.ma.getmask(array))
        return MatrixBlock.of_rows([as_numbers(row, f"row {at} of the matrix") for at, row in enumerate(rows)])
    values = _numeric(values)
    if any(stride < 0 or stride % values.itemsize for stride in values.strides):
        values = values.copy()
    reach = sum((size - 1) * stride for size, stride in zip(shape, values.strides, strict=True))
    length = reach // values.itemsize + 1 if values.size else 0
    memory = np.lib.stride_tricks.as_strided(values, (length,), (values.itemsize,), writeable=False)
    return MatrixBlock.dense(memory, shape, values.strides)

from collections.abc import Sequence
from typing import Any, ClassVar, Protocol, Self, final

import numpy as np
from numpy.typing import NDArray

from ._arrays import _Rows
from ._columns import Numbers

@final
class MatrixBlock:
    """Consecutive rows of a borrowed matrix."""

    @staticmethod
    def of_rows(rows: Sequence[Numbers]) -> MatrixBlock: ...
    @staticmethod
    def of_columns(columns: Sequence[Numbers]) -> MatrixBlock: ...
    @staticmethod
    def dense(memory: NDArray[Any], shape: Sequence[int], strides: Sequence[int]) -> MatrixBlock:
        """`memory` is a contiguous array from the first value to the last. Strides are in bytes."""

    @staticmethod
    def sparse_rows(offsets: NDArray[np.int64], indices: NDArray[Any], values: NDArray[Any], width: int) -> MatrixBlock:
        """CSR with `width` columns, from contiguous arrays. The indices are int32 or int64."""

    @staticmethod
    def sparse_columns(
        offsets: NDArray[np.int64], indices: NDArray[Any], values: NDArray[Any], width: int
    ) -> MatrixBlock:
        """CSC with `width` rows."""

    def rows(self, start: int, stop: int) -> MatrixBlock: ...
    @property
    def n_rows(self) -> int: ...
    @property
    def n_stored(self) -> int:
        """About how many values these rows store."""

@final
class SetMethod:
    AUCELL: ClassVar[SetMethod]
    UCELL: ClassVar[SetMethod]
    AUC: ClassVar[SetMethod]

class _Members(Protocol):
    @property
    def genes(self) -> _Rows: ...
    @property
    def ends(self) -> _Rows: ...
    @property
    def n_listed(self) -> _Rows: ...

@final
class SetScorer:
    """`low` has the members that should be low, whose score is subtracted from that of the `high` ones.

    With `gene_of_column`, a gene takes the best or the `mean` of its columns, and its first one stands for it.
    """

    def __new__(
        cls,
        method: SetMethod,
        *,
        max_rank: int | None,
        higher_is_better: bool,
        n_columns: int,
        gene_of_column: _Rows | None,
        mean: bool,
        high: _Members,
        low: _Members | None,
    ) -> Self: ...
    def score(self, block: MatrixBlock, out: NDArray[np.float32]) -> int:
        """Fill `out`, and return the number of samples whose zeros have a weight."""

def inflate_chunks(chunks: Sequence[bytes], out: NDArray[np.uint8]) -> bool:
    """Unpack zlib streams of one size into consecutive parts of `out`. False if one is not sound."""

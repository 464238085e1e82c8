"""The one interface behind which every kind of matrix is read."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.sources.build import decoded
from calibrank.sources.source import Source, T

if TYPE_CHECKING:
    import pyarrow as pa

    from calibrank._core import MatrixBlock, Texts
    from calibrank.base.input_file import InputFile

Job: TypeAlias = "Callable[[MatrixBlock, range], T]"

# Work, in stored values, of about a tenth of a second. Between blocks, progress is shown and Ctrl-C is heard.
WORK_PER_BLOCK = 40_000_000


class Storage(ABC):
    """Where a matrix's values are, and how a few rows of them are had."""

    shape: tuple[int, int]

    @abstractmethod
    def map_blocks(self, job: Job[T], label: str, cost_per_row: int) -> Iterator[T]: ...


def row_runs(n_rows: int, work: int, work_per_run: int) -> list[range]:
    """Equal runs of rows. Their length is a multiple of 64, so that the kernels' batches are full."""
    n_runs = max(-(-work // work_per_run), 1)
    size = 64 * max(-(-n_rows // (64 * n_runs)), 1)
    return [range(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]


def each_part(block: MatrixBlock, first_row: int, job: Job[T], cost_per_row: int) -> list[Callable[[], T]]:
    """Calls of `job` that together cover a block, none of which takes long."""

    def call(rows: range) -> Callable[[], T]:
        return lambda: job(block.rows(rows.start, rows.stop), range(first_row + rows.start, first_row + rows.stop))

    return list(map(call, row_runs(block.n_rows, block.n_stored + block.n_rows * cost_per_row, WORK_PER_BLOCK)))


class InMemory(Storage):
    def __init__(self, block: MatrixBlock, shape: tuple[int, int]) -> None:
        self._block, self.shape = block, shape

    def map_blocks(self, job: Job[T], label: str, cost_per_row: int) -> Iterator[T]:
        calls = each_part(self._block, 0, job, cost_per_row)
        return (call() for call in show_progress(calls, len(calls), label))


@dataclass(frozen=True)
class Matrix:
    """Numbers with named rows and columns."""

    storage: Storage
    column_names: Texts
    row_labels: Sequence[Any]
    """As the caller has them. Rows without names are numbered from 0."""
    row_table: Source | None = None
    """What else is known of each row, such as AnnData's `obs`."""
    column_table: Source | None = None
    like: Callable[[pa.Table], Any] = decoded
    """A result table as the kind that the caller gave."""
    inputs: tuple[InputFile, ...] = ()
    selection: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        (n_rows, n_columns), n_names = self.shape, len(self.column_names)
        if n_names != n_columns:
            remedy = "Transpose it: a row is one sample" if n_names == n_rows else "Give one name for each column"
            raise InputError(f"The matrix has {n_columns:,} columns, but there are {n_names:,} gene names. {remedy}.")
        if len(self.row_labels) != n_rows:
            raise InputError(
                f"The matrix has {n_rows:,} rows, but there are {len(self.row_labels):,} sample names. Save it again."
            )

    @property
    def shape(self) -> tuple[int, int]:
        return self.storage.shape

    @cached_property
    def row_names(self) -> list[str]:
        return list(map(str, self.row_labels))

    def map_blocks(self, job: Job[T], label: str, cost_per_row: int = 0) -> Iterator[T]:
        """`job(block, rows)` on consecutive blocks of rows, in order. For Dask, the job must pickle.

        `cost_per_row` is the job's work beside reading the row, counted in stored values. It makes blocks shorter.
        """
        return self.storage.map_blocks(job, label, cost_per_row)


def as_pandas(table: pa.Table) -> Any:
    return decoded(table).to_pandas()


def find_annotation(row_table: Source | None, name: str) -> tuple[Source, str]:
    """A matrix's `row_table`, and the exact name of one of its columns."""
    if row_table is None:
        raise InputError(
            f"There is no column {name!r}, since nothing but their names is known of the samples. "
            "Pass their labels to the result's .by()."
        )
    return row_table, row_table.find(name)

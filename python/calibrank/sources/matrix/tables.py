"""A table as a matrix, lying either way."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from calibrank._core import MatrixBlock
from calibrank.base.wording import count, listing
from calibrank.sources.columns import as_numbers, as_texts, numbers_in, texts_in
from calibrank.sources.matrix.blocks import block_of
from calibrank.sources.matrix.matrix import InMemory, Matrix
from calibrank.sources.source import Kind, Role, Source

_NAMES_OF_ROWS = re.compile(
    r"|unnamed: 0|__index_level_0__|__null_dask_index__"
    r"|(sample|cell|screen|model|patient|row)?[ _.]?(id|index|name)?|barcode",
    re.IGNORECASE,
)


def by_columns(source: Source, names_column: str, columns: Sequence[str]) -> Matrix:
    """Each of `columns` is a row of the matrix."""
    roles: dict[str, Role] = {names_column: "text", **dict.fromkeys(columns, "number")}
    read = source.collect(roles)
    names = texts_in(read, names_column)
    for record in source.inputs[:1]:
        record.note(f"{listing(columns)} read as samples")
    block = MatrixBlock.of_rows([numbers_in(read, name) for name in columns])
    storage = InMemory(block, (len(columns), len(names)))
    return Matrix(storage, names, list(columns), like=source.like, inputs=source.inputs, selection=source.selection)


class WideTable:
    """A table that may have a column for each column of a matrix."""

    def __init__(self, source: Source, pandas_frame: Any, by: str | None = None) -> None:
        """If the source is a pandas frame, that is given too: asking it for thousands of columns would be slow."""
        self.source, self._frame = source, pandas_frame
        self.by = None if by is None else source.lookup(by)
        """The column that groups the rows."""
        # A pandas frame's names end with those of its index.
        self.headings = source.names if pandas_frame is None else source.names[: pandas_frame.shape[1]]

    @cached_property
    def kinds(self) -> list[Kind]:
        return list(map(self.source.kind, self.source.names))

    def by_rows(self, also: Iterable[int] = ()) -> Matrix:
        """The numeric columns, and those at the positions `also`. The first of the others names the rows."""
        source, frame, places = self.source, self._frame, range(len(self.headings))
        numeric = {at for at in places if self.kinds[at] == "number"} - self._names_of_rows()
        chosen = {at for at in numeric if self.headings[at] != self.by}.union(also)
        positions = sorted(chosen)
        headings = [self.headings[at] for at in positions]
        others = [name for at, name in enumerate(self.headings) if at not in chosen and at not in numeric]
        labels: Sequence[Any]
        if frame is not None:
            block = _frame_block(frame if len(chosen) == frame.shape[1] else frame.iloc[:, positions])
            labels = frame.index.tolist()
            if others and frame.index.name is None and labels == list(range(len(labels))):
                labels = _labels(source.collect({others[0]: "text"}), others[0])
        else:
            block, labels = self._read(positions, others)
        for record in source.inputs[:1]:
            record.note(f"{count(len(headings), 'column')} read as genes")
        storage, names = InMemory(block, (block.n_rows, len(headings))), as_texts(headings, "the headings")
        return Matrix(
            storage, names, labels, source, like=source.like, inputs=source.inputs, selection=source.selection
        )

    def _read(self, positions: list[int], others: list[str]) -> tuple[MatrixBlock, Sequence[Any]]:
        source, names = self.source, self.headings
        if not all(source.is_unique(names[at]) for at in positions):
            names = [name if source.is_unique(name) else f"{name} (column {at + 1})" for at, name in enumerate(names)]
            # A table that cannot be renamed refuses the name that repeats.
            source, names = (renamed, names) if (renamed := source.renamed(names)) else (source, self.headings)
        numbers = [source.find(names[at]) for at in positions]
        # All the text is read in the same pass, since the source keeps it for a second look.
        others = [name for name in others if source.is_unique(name)]
        texts = others[:1] + [name for name in others if source.kind(name) == "text"]
        roles: dict[str, Role] = {**dict.fromkeys(texts, "text"), **dict.fromkeys(numbers, "number")}
        read = source.collect(roles)
        block = MatrixBlock.of_columns([numbers_in(read, name) for name in numbers])
        return block, _labels(read, others[0]) if others else range(block.n_rows)

    def _names_of_rows(self) -> set[int]:
        """The columns that name the rows, even if they do so with numbers. Parquet keeps a frame's index last."""
        ends = {0, len(self.headings) - 1} if self.headings else set()
        return {at for at in ends if _NAMES_OF_ROWS.fullmatch(self.headings[at].strip())}


def _labels(columns: dict[str, Any], name: str) -> list[str]:
    return [label or "" for label in texts_in(columns, name).to_list()]


def _frame_block(frame: Any) -> MatrixBlock:
    dtypes = set(frame.dtypes.tolist())
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes):
        # A view if pandas holds the columns together, and else much quicker than asking for each of them.
        return block_of(frame.to_numpy())
    if all(type(dtype).__name__ == "SparseDtype" and dtype.fill_value == 0 for dtype in dtypes):
        return block_of(frame.sparse.to_coo())
    return MatrixBlock.of_columns([as_numbers(column, f"column {name!r}") for name, column in frame.items()])

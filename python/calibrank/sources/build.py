"""Result tables, built without the pyarrow calls that import pandas."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray


def arrow_array(values: NDArray[Any] | Sequence[str | None], missing: NDArray[np.bool_] | None = None) -> pa.Array:
    """A list of text, or a numeric or bool ndarray whose nulls are `missing`, as an Arrow array. NaN stays NaN."""
    import pyarrow as pa

    if isinstance(values, np.ndarray):
        data = np.packbits(values, bitorder="little") if values.dtype.kind == "b" else np.ascontiguousarray(values)
        present = None if missing is None else pa.py_buffer(np.packbits(~missing, bitorder="little"))
        return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [present, pa.py_buffer(data)])
    encoded = [(value or "").encode() for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    valid = np.packbits(np.array([value is not None for value in values], dtype=np.bool_), bitorder="little")
    buffers = [pa.py_buffer(part) for part in (valid, offsets, b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(values), buffers)


def arrow_table(columns: Mapping[str, Any]) -> pa.Table:
    """A table of Arrow arrays and of whatever `arrow_array` takes."""
    import pyarrow as pa

    arrays = [
        column if isinstance(column, pa.Array | pa.ChunkedArray) else arrow_array(column) for column in columns.values()
    ]
    return pa.Table.from_arrays(arrays, names=list(columns))


def table_of_rows(rows: Sequence[Mapping[str, Any]]) -> pa.Table:
    """A table from one or more rows with the same keys."""
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return arrow_table(
        {name: cells if isinstance(cells[0], str) else np.array(cells) for name, cells in columns.items()}
    )


def decoded(table: pa.Table) -> pa.Table:
    """The table with its dictionary columns spelt out."""
    import pyarrow as pa

    for at, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type):
            table = table.set_column(at, field.name, table.column(at).cast(field.type.value_type))
    return table

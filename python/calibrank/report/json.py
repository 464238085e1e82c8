"""The JSON report. A large table is written a batch at a time and a row to a line, never as a dict for each row."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from calibrank.base.results import Result, is_arrow_table, plain

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH_ROWS = 4096


def render(result: Result) -> str:
    return "".join([*_pieces(result, "\n"), "\n"])


def _pieces(value: object, line: str) -> Iterator[str]:
    """`line` is a line break and the indentation of `value`."""
    inner = line + "  "
    if isinstance(value, Result):
        for number, (key, item) in enumerate(value.contents().items()):
            yield f"{',' if number else '{'}{inner}{json.dumps(key)}: "
            yield from _pieces(item, inner)
        yield line + "}"
    elif isinstance(value, list) and value and isinstance(value[0], Result):
        for number, item in enumerate(value):
            yield f"{',' if number else '['}{inner}"
            yield from _pieces(item, inner)
        yield line + "]"
    elif is_arrow_table(value):
        yield from _rows(value, line)
    else:
        yield json.dumps(plain(value), indent=2, allow_nan=False).replace("\n", line)


def _rows(table: pa.Table, line: str) -> Iterator[str]:
    keys = (json.dumps(name).replace("%", "%%") for name in table.column_names)
    row, opening = line + "  {" + ", ".join(f"{key}: %s" for key in keys) + "}", "["
    for batch in table.to_batches(_BATCH_ROWS):
        if batch.num_rows:
            yield opening + ",".join(map(row.__mod__, zip(*map(_cells, batch.columns), strict=True)))
            opening = ","
    yield line + "]" if table.num_rows else "[]"


def _cells(column: pa.Array) -> list[str]:
    from pyarrow import types

    values = column.to_pylist()
    is_numeric = types.is_floating(column.type) or types.is_integer(column.type)
    if is_numeric and not column.null_count:
        return [repr(value) if math.isfinite(value) else json.dumps(plain(value)) for value in values]
    if types.is_nested(column.type):
        return [json.dumps(plain(value)) for value in values]
    texts = {value: json.dumps(plain(value)) for value in set(values)}
    return [texts[value] for value in values]

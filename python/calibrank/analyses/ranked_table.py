"""A table with its ranks added, and nothing else changed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from calibrank.base.errors import InputError
from calibrank.data.choice import names_of_kind
from calibrank.metrics.rank import rank
from calibrank.sources.build import decoded
from calibrank.sources.source import Role, Source, arrow_kind

# Ids such as 007, and p-values such as 1e-400.
_LOST_AS_NUMBER = r"^0\d|[eE][-+]?([3-9]\d\d|\d{4,})$"


def with_ranks(table: Source, scores: Sequence[str], by: Sequence[str], *, typed: bool, **options: Any) -> pa.Table:
    """With a column NAME_rank for each score. Cells of text stay as written unless the result must be `typed`."""
    groups = [table.find(name) for name in by]
    scores = list(dict.fromkeys(map(table.find, scores))) or names_of_kind(table, "number", groups)
    if not scores or not set(scores).isdisjoint(groups):
        raise InputError("Name a column of numbers with --score, other than those of --by.")
    if taken := [name for name in scores if f"{name}_rank" in table.names]:
        raise InputError(f"There is already a column '{taken[0]}_rank'. Rename or drop it first.")
    numeric = [name for name in table.names if table.kind(name) != "text"] if typed else []
    roles: dict[str, Role] = {**dict.fromkeys([*groups, *numeric], "any"), **dict.fromkeys(scores, "number")}
    values, written = _read(table, roles), _read(table, dict.fromkeys(table.names, "text"))
    ranked = pa.table([*(_groups(values[name]) for name in groups), *values.select(scores).columns], [*groups, *scores])
    ranks = rank(ranked, by=groups or None, **options)
    kept = [_typed(written[name], values[name]) if name in numeric else written[name] for name in table.names]
    return pa.table([*kept, *ranks.columns], [*table.names, *(f"{name}_rank" for name in scores)])


def _read(table: Source, roles: dict[str, Role]) -> pa.Table:
    return decoded(pa.table(table.collect(roles)))


def _null_unless(is_present: Any, column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(is_present, column, pa.nulls(len(column), column.type))


def _groups(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A text file gives a missing label as an empty one."""
    is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
    return _null_unless(pc.binary_length(column).cast(pa.bool_()), column) if is_text else column


def _typed(cells: pa.ChunkedArray, values: pa.ChunkedArray) -> pa.ChunkedArray:
    """The values of a column, unless only its cells hold all that it says."""
    if arrow_kind(cells.type) != "text" or not pa.types.is_floating(values.type):
        return values
    if pc.any(pc.match_substring_regex(cells, _LOST_AS_NUMBER)).as_py():
        return cells
    is_present = pc.invert(pc.is_nan(values))
    are_whole = pc.all(pc.match_substring_regex(cells.filter(is_present), r"^-?\d{1,15}$")).as_py()
    return _null_unless(is_present, values).cast(pa.int64() if are_whole else values.type)

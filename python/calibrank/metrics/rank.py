"""pandas' `rank`, for any kind of column, table or array."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import Numbers, Ranker, TieMethod
from calibrank.base.arguments import check_choice, check_flag
from calibrank.base.errors import InputError
from calibrank.data.sortable import as_sortable, group_codes
from calibrank.sources.build import arrow_array, arrow_table
from calibrank.sources.columns import is_column, is_table, library_of

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

METHODS = ("average", "min", "max", "dense", "first")
_AXES = {0: 0, 1: 1, "index": 0, "rows": 0, "columns": 1}
# A block of an array is borrowed as one column, which has a limit.
_VALUES_PER_PART = 1 << 30
_FEW_COLUMNS = 16


def rank(
    values: Any,
    *,
    by: Any = None,
    axis: int | str = 0,
    method: str = "average",
    ascending: bool = True,
    pct: bool = False,
) -> Any:
    """The rank of each value, from 1, as pandas' `Series.rank`, `DataFrame.rank` and `groupby(by).rank` give it.

    `values` is a Series, a frame or an array of one or two dimensions, and comes back as the same kind. `by` holds each
    row's group, or names a column of the frame; a list gives several. `axis=1` ranks each row. Ties get their
    "average", "min" or "max" rank, "dense" ranks without gaps, or ranks in the order in which they come ("first").
    `pct` divides by the highest possible rank. A missing value or a missing group gives a missing rank.
    """
    ties = getattr(TieMethod, check_choice(method, "method", METHODS))
    ranker = Ranker(ties, check_flag(ascending, "ascending"), check_flag(pct, "pct"))
    if not isinstance(axis, Hashable) or axis not in _AXES:
        raise InputError(f"axis must be 0, to rank each column, or 1, to rank each row, not {axis!r}.")
    library, across = library_of(values), bool(_AXES[axis])
    if library == "dask":
        raise InputError("values is a Dask collection, which rank cannot take. Call .compute() on it first.")
    if across and by is not None:
        raise InputError("by groups the rows, so it cannot go with axis=1. Transpose the table first.")
    if library == "pandas":
        return _rank_pandas(ranker, values, by, across, {"method": method, "pct": pct})
    if library or isinstance(values, Mapping):
        return _rank_table_or_series(ranker, values, by, across)
    return _rank_array(ranker, values if isinstance(values, np.ndarray) else np.asarray(values), _keys(by), across)


def _keys(by: Any, names: Sequence[Any] = ()) -> list[Any]:
    """`by` as a list of columns and of names of columns."""
    if by is None:
        return []
    is_several = isinstance(by, list) and by and all(is_column(key) or _is_name(key, names) for key in by[:100])
    keys = by if is_several else [by]
    for key in keys:
        if isinstance(key, str) and key not in names:
            raise InputError(f"by names {key!r}, and values has no such column. Give a column, or the name of one.")
    return keys


def _is_name(key: Any, names: Sequence[Any]) -> bool:
    return isinstance(key, str | int | tuple) and key in names


def _rank_columns(ranker: Ranker, columns: list[Numbers], keys: list[Any], across: bool) -> NDArray[np.float64]:
    """The ranks, with a row for each column."""
    length = len(columns[0]) if columns else 0
    if any(len(column) != length for column in columns):
        raise InputError("The columns of values must have the same number of rows.")
    if keys:
        codes, n_groups = group_codes(keys)
        if columns and len(codes) != length:
            raise InputError(f"values has {length:,} rows and by has {len(codes):,}. They must have the same length.")
        return ranker.within(columns, codes, n_groups).reshape(len(columns), length)
    if across and len({column.key_type for column in columns}) > 1:
        columns = [Numbers.from_numpy(column.to_numpy(), None, column.name) for column in columns]
    return ranker.lines(columns, length, across).reshape(len(columns), length)


def _rank_column(ranker: Ranker, column: Any, keys: list[Any], across: bool) -> NDArray[np.float64]:
    if across:
        raise InputError("values has one dimension, so axis must be 0.")
    return _rank_columns(ranker, [as_sortable(column, "values")], keys, across).reshape(-1)


def _rank_array(ranker: Ranker, array: NDArray[Any], keys: list[Any], across: bool) -> NDArray[np.float64]:
    if array.ndim == 1:
        return _rank_column(ranker, array, keys, across)
    if array.ndim != 2:
        raise InputError(
            f"values must be a column, a table or an array of two dimensions, but has shape {array.shape}."
        )
    if not array.size:
        return np.zeros(array.shape)
    if keys or (not across and array.shape[1] < _FEW_COLUMNS and array.dtype.kind in "biuf"):
        return _rank_columns(ranker, [as_sortable(column, "values") for column in array.T], keys, False).T
    # The kernels follow the array as it lies in memory.
    is_turned = abs(array.strides[0]) < abs(array.strides[1])
    lines = array.T if is_turned else array
    blocks = np.array_split(lines, -(-lines.size // _VALUES_PER_PART)) if array.dtype.kind in "biuf" else [lines]
    parts = [as_sortable(block.reshape(-1), "values") for block in blocks]
    ranks = ranker.lines(parts, lines.shape[1], across == is_turned).reshape(lines.shape)
    return ranks.T if is_turned else ranks


def _rank_pandas(ranker: Ranker, values: Any, by: Any, across: bool, like: dict[str, Any]) -> Any:
    import pandas as pd

    values = values.to_series() if isinstance(values, pd.Index) else values
    labels = values.columns if values.ndim == 2 else []
    keys = _keys(by, [*labels, *filter(None, values.index.names)] if by is not None else ())
    named = [key for key in keys if _is_name(key, labels)]
    keys = [_pandas_key(values, key, labels) for key in keys]
    if values.ndim == 1:
        ranks = pd.Series(_rank_column(ranker, values, keys, across), values.index, name=values.name, copy=False)
    else:
        values = values.drop(columns=named) if named else values
        ranks = pd.DataFrame(_rank_frame(ranker, values, keys, across), values.index, values.columns, copy=False)
    if all(isinstance(dtype, np.dtype) for dtype in ([values.dtype] if values.ndim == 1 else set(values.dtypes))):
        return ranks
    # Which type nullable and Arrow columns give depends on the version of pandas, so it is asked.
    head = values.iloc[:1]
    with_types = head.groupby(np.zeros(len(head))).rank(**like) if keys else head.rank(axis=int(across), **like)
    return ranks.astype(with_types.dtype if values.ndim == 1 else with_types.dtypes.to_dict())


def _pandas_key(values: Any, key: Any, labels: Sequence[Any]) -> Any:
    import pandas as pd

    if _is_name(key, labels):
        return values[key]
    if _is_name(key, values.index.names):
        return values.index.get_level_values(key)
    if isinstance(key, Mapping) or callable(key):
        return values.index.map(key)
    if isinstance(key, pd.Series) and not key.index.equals(values.index):
        if not key.index.is_unique:
            raise InputError(
                "by has other labels than values, and repeats some. To pair by position, pass by.to_numpy()."
            )
        return key.reindex(values.index)
    return key


def _rank_frame(ranker: Ranker, frame: Any, keys: list[Any], across: bool) -> NDArray[np.float64]:
    if frame.empty:
        return np.zeros(frame.shape)
    dtype, *other_types = set(frame.dtypes)
    if not other_types and isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        first, last = (frame.iloc[:, at].to_numpy().base for at in (0, -1))
        if first is not None and first is last:
            # The columns are parts of one array, which `to_numpy` then does not copy.
            return _rank_array(ranker, frame.to_numpy(), keys, across)
    if across and any(dtype.kind not in "biuf" for dtype in (dtype, *other_types)):
        return _rank_array(ranker, frame.to_numpy(), keys, across)
    return _rank_columns(
        ranker, [as_sortable(column, f"column {name!r}") for name, column in frame.items()], keys, across
    ).T


def _rank_table_or_series(ranker: Ranker, values: Any, by: Any, across: bool) -> Any:
    """polars, pyarrow or a dict of columns."""
    from calibrank.sources.open import open_source

    is_polars = library_of(values) == "polars"
    if not isinstance(values, Mapping) and not is_table(values):
        ranks = _with_nulls(_rank_column(ranker, values, _keys(by), across))
        return type(values)(values.name, ranks) if is_polars else ranks
    table = open_source(values)
    keys, columns = _keys(by, table.names), table.collect(dict.fromkeys(table.names, "any"))
    named = {key: columns.pop(key) for key in keys if _is_name(key, table.names)}
    if across and any(table.kind(name) == "text" for name in columns):
        raise InputError("With axis=1, every column must hold numbers. Select those first.")
    numbers = [as_sortable(column, f"column {name!r}") for name, column in columns.items()]
    lines = _rank_columns(ranker, numbers, [named[key] if _is_name(key, table.names) else key for key in keys], across)
    if isinstance(values, Mapping):
        return dict(zip(columns, lines, strict=True))
    return table.like(arrow_table(dict(zip(columns, map(_with_nulls, lines), strict=True))))


def _with_nulls(ranks: NDArray[np.float64]) -> pa.Array:
    return arrow_array(ranks, np.isnan(ranks))

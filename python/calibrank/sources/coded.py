"""Columns of ids that are really codes for a few texts, which are then read once each and not once a row."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import Numbers, Texts

if TYPE_CHECKING:
    from numpy.typing import NDArray

_SAMPLE = 1 << 16


def codes_and_entries(column: Any, library: str) -> tuple[Any, Any] | None:
    """A column of numbers and the column that they are places in, if that is the quicker way to read the texts."""
    dtype = getattr(column, "dtype", None)
    if dtype is None or library == "dask" or len(getattr(column, "shape", ())) != 1:
        return None
    kind, is_long = type(dtype).__name__, len(column) >= _SAMPLE
    # Exporting a categorical column as Arrow would write its codes anew.
    if library == "pandas" and kind == "CategoricalDtype" and (is_long or dtype.categories.inferred_type == "string"):
        return getattr(column, "array", column).codes, dtype.categories
    if not is_long:
        return None
    if library == "polars" and kind == "Enum":
        return column.to_physical(), dtype.categories
    # polars lists the entries one by one, with those of every other column, and its older releases not at all.
    if library == "polars" and kind == "Categorical" and (entries := getattr(dtype.categories, "to_series", None)):
        return None if len(column) // 32 in dtype.categories else (column.to_physical(), entries())
    if kind == "ObjectDType" and (library == "pandas" or type(column) is np.ndarray):
        return _shared_objects(np.ascontiguousarray(column))
    return None


def _shared_objects(objects: NDArray[np.object_]) -> tuple[NDArray[np.uint32], NDArray[np.object_]] | None:
    """Readers such as pandas' use one object for equal texts, so addresses can be numbered without visiting them."""
    addresses = np.frombuffer(objects.data, np.uintp)
    counts = np.unique(addresses[:_SAMPLE], return_counts=True)[1]
    if len(counts) > _SAMPLE // 2 and np.count_nonzero(counts > 1) < _SAMPLE // 32:
        return None
    codes, distinct = Texts.from_numbers(Numbers.from_numpy(addresses, None, "")).encode()
    # Codes rise by one at each first appearance, and in unsorted rows all of those come early.
    rows = _SAMPLE
    while codes[:rows].max() < len(distinct) - 1:
        rows *= 8
    entries = objects[np.maximum.accumulate(codes[:rows]).searchsorted(np.arange(len(distinct), dtype=np.uint32))]
    # Anything else may be an error, which should name its own row.
    return (codes, entries) if set(map(type, entries)) <= {str, int, float, type(None)} else None

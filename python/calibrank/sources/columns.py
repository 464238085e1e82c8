"""Any column as the borrowed `Numbers` or `Texts` that the kernels read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set, Sized
from functools import lru_cache
from numbers import Number
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import Numbers, Texts, coded_texts
from calibrank.base.errors import InputError
from calibrank.sources.coded import codes_and_entries
from calibrank.sources.objects import is_missing, items_of, needs_spelling, not_a_number, numbers_from_objects, spelt
from calibrank.sources.source import Kind, Source, arrow_kind

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray


def library_of(value: object) -> str:
    """The package that defines the value's type, or its base for a subclass, found without importing it."""
    kind: type = type(value)
    return _library_of_type(kind)


@lru_cache
def _library_of_type(value_type: type) -> str:
    for kind in value_type.__mro__:
        library = kind.__module__.partition(".")[0]
        if library in ("pandas", "polars", "pyarrow", "dask"):
            return library
    return ""


@lru_cache
def _is_table_type(value_type: type) -> bool:
    """Asked of the type, and once, since polars takes microseconds to say that it lacks an attribute."""
    return hasattr(value_type, "columns") and value_type.__name__ not in ("Series", "Index")


def is_table(value: object) -> bool:
    """Whether a value is a frame or an opened file, rather than a column or a mapping."""
    kind: type = type(value)
    return isinstance(value, Source) or _is_table_type(kind)


def is_column(value: object) -> bool:
    kind: type = type(value)
    return _is_column_type(kind)


@lru_cache
def _is_column_type(kind: type) -> bool:
    is_series = bool(_library_of_type(kind)) and not _is_table_type(kind) and issubclass(kind, Sized)
    return is_series or issubclass(kind, list | tuple | np.ndarray)


def as_numbers(column: Any, name: str) -> Numbers:
    """Borrow a numeric or bool column. `name` is what messages call it, such as "scores" or "column 'risk'"."""
    if type(column) is Numbers:
        return column
    if type(column) is list and (numbers := Numbers.from_objects(_objects(column), None, name)) is not None:
        return numbers
    values, mask = _unwrap(column, name)
    if not isinstance(values, np.ndarray):
        numbers = Numbers.from_arrow(values, name)
        return _numbers_from_other_arrow(values, name) if numbers is None else numbers
    if values.dtype.kind not in "biuf":
        if values.dtype.kind == "O" and (numbers := Numbers.from_objects(values, mask, name)) is not None:
            return numbers
        values, mask = numbers_from_objects(values, mask, name)
    elif values.dtype.itemsize > 8:
        values = values.astype(np.float64)
    return Numbers.from_numpy(values, mask, name)


def as_texts(column: Any, name: str) -> Texts:
    """Borrow a column of ids or labels. Numbers are read as their digits, so Entrez ids match either way."""
    if isinstance(column, Texts):
        return column
    if type(column) is list:
        return spelt(column, name) if needs_spelling(column) else Texts.from_objects(column, name)
    if coded := codes_and_entries(column, library_of(column)):
        return coded_texts(as_numbers(coded[0], name), as_texts(coded[1], name))
    if library_of(column) == "polars" and type(getattr(column, "dtype", None)).__name__ == "Categorical":
        # Exporting it would number its entries anew.
        column = column.cast(str)
    values, mask = _unwrap(column, name)
    if not isinstance(values, np.ndarray):
        texts = Texts.from_arrow(values, name)
        return _texts_from_other_arrow(values, name) if texts is None else texts
    if values.dtype.kind in "biuf":
        return Texts.from_numbers(as_numbers(column, name))
    if values.dtype.kind == "M" and mask is None:
        distinct, codes = np.unique(values, return_inverse=True)
        return spelt(distinct, name).take(codes.astype(np.uint32))
    if values.dtype.kind in "US" or (values.dtype.kind == "O" and not needs_spelling(values)):
        return Texts.from_numpy(values, mask, name)
    return as_texts(items_of(values, mask), name)


def _texts_from_other_arrow(column: Any, name: str) -> Texts:
    """Dates, decimals and the like. Few are distinct, as a rule, and only those become Python objects."""
    import pyarrow as pa

    array = _to_arrow(column, name)
    array = array.cast(array.type.value_type) if pa.types.is_dictionary(array.type) else array
    if not pa.types.is_temporal(array.type) and not pa.types.is_decimal(array.type):
        return as_texts(array.to_pylist(), name)
    if pa.types.is_timestamp(array.type):
        array = array.cast(pa.timestamp("us", array.type.tz), safe=False)
    coded = array.combine_chunks().dictionary_encode(null_encoding="encode")
    return spelt(coded.dictionary.to_pylist(), name).take(as_numbers(coded.indices, name).to_numpy().astype(np.uint32))


def numbers_in(columns: Mapping[str, Any], name: str) -> Numbers:
    """One of the columns that `Source.collect` returned."""
    return as_numbers(columns[name], f"column {name!r}")


def texts_in(columns: Mapping[str, Any], name: str) -> Texts:
    return as_texts(columns[name], f"column {name!r}")


def first_rows(column: Any, rows: int) -> Any:
    if isinstance(column, Numbers | Texts):
        return column.take(np.arange(min(rows, len(column)), dtype=np.uint32))
    if library_of(column) == "pandas":
        return getattr(column, "iloc", column)[:rows]
    return (column if hasattr(column, "__getitem__") else _to_arrow(column, "the column"))[:rows]


def refuse_misaligned(columns: Mapping[str, Any]) -> None:
    """Raise if two pandas Series have the same labels in different orders, since position would pair other rows."""
    orders: list[tuple[str, Any]] = []
    for name, column in columns.items():
        if library_of(column) != "pandas" or not hasattr(type(column), "iloc"):
            continue
        index = column.index
        if any(index.equals(known) for _, known in orders):
            continue
        for other, known in orders:
            if len(index) == len(known) and index.nlevels == known.nlevels and _same_labels(index, known):
                raise InputError(
                    f"{other} and {name} are pandas Series with the same labels in different orders. To pair them by "
                    "label, align them first: second.reindex(first.index). To pair them by position, pass .to_numpy()."
                )
        orders.append((name, index))


def _same_labels(first: Any, second: Any) -> bool:
    return bool(first.isin(second).all() and second.isin(first).all())


def is_bool(column: Any) -> bool:
    values, _ = _unwrap(column, "the column")
    if not isinstance(values, np.ndarray):
        return str(_to_arrow(values, "the column").type) == "bool"
    first = next((value for value in values if not is_missing(value)), None)
    return isinstance(first, bool | np.bool_)


def column_kind(column: Any) -> Kind:
    if isinstance(column, Numbers | Texts):
        return "number" if isinstance(column, Numbers) else "text"
    if type(column) is list and column and type(column[0]) in (str, int, float) and not is_missing(column[0]):
        return "text" if type(column[0]) is str else "number"
    if library_of(column) == "pandas" and type(getattr(column, "dtype", None)).__name__ == "CategoricalDtype":
        return column_kind(column.dtype.categories)
    if library_of(column) == "dask" and not is_table(column):
        return "number" if column.dtype.kind in "iuf" else "text" if column.dtype.kind in "OU" else "other"
    values, _ = _unwrap(column, "the column")
    if not isinstance(values, np.ndarray):
        return arrow_kind(_to_arrow(values, "the column").type)
    if values.dtype.kind == "O":
        first = next((value for value in values if not is_missing(value)), None)
        is_number = isinstance(first, Number) and not isinstance(first, bool)
        return "text" if isinstance(first, str) else "number" if is_number else "other"
    return "number" if values.dtype.kind in "iuf" else "text" if values.dtype.kind in "UST" else "other"


def _unwrap(column: Any, name: str) -> tuple[Any, NDArray[np.bool_] | None]:
    """A one-dimensional array with its mask, or an object that exports Arrow."""
    if not isinstance(column, np.ndarray):
        kind: type = type(column)
        library = _library_of_type(kind)
        if _is_table_type(kind):
            raise InputError(f"{name} must be one column, not a table. Select the column first.")
        if library == "dask":
            return _unwrap(column.compute(), name)
        if library == "pandas":
            return _unwrap_pandas(column, name)
        if library == "polars" and type(column.dtype).__name__ == "Object":
            return _unwrap(column.to_list(), name)
        if library == "pyarrow" and _lacks_a_buffer(column):
            return _unwrap(column.to_pylist(), name)
        if hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__"):
            return column, None
        column = _to_numpy(column, name)
    if column.ndim != 1:
        if column.shape[1:] != (1,):
            hint = " For predict_proba(X), pass predict_proba(X)[:, 1]." if column.shape[1:] == (2,) else ""
            raise InputError(f"{name} must be one-dimensional, but has shape {column.shape}.{hint}")
        column = (np.asarray(column) if isinstance(column, np.matrix) else column)[:, 0]
    mask = getattr(column, "mask", None)
    if mask is None:
        return column, None
    return column.data, mask if mask.ndim else None


def _lacks_a_buffer(column: Any) -> bool:
    """Older releases of pyarrow leave one out when they cast short texts to views, and crash on exporting those."""
    if str(getattr(column, "type", "")) not in ("string_view", "binary_view"):
        return False
    return any(buffer is None for chunk in getattr(column, "chunks", [column]) for buffer in chunk.buffers()[2:])


def _unwrap_pandas(column: Any, name: str) -> tuple[Any, NDArray[np.bool_] | None]:
    if isinstance(column.dtype, np.dtype):
        return _unwrap(column.to_numpy(), name)
    array = getattr(column, "array", column)
    if type(array.dtype).__name__ in ("PeriodDtype", "IntervalDtype"):
        return np.asarray(array, dtype=object), None
    if hasattr(array, "__arrow_array__") and getattr(array.dtype, "storage", "pyarrow") == "pyarrow":
        return _unwrap(array.__arrow_array__(), name)
    if hasattr(array, "categories") and array.categories.inferred_type in ("string", "integer"):
        import pyarrow as pa

        return pa.array(array), None
    return np.asarray(array, dtype=object if hasattr(array, "categories") else None), None


def _to_numpy(column: Any, name: str) -> NDArray[Any]:
    if hasattr(column, "__array__"):
        return np.asarray(column)
    if isinstance(column, str | bytes | Mapping | Set) or not isinstance(column, Sequence):
        raise InputError(f"{name} must be a column (an array, a list or a Series), not {type(column).__name__}.")
    kinds = set(map(type, column))
    if len(kinds) <= 1 and kinds <= {bool, float, np.bool_, np.float16, np.float32, np.float64}:
        return np.array(column, dtype=next(iter(kinds), float))
    if kinds & {list, tuple, np.ndarray}:
        if kinds <= {list, tuple, np.ndarray} and all(np.shape(row) == (1,) for row in column):
            return _to_numpy([row[0] for row in column], name)
        raise InputError(f"{name} must be one-dimensional, but holds nested lists.")
    return _objects(column)


def _objects(items: Sequence[Any]) -> NDArray[np.object_]:
    return np.fromiter(items, dtype=object, count=len(items))


def _to_arrow(column: Any, name: str) -> pa.ChunkedArray:
    import pyarrow as pa

    try:
        return pa.chunked_array(column if hasattr(column, "__arrow_c_stream__") else [pa.array(column)])
    except pa.ArrowException as error:
        raise InputError(f"{name} has a type that cannot be read ({error}). Cast it to float64 or text.") from error


def _numbers_from_other_arrow(column: Any, name: str) -> Numbers:
    """Decimals, dictionaries and whatever else has no buffer that the kernels can read in place."""
    import pyarrow as pa

    array = _to_arrow(column, name)
    if pa.types.is_dictionary(array.type) and arrow_kind(array.type) == "number":
        return as_numbers(array.cast(array.type.value_type), name)
    if pa.types.is_decimal(array.type):
        # Through text, since Arrow's direct cast is not correctly rounded and would break ties with floats.
        text = array.cast(pa.string())
        try:
            return as_numbers(text.cast(pa.int64()), name)
        except pa.ArrowInvalid:
            return as_numbers(text.cast(pa.float64()), name)
    if arrow_kind(array.type) == "text":
        for row, value in enumerate(array):
            if value.is_valid:
                raise not_a_number(name, row, value.as_py())
    return as_numbers(array.to_pylist(), name)

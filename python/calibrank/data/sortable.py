"""Values and group keys exactly as pandas sees them: of any ordered type, and with "a" apart from "a "."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank._core import NO_ID, Numbers, Texts
from calibrank.base.errors import InputError
from calibrank.sources.columns import as_numbers, column_kind, is_column, library_of

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

Codes = tuple["NDArray[np.uint32]", int]
"""Each row's group, or `NO_ID`, and the number of groups."""


def _is_categorical(column: Any) -> bool:
    return type(getattr(column, "dtype", None)).__name__ == "CategoricalDtype"


def _as_arrow(column: Any, name: str) -> pa.ChunkedArray:
    import pyarrow as pa

    try:
        exports = library_of(column) != "pandas" and hasattr(column, "__arrow_c_stream__")
        array = column if exports else pa.array(column, from_pandas=True)
        return pa.chunked_array([array] if isinstance(array, pa.Array) else array)
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, TypeError) as error:
        raise InputError(f"{name} must be one column of values of one type ({error}). Convert it first.") from error


def _plain(array: pa.ChunkedArray) -> pa.ChunkedArray:
    """In a type that Arrow can sort and hash."""
    import pyarrow as pa

    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    if pa.types.is_dictionary(array.type):
        chunks = [chunk.dictionary.cast(_unviewed(kind)).take(chunk.indices) for chunk in array.chunks]
        return pa.chunked_array(chunks, _unviewed(kind))
    return array.cast(_unviewed(kind))


def _unviewed(kind: pa.DataType) -> pa.DataType:
    import pyarrow as pa

    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _as_numbers(column: Any, name: str) -> Numbers | None:
    # Finding out that a long column of Python strings holds no numbers would take longer than ranking it.
    with suppress(InputError):
        head = column[:100] if isinstance(column, list | tuple) else column
        return None if column_kind(head) == "text" else as_numbers(column, name)
    return None


def as_sortable(column: Any, name: str) -> Numbers:
    """Numbers as they are; texts, dates and ordered categories as numbers in the same order."""
    if _is_categorical(column) and column.dtype.ordered:
        codes = column.array.codes
        return Numbers.from_numpy(codes, codes < 0, name)
    if (numbers := _as_numbers(column, name)) is not None:
        return numbers
    import pyarrow as pa
    import pyarrow.compute as pc

    array = _plain(_as_arrow(column, name))
    if pa.types.is_temporal(array.type):
        return as_numbers(array.cast(pa.int32() if array.type.bit_width == 32 else pa.int64()), name)
    try:
        places = pc.rank(array, tiebreaker="dense").to_numpy()
    except pa.ArrowException as error:
        raise InputError(f"{name} holds values that have no order ({array.type}). Convert it to numbers.") from error
    return Numbers.from_numpy(places, array.is_null().to_numpy(), name)


def group_codes(keys: Sequence[Any]) -> Codes:
    """The groups that one or more columns make together. A row that lacks any key is in none."""
    (codes, n_groups), *others = map(_codes, keys)
    for more, _ in others:
        if len(more) != len(codes):
            raise InputError(f"The columns of by have {len(codes):,} and {len(more):,} rows. They must be as long.")
        missing = (codes == NO_ID) | (more == NO_ID)
        codes, n_groups = _encoded(Numbers.from_numpy(codes.astype(np.uint64) << np.uint64(32) | more, missing, "by"))
    return codes, n_groups


def _encoded(numbers: Numbers) -> Codes:
    return _core.codes_of_integers(numbers) or _numbered(Texts.from_numbers(numbers))


def _numbered(texts: Texts) -> Codes:
    codes, distinct = texts.encode()
    return codes, len(distinct)


def _codes(key: Any) -> Codes:
    if not is_column(key):
        raise InputError(f"by must be a column, the name of one, or a list of those, not {type(key).__name__}.")
    if _is_categorical(key):
        categories = getattr(key, "array", key)
        # The code of a missing value, -1, becomes NO_ID.
        return categories.codes.astype(np.uint32), len(categories.categories)
    if (numbers := _as_numbers(key, "by")) is not None:
        return _encoded(numbers)
    # Arrow is slow to convert NumPy's own strings.
    if type(key) is np.ndarray and key.dtype.kind == "U" and key.ndim == 1:
        own = Texts.from_numpy(key, None, "by")
        if _core.count_verbatim(own) == len(key):
            return _numbered(own)
    array = _as_arrow(key, "by")
    texts = Texts.from_arrow(array, "by")
    return _numbered(texts) if texts is not None and _is_verbatim(array) else _encoded(as_sortable(array, "by"))


def _is_verbatim(array: pa.ChunkedArray) -> bool:
    """Whether `Texts`, which trims each text and takes an empty one for missing, would change none."""
    import pyarrow as pa

    if pa.types.is_dictionary(array.type):
        array = pa.chunked_array([chunk.dictionary for chunk in array.chunks], array.type.value_type)
    texts = Texts.from_arrow(array, "by")
    return texts is not None and bool(_core.count_verbatim(texts) + array.null_count == len(array))

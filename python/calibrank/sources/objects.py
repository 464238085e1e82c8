"""Python objects as numbers and labels, for the values that have no buffer to borrow."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, time
from itertools import islice
from numbers import Integral, Number
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import Texts
from calibrank.base.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

_ROWS_SEEN = 1000


def items_of(values: NDArray[Any], mask: NDArray[np.bool_] | None) -> list[Any]:
    items: list[Any] = (values if mask is None else np.ma.MaskedArray(values, mask)).tolist()
    return items


def is_missing(value: object) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    return isinstance(value, Number) and value != value


def not_a_number(name: str, row: int, value: object) -> InputError:
    return InputError(
        f"{name} must hold numbers, but row {row:,} (counting from 0) is {value!r}. "
        "Convert it to numbers first, or choose another column."
    )


def numbers_from_objects(
    values: NDArray[Any], mask: NDArray[np.bool_] | None, name: str
) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    if values.dtype.kind != "O" and len(values):
        raise not_a_number(name, 0, str(values[0]))
    items = items_of(values, mask)
    missing = np.fromiter(map(is_missing, items), dtype=np.bool_, count=len(items))
    items = [0 if absent else item for item, absent in zip(items, missing.tolist(), strict=True)]
    kinds = set(map(type, items))
    wrong = {kind for kind in kinds if not issubclass(kind, Number | np.bool_) or issubclass(kind, complex)}
    if wrong:
        raise not_a_number(name, *next((row, item) for row, item in enumerate(items) if type(item) in wrong))
    whole = all(issubclass(kind, Integral | np.bool_) for kind in kinds)
    # Integers stay integers, so that those beyond 2^53 keep their order.
    if not whole and int in kinds and any(type(item) is int and abs(item) > 2**53 for item in items):
        raise InputError(f"{name} mixes fractions with integers too large for a float. Convert it to one type first.")
    dtype = np.float64 if not whole else np.uint64 if max(items, default=0) >= 2**63 else np.int64
    try:
        return np.array(items, dtype=dtype), missing
    except OverflowError as error:
        raise InputError(f"{name} holds integers that do not fit in 64 bits. Rescale them first.") from error


def needs_spelling(values: Iterable[Any]) -> bool:
    """Whether these are times or decimals, whose `str` is not how a file would have them."""
    first = next((value for value in islice(values, _ROWS_SEEN) if type(value) is str or not is_missing(value)), None)
    return isinstance(first, datetime | np.datetime64) or type(first).__name__ == "Decimal"


def spelt(values: Iterable[Any], name: str) -> Texts:
    """Labels, in which a time at midnight is its date, and the decimal 7157.00 is 7157."""

    def label(value: Any) -> Any:
        if isinstance(value, np.datetime64):
            is_coarse = np.datetime_data(value.dtype)[0] in "YM" and not np.isnat(value)
            value = str(value) if is_coarse else value.astype("datetime64[us]").item()
        if is_missing(value):
            return None
        if isinstance(value, datetime):
            return value.date() if value.time() == time() else value
        is_whole = type(value).__name__ == "Decimal" and value.is_finite() and value == int(value)
        return int(value) if is_whole else value

    return Texts.from_objects(list(map(label, values)), name)

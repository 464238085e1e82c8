"""Checks on scalar arguments, so that every function refuses them in the same words."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from numbers import Integral, Real

import numpy as np

from calibrank.base.errors import InputError

MAX_RESAMPLES = 1_000_000
# The built-in types come first because the abstract ones are slow to test, which shows on one genome.
_REAL, _WHOLE = (float, Real), (int, Integral)


def check_fraction(value: object, name: str, *, inclusive: bool = True) -> float:
    """`value` as a float in [0, 1], or in (0, 1) when not `inclusive`."""
    if isinstance(value, _REAL) and not isinstance(value, bool):
        number = float(value)
        if 0 < number < 1 or (inclusive and number in (0, 1)):
            return number
    raise InputError(f"{name} must be a fraction between 0 and 1 (write 0.75 for 75%), not {value!r}.")


def check_count(value: object, name: str, low: int, high: int) -> int:
    """`value` as an int in [low, high]."""
    if isinstance(value, _WHOLE) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")


def check_choice(value: object, name: str, choices: Collection[str]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_flag(value: object, name: str) -> bool:
    """`value` as a bool. Truthiness is not enough: the string "False" would reverse a ranking."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise InputError(f"{name} must be True or False, not {value!r}.")


def as_names(value: object, name: str) -> list[str]:
    """One column name or several, as a list."""
    if value is None or isinstance(value, str):
        return [] if value is None else [value]
    if isinstance(value, Iterable):
        return [str(item) for item in value]
    raise InputError(f"{name} must be a column name or a list of them, not {value!r}.")


def check_resamples(value: object, name: str = "n_resamples") -> int:
    return check_count(value, name, 20, MAX_RESAMPLES)


def check_seed(value: object) -> int:
    return check_count(value, "seed", 0, 2**64 - 1)

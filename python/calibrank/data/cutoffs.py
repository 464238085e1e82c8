"""The k of recall@k: a number of genes, or a percentage of them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from numbers import Integral
from typing import Any, TypeAlias

from calibrank.base.errors import InputError

Cutoff: TypeAlias = tuple[int, int | None]
"""A numerator, and a denominator if the cutoff is a share. Whole numbers keep floor(n * share) exact."""

DEFAULT_CUTOFFS = (100, 500, 1000, 2000, "5%", "10%", "20%")
_WRITTEN_AS: tuple[type, ...] = (int, str, Integral)


def is_one_cutoff(k: Any) -> bool:
    return isinstance(k, str) or not isinstance(k, Iterable) or getattr(k, "ndim", 1) == 0


def parse_cutoffs(k: Any) -> list[tuple[str, Cutoff]]:
    """Each cutoff with its label, such as "100" or "10%"."""
    cutoffs = []
    for item in [k] if is_one_cutoff(k) else k:
        if not isinstance(item, _WRITTEN_AS) or (parsed := _parse(item)) is None:
            raise InputError(
                f'k must be a whole number of genes, or a percentage up to 100 such as "10%", not {item!r}.'
            )
        cutoffs.append(parsed)
    return cutoffs


# Typed, since True equals 1 and is no cutoff.
@lru_cache(typed=True)
def _parse(k: object) -> tuple[str, Cutoff] | None:
    label = str(k).replace(" ", "")
    if re.fullmatch(r"[0-9]{1,18}", label):
        return str(int(label)), (int(label), None)
    percentage = re.fullmatch(r"(?=\.?[0-9])([0-9]{0,3})(?:\.([0-9]{0,12}))?%", label)
    if percentage is None:
        return None
    decimals = percentage[2] or ""
    numerator, denominator = int(percentage[1] + decimals), 100 * 10 ** len(decimals)
    return (label, (numerator, denominator)) if numerator <= denominator else None

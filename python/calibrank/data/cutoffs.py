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


def is_one_cutoff(k: Any) -> bool:
    return isinstance(k, str) or not isinstance(k, Iterable) or getattr(k, "ndim", 1) == 0


def parse_cutoffs(k: Any) -> list[tuple[str, Cutoff]]:
    """Each cutoff with its label, such as "100" or "10%"."""
    return [_parse(item) for item in ([k] if is_one_cutoff(k) else k)]


def _parse(k: Any) -> tuple[str, Cutoff]:
    is_whole = type(k) is int or (isinstance(k, Integral) and not isinstance(k, bool))
    parsed = _parse_text(str(k)) if is_whole or isinstance(k, str) else None
    if parsed is None:
        raise InputError(f'k must be a whole number of genes, or a percentage up to 100 such as "10%", not {k!r}.')
    return parsed


@lru_cache
def _parse_text(text: str) -> tuple[str, Cutoff] | None:
    label = text.replace(" ", "")
    if re.fullmatch(r"[0-9]{1,18}", label):
        return str(int(label)), (int(label), None)
    percentage = re.fullmatch(r"(?=\.?[0-9])([0-9]{0,3})(?:\.([0-9]{0,12}))?%", label)
    if percentage is None:
        return None
    decimals = percentage[2] or ""
    numerator, denominator = int(percentage[1] + decimals), 100 * 10 ** len(decimals)
    return (label, (numerator, denominator)) if numerator <= denominator else None

"""Numbers, lists and users' text as they read in a sentence."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import lru_cache

UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def count(n: float, noun: str, plural: str | None = None) -> str:
    """ "1 gene", "2,849 rows"."""
    return f"{amount(n)} {noun if n == 1 else plural or noun + 's'}"


def amount(n: float) -> str:
    """A count, with one decimal if ties made it a fraction."""
    return f"{round(n):,}" if abs(n - round(n)) < 1e-9 else f"{n:,.1f}"


@lru_cache
def ordinal(fraction: float, threshold: float | None = None) -> str:
    """0.821 as "82nd", with as many decimals as it takes not to look equal to `threshold`."""
    text = _distinct_from(100 * fraction, None if threshold is None else 100 * threshold)
    endings = {"1": "st", "2": "nd", "3": "rd"}
    return text + ("th" if text[-2:-1] == "1" else endings.get(text[-1], "th"))


@lru_cache
def percent(fraction: float, threshold: float | None = None) -> str:
    return _distinct_from(100 * fraction, None if threshold is None else 100 * threshold) + "%"


def _distinct_from(value: float, other: float | None) -> str:
    if other is None:
        return f"{value:.6g}" if abs(value - round(value, 3)) < 1e-9 else f"{value:.0f}"
    enough = (digits for digits in range(7) if abs(round(value, digits) - other) > 1e-9 or abs(value - other) < 1e-9)
    return f"{value:.{next(enough, 7)}f}"


def number(value: float, digits: int = 3, *, fixed: bool = False) -> str:
    """Fixed decimals, or an exponent for what would run on or, unless `fixed`, read as zero."""
    if math.isnan(value):
        return "n/a"
    return (
        f"{value:z.{digits}f}" if abs(value) < 1e6 and (fixed or not 0 < abs(value) < 10**-digits) else f"{value:.2g}"
    )


def p_value(p: float) -> str:
    return "n/a" if math.isnan(p) else "< 1e-300" if p < 1e-300 else f"{p:.2g}"


def listing(items: Sequence[str], most: int = 5, total: int | None = None) -> str:
    """ "A, B and C", or "A, B and 7 more"."""
    shown = list(items[:most])
    rest = (len(items) if total is None else total) - len(shown)
    if rest > 0:
        shown.append(f"{rest:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def printable(text: str, most: int | None = 2000) -> str:
    """`text` on one line, without the characters that could steer a terminal or reorder a page."""
    text = text if most is None or len(text) <= most else text[:most] + "…"
    return text if text.isprintable() else re.sub(UNPRINTABLE, " ", text)

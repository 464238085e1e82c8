"""Pieces that several pages share."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from calibrank import _core
from calibrank.base import wording

if TYPE_CHECKING:
    from calibrank.base.provenance import Provenance

TOOL = f"calibrank {_core.__version__}"


def with_interval(value: float, interval: Any, digits: int = 2) -> str:
    """ "0.82 (0.74 to 0.89)", or the value alone if it has no interval."""
    text = wording.number(value, digits, fixed=True)
    if math.isnan(interval.low):
        return text
    low, high = (wording.number(limit, digits, fixed=True) for limit in (interval.low, interval.high))
    return f"{text} ({low} to {high})"


def level(provenance: Provenance) -> str:
    return wording.percent(provenance.parameters["confidence"])


def subject(provenance: Provenance | None, default: str = "") -> str:
    """The name that the caller gave, else that of the file that was validated, if it was one."""
    return (provenance and (provenance.name or provenance.subject)) or default


def titled(kind: str, provenance: Provenance | None) -> str:
    return f"{kind}: {subject(provenance)}" if subject(provenance) else kind

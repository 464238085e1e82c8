"""Weighted means of layers, with each layer left out or reweighted, in time that is nearly linear in their number."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from calibrank import _core
from calibrank._core import Numbers
from calibrank.sources.columns import as_numbers

Weighted: TypeAlias = tuple[Numbers, float | Numbers]
"""A layer and its weight, or the mean of several and their total weight in each row."""

_FEW_LAYERS = 6


def composite(layers: Sequence[Weighted], out: NDArray[np.float64]) -> Numbers:
    """A view of `out`. Fresh memory for each composite would cost as much as the arithmetic."""
    _core.composite(layers, out)
    return as_numbers(out, "the composite")


def others_of_each(layers: Mapping[str, Weighted], outside: Sequence[Weighted] = ()) -> Iterator[list[Weighted]]:
    """For each layer in turn, a few terms that stand for all the others.

    Subtracting a layer from the total would be simpler, but its rounding would split genes that tie without it.
    """
    items = list(layers.items())
    if len(items) <= _FEW_LAYERS:
        yield from ([*outside, *(layer for other, layer in items if other != name)] for name in layers)
        return
    first, second = dict(items[: len(items) // 2]), dict(items[len(items) // 2 :])
    for half, rest in (first, second), (second, first):
        terms = [*outside, *rest.values()]
        weights = as_numbers(_core.total_weight(terms, len(terms[0][0])), "the weights")
        yield from others_of_each(half, [(composite(terms, np.empty(len(weights))), weights)])

"""The scores that a table gives to a list of variants."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank.data.variants.cells import best_of
from calibrank.data.variants.keys import KeyColumns, key_roles, key_texts, variant_builds, variant_columns
from calibrank.data.variants.overlap import best_build
from calibrank.data.variants.rows import Index
from calibrank.data.variants.scan import scan

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.data.direction import Direction
    from calibrank.sources.source import Source


def scores_of_variants(
    table: Source, variants: Source, score: str, direction: Direction, id: Sequence[str] | None
) -> NDArray[np.float64] | None:
    """Each variant's best score, or NaN. None unless both tables are of variants."""
    builds, key = variant_builds(table, id), tuple(variant_columns(variants, None) or ())
    if not builds or not key:
        return None
    index = Index(np.concatenate(variants.reduce(key_roles(key), partial(_keys, key), operator.iadd)))
    found = best_build(scan(table, builds, index, {score: direction}, {}), index, np.ones(len(index), np.bool_))[
        0
    ].found
    return best_of(direction).of_items(found.columns.numbers[score], found.variants, len(index))


def _keys(key: KeyColumns, columns: Mapping[str, Any]) -> list[NDArray[np.uint64]]:
    return [_core.variant_keys(key_texts(columns, key))]

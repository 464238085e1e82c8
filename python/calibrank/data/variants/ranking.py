"""Variants as the ids of a ranking, and as its controls."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank.base.errors import InputError
from calibrank.data.genes.sets import GeneSet
from calibrank.data.variants.keys import (
    KeyColumns,
    usual_builds,
    variant_builds,
)
from calibrank.sources.columns import as_texts
from calibrank.sources.source import Source, show_names

if TYPE_CHECKING:
    from calibrank.data.direction import Direction
    from calibrank.data.variants.keyed import KeyedTable


@dataclass(frozen=True)
class VariantRanking:
    table: KeyedTable
    positive: GeneSet | None
    negative: GeneSet | None
    id: KeyColumns
    """The columns that were read."""
    notes: tuple[str, ...]


def as_variant_ranking(
    table: Source,
    positive: Any,
    negative: Any,
    *,
    id: Sequence[str] | None,
    score: str | None,
    direction: Direction,
    min_stars: int,
) -> VariantRanking | None:
    """The table and its controls with their variants in one spelling. Without `id`, None unless both are of variants.

    Of ClinVar, the positives are the pathogenic variants and the negatives the benign ones.
    """
    builds = variant_builds(table, id) if id or _may_be_variants(table, positive, negative) else []
    if not builds:
        if id:
            raise InputError(
                f"id= (--id) names {show_names(id)}, which hold no variants. For genes, use gene= (--gene)."
            )
        return None
    # A ranking of genes does not pay for these.
    from calibrank.data.variants.controls import read_controls
    from calibrank.data.variants.keyed import KeyedTable
    from calibrank.data.variants.overlap import best_build
    from calibrank.data.variants.rows import Index
    from calibrank.data.variants.scan import scan

    sets = [
        None if given is None else read_controls(given, wanted, min_stars)
        for given, wanted in ((positive, 1), (negative, 0))
    ]
    keys = [key for controls in sets if controls for key in controls.genes]
    index = Index(_core.variant_keys([as_texts(keys, "the controls")]))
    if 2 * len(index) <= len(set(keys)):
        if id:
            raise InputError(f"The controls are not variants such as 1:100:A:G. They begin {show_names(keys[:3])}.")
        return None
    overlap, notes = best_build(scan(table, builds, index, {}, {}), index, np.ones(len(index), np.bool_))
    key = overlap.found.key
    return VariantRanking(
        KeyedTable(table, [key, *builds], score and table.find(score), direction), sets[0], sets[1], key, notes
    )


def _may_be_variants(table: Source, *controls: Any) -> bool:
    """Told from names alone, so that a ranking of genes pays nothing and no pipe is read twice."""
    items = [item for given in controls for item in (given[:3] if isinstance(given, list | tuple) else [given])]
    paths = [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]
    if any(".vcf" in path for path in paths):
        return True
    return _names_variants(tuple(table.names)) and not any(map(_is_stream, paths))


@lru_cache(maxsize=16)
def _names_variants(names: tuple[str, ...]) -> bool:
    return bool(usual_builds(names)) or any("variant" in name.casefold() for name in names)


def _is_stream(path: str) -> bool:
    return path == "-" or (os.path.exists(path) and not os.path.isfile(path))  # noqa: PTH110, PTH113

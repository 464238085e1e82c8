"""Variants as the ids of a ranking, and as its controls."""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank.base.errors import InputError
from calibrank.data.genes.sets import GeneSet, as_gene_set, combine
from calibrank.data.variants import clinvar
from calibrank.data.variants.coded import Coded
from calibrank.data.variants.keyed import KeyedTable
from calibrank.data.variants.keys import (
    KeyColumns,
    key_roles,
    key_texts,
    usual_builds,
    variant_builds,
    variant_columns,
    variant_keys,
)
from calibrank.data.variants.overlap import best_build
from calibrank.data.variants.rows import Index
from calibrank.data.variants.scan import scan
from calibrank.sources.columns import as_texts, texts_in
from calibrank.sources.open import open_source
from calibrank.sources.source import Source, show_names

if TYPE_CHECKING:
    from calibrank.data.direction import Direction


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
    sets = [
        None if given is None else _controls(given, wanted, min_stars)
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
    return VariantRanking(KeyedTable(table, [key, *builds], score and table.find(score), direction), *sets, key, notes)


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
    return path == "-" or (os.path.exists(path) and not _is_file(path))  # noqa: PTH110


def _controls(given: Any, wanted: int, min_stars: int) -> GeneSet:
    """Variants from a table of them or a list of such files, and else whatever names a gene set."""
    argument = "positive" if wanted else "negative"
    if isinstance(given, list | tuple) and given and all(map(_is_file, given)):
        return combine(_controls(item, wanted, min_stars) for item in given)
    table = None
    if _is_file(given) or isinstance(given, Source) or hasattr(type(given), "columns"):
        # What is no table may still be a list of ids, and its reader says if it is not.
        with suppress(*[InputError] * (_is_file(given) and ".vcf" not in Path(given).suffixes)):
            table = open_source(given)
    if table is None or not (usual_builds(table.names) or clinvar.label_column(table)):
        ids = as_gene_set(given, argument)
        return GeneSet({source: _respelt(names) for source, names in ids.sources.items()}, ids.name, inputs=ids.inputs)
    key, label = tuple(variant_columns(table, None) or ()), clinvar.label_column(table)
    review = clinvar.review_column(table) if label and min_stars else None
    roles = key_roles(key, tuple(filter(None, [label, review])))
    keys = table.reduce(roles, partial(_listed, key, label, review, wanted, min_stars), operator.iadd)
    if not keys:
        raise InputError(f"{argument} lists no {('benign', 'pathogenic')[wanted] + ' ' if label else ''}variants.")
    name = table.inputs[0].name if table.inputs else argument
    return GeneSet(keys, f"{name} ({('benign', 'pathogenic')[wanted]})" if label else name, inputs=table.inputs)


def _is_file(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) and os.path.isfile(given)  # noqa: PTH113 (Path.is_file raises on odd names)


def _respelt(ids: Sequence[str]) -> list[str]:
    """An id that names no variant stays as it is, and so is reported as absent."""
    keys = variant_keys([as_texts(list(ids), "the controls")]).to_list()
    return [key or given for key, given in zip(keys, ids, strict=True)]


def _listed(
    key: KeyColumns, label: str | None, review: str | None, wanted: int, min_stars: int, columns: Mapping[str, Any]
) -> list[str]:
    texts = key_texts(columns, key)
    kept = np.ones(len(texts[0]), np.bool_)
    if label:
        labels = Coded.of(texts_in(columns, label))
        kept &= labels.mapped(list(map(clinvar.classified, labels.names)), np.nan) == wanted
    if review:
        kept &= clinvar.has_stars(Coded.of(texts_in(columns, review)), min_stars)
    rows = np.flatnonzero(kept).astype(np.uint32)
    return list(variant_keys([column.take(rows) for column in texts]).distinct())

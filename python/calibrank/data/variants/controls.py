"""Variants as the controls of a ranking."""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from calibrank.base.errors import InputError
from calibrank.data.genes.sets import GeneSet, as_gene_set, combine
from calibrank.data.truth.tables import refuse_benign_items
from calibrank.data.variants import clinvar
from calibrank.data.variants.coded import Coded
from calibrank.data.variants.keys import (
    KeyColumns,
    key_roles,
    key_texts,
    usual_builds,
    variant_columns,
    variant_keys,
)
from calibrank.sources.columns import as_texts, texts_in
from calibrank.sources.open import open_source
from calibrank.sources.source import Source


def read_controls(given: Any, wanted: int, min_stars: int) -> GeneSet:
    """Variants from a table of them or a list of such files, and else whatever names a gene set."""
    argument = "positive" if wanted else "negative"
    if isinstance(given, list | tuple) and given and all(map(_is_file, given)):
        return combine(read_controls(item, wanted, min_stars) for item in given)
    table = None
    if _is_file(given) or isinstance(given, Source) or hasattr(type(given), "columns"):
        # What is no table may still be a list of ids, and its reader says if it is not.
        with suppress(*[InputError] * (_is_file(given) and ".vcf" not in Path(given).suffixes)):
            table = open_source(given)
    if table is None or not (usual_builds(table.names) or clinvar.label_column(table)):
        ids = as_gene_set(given, argument)
        return GeneSet({source: _respelt(names) for source, names in ids.sources.items()}, ids.name, inputs=ids.inputs)
    key, label = tuple(variant_columns(table, None) or ()), clinvar.label_column(table)
    if label is None:
        refuse_benign_items(table, key, "Keep only the rows that are meant, call it CLNSIG to have them chosen")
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

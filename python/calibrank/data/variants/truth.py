"""A table of labelled variants, such as ClinVar, held in memory."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank.base.errors import InputError
from calibrank.data.outcomes import check_labels, outcome_role, read_outcomes
from calibrank.data.variants import clinvar
from calibrank.data.variants.coded import Coded
from calibrank.data.variants.keys import KeyColumns, key_roles, key_texts
from calibrank.data.variants.rows import Columns, Index
from calibrank.sources.columns import numbers_in, texts_in
from calibrank.sources.source import show_names

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.sources.source import Role, Source


@dataclass(frozen=True)
class Truth:
    """The rows that name a variant."""

    index: Index
    variants: NDArray[np.uint32]
    labels: NDArray[np.float64]
    """1, 0, or NaN for neither."""
    has_stars: NDArray[np.bool_]
    columns: Columns
    is_clinical: bool
    n_without_key: int


def read_truth(
    table: Source, key: KeyColumns, label: str, event: Any, min_stars: int, others: Mapping[str, Role]
) -> Truth:
    """`others` are further columns to keep: "number" ones as floats, and the rest as labels."""
    review = clinvar.review_column(table) if min_stars else None
    kept: dict[str, Role] = {**others, **({review: "text"} if review else {}), label: outcome_role(event)}
    parts = table.reduce(key_roles(key) | kept, partial(_read_batch, key, kept), operator.iadd)
    keys, columns = np.concatenate([part.keys for part in parts]), Columns.joined([part.columns for part in parts])
    n_without_key = sum(part.n_without_key for part in parts)
    del parts
    if not len(keys):
        raise InputError(f"No row of the truth names a variant in {show_names(key)}. Name its columns with id= (--id).")

    words = columns.labels[label]
    clinical = clinvar.classes(words.names) if event is None else None
    labels = words.mapped(_outcomes(list(words.names), label, event) if clinical is None else clinical, np.nan)
    has_stars = np.ones(len(labels), np.bool_)
    if review:
        has_stars = clinvar.has_stars(columns.labels[review], min_stars)
    elif min_stars > 1:
        raise InputError(f"min_stars={min_stars} needs the review status, CLNREVSTAT, which the truth lacks.")
    index = Index(keys)
    return Truth(index, index.numbers, labels, has_stars, columns, clinical is not None, n_without_key)


@dataclass(frozen=True)
class _Batch:
    keys: NDArray[np.uint64]
    columns: Columns
    n_without_key: int


def _read_batch(key: KeyColumns, kept: Mapping[str, Role], columns: Mapping[str, Any]) -> list[_Batch]:
    keys = _core.variant_keys(key_texts(columns, key)).reshape(-1, 3)
    has_key = keys[:, 0] != 0
    rows = slice(None) if has_key.all() else has_key
    numbers = {name: numbers_in(columns, name).to_numpy()[rows] for name, role in kept.items() if role == "number"}
    coded = {name: Coded.of(texts_in(columns, name)) for name in kept if name not in numbers}
    labels = {name: Coded(column.codes[rows], column.names) for name, column in coded.items()}
    return [_Batch(keys[rows].ravel(), Columns(numbers, labels), len(keys) - int(np.count_nonzero(has_key)))]


def _outcomes(labels: list[str], name: str, event: Any) -> list[float]:
    """Each of a column's distinct labels as 1 or 0."""
    title = f"column {name!r} of the truth"
    if event is None and set(labels) <= {"0", "1"}:
        return list(map(float, labels))
    if event is None and len(labels) > 2:
        raise InputError(f"{title} must have two labels, or ClinVar's, but has {show_names(labels)}. Recode it.")
    check_labels(frozenset(labels), title, event)
    outcomes: list[float] = read_outcomes(labels, title, event)[0].to_numpy().tolist()
    return outcomes

"""The items of a truth, and the rows of a table that are those items."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calibrank._core import NO_ID, Texts, encode_groups
from calibrank.base.errors import InputError
from calibrank.data.genes.controls import Controls
from calibrank.data.genes.sets import GeneSet
from calibrank.data.sample import Labels, read_labels
from calibrank.sources.build import arrow_array
from calibrank.sources.columns import as_texts, column_kind, texts_in

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

    from calibrank.data.truth.labelled import Ids


def joined_texts(parts: Sequence[Texts]) -> Texts:
    """Several columns as one id, which is missing where any of them is."""
    if len(parts) == 1:
        return parts[0]
    import pyarrow.compute as pc

    columns = [spelt_out(Labels(*part.factorize())) for part in parts]
    return as_texts(pc.binary_join_element_wise(*columns, arrow_array(["\x1f"])[0]), "the ids")


def spelt_out(labels: Labels) -> pa.Array:
    """Each row's label as Arrow text."""
    return arrow_array(labels.names).take(arrow_array(labels.codes, labels.codes == NO_ID))


@dataclass(frozen=True)
class IdColumns:
    """The columns that name a table's items, and how they become one text."""

    names: Sequence[str]
    combine: Callable[[Sequence[Texts]], Texts] = joined_texts

    def read(self, columns: Mapping[str, Any]) -> Texts:
        return self.combine([texts_in(columns, name) for name in self.names])


def read_groups(columns: Mapping[str, Any], name: str | None) -> Labels | None:
    if name is None:
        return None
    if column_kind(columns[name]) == "other":
        return read_labels(columns[name], f"column {name!r}")
    codes, names = encode_groups(texts_in(columns, name))
    return Labels(codes, names.distinct())


def refuse_unnamed(codes: NDArray[np.uint32], where: str, rows: NDArray[np.uint32] | None = None) -> None:
    """Raise if a code is missing. `rows` says where in the table each came from."""
    if len(codes) and codes.max() == NO_ID:
        at = int(codes.argmax())
        raise InputError(
            f"{where} is missing in row {at if rows is None else rows[at]:,} (counting from 0). Fill it in, or leave "
            "such rows out."
        )


class Found(NamedTuple):
    rows: NDArray[np.uint32]
    """The rows that are items of the truth."""
    items: NDArray[np.intp]
    """Which item each of them is."""
    has_row: NDArray[np.bool_]
    """For each item, whether some row is that item."""


class Items:
    """Ids, each perhaps within a group. They are matched as control genes are, and can be pickled."""

    def __init__(self, controls: Controls, ids: NDArray[np.uint32], groups: Labels | None) -> None:
        self.controls, self._ids, self.groups = controls, ids, groups

    @classmethod
    def of_genes(cls, genes: GeneSet, aliases: Any) -> Items:
        controls = Controls([genes], aliases)
        return cls(controls, np.arange(len(controls.names), dtype=np.uint32), None)

    @classmethod
    def of_rows(
        cls, ids: Labels, groups: Labels | None, aliases: Any
    ) -> tuple[Items, NDArray[np.intp], NDArray[np.intp]]:
        """The distinct items among some rows, the first row of each, and the item of each row."""
        keys = ids.codes if groups is None else groups.codes.astype(np.int64) << 32 | ids.codes
        _, first, item_of_row = np.unique(keys, return_index=True, return_inverse=True)
        controls = Controls([GeneSet(ids.names, "the truth")], aliases)
        return cls(controls, ids.codes[first], groups and Labels(groups.codes[first], groups.names)), first, item_of_row

    def __len__(self) -> int:
        return len(self._ids)

    def describe(self, item: int) -> str:
        name = repr(self.controls.names[self._ids[item]].replace("\x1f", " "))
        return name if self.groups is None else f"{name} of {self.groups.names[self.groups.codes[item]]!r}"

    def groups_among(self, names: Sequence[str]) -> NDArray[np.int64]:
        """For each item, where its group is among `names`, or -1."""
        assert self.groups is not None
        places = {name: at for at, name in enumerate(names)}
        return np.array([places.get(name, -1) for name in self.groups.names], dtype=np.int64)[self.groups.codes]

    def find(self, ids: Ids, groups: Labels | None) -> Found:
        codes, distinct = ids
        wanted = self.controls.matcher.resolve(distinct, False)[self._ids]
        is_wanted = np.zeros(len(distinct) + 1, dtype=np.bool_)
        is_wanted[wanted[wanted >= 0]] = True
        rows = np.flatnonzero(is_wanted.take(codes, mode="clip")).astype(np.uint32)
        keys = codes[rows].astype(np.int64)
        if self.groups is not None and groups is not None:
            # -1 in either half leaves the key negative, and so unlike that of any row.
            wanted |= self.groups_among(groups.names) << 31
            keys |= groups.codes[rows].astype(np.int64) << 31
        order = np.argsort(wanted, kind="stable")
        items = order[np.searchsorted(wanted[order], keys).clip(max=len(order) - 1)]
        hits = wanted[items] == keys
        return Found(rows[hits], items[hits], np.isin(wanted, keys[hits]))

"""The items of a truth, and the rows of a table that are those items."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calibrank._core import NO_ID, Grouping, Texts, loose_forms
from calibrank.base import arrays
from calibrank.base.errors import InputError
from calibrank.data.genes.controls import Controls
from calibrank.data.genes.lists import ids_in
from calibrank.data.genes.sets import GeneSet
from calibrank.data.sample import Labels, read_labels
from calibrank.sources.build import arrow_array
from calibrank.sources.columns import as_texts, column_kind, texts_in

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

    from calibrank.data.truth.labelled import Ids

_MAY_LIST_SEVERAL = re.compile("[,;]|///").search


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
    codes, names = texts_in(columns, name).encode()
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
    def of_genes(cls, genes: GeneSet, aliases: Any, *, by_group: bool = False) -> Items:
        """With `by_group`, each source lists the items of the group that it is named after."""
        controls = Controls([genes], aliases)
        if not by_group:
            return cls(controls, np.arange(len(controls.names), dtype=np.uint32), None)
        sizes = {name: len(ids) for name, ids in genes.sources.items() if ids}
        groups = np.repeat(np.arange(len(sizes), dtype=np.uint32), list(sizes.values()))
        return cls(controls, controls.codes, Labels(groups, tuple(sizes)))

    @classmethod
    def of_cells(cls, cells: Labels, groups: Labels | None, aliases: Any) -> Items:
        """The items that some rows list. As in a gene set, a cell such as `A;B` lists two."""
        split = {cell: ids_in(cell) for cell in cells.names if _MAY_LIST_SEVERAL(cell)}
        if not split:
            return cls.of_rows(cells, groups, aliases)[0]
        sources = defaultdict[str, list[str]](list)
        for row, code in enumerate(cells.codes.tolist()):
            cell = cells.names[code]
            sources[groups.names[groups.codes[row]] if groups else ""] += split.get(cell, [cell])
        whole = {gene: (cell,) for cell, genes in split.items() for gene in genes}
        return cls.of_genes(GeneSet(sources, "the truth", other_ids=whole), aliases, by_group=groups is not None)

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
        """Each group is matched as if it were alone, so one may spell an id as another does not."""
        found = self._find_together(ids, groups)
        if groups is None:
            return found
        owners = None if self.groups is None else self.groups_among(groups.names)
        is_doubtful = np.full(len(groups.names), owners is None)
        if owners is not None:
            is_doubtful[owners[~found.has_row & (owners >= 0)]] = True
        if not is_doubtful.any() or not len(candidates := self._rival_spellings(ids.distinct)):
            return found
        could_match = np.zeros(len(ids.distinct) + 1, dtype=np.bool_)
        could_match[candidates] = True
        rows = np.flatnonzero(could_match.take(ids.codes, mode="clip") & (groups.codes != NO_ID))
        rows = rows[is_doubtful[groups.codes[rows]]]
        again = arrays.distinct(groups.codes[np.setdiff1d(rows, found.rows, assume_unique=True)])
        return self._find_alone(ids, groups, again, rows, found) if len(again) else found

    def _rival_spellings(self, distinct: Texts) -> NDArray[np.uint32]:
        """The ids that could be an item, or none if no two of them could be the same one."""
        matcher = self.controls.matcher
        candidates = matcher.candidates(distinct)
        names = distinct.take(candidates)
        all_win = np.isin(np.arange(len(names)), matcher.resolve(names, False)).all()
        are_apart = all_win and not self.controls.has_aliases and len(set(loose_forms(names))) == len(names)
        return candidates[:0] if are_apart else candidates

    def _find_alone(
        self, ids: Ids, groups: Labels, again: NDArray[np.uint32], rows: NDArray[np.intp], found: Found
    ) -> Found:
        """`found`, with the groups of `again` matched once more, each among those of `rows` that are its own."""
        kept = ~np.isin(groups.codes[found.rows], again)
        parts, has_row = [(found.rows[kept], found.items[kept])], found.has_row.copy()
        rows_of, items_of = Grouping(groups.codes[rows], len(groups.names)), None
        if self.groups is not None:
            items_of = Grouping(self.groups_among(groups.names).astype(np.uint32), len(groups.names))
        for group in again.tolist():
            own, items = rows[rows_of[group]], np.arange(len(self)) if items_of is None else items_of[group]
            codes = arrays.distinct(ids.codes[own])
            places = self.controls.matcher.resolve(ids.distinct.take(codes), False)[self._ids[items]]
            hits, item, is_met = _paired(ids.codes[own], np.where(places < 0, -1, codes[places].astype(np.int64)))
            parts.append((own[hits].astype(np.uint32), items[item].astype(np.intp)))
            has_row[items[is_met]] = True
        all_rows, all_items = (np.concatenate(part) for part in zip(*parts, strict=True))
        order = np.argsort(all_rows)
        return Found(all_rows[order], all_items[order], has_row)

    def _find_together(self, ids: Ids, groups: Labels | None) -> Found:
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
        hits, items, has_row = _paired(keys, wanted)
        return Found(rows[hits], items, has_row)


def _paired(
    keys: NDArray[Any], wanted: NDArray[np.int64]
) -> tuple[NDArray[np.bool_], NDArray[np.intp], NDArray[np.bool_]]:
    """Which keys are wanted, where each of those is among `wanted`, and which of `wanted` are met."""
    order = np.argsort(wanted, kind="stable")
    places = order[np.searchsorted(wanted[order], keys).clip(max=len(order) - 1)]
    hits = wanted[places] == keys
    return hits, places[hits], np.isin(wanted, keys[hits])

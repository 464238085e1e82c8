"""The results of several tools, each in a table of its own, lined up item by item."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import NO_ID, Numbers, Texts, loose_forms
from calibrank.base.errors import InputError
from calibrank.data.sample import Labels
from calibrank.data.truth.items import spelt_out
from calibrank.data.truth.join import Join
from calibrank.data.truth.labeller import Labeller
from calibrank.sources.frames import ColumnMapping

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.data.truth.labelled import Labelled


def line_up(joins: Mapping[str, Join], titles: Mapping[str, Mapping[str, str]]) -> Join:
    """One join with a row for each item that any tool has. `titles` names each tool's columns of scores."""
    first = next(iter(joins.values()))
    if any(join.ids is None for join in joins.values()):
        raise InputError("To line up the rows of several tables, name the column of their items with id= (--id).")
    parts = [replace(join, labeller=replace(join.labeller, ids=join.ids)).collect() for join in joins.values()]
    spans = [slice(*ends) for ends in pairwise(accumulate((len(part.is_true) for part in parts), initial=0))]
    groups = _concatenated([part.groups or Labels(np.zeros(len(part.is_true), np.uint32), ("",)) for part in parts])
    ids = _concatenated([Labels(part.ids.codes, part.ids.distinct.distinct()) for part in parts if part.ids])
    # A row without an id is like no other.
    keys = np.where(ids.codes == NO_ID, ~np.arange(len(ids.codes)), _item_keys(ids, groups, spans))
    _, rows, item_of_row = np.unique(keys, return_index=True, return_inverse=True)

    def agreed(values: NDArray[Any], what: str) -> NDArray[Any]:
        if len(odd := np.flatnonzero(values != values[rows][item_of_row])):
            raise InputError(f"The tables disagree on the {what} of {ids.names[ids.codes[odd[0]]]!r}. Make them agree.")
        return values[rows]

    is_true, group = agreed(np.concatenate([part.is_true for part in parts]), "label"), groups.codes[rows]
    # True items that no tool has become rows without any score.
    absent = _listed(parts, groups.names) - np.bincount(group[is_true], minlength=len(groups.names))
    absent_groups = np.repeat(np.arange(len(absent), dtype=np.uint32), absent.clip(min=0))
    n_absent, directions = len(absent_groups), {}
    columns: dict[str, Any] = {}
    for (tool, join), part, span in zip(joins.items(), parts, spans, strict=True):
        for name, scores in part.scores.items():
            columns[titles[tool][name]] = values = np.full(len(rows) + n_absent, np.nan)
            values[item_of_row[span]] = scores.to_numpy()
            directions[titles[tool][name]] = join.labeller.directions[name]
    # No score has a name this long.
    label, by, cluster, weight = ("_" * max(map(len, columns)) + name for name in ("label", "by", "cluster", "weight"))
    columns[label] = np.append(is_true, np.ones(n_absent, np.bool_))
    labeller = Labeller(directions, label)
    if first.labeller.by is not None:
        columns[by] = spelt_out(Labels(np.append(group, absent_groups), groups.names))
        labeller = replace(labeller, by=by)
    if first.labeller.cluster is not None:
        codes = agreed(_concatenated([part.clusters for part in parts if part.clusters]).codes, "cluster").astype(
            np.int64
        )
        of_group = ~np.arange(len(groups.names))
        of_group[group] = codes
        columns[cluster] = np.append(codes, of_group[absent_groups] if labeller.by else ~np.arange(n_absent))
        labeller = replace(labeller, cluster=cluster)
    if first.labeller.weight is not None:
        weights = agreed(np.concatenate([_floats(part.weights) for part in parts]), "weight")
        columns[weight] = np.append(weights, np.full(n_absent, weights.mean()))
        labeller = replace(labeller, weight=weight)

    tools_of_item = Counter(np.bincount(item_of_row).tolist())
    counts = {"rows": len(rows), "rows_in_every_table": tools_of_item[len(parts)], "truth_not_in_scores": n_absent}
    if not counts["rows_in_every_table"] and len(rows) == len(item_of_row):
        raise InputError("The tables have no item in common. Check that id= (--id) names ids of the same kind in each.")
    notes = tuple(f"{tool}: {note}" for tool, join in joins.items() for note in join.notes)
    return replace(first, source=ColumnMapping(columns), labeller=labeller, counts=counts, notes=notes)


def _item_keys(ids: Labels, groups: Labels, spans: Sequence[slice]) -> NDArray[np.int64]:
    """Tools may differ in letter case or an id's version, unless one of them tells two items apart by it."""
    in_group = groups.codes.astype(np.int64) << 32
    forms, distinct = Texts.from_objects(loose_forms(Texts.from_objects([*ids.names], "the ids")), "the ids").encode()
    if len(distinct) == len(ids.names):
        return in_group | ids.codes
    loose = in_group | np.append(forms + np.uint32(len(ids.names)), np.uint32(NO_ID)).take(ids.codes, mode="clip")
    tallies = (np.unique(loose[span], return_counts=True) for span in spans)
    shared = np.concatenate([keys[counts > 1] for keys, counts in tallies])
    return np.where(np.isin(loose, shared), in_group | ids.codes, loose)


def _floats(weights: Numbers | None) -> NDArray[np.float64]:
    assert weights is not None
    return weights.to_numpy()


def _concatenated(parts: Sequence[Labels]) -> Labels:
    codes, names = Texts.from_objects(list(chain.from_iterable(part.names for part in parts)), "the ids").factorize()
    if not names:
        return Labels(np.zeros(sum(len(part.codes) for part in parts), np.uint32), ("",))
    ends = pairwise(accumulate((len(part.names) for part in parts), initial=0))
    recoded = [
        np.append(codes[start:end], np.uint32(NO_ID)).take(part.codes, mode="clip")
        for part, (start, end) in zip(parts, ends, strict=True)
    ]
    return Labels(np.concatenate(recoded), names)


def _listed(parts: Sequence[Labelled], names: Sequence[str]) -> NDArray[np.int64]:
    """For each group, the most true items that any tool's truth gave it."""
    places, most = {name: at for at, name in enumerate(names)}, np.zeros(len(names), dtype=np.int64)
    for part in parts:
        own = [places[name] for name in part.groups.names] if part.groups else [0]
        most[own] = np.maximum(most[own], part.n_positive())
    return most

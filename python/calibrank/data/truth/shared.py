"""The rows that a table of scores shares with a table of labels."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.base.errors import InputError
from calibrank.data.outcomes import check_labels, outcome_role
from calibrank.data.sample import Labels
from calibrank.data.truth.items import IdColumns, Items, read_groups, spelt_out
from calibrank.data.truth.labelled import UNLABELLED, Ids, Matched, read_label_codes, rows_where
from calibrank.data.truth.tables import items_of, no_match, truth_column
from calibrank.data.variants.cells import best_scores, score_roles
from calibrank.sources.build import arrow_array, arrow_table
from calibrank.sources.columns import numbers_in, texts_in
from calibrank.sources.open import open_source
from calibrank.sources.source import Role, Source

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

    from calibrank.data.direction import Direction
    from calibrank.data.truth.options import TruthOptions


def _take(columns: Mapping[str, Any], roles: Mapping[str, Role], rows: NDArray[np.uint32]) -> dict[str, pa.Array]:
    return {
        name: spelt_out(Labels(*texts_in(columns, name).take(rows).factorize()))
        if role == "text"
        else arrow_array(numbers_in(columns, name).take(rows).to_numpy())
        for name, role in roles.items()
    }


@dataclass
class _Shared:
    """The rows of some batches that are items of the truth."""

    n_rows: int
    tables: list[pa.Table]
    items: list[NDArray[np.intp]]
    has_row: NDArray[np.bool_]

    def merge(self, other: _Shared) -> _Shared:
        return _Shared(
            self.n_rows + other.n_rows,
            self.tables + other.tables,
            self.items + other.items,
            self.has_row | other.has_row,
        )


def _shared_rows(
    items: Items,
    ids: IdColumns,
    by: str | None,
    directions: Mapping[str, Direction],
    kept: Mapping[str, Role],
    columns: Mapping[str, Any],
) -> _Shared:
    encoded = Ids(*ids.read(columns).encode())
    found = items.find(encoded, read_groups(columns, by))
    scores = {name: best_scores(columns[name], name, way, found.rows).to_numpy() for name, way in directions.items()}
    return _Shared(
        len(encoded.codes), [arrow_table(scores | _take(columns, kept, found.rows))], [found.items], found.has_row
    )


def match_labels(
    table: Source,
    truth: Source,
    ids: tuple[IdColumns, IdColumns],
    directions: Mapping[str, Direction],
    options: TruthOptions,
    others: Mapping[str, str],
) -> Matched:
    """The rows of `table` that `truth` has a label for, in one pass that keeps no other."""
    import pyarrow as pa

    assert options.label is not None
    label, by = truth_column(truth, options.label), others.get("by")
    joined_by = (table.find(by), truth.find(by)) if by and table.lookup(by) and truth.lookup(by) else (None, None)
    ours: dict[str, Role] = {}
    theirs: dict[str, Role] = {}
    chosen: dict[str, str | list[str]] = {"label": label, "id": list(ids[0].names)}
    for part, name in others.items():
        source, roles = (truth, theirs) if truth.lookup(name) and not table.lookup(name) else (table, ours)
        chosen[part] = source.find(name)
        roles[source.find(name)] = "number" if part == "weight" else "text"

    keys: dict[str, Role] = dict.fromkeys(filter(None, [*ids[1].names, joined_by[1]]), "text")
    columns = truth.collect({**keys, **theirs, label: outcome_role(options.event)})
    codes, seen = read_label_codes(columns[label], label, options.event)
    check_labels(seen, f"column {label!r}", options.event)
    rows = rows_where(codes != UNLABELLED)
    items, first, item_of_row = items_of(columns, ids[1], joined_by[1], rows, options.aliases)
    if len(conflicts := np.flatnonzero(codes[rows] != codes[rows[first]][item_of_row])):
        raise InputError(f"The truth calls {items.describe(item_of_row[conflicts[0]])} both true and false. Keep one.")

    job = partial(_shared_rows, items, ids[0], joined_by[0], directions, ours)
    shared = table.reduce(
        {**dict.fromkeys(ids[0].names, "text"), **ours, **score_roles(table, list(directions))}, job, _Shared.merge
    )
    found, matched = np.concatenate(shared.items), pa.concat_tables(shared.tables)
    if not len(found):
        raise no_match(table, ids[0], joined_by[0], items)
    # No column of the user's has a name this long.
    label_name, item_name = ("_" * max(map(len, [*directions, *ours, *theirs])) + name for name in ("label", "item"))
    added = {label_name: codes[rows[first[found]]], item_name: found, **_take(columns, theirs, rows[first[found]])}
    counts = {
        "rows": shared.n_rows,
        "rows_not_in_truth": shared.n_rows - len(found),
        "truth_without_a_label": len(codes) - len(rows),
        "truth_not_in_scores": int(np.count_nonzero(~shared.has_row)),
    }
    joined = open_source(arrow_table({name: matched[name] for name in matched.column_names} | added))
    return Matched(joined, label_name, chosen, counts, item=item_name, has_repeats=True)

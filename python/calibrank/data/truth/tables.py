"""A truth that is a second table: of the true items, or of labels."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.base.arguments import as_names
from calibrank.base.errors import InputError
from calibrank.data.choice import names_of_kind
from calibrank.data.genes.sets import GeneSet
from calibrank.data.outcomes import check_labels, outcome_role
from calibrank.data.sample import Labels
from calibrank.data.truth.items import IdColumns, Items, read_groups, refuse_unnamed, spelt_out
from calibrank.data.truth.labelled import UNLABELLED, Ids, Matched, read_label_codes, rows_where, take_labels
from calibrank.data.variants import clinvar
from calibrank.data.variants.cells import best_scores, score_roles
from calibrank.data.variants.keys import variant_builds, variant_columns, variant_keys
from calibrank.sources.build import arrow_array, arrow_table
from calibrank.sources.columns import library_of, numbers_in, texts_in
from calibrank.sources.open import open_source
from calibrank.sources.source import Role, Source, show_names

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

    from calibrank.data.direction import Direction
    from calibrank.data.truth.options import TruthOptions

_SET_SUFFIXES = {".gmt", ".gmx", ".grp"}
_ROWS_SAMPLED = 100_000


class NoMatchError(InputError):
    """The truth and the scores have no item in common."""


def open_truth_table(truth: Any, options: TruthOptions, by: str | None) -> Source | None:
    """`truth` as a table, or None if it is a gene set. A file or a dict is a table if it has a column to join on."""
    if isinstance(truth, Source) or (options.label is not None and not isinstance(truth, GeneSet)):
        return open_source(truth)
    is_file = isinstance(truth, str | os.PathLike) and Path(truth).exists()
    if (is_file and _SET_SUFFIXES.isdisjoint(Path(truth).suffixes)) or isinstance(truth, Mapping):
        # If it cannot be opened, the reader of gene sets either can or says why not.
        with suppress(InputError):
            table = open_source(truth)
            has_column = any(name is not None and table.lookup(name) for name in [by, *as_names(options.id, "id")])
            if has_column or clinvar.label_column(table) or variant_builds(table, None):
                return table
    elif library_of(truth) or type(truth).__name__ == "DuckDBPyRelation":
        # A Series or an array lists genes.
        with suppress(InputError):
            return open_source(truth)
    return None


def own_ids(table: Source, given: list[str]) -> IdColumns:
    """These columns as ids. Those of variants, which need no naming, are spelt one way."""
    variants = variant_columns(table, given or None)
    return IdColumns(variants, variant_keys) if variants else IdColumns([table.find(name) for name in given])


def id_columns(table: Source, truth: Source, given: list[str], taken: list[str | None]) -> tuple[IdColumns, IdColumns]:
    """The columns of each table on which they are joined."""
    named = [given if all(map(source.lookup, given)) else None for source in (table, truth)]
    if (not given or any(named)) and variant_builds(table, named[0]) and variant_builds(truth, named[1]):
        return own_ids(table, named[0] or []), own_ids(truth, named[1] or [])
    others = [found for name in taken if name is not None and (found := truth.lookup(name))]
    texts = names_of_kind(truth, "text", others)
    names = given or [name for name in texts if table.lookup(name)]
    if not given and len(names) != 1:
        raise InputError(
            "Cannot tell on which column to join the scores and the truth. Name it with id= (--id). The truth's "
            f"columns are {show_names(truth.names)}."
        )
    has_one_choice = len(names) == len(texts) == 1 and truth.lookup(names[0]) is None
    theirs = texts if has_one_choice else [_truth_column(truth, name) for name in names]
    return IdColumns([table.find(name) for name in names]), IdColumns(theirs)


def _truth_column(truth: Source, name: str) -> str:
    if truth.lookup(name) is None:
        raise InputError(f"The truth has no column {name!r}. Its columns are {show_names(truth.names)}.")
    return truth.find(name)


def refuse_unjoined_groups(table: Source, by: str, truth: Source, taken: list[str]) -> None:
    """Raise if the truth names the groups under another heading: each one's item would count as true in all."""
    names = set(texts_in(table.head({by: "text"}, _ROWS_SAMPLED), by).distinct())
    candidates: dict[str, Role] = dict.fromkeys(names_of_kind(truth, "text", taken), "text")
    columns = truth.head(candidates, _ROWS_SAMPLED) if candidates else {}
    for name in candidates:
        theirs = texts_in(columns, name).distinct()
        if 2 * len(names.intersection(theirs)) > min(len(names), len(theirs)):
            raise InputError(
                f"The truth has no column {by!r}, but its column {name!r} names the same groups. Give the two one "
                "name, and pass that as by= (--by)."
            )


def listed_items(truth: Source, ids: IdColumns, by: str | None, aliases: Any) -> Items:
    """Every row of `truth` as a true item."""
    columns = truth.collect(dict.fromkeys([*ids.names, *filter(None, [by])], "text"))
    return _items(columns, ids, by, None, aliases)[0]


def _items(
    columns: Mapping[str, Any], ids: IdColumns, by: str | None, rows: NDArray[np.uint32] | None, aliases: Any
) -> tuple[Items, NDArray[np.intp], NDArray[np.intp]]:
    names, groups = Labels(*ids.read(columns).factorize()), read_groups(columns, by)
    if rows is not None:
        names, groups = take_labels(names, rows), groups and take_labels(groups, rows)
    if not len(names.codes):
        raise InputError("The truth has no rows to go by. Give at least one true item.")
    refuse_unnamed(names.codes, "The truth's id", rows)
    if groups is not None:
        refuse_unnamed(groups.codes, f"The truth's column {by!r}", rows)
    return Items.of_rows(names, groups, aliases)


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
    label, by = _truth_column(truth, options.label), others.get("by")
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
    items, first, item_of_row = _items(columns, ids[1], joined_by[1], rows, options.aliases)
    if len(conflicts := np.flatnonzero(codes[rows] != codes[rows[first]][item_of_row])):
        raise InputError(f"The truth calls {items.describe(item_of_row[conflicts[0]])} both true and false. Keep one.")

    job = partial(_shared_rows, items, ids[0], joined_by[0], directions, ours)
    shared = table.reduce(
        {**dict.fromkeys(ids[0].names, "text"), **ours, **score_roles(table, list(directions))}, job, _Shared.merge
    )
    found, matched = np.concatenate(shared.items), pa.concat_tables(shared.tables)
    if not len(found):
        raise no_match(table, ids[0], items)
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
    return Matched(joined, label_name, chosen, counts, item=item_name)


def no_match(table: Source, ids: IdColumns, items: Items) -> NoMatchError:
    first = ids.read(table.head(dict.fromkeys(ids.names, "text"), 3)).distinct()
    ours = show_names([name.replace("\x1f", " ") for name in first]) or "nothing"
    theirs = ", ".join(items.describe(item) for item in range(min(len(items), 3)))
    return NoMatchError(
        f"Nothing in the truth matches the scores. The truth begins {theirs}, and {show_names(ids.names)} begins "
        f"{ours}. Check id= (--id) and by= (--by); for symbols against ids, give aliases= (--aliases)."
    )

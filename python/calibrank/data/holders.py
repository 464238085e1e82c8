"""Which columns of a table hold the controls."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.sources.columns import texts_in
from calibrank.sources.source import Role, Source, UndecodedColumnError

if TYPE_CHECKING:
    from calibrank.data.genes.controls import Controls

Matches = dict[str, dict[str, str]]
"""For each column, the id that it has for each control that it holds."""

GLANCE_ROWS = 2_000
FIRST_ROWS = 100_000
"""More than a table of genes has."""
SAVED_INDEX = ("__index_level_", "__null_dask_index__", "Unnamed: ")
_CELLS_AT_ONCE = 4_000_000
_COLUMNS_SEEN = 20


def _matches_in(controls: Controls, columns: Mapping[str, Any]) -> Matches:
    found = {}
    for name in columns:
        ids = texts_in(columns, name)
        ids = ids.take(controls.matcher.candidates(ids))
        rows = controls.matcher.resolve(ids, False)
        (held,) = np.nonzero(rows >= 0)
        matched = ids.take(rows[held].astype(np.uint32)).to_list()
        found[name] = {controls.names[at]: gene or "" for at, gene in zip(held.tolist(), matched, strict=True)}
    return found


def _joined(first: Matches, second: Matches) -> Matches:
    return {name: second[name] | first[name] for name in first}


def matches_by_column(source: Source, names: Sequence[str], controls: Controls, rows: int | None = None) -> Matches:
    """In all rows, or in the first `rows`."""
    if not names:
        return {}
    roles: dict[str, Role] = dict.fromkeys(names, "text")
    at_once = _CELLS_AT_ONCE // len(names)
    try:
        if rows is not None:
            return _matches_in(controls, source.head(roles, min(rows, at_once)))
        return source.in_batches_under(at_once).reduce(roles, partial(_matches_in, controls), _joined)
    except UndecodedColumnError as error:
        # Only the column that is chosen need be readable.
        others = [name for name in names if name != error.column]
        return {error.column: {}} | matches_by_column(source, others, controls, rows)


def columns_that_hold(
    source: Source, controls: Controls, usual: list[str], texts: list[str], numbers: list[str]
) -> list[str]:
    """The first of `usual` that holds any control, else the others that hold about as many as any does."""
    others = [name for name in (*texts, *numbers) if source.is_unique(name)]
    if usual and matches_by_column(source, usual[:1], controls, GLANCE_ROWS)[usual[0]]:
        return usual[:1]
    # A usual name is not worth another pass over a long table, unless something speaks for a rival.
    if usual and not any(matches_by_column(source, [*usual[1:], *others], controls, FIRST_ROWS).values()):
        return usual[:1]
    in_usual = matches_by_column(source, usual, controls)
    if holders := [name for name in usual if in_usual[name]]:
        return holders[:1]
    counts = {name: len(found) for name, found in matches_by_column(source, others, controls).items()}
    # Any column of integers holds a few Entrez ids by chance, so text comes first.
    for group in (texts, numbers):
        if most := max((counts.get(name, 0) for name in group), default=0):
            holders = [name for name in group if 2 * counts.get(name, 0) >= most]
            # A table may give each gene's symbol and its accession, and either will do.
            named = sorted(filter(_is_named_for_ids, holders), key=lambda name: (-counts[name], name))
            return named[:1] or holders
    return []


def _is_named_for_ids(name: str) -> bool:
    from calibrank.sources.files.cells import is_id_heading

    return is_id_heading(name, strictly=True)


def integer_ids(source: Source, taken: Collection[str], *, any_name: bool) -> Iterator[str]:
    """Columns that may hold Entrez ids. Unless `any_name` will do, they have a heading of ids or none."""
    for name in source.names[:_COLUMNS_SEEN]:
        if name in taken or name.casefold().endswith("score") or source.kind(name) == "text":
            continue
        is_named, is_unnamed = _is_named_for_ids(name), name in ("column_1", "index") or name.startswith(SAVED_INDEX)
        if (is_named or is_unnamed or any_name) and source.is_unique(name):
            ids = set(texts_in(source.head({name: "text"}, 100), name).distinct())
            counts_rows = ids in ({str(first + row) for row in range(len(ids))} for first in (0, 1))
            if all(map(str.isdigit, ids)) and (is_named or not counts_rows):
                yield name

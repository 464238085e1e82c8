"""What a caller may give as the table of scores: one table, its parts, a folder of patients, or several tools."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from calibrank._core import loose_forms
from calibrank.base.errors import InputError
from calibrank.data.truth.items import IdColumns
from calibrank.data.variants.keys import usual_builds
from calibrank.sources.columns import is_table
from calibrank.sources.open import open_source
from calibrank.sources.source import Source, reading_file
from calibrank.sources.stacked import FilePerGroup, Stacked

if TYPE_CHECKING:
    from calibrank.sources.source import Role

_ROWS_COMPARED = 100_000


def open_tools(
    given: Any, scores: Sequence[str], ids: Sequence[str], by: str | None = None, **selection: str | None
) -> dict[str, Source]:
    """The table of each tool, by its name. There is one, named "", unless tables hold scores of the same items.

    `selection` is the `sheet` or `table` of each file.
    """

    def opened(item: Any) -> Source:
        return (
            _open_path(item, by, [*scores, *ids], selection)
            if isinstance(item, str | os.PathLike)
            else open_source(item)
        )

    if isinstance(given, Mapping) and given and all(map(_is_table, given.values())):
        return {str(name): opened(item) for name, item in given.items()}
    if not isinstance(given, list | tuple) or not given:
        return {"": opened(given)}
    tables = list(map(opened, given))
    if len(tables) == 1:
        return {"": tables[0]}
    from calibrank.sources.files.cases import name_of

    paths = [item if isinstance(item, str | os.PathLike) else f"table {at}" for at, item in enumerate(given, 1)]
    names = [name_of(Path(path)) for path in paths]
    has_same_scores = all(table.lookup(name) for table in tables for name in scores)
    if has_same_scores and not any(isinstance(table, FilePerGroup) for table in tables):
        if by is not None and _lacks(tables[0], by) and len(set(names)) == len(names):
            return {"": FilePerGroup(tables, names, by)}
        if not _share_items(tables[:2], scores, ids, by):
            return {"": Stacked(tables)}
    if len(set(names)) < len(names):
        whole = [Path(path).resolve() for path in paths]
        names = [os.path.relpath(path, os.path.commonpath(whole)) for path in whole]
    if len(set(names)) < len(names):
        raise InputError("A table is given twice. Give each once.")
    return dict(zip(names, tables, strict=True))


def _is_table(value: Any) -> bool:
    return is_table(value) or isinstance(value, Mapping | str | os.PathLike)


def _lacks(table: Source, by: str) -> bool:
    """Whether only the names of files can give the groups. ClinVar can give the genes of variants."""
    return table.lookup(by) is None and not (by.casefold() == "gene" and usual_builds(table.names))


def _open_path(
    path: str | os.PathLike[str], by: str | None, wanted: Sequence[str], selection: Mapping[str, str | None]
) -> Source:
    from calibrank.sources.files import open_file
    from calibrank.sources.files.cases import open_cases

    with reading_file(os.fspath(path)):
        cases = open_cases(Path(path), by, wanted) if Path(path).is_dir() else None
    if isinstance(cases, FilePerGroup) and not _lacks(cases.parts[0], cases.by):
        return Stacked(cases.parts)
    return cases or open_file(path, **selection)


def _share_items(tables: Sequence[Source], scores: Sequence[str], ids: Sequence[str], by: str | None) -> bool:
    """Parts of one table have different items. Without ids, every column other than the scores names an item."""
    names = (
        [*filter(None, [by]), *ids]
        if ids
        else [name for name in tables[0].names if name not in map(tables[0].find, scores)]
    )
    names = [name for name in names if all(table.lookup(name) for table in tables)]
    if not names:
        return False
    items = []
    for table in tables:
        columns = IdColumns([table.find(name) for name in names])
        roles: dict[str, Role] = dict.fromkeys(columns.names, "text")
        items.append(columns.read(table.head(roles, _ROWS_COMPARED)))
    # An id of several columns ends with the last, and only an ending can be a version.
    first, second = (set(loose_forms(each.encode()[1])) for each in items)
    n_shared, n_fewer = len(first & second), min(len(first), len(second))
    if ids:
        # Tools that each list their best few have little in common, and a cut between parts may go through one item.
        return n_shared > min(1 + n_fewer / 100, n_fewer / 2)
    # A few values that each stand for many rows, such as labels, name no items.
    return 2 * n_shared > n_fewer and 10 * len(first) > len(items[0])

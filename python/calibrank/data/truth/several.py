"""What a caller may give as the table of scores: one table, its parts, a folder of patients, or several tools."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from calibrank.base.errors import InputError
from calibrank.data.truth.items import IdColumns
from calibrank.sources.columns import is_table
from calibrank.sources.open import open_source
from calibrank.sources.source import Source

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
        if not isinstance(item, str | os.PathLike):
            return open_source(item)
        from calibrank.sources.files import open_file

        return (_open_folder(Path(item), by, [*scores, *ids]) if Path(item).is_dir() else None) or open_file(
            item, **selection
        )

    if isinstance(given, Mapping) and given and all(map(_is_table, given.values())):
        return {str(name): opened(item) for name, item in given.items()}
    if not isinstance(given, list | tuple) or not given:
        return {"": opened(given)}
    tables = list(map(opened, given))
    if len(tables) == 1:
        return {"": tables[0]}
    from calibrank.sources.files.cases import name_of
    from calibrank.sources.stacked import FilePerGroup, Stacked

    paths = [item if isinstance(item, str | os.PathLike) else f"table {at}" for at, item in enumerate(given, 1)]
    names = [name_of(Path(path)) for path in paths]
    has_same_scores = all(table.lookup(name) for table in tables for name in scores)
    if has_same_scores and not any(isinstance(table, FilePerGroup) for table in tables):
        # ClinVar can supply the genes of variants; any other group that is not a column is a file.
        if (
            by is not None
            and tables[0].lookup(by) is None
            and len(set(names)) == len(names)
            and by.casefold() != "gene"
        ):
            return {"": FilePerGroup(tables, names, by)}
        if not _share_items(tables[:2], scores, ids, by):
            return {"": Stacked(tables)}
    if len(set(names)) < len(names):
        names = [
            os.path.relpath(Path(path).resolve(), os.path.commonpath([Path(each).resolve() for each in paths]))
            for path in paths
        ]
    if len(set(names)) < len(names):
        raise InputError("A table is given twice. Give each once.")
    return dict(zip(names, tables, strict=True))


def _is_table(value: Any) -> bool:
    return is_table(value) or isinstance(value, Mapping | str | os.PathLike)


def _open_folder(folder: Path, by: str | None, wanted: Sequence[str]) -> Source | None:
    from calibrank.sources.files.cases import open_cases
    from calibrank.sources.source import reading_file

    with reading_file(os.fspath(folder)):
        return open_cases(folder, by, wanted)


def _share_items(tables: Sequence[Source], scores: Sequence[str], ids: Sequence[str], by: str | None) -> bool:
    """Parts of one table have different items. Without ids, every column other than the scores names an item."""
    names = (
        [*ids, *filter(None, [by])]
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
    first, second = (set(ids.distinct()) for ids in items)
    # A few values that each stand for many rows, such as labels, name no items.
    return 2 * len(first & second) > min(len(first), len(second)) and (bool(ids) or 10 * len(first) > len(items[0]))

"""A folder with a file for each patient, as PhEval and Exomiser write them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.base.wording import listing
from calibrank.sources.build import arrow_array
from calibrank.sources.columns import as_numbers
from calibrank.sources.files import open_file
from calibrank.sources.stacked import FilePerGroup

if TYPE_CHECKING:
    import pyarrow as pa

    from calibrank.sources.source import Role, Source

DEFAULT_COLUMN = "case"
_LONGEST_HEADING = 1 << 16
_PACKED = r"(?:\.(?:b?gz|bz2|zst))?$"
_TABLE = re.compile(rf"\.(?:tsv|csv|txt|tab|rnk|parquet|feather|arrow|xlsx?){_PACKED}", re.IGNORECASE)
_KINDS = ("gene", "variant", "disease")
_PHEVAL = [re.compile(rf"-(?:pheval_)?{kind}_result\.(?:parquet|tsv){_PACKED}") for kind in _KINDS]
_EXOMISER = [re.compile(rf"(?:[-_]exomiser)?\.{kind}s\.tsv{_PACKED}") for kind in _KINDS[:2]]
# Before 13.1, Exomiser wrote a file for each mode of inheritance, and no column MOI.
_INHERITANCE = re.compile(r"(?:[-_]exomiser)?_(?:AD|AR|XD|XR|MT)$")


class _PhEvalResults(FilePerGroup):
    """PhEval adds a true item that the tool did not list with rank 0 and score 0. It has no score."""

    def _table(self, at: int, roles: Mapping[str, Role]) -> pa.Table:
        table = super()._table(at, {**roles, "rank": "number"})
        if (is_added := as_numbers(table["rank"], "rank").to_numpy() == 0).any():
            for name in ("rank", "score"):
                if name in table.column_names:
                    values = np.where(is_added, np.nan, as_numbers(table[name], name).to_numpy())
                    table = table.set_column(table.column_names.index(name), name, arrow_array(values))
        return table.select(list(roles))


def open_cases(folder: Path, by: str | None, wanted: Sequence[str]) -> Source | None:
    """The files of a folder as one table, with a column `by` of their names. None if it is not such a folder.

    Where a folder has files of genes and of variants, the first kind that has most of the `wanted` columns is read.
    """
    inner = [path for kind in _KINDS if (path := folder / f"pheval_{kind}_results").is_dir()]
    entries = sorted(path for each in inner or [folder] for path in each.iterdir() if not path.name.startswith("."))
    kinds = {ending: files for ending in (*_PHEVAL, *_EXOMISER) if (files := _named(entries, ending))}
    if not kinds:
        files = _named(entries, _TABLE)
        kinds = {_TABLE: files} if by is not None and files else {}
    firsts = {
        ending: first for ending, files in kinds.items() if (first := next(filter(None, map(_open, files)), None))
    }
    if not firsts or (by is not None and _TABLE in firsts and firsts[_TABLE].lookup(by)):
        return None
    ending = max(firsts, key=lambda ending: sum(firsts[ending].lookup(name) is not None for name in wanted))
    first = firsts[ending]
    names = {file: ending.sub("", file.name) for file in kinds[ending]}
    if ending in _EXOMISER and first.lookup("MOI") is None:
        names = {file: _INHERITANCE.sub("", name) for file, name in names.items()}
    elif len(set(names.values())) < len(names):
        raise InputError(f"Two files in {folder} are named after the same group. Keep one.")
    files, root = sorted(names, key=names.__getitem__), folder.resolve().name
    parts = {file: part for file in show_progress(files, len(files), "Opening") if (part := _open(file))}
    records = [record for part in parts.values() for record in part.inputs]
    for record in records:
        record.name = f"{root}/{record.name}"
    if empty := [file.name for file in files if file not in parts]:
        records[0].note(f"beside it, {listing(empty)} had no rows")
    column = by or DEFAULT_COLUMN
    if first.lookup(column):
        raise InputError(
            f"Each file in {folder} is a group, but they have a column {column!r}. Give --by another name."
        )
    is_pheval = ending in _PHEVAL and {"rank", "true_positive"} <= set(first.names)
    return (_PhEvalResults if is_pheval else FilePerGroup)([*parts.values()], [names[file] for file in parts], column)


def _open(file: Path) -> Source | None:
    """None for a file of at most a heading, which is what a tool writes when no candidate passes its filters."""
    try:
        return open_file(file)
    except InputError:
        is_text = file.suffix.lower() in (".tsv", ".csv", ".txt", ".tab")
        if is_text and file.stat().st_size < _LONGEST_HEADING and len(file.read_bytes().strip().splitlines()) < 2:
            return None
        raise


def name_of(path: Path) -> str:
    """A file's or folder's name without the endings of its format."""
    return _TABLE.sub("", path.resolve().name)


def _named(entries: Sequence[Path], ending: re.Pattern[str]) -> list[Path]:
    return [path for path in entries if ending.search(path.name) and path.is_file()]

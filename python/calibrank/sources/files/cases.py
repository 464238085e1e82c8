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
from calibrank.sources.stacked import FilePerGroup, Stacked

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
    """The files of a folder as one table, with their names as the column `by` if they lack it. None for other folders.

    Where a folder has files of genes and of variants, the first kind that has most of the `wanted` columns is read.
    """
    inner = [path for kind in _KINDS if (path := folder / f"pheval_{kind}_results").is_dir()]
    entries = sorted(path for each in inner or [folder] for path in each.iterdir() if not path.name.startswith("."))
    kinds = {ending: files for ending in (*_PHEVAL, *_EXOMISER) if (files := _named(entries, ending))}
    kinds = kinds or {_TABLE: _named(entries, _TABLE)}
    # Parquet files, in folders of their own or not, are one table unless the caller asks for a column that they lack.
    is_parquet = _TABLE in kinds and any(path.suffix == ".parquet" or path.is_dir() for path in entries)
    opened = {} if is_parquet and by is None else {ending: filter(None, map(_open, kinds[ending])) for ending in kinds}
    firsts = {ending: first for ending, tables in opened.items() if (first := next(tables, None))}
    if not firsts or (is_parquet and by is not None and firsts[_TABLE].lookup(by)):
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
        # What holds of the first file too need not be said a thousand times.
        record.notes = [note for note in record.notes if record is records[0] or note not in records[0].notes]
    if empty := [file.name for file in files if file not in parts]:
        records[0].note(f"beside it, {listing(empty)} had no rows")
    column = by or DEFAULT_COLUMN
    if first.lookup(column):
        return Stacked([*parts.values()])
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

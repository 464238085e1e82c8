"""The one reader behind every path. Libraries decode and parse; this package only decides the layout."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from calibrank.base.errors import InputError
from calibrank.sources.files.content import FileContent
from calibrank.sources.source import reading_file, show_names

if TYPE_CHECKING:
    from calibrank.sources.source import Source


def open_file(
    path: str | os.PathLike[str], *, sheet: str | None = None, table: str | None = None, gene_list: bool = False
) -> Source:
    """Open a file, or a folder of Parquet files, as a table that any calibrank function accepts.

    A plain path does as well, unless the file is a workbook with several sheets (`sheet`) or a DuckDB database with
    several tables (`table`). "-" is standard input. The format is told from the content. `gene_list` allows a file
    of bare ids, with no header and no numbers.
    """
    from calibrank.sources.files import formats

    with reading_file(os.fspath(path)):
        if Path(path).is_dir():
            opened = formats.open_folder(Path(path))
        else:
            source = FileContent(path)
            opened = formats.open_content(source, sheet, table, gene_list)
            opened.inputs = (source.record,)
    for option, value in {"sheet": sheet, "table": table}.items():
        if value is not None and option not in opened.selection:
            holder = "a workbook" if option == "sheet" else "a DuckDB database"
            raise InputError(f"A {option} was named, but {os.fspath(path)} is not {holder}.")
    if len(set(opened.names)) < len(opened.names):
        repeated = list(dict.fromkeys(name for name in opened.names if opened.names.count(name) > 1))
        raise InputError(f"{os.fspath(path)} has a repeated column name: {show_names(repeated)}. Rename all but one.")
    return opened

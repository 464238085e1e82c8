"""The one reader behind every path."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from calibrank.base.errors import InputError
from calibrank.sources.files.content import FileContent
from calibrank.sources.source import reading_file

if TYPE_CHECKING:
    from calibrank.sources.source import Source


def open_file(path: str | os.PathLike[str], *, sheet: str | None = None, table: str | None = None) -> Source:
    """Open a file, or a folder of Parquet files, as a table that any calibrank function accepts.

    A plain path does as well, unless the file is a workbook with several sheets (`sheet`) or a DuckDB database with
    several tables (`table`). "-" is standard input. The format is told from the content.
    """
    opened: Source
    with reading_file(os.fspath(path)):
        if Path(path).is_dir():
            from calibrank.sources.files.folder import open_folder

            opened = open_folder(Path(path))
        else:
            from calibrank.sources.files.formats import open_content

            opened = open_content(FileContent(path), sheet, table)
    for option, value in {"sheet": sheet, "table": table}.items():
        if value is not None and option not in opened.selection:
            holder = "a workbook" if option == "sheet" else "a DuckDB database"
            raise InputError(f"A {option} was named, but {os.fspath(path)} is not {holder}.")
    return opened

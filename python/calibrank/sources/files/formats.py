"""Telling a file's format from its first bytes, and opening the formats that describe themselves."""

from __future__ import annotations

import io
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from calibrank.base.errors import InputError, require
from calibrank.base.input_file import InputFile
from calibrank.sources.frames import ArrowTable, DuckDBRelation, quoted_name
from calibrank.sources.source import show_names

if TYPE_CHECKING:
    from pathlib import Path

    from calibrank.sources.files.content import FileContent
    from calibrank.sources.source import Source

_USHER_TABLE = "scored_genes"


def open_content(source: FileContent, sheet: str | None, table: str | None, gene_list: bool) -> Source:
    start = source.start
    # PAR1 is also a gene, so a list may begin with it. In a Parquet file, a Thrift field follows.
    is_binary = start[4:5] < b" " and start[4:5] not in b"\t\r\n"
    if start.startswith(b"PAR1") and (is_binary or source.suffix == ".parquet"):
        from calibrank.sources.parquet import ParquetFileTable

        return ParquetFileTable(source.open)
    if start.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")):
        return _open_arrow(source)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _open_workbook(source, sheet, gene_list)
    if start[8:12] == b"DUCK" and b"\0" in start:
        return _open_database(source, table)
    from calibrank.sources.files.delimited import DelimitedTable

    return DelimitedTable(source, gene_list)


def open_folder(folder: Path) -> Source:
    import pyarrow as pa
    import pyarrow.dataset as ds
    from pyarrow.fs import LocalFileSystem

    from calibrank.sources.parquet import DatasetTable

    root = folder.resolve()
    files = sorted(
        file
        for file in root.rglob("*")
        if file.is_file() and not any(part.startswith((".", "_")) for part in file.relative_to(root).parts)
    )
    if not files:
        raise InputError(f"The folder {folder} holds no files.")
    # A file that is skipped could hold rows, so anything that does not look like a note must be Parquet.
    files = [file for file in files if file.suffix.lower() not in (".md", ".json", ".html", ".log", ".crc")]
    for file in files:
        with file.open("rb") as opened:
            if opened.read(4) != b"PAR1":
                raise InputError(f"A folder is read as one Parquet table, but {file.name} in {folder} is not Parquet.")
    options = {"filesystem": LocalFileSystem(), "partitioning": "hive", "partition_base_dir": root.as_posix()}
    open_dataset = partial(ds.dataset, [file.as_posix() for file in files], format="parquet", **options)
    # Arrow would take the first file's types, and narrow the others' values to fit.
    first = open_dataset()
    schemas = [first.schema, *(fragment.physical_schema for fragment in first.get_fragments())]
    try:
        table = DatasetTable(open_dataset(schema=pa.unify_schemas(schemas, promote_options="permissive")))
    except pa.ArrowTypeError as error:
        raise InputError(f"The files in {folder} are not parts of one table: {error}.") from error
    table.inputs = tuple(
        InputFile(file, name=f"{root.name}/{file.relative_to(root).as_posix()}", folders=(root,)) for file in files
    )
    return table


def _open_arrow(source: FileContent) -> Source:
    import pyarrow as pa

    if source.start.startswith(b"\xff"):
        return ArrowTable(pa.ipc.open_stream(source.for_arrow(source.content())).read_all())
    from calibrank.sources.files.feather import FeatherTable

    return FeatherTable(source)


def _choose(kind: str, wanted: str | None, names: list[str], file: str) -> str:
    """The sheet or table that was asked for, or the only one."""
    if wanted is None:
        if len(names) == 1:
            return names[0]
        if not names:
            raise InputError(f"{file} is empty: it has no {kind} with data.")
        raise InputError(f"{file} has several {kind}s: {show_names(names)}. Choose one with {kind}= (--{kind}).")
    matches = [name for name in names if name == wanted]
    matches = matches or [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    if len(matches) != 1:
        raise InputError(f"{file} has no {kind} {wanted!r}. It has {show_names(names)}.")
    return matches[0]


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell)


def _open_workbook(source: FileContent, sheet: str | None, gene_list: bool) -> Source:
    from python_calamine import CalamineError, CalamineWorkbook

    from calibrank.sources.files.grid import GridTable

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.content()))
        cells_of = cache(partial(book.get_sheet_by_name, load_merged_cells=False))
        names = [name for name in book.sheet_names if sheet is not None or cells_of(name).height]
        name = _choose("sheet", sheet, names, source.name)
        cells = cells_of(name)
        rows = [[_cell_text(cell) for cell in row] for row in cells.to_python()]
    except CalamineError as error:
        cause = f"it is damaged, cut short, or a zip file that is not a workbook ({error})"
        raise InputError(f"Cannot read {source.name}: {cause}.") from error
    numbered = list(enumerate(rows, (cells.start or (0, 0))[0] + 1))
    table = GridTable(source.name, numbered, gene_list, numbered[-10:])
    table.selection = {"sheet": name}
    return table


def _open_database(source: FileContent, wanted: str | None) -> Source:
    duckdb = require("duckdb", "Reading a DuckDB file")
    if source.path is None:
        raise InputError(f"{source.name} is a DuckDB database, which can only be read from an uncompressed file.")
    # A view in the file must not be able to reach other files or the network.
    closed = {"enable_external_access": False, "autoinstall_known_extensions": False}
    try:
        connection = duckdb.connect(str(source.path.resolve()), read_only=True, config=closed)
        names = [name for (name,) in connection.sql("show tables").fetchall()]
        name = _choose("table", wanted or (_USHER_TABLE if _USHER_TABLE in names else None), names, source.name)
        table = DuckDBRelation(connection.sql(f"select * from {quoted_name(name)}"), connection)
    except duckdb.Error as error:
        advice = "If a program has it open, close it there or pass a relation from that connection"
        raise InputError(f"Cannot read {source.name}: {error}. {advice}.") from error
    table.selection = {"table": name}
    return table

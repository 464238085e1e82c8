"""Gene sets from files: a list, a table, a sheet, or a collection of sets."""

from __future__ import annotations

import os
from pathlib import Path

from calibrank._core import is_comment
from calibrank.base.errors import InputError
from calibrank.data.genes import gsea
from calibrank.data.genes.lists import read_list
from calibrank.data.genes.sets import GeneSet
from calibrank.data.genes.tables import read_table
from calibrank.sources.files import open_file
from calibrank.sources.files.content import FileContent
from calibrank.sources.files.delimited import DelimitedTable
from calibrank.sources.files.formats import SeveralPartsError, format_of, open_content
from calibrank.sources.files.lines import Dialect, all_rows, read_head, usual_width
from calibrank.sources.source import reading_file, show_names


def read_gene_set(path: str | os.PathLike[str], part: str | None = None, *, sheet: str | None = None) -> GeneSet:
    """Read a list of ids, a table, or a collection such as a GMT file, each of whose sets becomes a source.

    `part` chooses one column, one set or one sheet. Wherever a path is accepted, "path::part" does the same, and
    "path::sheet::column" chooses both.
    """
    file = os.fspath(path)
    remedy = f"Choose one as {file}::COLUMN, or put each id on a line of its own."
    if Path(path).is_dir():
        return read_table(open_file(path, sheet=sheet), part, Path(path).name, remedy)
    with reading_file(file):
        content = FileContent(path)
    kind = format_of(content)
    if sheet is not None and kind != "workbook":
        raise InputError(f"A sheet was named, but {file} is not a workbook.")
    try:
        if kind == "workbook":
            genes = _read_sheet(content, sheet, part, file)
        elif kind == "text":
            sets = gsea.read_collection(content)
            genes = _read_text(content, None, "line", part, remedy) if sets is None else sets.chosen(part, content.name)
        else:
            stored, part = _split_part(part) if kind == "duckdb" and "::" in (part or "") else (None, part)
            genes = read_table(open_content(content, table=stored), part, content.stem, remedy)
    except SeveralPartsError as error:
        way = f"{file}::{error.names[0]}" + "::COLUMN" * (kind == "duckdb")
        raise InputError(f"{content.name} has several parts: {show_names(error.names)}. Choose one, as {way}") from None
    genes.inputs = (content.record,)
    return genes


def _split_part(part: str | None) -> tuple[str, str | None]:
    first, _, rest = (part or "").partition("::")
    return first, rest or None


def _read_sheet(content: FileContent, sheet: str | None, part: str | None, file: str) -> GeneSet:
    from calibrank.sources.files.workbook import DIALECT, Workbook

    content.unpack()
    book = Workbook(content)
    first, rest = _split_part(part)
    is_sheet = first.strip().casefold() in (name.strip().casefold() for name in book.names)
    if sheet is None and is_sheet and (rest or len(book.names) > 1 or not book.table(None).lookup(first)):
        sheet, part = first, rest
    name, cells = book.sheet(sheet)
    if len(book.names) > 1:
        content.record.note(f"sheet {name}")
    genes = _read_text(cells, DIALECT, "row", part, f"Choose one as {file}::{name}::COLUMN.")
    if sheet is not None and list(genes.sources) == [content.stem] and first == sheet:
        genes = genes.renamed(name)
    return genes


def _read_text(content: FileContent, dialect: Dialect | None, unit: str, part: str | None, remedy: str) -> GeneSet:
    head = read_head(content, dialect)
    rows = [[cell for cell in row.cells if cell] for row in head.rows if not is_comment(row.cells[0])]
    is_list = len(rows) < 2 or (usual_width(rows) == 1 and max(map(len, rows[len(rows) > 2 :])) == 1)
    if is_list and (part is None or part == "column_1"):
        genes = read_list(content, all_rows(content, head.dialect), head.dialect.separator, unit)
        return genes if part is None else genes.renamed(part)
    return read_table(DelimitedTable(content, head, unit), part, content.stem, remedy)

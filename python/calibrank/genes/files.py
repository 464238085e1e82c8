"""Gene sets from files: lists, a table's column, GMT, GMX and GRP."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from calibrank import _core
from calibrank.errors import InputError
from calibrank.genes.sets import GeneSet, combine
from calibrank.io.columns import texts_in
from calibrank.io.files import open_file
from calibrank.io.files.cells import is_id_heading
from calibrank.io.files.layout import is_content
from calibrank.io.files.lines import Lines, split_lines
from calibrank.io.files.source import Source, suffix_of
from calibrank.io.output import write_whole
from calibrank.io.table import Table, reading_file, show_names

_PREFERRED_COLUMNS = ("gene_symbol", "symbol", "gene", "hgnc_symbol", "gene_name")


def read_gene_set(path: str | os.PathLike[str], part: str | None = None, *, sheet: str | None = None) -> GeneSet:
    """Read a list of ids, a column of a table, or a GMT, GMX or GRP file, each of whose sets becomes a source.

    `part` chooses one column or one set. Wherever a path is accepted, "path::part" does the same.
    """
    name = Path(path).name.partition(".")[0] if os.fspath(path) != "-" else "standard input"
    if suffix_of(path) in (".gmt", ".gmx"):
        return _read_collection(path, name, part)
    table = open_file(path, sheet=sheet, gene_list=part is None or part.startswith("column_"))
    if part is None and (row := _only_row(table)):
        return GeneSet(row, name, inputs=table.inputs)
    column = _id_column(table, os.fspath(path)) if part is None else table.find(part)
    ids = texts_in(table.read({column: "text"}), column).to_list()
    return GeneSet(_without_repeated_marks(ids), name if part is None else column, inputs=table.inputs)


def _without_repeated_marks(ids: Sequence[str | None]) -> list[str | None]:
    void = {mark for mark in _core.NO_ID_MARKS if ids.count(mark) > 1}
    return [gene for gene in ids if gene not in void]


def _only_row(table: Table) -> list[str] | None:
    """The cells of a list that was written on one line."""
    layout = getattr(table, "layout", None)
    return layout.sample[0] if layout and not layout.has_header and len(layout.sample) == 1 else None


def _id_column(table: Table, file: str) -> str:
    for usual in _PREFERRED_COLUMNS:
        if (found := table.lookup(usual)) is not None:
            return found
    texts = [name for name in table.names if table.kind(name) == "text"]
    named = [name for name in table.names if is_id_heading(name)]
    headerless = not getattr(getattr(table, "layout", None), "has_header", True)
    usable = [name for name in table.names if table.kind(name) != "other"]
    candidates = [name for name in named if name in texts] or named or texts or usable
    if len(candidates) == 1 or (candidates and headerless):
        return candidates[0]
    raise InputError(
        f"Cannot tell which column of {file} holds the genes: {show_names(candidates or table.names)}. "
        f"Choose one as {file}::COLUMN."
    )


def _read_collection(path: str | os.PathLike[str], name: str, part: str | None) -> GeneSet:
    with reading_file(os.fspath(path)):
        source = Source(path)
        content = source.utf8()
    lines = Lines(source.name, content, "\t") if content.find(b"\t") >= 0 else split_lines(source.name, content)
    rows = [(line, cells) for line, raw in lines if is_content(cells := [cell.strip() for cell in raw] or [""])]
    if suffix_of(path) == ".gmx":
        width = max((len(cells) for _, cells in rows), default=0)
        columns = ([cells[at] if at < len(cells) else "" for _, cells in rows] for at in range(width))
        sets = [column for column in columns if any(column)]
        # The row of descriptions may be blank, and was then dropped with the other blank rows.
        blank = len(rows) > 1 and rows[1][0] > rows[0][0] + 1 and _blank_cells_at(lines, rows[0][0] + 1)
        sets = [[column[0], *[""] * blank, *column[1:]] for column in sets]
    else:
        if short := [line for line, cells in rows if len(cells) < 2]:
            raise InputError(f"In {source.name}, line {short[0]} is not a name, a description and genes between tabs.")
        sets = [cells for _, cells in rows]
    if not sets or not all(cells[0] for cells in sets):
        raise InputError(f"{source.name} has {'a set without a name' if sets else 'no gene sets'}.")
    if part is not None:
        names = [cells[0] for cells in sets]
        sets = [cells for cells in sets if cells[0] == part] or [c for c in sets if c[0].casefold() == part.casefold()]
        if not sets:
            raise InputError(f"{source.name} has no set {part!r}. It has {show_names(names)}.")
    genes = combine(GeneSet(_without_repeated_marks(cells[2:]), cells[0]) for cells in sets)
    genes.name, genes.inputs = part or name, (source.record,)
    return genes


def _blank_cells_at(lines: Lines, number: int) -> bool:
    return any(len(cells) > 1 and not any(cells) for line, cells in lines if line == number)


def write_gmt(genes: GeneSet, path: str | os.PathLike[str]) -> None:
    import csv
    import io

    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for source, ids in genes.sources.items():
        if (
            not source.strip()
            or source.lstrip().startswith("#")
            or any(set(item) & set("\t\r\n") for item in (source, *ids))
        ):
            raise InputError(
                f"GMT cannot hold set {source!r}: a name is empty, starts with #, or has a tab or line break."
            )
        writer.writerow([source, " ".join(genes.citations.get(source, "na").split()), *ids])
    write_whole(path, text.getvalue(), genes.inputs)

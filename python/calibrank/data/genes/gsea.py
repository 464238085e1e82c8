"""Collections of gene sets: GSEA's GMT, GMX and GRP, MSigDB's JSON and text, and Enrichr's libraries."""

from __future__ import annotations

import csv
import io
import json
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from calibrank._core import NO_ID_MARKS, is_comment, split_rows
from calibrank.base.errors import InputError
from calibrank.base.output import write_whole
from calibrank.data.genes.doubt import Doubt
from calibrank.data.genes.lists import ids_in, read_list, set_of_cells
from calibrank.data.genes.sets import GeneSet, distinct_names
from calibrank.sources.files.cells import MISSING_MARKS, is_number, shape_of
from calibrank.sources.files.lines import Dialect, all_rows, first_lines, read_head, whole_text

if TYPE_CHECKING:
    from calibrank._core import TextRow
    from calibrank.sources.files.content import FileContent

_TABS = Dialect("\t")
_PADDING = MISSING_MARKS.union(NO_ID_MARKS)
_MSIGDB_GENES = ("GENE_SYMBOLS", "MAPPED_SYMBOLS", "MEMBERS_SYMBOLIZED")
_SETS_SEEN = 50


class _Entry(NamedTuple):
    name: str
    description: str
    cells: list[str]


def read_collection(content: FileContent) -> GeneSet | None:
    """The sets of a text file, if its name or its content shows it to be a collection."""
    start = first_lines(content)[0]
    if ".grp" in content.suffixes:
        return read_list(content, all_rows(content, _TABS), "\t", "line")
    if re.match(rb'\s*(?:\{\s*"|\[\s*["\d{])', start or content.start) and (entries := _json_entries(content)):
        return _collection(content, entries)
    if start.startswith(b"STANDARD_NAME\t") and (entries := _msigdb_entries(content)):
        return _collection(content, entries)
    # Browsers add .txt to a download, so the format may be named by any of the suffixes.
    if ".gmx" in content.suffixes:
        return _collection(content, _gmx_entries(_rows(content, start)))
    if ".gmt" in content.suffixes or _is_gmt(split_rows(start, _TABS, 20).rows):
        rows = _rows(content, start)
        if short := [row.line for row in rows if len(row.cells) < 2]:
            raise InputError(f"In {content.name}, line {short[0]} is not a name, a description and genes between tabs.")
        return _collection(content, [_Entry(row.cells[0], row.cells[1], row.cells[2:]) for row in rows])
    return None


def _rows(content: FileContent, start: bytes) -> list[TextRow]:
    dialect = _TABS if b"\t" in start else read_head(content).dialect
    return [row for row in all_rows(content, dialect) if not is_comment(row.cells[0])]


def _is_gmt(rows: list[TextRow]) -> bool:
    """Whether each row is a name, no description or a link, and ids, as in Enrichr's .txt files."""
    lines = [row.cells for row in rows if not is_comment(row.cells[0])]
    if not lines or min(map(len, lines)) < 3 or max(map(len, lines)) < 4:
        return False
    if not all(cells[1] in ("", "na") or cells[1].startswith("http") for cells in lines):
        return False
    ids = [cell for cells in lines for cell in cells[2:50] if cell]
    is_ragged = len(set(map(len, lines))) > 1
    return is_ragged or not any(is_number(cell) or shape_of(cell) == "phrase" for cell in ids)


def _gmx_entries(rows: list[TextRow]) -> list[_Entry]:
    grid = [row.cells for row in rows]
    # The second row holds the descriptions, which may all be empty. In a file with blank rows throughout, it is not.
    if len(rows) > 1 and rows[1].line - rows[0].line > (rows[2].line - rows[1].line if rows[2:] else 1):
        grid.insert(1, [])
    width = max(map(len, grid), default=0)
    columns = [[cells[at] if at < len(cells) else "" for cells in [*grid, []]] for at in range(width)]
    # Some column reaches the last row. The others may be padded with a mark.
    if grid and not _PADDING.issuperset(grid[-1]):
        for column in columns:
            while len(column) > 2 and column[-1] in _PADDING:
                column.pop()
    return [_Entry(column[0], column[1], column[2:]) for column in columns if any(column)]


def _json_entries(content: FileContent) -> list[_Entry]:
    try:
        parsed: Any = json.loads(whole_text(content))
    except (ValueError, RecursionError) as error:
        if content.start.lstrip().startswith(b"["):
            return []
        raise InputError(f"{content.name} begins as JSON, but is damaged or cut short: {error}.") from error
    entries = []
    for name, value in (parsed if isinstance(parsed, dict) else {content.stem: parsed}).items():
        ids = value.get("geneSymbols", value.get("genes")) if isinstance(value, dict) else value
        if not isinstance(ids, list) or not all(type(gene) in (str, int) for gene in ids):
            raise InputError(f'In {content.name}, {name!r} is not a list of ids, and has none under "geneSymbols".')
        entries.append(_Entry(name, "", list(map(str, ids))))
    return entries


def _msigdb_entries(content: FileContent) -> list[_Entry]:
    """MSigDB's "TSV metadata": a line for each property of a set."""
    entries, name = [], ""
    for key, *values in (row.cells for row in all_rows(content, Dialect("\t", quotes=False))):
        name = "".join(values) if key == "STANDARD_NAME" else name
        if key in _MSIGDB_GENES:
            entries.append(_Entry(name, "", ",".join(values).split(",")))
    return entries


def _collection(content: FileContent, entries: list[_Entry]) -> GeneSet:
    if not entries or not all(entry.name for entry in entries):
        raise InputError(f"{content.name} has {'a set without a name' if entries else 'no gene sets'}.")
    names = distinct_names((entry.name, tuple(entry.cells)) for entry in entries)
    named = dict(zip(names, entries, strict=True))
    doubtful = _may_lack_descriptions(entries)
    listed = {cell for entry in entries for cell in entry.cells} if doubtful else set()
    lacks_them = doubtful and (not listed or 4 * sum(entry.description in listed for entry in entries) >= len(entries))
    cells = {name: [entry.description, *entry.cells] if lacks_them else entry.cells for name, entry in named.items()}
    genes = set_of_cells(dict(cells), content.stem, content.name)
    as_genes = "no descriptions, so the cell after each name is a gene"
    if lacks_them:
        content.record.note(as_genes)
    elif doubtful:
        content.record.note(note := "the cell after each name is a description")
        first_ids = {name: ids_in(entry.description)[0] for name, entry in named.items()}
        genes.doubts = (Doubt(first_ids, False, content.record, note, as_genes),)
    return genes


def _may_lack_descriptions(entries: list[_Entry]) -> bool:
    """Whether what should be descriptions are shaped like the genes beside them."""

    def kind(cell: str) -> str:
        shape = shape_of(cell)
        return re.sub(r"\d", "", cell) if shape == "accession" else "code" if shape in ("capital", "lower") else shape

    if any(entry.description in (*_PADDING, entry.name) or "://" in entry.description for entry in entries):
        return False
    if len(entries) > 2 and len({entry.description for entry in entries}) == 1:
        return False
    sample = entries[:_SETS_SEEN]
    kinds = {kind(cell) for entry in sample for cell in entry.cells[:20] if cell} or {"code"}
    return all(kind(entry.description) in kinds - {"phrase"} for entry in sample)


def _fits_gmt(name: str, ids: Sequence[str]) -> bool:
    return bool(name.strip()) and not name.lstrip().startswith("#") and set("\t\r\n").isdisjoint("".join([name, *ids]))


def write_gmt(genes: GeneSet, path: str | os.PathLike[str]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for name, ids in genes.sources.items():
        if not _fits_gmt(name, ids):
            raise InputError(
                f"GMT cannot hold set {name!r}: a name is empty, starts with #, or has a tab or line break."
            )
        writer.writerow([name, " ".join(genes.citations.get(name, "na").split()), *ids])
    write_whole(path, text.getvalue(), genes.inputs)

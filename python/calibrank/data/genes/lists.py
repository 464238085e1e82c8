"""Bare lists of ids. A list may have no heading, so a line that could be a gene is never taken for one."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, filterfalse
from typing import TYPE_CHECKING

from calibrank import _core
from calibrank.base.errors import InputError
from calibrank.data.genes.doubt import Doubt
from calibrank.data.genes.sets import GeneSet
from calibrank.data.variants.keys import usual_builds
from calibrank.sources.files.cells import is_id_heading, is_number, is_unlike, shape_of, usual_shape
from calibrank.sources.files.delimited import DelimitedTable, describe_rows
from calibrank.sources.files.lines import all_rows

if TYPE_CHECKING:
    from calibrank._core import TextRow
    from calibrank.sources.files.content import FileContent
    from calibrank.sources.source import Source

_MOST_HEADINGS = 5
_IDS_COMPARED = 100
_IS_PLAIN = re.compile(r"(?!\d+\.0+$)[\w.:@()-]+(?: \(\d+\))?").fullmatch
_BETWEEN_IDS = re.compile(r"\s*(?:///|[,;|/])\s*|\s+(?![\s(])")
_QUOTES = "\"'\u2018\u2019\u201c\u201d"
# Web pages hold spaces without width, and files that were joined their byte-order marks.
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufeff]")
# The place that R prints before a line of ids, and its c("A", "B").
_R_PRINTING = re.compile(r'^\[\d+\](?:\s+|$)|^c\((?=")|(?<=")\)$')
_WEIGHT = re.compile(r"([^,]*[^\d,][^,]*),-?\d*\.?\d+(?:[eE][-+]?\d+)?|(\d+),-?\d*\.\d+")


def is_heading(cell: str, below: Sequence[str]) -> bool:
    """Whether a first line is a known heading, or is shaped unlike the ids below."""
    below = below[:_IDS_COMPARED]
    is_known = is_id_heading(cell) and 2 * sum(is_id_heading(other) for other in below if other != cell) <= len(below)
    return is_known or is_unlike(cell, below)


def ids_in(cell: str) -> list[str]:
    """The ids in a cell, without quotes, a comment or Enrichr's weight. `A///B` is two, but `PIP1;2` is one."""
    if _IS_PLAIN(cell):
        return [cell]
    cell = _INVISIBLE.sub("", cell).partition(" #")[0].strip()
    if weighted := _WEIGHT.fullmatch(cell):
        cell = weighted[1] or weighted[2]
    if cell in _core.NO_ID_MARKS:
        return [cell]
    cell = _R_PRINTING.sub("", cell)
    inner = cell[1:-1] if cell[:1] + cell[-1:] in ("[]", "{}") else cell.removeprefix("=")
    parts = [_unquoted(part) for part in _BETWEEN_IDS.split(inner) if part]
    kinds = {shape if shape in ("number", "lower") else "" for shape in map(shape_of, parts)}
    is_spaced = not any(mark in cell for mark in ",;|/")
    is_list = len(kinds) == 1 and not (is_spaced and (kinds == {"lower"} or shape_of(cell) == "phrase"))
    return parts if is_list or len(parts) == 1 or "///" in cell else [_unquoted(cell)]


def _unquoted(cell: str) -> str:
    cell = cell[1:-1] if len(cell) > 1 and cell[0] in _QUOTES and cell[-1] in _QUOTES else cell.removeprefix("'")
    return cell.partition(".")[0] if re.fullmatch(r"\d+\.0+", cell) else cell


def set_of_cells(cells_by_source: dict[str, Sequence[str | None]], name: str, file: str) -> GeneSet:
    """Sets from cells as they were written. Where a ranking has a whole cell of several ids, they match that."""
    distinct = set(chain.from_iterable(cells_by_source.values()))
    split = {cell: ids_in(cell) for cell in sorted(filterfalse(_IS_PLAIN, filter(None, distinct)))}
    if rounded := next((cell for cell in split if re.fullmatch(r"\d\.\d+E\+\d+", cell)), None):
        raise InputError(f"In {file}, a spreadsheet has rounded the id {rounded}. Export it again as text.")
    marks = distinct.intersection(_core.NO_ID_MARKS)
    unusual = {None, *marks, *split}

    def ids(cells: Sequence[str | None]) -> Sequence[str | None]:
        if unusual.isdisjoint(cells):
            return cells
        # A mark for "no id" may be a gene, but not twice.
        void = {mark for mark in marks if cells.count(mark) > 1}
        return [gene for cell in cells if cell and cell not in void for gene in split.get(cell, (cell,))]

    other_ids = {gene: (cell,) for cell, genes in split.items() if len(genes) > 1 for gene in genes}
    return GeneSet({source: ids(cells) for source, cells in cells_by_source.items()}, name, other_ids=other_ids)


def _lines(rows: Iterable[TextRow]) -> list[TextRow]:
    return [row for row in rows if not _core.is_comment(row.cells[0]) and not row.cells[0].startswith(">")]


def _count_headings(rows: list[TextRow], cells: list[str], all_of_them: list[TextRow]) -> int:
    """How many lines come before the ids: a title, a description, a heading."""
    # MSigDB gives the set's name, and then its description after a >.
    is_named = len(all_of_them) > 1 and all_of_them[1].cells[0].startswith(">") and all_of_them[0] is rows[0]
    count = int(is_named)
    while count < min(len(rows) - 1, _MOST_HEADINGS):
        below = [cell for cell in cells[count + 1 :][:_IDS_COMPARED] if not is_id_heading(cell, strictly=True)]
        lower = below[min(_MOST_HEADINGS - count, len(below) // 2) :] if shape_of(cells[count]) == "phrase" else below
        if not is_heading(cells[count], lower):
            break
        count += 1
    return count


def _first_cell(row: TextRow, separator: str) -> str:
    return separator.join(filter(None, row.cells)).partition(" #")[0].strip()


def read_list(content: FileContent, rows: list[TextRow], separator: str, unit: str) -> GeneSet:
    """One id a line, or all on one."""
    lines = _lines(rows)
    if not lines:
        raise InputError(f"{content.name} is empty: it has no rows besides comments and blank lines.")
    if len(lines) == 1:
        lines = [lines[0]] * len(cells := [cell for cell in lines[0].cells if cell])
        if cells[0].startswith("[") and cells[-1].endswith("]"):
            # As Python prints a list.
            cells = [cell.strip("[]") for cell in cells]
        elif cells[0].startswith('c("') and cells[1:]:
            cells[-1] = cells[-1].removesuffix(")")
        n_headings = int(len(cells) > 1 and is_id_heading(cells[0], strictly=True))
    else:
        cells = [_first_cell(row, "," if separator == "\t" else separator) for row in lines]
        n_headings = _count_headings(lines, cells, rows)
    headings = set(cells[:n_headings])
    is_named = any(is_id_heading(cell, strictly=True) and len(cell) > 1 for cell in cells[:_IDS_COMPARED])
    if lines[0] is lines[-1] and (
        usual_builds(cells) or (is_named and usual_shape(cells[n_headings:]) in (None, "lower", "name", "phrase"))
    ):
        raise InputError(f"{content.name} has a header but no rows.")
    genes = set_of_cells({content.stem: [cell for cell in cells if cell not in headings]}, content.stem, content.name)
    for row, cell in zip(lines[:n_headings], cells, strict=False):
        genes.doubts += (heading_doubt(content, content.stem, cell, describe_rows([row], unit)),)
    return genes


def heading_doubt(content: FileContent, source: str, cell: str, place: str, note: str | None = None) -> Doubt:
    """`note` is what the file's record says of it, if it does."""
    shown = f"{place} ({cell if len(cell) <= 40 else cell[:37] + '...'!r})"
    content.record.note(note := note or f"{shown} is a heading")
    is_plain = is_id_heading(cell) or shape_of(cell) == "phrase"
    return Doubt({source: cell}, is_plain, content.record, note, f"{shown} is a gene of the ranking")


def ranked_list(table: Source, controls: Collection[str]) -> list[str] | None:
    """The ids of a text file or sheet with one column, in order. A first line is a gene if it is a control."""
    if not isinstance(table, DelimitedTable):
        return None
    rows = all_rows(table.content, table.first_rows.dialect)
    lines = _lines(rows)
    cells = [_first_cell(row, ",") for row in lines]
    if not cells or Counter(is_number(cell) and not _unquoted(cell).isdigit() for cell in cells[:20])[True] > 1:
        return None
    n_headings = _count_headings(lines, cells, rows)
    n_headings = next((at for at in range(n_headings) if cells[at] in controls), n_headings)
    if n_headings:
        table.content.record.note(f"{describe_rows(lines[:n_headings], table.unit)} taken as a heading")
    table.content.record.note("no scores, so the first gene is the best")
    return [cell if _IS_PLAIN(cell) else _unquoted(cell) for cell in cells[n_headings:]]

"""Gene sets from files: a list, a table's column, or one of GSEA's formats."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from calibrank import _core
from calibrank.base.errors import InputError
from calibrank.data.genes.gsea import READERS
from calibrank.data.genes.sets import GeneSet, combine
from calibrank.sources.columns import texts_in
from calibrank.sources.files import open_file
from calibrank.sources.files.cells import is_id_heading, looks_like_id
from calibrank.sources.files.content import FileContent
from calibrank.sources.files.grid import GridTable
from calibrank.sources.source import Source, reading_file, show_names

_PREFERRED_COLUMNS = ("gene_symbol", "symbol", "approved_symbol", "hgnc_symbol", "gene", "gene_name")
_STYLES = {"number": r"\d+", "accession": r"(?:ENS[A-Z]+|[NX][MRP]_|HGNC:|MGI:)(?=\d).*"}


def read_gene_set(path: str | os.PathLike[str], part: str | None = None, *, sheet: str | None = None) -> GeneSet:
    """Read a list of ids, a column of a table, or a GMT, GMX or GRP file, each of whose sets becomes a source.

    `part` chooses one column or one set. Wherever a path is accepted, "path::part" does the same.
    """
    file = os.fspath(path)
    name = Path(path).name.partition(".")[0] if file != "-" else "standard input"
    # Browsers add .txt to a download, so the format may be named by any of the suffixes.
    for suffix in Path(file.lower()).suffixes:
        if suffix in READERS:
            return _read_gsea(file, suffix, name, part)
    table = open_file(path, sheet=sheet, gene_list=part is None or part.startswith("column_"))
    headless = table.layout.sample if isinstance(table, GridTable) and not table.layout.has_header else []
    column = _id_column(table, headless, file) if part is None else table.find(part)
    if part is None and len(headless) == 1:
        # The list is on one line. Reading it all also checks that no other row follows.
        columns = table.collect(dict.fromkeys(table.names, "text"))
        ids = [gene for each in columns for gene in texts_in(columns, each).to_list()]
    else:
        ids = texts_in(table.collect({column: "text"}), column).to_list()
    for gene in filter(None, ids):
        if " " in gene and all(map(looks_like_id, gene.split())) and not gene.endswith(")"):
            raise InputError(f"In {file}, {gene!r} looks like several ids. Put each on a line of its own.")
    return GeneSet(_cleaned(ids), name if part is None else column, inputs=table.inputs)


def _cleaned(ids: Sequence[str | None]) -> list[str]:
    """Without comments after an id, and without a mark for "no id" if it repeats."""
    void = {mark for mark in _core.NO_ID_MARKS if ids.count(mark) > 1}
    return [gene.partition(" #")[0] for gene in ids if gene and gene not in void]


def _style(cells: Sequence[str]) -> str:
    """What kind of id most of these cells are, or "" if they are not ids."""

    def style(cell: str) -> str:
        for name, pattern in _STYLES.items():
            if re.fullmatch(pattern, cell):
                return name + cell[:2] * (name == "accession")
        return "symbol" if looks_like_id(cell) and re.search("[A-Za-z]{2}|^[A-Za-z]", cell) else ""

    return Counter(map(style, filter(None, cells))).most_common(1)[0][0] if any(cells) else ""


def _id_column(table: Source, headless: list[list[str]], file: str) -> str:
    for usual in _PREFERRED_COLUMNS:
        if (found := table.lookup(usual)) is not None:
            return found
    texts = [name for name in table.names if table.kind(name) == "text"]
    named = [name for name in table.names if is_id_heading(name)]
    usable = [name for name in table.names if table.kind(name) != "other"]
    candidates = [name for name in named if name in texts] or texts or named or usable
    if headless and candidates:
        # The first column holds the genes, unless another holds the same kind of id.
        styles = {name: _style([row[at] for row in headless]) for at, name in enumerate(table.names)}
        rivals = [name for name in candidates[1:] if len(headless) > 1 and styles[name] == styles[candidates[0]]]
        candidates = [candidates[0], *rivals]
    if len(candidates) == 1:
        return candidates[0]
    raise InputError(
        f"Cannot tell which column of {file} holds the genes: {show_names(candidates or table.names)}. "
        f"Choose one as {file}::COLUMN, or put each id on a line of its own."
    )


def _read_gsea(file: str, suffix: str, name: str, part: str | None) -> GeneSet:
    with reading_file(file):
        source = FileContent(file)
        sets = READERS[suffix](source)
    names = [title for title, _ in sets]
    if not sets or not all(names):
        raise InputError(f"{source.name} has {'a set without a name' if sets else 'no gene sets'}.")
    if part is not None:
        exact = [entry for entry in sets if entry[0] == part]
        sets = exact or [entry for entry in sets if entry[0].casefold() == part.casefold()]
        if not sets:
            raise InputError(f"{source.name} has no set {part!r}. It has {show_names(names)}.")
    genes = combine(GeneSet(_cleaned(ids), title) for title, ids in sets)
    genes.name, genes.inputs = part or name, (source.record,)
    return genes

"""GMT, GMX and GRP: the gene-set formats of GSEA."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from calibrank.base.errors import InputError
from calibrank.base.output import write_whole
from calibrank.sources.files.layout import is_content
from calibrank.sources.files.lines import Lines, split_lines

if TYPE_CHECKING:
    from calibrank.data.genes.sets import GeneSet
    from calibrank.sources.files.content import FileContent
    from calibrank.sources.files.layout import Row

Sets = list[tuple[str, list[str]]]


def _rows(source: FileContent) -> list[Row]:
    content = source.utf8()
    lines = Lines(source.name, content, "\t") if content.find(b"\t") >= 0 else split_lines(source.name, content)
    return [(line, [cell.strip() for cell in cells] or [""]) for line, cells in lines]


def read_gmt(source: FileContent) -> Sets:
    rows = [(line, cells) for line, cells in _rows(source) if is_content(cells)]
    if short := [line for line, cells in rows if len(cells) < 2]:
        raise InputError(f"In {source.name}, line {short[0]} is not a name, a description and genes between tabs.")
    return [(cells[0], cells[2:]) for _, cells in rows]


def read_gmx(source: FileContent) -> Sets:
    rows: list[list[str]] = []
    for _, cells in _rows(source):
        # The second row holds the descriptions, which may all be empty.
        if is_content(cells) or (len(rows) == 1 and len(cells) > 1 and not any(cells)):
            rows.append(cells)
    columns = ([cells[at] if at < len(cells) else "" for cells in rows] for at in range(max(map(len, rows), default=0)))
    return [(column[0], column[2:]) for column in columns if any(column)]


def read_grp(source: FileContent) -> Sets:
    lines = [cells[0].strip() for _, cells in Lines(source.name, source.utf8(), "\t") if cells and cells[0].strip()]
    # A set's name may come first, followed by its description as a comment.
    named = len(lines) > 1 and "_" in lines[0] and lines[0].isupper() and lines[1].startswith(("#", ">"))
    return [(source.name.partition(".")[0], [line for line in lines[named:] if not line.startswith(("#", ">"))])]


READERS = {".gmt": read_gmt, ".gmx": read_gmx, ".grp": read_grp}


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

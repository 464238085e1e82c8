"""Delimited text as rows of cells, and the choice of the separator."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

import pyarrow as pa

from calibrank.base.errors import InputError
from calibrank.sources.files.grid import head_of
from calibrank.sources.files.layout import DEPMAP_SUFFIX, Row, is_comment, is_content, numeric_columns, usual_width

if TYPE_CHECKING:
    from mmap import mmap


class Lines:
    """The rows of a text, each with the line that it starts on. They can be read more than once."""

    def __init__(self, file: str, content: bytes | mmap, separator: str) -> None:
        self.file, self.content, self.separator = file, content, separator

    def text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(pa.BufferReader(self.content), encoding="utf-8", errors="replace")

    def __iter__(self) -> Iterator[Row]:
        spaced = self.separator == " "
        lines = enumerate(self.text(), 1)
        for number, line in lines:
            line = line.rstrip("\n")
            if '"' not in line:
                yield number, line.split() if spaced else line.split(self.separator)
                continue
            # The parser takes further lines only if a quoted cell runs on. A comment's quotes open nothing.
            alone = is_comment([line.lstrip()])
            first = line.strip().replace("\t", " ") if spaced else line
            more = () if alone else (text for _, text in lines)
            reader = csv.reader(chain([first + "\n"], more), delimiter=self.separator, skipinitialspace=True)
            try:
                cells = next(reader)
            except csv.Error as error:
                raise self._open_quote(number) from error
            if not alone and any("\n" in cell for cell in cells) and self._swallows_rows(cells):
                raise self._open_quote(number)
            yield number, cells

    def _swallows_rows(self, cells: list[str]) -> bool:
        """Whether a cell with a line break holds what look like whole rows, or runs to the end of the file."""
        inner = [line for cell in cells if "\n" in cell for line in cell.split("\n")[1:]]
        looks_like_row = any(line.count(self.separator) >= max(len(cells) - 1, 1) for line in inner)
        return cells[-1].endswith("\n") or len(cells) == 1 or (looks_like_row and self.separator != " ")

    def _open_quote(self, line: int) -> InputError:
        return InputError(f"In {self.file}, line {line} opens a quote that it does not close. Close or remove it.")


def split_lines(file: str, content: bytes | mmap) -> Lines:
    """The text, split by the separator that gives its first rows the most regular shape."""
    best, best_fit = Lines(file, content, "\t"), (False, 0)
    for separator in "\t;,| ":
        if content.find(separator.encode(), 0, 1 << 22) < 0:
            continue
        lines = Lines(file, content, separator)
        try:
            rows = [cells for _, cells in head_of(lines) if is_content(cells)]
        except InputError:
            # An open quote is reported when the lines are read, unless another separator makes sense of it.
            best = best if best_fit[1] else lines
            continue
        if not rows:
            return lines
        width = usual_width(rows)
        if width < 2:
            continue
        fitting = [cells for cells in rows if len(cells) == width]
        # Tabs hardly occur inside cells, so they win unless the other rows hold as many commas.
        if separator == "\t" and (2 * len(fitting) > len(rows) or not any("," in cells[0] for cells in rows)):
            return lines
        fit = bool(numeric_columns(fitting, width)), len(fitting)
        if fit > best_fit and (
            separator != " " or _spaces_separate(fitting, all_fit=len(fitting) == len(rows), numeric=fit[0])
        ):
            best, best_fit = lines, fit
    return best


def _spaces_separate(rows: list[list[str]], *, all_fit: bool, numeric: bool) -> bool:
    """Spaces also occur in `AAMP (14)`, after commas and in prose."""
    last = rows[-1]
    in_cells = any(cell.endswith((",", ";", "|")) for cell in last) or any(map(DEPMAP_SUFFIX.fullmatch, last))
    return not in_cells and (numeric or all_fit)

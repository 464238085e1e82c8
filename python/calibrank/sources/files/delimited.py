"""CSV, TSV and aligned text.

Once the layout is known, `pyarrow.csv` reads the columns in use. Whenever a file has anything that it might read
differently from `GridTable`, or anything wrong, the file is read line by line instead, which can also name the line.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from calibrank.sources.columns import as_numbers, as_texts
from calibrank.sources.files.cells import MISSING_MARKS, decimal_mark, is_number
from calibrank.sources.files.grid import GridTable
from calibrank.sources.files.lines import Lines, split_lines

if TYPE_CHECKING:
    from calibrank.sources.files.content import FileContent
    from calibrank.sources.source import Role

_LINE_END = re.compile(rb"\r\n?|\n")
# What may be part of a cell that reads as empty: quotes, and any byte of any kind of white space.
_FILLER = rb"[^!#-~\r\n]"
_UNDECODED = "\N{REPLACEMENT CHARACTER}".encode()
_ENDING_BYTES = 1 << 12
_SCAN_BYTES = 1 << 22


class DelimitedTable(GridTable):
    _unit = "line"

    def __init__(self, source: FileContent, gene_list: bool) -> None:
        self._source, self._lines = source, split_lines(source.name, source.utf8())
        ending = Lines(source.name, self._lines.content[-_ENDING_BYTES:].replace(b'"', b""), self._lines.separator)
        super().__init__(source.name, self._lines, gene_list, ending)
        layout = self.layout
        if source.suffix == ".rnk" and not layout.has_header and len(self.names) == 2:
            self.names = ["gene", "score"]
            self.layout = replace(layout, names=self.names)
        numbers = [
            cell for row in layout.sample for cell, kind in zip(row, layout.kinds, strict=True) if kind == "number"
        ]
        # Semicolons are what spreadsheets use where the comma is the decimal mark.
        has_commas = self._lines.separator == ";" and any("," in cell and is_number(cell) for cell in numbers)
        self._usual_mark = "," if has_commas else decimal_mark(numbers, None)

    def _read(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        return self._read_with_arrow(roles) or super()._read(roles)

    def _read_with_arrow(self, roles: Mapping[str, Role]) -> dict[str, Any] | None:
        content, separator, start = self._lines.content, self._lines.separator, self._body_start()
        numeric = [
            name for name, role in roles.items() if role == "number" or (role == "any" and self.kind(name) == "number")
        ]
        if any(role == "any" and name not in numeric for name, role in roles.items()) or self._is_irregular(start):
            return None
        quoted = content.find(b'"', start) >= 0
        try:
            table = csv.read_csv(
                pa.BufferReader(self._source.for_arrow(content)[start:]),
                csv.ReadOptions(column_names=self.names, block_size=max(1 << 20, 64 * start if start < 1 << 20 else 0)),
                csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
                csv.ConvertOptions(
                    column_types={name: pa.float64() if name in numeric else pa.string() for name in roles},
                    include_columns=list(roles),
                    null_values=list(MISSING_MARKS),
                    decimal_point=self._usual_mark or ".",
                ),
            )
        except pa.ArrowInvalid:
            return None
        columns = dict(zip(roles, table.columns, strict=True))
        if quoted and table.num_rows != self._count_lines(start):
            return None
        if self._may_have_blank_rows(columns, numeric, start) or any(
            self._loses_digits(name, columns) for name in numeric
        ):
            return None
        return columns

    def _body_start(self) -> int:
        ends = zip(range(self.layout.first_line - 1), _LINE_END.finditer(self._lines.content), strict=False)
        return max((end.end() for _, end in ends), default=0)

    def _is_irregular(self, start: int) -> bool:
        """Whether the body has comments, aligned columns, quotes after spaces, or text that could not be decoded."""
        content, separator = self._lines.content, self._lines.separator.encode()
        if (first := content.find(_UNDECODED[:1], start)) >= 0 and content.find(_UNDECODED, first) >= 0:
            return True
        comment = rb"%s*+#(?!N/A%s)" % (_FILLER, re.escape(separator))
        if content.find(b"#", start) >= 0 and (
            re.compile(comment).match(content, start) or re.compile(rb"[\r\n]" + comment).search(content, start)
        ):
            return True
        if separator == b" ":
            # Arrow splits only at single spaces, so any other byte that could be white space is irregular, as is a
            # space that is not between two cells. Starting with a set of bytes lets the search skip ahead.
            return re.compile(rb"[^!-~\r\n](?:(?<![!-~] )|(?![!-~]))").search(content, start) is not None
        return content.find(b'"', start) >= 0 and content.find(b' "', start) >= 0

    def _count_lines(self, start: int) -> int:
        """The lines of the body that are not empty."""
        body, count = np.frombuffer(self._lines.content, np.uint8)[start:], 1
        for at in range(0, len(body), _SCAN_BYTES):
            part = body[at : at + _SCAN_BYTES + 1]
            breaks = (part == ord("\n")) | (part == ord("\r"))
            count += int(np.count_nonzero(breaks[:-1] > breaks[1:]))
        return count

    def _may_have_blank_rows(self, columns: Mapping[str, Any], numeric: list[str], start: int) -> bool:
        if not all(columns[name].null_count for name in numeric):
            return False
        # Looking at the columns is quicker than searching every line, and nearly always settles it.
        empty = [
            as_texts(column, name).equals("").to_numpy() == 1 for name, column in columns.items() if name not in numeric
        ]
        if not np.all(
            empty + [np.isnan(as_numbers(columns[name], name).to_numpy()) for name in numeric[:1]], axis=0
        ).any():
            return False
        blank = rb"[\r\n](?:%s|%s)++(?![^\r\n])" % (_FILLER, re.escape(self._lines.separator.encode()))
        return re.compile(blank).search(self._lines.content, start) is not None

    def _loses_digits(self, name: str, columns: Mapping[str, Any]) -> bool:
        """Whether a column that looks like integers has any that a float cannot hold."""
        place = self.names.index(name)
        if any(is_number(row[place]) and not row[place].lstrip("+-").isdigit() for row in self.layout.sample):
            return False
        sizes = np.abs(as_numbers(columns[name], name).to_numpy())
        return bool(((sizes >= 2**53) & (sizes <= 2**64)).any())

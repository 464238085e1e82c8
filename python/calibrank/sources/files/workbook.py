"""Excel and OpenDocument workbooks. A sheet is written out as text, and then read as any other."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from calibrank.base.errors import InputError
from calibrank.sources.files.delimited import DelimitedTable
from calibrank.sources.files.formats import choose_part
from calibrank.sources.files.lines import Dialect, read_head

if TYPE_CHECKING:
    from calibrank.sources.files.content import FileContent

DIALECT = Dialect("\t")
_OPENDOCUMENT = b"mimetypeapplication/vnd.oasis"


def _cell_text(cell: Any) -> str:
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    if type(cell) is str:
        # A heading may be wrapped, and a row of the sheet must stay one line.
        return cell if cell.isprintable() else " ".join("".join(c if c >= " " else " " for c in cell).split())
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return cell.value if isinstance(cell, CellError) else str(cell)


class Workbook:
    def __init__(self, content: FileContent) -> None:
        self._content = content
        with self._reading():
            book = CalamineWorkbook.from_filelike(io.BytesIO(content.read()))
        self.names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self._cells = cache(partial(book.get_sheet_by_name, load_merged_cells=_OPENDOCUMENT not in content.start))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except CalamineError as error:
            cause = f"it is damaged, cut short, or a zip file of several files that is not a workbook ({error})"
            raise InputError(f"Cannot read {self._content.name}: {cause}.") from error

    def sheet(self, wanted: str | None) -> tuple[str, FileContent]:
        """The name of the sheet that was asked for, or of the only one with data, and its cells as text."""
        with self._reading():
            names = [name for name in self.names if wanted is not None or self._cells(name).height]
            name = choose_part("sheet", wanted, names, self._content.name)
            cells = self._cells(name)
            rows: list[list[Any]] = cells.to_python(preserve_errors=True)
        top, left = cells.start or (0, 0)
        for (first, start), (last, end) in cells.merged_cell_ranges or ():
            if 0 <= first - top < len(rows) and 0 <= start - left < len(rows[0]):
                value = rows[first - top][start - left]
                # Text that spans columns is a title or a band, which the layout knows by the gaps beside it.
                width = min(end - start + 1, len(rows[0]) - start + left) if type(value) is float else 1
                for row in rows[first - top : last - top + 1]:
                    row[start - left : start - left + width] = [value] * width
        text = io.StringIO()
        text.write("\n" * top)
        csv.writer(text, delimiter=DIALECT.separator, lineterminator="\n").writerows(
            map(_cell_text, row) for row in rows
        )
        return name, self._content.replaced_by(text.getvalue().encode(errors="replace") or b"\n")

    def table(self, wanted: str | None) -> DelimitedTable:
        name, content = self.sheet(wanted)
        table = DelimitedTable(content, read_head(content, DIALECT), "row")
        table.selection = {"sheet": name}
        return table

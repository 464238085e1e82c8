"""Rows of untyped cells as a table: a worksheet, or delimited text read line by line."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from calibrank.base import wording
from calibrank.base.errors import InputError
from calibrank.sources.files.cells import MISSING_MARKS, convert
from calibrank.sources.files.layout import HEAD_ROWS, Row, find_layout, is_comment, is_marked_row
from calibrank.sources.source import Kind, Role, Source

_TOTALS = ("total", "totals", "total:", "grand total")


def head_of(rows: Iterable[Row]) -> list[Row]:
    """The first rows, trimmed, up to a fixed number that are neither blank nor comments."""
    head, seen, cells_seen = [], 0, 0
    for line, cells in rows:
        head.append((line, trimmed := [cell.strip() for cell in cells] or [""]))
        if any(trimmed) and not is_comment(trimmed):
            seen, cells_seen = seen + 1, cells_seen + len(cells)
            if seen == HEAD_ROWS or (seen >= 30 and cells_seen > 10_000):
                break
    return head


class GridTable(Source):
    _unit = "row"
    _usual_mark: str | None = None

    def __init__(self, file: str, rows: Iterable[Row], gene_list: bool, ending: Iterable[Row]) -> None:
        """`ending` is the last few of `rows`, which can be had without reading them all."""
        self._file, self._rows = file, rows
        self.layout = find_layout(head_of(rows), file, gene_list)
        self.names = self.layout.names
        last = [cells[0].strip() for _, cells in ending if any(cells)][-1:]
        if last and last[0].lower() in _TOTALS and [cells[0] for cells in self.layout.sample].count(last[0]) <= 1:
            raise InputError(f"{file} ends with a row of totals ({last[0]!r}), which is not data. Remove that row.")

    def kind(self, name: str) -> Kind:
        return self.layout.kinds[self.names.index(name)]

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        roles = {name: role if isinstance(role, str) else "any" for name, role in roles.items()}
        return self._read({name: "any" if self._has_whole_floats(name, role) else role for name, role in roles.items()})

    def _has_whole_floats(self, name: str, role: Role) -> bool:
        """Whether ids or labels are integers that pandas wrote as 7157.0, as it does once one is missing."""
        if role != "text" or self.kind(name) != "number":
            return False
        place = self.names.index(name)
        cells = [row[place] for row in self.layout.sample if row[place] not in MISSING_MARKS]
        return bool(cells) and all(cell.endswith(".0") for cell in cells)

    def _read(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        width, first_line, places = len(self.names), self.layout.first_line, [self.names.index(name) for name in roles]
        lines: list[int] = []
        used: list[str] = []
        for line, cells in self._rows:
            if line < first_line or not cells:
                continue
            first = cells[0].strip()
            if is_comment([first]) if first else not "".join(cells).strip():
                if is_marked_row(cells, self.layout.kinds):
                    raise InputError(
                        f"In {self._file}, {self._unit} {line} starts with # like a comment, but is a whole row of "
                        "data. To keep it, remove the #. To skip it, put a space after the #."
                    )
                continue
            if len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip()):
                cause = "The file may be cut short" if len(cells) < width else "A cell may hold an unquoted separator"
                has = wording.count(len(cells), "cell")
                raise InputError(f"In {self._file}, {self._unit} {line} has {has} where others have {width}. {cause}.")
            lines.append(line)
            used += [cells[place].strip() for place in places]

        def place(name: str, index: int) -> str:
            return f"In {self._file}, {self._unit} {lines[index]} of column {name!r}"

        return {
            name: convert(used[offset :: len(places)], role, self._usual_mark, partial(place, name))
            for offset, (name, role) in enumerate(roles.items())
        }

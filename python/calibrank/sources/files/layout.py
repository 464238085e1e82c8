"""Finding the table in the first rows of a file: a line that is unlike those under it is not data."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from calibrank._core import TextRow, is_comment
from calibrank.base.errors import InputError
from calibrank.sources.files import headings
from calibrank.sources.files.cells import (
    NO_NUMBER,
    counts_rows,
    is_id_heading,
    is_number,
    is_unlike,
    is_word,
    numeric_columns,
    shape_of,
)
from calibrank.sources.files.lines import Head, usual_width

if TYPE_CHECKING:
    from calibrank.sources.source import Kind

_CAPTION = re.compile(
    r"(suppl?(ement\w*|\.)? |extended )?(table|figure|fig\.|data( ?set)?) +S?\d|sep=.?\s*$", re.IGNORECASE
)
_CHROMOSOMES = ("X", "Y", "XY", "M", "MT")
_MOST_TITLES = 20


@dataclass(frozen=True)
class Layout:
    names: list[str]
    kinds: list[Kind]
    header: list[TextRow]
    """The rows that the names come from."""
    skipped: list[TextRow]
    """Titles and other rows that are neither header nor data. Comments are not among them."""
    start: TextRow
    """The first row of the body, which may be a comment."""
    sample: list[list[str]]
    """The first rows of data."""

    def column(self, place: int) -> list[str]:
        return [cells[place] for cells in self.sample]


class _Body:
    """What the rows of data are like, going by the last of the first rows."""

    def __init__(self, rows: list[TextRow], file: str) -> None:
        self.rows, self.file = rows, file
        self.width = usual_width([row.cells for row in rows])
        self.numeric = numeric_columns([row.cells for row in rows], self.width)
        self.id_place = min(set(range(self.width)).difference(self.numeric), default=None)
        last = [row.cells for row in rows[len(rows) // 2 :] if len(row.cells) == self.width]
        self.used = [place for place, cells in enumerate(zip(*last, strict=True)) if any(cells)]

    def fits(self, row: TextRow) -> bool:
        """A header may lack the heading of R's row names, or have one more."""
        return len(row.cells) >= self.width - 1 and not any(row.cells[self.width + 1 :])

    def under(self, index: int, place: int) -> list[str]:
        return [row.cells[place] for row in self.rows[index + 1 : index + 60] if len(row.cells) == self.width]

    def values(self, row: TextRow) -> list[str]:
        """The cells above the columns of numbers."""
        cells, shift = row.cells, max(self.width - len(row.cells), 0)
        return [cells[place - shift] for place in self.numeric if place >= shift]

    def id_is_unlike(self, index: int, above: int = 0) -> bool:
        """Whether a row lacks an id like those under it, or like those under the row `above`."""
        cells = self.rows[index].cells
        if self.id_place is None or len(cells) < self.width:
            return False
        cell, below = cells[self.id_place], self.under(max(index, above), self.id_place)
        return is_unlike(cell, below) if cell else all(below)

    def has_words(self, index: int) -> bool:
        """Whether a row has words where the others have numbers. Chromosome X beside an id is no such word."""
        words = [cell for cell in self.values(self.rows[index]) if is_word(cell)]
        if words and self.id_place is not None and all(word in _CHROMOSOMES for word in words):
            return self.id_is_unlike(index) or any(map(is_id_heading, self.rows[index].cells))
        return bool(words)

    def names_by_numbers(self, index: int) -> bool:
        """Whether a row without such words is a header all the same, as one of days or of pandas' 0, 1, 2 is."""
        cells, values = self.rows[index].cells, self.values(self.rows[index])
        if len(cells) != self.width or not (first := self.under(index, 0)):
            return False
        if not cells[0] and all(first) and all(cells[1:]):
            return counts_rows(first) or all(map(str.isdigit, cells[1:]))
        if not all(values):
            return False
        if self.id_place is not None and len(label := cells[self.id_place]) > 1 and is_id_heading(label):
            return not any(map(is_id_heading, self.under(index, self.id_place)[:3]))
        if not all(map(str.isdigit, values)):
            return False
        is_counted = cells[0] == "0" and counts_rows(cells)
        if not is_counted and not (len(values) > 1 and self.id_is_unlike(index)):
            return False
        columns = [self.under(index, place) for place in range(self.width)]
        unlike = [not any(map(str.isdigit, column)) for column in columns]
        if not is_counted:
            return all(unlike[place] for place in self.numeric)
        if any(unlike) or self.width > 2:
            return True
        if self.width == 1 or any(row.cells == cells for row in self.rows[index + 1 :]):
            return False
        raise InputError(
            f"The layout of {self.file} is ambiguous: line {self.rows[index].line} could be data, or the header that "
            "pandas writes for columns without names. Put a line of names at the top, in its place if it is no data."
        )


def find_layout(head: Head, file: str, *, has_header: bool = True) -> Layout:
    """With `has_header` false, the first full row is data whatever it is like."""
    content = head.content
    rows, n_annotations = _without_annotations(head, content)
    while len(rows) > 1 and _CAPTION.match(" ".join(rows[0].cells)):
        del rows[0]
    if not rows:
        raise InputError(f"{file} is empty: it has no rows besides comments and blank lines.")
    body = _Body(rows, file)
    header, first = _header_above_numbers(body) if body.numeric else _header_above_text(body)
    if header and not has_header:
        header, first = [], rows.index(header[-1])
    named = [row.cells for row in header]
    if has_header and (commented := _commented_header(head, body, header, first)):
        first = rows.index(header[0]) if header else first
        header, named = [commented[0]], [commented[1]]
    if first == len(rows):
        raise InputError(f"{file} has a header but no rows.")
    repeat = header[-1].cells if header else None
    sample = [row.cells for row in rows[first:] if len(row.cells) == body.width and row.cells != repeat]
    names = headings.fitted(headings.joined(named), body.width, sample, 0 in body.numeric, file)
    if len(names) != body.width:
        raise InputError(
            f"The header of {file} names {len(names)} columns, but line {rows[first].line} has "
            f"{len(rows[first].cells)}. If the file was cut short or lacks cells, write it again."
        )
    kinds = _kinds(body, names, sample, bool(header))
    kinds[1 : 1 + n_annotations] = ["other" if kind == "number" else kind for kind in kinds[1 : 1 + n_annotations]]
    above = [row for row in content if row.line < rows[first].line]
    end = max((row.line for row in (*above, *header)), default=0)
    start = next(row for row in head.rows if row.line > end)
    names = [name or f"column_{number}" for number, name in enumerate(names, 1)]
    return Layout(names, kinds, header, [row for row in above if row not in header], start, sample)


def _without_annotations(head: Head, content: list[TextRow]) -> tuple[list[TextRow], int]:
    """GCT counts, on its second line, the columns and rows that annotate its matrix. Gives the number of columns."""
    version = head.rows[0].cells[0] if head.rows else ""
    sizes = [cell for cell in content[0].cells if cell] if content else []
    if version not in ("#1.2", "#1.3") or len(sizes) not in (2, 4) or not all(map(str.isdecimal, sizes)):
        return list(content), 0
    n_columns, n_rows = map(int, sizes[2:] or (1, 0))
    return content[1:2] + content[2 + n_rows :], n_columns


def _kinds(body: _Body, names: list[str], sample: list[list[str]], has_header: bool) -> list[Kind]:
    numeric, kinds = set(body.numeric), list["Kind"]()
    for place, (name, *cells) in enumerate(zip(names, *sample, strict=True)):
        # R and pandas write the row numbers first, under no heading.
        is_index = place == 0 < body.width - 1 and (
            all(map(str.isdigit, cells)) if has_header else len(numeric) < body.width and counts_rows(cells)
        )
        if not name and (is_index or not any(cells)):
            kinds.append("other")
        else:
            is_sparse = place not in numeric and all(cell in NO_NUMBER or is_number(cell) for cell in cells)
            kinds.append("number" if place in numeric or is_sparse else "text")
    return kinds


def _header_above_numbers(body: _Body) -> tuple[list[TextRow], int]:
    """The rows of the header, and the index of the first row of data."""
    rows, header = body.rows, list[TextRow]()
    plain = (at for at, row in enumerate(rows[:_MOST_TITLES]) if body.fits(row) and _is_plain_header(body, row))
    plain_at, after = next(plain, 0), 0
    for index, row in enumerate(rows):
        if not body.fits(row):
            continue
        values = body.values(row)
        if header and index == after and headings.names_index(header[-1].cells, row.cells):
            header.append(row)
        elif header and index > plain_at and _ends_header(body, header[-1], index):
            # Units stand under the headings of numbers only. Any other row is data, even if it has a bad cell.
            is_units = any(values) and not any(map(is_number, values)) and not row.cells[0]
            return header, after + (is_units and index == after and all(body.under(index, 0)))
        elif body.has_words(index) or body.names_by_numbers(index):
            is_title = bool(header) and headings.is_title(header[-1], row)
            header = [row] if is_title or index > after else [*header, row]
        elif len(row.cells) < body.width or NO_NUMBER.issuperset(values):
            continue
        elif index < plain_at and body.id_is_unlike(index, plain_at):
            # Settings, or bands with numbers for names.
            continue
        else:
            break
        after = index + 1
    if len(header) == 1 and len(header[0].cells) < body.width and headings.is_prose(header[0].cells):
        return [], after
    could_be_data = (len(row.cells) == body.width and not headings.is_prose(row.cells) for row in rows)
    return header, after if header else next((at for at, could in enumerate(could_be_data) if could), 0)


def _ends_header(body: _Body, heading: TextRow, index: int) -> bool:
    """Whether a row under a heading is not one more of them."""
    row = body.rows[index]
    is_complete, is_unlike = headings.is_complete(heading.cells, body.used), body.id_is_unlike(index)
    if any(map(is_number, body.values(row))):
        return is_complete or not (is_unlike or any(is_id_heading(cell) for cell in row.cells[:1] if len(cell) > 1))
    names_the_ids = is_unlike and bool(row.cells[0]) and not heading.cells[0]
    return is_complete and not names_the_ids and not headings.is_title(heading, row)


def _is_plain_header(body: _Body, row: TextRow) -> bool:
    """Whether a row has a known heading of ids, and a word above every column of numbers."""
    return all(map(is_word, body.values(row))) and any(is_id_heading(cell, strictly=True) for cell in row.cells[:50])


def _header_above_text(body: _Body) -> tuple[list[TextRow], int]:
    """Without numbers to go by, the first full row is the header, unless it has a value that recurs below."""
    for index, row in enumerate(body.rows):
        cells, following = row.cells, body.rows[index + 1 : index + 2]
        is_sparse = headings.is_prose(cells) or (not all(cells[1:]) and any(all(row.cells) for row in following))
        if body.fits(row) and not (body.width > 1 and following and is_sparse):
            recurs = len(cells) == body.width > 1 and any(
                cell and (cell in NO_NUMBER or cell in body.under(index, place)) for place, cell in enumerate(cells)
            )
            is_repeated = any(other.cells == cells for other in body.rows[index + 1 :])
            is_data = recurs and not is_repeated and not any(is_id_heading(cell, strictly=True) for cell in cells)
            return ([], index) if is_data else ([row], index + 1)
    return [], 0


def _commented_header(head: Head, body: _Body, header: list[TextRow], first: int) -> tuple[TextRow, list[str]] | None:
    """The last comment above the table, if it is a header that starts with `#` and the table has no better."""
    top = header[0] if header else body.rows[min(first, len(body.rows) - 1)]
    comment = next((row for row in reversed(head.rows) if row.line < top.line and is_comment(row.cells[0])), None)
    if comment is None:
        return None
    cells = [comment.cells[0].lstrip("#").strip(), *comment.cells[1:]]
    cells = cells[1:] if not cells[0] and len(cells) > body.width else cells
    if len(cells) != body.width:
        return None
    if body.numeric:
        is_better = not header or any(map(is_number, body.values(header[-1])))
        fits = is_better and any(is_word(cells[place]) for place in body.numeric)
    else:
        is_better = not any(is_id_heading(cell, strictly=True) for row in header for cell in row.cells)
        fits = is_better and any(is_id_heading(cell) and shape_of(cell) != "phrase" for cell in cells)
    return (comment, cells) if fits else None

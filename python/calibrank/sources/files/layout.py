"""Finding the table in the first rows of a file: its width, its header and what its columns hold."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from calibrank.base.errors import InputError
from calibrank.sources.files.cells import MISSING_MARKS, is_id_heading, is_number, is_word
from calibrank.sources.files.lists import header_of_list

if TYPE_CHECKING:
    from calibrank.sources.source import Kind

Row: TypeAlias = tuple[int, list[str]]
"""A line number, and the cells without surrounding spaces."""

HEAD_ROWS = 200
_CELLS_TYPED = 4000
_CAPTION = re.compile(
    r"(suppl?(ement\w*|\.)? |extended )?(table|figure|fig\.|data( ?set)?) +S?\d|sep=.?\s*$", re.IGNORECASE
)
_SPREADSHEET_ERRORS = ("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#SPILL!", "#VALUE!")
DEPMAP_SUFFIX = re.compile(r"\(\d+\)$")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    kinds: list[Kind]
    has_header: bool
    first_line: int
    """Where the data begin."""
    sample: list[list[str]]
    """The first rows of data."""


def is_comment(cells: list[str]) -> bool:
    # A spreadsheet's errors also start with #, and the rest of such a row is still data.
    return cells[0].startswith("#") and cells[0] not in MISSING_MARKS and cells[0] not in _SPREADSHEET_ERRORS


def is_marked_row(cells: list[str], kinds: Sequence[Kind]) -> bool:
    """Whether a line that starts with # is a whole row of data, so that it may be no comment at all."""
    if len(cells) != len(kinds) or not is_comment([cells[0].strip()]) or cells[0].strip()[1:2] in ("", " "):
        return False
    numbers = [cell.strip() for cell, kind in zip(cells, kinds, strict=True) if kind == "number"]
    return any(map(is_number, numbers)) and not any(is_word(cell) for cell in numbers if not cell.startswith("#"))


def is_content(cells: list[str]) -> bool:
    return any(cells) and not is_comment(cells)


def usual_width(rows: Sequence[list[str]]) -> int:
    """The commonest number of cells. Later rows decide a draw, since titles come first."""
    return Counter(len(cells) for cells in reversed(rows)).most_common(1)[0][0]


def numeric_columns(rows: Sequence[list[str]], width: int) -> list[int]:
    """The columns in which most values are numbers, or at least the last is when few rows have any."""
    full = [cells for cells in rows if len(cells) == width]
    full = full[-max(_CELLS_TYPED // width, 12) :]
    columns = []
    for index, cells in enumerate(zip(*full, strict=True)):
        words = [is_word(cell) for cell in cells if cell not in MISSING_MARKS]
        if words and (2 * sum(words) <= len(words) or (len(words) < 6 and not words[-1])):
            columns.append(index)
    return columns


def find_layout(rows: Sequence[Row], file: str, gene_list: bool) -> Layout:
    content = [row for row in rows if is_content(row[1])]
    while len(content) > 1 and _CAPTION.match(" ".join(content[0][1])):
        del content[0]
    if not content:
        raise InputError(f"{file} is empty: it has no rows besides comments and blank lines.")
    width = usual_width([cells for _, cells in content])
    numeric = numeric_columns([cells for _, cells in content], width)
    if gene_list:
        header, start = header_of_list([cells for _, cells in content], width, numeric)
    elif numeric:
        header, start = _header_above_numbers(content, width, numeric, file)
    else:
        header, start = _header_above_text(content, width)
    if header is None and start < len(content):
        header = _commented_header(rows, content[start][0], width, numeric)
    elif header is not None and not numeric and not any(map(is_id_heading, header)):
        commented = _commented_header(rows, content[start - 1][0], width, numeric)
        header, start = (header, start) if commented is None else (commented, start - 1)
    if start == len(content):
        raise InputError(f"{file} has a header but no rows.")
    sample = [cells for _, cells in content[start:] if len(cells) == width]
    headings = _aligned(header or [""] * width, width, sample, numeric, file)
    if len(headings) != width:
        raise InputError(
            f"The header of {file} names {len(headings)} columns, but line {content[start][0]} has "
            f"{len(content[start][1])}. If the file was cut short or lacks cells, write it again."
        )
    kinds: list[Kind] = []
    for index, heading in enumerate(headings):
        cells = [row[index] for row in sample]
        # R and pandas write the row numbers first, under no heading.
        is_index = index == 0 < width - 1 and (
            all(map(str.isdigit, cells)) if header else len(numeric) < width and _counts_rows(cells)
        )
        if not heading and (is_index or not any(cells)):
            kinds.append("other")
        else:
            kinds.append("number" if index in numeric or MISSING_MARKS.issuperset(cells) else "text")
    names = [heading or f"column_{number}" for number, heading in enumerate(headings, 1)]
    above = content[start - 1][0] if start else 0
    rows_of_data = (line for line, cells in rows if line > above and is_marked_row(cells, kinds))
    return Layout(names, kinds, header is not None, min([content[start][0], *rows_of_data]), sample)


def _counts_rows(cells: list[str]) -> bool:
    """Whether a column is the row numbers that R and pandas write."""
    return any(cells == [str(number) for number in range(first, first + len(cells))] for first in (0, 1))


def _header_above_numbers(
    content: list[Row], width: int, numeric: list[int], file: str
) -> tuple[list[str] | None, int]:
    """The header, if there is one, and the index of the first row of data."""
    headings: list[int] = []
    for index, (_, cells) in enumerate(content):
        if not width - 1 <= len(cells) <= width + 1:
            continue
        shift = max(width - len(cells), 0)
        values = [cells[column - shift] for column in numeric if column >= shift]
        if any(map(is_word, values)) and not (headings and any(map(is_number, values))):
            headings.append(index)
        elif not headings and _names_its_ids(cells, width, numeric, content[index + 1 :]):
            # The other columns are named by numbers, such as days.
            return cells, index + 1
        elif len(cells) == width and any(cell not in MISSING_MARKS for cell in values):
            break
    else:
        index = len(content)
    # A title has one cell, or a few if it contains the separator. A blank line or a wider row then sets it apart.
    while len(headings) > 1 and _is_title(content[headings[0]], content[headings[1]], width):
        del headings[0]
    if not headings:
        titles = next((at for at in range(index) if _could_be_data(content[at][1], width)), index)
        return None, titles
    first = headings[0]
    if headings[1:2] == [first + 1] and (joined := _joined(content[first][1], content[first + 1][1])):
        return joined, first + 2
    if len(content[first][1]) < width and _is_prose(content[first][1]):
        return None, first + 1
    if stray := [line for line, cells in content[:first] if _could_be_data(cells, width) and all(cells)]:
        raise InputError(f"The layout of {file} is ambiguous: line {stray[0]} looks like data but precedes the header.")
    return content[first][1], first + 1


def _names_its_ids(cells: list[str], width: int, numeric: list[int], later: list[Row]) -> bool:
    if len(cells) == width and later and not cells[0] and _counts_rows([row[0] for _, row in later]):
        return True
    if len(cells) != width or not all(cells[column] for column in numeric) or not later:
        return False
    labels = [cell for column, cell in enumerate(cells) if column not in numeric]
    unnamed_index = not cells[0] and all(row[0] for _, row in later) and all(map(str.isdigit, cells[1:]))
    return unnamed_index or any(is_id_heading(cell) and len(cell) > 1 for cell in labels)


def _is_prose(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return len(filled) == 1 and " " in filled[0]


def _could_be_data(cells: list[str], width: int) -> bool:
    return len(cells) == width and not (_is_prose(cells) and not DEPMAP_SUFFIX.search(cells[0]))


def _is_title(row: Row, below: Row, width: int) -> bool:
    filled, filled_below = (sum(map(bool, cells)) for _, cells in (row, below))
    if filled == 1 and filled_below > 1:
        return len(row[1]) == width or " " in row[1][0] or any(map(is_id_heading, below[1]))
    names_ids = any(is_id_heading(cell) for cell in below[1]) and not any(is_id_heading(cell) for cell in row[1][:1])
    return names_ids and filled_below >= filled and below[1] != row[1]


def _joined(upper: list[str], lower: list[str]) -> list[str] | None:
    """One header from two rows, of which the upper names groups of columns and the lower their members."""
    if len(upper) != len(lower) or all(upper[1:]):
        return None
    if all(lower) and len(set(lower)) == len(lower):
        return lower
    names, group = [], ""
    for above, below in zip(upper, lower, strict=True):
        group = above or (group if below else "")
        names.append(f"{group} {below}".strip())
    return names


def _header_above_text(content: list[Row], width: int) -> tuple[list[str] | None, int]:
    """Without numbers to go by, the first full row is the header, unless it has a mark for a missing number."""
    for index, (_, cells) in enumerate(content):
        following = [row for _, row in content[index + 1 : index + 2]]
        is_title = width > 1 and bool(following) and (_is_prose(cells) or (not all(cells[1:]) and all(following[0])))
        if len(cells) >= width - 1 and not is_title:
            unscored = any(cell and cell in MISSING_MARKS for cell in cells) and not any(map(is_id_heading, cells))
            return (None, index) if unscored else (cells, index + 1)
    return None, 0


def _commented_header(rows: Sequence[Row], before: int, width: int, numeric: list[int]) -> list[str] | None:
    """The last comment above the data, if it is a header that starts with `#`."""
    comments = [cells for line, cells in rows if line < before and any(cells) and is_comment(cells)]
    if not comments:
        return None
    cells = [comments[-1][0].lstrip("#").strip(), *comments[-1][1:]]
    cells = cells[1:] if not cells[0] and len(cells) > width else cells
    fits = len(cells) == width and (
        any(is_word(cells[c]) for c in numeric) if numeric else any(map(is_id_heading, cells))
    )
    return cells if fits else None


def _aligned(header: list[str], width: int, sample: list[list[str]], numeric: list[int], file: str) -> list[str]:
    """A heading for each column. R gives its row names none, and some tools end each line with a separator."""
    if len(header) >= width:
        return header if any(header[width:]) else header[:width]
    if not sample or any(cells[-1] for cells in sample):
        return ["", *header]
    if 0 not in numeric and not is_id_heading(header[0]):
        raise InputError(
            f"The layout of {file} is ambiguous: its header is one name short, and either the first column (row "
            "names) or the empty last one may lack it. Add the missing name."
        )
    return [*header, ""]

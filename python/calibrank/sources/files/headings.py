"""The names of a table's columns, from the one or more rows of its header."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from calibrank.base.errors import InputError
from calibrank.sources.files.cells import is_id_heading, shape_of

if TYPE_CHECKING:
    from calibrank._core import TextRow


def is_prose(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return len(filled) == 1 and " " in filled[0] and not filled[0].endswith(")") and shape_of(filled[0]) != "number"


def is_complete(cells: list[str], used: Iterable[int]) -> bool:
    """Whether a row names each column that is `used`, but for row names, and not as bands that span several do."""
    places = [place for place in used if 0 < place < len(cells)]
    return all(cells[place] not in ("", cells[place - 1]) for place in places)


def is_title(row: TextRow, below: TextRow) -> bool:
    """Whether a row of words above another is no part of the header."""
    if row.cells == below.cells:
        return False
    filled, filled_below = (sum(map(bool, each.cells)) for each in (row, below))
    names_ids = any(is_id_heading(cell, strictly=True) for cell in row.cells[:1])
    if filled == 1 and row.cells[0] and filled_below > 1:
        return not names_ids or bool(below.cells[0])
    names_ids_below = any(is_id_heading(cell, strictly=True) and cell != "0" for cell in below.cells)
    is_full = bool(row.cells[0]) and is_complete(row.cells, range(len(row.cells)))
    return names_ids_below and not names_ids and is_full and filled_below >= filled


def names_index(header: list[str], cells: list[str]) -> bool:
    """Whether a row is the one in which pandas names the index, under a header of several levels."""
    return not header[0] and not any(cells[1:]) and is_id_heading(cells[0])


def joined(rows: list[list[str]]) -> list[str]:
    """One header from several rows, of which the upper name bands of columns. Only as many are used as it takes."""
    if not rows:
        return []
    names = rows[-1]
    for upper in reversed(rows[:-1]):
        if len(upper) != len(names) or (all(names) and len(set(names)) == len(names)):
            break
        below, names, band = names, [], ""
        for above, name in zip(upper, below, strict=True):
            # A heading that fills both rows names one column, and starts no band.
            is_alone = bool(above) and name in ("", above)
            band = "" if is_alone or not (above or name) else above or band
            names.append(above if is_alone else f"{band} {name}".strip())
    return names


def fitted(header: list[str], width: int, sample: list[list[str]], starts_numeric: bool, file: str) -> list[str]:
    """A heading for each column. R gives its row names none, and some tools end each line with a separator."""
    if not header:
        return [""] * width
    if len(header) >= width:
        return header if any(header[width:]) else header[:width]
    if not sample or any(cells[-1] for cells in sample):
        return ["", *header]
    if not starts_numeric and not is_id_heading(header[0]):
        raise InputError(
            f"The layout of {file} is ambiguous: its header is one name short, and either the first column (row "
            "names) or the empty last one may lack it. Add the missing name."
        )
    return [*header, ""]

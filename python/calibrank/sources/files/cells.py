"""What the text of a cell means."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from calibrank.base.errors import InputError
from calibrank.sources.build import arrow_array

if TYPE_CHECKING:
    from calibrank.sources.source import Role

MISSING_MARKS = frozenset(
    ["", ".", "-", "NA", "na", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NAN", "-nan", "NULL", "null", "None"]
)
TRUE_WORDS, FALSE_WORDS = ["TRUE", "True", "true"], ["FALSE", "False", "false"]

_MINUS = "\N{MINUS SIGN}"
_NUMBER = re.compile(
    rf"[-+{_MINUS}]?(?:(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:e[-+{_MINUS}]?[0-9]+)?|inf|infinity)", re.IGNORECASE
)
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_WHOLE = re.compile(r"[-+]?[0-9]{1,20}")
# Numbers that are only for show. They keep a row from being taken for a header, and are then refused by line.
_FORMATTED = re.compile(r"[-+<>(~]?\s?[0-9][0-9.,' \u00a0\u202f]*\s?[%)*]*")

_HEADING_WORDS = "gene|symbol|identifier|id|name|hgnc|ensembl|entrez|ncbi|approved|official|hugo|stable|probe|feature"
_HEADING = re.compile(rf"(?i:(?:{_HEADING_WORDS})s?[\s.-]*)+|x|V1")
_MENTIONS_GENES = re.compile(r"\b(?:genes?|symbols?)\b(?![\s.-]*\d)", re.IGNORECASE)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    """Whether a cell could be a column's name rather than one of its numbers."""
    return cell not in MISSING_MARKS and not is_number(cell) and _FORMATTED.fullmatch(cell) is None


def is_id_heading(cell: str, *, strictly: bool = False) -> bool:
    """Whether a cell reads like the heading of a column of ids: "gene_symbol", or unless `strictly`, "Known genes"."""
    words = cell[:200].replace("_", " ")
    return _HEADING.fullmatch(words) is not None or (not strictly and _MENTIONS_GENES.search(words) is not None)


def looks_like_id(cell: str) -> bool:
    """Whether a cell starts like TP53, KRAS or 7157 rather than like a word."""
    first, *rest = cell.split() or [""]
    in_prose = bool(rest) and rest[0].isalpha() and not rest[0].isupper()
    return (first.isupper() or any(map(str.isdigit, first))) and not in_prose


def decimal_mark(cells: Sequence[str], usual: str | None) -> str | None:
    """The decimal mark of these numbers, or None if it could as well separate thousands.

    `usual` is the mark that the rest of the file points to.
    """
    for mark in ",." if usual == "," else ".,":
        if any(mark in cell and is_number(cell) and not _GROUPED.fullmatch(cell) for cell in cells):
            return mark
    seen = {mark for mark in ".," if any(mark in cell and is_number(cell) for cell in cells)}
    return (usual or ".") if seen <= {usual or "."} else None


def convert(cells: list[str], role: Role, usual_mark: str | None, place: Callable[[int], str]) -> Any:
    """A column from its cells. `place` names the cell at an index, for messages."""
    if role != "text":
        present = {cell for cell in cells if cell not in MISSING_MARKS}
        if role == "number" or all(map(is_number, present)):
            return _numbers(cells, present, usual_mark, place)
        if present <= {*TRUE_WORDS, *FALSE_WORDS}:
            return [cell in TRUE_WORDS if cell in present else None for cell in cells]
        cells = [cell if cell in present else "" for cell in cells]
    for index, cell in enumerate(cells):
        if "\ufffd" in cell:
            raise InputError(f"{place(index)} is not valid UTF-8. Save the file as UTF-8.")
    return arrow_array(cells)


def _numbers(cells: list[str], present: set[str], usual_mark: str | None, place: Callable[[int], str]) -> list[Any]:
    mark = decimal_mark(list(present), usual_mark)
    if mark is None:
        index = next(i for i, cell in enumerate(cells) if _GROUPED.fullmatch(cell) and (usual_mark or ".") not in cell)
        raise InputError(
            f"{place(index)} is {cells[index]!r}, which is ambiguous: its mark could be a decimal one or separate "
            "thousands. Save the file with decimal points and no thousands separators."
        )
    other = "," if mark == "." else "."
    if wrong := {cell for cell in present if other in cell or not is_number(cell)}:
        index = next(index for index, cell in enumerate(cells) if cell in wrong)
        cause = f"the column's other decimal marks are {mark!r}" if is_number(cells[index]) else "a number is needed"
        raise InputError(f"{place(index)} is {cells[index]!r}, but {cause}. Correct it, or write NA if it is missing.")
    # Integers stay integers, so that those beyond 2^53 keep their order.
    parse: Callable[[str], Any] = int if all(map(_WHOLE.fullmatch, present)) else float
    values = {cell: parse(cell.replace(",", ".").replace(_MINUS, "-")) for cell in present}
    return [values.get(cell) for cell in cells]

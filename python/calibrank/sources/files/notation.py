"""How the columns of a text file write their values.

The first rows suggest it. When a later cell shows otherwise, the notation is revised and the file is read again, so
that every batch is read in one way.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank._core import NO_ID, TextColumn, TextFault, TextFaultKind, decimal_marks
from calibrank.sources.build import arrow_array
from calibrank.sources.columns import as_texts
from calibrank.sources.files.cells import FALSE_WORDS, MISSING_MARKS, NO_NUMBER, TRUE_WORDS, is_number
from calibrank.sources.source import Outcome, Role

if TYPE_CHECKING:
    import pyarrow as pa

    from calibrank.sources.files.layout import Layout

_INTEGER_TYPES = ("int64", "uint64")
# Marks for a missing value that also serve as an answer, from the likeliest.
_ANSWERS = ("-", "None", ".")


def _certain_mark(cells: Iterable[str]) -> str | None:
    return next((marks for cell in cells if len(marks := decimal_marks(cell)) == 1), None)


class RevisedError(Exception):
    """The notation has changed, so the pass must start again."""


@dataclass
class Notation:
    layout: Layout
    separator: str
    squeezed: bool = False
    """Whether the file has numbers beyond a float's range."""
    has_errors: bool = False
    """Whether it has a spreadsheet's errors among its numbers."""
    texts: set[int] = field(default_factory=set)
    """The columns that began with numbers, and have other labels too."""
    integers: dict[int, int] = field(default_factory=dict)
    """For each column with integers beyond 2^53, how many of `_INTEGER_TYPES` failed to hold it."""
    labels: dict[tuple[int, Outcome], frozenset[str]] = field(default_factory=dict)
    """The marks for a missing value that are labels in an outcome's column."""

    @cached_property
    def _own_marks(self) -> dict[int, str]:
        """The decimal mark of each column whose first rows show it, if the file has both kinds."""
        numeric = [place for place, kind in enumerate(self.layout.kinds) if kind == "number"]
        if not any("," in cells[place] for cells in self.layout.sample for place in numeric):
            numeric = [next((place for place in numeric if _certain_mark(self.layout.column(place))), 0)]
        return {place: mark for place in numeric if (mark := _certain_mark(self.layout.column(place)))}

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark of the other columns, if anything shows it."""
        marks = set(self._own_marks.values())
        # Semicolons are what spreadsheets use where the comma is the decimal mark.
        cells = (cell for cells in self.layout.sample for cell in cells)
        if not marks and self.separator == ";" and any("," in cell and is_number(cell) for cell in cells):
            return ","
        return marks.pop() if len(marks) == 1 else None

    def mark_of(self, place: int) -> str | None:
        return self._own_marks.get(place, self.mark)

    def _is_numeric(self, place: int, role: Role) -> bool:
        if role in ("number", "text"):
            return role == "number"
        is_labelled = place in self.texts or (isinstance(role, Outcome) and self.labels.get((place, role)))
        return self.layout.kinds[place] != "text" and not is_labelled

    def _integer_type(self, place: int) -> str | None:
        failed = self.integers.get(place, len(_INTEGER_TYPES))
        return _INTEGER_TYPES[failed] if failed < len(_INTEGER_TYPES) else None

    def column(self, place: int, role: Role) -> TextColumn:
        if not self._is_numeric(place, role):
            kept = self.labels.get((place, role), ()) if isinstance(role, Outcome) else ()
            missing = [] if role == "text" else list(MISSING_MARKS.difference(kept))
            return TextColumn.of_texts(place, missing, self._has_whole_numbers(place))
        if self._integer_type(place):
            return TextColumn.of_texts(place, list(NO_NUMBER), False)
        mark = self.mark_of(place)
        return TextColumn.of_numbers(
            place,
            _core.SPREADSHEET_ERRORS if self.has_errors else [],
            decimal_comma=mark == ",",
            mark_is_certain=mark is not None,
            squeezed=self.squeezed,
            rounded=place in self.integers,
        )

    def _has_whole_numbers(self, place: int) -> bool:
        """Whether ids or labels are integers, which pandas writes as 7157.0 once one is missing."""
        cells = (cell for cell in self.layout.column(place) if "." in cell and is_number(cell))
        is_whole = (cell.partition("e")[0].rstrip("0").endswith(".") or "+" in cell for cell in cells)
        return self.layout.kinds[place] != "text" and all(is_whole)

    def finished(self, cells: pa.Array, place: int, role: Role) -> Any:
        """A column that was parsed as text, as its role asks."""
        if role == "text":
            return cells
        if self._is_numeric(place, role):
            import pyarrow as pa
            import pyarrow.compute as pc

            try:
                present = pc.cast(pc.binary_length(cells), pa.bool_())
                return pc.if_else(present, cells, pa.nulls(len(cells), cells.type)).cast(self._integer_type(place))
            except pa.ArrowInvalid:
                self.integers[place] += 1
                raise RevisedError from None
        words = TRUE_WORDS | FALSE_WORDS
        if place in self.texts or not set() < set(self.layout.column(place)) - MISSING_MARKS <= words:
            return cells
        codes, labels = as_texts(cells, "the labels").factorize()
        if not words.issuperset(labels):
            self.texts.add(place)
            raise RevisedError
        is_true = np.array([label in TRUE_WORDS for label in labels] + [False])
        return arrow_array(is_true[np.minimum(codes, len(labels))], missing=codes == NO_ID)

    def settle_labels(self, place: int, role: Outcome, all_labels: Callable[[], Iterable[str]]) -> frozenset[str]:
        """Once the event is named, the column's other value is the non-event, whatever it looks like."""
        if (place, role) not in self.labels:
            event = MISSING_MARKS.intersection([role.event]) - {""}
            seen = set(self.layout.column(place))
            if len(seen - MISSING_MARKS | event) < 2:
                seen = set(all_labels())
            marks = (seen & MISSING_MARKS) - event - {""} if len(seen - MISSING_MARKS | event) == 1 else set()
            other = [mark for mark in _ANSWERS if mark in marks][:1] if len(marks) > 1 else marks
            self.labels[place, role] = event.union(other)
        return self.labels[place, role]

    def revise(self, fault: TextFault, place: int, role: Role) -> bool:
        """Allow for a cell that was refused, if any notation does. The choice of a decimal mark is left out."""
        if fault.kind == TextFaultKind.OUT_OF_RANGE:
            self.squeezed = True
        elif fault.kind == TextFaultKind.LARGE_INTEGER:
            has_fractions = any(not cell.lstrip("-").isdigit() for cell in set(self.layout.column(place)) - NO_NUMBER)
            self.integers[place] = len(_INTEGER_TYPES) if has_fractions else 0
        elif fault.cell in _core.SPREADSHEET_ERRORS:
            self.has_errors = True
        elif role != "number" and not is_number(fault.cell):
            self.texts.add(place)
        else:
            return False
        return True

from collections.abc import Sequence
from typing import Any, ClassVar, Protocol, Self, final

import numpy as np
from numpy.typing import NDArray

from ._columns import Texts

MISSING_MARKS: list[str]
SPREADSHEET_ERRORS: list[str]

class _Dialect(Protocol):
    @property
    def separator(self) -> str: ...
    @property
    def quotes(self) -> bool: ...

@final
class TextRow:
    @property
    def line(self) -> int:
        """Counting from 1."""

    @property
    def offset(self) -> int: ...
    @property
    def cells(self) -> list[str]:
        """Without surrounding spaces."""

@final
class TextRows:
    @property
    def rows(self) -> list[TextRow]: ...
    @property
    def is_enough(self) -> bool:
        """Whether the splitting stopped at the limit."""

    @property
    def open_quote(self) -> int | None:
        """The line of a quote that ended the splitting."""

def split_rows(text: bytes, dialect: _Dialect, most_rows: int | None = None) -> TextRows:
    """The rows of some whole lines, but no blank ones. Comments do not count towards the limit, and wide rows more."""

def decimal_marks(cell: str) -> str:
    """The marks under which the cell is a number: "", ".", "," or both."""

def is_comment(cell: str) -> bool:
    """Whether a line that begins with this cell is a comment."""

@final
class TextColumn:
    """How to read the cells at one place of each row."""

    @staticmethod
    def of_texts(place: int, missing: Sequence[str], whole_numbers: bool) -> TextColumn: ...
    @staticmethod
    def of_numbers(
        place: int, missing: Sequence[str], *, decimal_comma: bool, mark_is_certain: bool, squeezed: bool, rounded: bool
    ) -> TextColumn: ...

@final
class TextFaultKind:
    CELL_COUNT: ClassVar[TextFaultKind]
    OPEN_QUOTE: ClassVar[TextFaultKind]
    MARKED_ROW: ClassVar[TextFaultKind]
    TOTALS: ClassVar[TextFaultKind]
    NOT_UTF8: ClassVar[TextFaultKind]
    NOT_A_NUMBER: ClassVar[TextFaultKind]
    OUT_OF_RANGE: ClassVar[TextFaultKind]
    LARGE_INTEGER: ClassVar[TextFaultKind]

@final
class TextFault:
    @property
    def kind(self) -> TextFaultKind: ...
    @property
    def line(self) -> int: ...
    @property
    def n_cells(self) -> int: ...
    @property
    def column(self) -> int:
        """Among those that are read."""

    @property
    def cell(self) -> str: ...

@final
class ParsedColumn:
    @property
    def values(self) -> NDArray[Any]:
        """Floats, or the bytes of texts."""

    @property
    def offsets(self) -> NDArray[np.int32] | None: ...

@final
class TextParser:
    """Gathers columns from blocks of whole lines, of which the first is `line`."""

    def __new__(
        cls,
        dialect: _Dialect,
        columns: Sequence[TextColumn],
        *,
        width: int,
        header: Sequence[str],
        numeric: Sequence[int],
        line: int,
    ) -> Self: ...
    def feed(self, lines: NDArray[np.uint8], longest: int) -> TextFault | None: ...
    def finish(self) -> TextFault | None: ...
    @property
    def n_rows(self) -> int: ...
    @property
    def n_bytes(self) -> int: ...
    @property
    def n_headers(self) -> int:
        """The repeats of the header that were skipped."""

    def take(self) -> list[ParsedColumn]: ...

def near_misses(missing: Sequence[str], ids: Texts) -> list[tuple[int, str]]:
    """The closest id to each of `missing` that has one, with the closest pairs first."""

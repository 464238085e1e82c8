from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from ._arrays import _Floats, _Keys, _Rows

@final
class Numbers:
    """A borrowed numeric or bool column. A value's *key* is an int64 that is greater when the value is better."""

    @staticmethod
    def from_numpy(values: NDArray[Any], mask: NDArray[np.bool_] | None, name: str) -> Numbers: ...
    @staticmethod
    def from_objects(values: NDArray[np.object_], mask: NDArray[np.bool_] | None, name: str) -> Numbers | None:
        """A copy. None unless the values are all floats or all 64-bit integers, besides None."""

    @staticmethod
    def from_arrow(column: Any, name: str) -> Numbers | None:
        """None if the type has no buffer of numbers."""

    def __len__(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def float_bits(self) -> int:
        """16 or 32 for a column of such floats, else 64."""

    @property
    def key_type(self) -> str:
        """The keys of two columns compare only if this is the same."""

    def oriented(self, higher_is_better: bool) -> Numbers: ...
    def absolute(self) -> Numbers:
        """The same column, read without its signs."""

    def where_labelled(self, labels: Numbers) -> Numbers:
        """The same column, with keys only where there is a label."""

    def to_numpy(self) -> _Floats:
        """A copy, with NaN where a value is missing."""

    def take(self, rows: _Rows) -> Numbers: ...
    def present_keys(self) -> _Keys: ...
    def missing(self) -> tuple[int | None, int]:
        """The first missing row, and how many there are."""

@final
class Texts:
    """A borrowed column of ids or labels. Surrounding spaces are dropped, and an empty text is missing."""

    @staticmethod
    def from_numpy(values: NDArray[Any], mask: NDArray[np.bool_] | None, name: str) -> Texts: ...
    @staticmethod
    def from_arrow(column: Any, name: str) -> Texts | None: ...
    @staticmethod
    def from_objects(values: list[Any], name: str) -> Texts: ...
    @staticmethod
    def from_numbers(numbers: Numbers) -> Texts: ...
    def __len__(self) -> int: ...
    def to_list(self) -> list[str | None]: ...
    def take(self, rows: _Rows) -> Texts: ...
    def equals(self, text: str) -> Numbers:
        """Whether each row is `text`, ignoring ASCII case. It takes one bit a row."""

    def distinct(self) -> tuple[str, ...]:
        """Each text once, in order of first appearance."""

    def factorize(self) -> tuple[_Rows, tuple[str, ...]]:
        """Each row's position in `distinct()` (`NO_ID` if it is missing), and `distinct()`."""

    def encode(self) -> tuple[_Rows, Texts]:
        """As `factorize`, without making a Python string of each text."""

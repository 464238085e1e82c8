from typing import Self, final

from ._arrays import _Rows

@final
class Grouping:
    """The rows of each group, in row order. A row whose code is `NO_ID` is in none."""

    def __new__(cls, codes: _Rows, n_groups: int) -> Self: ...
    def __len__(self) -> int: ...
    def __getitem__(self, group: int, /) -> _Rows: ...
    def offsets(self) -> _Rows:
        """Where each group starts in `order()`, and then where the last one ends."""

    def order(self) -> _Rows:
        """The rows, group after group."""

from collections.abc import Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from ._arrays import _Rows
from ._columns import Numbers, Texts

NO_ID: int

NO_ID_MARKS: list[str]

@final
class Groups:
    """The gene of each row."""

    def __new__(cls, codes: _Rows, n_genes: int) -> Self: ...
    def genes_of(self, rows: _Rows) -> _Rows: ...
    def collapse(self, scores: Numbers, mean: bool) -> Numbers:
        """Each gene's best or mean score."""

@final
class Matcher:
    """Controls and their other names. `owners` gives each other name's control and tier, in sorted order."""

    def __new__(cls, controls: Texts, other_names: Texts, owners: Sequence[tuple[int, int]]) -> Self: ...
    def scan(self, ids: Texts, find_repeats: bool, marks_are_missing: bool) -> tuple[_Rows, _Rows, Groups | None]:
        """The rows that could be controls, the rows with date-like ids, and the groups if any id repeats."""

    def resolve(self, candidates: Texts, marks_are_missing: bool) -> NDArray[np.int64]:
        """The candidate that each control matches, or -1."""

    def contested(self, candidates: Texts) -> _Rows:
        """The candidates that compete with another for some control."""

def loose_forms(ids: Texts) -> list[str]:
    """Each id in lower case, without an Ensembl version or a DepMap suffix."""

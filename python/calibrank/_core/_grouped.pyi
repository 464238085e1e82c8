from collections.abc import Sequence
from typing import ClassVar, Self, TypeAlias, final

import numpy as np
from calibrank.data.sample import Sample
from numpy.typing import NDArray

from ._arrays import _Counts, _Floats, _Rows
from ._columns import Numbers, Texts
from ._ranking import _Cutoffs

# Five integers for each sum: the number of values, then the high bits and the low 32 of the sum and of the squares.
_Moments: TypeAlias = NDArray[np.int64]

MOMENT_BITS: int
CURVE_UNIT: float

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

    def first_rows(self, ids: _Rows, n_ids: int) -> _Rows | None:
        """For each row, the first of its group with the same id. None if no id repeats within a group."""

def label_codes(labels: Numbers) -> NDArray[np.uint8]:
    """0 or 1 for each row, and 2 where the label is missing."""

@final
class TieMethod:
    average: ClassVar[TieMethod]
    min: ClassVar[TieMethod]
    max: ClassVar[TieMethod]
    dense: ClassVar[TieMethod]
    first: ClassVar[TieMethod]

@final
class Ranker:
    def __new__(cls, method: TieMethod, ascending: bool, as_fraction: bool) -> Self: ...
    def lines(self, parts: Sequence[Numbers], length: int, across: bool) -> _Floats:
        """Each part holds lines of `length` values. Ranks each line or, `across` them, each place. Line after line."""

    def within(self, columns: Sequence[Numbers], codes: _Rows, n_groups: int) -> _Floats:
        """The ranks within groups, column after column."""

def codes_of_integers(values: Numbers) -> tuple[_Rows, int] | None:
    """Each value less the lowest, and how many codes there could be. None unless they are whole and close together."""

def count_verbatim(texts: Texts) -> int:
    """The rows that are not missing or empty, and have no space around them."""

@final
class GroupFigures:
    """The metrics are AUC, average precision, reciprocal rank; hit, recall and NDCG at every cutoff; and coverage."""

    @property
    def values(self) -> _Floats:
        """By metric, score and group."""

    @property
    def metrics(self) -> _Moments:
        """By score and metric."""

    @property
    def differences(self) -> _Moments:
        """By pair of scores and metric other than coverage, on the rows that both have."""

    @property
    def roc(self) -> NDArray[np.int64]:
        """By score and point: the jumps of the curves, summed over the groups, in parts of `CURVE_UNIT`."""

    @property
    def precision(self) -> NDArray[np.int64]: ...
    @property
    def hits(self) -> NDArray[np.int64]: ...
    @property
    def true_scored(self) -> _Counts: ...

def measure_groups(
    *,
    grouping: Grouping,
    is_true: NDArray[np.uint8],
    scores: Sequence[Numbers],
    weights: Numbers | None,
    absent: _Rows,
    cutoffs: _Cutoffs,
    intervals: int,
    depth: int,
    start: int,
    stop: int,
) -> GroupFigures:
    """The groups from `start` to `stop`. The curves have `intervals` + 1 points, and that of hits has `depth`."""

@final
class ListBootstrap:
    def __new__(
        cls, sample: Sample, scores: Sequence[Numbers], by_name: Sequence[int], absent: int, cutoffs: _Cutoffs
    ) -> Self: ...
    @property
    def work(self) -> int:
        """About how many rows one replicate reads."""

    def run(self, seed: int, start: int, stop: int) -> _Moments:
        """For each score and then each pair: AUC, average precision, and recall and NDCG at every cutoff."""

def t_tails(t: _Floats, degrees: _Floats) -> _Floats: ...

from collections.abc import Sequence
from typing import Self, TypeAlias, final

from ._arrays import _Counts, _Floats, _Keys, _Rows
from ._columns import Numbers
from ._ids import Groups

_Cutoffs: TypeAlias = Sequence[tuple[int, int | None]]
EXACT_TIE_ROWS: int

@final
class Standings:
    """Where the rungs of a `count_slots` call stand. Give `all_scores` for an exact tie correction."""

    def __new__(cls, counts: _Counts, all_scores: Numbers | None) -> Self: ...
    def percentiles(self, ties: str) -> _Floats: ...
    def summarize(
        self, rungs: _Rows, cutoffs: _Cutoffs
    ) -> tuple[float, float, float, float, list[tuple[int, float, int, int]]]:
        """Median percentile, AUC, its variance and p-value, and for each cutoff k and expected, worst and best hits."""

def percent_rank(scores: Numbers, ties: str) -> _Floats: ...
def recall_at_k(y: Numbers, scores: Numbers, cutoffs: _Cutoffs) -> tuple[list[float], int]:
    """The recalls, and the number of rows without a label."""

def survey_scores(scores: Numbers, n_best: int, whole_table: bool) -> tuple[int, _Keys, _Keys]:
    """The rows that have a score, the best keys, and the keys that may be large blocks of ties."""

def rungs_of(keys: _Keys) -> tuple[_Keys, _Rows]:
    """The sorted distinct keys, and where each key is among them."""

def count_slots(scores: Numbers, rungs: _Keys) -> _Counts:
    """Rows below and at each sorted, distinct rung, then the rows above them all, then the missing rows."""

def validate_many(
    rankings: Sequence[Numbers],
    groups: Groups | None,
    mean: bool,
    sets: tuple[_Rows, _Rows, Sequence[int]],
    cutoffs: _Cutoffs,
) -> _Floats:
    """Found, median percentile, AUC, p-value and hits at each cutoff, laid out by figure, ranking and set.

    `sets` is the rows of all member genes, each set's members as positions among those, and where each set ends.
    """

def benjamini_hochberg(p_values: Numbers) -> _Floats: ...

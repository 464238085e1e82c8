from collections.abc import Sequence
from typing import ClassVar, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._arrays import _Counts, _Floats, _Keys, _Rows
from ._columns import Numbers, Texts
from ._ids import GeneIndex, IdRules, PartialScores
from ._matrix import MatrixBlock

_Cutoffs: TypeAlias = Sequence[tuple[int, int | None]]
LARGE_TIE_SHARE: int
PAIR_FIGURES: list[str]
SCREEN_FIGURES: list[str]
SCREEN_VERDICTS: list[str]
SCREEN_FEWEST_GENES: int

@final
class Ties:
    """Which end of a block of ties its rows are ranked at."""

    MIN: ClassVar[Ties]
    AVERAGE: ClassVar[Ties]
    MAX: ClassVar[Ties]

@final
class SetFigures:
    @property
    def median_percentile(self) -> float: ...
    @property
    def auc(self) -> float: ...
    @property
    def p_value(self) -> float: ...
    @property
    def higher(self) -> float:
        """The chance that a random set ranks at least as high."""

    @property
    def lower(self) -> float: ...

@final
class Hits:
    """A set's genes in the top `k`, over all orders of the ties."""

    @property
    def k(self) -> int: ...
    @property
    def expected(self) -> float: ...
    @property
    def worst(self) -> int: ...
    @property
    def best(self) -> int: ...

@final
class SetRanks:
    """One set in one ranking. The arrays describe the controls that were found, worst first."""

    @property
    def found(self) -> _Rows: ...
    @property
    def genes(self) -> _Rows: ...
    @property
    def percentiles(self) -> _Floats: ...
    @property
    def worse(self) -> _Counts: ...
    @property
    def tied(self) -> _Counts: ...
    @property
    def missing(self) -> list[int]: ...
    @property
    def figures(self) -> SetFigures: ...
    @property
    def auc_variance(self) -> float: ...
    @property
    def hits(self) -> list[Hits]: ...

@final
class Separation:
    @property
    def auc(self) -> float: ...
    @property
    def average_precision(self) -> float: ...

@final
class ControlRanks:
    """Where each control stands among the genes of `index`. With `n_rows`, random sets match a set in rows."""

    def __new__(cls, index: GeneIndex, scores: Numbers, n_rows: _Rows | None) -> Self: ...
    @property
    def n_ranked(self) -> int: ...
    def genes(self) -> _Rows: ...
    def percentiles(self) -> _Floats: ...
    def listed(self, controls: _Rows) -> _Rows:
        """Without those that are another spelling of an earlier one's gene."""

    def shared(self, controls: _Rows, others: _Rows) -> NDArray[np.bool_]: ...
    def summarize(self, controls: _Rows, cutoffs: _Cutoffs) -> SetRanks: ...
    def separation(self, positive: _Rows, negative: _Rows) -> Separation: ...

@final
class Thresholds:
    """The keys at which to count a table's rows: the controls', which `index` must hold, and the `common` ones."""

    def __new__(cls, index: GeneIndex, scores: Numbers, common: _Keys) -> Self: ...
    def keys(self) -> _Keys: ...
    def ranks(self, counts: _Counts) -> ControlRanks: ...

@final
class RankCounts:
    """For some genes, how many of the ranked ones are worse and how many tie."""

    def __new__(cls, worse: _Counts, tied: _Counts, n_ranked: int) -> Self: ...
    def percentiles(self, ties: Ties) -> _Floats: ...
    def hits(self, cutoffs: Sequence[int]) -> _Floats: ...

@final
class Top:
    @property
    def keys(self) -> _Keys: ...
    @property
    def genes(self) -> _Rows: ...

@final
class CommonKeys:
    @property
    def keys(self) -> _Keys: ...
    @property
    def shares(self) -> _Floats: ...

@final
class PairCriteria:
    """Sets, as controls one set after another, and what to find for each. `negatives` ask for the screen's figures."""

    def __new__(
        cls, members: _Rows, offsets: Sequence[int], cutoffs: _Cutoffs, negatives: _Rows | None, min_separation: float
    ) -> Self: ...

@final
class Rankings:
    """`directions` tell for each ranking whether higher is better."""

    @staticmethod
    def wide(index: GeneIndex, columns: Sequence[PartialScores]) -> Rankings: ...
    @staticmethod
    def long(ids: Texts, rules: IdRules, scores: Numbers, groups: _Rows, directions: Sequence[bool]) -> Rankings: ...
    @staticmethod
    def matrix(index: GeneIndex, block: MatrixBlock, directions: Sequence[bool], absolute: bool) -> Rankings: ...
    @property
    def n_scores(self) -> int: ...
    def ranks(self, ranking: int) -> ControlRanks: ...
    def validate(self, criteria: PairCriteria, start: int, stop: int, out: _Floats) -> None:
        """Fills `out[:, start:stop]` by figure, ranking and set: `PAIR_FIGURES`, the recalls, any `SCREEN_FIGURES`."""

def percent_rank(scores: Numbers, ties: str) -> _Floats: ...
def recall_at_k(y: Numbers, scores: Numbers, cutoffs: _Cutoffs) -> tuple[list[float], int]:
    """The recalls, and the number of rows without a label."""

def count_intervals(scores: Numbers, thresholds: _Keys) -> _Counts:
    """Rows below and at each sorted, distinct threshold, then the rows above them all, then the missing rows."""

def top_of(index: GeneIndex, scores: Numbers, n_keys: int, n_in_order: int) -> Top:
    """The best genes, best first. Ties among the first `n_in_order` go by id."""

def common_keys(scores: Numbers) -> CommonKeys:
    """The keys of a batch that may be large ties of its table, with about their shares of the ranked rows."""

def set_against_rest(scores: Numbers, members: int) -> SetFigures:
    """The first rows of a column as a set."""

def benjamini_hochberg(p_values: Numbers) -> _Floats: ...

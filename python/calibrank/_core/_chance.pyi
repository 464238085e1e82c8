from collections.abc import Sequence
from typing import final

from ._arrays import _Counts, _Floats, _Rows
from ._columns import Numbers, Texts

def composite(layers: Sequence[tuple[Numbers, float | Numbers]], out: _Floats) -> None:
    """Writes the weighted mean of the layers that each row has. A weight is the same for all rows, or a column."""

def total_weight(layers: Sequence[tuple[Numbers, float | Numbers]], len: int) -> _Floats: ...

@final
class TopChances:
    @property
    def genes(self) -> _Rows: ...
    @property
    def chances(self) -> _Floats: ...

def top_chances(scores: Numbers, size: int) -> TopChances:
    """The genes that may be among the best `size`, with their chances if ties break at random."""

@final
class MatchedSets:
    """Random sets with as many genes from each stratum as the controls have. `strata` and `ranks` are by gene."""

    def __new__(cls, strata: _Rows, ranks: _Rows, controls: _Rows) -> MatchedSets: ...
    @property
    def n_strata(self) -> int: ...
    def middle_sums(self, seed: int, start: int, stop: int) -> _Counts:
        """Twice the median rank of each random set."""

def row_strata(n_rows: _Rows) -> _Rows:
    """Each gene's stratum of genes with like numbers of rows."""

def crossed_strata(first: Numbers, second: Numbers) -> _Rows:
    """Each gene's stratum of genes that are alike in both columns."""

def sample_genes(ids: Texts, scores: Numbers, share: float) -> _Rows:
    """About `share` of the genes, whatever their order."""

from collections.abc import Sequence

from ._arrays import _Counts, _Floats, _Rows
from ._columns import Numbers

def composite(layers: Sequence[tuple[Numbers, float]], len: int) -> _Floats: ...
def matched_medians(ranks: _Rows, strata: Sequence[tuple[int, int, int]], seed: int, start: int, stop: int) -> _Counts:
    """Twice the median rank of each random set. A stratum is its start, its size and the genes to draw from it."""

def row_strata(n_rows: _Rows) -> _Rows:
    """Each gene's stratum of genes with like numbers of rows."""

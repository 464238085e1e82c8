from collections.abc import Sequence
from typing import ClassVar, Self, final

import numpy as np
from calibrank.data.sample import Sample
from numpy.typing import NDArray

from ._arrays import _Counts, _Floats, _Keys
from ._columns import Numbers

MIN_CLUSTERS: int

# In every result, `n` counts the rows that have both an outcome and a score, and `total` is their weight.

@final
class Detail:
    """How much to find. Each costs more than the one before, and includes it; what is not found is NaN."""

    AUC: ClassVar[Detail]
    PRECISION: ClassVar[Detail]
    VARIANCE: ClassVar[Detail]

@final
class Discrimination:
    positives: int
    negatives: int
    n: int
    positive_weight: float
    total: float
    auc: float
    average_precision: float
    variance: float
    """Of the AUC: DeLong's, or that of the design. NaN unless it was asked for."""
    effective_positives: float
    effective_negatives: float
    degrees: float

@final
class PairedTest:
    difference: Discrimination
    """The first score's figures less the second's, with the variance of the difference in AUC."""
    low: float
    high: float
    z: float
    p_value: float
    n: int
    total: float

@final
class CellTotals:
    weights: _Floats
    positives: int
    negatives: int

@final
class BinTotals:
    rows: _Counts
    weight: _Floats
    events: _Floats
    risk: _Floats
    squared_error: float
    n: int
    total: float

@final
class GapTotals:
    gaps: _Floats
    n: int
    total: float

@final
class Resampler:
    """Draws as many units from each stratum as it has. They are numbered stratum by stratum.

    A replicate follows from the seed and its own number. Number the units by their content, not by their place in a
    table, and no order of the rows can change it either.
    """

    def __new__(cls, sizes: Sequence[int], seed: int) -> Self: ...
    @property
    def units(self) -> int: ...
    def counts(self, start: int, stop: int) -> NDArray[np.uint8]:
        """How often each unit is drawn, one replicate after another."""

@final
class RiskReplicates:
    auc: _Floats
    average_precision: _Floats
    total: _Floats
    squared_error: _Floats
    gaps: _Floats
    """Of the bins that have rows, one replicate after another."""

@final
class RowVariances:
    """What the variances would be if every row were independent."""

    effective_rows: float
    brier: float
    gaps: _Floats
    """Of each bin's gap as a share of all weight, if the risks were right."""

@final
class Bootstrap:
    def __new__(cls, sample: Sample, edges: _Floats) -> Self: ...
    @property
    def units(self) -> int: ...
    @property
    def rows(self) -> int: ...
    def observed(self) -> RiskReplicates: ...
    def replicates(self, resampler: Resampler, start: int, stop: int) -> RiskReplicates: ...
    def row_variances(self) -> RowVariances: ...

def checked_weights(sample: Sample) -> _Floats: ...
def discrimination(sample: Sample, detail: Detail) -> Discrimination: ...
def compare_aucs(sample: Sample, second: Numbers, confidence: float, always_delong: bool) -> PairedTest:
    """Unless both are scored wherever there is an outcome, only `n` means anything."""

def positive_keys(sample: Sample) -> _Keys: ...
def count_cells(sample: Sample, thresholds: _Keys, squared: bool) -> CellTotals:
    """The weights, or their squares, of the rows below and at each threshold, by class."""

def discrimination_of_cells(positives: int, negatives: int, weights: _Floats, squares: _Floats) -> Discrimination:
    """`squares` is empty if there are no weights."""

def bin_sums(sample: Sample, edges: _Floats) -> BinTotals: ...
def bin_gaps(sample: Sample, edges: _Floats) -> GapTotals: ...
def auc_limits(
    auc: float, variance: float, positives: float, negatives: float, confidence: float, degrees: float
) -> tuple[float, float]: ...
def normal_tail(z: float) -> float: ...
def normal_quantile(p: float) -> float: ...
def t_tail(t: float, degrees: float) -> float: ...
def t_quantile(p: float, degrees: float) -> float: ...
def chi_square_tail(x: float, degrees: float) -> float: ...
def gamma_quantile(p: float, shape: float) -> float: ...
def beta_cdf(x: float, a: float, b: float) -> float: ...
def beta_quantile(p: float, a: float, b: float) -> float: ...
def binomial_tail(k: float, n: float, p: float) -> float: ...
def poisson_tail(k: float, mean: float) -> float: ...

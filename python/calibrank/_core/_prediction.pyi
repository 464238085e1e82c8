from typing import Self, TypeAlias, final

from ._arrays import _Counts, _Floats, _Keys
from ._columns import Numbers

# Positives, negatives, AUC, average precision and the AUC's variance.
_Figures: TypeAlias = tuple[int, int, float, float, float]

@final
class Bootstrap:
    def __new__(cls, y: Numbers, proba: Numbers, edges: _Floats) -> Self: ...
    def run(self, seed: int, start: int, stop: int) -> _Floats:
        """AUC, average precision, Brier score and ECE of each replicate, one after another."""

def discriminate(y: Numbers, scores: Numbers, with_variance: bool) -> _Figures: ...
def positive_keys(y: Numbers, scores: Numbers) -> _Keys: ...
def discriminate_slots(counts: _Counts, positives: _Counts) -> _Figures: ...
def bin_sums(y: Numbers, proba: Numbers, edges: _Floats) -> tuple[_Counts, _Counts, _Floats, float]:
    """Each bin's rows, events and summed risk, and the summed squared error."""

def bin_gaps(y: Numbers, proba: Numbers, edges: _Floats) -> tuple[_Floats, int]:
    """Each bin's events less its summed risk, and the rows used."""

def paired_variance(y: Numbers, first: Numbers, second: Numbers) -> float: ...

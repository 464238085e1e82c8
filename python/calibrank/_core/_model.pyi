from collections.abc import Sequence
from typing import Self, final

from calibrank.data.sample import Sample

from ._arrays import _Floats, _Rows

@final
class Ratio:
    """A ratio of two sums. A *unit* is a cluster, or a row if there are none."""

    @property
    def value(self) -> float: ...
    @property
    def variance(self) -> float:
        """The jackknife's, over the units."""

    @property
    def degrees(self) -> float: ...
    @property
    def units(self) -> float: ...
    @property
    def row_variance(self) -> float:
        """By the delta method, were the rows independent."""

    @property
    def cluster_size(self) -> float:
        """How many times that variance it would be if the rows of each cluster were copies."""

@final
class Coefficient:
    @property
    def value(self) -> float: ...
    @property
    def variance(self) -> float: ...
    @property
    def degrees(self) -> float: ...
    @property
    def design_effect(self) -> float:
        """The variance over the inverse of the information."""

@final
class CalibrationLine:
    @property
    def intercept(self) -> Coefficient:
        """With the slope held at 1."""

    @property
    def slope(self) -> Coefficient: ...
    @property
    def free_intercept(self) -> float:
        """The intercept that goes with the slope."""

    @property
    def deviance(self) -> float:
        """Twice the log-likelihood that an intercept gains."""

    @property
    def excess(self) -> float:
        """Events less summed risk."""

@final
class Likelihood:
    @property
    def gradient(self) -> list[float]: ...
    @property
    def information(self) -> list[float]:
        """The entries for intercept², intercept and slope, and slope²."""

@final
class Excursion:
    @property
    def size(self) -> float: ...
    @property
    def variance(self) -> float: ...
    @property
    def degrees(self) -> float: ...

@final
class RangeSums:
    """For each range of rows: the sums of the weights and of their squares, by class."""

    @property
    def non_events(self) -> _Floats: ...
    @property
    def events(self) -> _Floats: ...
    @property
    def non_event_squares(self) -> _Floats: ...
    @property
    def event_squares(self) -> _Floats: ...
    @property
    def risk(self) -> _Floats:
        """Of weight * risk."""

    @property
    def variance(self) -> _Floats:
        """Of weight * risk * (1 - risk)."""

@final
class Cohort:
    """The rows that have an outcome, a risk and a weight above 0, sorted by risk. The weights' mean is 1."""

    def __new__(cls, sample: Sample) -> Self: ...
    def __len__(self) -> int: ...
    @property
    def weighted(self) -> bool:
        """Whether the weights differ."""

    @property
    def simple(self) -> bool:
        """Whether the rows are independent and count alike."""

    @property
    def n_clusters(self) -> int | None:
        """None if no two rows share one."""

    @property
    def interior(self) -> tuple[int, int]:
        """The range of rows whose risk is neither 0 nor 1. The fits use no others."""

    def risks(self, start: int, stop: int) -> _Floats: ...
    def rows_below(self, risks: _Floats) -> list[int]: ...
    def even_cuts(self, parts: int, balanced: bool) -> list[int]:
        """Cuts into ranges of about equal weight that keep ties whole. If `balanced`, the classes weigh the same."""

    def sums(self, cuts: Sequence[int]) -> RangeSums: ...
    def confident_misses(self) -> int:
        """The events at a risk of 0 and the non-events at a risk of 1."""

    def observed_over_expected(self) -> Ratio: ...
    def table_ratio(
        self, rows: tuple[int, int], cut: int, numerator: Sequence[float], denominator: Sequence[float]
    ) -> Ratio:
        """Each sum has four factors: for the non-events and events before `cut`, and for those from there on."""

    def expected_gap(self, start: int, stop: int) -> float:
        """The mean of |events - summed risk| if outcomes were drawn from the risks. It ignores weights."""

    def isotonic_brier(self) -> float: ...
    def calibration_line(self) -> CalibrationLine: ...
    def likelihood(self, intercept: float, slope: float) -> Likelihood: ...
    def largest_excursion(self, intercept: float) -> Excursion: ...

def ratio_of_sums(numerators: _Floats, denominators: _Floats, clusters: _Rows | None) -> Ratio: ...
def loess(x: _Floats, y: _Floats, weights: _Floats, span: float, points: _Floats) -> _Floats: ...

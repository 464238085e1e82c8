from collections.abc import Sequence
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Rows: TypeAlias = NDArray[np.uint32]
_Counts: TypeAlias = NDArray[np.uint64]
_Keys: TypeAlias = NDArray[np.int64]
_Cutoffs: TypeAlias = Sequence[tuple[int, int | None]]
# Positives, negatives, AUC, average precision and the AUC's variance.
_Figures: TypeAlias = tuple[int, int, float, float, float]

__all__ = [
    "DEBUG_BUILD",
    "EXACT_TIE_ROWS",
    "LOGIT_CLIP",
    "NO_ID",
    "NO_ID_MARKS",
    "Bootstrap",
    "Groups",
    "Matcher",
    "Numbers",
    "Standings",
    "Texts",
    "__version__",
    "benjamini_hochberg",
    "bin_gaps",
    "bin_sums",
    "calibration_line",
    "change_counts",
    "composite",
    "count_slots",
    "direction_counts",
    "direction_weights",
    "discriminate",
    "discriminate_slots",
    "expected_gaps",
    "loose_forms",
    "matched_medians",
    "model_shape",
    "paired_variance",
    "percent_rank",
    "positive_keys",
    "recall_at_k",
    "rungs_of",
    "simd_levels",
    "survey_scores",
    "thread_count",
    "validate_many",
]

__version__: str
DEBUG_BUILD: bool
EXACT_TIE_ROWS: int
LOGIT_CLIP: float
NO_ID: int
NO_ID_MARKS: list[str]

@final
class Numbers:
    """A borrowed numeric or bool column. A value's *key* is an int64 that is greater when the value is better."""

    @staticmethod
    def from_numpy(values: NDArray[Any], mask: NDArray[np.bool_] | None, name: str) -> Numbers: ...
    @staticmethod
    def from_objects(values: NDArray[np.object_], mask: NDArray[np.bool_] | None, name: str) -> Numbers | None:
        """A copy. None unless the values are all floats or all 64-bit integers, besides None."""

    @staticmethod
    def from_arrow(column: Any, name: str) -> Numbers | None:
        """None if the type has no buffer of numbers."""

    def __len__(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def float_bits(self) -> int:
        """16 or 32 for a column of such floats, else 64."""

    @property
    def key_type(self) -> str:
        """The keys of two columns compare only if this is the same."""

    def oriented(self, higher_is_better: bool) -> Numbers: ...
    def where_labelled(self, labels: Numbers) -> Numbers:
        """The same column, with keys only where there is a label."""

    def to_numpy(self) -> _Floats:
        """A copy, with NaN where a value is missing."""

    def take(self, rows: _Rows) -> Numbers: ...
    def present_keys(self) -> _Keys: ...
    def missing(self) -> tuple[int | None, int]:
        """The first missing row, and how many there are."""

@final
class Texts:
    """A borrowed column of ids or labels. Surrounding spaces are dropped, and an empty text is missing."""

    @staticmethod
    def from_numpy(values: NDArray[Any], mask: NDArray[np.bool_] | None, name: str) -> Texts: ...
    @staticmethod
    def from_arrow(column: Any, name: str) -> Texts | None: ...
    @staticmethod
    def from_objects(values: list[Any], name: str) -> Texts: ...
    @staticmethod
    def from_numbers(numbers: Numbers) -> Texts: ...
    def __len__(self) -> int: ...
    def to_list(self) -> list[str | None]: ...
    def take(self, rows: _Rows) -> Texts: ...
    def equals(self, text: str) -> Numbers:
        """Whether each row is `text`, ignoring ASCII case. It takes one bit a row."""

    def distinct(self) -> tuple[str, ...]:
        """Each text once, in order of first appearance."""

    def factorize(self) -> tuple[_Rows, tuple[str, ...]]:
        """Each row's position in `distinct()` (`NO_ID` if it is missing), and `distinct()`."""

    def encode(self) -> tuple[_Rows, Texts]:
        """As `factorize`, without making a Python string of each text."""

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

@final
class Standings:
    """Where the rungs of a `count_slots` call stand. Give `all_scores` for an exact tie correction."""

    def __new__(cls, counts: _Counts, all_scores: Numbers | None) -> Self: ...
    def percentiles(self, ties: str) -> _Floats: ...
    def summarize(
        self, rungs: _Rows, cutoffs: _Cutoffs
    ) -> tuple[float, float, float, float, list[tuple[int, float, int, int]]]:
        """Median percentile, AUC, its variance and p-value, and for each cutoff k and expected, worst and best hits."""

@final
class Bootstrap:
    def __new__(cls, y: Numbers, proba: Numbers, edges: _Floats) -> Self: ...
    def run(self, seed: int, start: int, stop: int) -> _Floats:
        """AUC, average precision, Brier score and ECE of each replicate, one after another."""

def thread_count() -> int: ...
def simd_levels() -> tuple[str, list[str]]: ...
def loose_forms(ids: Texts) -> list[str]:
    """Each id in lower case, without an Ensembl version or a DepMap suffix."""

def percent_rank(scores: Numbers, ties: str) -> _Floats: ...
def recall_at_k(y: Numbers, scores: Numbers, cutoffs: _Cutoffs) -> tuple[list[float], int]:
    """The recalls, and the number of rows without a label."""

def survey_scores(scores: Numbers, n_best: int, whole_table: bool) -> tuple[int, _Keys, _Keys]:
    """The rows that have a score, the best keys, and the keys that may be large blocks of ties."""

def rungs_of(keys: _Keys) -> tuple[_Keys, _Rows]:
    """The sorted distinct keys, and where each key is among them."""

def count_slots(scores: Numbers, rungs: _Keys) -> _Counts:
    """Rows below and at each sorted, distinct rung, then the rows above them all, then the missing rows."""

def composite(layers: Sequence[tuple[Numbers, float]], len: int) -> _Floats: ...
def matched_medians(ranks: _Rows, strata: Sequence[tuple[int, int, int]], seed: int, start: int, stop: int) -> _Counts:
    """Twice the median rank of each random set. A stratum is its start, its size and the genes to draw from it."""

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
def discriminate(y: Numbers, scores: Numbers, with_variance: bool) -> _Figures: ...
def positive_keys(y: Numbers, scores: Numbers) -> _Keys: ...
def discriminate_slots(counts: _Counts, positives: _Counts) -> _Figures: ...
def model_shape(y: Numbers, scores: Numbers) -> tuple[_Figures, _Counts, _Counts, float]:
    """The figures, the positives and negatives below a few hundred thresholds, and the isotonic Brier score."""

def bin_sums(y: Numbers, proba: Numbers, edges: _Floats) -> tuple[_Counts, _Counts, _Floats, float]:
    """Each bin's rows, events and summed risk, and the summed squared error."""

def bin_gaps(y: Numbers, proba: Numbers, edges: _Floats) -> tuple[_Floats, int]:
    """Each bin's events less its summed risk, and the rows used."""

def expected_gaps(y: Numbers, proba: Numbers, edges: _Floats) -> float: ...
def calibration_line(y: Numbers, proba: Numbers) -> tuple[tuple[float, float], tuple[float, float], int]:
    """The intercept and the slope, each with its variance, and the number of risks that were clipped."""

def paired_variance(y: Numbers, first: Numbers, second: Numbers) -> float: ...
def direction_counts(expected: Numbers, observed: Numbers, skip: Numbers | None) -> tuple[int, int]:
    """Rows tested and rows correct."""

def direction_weights(
    expected: Numbers, observed: Numbers, skip: Numbers | None, effect: Numbers | None, severity: Numbers | None
) -> tuple[float, float]:
    """The summed weight |effect| * severity of the tested rows and of the correct ones."""

def change_counts(before: Numbers, after: Numbers, tolerance: float) -> tuple[int, int, int]:
    """Rows that rose by more than `tolerance`, fell by more, and did neither."""

"""What a ranking validation returns. Field names are the keys of the JSON."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from calibrank._core import Standings
from calibrank.base.results import Finding, Interval, Result, Verdict

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.base.provenance import Provenance

Side = Literal["positive", "negative"]


@dataclass(frozen=True)
class Check:
    name: str
    value: float
    threshold: float
    verdict: Verdict
    reason: str


@dataclass(frozen=True)
class Recall:
    """The share of the listed controls in the top `k`: expected if ties break at random, and at worst and best."""

    k: int
    value: float
    worst: float
    best: float


@dataclass(frozen=True)
class ControlGene:
    """A control that was found. `matched_as` is its id in the ranking."""

    gene: str
    matched_as: str
    score: float
    percentile: float


@dataclass(frozen=True, eq=False, repr=False)
class ControlGenes(Sequence[ControlGene]):
    """The controls of a set that were found, best first. Records are made on first use: there may be a million."""

    _names: Sequence[str]
    _candidates: Sequence[str | None]
    _candidate_scores: NDArray[np.float64]
    _slots: NDArray[np.uint64]
    _controls: NDArray[np.uint32]
    _matches: NDArray[np.int64]
    _rungs: NDArray[np.uint32]

    @cached_property
    def _standings_order(self) -> list[int]:
        names = [self._names[control] for control in self._controls.tolist()]
        rungs = self._rungs.tolist()
        return sorted(range(len(rungs)), key=lambda at: (-rungs[at], names[at]))

    def percentiles(self, ties: str = "average") -> NDArray[np.float64]:
        """Each gene's percentile, best first. With `ties="min"` it is SQL's `PERCENT_RANK`."""
        return Standings(self._slots, None).percentiles(ties)[np.sort(self._rungs)[::-1]]

    def hits(self, cutoffs: Sequence[int]) -> NDArray[np.float64]:
        """The expected number of these genes in the top k, for each k."""
        figures = Standings(self._slots, None).summarize(self._rungs, [(k, None) for k in cutoffs])[-1]
        return np.array([expected for _, expected, _, _ in figures])

    @cached_property
    def _records(self) -> list[ControlGene]:
        order = self._standings_order
        matches = self._matches[order]
        columns = self._controls[order], matches, self._candidate_scores[matches], self.percentiles()
        return [
            ControlGene(self._names[control], self._candidates[match] or "", score, percentile)
            for control, match, score, percentile in zip(*(column.tolist() for column in columns), strict=True)
        ]

    @overload
    def __getitem__(self, index: int) -> ControlGene: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[ControlGene]: ...
    def __getitem__(self, index: Any) -> Any:
        return self._records[index]

    def __iter__(self) -> Iterator[ControlGene]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._rungs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._records == list(other)

    def __repr__(self) -> str:
        return repr(self._records)


@dataclass(frozen=True)
class SetSummary:
    """How one list of controls ranks. `auc` and `p_value` set its found genes against all other ranked genes."""

    n_listed: int
    n_found: int
    missing: list[str]
    median_percentile: float
    median_interval: Interval
    top_quartile_count: int
    auc: float
    auc_interval: Interval
    p_value: float
    recall: Mapping[str, Recall]


@dataclass(frozen=True)
class Balance:
    """A covariate's mean percentile among the controls, among the random sets, and among all genes."""

    controls: float
    matched: float
    genome: float


@dataclass(frozen=True)
class MatchedNull:
    """The median against random sets with like covariates. The test is one-sided, towards `alternative`."""

    null_median: float
    null_interval: Interval
    p_value: float
    alternative: Literal["higher", "lower"]
    n_draws: int
    n_strata: int
    balance: Mapping[str, Balance]
    _medians: NDArray[np.float64] = field(compare=False, repr=False)

    @property
    def medians(self) -> NDArray[np.float64]:
        """The median percentile of each random set."""
        return self._medians


@dataclass(frozen=True)
class ControlSummary(SetSummary):
    """The positive or the negative controls as a whole, and by source."""

    genes: ControlGenes
    sources: Mapping[str, SetSummary]
    matched_null: MatchedNull | None = None


@dataclass(frozen=True)
class Separation:
    """How well the score tells the positive controls from the negative ones."""

    auc: float
    average_precision: float


@dataclass(frozen=True)
class Variant:
    """The positive controls under a changed score. `checks` also covers the negative ones."""

    n_ranked: int
    n_found: int
    median_percentile: float
    auc: float
    recall: Mapping[str, Recall]
    checks: Mapping[str, Verdict]


@dataclass(frozen=True)
class Layer:
    weight: float
    alone: Variant
    without: Variant


@dataclass(frozen=True)
class WeightChange:
    """The composite with one layer's share of the weight moved by `change`, against the composite as given."""

    layer: str
    change: float
    weight: float
    top_overlap: float
    rank_correlation: float
    checks_changed: bool


@dataclass(frozen=True, repr=False)
class RankingValidation(Result):
    """The verdict on a ranking, and the evidence for it."""

    verdict: Verdict
    n_rows: int
    n_ranked: int
    n_unscored: int
    n_duplicate_rows: int
    checks: list[Check]
    positive: ControlSummary | None
    negative: ControlSummary | None
    positive_vs_negative: Separation | None
    layers: Mapping[str, Layer] | None
    sensitivity: list[WeightChange] | None
    findings: list[Finding]
    provenance: Provenance

    @property
    def sides(self) -> dict[Side, ControlSummary]:
        """The control sets that were given."""
        both: dict[Side, ControlSummary | None] = {"positive": self.positive, "negative": self.negative}
        return {side: summary for side, summary in both.items() if summary is not None}


@dataclass(frozen=True)
class ScoreComparison:
    """A paired DeLong test of one control set's AUC under two scores. `difference` is first less second."""

    controls: Side
    first: str
    second: str
    difference: float
    low: float
    high: float
    z: float
    p_value: float


@dataclass(frozen=True, repr=False)
class RankingComparison(Result):
    """Several scores for the same genes. Each is validated on all that it scores, and compared on those shared."""

    verdict: Verdict
    n_shared: int
    rankings: Mapping[str, RankingValidation]
    comparisons: list[ScoreComparison]
    findings: list[Finding]
    provenance: Provenance

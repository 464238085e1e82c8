"""What a ranking validation returns. Field names are the keys of the JSON."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from calibrank.base.results import Estimate, Finding, Interval, Result, Verdict

if TYPE_CHECKING:
    from calibrank.analyses.ranking.control_genes import ControlGenes
    from calibrank.base.provenance import Provenance
    from calibrank.resampling.matched import MatchedNull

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
class TopGene:
    """One of the best genes. `gene` is None for a row without an id."""

    gene: str | None
    score: float


@dataclass(frozen=True)
class ChangedScore:
    """The positive controls under a changed score. `checks` are those with a threshold, for both sets."""

    n_ranked: int
    n_found: int
    median_percentile: float
    auc: float
    recall: Mapping[str, Recall]
    checks: Mapping[str, Verdict]


@dataclass(frozen=True)
class Layer:
    weight: float
    alone: ChangedScore
    without: ChangedScore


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
    top_genes: Sequence[TopGene] = ()

    @property
    def sides(self) -> dict[Side, ControlSummary]:
        """The control sets that were given."""
        both: dict[Side, ControlSummary | None] = {"positive": self.positive, "negative": self.negative}
        return {side: summary for side, summary in both.items() if summary is not None}


@dataclass(frozen=True)
class ScoreComparison:
    """A paired test of one control set's AUC under two scores. `difference` is first less second."""

    controls: Side
    first: str
    second: str
    difference: float
    low: float
    high: float
    z: float
    p_value: float
    adjusted_p_value: float = math.nan
    """Holm's, over the pairs of scores for this control set."""


@dataclass(frozen=True, repr=False)
class RankingComparison(Result):
    """Several scores for the same genes. Each is validated on all that it scores, and compared on those shared."""

    verdict: Verdict
    n_shared: int
    rankings: Mapping[str, RankingValidation]
    comparisons: list[ScoreComparison]
    findings: list[Finding]
    provenance: Provenance
    shared_auc: Mapping[Side, Mapping[str, Estimate]] = field(default_factory=dict)
    """Each control set's AUC under each score, on the shared genes: the figures that the tests compare."""
    best: Sequence[str] = ()
    """The score that ranks the controls best on those genes, then any that cannot be told from it."""

"""What `evidence_thresholds` returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from calibrank.base.results import Finding, Result
from calibrank.sources.columns import as_numbers

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.base.provenance import Provenance


@dataclass(frozen=True)
class Scale:
    """The thresholds of one score, by points. NaN is a level that it does not reach."""

    pathogenic: Mapping[int, float]
    benign: Mapping[int, float]
    higher_is_better: bool

    def points(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        points, sign = np.where(np.isnan(scores), np.nan, 0.0), 1 if self.higher_is_better else -1
        for side, thresholds in ((1, self.pathogenic), (-1, self.benign)):
            for level, threshold in thresholds.items():
                points[side * sign * scores >= side * sign * threshold] = side * level
        return points


@dataclass(frozen=True)
class Level:
    """One level of evidence, and the variants that get it and no stronger one."""

    evidence: Literal["pathogenic", "benign", "indeterminate"]
    points: int
    likelihood_ratio: float
    """The ratio that it needs."""
    posterior: float
    """The probability of being pathogenic that the ratio makes of the prior."""
    threshold: float
    estimate: float
    """The threshold in the sample itself, with no allowance for chance."""
    lowest: float
    highest: float
    """The range of the scores, labelled or of the reference, that get it. NaN if none does."""
    pathogenic_share: float
    benign_share: float
    reference_share: float


@dataclass(frozen=True)
class RatioCurve:
    """The local likelihood ratio at some of the scores, with its one-sided 95% bounds."""

    score: Sequence[float]
    ratio: Sequence[float]
    low: Sequence[float]
    high: Sequence[float]


@dataclass(frozen=True, repr=False)
class EvidenceThresholds(Result):
    """The scores from which a predictor gives each level of evidence for and against pathogenicity."""

    score: str
    higher_is_better: bool
    pathogenic: Mapping[int, float]
    """From points to the threshold, which is itself in the level. NaN if the level is not reached."""
    benign: Mapping[int, float]
    levels: Sequence[Level]
    """From the strongest pathogenic evidence to the strongest benign."""
    curve: RatioCurve
    n_pathogenic: int
    n_benign: int
    n_reference: int
    counts: Mapping[str, int]
    """What matched the truth, and what did not and why."""
    notes: Sequence[str]
    findings: Sequence[Finding]
    provenance: Provenance

    def points(self, scores: Any) -> NDArray[np.float64]:
        """The evidence of each score: 1 to 8 for pathogenic, -1 to -8 for benign, 0 for neither, NaN if missing."""
        values = as_numbers(scores, "scores").to_numpy()
        by_size = self.provenance.parameters["transform"] == "absolute"
        return Scale(self.pathogenic, self.benign, self.higher_is_better).points(np.abs(values) if by_size else values)

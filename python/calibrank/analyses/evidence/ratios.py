"""The local likelihood ratio and its thresholds, with their bounds over resamples of each class."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from calibrank._core import LocalRatios
from calibrank.analyses.evidence.result import RatioCurve
from calibrank.base.progress import run_replicates

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.evidence.options import EvidenceOptions
    from calibrank.analyses.evidence.reference import Tally

CURVE_RESAMPLES = 1000
_CURVE_POINTS = 80
_ONE_IN = 20


class Ratios:
    """Takes and gives scores as the caller has them. The kernel's are higher for pathogenic variants."""

    def __init__(
        self,
        benign: NDArray[np.float64],
        pathogenic: NDArray[np.float64],
        reference: Tally,
        higher_is_better: bool,
        options: EvidenceOptions,
    ) -> None:
        self._sign = sign = 1 if higher_is_better else -1
        self._options, self._scores = options, np.sort(sign * np.concatenate([benign, pathogenic]))
        self._kernel = LocalRatios(
            np.sort(sign * benign),
            np.sort(sign * pathogenic),
            sign * reference.scores[::sign],
            reference.repeats[::sign],
            n_labelled=options.window_variants,
            reference_share=options.window_share,
            least_count=options.method == "guarded",
            rounding=_rounding(self._scores),
        )

    def estimates(self, levels: Sequence[float]) -> NDArray[np.float64]:
        """The sample's own thresholds: a row for pathogenic evidence and one for benign, and a column a level."""
        return self._sign * self._kernel.thresholds(list(levels), None).reshape(2, -1) + 0.0

    def bounds(self, levels: Sequence[float]) -> NDArray[np.float64]:
        """As `estimates`: the thresholds than which at most one resample in twenty has a stricter one, or none."""
        total = self._options.n_resamples
        replicates = self._resampled(self._kernel.thresholds, list(levels), total).reshape(total, 2, -1)
        sides = np.array([[1], [-1]])
        # NaN sorts last, as the strictest.
        bounds: NDArray[np.float64] = sides * np.sort(sides * replicates, axis=0)[-1 - total // _ONE_IN]
        return self._sign * bounds + 0.0

    def curve(self) -> RatioCurve:
        """At scores that are spread both evenly and as the variants are."""
        scores, total = self._scores, min(self._options.n_resamples, CURVE_RESAMPLES)
        evenly = np.searchsorted(scores, np.linspace(scores[0], scores[-1], _CURVE_POINTS))
        by_rank = np.linspace(0, len(scores) - 1, _CURVE_POINTS).astype(np.intp)
        at = np.unique(scores.take(np.concatenate([evenly, by_rank]), mode="clip"))
        replicates = np.sort(self._resampled(self._kernel.ratios, at.tolist(), total).reshape(total, -1), axis=0)
        columns = (
            self._sign * at,
            self._kernel.ratios(at.tolist(), None),
            *replicates[[total // _ONE_IN, -1 - total // _ONE_IN]],
        )
        return RatioCurve(*(tuple(column[:: self._sign].tolist()) for column in columns))

    def _resampled(
        self, kernel: Callable[[list[float], tuple[int, int, int]], NDArray[np.float64]], at: list[float], total: int
    ) -> NDArray[np.float64]:
        seed, work = self._options.seed, max(len(self._scores) // 4, 2000)
        return run_replicates(lambda start, stop: kernel(at, (seed, start, stop)), total, work, "Resampling")


def _rounding(scores: NDArray[np.float64]) -> float:
    """How far, as a share of their size, the distances between these scores may be from those of their decimals."""
    with np.errstate(over="ignore"):
        is_single = (scores.astype(np.float32) == scores).all() and not (scores % 1 == 0).all()
    return 2 * float(np.finfo(np.float32 if is_single else np.float64).eps)

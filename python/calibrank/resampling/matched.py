"""The controls against random gene sets that resemble them in covariates such as length or fame.

Genes are put in small strata, and each random set takes as many genes from each stratum as the controls do. The
strata cross two summaries of the covariates: the rank that they predict, and how control-like they make a gene. The
second guards against a flaw in the first, and the number of covariates does not thin the strata out.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Literal

import numpy as np

from calibrank import _core
from calibrank.base.progress import run_replicates
from calibrank.base.results import Interval
from calibrank.metrics.intervals import critical_z
from calibrank.resampling.strata import StratumMoments
from calibrank.sources.columns import as_numbers

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Numbers

_POOR_BALANCE = 0.05
_MOST_CROSSED = 6
_GENES_PER_STEP = 50
_MOST_STEPS = 64


@dataclass(frozen=True)
class Balance:
    """A covariate's mean percentile among the controls, among the random sets, and among all genes."""

    controls: float
    matched: float
    genome: float
    _chance_difference: float = field(default=0.0, compare=False, repr=False)

    @property
    def is_poor(self) -> bool:
        """Whether the controls differ from the random sets by enough to matter, and by more than chance."""
        return abs(self.controls - self.matched) > max(_POOR_BALANCE, self._chance_difference)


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


class Background:
    """The ranked genes that random sets are drawn from, the controls among them."""

    def __init__(
        self,
        percentiles: NDArray[np.float64],
        n_ranked: int,
        covariates: Mapping[str, Numbers],
        n_rows: NDArray[np.uint32] | None,
    ) -> None:
        """`percentiles` are among all `n_ranked` genes. Where ids repeat, `n_rows` is matched on too."""
        self._percentiles, self._top_rank = percentiles, 2 * (n_ranked - 1)
        self._covariates = {name: _core.percent_rank(column, "average") for name, column in covariates.items()}
        columns = [self._covariates[name] for name in sorted(covariates)]
        if n_rows is not None:
            columns.append(_core.percent_rank(as_numbers(n_rows, "the rows"), "average"))
        self._terms = np.array(list(_terms(columns)))
        self._terms -= self._terms.mean(axis=1, keepdims=True)
        self._inverse = np.linalg.pinv(np.einsum("in,jn->ij", self._terms, self._terms), rcond=1e-10, hermitian=True)
        # The logit keeps the ends of the ranking apart, where percentiles would saturate.
        target = _logit(percentiles, n_ranked)
        predicted = self._predict(np.einsum("in,n->i", self._terms, target))
        n_steps = min(len(target) // _GENES_PER_STEP, _MOST_STEPS)
        for column in columns if n_steps > 1 else ():
            steps = np.minimum(np.nan_to_num(column, nan=0.5) * n_steps, n_steps - 1).astype(np.intp)
            means = np.bincount(steps, target - predicted) / np.maximum(np.bincount(steps), 1)
            predicted += means.round(8)[steps]
        self._predicted_rank = as_numbers(predicted, "the predicted rank")

    def _predict(self, products: NDArray[np.float64]) -> NDArray[np.float64]:
        """The least-squares prediction of a column, from its products with the terms."""
        coefficients = self._inverse @ products
        # Rounded and summed term by term, so that neither row order nor a row's position can break a tie.
        scale = 2.0 ** math.frexp(np.abs(coefficients).max())[1]
        coefficients = np.round(coefficients / scale, 8) * scale
        prediction = np.zeros(len(self._percentiles))
        for coefficient, term in zip(coefficients, self._terms, strict=True):
            prediction += coefficient * term
        return prediction

    def matched_null(
        self,
        controls: NDArray[np.uint32],
        clusters: NDArray[np.uint32] | None,
        alternative: Literal["higher", "lower"],
        n_draws: int,
        seed: int,
        confidence: float,
    ) -> MatchedNull:
        """`clusters` are those of the controls, if any share one."""
        likeness = as_numbers(self._predict(self._terms[:, controls].sum(axis=1)), "the likeness")
        strata = _core.crossed_strata(self._predicted_rank, likeness)
        # Ranks are doubled to keep them whole.
        ranks, higher = np.rint(self._percentiles * self._top_rank).astype(np.uint32), alternative == "higher"
        sets = _core.MatchedSets(strata, ranks, controls)
        sums = run_replicates(partial(sets.middle_sums, seed), n_draws, len(controls), "Matched null")
        observed = 2 * np.median(ranks[controls])
        p_value = (int(np.count_nonzero(sums >= observed if higher else sums <= observed)) + 1) / (n_draws + 1)
        if clusters is not None:
            excess = StratumMoments(self._percentiles, strata).excess(controls)
            p_value = max(excess.clustered_tail(clusters, higher=higher), p_value)
        medians = sums / (2 * self._top_rank)
        low, middle, high = np.quantile(medians, [0.5 - confidence / 2, 0.5, 0.5 + confidence / 2]).tolist()
        balance = {name: self._balance(column, strata, controls) for name, column in self._covariates.items()}
        return MatchedNull(middle, Interval(low, high), p_value, alternative, n_draws, sets.n_strata, balance, medians)

    def _balance(
        self, column: NDArray[np.float64], strata: NDArray[np.uint32], controls: NDArray[np.uint32]
    ) -> Balance:
        excess = StratumMoments(column, strata).excess(controls)
        if not (n := len(excess.values)):
            return Balance(math.nan, math.nan, math.nan if np.isnan(column).all() else 0.5)
        mean, error = float(np.nanmean(column[controls])), math.sqrt(float(excess.variances.sum())) / n
        return Balance(
            mean, mean - float(excess.values.mean()), 0.5, critical_z(1 - 0.05 / len(self._covariates)) * error
        )


def _logit(percentiles: NDArray[np.float64], n: int) -> NDArray[np.float64]:
    position = percentiles * (n - 1) + 0.5
    return np.log(position / (n - position))


def _terms(columns: Sequence[NDArray[np.float64]]) -> Iterator[NDArray[np.float64]]:
    """A smooth, flexible function of the covariates' percentiles. Genes that lack one form a group of their own."""
    logits = []
    for percentiles in columns:
        if (missing := np.isnan(percentiles)).any():
            yield missing.astype(np.float64)
        filled = np.where(missing, 0.5, percentiles)
        logits.append(logit := _logit(filled, len(filled)))
        yield from (filled, logit, logit * logit)
    if len(columns) <= _MOST_CROSSED:
        yield from (first * second for first, second in combinations(logits, 2))

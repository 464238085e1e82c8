"""The controls against random gene sets that resemble them in covariates such as length or fame.

Genes are put in small strata, and each random set takes as many genes from each stratum as the controls do. The
strata cross two summaries of the covariates: the rank that they predict, and how control-like they make a gene. The
test is fair if either summary is right, and the number of covariates does not thin the strata out.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from calibrank import _core
from calibrank.analyses.ranking.result import Balance, MatchedNull
from calibrank.base import wording
from calibrank.base.progress import run_replicates
from calibrank.base.results import Finding, Interval
from calibrank.sources.columns import as_numbers

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Numbers
    from calibrank.analyses.ranking.result import Side

_GENES_PER_STRATUM = 25
_POOR_BALANCE = 0.05
_SIGNIFICANT = 0.05


def _percentiles(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return _core.percent_rank(as_numbers(values, "a covariate"), "average")


class Genome:
    """The ranked genes with their covariates, as percentiles."""

    def __init__(self, genes: Numbers, covariates: Mapping[str, Numbers]) -> None:
        percentiles = _core.percent_rank(genes, "average")
        self._ranked = np.flatnonzero(~np.isnan(percentiles)).astype(np.uint32)
        self._n_genes, self._percentiles = len(genes), percentiles[self._ranked]
        self._covariates = {
            name: _core.percent_rank(column.take(self._ranked), "average") for name, column in covariates.items()
        }
        self._terms = np.array([term for column in self._covariates.values() for term in self._terms_of(column)])
        self._terms -= self._terms.mean(axis=1, keepdims=True)
        self._inverse = np.linalg.pinv(np.einsum("in,jn->ij", self._terms, self._terms), rcond=1e-10, hermitian=True)

    @staticmethod
    def _terms_of(percentiles: NDArray[np.float64]) -> Iterator[NDArray[np.float64]]:
        """A smooth, flexible function of a covariate. Genes that lack it form a group of their own."""
        missing = np.isnan(percentiles)
        inner = (np.where(missing, 0.5, percentiles) * (len(percentiles) - 1) + 0.5) / len(percentiles)
        logit = np.log(inner / (1 - inner))
        yield from (inner, logit, logit * logit)
        if missing.any():
            yield missing.astype(np.float64)

    def _predict(self, target: NDArray[np.float64]) -> NDArray[np.float64]:
        """The least-squares prediction of `target` from the covariates, as a percentile."""
        coefficients = self._inverse @ np.einsum("in,n->i", self._terms, target)
        # Rounded and summed term by term, so that neither row order nor a row's position can break a tie.
        coefficients = np.round(coefficients / (np.abs(coefficients).max() or 1), 8)
        return _percentiles(sum(map(np.multiply, coefficients, self._terms), np.zeros(len(target))))

    def _strata(self, is_control: NDArray[np.bool_]) -> NDArray[np.int64]:
        side = max(math.isqrt(len(is_control) // _GENES_PER_STRATUM), min(len(is_control) // 4, 2), 1)
        band = np.minimum(self._predict(self._percentiles) * side, side - 1).astype(np.int64)
        within = _percentiles(band + self._predict(is_control.astype(np.float64)) / 2)
        return band + np.minimum(within * side**2, side**2 - 1).astype(np.int64)

    def matched_null(
        self, control_genes: NDArray[np.uint32], side: Side, n_draws: int, seed: int, confidence: float
    ) -> MatchedNull:
        marks = np.zeros(self._n_genes, dtype=np.bool_)
        marks[control_genes] = True
        is_control = marks[self._ranked]
        strata = self._strata(is_control)
        sizes = np.bincount(strata)
        wanted = np.bincount(strata[is_control], minlength=len(sizes))
        # Ranks are doubled to keep them whole. Sorted within strata, they do not depend on the order of the rows.
        top_rank = 2 * (len(strata) - 1)
        ranks = np.rint(self._percentiles * top_rank).astype(np.int64)
        by_stratum = np.sort(strata << 32 | ranks).astype(np.uint32)
        plan = np.column_stack([np.cumsum(sizes) - sizes, sizes, wanted])[wanted > 0]
        draw = partial(_core.matched_medians, by_stratum, list(map(tuple, plan.tolist())), seed)
        sums = run_replicates(draw, n_draws, len(control_genes), "Matched null")
        observed = 2 * np.median(ranks[is_control])
        as_extreme = np.count_nonzero(sums >= observed if side == "positive" else sums <= observed)
        medians = sums / (2 * top_rank)
        low, middle, high = np.quantile(medians, [0.5 - confidence / 2, 0.5, 0.5 + confidence / 2]).tolist()
        chances = (wanted / np.maximum(sizes, 1))[strata]
        balance = {
            name: Balance(_mean(column, is_control), _mean(column, chances), _mean(column, np.ones(len(column))))
            for name, column in self._covariates.items()
        }
        p_value = (int(as_extreme) + 1) / (n_draws + 1)
        alternative = "higher" if side == "positive" else "lower"
        return MatchedNull(middle, Interval(low, high), p_value, alternative, n_draws, len(plan), balance, medians)  # type: ignore[arg-type]


def _mean(values: NDArray[np.float64], weights: NDArray[np.float64] | NDArray[np.bool_]) -> float:
    total = float(weights[~np.isnan(values)].sum())
    return float(np.nansum(values * weights)) / total if total else math.nan


def matched_findings(side: Side, median: float, null: MatchedNull) -> Iterator[Finding]:
    covariates = wording.listing(list(null.balance))
    if null.p_value >= _SIGNIFICANT and (median > 0.5) == (side == "positive"):
        yield Finding(
            "explained_by_covariates",
            f"The {side} controls rank no {null.alternative} than random genes matched on {covariates} "
            f"({median:.2f} against {null.null_median:.2f}, p = {wording.p_value(null.p_value)}).",
        )
    if poor := [name for name, means in null.balance.items() if abs(means.controls - means.matched) > _POOR_BALANCE]:
        message = f"The random sets still differ from the {side} controls in {wording.listing(poor)}."
        yield Finding("poor_balance", f"{message} Few other genes resemble the controls there.")

"""What a composite score owes to each of its layers, and how much its weights matter."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from calibrank import _core
from calibrank.analyses.ranking.composites import Weighted, composite, others_of_each
from calibrank.analyses.ranking.ranks import rank_controls
from calibrank.analyses.ranking.result import ChangedScore, Layer, WeightChange
from calibrank.analyses.ranking.sampling import gene_sample
from calibrank.analyses.ranking.scan import TOP
from calibrank.analyses.ranking.summary import summarize_set
from calibrank.base import wording
from calibrank.base.progress import show_progress
from calibrank.base.results import Finding
from calibrank.data.rankings.table import GeneScores
from calibrank.sources.columns import as_numbers, numbers_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Numbers
    from calibrank.analyses.ranking.criteria import Criteria
    from calibrank.analyses.ranking.ranks import ControlRanks
    from calibrank.data.direction import Direction

WEIGHT_CHANGES = (-0.10, -0.05, 0.05, 0.10)
_STABLE_OVERLAP = 0.8
_SAME_RANKING = 0.99
_CHECK_TITLES = {
    "positive_median": "positive controls' median",
    "positive_recall": "positive controls' recall",
    "negative_median": "negative controls' median",
}


class _Order:
    """The top of one ranking, and the percentiles of all its genes or of a `sample`."""

    def __init__(self, scores: Numbers, sample: NDArray[np.uint32] | None) -> None:
        self.top = _core.top_chances(scores, TOP)
        self.size = round(self.top.chances.sum())
        self._centred = _core.percent_rank(scores if sample is None else scores.take(sample), "average") - 0.5

    def overlap(self, other: _Order) -> float:
        places = other.top.genes.searchsorted(self.top.genes)
        shared = np.append(other.top.genes, np.uint32(_core.NO_ID))[places] == self.top.genes
        return float(np.minimum(self.top.chances[shared], other.top.chances[places[shared]]).sum())

    def correlation(self, other: _Order) -> float:
        """Spearman's, over the genes that both rank."""
        a, b = self._centred, other._centred
        if (unshared := np.isnan(a + b)).any():
            alike, a, b = np.array_equal(np.isnan(a), np.isnan(b)), a[~unshared], b[~unshared]
            if not alike:
                a, b = (_core.percent_rank(as_numbers(shared, "ranks"), "average") - 0.5 for shared in (a, b))
        spread = math.sqrt(np.einsum("i,i", a, a) * np.einsum("i,i", b, b))
        return float(np.einsum("i,i", a, b)) / spread if spread and len(a) > 1 else math.nan


class LayerAnalysis:
    """`ranks` are those of the score, which runs in `direction`, as its layers do. `weights` add up to 1."""

    def __init__(
        self, ranks: ControlRanks, criteria: Criteria, weights: Mapping[str, float], direction: Direction
    ) -> None:
        self._genes, self._criteria, self._direction, self._sample = (
            ranks.genes,
            criteria,
            direction,
            gene_sample(ranks),
        )
        columns = {name: numbers_in(ranks.genes.rows, name) for name in weights}
        weighted: dict[str, Weighted] = {name: (columns[name], weight) for name, weight in weights.items()}
        self._buffer = np.empty(ranks.genes.n_rows)
        self._actual = _Order(ranks.scores.scores, self._sample)
        self._baseline, self._order = self._tried(list(weighted.values()))
        self._layers_at_top, alone = np.zeros(len(self._actual.top.genes), np.int64), {}
        for name in show_progress(weights, len(weights), "Layers"):
            scores = self._by_gene(columns[name])
            alone[name] = self._judged(scores)
            self._layers_at_top += ~np.isnan(scores.scores.take(self._actual.top.genes).to_numpy())
        self.layers: dict[str, Layer] = {}
        self.sensitivity: list[WeightChange] = []
        rests = zip(weights.items(), others_of_each(weighted), strict=True)
        for (name, weight), others in show_progress(rests, len(weights), "Weight sensitivity"):
            if len(weights) == 2:
                without = next(figures for other, figures in alone.items() if other != name)
            else:
                without = self._judged(self._by_gene(composite(others, self._buffer)))
            self.layers[name] = Layer(weight, alone[name], without)
            for change in WEIGHT_CHANGES:
                moved = max(weight + change, 0.0)
                figures, order = self._tried([*others, (columns[name], moved)])
                overlap, correlation = self._order.overlap(order), self._order.correlation(order)
                share, checks_changed = moved / (1 - weight + moved), figures.checks != self._baseline.checks
                self.sensitivity.append(WeightChange(name, change, share, overlap, correlation, checks_changed))

    def _by_gene(self, by_row: Numbers) -> GeneScores:
        return self._genes.collapse(self._direction.apply(by_row))

    def _tried(self, layers: list[Weighted]) -> tuple[ChangedScore, _Order]:
        scores = self._by_gene(composite(layers, self._buffer))
        return self._judged(scores), _Order(scores.scores, self._sample)

    def _judged(self, scores: GeneScores) -> ChangedScore:
        # No p-value is wanted, so the numbers of rows are not passed on.
        criteria, ranks = self._criteria, rank_controls(self._genes, GeneScores(scores.scores))
        summaries = {
            side: summarize_set(ranks, members.everyone, criteria.cutoffs, criteria.confidence)
            for side, members in criteria.members.items()
        }
        positive, checks = summaries["positive"], criteria.threshold_checks(ranks, summaries)
        figures = positive.n_found, positive.median_percentile, positive.auc, positive.recall
        return ChangedScore(ranks.n_ranked, *figures, {check.name: check.verdict for check in checks})

    def findings(self) -> Iterator[Finding]:
        if (agreement := self._actual.correlation(self._order)) < _SAME_RANKING:
            yield Finding(
                "composite_differs",
                f"The weighted mean of the layers is not the score (rank correlation {agreement:.2f}). "
                "The layer results describe that mean, so check the weights.",
            )
        yield from self._dependence()
        sparse, size = float(self._actual.top.chances[self._layers_at_top <= 1].sum()), self._actual.size
        if 2 * sparse > size:
            message = f"{wording.amount(sparse)} of the top {size} genes rest on a single layer of evidence."
            yield Finding("sparse_top", f"{message} No change of weights can move them, so the top only looks stable.")
        yield from self._instability()

    def _dependence(self) -> Iterator[Finding]:
        for name, layer in self.layers.items():
            lost = [check for check, verdict in layer.without.checks.items() if verdict != "pass"]
            lost = [check for check in lost if self._baseline.checks[check] == "pass"]
            if not lost:
                continue
            titles = wording.listing([_CHECK_TITLES[check] for check in lost])
            message = f"Without {name}, the check on the {titles} no longer passes"
            if layer.without.checks.get("positive_median") == "fail" and "positive_median" in lost:
                before, after = self._baseline.median_percentile, layer.without.median_percentile
                message += f": the median falls from {before:.2f} to {after:.2f}"
            yield Finding("layer_dependence", f"{message}. The pass rests on that one layer.")

    def _instability(self) -> Iterator[Finding]:
        worst = min(self.sensitivity, key=lambda move: move.top_overlap)
        if worst.top_overlap < _STABLE_OVERLAP * self._order.size:
            yield Finding(
                "unstable_top",
                f"Moving the weight of {worst.layer} by {worst.change:+.2f} keeps only "
                f"{wording.amount(worst.top_overlap)} of the top {self._order.size} genes, although the rank "
                f"correlation is {wording.number(worst.rank_correlation)}.",
            )
        if decisive := list(dict.fromkeys(move.layer for move in self.sensitivity if move.checks_changed)):
            message = f"A check changes when the weight of {wording.listing(decisive)} moves by 0.10 or less."
            yield Finding("weight_dependence", message)

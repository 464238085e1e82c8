"""What a composite score owes to each of its layers, and how much its weights matter."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank.analyses.ranking.placement import TOP
from calibrank.analyses.ranking.result import Layer, Variant, WeightChange
from calibrank.base import wording
from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.base.results import Finding
from calibrank.sources.columns import as_numbers

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Numbers
    from calibrank.analyses.ranking.placement import Batch
    from calibrank.analyses.ranking.question import Question

WEIGHT_CHANGES = (-0.10, -0.05, 0.05, 0.10)
_STABLE_OVERLAP = 0.8
_SAME_RANKING = 0.99
_CHECK_TITLES = {
    "positive_median": "positive controls' median",
    "positive_recall": "positive controls' recall",
    "negative_median": "negative controls' median",
}


def check_weights(layers: Any) -> dict[str, float]:
    """Each layer's share of the total weight."""
    if not isinstance(layers, Mapping) or len(layers) < 2:
        raise InputError("layers must map two or more columns to their weights.")
    for name, weight in layers.items():
        if not isinstance(weight, Real) or not 0 < float(weight) < math.inf:
            raise InputError(f"The weight of layer {name!r} must be a positive number, not {weight!r}.")
    total = math.fsum(layers.values())
    return {str(name): float(weight) / total for name, weight in layers.items()}


class _Order:
    """Each gene's percentile under one score, and its chance of being in the top if ties break at random."""

    def __init__(self, genes: Numbers) -> None:
        self.percentiles = _core.percent_rank(genes, "average")
        ranked = self.percentiles[~np.isnan(self.percentiles)]
        self.size = min(TOP, len(ranked))
        last = np.partition(ranked, -self.size)[-self.size] if self.size else math.nan
        above, tied = self.percentiles > last, self.percentiles == last
        self.in_top: NDArray[np.float64] = above + tied * ((self.size - above.sum()) / max(tied.sum(), 1))

    def overlap(self, other: _Order) -> float:
        return float(np.minimum(self.in_top, other.in_top).sum())

    def correlation(self, other: _Order) -> float:
        """Spearman's, over the genes that both rank."""
        both = ~np.isnan(self.percentiles + other.percentiles)
        a, b = (order.percentiles[both] for order in (self, other))
        if len(a) < max(np.count_nonzero(~np.isnan(order.percentiles)) for order in (self, other)):
            a, b = (_core.percent_rank(as_numbers(shared, "ranks"), "average") for shared in (a, b))
        a, b = a - 0.5, b - 0.5
        spread = math.sqrt(np.einsum("i,i", a, a) * np.einsum("i,i", b, b))
        return float(np.einsum("i,i", a, b)) / spread if spread and len(a) > 1 else math.nan


class LayerAnalysis:
    def __init__(
        self, batch: Batch, question: Question, columns: Mapping[str, Numbers], weights: Mapping[str, float]
    ) -> None:
        if "positive" not in question.sets:
            raise InputError("layers are judged by where they put the positive controls, so give some.")
        self._batch, self._question, self._columns, self._weights = batch, question, columns, weights
        composite = self._composite(weights)
        self._baseline, self._order = self._judge(composite), _Order(batch.per_gene(composite))
        self.layers = {
            name: Layer(weights[name], self._judge(columns[name]), self._judge(self._composite({**weights, name: 0})))
            for name in show_progress(weights, len(weights), "Layers")
        }
        changes = [(name, change) for name in weights for change in WEIGHT_CHANGES]
        self.sensitivity = [self._move(*move) for move in show_progress(changes, len(changes), "Weight sensitivity")]

    def _composite(self, weights: Mapping[str, float]) -> Numbers:
        layers = [(self._columns[name], weight) for name, weight in weights.items()]
        return as_numbers(_core.composite(layers, len(self._batch.ids)), "the composite")

    def _judge(self, column: Numbers) -> Variant:
        placement = self._batch.place(column)
        summaries, checks = self._question.answer(placement)
        positive, verdicts = summaries["positive"], {check.name: check.verdict for check in checks}
        figures = positive.n_found, positive.median_percentile, positive.auc, positive.recall
        return Variant(placement.survey.n_ranked, *figures, verdicts)

    def _move(self, name: str, change: float) -> WeightChange:
        weights = {**self._weights, name: max(self._weights[name] + change, 0.0)}
        composite = self._composite(weights)
        order = _Order(self._batch.per_gene(composite))
        return WeightChange(
            name,
            change,
            weights[name] / math.fsum(weights.values()),
            self._order.overlap(order),
            self._order.correlation(order),
            self._judge(composite).checks != self._baseline.checks,
        )

    def findings(self, score: Numbers) -> Iterator[Finding]:
        actual = _Order(self._batch.per_gene(score))
        if (agreement := actual.correlation(self._order)) < _SAME_RANKING:
            yield Finding(
                "composite_differs",
                f"The weighted mean of the layers is not the score (rank correlation {agreement:.2f}). "
                "The layer results describe that mean, so check the weights.",
            )
        yield from self._dependence()
        yield from self._sparse_top(actual)
        yield from self._instability()

    def _dependence(self) -> Iterator[Finding]:
        for name, layer in self.layers.items():
            lost = [check for check, verdict in layer.without.checks.items() if verdict == "fail"]
            lost = [check for check in lost if self._baseline.checks[check] == "pass"]
            if not lost:
                continue
            message = f"Without {name}, the check on the {wording.listing([_CHECK_TITLES[c] for c in lost])} fails"
            if "positive_median" in lost:
                message += (
                    f": it falls from {self._baseline.median_percentile:.2f} to {layer.without.median_percentile:.2f}"
                )
            yield Finding("layer_dependence", f"{message}. The pass rests on that one layer.")

    def _sparse_top(self, actual: _Order) -> Iterator[Finding]:
        n_layers = sum(~np.isnan(self._batch.per_gene(column).to_numpy()) for column in self._columns.values())
        sparse = float(actual.in_top[np.asarray(n_layers) <= 1].sum())
        if 2 * sparse > actual.size:
            message = f"{wording.amount(sparse)} of the top {actual.size} genes rest on a single layer of evidence."
            yield Finding("sparse_top", f"{message} No change of weights can move them, so the top only looks stable.")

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

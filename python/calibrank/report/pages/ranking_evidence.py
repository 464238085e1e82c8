"""The sections of a ranking's report on its layers and its matched null."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from calibrank.base import wording
from calibrank.report.document import Grid, Plot, Section, grid
from calibrank.report.pages.phrases import with_interval

if TYPE_CHECKING:
    from calibrank.analyses.ranking.result import Layer, RankingValidation, WeightChange


def layer_sections(result: RankingValidation) -> Iterator[Section]:
    if result.layers is None or result.sensitivity is None:
        return

    def layer_row(item: tuple[str, Layer]) -> list[str]:
        name, layer = item
        figures = [value for score in (layer.alone, layer.without) for value in (score.median_percentile, score.auc)]
        return [name, f"{layer.weight:.2f}", *(wording.number(value, 2, fixed=True) for value in figures)]

    def move_row(move: WeightChange) -> list[str]:
        figures = wording.amount(move.top_overlap), wording.number(move.rank_correlation)
        return [move.layer, f"{move.change:+.2f}", *figures, "yes" if move.checks_changed else "no"]

    columns = ["Layer", "Weight", "Median alone", "AUC alone", "Median without", "AUC without"]
    caption = "The positive controls under each layer alone, and under the composite without it."
    yield Section(
        "Layers of evidence",
        [grid(columns, list(result.layers.items()), layer_row)],
        [Plot("layers", caption, "ranking.layers", (result,))],
        "Figures are those of the positive controls.",
    )
    top = f"top {min(100, result.n_ranked)}"
    columns = ["Layer", "Weight change", f"Of the {top}, kept", "Rank correlation", "A check changes"]
    by_layer = groupby(result.sensitivity, lambda move: move.layer)
    worst = [min(moves, key=lambda move: (not move.checks_changed, move.top_overlap)) for _, moves in by_layer]
    caption = f"How much of the {top} survives a small change in one weight."
    yield Section(
        "Sensitivity to the weights",
        [grid(columns, worst, move_row), grid(columns, result.sensitivity, move_row, folded="Every weight change")],
        [Plot("sensitivity", caption, "ranking.sensitivity", (result,))],
        f"For each layer, the change that does most. The {top} is that of all genes, and not of the controls.",
    )


def matched_sections(result: RankingValidation) -> Iterator[Section]:
    nulls = [(side, summary, summary.matched_null) for side, summary in result.sides.items() if summary.matched_null]
    if not nulls:
        return
    tests = [
        [
            side,
            f"{s.median_percentile:.2f}",
            with_interval(null.null_median, null.null_interval),
            wording.p_value(null.p_value),
        ]
        for side, s, null in nulls
    ]
    balance = [
        [side, name, *(wording.number(mean, 2) for mean in (means.controls, means.matched, means.genome))]
        for side, _, null in nulls
        for name, means in null.balance.items()
    ]
    plots = [
        Plot(
            f"matched_null_{side}",
            f"The {side} controls against {null.n_draws:,} matched random sets.",
            "ranking.matched_null",
            (side, s),
        )
        for side, s, null in nulls
    ]
    grids = [
        Grid(["Set", "Median", "Matched random sets", "p"], tests),
        Grid(["Set", "Covariate", "Controls", "Matched", "All genes"], balance, 2),
    ]
    yield Section("Matched null", grids, plots, "Balance is each covariate's mean percentile. The test is one-sided.")

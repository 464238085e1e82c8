"""`compare_rankings`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np

from calibrank.analyses.ranking.checks import SIGNIFICANT
from calibrank.analyses.ranking.clusters import are_too_few, marks
from calibrank.analyses.ranking.options import RankingOptions
from calibrank.analyses.ranking.result import RankingComparison, ScoreComparison, Side
from calibrank.analyses.ranking.run import Run, found_genes
from calibrank.base.arguments import as_names
from calibrank.base.errors import InputError
from calibrank.base.options import takes
from calibrank.base.results import Estimate, Finding, overall
from calibrank.data.sample import Sample
from calibrank.metrics.auc import interval_of
from calibrank.metrics.auc_comparison import AucComparison, paired_test
from calibrank.metrics.discrimination import discriminate
from calibrank.metrics.intervals import NO_INTERVAL
from calibrank.metrics.multiplicity import holm


@takes(RankingOptions)
def compare_rankings(table: Any, scores: Sequence[str], options: RankingOptions) -> RankingComparison:
    """Validate several score columns, and test their differences on the genes that all of them score.

    Takes the options of `validate_ranking`, and `higher_is_better` may map each score to its own direction. The verdict
    is the worst of the columns' verdicts.
    """
    if len(names := as_names(scores, "scores")) < 2:
        raise InputError("scores must name two or more different columns.")
    run = Run(table, names, options)
    rankings = {name: run.result(name) for name in run.ranks}
    aucs: dict[Side, Mapping[str, Estimate]] = {}
    comparisons: list[ScoreComparison] = []
    for side in run.criteria.members:
        n_shared, aucs[side], tests = _on_shared_genes(run, side)
        comparisons += tests
    findings = []
    if any(result.n_ranked > n_shared for result in rankings.values()):
        message = f"The scores are compared on the {n_shared:,} genes that all of them rank."
        findings.append(Finding("unshared_genes", f"{message} Each verdict uses all genes that its score ranks."))
    side = next(iter(aucs))
    return RankingComparison(
        overall(result.verdict for result in rankings.values()),
        n_shared,
        rankings,
        comparisons,
        findings,
        run.record(score=list(rankings)),
        aucs,
        _best(side, aucs[side], comparisons),
    )


def _on_shared_genes(run: Run, side: Side) -> tuple[int, dict[str, Estimate], list[ScoreComparison]]:
    """How many genes every score ranks, one set's AUC among them under each score, and the test of each pair."""
    columns, confidence = {name: ranks.scores.scores for name, ranks in run.ranks.items()}, run.criteria.confidence
    first, members = next(iter(columns.values())), run.criteria.members[side].everyone
    controls = reduce(np.intersect1d, (found_genes(ranks, members) for ranks in run.ranks.values()))
    shared = Sample(marks(len(first), controls), first, cluster=run.cluster_codes).where_scored(*columns.values())
    figures = {name: discriminate(shared.with_score(column), with_variance=True) for name, column in columns.items()}
    pairs = list(combinations(columns, 2))
    if run.cluster_codes is not None and are_too_few(run.cluster_codes[controls]):
        intervals = dict.fromkeys(columns, NO_INTERVAL)
        tests = [AucComparison(figures[a].auc - figures[b].auc, *[math.nan] * 4) for a, b in pairs]
    else:
        intervals = {name: interval_of(found, confidence) for name, found in figures.items()}
        tests = [paired_test(shared.with_score(columns[a]), columns[b], confidence) for a, b in pairs]
    adjusted = holm([test.p_value for test in tests]).tolist()
    return (
        next(iter(figures.values())).n,
        {name: Estimate(figures[name].auc, limits.low, limits.high) for name, limits in intervals.items()},
        [
            ScoreComparison(side, *pair, test.difference, test.low, test.high, test.z, test.p_value, p_value)
            for pair, test, p_value in zip(pairs, tests, adjusted, strict=True)
        ],
    )


def _best(side: Side, aucs: Mapping[str, Estimate], comparisons: Sequence[ScoreComparison]) -> list[str]:
    sign = -1 if side == "positive" else 1
    order = sorted(
        (name for name, auc in aucs.items() if auc.value >= 0), key=lambda name: (sign * aucs[name].value, name)
    )
    differ = [
        {pair.first, pair.second}
        for pair in comparisons
        if pair.controls == side and pair.adjusted_p_value <= SIGNIFICANT
    ]
    return [name for name in order if {order[0], name} not in differ]

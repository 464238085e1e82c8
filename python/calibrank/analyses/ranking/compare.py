"""`compare_rankings`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from calibrank.analyses.ranking.checks import SIGNIFICANT
from calibrank.analyses.ranking.clusters import marks
from calibrank.analyses.ranking.options import RankingOptions
from calibrank.analyses.ranking.result import RankingComparison, ScoreComparison, Side
from calibrank.analyses.ranking.run import Run, found_genes
from calibrank.base.arguments import as_names
from calibrank.base.errors import InputError
from calibrank.base.options import takes
from calibrank.base.results import Estimate, Finding, overall
from calibrank.data.sample import Sample
from calibrank.metrics.auc import interval_of
from calibrank.metrics.auc_comparison import paired_test
from calibrank.metrics.discrimination import discriminate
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
    columns = {name: ranks.scores.scores for name, ranks in run.ranks.items()}
    any_ranks, n_shared, aucs, comparisons = next(iter(run.ranks.values())), 0, {}, []
    for side, members in run.criteria.members.items():
        controls = marks(any_ranks.genes.n_genes, found_genes(any_ranks, members.everyone))
        shared = Sample(controls, any_ranks.scores.scores, cluster=run.cluster_codes).where_scored(*columns.values())
        aucs[side] = {}
        for name, column in columns.items():
            figures = discriminate(shared.with_score(column), with_variance=True)
            interval, n_shared = interval_of(figures, options.confidence), figures.n
            aucs[side][name] = Estimate(figures.auc, interval.low, interval.high)
        pairs = list(combinations(columns, 2))
        tests = [paired_test(shared.with_score(columns[a]), columns[b], options.confidence) for a, b in pairs]
        adjusted = holm(np.array([test.p_value for test in tests])).tolist()
        comparisons += [
            ScoreComparison(side, *pair, test.difference, test.low, test.high, test.z, test.p_value, p_value)
            for pair, test, p_value in zip(pairs, tests, adjusted, strict=True)
        ]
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
        run.record(score=list(columns)),
        aucs,
        _best(side, aucs[side], comparisons),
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

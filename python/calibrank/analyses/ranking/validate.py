"""`validate_ranking` and `compare_rankings`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from calibrank.analyses.ranking.placement import place_in_batches
from calibrank.analyses.ranking.result import RankingComparison, RankingValidation, ScoreComparison
from calibrank.analyses.ranking.run import Run
from calibrank.base.arguments import as_names
from calibrank.base.errors import InputError
from calibrank.base.results import Finding, overall
from calibrank.data.cutoffs import DEFAULT_CUTOFFS
from calibrank.sources.columns import as_numbers
from calibrank.sources.open import open_source


def validate_ranking(
    table: Any,
    *,
    positive: Any = None,
    negative: Any = None,
    gene: str | None = None,
    score: str | None = None,
    higher_is_better: bool = True,
    k: int | str | Iterable[int | str] = DEFAULT_CUTOFFS,
    duplicates: str = "best",
    aliases: Any = None,
    min_positive_median: float = 0.75,
    min_positive_recall: float = 0.70,
    max_negative_median: float = 0.50,
    recall_k: int | str = "10%",
    confidence: float = 0.95,
    match_on: str | Sequence[str] = (),
    n_draws: int = 10_000,
    seed: int = 0,
    layers: Mapping[str, float] | None = None,
) -> RankingValidation:
    """Check that known genes rank high and unrelated ones do not.

    Args:
        table: A frame, a dict of columns, or a path.
        positive: Genes that should rank high: a `GeneSet`, a built-in name, a path, a collection of ids, a mapping
            from source name to ids, or a list of sets, names and paths.
        negative: Genes that should not, in the same forms.
        gene: The column of ids, if it is not evident.
        score: The column of scores, if it is not evident. Rows without a score are left out and counted.
        higher_is_better: False for p-values and the like. The direction is never guessed.
        k: The cutoffs at which recall is reported.
        duplicates: What to do with rows that share an id: keep the "best" score, take the "mean", raise an "error",
            or "keep" them all without looking.
        aliases: An HGNC table, which links symbols, former symbols, and Ensembl and Entrez ids.
        min_positive_median: The positive controls' median percentile must reach this.
        min_positive_recall: Their recall in the top `recall_k` must exceed this.
        max_negative_median: The negative controls' median percentile must stay below this.
        recall_k: The cutoff of the recall check.
        confidence: The level of all intervals.
        match_on: Numeric columns on which `n_draws` random gene sets are matched to the controls, given `seed`.
        layers: The columns of which the score is a weighted mean, with their weights. Each is then tried alone,
            left out, and with its weight moved.
    """
    if isinstance(score, list | tuple):
        raise InputError("score takes one column. To compare several, use compare_rankings.")
    options = {name: value for name, value in locals().items() if name not in ("table", "score")}
    run = Run.prepare(open_source(table), [score], **options)
    (name,) = run.scores
    if run.source.streamed and not run.extra_columns:
        batches = run.source if duplicates == "keep" else run.source.for_repeats(run.reading.gene, name)
        if batches is not None:
            return run.conclude(name, place_in_batches(batches, name, run.reading), None, {})
    batch, columns = run.load()
    return run.conclude(name, batch.place(columns[name]), batch, columns)


def compare_rankings(table: Any, scores: Sequence[str], **options: Any) -> RankingComparison:
    """Validate several score columns, and test their differences on the genes that all of them score.

    Takes the options of `validate_ranking`. The verdict is the worst of the columns' verdicts.
    """
    from calibrank.metrics.discrimination import paired_test

    defaults = {name: value for name, value in (validate_ranking.__kwdefaults__ or {}).items() if name != "score"}
    run = Run.prepare(open_source(table), as_names(scores, "scores"), **defaults | options)
    if len(set(run.scores)) < max(len(run.scores), 2):
        raise InputError("scores must name two or more different columns.")
    batch, columns = run.load()
    placements = {name: batch.place(columns[name]) for name in run.scores}
    rankings = {name: run.conclude(name, placement, batch, columns) for name, placement in placements.items()}
    genes = {name: batch.per_gene(columns[name]) for name in run.scores}
    unshared = np.any([np.isnan(column.to_numpy()) for column in genes.values()], axis=0)
    comparisons = []
    for side in run.question.members:
        marks = np.ma.MaskedArray(np.zeros(len(unshared), dtype=np.bool_), unshared)
        marks.data[run.control_genes(batch, placements[run.scores[0]], side)] = True
        for first, second in combinations(run.scores, 2):
            test = paired_test(as_numbers(marks, "the controls"), genes[first], genes[second], run.question.confidence)
            comparisons.append(ScoreComparison(side, first, second, **vars(test)))
    n_shared, findings = int((~unshared).sum()), []
    if any(result.n_ranked > n_shared for result in rankings.values()):
        message = f"The scores are compared on the {n_shared:,} genes that all of them rank."
        findings.append(Finding("unshared_genes", f"{message} Each verdict uses all genes that its score ranks."))
    verdict = overall(result.verdict for result in rankings.values())
    return RankingComparison(verdict, n_shared, rankings, comparisons, findings, run.record(run.scores))

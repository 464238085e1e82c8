"""`validate_ranking`."""

from __future__ import annotations

from typing import Any

from calibrank.analyses.ranking.compare import compare_rankings as compare_rankings
from calibrank.analyses.ranking.options import OneScoreOptions
from calibrank.analyses.ranking.result import RankingValidation
from calibrank.analyses.ranking.run import Run
from calibrank.base.options import takes


@takes(OneScoreOptions)
def validate_ranking(table: Any, options: OneScoreOptions) -> RankingValidation:
    """Check that known genes rank high and unrelated ones do not.

    Args:
        table: A frame, a dict of columns, a path, scores by gene (a Series or a dict), or genes with the best first.
        positive: Genes that should rank high: a `GeneSet`, a built-in name, a path, a collection of ids, a mapping
            from source name to ids, or a list of sets, names and paths.
        negative: Genes that should not, in the same forms.
        gene: The column of ids, if it is not evident.
        score: The column of scores, if it is not evident. Rows without a score are left out and counted.
        higher_is_better: False for p-values and the like. The direction is never guessed.
        transform: "absolute" ranks scores by their size.
        id: For a ranking of variants, the columns of chromosome, position and alleles, or one that has them all.
        min_stars: The review status that a variant needs if the controls are ClinVar's.
        k: The cutoffs at which recall is reported.
        duplicates: What to do with rows that share an id: keep the "best" score, take the "mean", raise an "error",
            or "keep" them all without looking.
        aliases: An HGNC table, which links symbols, former symbols, and Ensembl and Entrez ids.
        min_positive_median: The positive controls' median percentile must reach this. None switches the check off.
        min_positive_recall: Their recall in the top `recall_k` must exceed this, or None.
        max_negative_median: The negative controls' median percentile must stay below this, or None.
        recall_k: The cutoff of the recall check.
        confidence: The level of all intervals.
        cluster: A column of gene families, complexes or loci, for which tests and intervals then allow.
        match_on: Numeric columns on which `n_draws` random gene sets are matched to the controls, given `seed`.
        layers: The columns of which the score is a weighted mean, with their weights. Each is then tried alone,
            left out, and with its weight moved.
        name: The report's title, and its sample in MultiQC.
    """
    run = Run(table, [options.score], options)
    return run.result(*run.ranks)

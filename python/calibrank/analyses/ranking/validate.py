"""`validate_ranking`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from calibrank.analyses.ranking.options import OneScoreOptions
from calibrank.analyses.ranking.result import RankingValidation
from calibrank.analyses.ranking.run import Run
from calibrank.base.arguments import as_names
from calibrank.base.options import takes
from calibrank.base.results import Finding
from calibrank.data.choice import score_column
from calibrank.data.variants.ranking import VariantRanking, as_variant_ranking
from calibrank.sources.columns import is_column
from calibrank.sources.open import open_source

if TYPE_CHECKING:
    from calibrank.sources.source import Source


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
    variants = None
    if options.id is not None or (options.gene is None and _has_columns(table)):
        variants = _as_variants(table := open_source(table), options)
    if variants is None:
        run = Run(table, [options.score], options)
        return run.result(*run.ranks)
    keyed = replace(
        options, gene=variants.table.key_column, id=None, positive=variants.positive, negative=variants.negative
    )
    run = Run(variants.table, [options.score], keyed)
    result = run.result(*run.ranks, gene=None, id=list(variants.id))
    return replace(result, findings=[*result.findings, *(Finding("genome_build", note) for note in variants.notes)])


def _has_columns(table: object) -> bool:
    """As opposed to scores by gene, or genes in rank order."""
    return is_column(next(iter(table.values()), None)) if isinstance(table, Mapping) else not is_column(table)


def _as_variants(source: Source, options: OneScoreOptions) -> VariantRanking | None:
    # The direction picks the best of a cell's transcripts. Only a direction by name needs the score to be known yet.
    score = "" if isinstance(options.higher_is_better, bool) else score_column(source, options.score)
    return as_variant_ranking(
        source,
        options.positive,
        options.negative,
        id=as_names(options.id, "id") or None,
        score=options.score,
        direction=options.directions([score], source.names)[score],
        min_stars=options.min_stars,
    )

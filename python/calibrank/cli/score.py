"""`calibrank score`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from calibrank.cli.common import given, name, reads_file, reports
from calibrank.cli.ranking_options import SET_HELP, aliases

if TYPE_CHECKING:
    from calibrank.base.results import Result
    from calibrank.sources.source import Source


@click.command(short_help="A score for each gene set in each cell or sample.")
@reports
@reads_file
@click.option(
    "--sets", "--gene-sets", "sets", multiple=True, required=True, metavar="SET", help=f"{SET_HELP} Repeatable."
)
@click.option("--method", type=click.Choice(["aucell", "ucell", "auc"]), help="[default: aucell]")
@click.option(
    "--max-rank",
    type=int,
    metavar="K",
    help="Genes from this rank on add nothing. [default: 5% of the genes; ucell: 1500]",
)
@click.option("--gene", "--genes", "gene", metavar="COL", help="The column of var, or of the table, with the gene ids.")
@click.option("--layer", metavar="NAME", help="A layer to use in place of X, or raw.")
@click.option("--by", metavar="COL", help="A column of obs, such as the cell type, to compare in a heat map.")
@click.option("--lower-is-better", is_flag=True, help="Rank from the lowest value, as for a dropout screen.")
@aliases
@click.option(
    "--duplicates", type=click.Choice(["best", "mean", "error", "keep"]), help="For repeated ids. [default: best]"
)
@name
@click.option(
    "-o",
    "--output",
    "matrix_output",
    metavar="PATH",
    help="Write the scores to a .parquet, .tsv, .csv or new .h5ad file.",
)
def score(source: Source, sets: tuple[str, ...], lower_is_better: bool, **rest: Any) -> Result:
    """Score gene sets in every sample of FILE: an .h5ad file, or a table that lies either way.

    \b
    Examples:
      calibrank score cells.h5ad --sets pathways.gmt --output scores.parquet
      calibrank score cells.h5ad --sets markers.gmt --method ucell --by cell_type --html report.html
      calibrank score CRISPRGeneEffect.csv --sets pathways.gmt --method auc --lower-is-better -o scores.tsv
    """
    from calibrank.analyses.sets.score import score_sets
    from calibrank.data.genes.sets import as_gene_set, combine

    gene_sets = combine(as_gene_set(each, "--sets") for each in sets)
    return score_sets(source, gene_sets, higher_is_better=not lower_is_better, **given(**rest))

"""`calibrank many`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from calibrank.base.errors import InputError
from calibrank.cli.common import confidence, given, name, reports, sheet_and_table
from calibrank.cli.ranking_options import SET_HELP, direction, gene_options, on_cluster

if TYPE_CHECKING:
    from calibrank.base.results import Result


@click.command(short_help="Many rankings against many gene sets, and screen QC.")
@reports
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--sets", "--gene-sets", "sets", multiple=True, required=True, metavar="SET", help=f"{SET_HELP} Repeatable."
)
@click.option(
    "--negative", multiple=True, metavar="SET", help="Negative controls, for a verdict on each pair. Repeatable."
)
@click.option(
    "--min-separation", type=float, help="The NNMD, in the good direction, that a pass needs. [default: 1.25]"
)
@click.option("--min-size", type=int, metavar="N", help="Leave out pairs in which fewer of the set's genes are found.")
@click.option("--max-size", type=int, metavar="N", help="Leave out pairs in which more are found.")
@click.option("--score", multiple=True, metavar="COL", help="A column of scores. Repeatable. [default: all numeric]")
@click.option("--by", metavar="COL", help="In a long table, the column that names each row's ranking.")
@click.option("--layer", metavar="NAME", help="The layer of an .h5ad file. [default: X]")
@direction
@gene_options
@confidence
@sheet_and_table
@name
@click.option("-o", "--output", metavar="PATH", help="Write every pair to a .parquet, .tsv or .csv file.")
def many(
    files: tuple[str, ...],
    sets: tuple[str, ...],
    negative: tuple[str, ...],
    score: tuple[str, ...],
    by: str | None,
    scheduler: str | None,
    sheet: str | None,
    table: str | None,
    **rest: Any,
) -> Result:
    """Validate every ranking in FILES against every gene set.

    With --negative, each pair passes or fails by DepMap's NNMD, and the exit status is that of the worst.

    \b
    Examples:
      calibrank many screens.parquet --sets pathways.gmt --output pairs.tsv
      calibrank many long.tsv --score z --by trait --sets pathways.gmt --html report.html
      calibrank many a.rnk b.rnk c.rnk --sets essential.txt --sets housekeeping
      calibrank many gene_effect.csv --sets essential.txt --negative nonessential.txt --lower-is-better
    """
    from calibrank.analyses.many.validate import many_report
    from calibrank.data.genes.sets import as_gene_set, combine
    from calibrank.sources.files import open_file

    if by is not None and len(score) > 1:
        raise InputError("With --by, give --score once.")
    columns = {"scores": score} if by is None else {"by": by, "score": score[0] if score else None}
    gene_sets = combine(as_gene_set(each, "--sets") for each in sets)
    negatives = combine(as_gene_set(each, "--negative") for each in negative) if negative else None
    with on_cluster(scheduler, [open_file(file, sheet=sheet, table=table) for file in files]) as sources:
        return many_report(sources, gene_sets, **given(**rest, **columns, negative=negatives))

"""`calibrank many`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from calibrank.base.errors import InputError
from calibrank.cli.common import given, reports, sheet_and_table
from calibrank.cli.ranking_options import SET_HELP, on_cluster, ranking_options

if TYPE_CHECKING:
    from calibrank.base.results import Result


@click.command(short_help="Many rankings against many gene sets.")
@reports
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--sets", "--gene-sets", "sets", multiple=True, required=True, metavar="SET", help=f"{SET_HELP} Repeatable."
)
@click.option("--score", multiple=True, metavar="COL", help="A column of scores. Repeatable. [default: all numeric]")
@click.option("--by", metavar="COL", help="In a long table, the column that names each row's ranking.")
@ranking_options
@sheet_and_table
@click.option("-o", "--output", metavar="PATH", help="Write every pair to a .parquet, .tsv or .csv file.")
def many(
    files: tuple[str, ...],
    sets: tuple[str, ...],
    score: tuple[str, ...],
    by: str | None,
    lower_is_better: bool,
    scheduler: str | None,
    sheet: str | None,
    table: str | None,
    **rest: Any,
) -> Result:
    """Validate every ranking in FILES against every gene set.

    \b
    Examples:
      calibrank many screens.parquet --sets pathways.gmt --output pairs.tsv
      calibrank many long.tsv --score z --by trait --sets pathways.gmt --html report.html
      calibrank many a.rnk b.rnk c.rnk --sets essential.txt --sets housekeeping
    """
    from calibrank.analyses.many.validate import many_report
    from calibrank.data.genes.sets import as_gene_set, combine
    from calibrank.sources.files import open_file

    if by is not None and len(score) > 1:
        raise InputError("With --by, give --score once.")
    columns = {"scores": score} if by is None else {"by": by, "score": score[0] if score else None}
    gene_sets = combine(as_gene_set(name, "--sets") for name in sets)
    with on_cluster(scheduler, [open_file(file, sheet=sheet, table=table) for file in files]) as sources:
        return many_report(sources, gene_sets, **given(**rest, **columns, higher_is_better=not lower_is_better))

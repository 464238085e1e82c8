"""`calibrank rank` and `calibrank many`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from calibrank.cli.common import confidence, given, options, reads_file, reports, seed, sheet_and_table
from calibrank.errors import InputError, require

if TYPE_CHECKING:
    from calibrank.io.table import Table
    from calibrank.results import Result

_SET = "A built-in name, a file, or FILE::PART for one column or set."

_reading = options(
    click.option("--gene", metavar="COL", help="The column of gene ids."),
    click.option("--lower-is-better", is_flag=True, help="For p-values and the like."),
    click.option("--aliases", metavar="HGNC", help="An HGNC table, to link symbols and ids."),
    click.option(
        "--duplicates", type=click.Choice(["best", "mean", "error", "keep"]), help="For repeated ids. [default: best]"
    ),
    click.option(
        "-k", "--k", "k", multiple=True, metavar="K", help="A cutoff for recall, such as 100 or 10%. Repeatable."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Read Parquet on the workers of this Dask scheduler."),
)


@contextmanager
def _on_cluster(address: str | None, tables: list[Table]) -> Iterator[list[Table]]:
    if address is None:
        yield tables
        return
    distributed = require("distributed", "--scheduler")
    from calibrank.scale.cluster import read_on_workers

    frames = [read_on_workers(table) for table in tables]
    try:
        client = distributed.Client(address)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach the Dask scheduler at {address}: {error}") from error
    with client:
        yield frames


def _weights(layers: tuple[str, ...]) -> dict[str, float] | None:
    weights = {}
    for layer in layers:
        name, equals, weight = layer.rpartition("=")
        try:
            weights[name if equals else weight] = float(weight) if equals else 1.0
        except ValueError:
            raise InputError(f"--layer takes COL=WEIGHT, and {weight!r} is not a number.") from None
    if len(weights) < len(layers):
        raise InputError("A column is given twice as --layer.")
    return weights or None


@click.command(short_help="Is this gene ranking any good?")
@reports
@reads_file
@click.option("--positive", multiple=True, metavar="SET", help=f"Genes that should rank high. {_SET} Repeatable.")
@click.option("--negative", multiple=True, metavar="SET", help="Genes that should not. Repeatable.")
@click.option("--score", multiple=True, metavar="COL", help="The column of scores. Repeat it to compare several.")
@_reading
@click.option("--min-positive-median", type=float, help="[default: 0.75]")
@click.option("--min-positive-recall", type=float, help="[default: 0.70]")
@click.option("--max-negative-median", type=float, help="[default: 0.50]")
@click.option("--recall-k", metavar="K", help="The cutoff of the recall check. [default: 10%]")
@click.option("--layer", multiple=True, metavar="COL=WEIGHT", help="A layer of the composite score. Repeatable.")
@click.option("--match-on", multiple=True, metavar="COL", help="A covariate for a matched null. Repeatable.")
@click.option("--draws", "n_draws", type=int, help="Random sets in the matched null. [default: 10000]")
@seed
@confidence
def rank(
    table: Table,
    positive: tuple[str, ...],
    negative: tuple[str, ...],
    score: tuple[str, ...],
    lower_is_better: bool,
    layer: tuple[str, ...],
    scheduler: str | None,
    **rest: Any,
) -> Result:
    """Check that known genes rank high in FILE, and that unrelated ones do not.

    \b
    Examples:
      calibrank rank scores.parquet --positive omim_usher --negative housekeeping
      calibrank rank screen.tsv --score pvalue --lower-is-better --positive essential.txt --html report.html
      calibrank rank scores.tsv --positive pathways.gmt::Cilium --match-on gene_length
    """
    from calibrank.genes.sets import as_gene_set, combine
    from calibrank.ranking.validate import compare_rankings, validate_ranking

    if not positive and not negative:
        raise InputError("Give --positive, --negative or both: there is nothing to check without controls.")
    for side, names in {"positive": positive, "negative": negative}.items():
        rest[side] = combine(as_gene_set(name, f"--{side}") for name in names) if names else None
    settings = given(**rest, higher_is_better=not lower_is_better, layers=_weights(layer))
    with _on_cluster(scheduler, [table]) as (source,):
        if len(score) > 1:
            return compare_rankings(source, score, **settings)
        return validate_ranking(source, score=score[0] if score else None, **settings)


@click.command(short_help="Many rankings against many gene sets.")
@reports
@click.argument("files", nargs=-1, required=True)
@click.option("--sets", "--gene-sets", "sets", multiple=True, required=True, metavar="SET", help=f"{_SET} Repeatable.")
@click.option("--score", multiple=True, metavar="COL", help="A column of scores. Repeatable. [default: all numeric]")
@click.option("--by", metavar="COL", help="In a long table, the column that names each row's ranking.")
@_reading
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
    from calibrank.genes.sets import as_gene_set, combine
    from calibrank.io.files import open_file
    from calibrank.ranking.many import many_report

    if by is not None and len(score) > 1:
        raise InputError("With --by, give --score once.")
    columns = {"scores": score} if by is None else {"by": by, "score": score[0] if score else None}
    gene_sets = combine(as_gene_set(name, "--sets") for name in sets)
    with _on_cluster(scheduler, [open_file(file, sheet=sheet, table=table) for file in files]) as sources:
        return many_report(sources, gene_sets, **given(**rest, **columns, higher_is_better=not lower_is_better))

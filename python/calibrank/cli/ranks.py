"""`calibrank ranks`."""

from __future__ import annotations

import io
import os
from typing import TYPE_CHECKING, Any

import click

from calibrank.cli.common import reads_file

if TYPE_CHECKING:
    from calibrank.sources.source import Source


@click.command(short_help="Add ranks to a table, as pandas' rank does.")
@reads_file
@click.option("--score", multiple=True, metavar="COL", help="A column to rank. Repeatable. [default: all numeric]")
@click.option("--by", multiple=True, metavar="COL", help="Rank within the groups of this column. Repeatable.")
@click.option(
    "--method",
    type=click.Choice(["average", "min", "max", "dense", "first"]),
    default="average",
    help="The rank of tied values. [default: average]",
)
@click.option("--descending", is_flag=True, help="Give rank 1 to the highest value.")
@click.option("--pct", is_flag=True, help="Divide by the highest possible rank.")
@click.option("--axis", type=click.Choice(["0", "1"]), default="0", help="1 ranks each row across the columns.")
@click.option(
    "-o", "--output", metavar="PATH", default="-", help="A .parquet, .tsv or .csv file. [default: standard output]"
)
def ranks(
    table: Source, score: tuple[str, ...], by: tuple[str, ...], descending: bool, axis: str, output: str, **rest: Any
) -> None:
    """Write the table in FILE with a column NAME_rank for each column that is ranked.

    \b
    Examples:
      calibrank ranks candidates.tsv --score score --by patient --descending -o ranked.tsv
      calibrank ranks expression.parquet --axis 1 --pct -o ranked.parquet
    """
    from calibrank.analyses.ranked_table import with_ranks
    from calibrank.base.output import check_destination, replacing
    from calibrank.cli.delivery import print_output
    from calibrank.report.tables import check_format, write_batches

    typed = check_format(output) == ".parquet"
    if output != "-":
        check_destination(output, table.inputs)
    result = with_ranks(table, score, by, typed=typed, axis=int(axis), ascending=not descending, **rest)
    if output == "-":
        write_batches([result], output, sink := io.BytesIO(), quote_all=False)
        print_output(sink.getvalue(), "utf-8")
    else:
        with replacing(output, table.inputs) as draft:
            write_batches([result], output, os.fspath(draft), quote_all=False)

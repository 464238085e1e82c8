"""`calibrank ranks`."""

from __future__ import annotations

import io
import os
from typing import TYPE_CHECKING, Any

import click

from calibrank.base.errors import InputError
from calibrank.cli.common import reads_file

if TYPE_CHECKING:
    from calibrank.sources.source import Role, Source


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
    import pyarrow as pa

    from calibrank.base.output import check_destination, replacing
    from calibrank.cli.delivery import print_output
    from calibrank.data.choice import names_of_kind
    from calibrank.metrics.rank import rank
    from calibrank.report.tables import check_format, write_batches
    from calibrank.sources.build import decoded

    keeps_types = check_format(output) == ".parquet"
    if output != "-":
        check_destination(output, table.inputs)
    groups = [table.find(name) for name in by]
    scores = list(dict.fromkeys(map(table.find, score))) or names_of_kind(table, "number", groups)
    if not scores or not set(scores).isdisjoint(groups):
        raise InputError("Name a column of numbers with --score, other than those of --by.")
    if taken := [name for name in scores if f"{name}_rank" in table.names]:
        raise InputError(f"There is already a column '{taken[0]}_rank'. Rename or drop it first.")
    # The other columns are passed on as they are written, unless the output has types.
    roles: dict[str, Role] = {
        name: "number" if name in scores else "any" if keeps_types and table.kind(name) != "text" else "text"
        for name in table.names
    }
    whole = decoded(pa.table(table.collect(roles)))
    ranked = rank(whole.select([*groups, *scores]), by=groups or None, axis=int(axis), ascending=not descending, **rest)
    names = [*whole.column_names, *(f"{name}_rank" for name in scores)]
    result = pa.table([*whole.columns, *ranked.columns], names)
    if output == "-":
        write_batches([result], output, sink := io.BytesIO())
        print_output(sink.getvalue(), "utf-8")
    else:
        with replacing(output, table.inputs) as draft:
            write_batches([result], output, os.fspath(draft))

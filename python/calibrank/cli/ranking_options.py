"""What the commands on rankings share."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from calibrank.base.errors import InputError, require
from calibrank.cli.common import Command, options

if TYPE_CHECKING:
    from calibrank.sources.source import Source

SET_HELP = "A built-in name, a file, or FILE::PART for one column or set."

scheduler = click.option("--scheduler", metavar="ADDRESS", help="Read Parquet on the workers of this Dask scheduler.")
aliases = click.option("--aliases", metavar="HGNC", help="An HGNC table, to link symbols and ids.")

gene_options = options(
    click.option("--gene", metavar="COL", help="The column of gene ids."),
    aliases,
    click.option(
        "--duplicates", type=click.Choice(["best", "mean", "error", "keep"]), help="For repeated ids. [default: best]"
    ),
    click.option(
        "-k", "--k", "k", multiple=True, metavar="K", help="A cutoff for recall, such as 100 or 10%. Repeatable."
    ),
    scheduler,
)


def direction(command: Command) -> Command:
    """Adds --lower-is-better, --lower and --absolute, and hands the command `higher_is_better` and `transform`."""

    @functools.wraps(command)
    def with_direction(*inputs: Any, lower_is_better: bool, lower: tuple[str, ...], absolute: bool, **rest: Any) -> Any:
        if lower and lower_is_better:
            raise InputError("Give --lower-is-better for every score or --lower for some, not both.")
        higher_is_better = dict.fromkeys(lower, False) if lower else not lower_is_better
        return command(*inputs, higher_is_better=higher_is_better, transform="absolute" if absolute else None, **rest)

    return options(
        click.option("--lower-is-better", is_flag=True, help="For p-values and the like."),
        click.option("--lower", multiple=True, metavar="COL", help="One score for which lower is better. Repeatable."),
        click.option("--absolute", is_flag=True, help="Rank by size, whatever the sign."),
    )(with_direction)


@contextmanager
def on_cluster(address: str | None, tables: list[Source]) -> Iterator[list[Source]]:
    if address is None:
        yield tables
        return
    distributed = require("distributed", "--scheduler")
    from calibrank.sources.dask import read_on_workers
    from calibrank.sources.stacked import Stacked

    frames = [
        table.with_parts([*map(read_on_workers, table.parts)]) if type(table) is Stacked else read_on_workers(table)
        for table in tables
    ]
    try:
        client = distributed.Client(address)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach the Dask scheduler at {address}: {error}") from error
    with client:
        yield frames

"""What the commands on rankings share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from calibrank.base.errors import InputError, require
from calibrank.cli.common import options

if TYPE_CHECKING:
    from calibrank.sources.source import Source

SET_HELP = "A built-in name, a file, or FILE::PART for one column or set."

ranking_options = options(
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
def on_cluster(address: str | None, tables: list[Source]) -> Iterator[list[Source]]:
    if address is None:
        yield tables
        return
    distributed = require("distributed", "--scheduler")
    from calibrank.sources.dask import read_on_workers

    frames = [read_on_workers(table) for table in tables]
    try:
        client = distributed.Client(address)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach the Dask scheduler at {address}: {error}") from error
    with client:
        yield frames

"""`calibrank sets` and `calibrank demo`."""

from __future__ import annotations

from dataclasses import replace
from functools import wraps
from typing import TYPE_CHECKING

import click

from calibrank.cli.common import Command, name, reports
from calibrank.cli.common import seed as seed_option

if TYPE_CHECKING:
    from calibrank.base.results import Result


@click.command(short_help="List the built-in gene sets, or show what a file holds.")
@reports
@click.argument("names", nargs=-1, metavar="[SET]...")
@name
def sets(names: tuple[str, ...], name: str | None) -> Result:
    """Show each SET (a built-in name, a file, or FILE::PART), or the built-in sets with their citations.

    \b
    Examples:
      calibrank sets
      calibrank sets pathways.gmt
      calibrank sets supplement.csv::symbol --json -
    """
    from calibrank.analyses.listing import list_sets

    listing = list_sets(names)
    return replace(listing, provenance=replace(listing.provenance, parameters={"name": name}))


def exits_zero(command: Command) -> Command:
    """A verdict on synthetic data is an example, not a check."""
    return wraps(command)(lambda **arguments: command(**arguments | {"exit_zero": True}))


@click.command(short_help="Try calibrank on synthetic data.")
@exits_zero
@reports
@seed_option
def demo(seed: int | None) -> Result:
    """Run every analysis on synthetic data: rankings, screens, variants, cells, risk models and their mechanism.

    \b
    Example:
      calibrank demo --html report.html
    """
    from calibrank.analyses.demo import run_demo

    return run_demo(seed or 0)

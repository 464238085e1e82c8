"""What the commands on scores and their truth share."""

from __future__ import annotations

import click

from calibrank.cli.common import options
from calibrank.cli.ranking_options import aliases

files = click.argument("files", nargs=-1, required=True)

truth_options = options(
    click.option(
        "--id", "id", multiple=True, metavar="COL", help="The column that names an item. Repeat it for several."
    ),
    click.option("--event", metavar="LABEL", help="The label that means true, if the labels are not 0 and 1."),
    click.option("--min-stars", type=int, help="The least review status of a ClinVar record. [default: 1]"),
    aliases,
)

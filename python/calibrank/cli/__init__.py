"""The `calibrank` command. Each command imports what it needs when it runs, to start up quickly."""

from __future__ import annotations

import click

from calibrank import __version__
from calibrank.cli import mechanism, models, other, rankings
from calibrank.cli.common import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="calibrank")
def main() -> None:
    """Validate genome-wide rankings and risk models.

    \b
    Examples:
      calibrank demo --html report.html
      calibrank rank scores.tsv --positive known.txt --negative housekeeping
      calibrank model risks.csv --outcome event --prediction risk

    Exit status: 0 pass or done, 1 a check failed, 2 bad usage or input, 3 inconclusive.
    """


for _command in (
    rankings.rank,
    rankings.many,
    models.model,
    mechanism.coherence,
    mechanism.pathways,
    mechanism.hrti,
    mechanism.expectations,
    other.sets,
    other.demo,
):
    main.add_command(_command)

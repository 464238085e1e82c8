"""The `calibrank` command. Each command imports what it needs when it runs, to start up quickly."""

from __future__ import annotations

import click

from calibrank import __version__
from calibrank.cli.group import Commands

# Each command, in the order of the help, and the module that defines it.
_MODULES = {
    "rank": "rank",
    "many": "many",
    "benchmark": "benchmark",
    "ranks": "ranks",
    "score": "score",
    "evidence": "evidence",
    "model": "models",
    "coherence": "mechanism",
    "pathways": "mechanism",
    "hrti": "mechanism",
    "expectations": "mechanism",
    "run": "plan",
    "sets": "other",
    "demo": "other",
}


@click.group(
    cls=Commands, modules=_MODULES, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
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

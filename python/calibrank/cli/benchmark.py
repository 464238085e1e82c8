"""`calibrank benchmark`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from calibrank.base.errors import InputError
from calibrank.cli.common import confidence, given, name, reports, seed, sheet_and_table
from calibrank.cli.ranking_options import direction, on_cluster, scheduler
from calibrank.cli.truth_options import files, truth_options

if TYPE_CHECKING:
    from calibrank.base.results import Result


def _named(paths: tuple[str, ...], what: str) -> dict[str, str] | list[str]:
    """NAME=PATH for each as a dict, else a list. A path that exists is a path, as a Hive partition's is."""
    pairs = [path.partition("=") for path in paths if "=" in path and not Path(path.partition("::")[0]).exists()]
    if pairs and len({title for title, _, _ in pairs}) < len(paths):
        raise InputError(
            f"Give every {what} a name of its own, as NAME=PATH, or none. Or does {''.join(pairs[0])} not exist?"
        )
    return {title: path for title, _, path in pairs} or list(paths)


@click.command(short_help="Which score puts the true items first?")
@reports
@files
@click.option("--score", multiple=True, required=True, metavar="COL", help="A column of scores. Repeatable.")
@click.option(
    "--label", multiple=True, metavar="COL", help="The column of labels, in FILES or in the truth. Repeatable."
)
@click.option(
    "--truth", multiple=True, metavar="FILE", help="A gene set, a second table, or ClinVar's VCF. Repeatable."
)
@click.option("--by", metavar="COL", help="The column of groups, such as patients or genes. Each is ranked by itself.")
@truth_options
@direction
@click.option("--cluster", metavar="COL", help="Rows that share a value here are not independent.")
@click.option("--weight", metavar="COL", help="The column of sampling weights.")
@click.option("-k", "--k", "k", multiple=True, metavar="K", help="A size of the top. Repeatable. [default: 1, 5, 10]")
@click.option("--metric", metavar="NAME", help="The metric that decides the headline, such as hit_at_1.")
@click.option("--resamples", "n_resamples", type=int, help="0 skips all intervals and tests. [default: 1000]")
@seed
@confidence
@name
@sheet_and_table
@scheduler
@click.option("-o", "--output", metavar="PATH", help="Write each group's figures to a .parquet, .tsv or .csv file.")
def benchmark(
    files: tuple[str, ...],
    score: tuple[str, ...],
    truth: tuple[str, ...],
    sheet: str | None,
    table: str | None,
    scheduler: str | None,
    **rest: Any,
) -> Result:
    """Compare scores by how well they put the true items first.

    FILES are one table, its parts, or the results of several tools (name them with NAME=PATH). Any of them may be a
    folder with a file for each patient, as PhEval and Exomiser write them.

    \b
    Examples:
      calibrank benchmark variants.tsv --label pathogenic --score revel --score sift --lower sift --by gene
      calibrank benchmark candidates.tsv --truth solved.tsv --id gene --by patient --score score --html report.html
      calibrank benchmark run1 run2 --label true_positive --id gene_symbol --score score
    """
    from calibrank.analyses.benchmark.validate import benchmark_scores
    from calibrank.data.truth.several import open_tools

    truths = _named(truth, "--truth")
    settings = given(
        **rest, scores=score, truth=truths[0] if len(truth) == 1 and isinstance(truths, list) else truths or None
    )
    tools = open_tools(_named(files, "file"), score, rest["id"], rest["by"], sheet=sheet, table=table)
    with on_cluster(scheduler, list(tools.values())) as sources:
        return benchmark_scores(dict(zip(tools, sources, strict=True)), **settings)

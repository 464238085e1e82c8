"""`calibrank evidence`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from calibrank.cli.common import given, name, reports, seed, sheet_and_table
from calibrank.cli.ranking_options import direction, on_cluster, scheduler
from calibrank.cli.truth_options import files, truth_options

if TYPE_CHECKING:
    from calibrank.base.results import Result


@click.command(short_help="How strong is a score as clinical evidence?")
@reports
@files
@click.option("--score", required=True, metavar="COL", help="The column of scores.")
@click.option("--label", metavar="COL", help="The column of labels, in FILES or in the truth.")
@click.option("--truth", metavar="FILE", help="ClinVar's VCF, or another table of labelled variants.")
@truth_options
@direction
@click.option("--reference", metavar="FILE", help="Unlabelled variants, or a table of their scores.")
@click.option("--prior", type=float, help="The share of variants that are pathogenic. [default: 0.0441]")
@click.option("--odds", type=float, help="The likelihood ratio of very strong evidence. [default: 1124]")
@click.option("--window-variants", type=int, help="The labelled variants in a window. [default: 100]")
@click.option("--window-share", type=float, help="The share of the reference in a window. [default: 0.03]")
@click.option("--method", type=click.Choice(["guarded", "pejaver"]), help="pejaver is as published. [default: guarded]")
@click.option("--resamples", "n_resamples", type=int, help="The resamples behind each bound. [default: 10000]")
@seed
@name
@sheet_and_table
@scheduler
def evidence(
    files: tuple[str, ...], sheet: str | None, table: str | None, scheduler: str | None, **rest: Any
) -> Result:
    """Find the scores from which a predictor is evidence for (PP3) or against (BP4) pathogenicity.

    FILES are one table or its parts, such as a file for each chromosome.

    \b
    Examples:
      calibrank evidence dbNSFP.gz --truth clinvar.vcf.gz --score REVEL_score --html report.html
      calibrank evidence assay.csv --label class --event P --score score --lower-is-better
    """
    from calibrank.analyses.evidence.thresholds import evidence_thresholds
    from calibrank.sources.files import open_file

    with on_cluster(scheduler, [open_file(file, sheet=sheet, table=table) for file in files]) as parts:
        return evidence_thresholds(parts, **given(**rest))

"""`calibrank model`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from calibrank.cli.common import confidence, given, name, reads_file, reports, seed

if TYPE_CHECKING:
    from calibrank.base.results import Result
    from calibrank.sources.source import Source


@click.command(short_help="Does this risk model discriminate, and is it calibrated?")
@reports
@reads_file
@click.option("--outcome", required=True, metavar="COL", help="The column of outcomes.")
@click.option("--prediction", required=True, multiple=True, metavar="COL", help="A column of risks. Repeatable.")
@click.option("--event", metavar="LABEL", help="The positive label, unless outcomes are 0 and 1.")
@click.option("--by", metavar="COL", help="Also validate within each value of this column.")
@click.option("--weight", metavar="COL", help="Sampling weights, as in a case-control sample or a survey.")
@click.option("--cluster", metavar="COL", help="Rows that share a value are not independent: a patient, a centre.")
@click.option("--bins", "n_bins", type=int, help="Calibration bins. [default: 10]")
@click.option("--strategy", type=click.Choice(["uniform", "quantile"]), help="How bins are cut. [default: uniform]")
@click.option(
    "--threshold",
    "thresholds",
    type=float,
    multiple=True,
    metavar="RISK",
    help="Give sensitivity, specificity, predictive values and net benefit at this risk. Repeatable.",
)
@click.option("--bootstrap", "n_resamples", type=int, metavar="N", help="Add intervals from N bootstrap resamples.")
@seed
@confidence
@name
def model(table: Source, **rest: Any) -> Result:
    """Measure the predictive skill of the risks in FILE.

    \b
    Examples:
      calibrank model risks.csv --outcome event --prediction risk --html report.html
      calibrank model cohort.xlsx --outcome status --event Malignant --prediction old --prediction new --by centre
      calibrank model visits.csv --outcome event --prediction risk --cluster patient --threshold 0.1
    """
    from calibrank.analyses.model.validate import validate_model

    return validate_model(table, **given(**rest))

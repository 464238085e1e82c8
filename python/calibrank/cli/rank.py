"""`calibrank rank`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from calibrank.base.errors import InputError
from calibrank.cli.common import confidence, given, name, reads_file, reports, seed
from calibrank.cli.ranking_options import SET_HELP, direction, gene_options, on_cluster

if TYPE_CHECKING:
    from calibrank.base.results import Result
    from calibrank.data.genes.sets import GeneSet
    from calibrank.sources.source import Source


def _weights(layers: tuple[str, ...]) -> dict[str, float] | None:
    weights = {}
    for layer in layers:
        column, equals, weight = layer.rpartition("=")
        try:
            weights[column if equals else weight] = float(weight) if equals else 1.0
        except ValueError:
            raise InputError(f"--layer takes COL=WEIGHT, and {weight!r} is not a number.") from None
    if len(weights) < len(layers):
        raise InputError("A column is given twice as --layer.")
    return weights or None


def _controls(text: str, option: str) -> Path | GeneSet:
    from calibrank.data.genes.builtin import BUILTIN_NAMES
    from calibrank.data.genes.sets import as_gene_set

    # A file is left unread, since only the table tells whether it lists genes or variants.
    return Path(text) if os.path.isfile(text) and text not in (*BUILTIN_NAMES, "-") else as_gene_set(text, option)  # noqa: PTH113


def _threshold(option: str, text: str) -> float | None:
    try:
        return None if text.strip().lower() in ("none", "off", "false") else float(text)
    except ValueError:
        raise InputError(f"--{option.replace('_', '-')} takes a fraction or none, not {text!r}.") from None


@click.command(short_help="Is this gene ranking any good?")
@reports
@reads_file
@click.option("--positive", multiple=True, metavar="SET", help=f"Genes that should rank high. {SET_HELP} Repeatable.")
@click.option("--negative", multiple=True, metavar="SET", help="Genes that should not. Repeatable.")
@click.option("--score", multiple=True, metavar="COL", help="The column of scores. Repeat it to compare several.")
@direction
@gene_options
@click.option("--id", multiple=True, metavar="COL", help="For variants: chromosome, position and alleles. Repeatable.")
@click.option("--min-stars", type=int, help="The review status that ClinVar's variants need. [default: 1]")
@click.option("--min-positive-median", metavar="X", help="A fraction, or none for no such check. [default: 0.75]")
@click.option("--min-positive-recall", metavar="X", help="A fraction, or none. [default: 0.70]")
@click.option("--max-negative-median", metavar="X", help="A fraction, or none. [default: 0.50]")
@click.option("--recall-k", metavar="K", help="The cutoff of the recall check. [default: 10%]")
@click.option("--cluster", metavar="COL", help="Gene families, complexes or loci, for which the tests then allow.")
@click.option("--layer", multiple=True, metavar="COL=WEIGHT", help="A layer of the composite score. Repeatable.")
@click.option("--match-on", multiple=True, metavar="COL", help="A covariate for a matched null. Repeatable.")
@click.option("--draws", "n_draws", type=int, help="Random sets in the matched null. [default: 10000]")
@seed
@confidence
@name
def rank(
    table: Source,
    positive: tuple[str, ...],
    negative: tuple[str, ...],
    score: tuple[str, ...],
    layer: tuple[str, ...],
    scheduler: str | None,
    **rest: Any,
) -> Result:
    """Check that known genes rank high in FILE, and that unrelated ones do not.

    \b
    Examples:
      calibrank rank scores.parquet --positive omim_usher --negative housekeeping
      calibrank rank screen.tsv --score pvalue --lower-is-better --positive essential.txt --html report.html
      calibrank rank scores.tsv --positive pathways.gmt::Cilium --match-on gene_length
    """
    from calibrank.analyses.ranking.options import THRESHOLDS
    from calibrank.analyses.ranking.validate import validate_ranking

    if not positive and not negative:
        raise InputError("Give --positive, --negative or both: there is nothing to check without controls.")
    for side, names in {"positive": positive, "negative": negative}.items():
        rest[side] = [_controls(each, f"--{side}") for each in names] or None
    settings = given(**rest, layers=_weights(layer))
    settings |= {option: _threshold(option, settings[option]) for option in THRESHOLDS if option in settings}
    if len(score) > 1 and not settings.keys().isdisjoint(("id", "min_stars")):
        raise InputError(
            "--id and --min-stars take one --score. To compare scores of variants, use calibrank benchmark."
        )
    with on_cluster(scheduler, [table]) as (source,):
        if len(score) > 1:
            from calibrank.analyses.ranking.compare import compare_rankings

            return compare_rankings(source, score, **settings)
        return validate_ranking(source, score=score[0] if score else None, **settings)

"""`calibrank coherence`, `pathways`, `hrti` and `expectations`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from calibrank.cli.common import confidence, given, name, reads_file, reports

if TYPE_CHECKING:
    from calibrank.base.results import Result
    from calibrank.sources.source import Source


@click.command(short_help="Do interventions move the risk the right way?")
@reports
@reads_file
@click.option("--severity", "severity_column", metavar="COL", help="[default: intervention_severity_weight]")
@click.option("--min-score", type=float, help="Fail (status 1) below this coherence score.")
@confidence
@name
def coherence(table: Source, **rest: Any) -> Result:
    """Score a FILE of counterfactual tests, with expected_direction and observed_direction.

    \b
    Example:
      calibrank coherence counterfactuals.csv --min-score 0.8
    """
    from calibrank.analyses.mechanism.coherence_report import coherence_report

    if rest["severity_column"] is not None:
        table.find(rest["severity_column"])
    return coherence_report(table, **given(**rest))


@click.command(short_help="How does a model's importance divide among pathways?")
@reports
@reads_file
@click.option("--map", "pathway_map", required=True, metavar="FILE", help="A table of feature and pathway.")
@click.option("--feature", "feature_column", metavar="COL", help="[default: feature]")
@click.option(
    "--importance", "importance_column", metavar="COL", help="[default: permutation_importance_mean_auc_drop]"
)
@name
def pathways(table: Source, pathway_map: str, **rest: Any) -> Result:
    """Sum the feature importances in FILE by pathway.

    \b
    Example:
      calibrank pathways importance.csv --map pathways.csv
    """
    from calibrank.analyses.mechanism.pathways import pathway_report

    return pathway_report(table, pathway_map, **given(**rest))


@click.command(short_help="How much of a rodent mechanism is active in humans?")
@reports
@reads_file
@click.option("--threshold", "activation_threshold", type=float, help="Active means at or above this. [default: 0.5]")
@click.option("--by", metavar="COL", help="Give a result for each chemical or study in this column.")
@name
def hrti(table: Source, **rest: Any) -> Result:
    """Compute the human relevance transfer index.

    FILE has key_event, conservation, human_activation and rodent_activation.

    \b
    Example:
      calibrank hrti key_events.csv --by chemical
    """
    from calibrank.analyses.mechanism.hrti import human_relevance_transfer_index

    result: Result = human_relevance_transfer_index(table, **given(**rest))
    return result


@click.command(short_help="Does a simulated cohort behave as it was meant to?")
@reports
@reads_file
@click.option("--group", required=True, metavar="COL", help="The column of groups.")
@click.option("--control", required=True, metavar="LABEL", help="The reference group.")
@click.option("--expectations", metavar="FILE", help="A table of group, feature and direction. [default: ICg-CaST's]")
@name
def expectations(table: Source, **rest: Any) -> Result:
    """Check that each group in FILE differs from the control group as expected.

    \b
    Example:
      calibrank expectations cohort.parquet --group chemical_archetype --control inert_control
    """
    from calibrank.analyses.mechanism.expectations import expectation_report

    return expectation_report(table, **given(**rest))

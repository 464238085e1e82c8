"""`validate_model`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from calibrank.analyses.model.comparisons import compare_models
from calibrank.analyses.model.findings import RISKS_ARE_OFF, model_findings
from calibrank.analyses.model.options import ModelOptions
from calibrank.analyses.model.result import ModelSummary, ModelValidation
from calibrank.analyses.model.subgroups import read_subgroups, with_subgroups
from calibrank.analyses.model.summary import assess
from calibrank.base import provenance
from calibrank.base.errors import InputError
from calibrank.base.options import takes
from calibrank.base.progress import show_progress
from calibrank.base.results import Finding
from calibrank.data.outcomes import check_labels, outcome_role, read_outcomes
from calibrank.data.sample import Sample, read_clusters, read_weights
from calibrank.sources.columns import numbers_in
from calibrank.sources.open import open_source

if TYPE_CHECKING:
    from calibrank.sources.source import Role

MAX_THRESHOLD_ROWS = 1_000_000


@takes(ModelOptions)
def validate_model(table: Any, options: ModelOptions) -> ModelValidation:
    """Discrimination, calibration and net benefit of one or more models, with paired comparisons between them.

    Args:
        table: A frame, a dict of columns, or a path.
        outcome: The column of outcomes: bool, 0 and 1, or two labels of which `event` names the positive one.
        prediction: One or more columns of predicted risks. Rows with a missing value are left out for that model.
        by: A column of subgroups, each of which is also validated on its own.
        weight: A column of sampling weights: how many of the population each row stands for. Only their ratios matter.
        cluster: A column that tells which rows are not independent, such as one patient's visits.
        n_bins: The number of calibration bins, or their edges. `strategy` is "uniform" or "quantile".
        thresholds: Risks at which to give sensitivity, specificity, predictive values and net benefit.
        confidence: The level of all intervals, and of the tests behind the findings.
        n_resamples: If given, adds bootstrap intervals from this many resamples, fixed by `seed`.
        name: The report's title, and its sample in MultiQC.
    """
    source, event = open_source(table), options.event
    outcome, names = source.find(options.outcome), list(dict.fromkeys(map(source.find, options.prediction)))
    by, weight, cluster = (
        None if column is None else source.find(column) for column in (options.by, options.weight, options.cluster)
    )
    wanted: list[tuple[str | None, Role]] = [(outcome, outcome_role(event)), *((name, "number") for name in names)]
    wanted += [(weight, "number"), (by, "text"), (None if cluster == by else cluster, "text")]
    roles = {column: role for column, role in wanted if column is not None}
    if len(roles) < sum(column is not None for column, _ in wanted):
        raise InputError(
            "outcome, prediction, weight, by and cluster must name different columns; only by may be the cluster."
        )
    columns = source.collect(roles)
    outcomes, labels = read_outcomes(columns[outcome], f"column {outcome!r}", event)
    check_labels(labels, outcomes.name, event)
    weights = None if weight is None else read_weights(columns[weight], f"column {weight!r}", outcomes)
    clusters = None if cluster is None else read_clusters(columns[cluster], f"column {cluster!r}")
    groups = None if by is None else read_subgroups(columns[by], by)
    samples = {name: Sample(outcomes, numbers_in(columns, name), weights, clusters, groups) for name in names}
    if (
        len(options.named_thresholds) * len(names) * (len(names) + len(groups.names if groups else ()))
        > MAX_THRESHOLD_ROWS
    ):
        raise InputError(
            f"Thresholds times models times subgroups exceed {MAX_THRESHOLD_ROWS:,}. Name fewer thresholds."
        )

    models, findings = {}, []
    for name, sample in show_progress(samples.items(), len(samples), "Models"):
        models[name], found = _validate_one(name, sample, options, by_cluster=by == cluster)
        findings += found
    parameters = options.parameters(outcome=outcome, prediction=names, by=by, weight=weight, cluster=cluster)
    seed = parameters.pop("seed")
    record = provenance.record(source, parameters, seed=seed if options.n_resamples else None)
    return ModelValidation(models, compare_models(samples, models, options), findings, record)


def _validate_one(
    name: str, sample: Sample, options: ModelOptions, *, by_cluster: bool
) -> tuple[ModelSummary, list[Finding]]:
    if (whole := assess(sample, options)) is None:
        weighted = "" if sample.weight is None else ", with a weight above 0"
        raise InputError(f"No row has both an outcome and a value in column {name!r}{weighted}.")
    summary = whole.summary
    findings = [Finding(code, f"{name}: {text}") for code, text in model_findings(whole, options.confidence)]
    if sample.group is not None:
        # Where the subgroups are the clusters, what a centre's rows share is that subgroup's own calibration.
        within = sample._replace(cluster=None) if by_cluster else sample
        summary, more = with_subgroups(name, within, sample.group, whole, options)
        findings += more
    if any(finding.code in RISKS_ARE_OFF for finding in findings):
        findings = [finding for finding in findings if finding.code != "ece_within_noise"]
    return summary, findings

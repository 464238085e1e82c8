"""`validate_model`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.analyses.model.findings import degenerate_case, model_findings
from calibrank.analyses.model.result import ModelComparison, ModelSummary, ModelValidation
from calibrank.analyses.model.summary import Settings, assess
from calibrank.base import provenance, wording
from calibrank.base.arguments import as_names, check_fraction, check_resamples, check_seed
from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.base.results import Finding
from calibrank.data.outcomes import check_labels, read_outcomes
from calibrank.metrics.calibration import MAX_BINS, Bins
from calibrank.metrics.discrimination import paired_test, where_scored
from calibrank.sources.columns import as_numbers, as_texts, is_bool, numbers_in, rows_by_code
from calibrank.sources.open import open_source

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Numbers
    from calibrank.sources.source import Role

MAX_SUBGROUPS = 1000
MIN_SUBGROUP_ROWS = 5
"""A smaller subgroup is withheld: its label and figures would come close to showing individual rows."""


def validate_model(
    table: Any,
    *,
    outcome: str,
    prediction: str | Sequence[str],
    event: Any = None,
    by: str | None = None,
    n_bins: Any = 10,
    strategy: str = "uniform",
    thresholds: Sequence[float] | None = None,
    confidence: float = 0.95,
    n_resamples: int | None = None,
    seed: int = 0,
) -> ModelValidation:
    """Discrimination, calibration and net benefit of one or more models, with paired comparisons between them.

    Args:
        table: A frame, a dict of columns, or a path.
        outcome: The column of outcomes: bool, 0 and 1, or two labels of which `event` names the positive one.
        prediction: One or more columns of predicted risks. Rows with a missing value are left out for that model.
        by: A column of subgroups, each of which is also validated on its own.
        n_bins: The number of calibration bins, or their edges. `strategy` is "uniform" or "quantile".
        thresholds: The risks at which net benefit is given; by default 0.01, 0.02 and so on to 0.99.
        confidence: The level of all intervals.
        n_resamples: If given, adds bootstrap intervals from this many resamples, fixed by `seed`.
    """
    settings = Settings(
        Bins(n_bins, strategy),
        _check_thresholds(thresholds),
        check_fraction(confidence, "confidence", inclusive=False),
        None if n_resamples is None else check_resamples(n_resamples),
        check_seed(seed),
    )
    source = open_source(table)
    outcome, by = source.find(outcome), None if by is None else source.find(by)
    names = list(dict.fromkeys(map(source.find, as_names(prediction, "prediction"))))
    if not names or len({outcome, by, *names}) < len(names) + 2:
        raise InputError("outcome, prediction and by must name different columns, with at least one prediction.")
    roles: dict[str, Role] = {outcome: "any", **dict.fromkeys(names, "number")}
    columns = source.collect(roles if by is None else roles | {by: "text"})
    y, labels = read_outcomes(columns[outcome], f"column {outcome!r}", event)
    check_labels(labels, y.name, event)
    risks = {name: numbers_in(columns, name) for name in names}
    findings: list[Finding] = []
    subgroups = None if by is None else _subgroups(columns[by], by, findings)
    models = {
        name: _validate_one(name, y, proba, subgroups, settings, findings)
        for name, proba in show_progress(risks.items(), len(risks), "Models")
    }
    comparisons = []
    for first, second in combinations(names, 2):
        shared = where_scored(y, risks[first], risks[second])
        test = paired_test(shared, risks[first], risks[second], settings.confidence)
        comparisons.append(ModelComparison(first, second, len(shared) - shared.missing()[1], **vars(test)))
    parameters = {"outcome": outcome, "prediction": names, "event": event, "by": by, "n_bins": settings.bins.parameter}
    parameters |= {"strategy": strategy, "confidence": settings.confidence, "n_resamples": settings.n_resamples}
    record = provenance.record(source, parameters, seed=seed if n_resamples else None)
    return ModelValidation(models, comparisons, findings, record)


def _check_thresholds(thresholds: Sequence[float] | None) -> NDArray[np.float64]:
    if thresholds is None:
        return np.arange(1, 100) / 100
    values = np.unique(as_numbers(thresholds, "thresholds").to_numpy())
    if not 0 < len(values) <= MAX_BINS or not ((values > 0) & (values < 1)).all():
        raise InputError(f"thresholds must be from 1 to {MAX_BINS:,} risks, each above 0 and below 1.")
    return values


def _subgroups(column: Any, by: str, findings: list[Finding]) -> dict[str, NDArray[np.uint32]]:
    codes, labels = as_texts(column, f"column {by!r}").factorize()
    if is_bool(column):
        labels = tuple(str(label == "1") for label in labels)
    if len(labels) > MAX_SUBGROUPS:
        raise InputError(f"Column {by!r} has {len(labels):,} values, and the limit is {MAX_SUBGROUPS:,} subgroups.")
    groups = dict(sorted(zip(labels, rows_by_code(codes, len(labels)), strict=True), key=lambda group: group[0]))
    shown = {label: rows for label, rows in groups.items() if len(rows) >= MIN_SUBGROUP_ROWS}
    if left_out := len(codes) - sum(map(len, shown.values())):
        findings.append(
            Finding(
                "small_subgroups",
                f"Counted overall but shown in no subgroup: {wording.count(left_out, 'row')} whose {by} is missing "
                f"or shared by fewer than {MIN_SUBGROUP_ROWS} rows.",
            )
        )
    return shown


def _validate_one(
    name: str,
    y: Numbers,
    proba: Numbers,
    subgroups: dict[str, NDArray[np.uint32]] | None,
    settings: Settings,
    findings: list[Finding],
) -> ModelSummary:
    whole = assess(y, proba, settings)
    if whole is None:
        raise InputError(f"No row has both an outcome and a value in column {name!r}.")
    findings += model_findings(name, whole)
    if subgroups is None:
        return whole.summary
    summaries = {}
    for label, rows in show_progress(subgroups.items(), len(subgroups), "Subgroups"):
        part = assess(y.take(rows), proba.take(rows), settings)
        if part is None or part.summary.n < MIN_SUBGROUP_ROWS:
            findings.append(Finding("small_subgroups", f"{name}: too few rows of {label} have a risk to be shown."))
            continue
        summaries[label] = part.summary
        if case := degenerate_case(part):
            findings.append(Finding(case[0], f"{name}, in {label}: {case[1]}"))
    return replace(whole.summary, subgroups=summaries)

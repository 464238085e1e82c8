"""The report on the predictive skill of risk models."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from calibrank.base import wording
from calibrank.base.results import Estimate, Interval
from calibrank.report.document import Document, Grid, Plot, Section, grid
from calibrank.report.pages.model_methods import methods
from calibrank.report.pages.phrases import level, titled, with_interval

if TYPE_CHECKING:
    from calibrank.analyses.model.result import ModelComparison, ModelSummary, ModelValidation
    from calibrank.metrics.paired_risks import DifferenceAtThreshold


def _fine(value: float, limits: Interval | Estimate | DifferenceAtThreshold | None = None) -> str:
    """With three decimals, or as many as it takes to show the small figures of a rare outcome."""
    size = max(abs(value), abs(limits.low), abs(limits.high)) if limits else abs(value)
    digits = min(max(1 - math.floor(math.log10(size)), 3), 8) if size > 1e-12 else 3
    return with_interval(value, limits, digits) if limits else wording.number(value, digits, fixed=True)


def _bootstrapped(model: ModelSummary, name: str, value: float) -> str:
    return _fine(value, model.bootstrap[name] if model.bootstrap else None)


_FIGURES: dict[str, Callable[[ModelSummary], str]] = {
    "Rows (events)": lambda m: f"{m.n:,} ({m.n_events:,})",
    "Clusters": lambda m: "" if m.n_clusters is None else f"{m.n_clusters:,}",
    "AUC": lambda m: with_interval(m.roc_auc, m.roc_auc_interval, 3),
    "AUC within subgroups": lambda m: with_interval(auc.value, auc, 3) if (auc := m.within_subgroups_auc) else "",
    "Average precision": lambda m: _bootstrapped(m, "average_precision", m.average_precision),
    "Brier score": lambda m: _bootstrapped(m, "brier_score", m.brier_score),
    "Event rate": lambda m: _fine(m.event_rate),
    "Mean predicted risk": lambda m: _fine(m.mean_predicted_risk),
    "Observed / expected": lambda m: with_interval(m.observed_expected_ratio, m.observed_expected_ratio_interval),
    "Calibration intercept": lambda m: with_interval(m.calibration_intercept, m.calibration_intercept_interval),
    "Calibration slope": lambda m: with_interval(m.calibration_slope, m.calibration_slope_interval),
    "Calibration test, p": lambda m: wording.p_value(m.calibration_p_value),
    "Calibration error (ECE)": lambda m: _bootstrapped(m, "expected_calibration_error", m.expected_calibration_error),
    "ECE expected by chance": lambda m: _fine(m.ece_noise_floor),
    "ICI (E50, E90)": lambda m: f"{_fine(m.ici)} ({_fine(m.e50)}, {_fine(m.e90)})",
}
_BY_SUBGROUP = ["Rows (events)", "AUC", "Observed / expected", "Calibration slope"]
_FORESTS: dict[str, tuple[str, str, Callable[[ModelSummary], tuple[float, Interval]]]] = {
    "": ("AUC", "model.aucs", lambda m: (m.roc_auc, m.roc_auc_interval)),
    "_ratio": (
        "Observed over expected",
        "model.ratios",
        lambda m: (m.observed_expected_ratio, m.observed_expected_ratio_interval),
    ),
    "_slope": ("Calibration slope", "model.slopes", lambda m: (m.calibration_slope, m.calibration_slope_interval)),
}
_MODELS_PER_TABLE = 3
_ACCURACY = [
    {"sensitivity": "Sensitivity", "specificity": "Specificity"},
    {"ppv": "Positive predictive value", "npv": "Negative predictive value"},
]
# Where net benefit is printed unless thresholds are named, as shares of the highest threshold on the decision curve.
_PRINTED_THRESHOLDS = (0.05, 0.1, 0.2, 0.5)


def validation(result: ModelValidation) -> Document:
    models, parameters = result.models, result.provenance.parameters
    shared = [pair for pair in result.comparisons if pair.on_shared_rows]
    note = f"Brackets hold {level(result.provenance)} intervals."
    note += f" All but the counts of rows are weighted by {parameters['weight']}." * bool(parameters["weight"])
    note += " The models score different rows here, so compare them by the sections below." * bool(shared)
    views = [(f": {pair.first} and {pair.second} on {_both(pair)}", pair.on_shared_rows or {}) for pair in shared]
    return Document(
        titled("Risk model", result.provenance),
        f"For {parameters['outcome']}, {_headline(result, shared)}. "
        "This is predictive skill only: it does not show that a model is right for the right reasons.",
        methods(result),
        result.provenance,
        findings=result.findings,
        sections=[
            Section("Summary, each model on its own rows" if shared else "Summary", [*_overview(models)], note=note),
            *_side_by_side(result, bool(shared)),
            *(section for view in views or [("", models)] for section in _curves(result, *view)),
            *_subgroups(result),
        ],
        key_figures={
            name: {
                "AUC": model.roc_auc,
                "Average precision": model.average_precision,
                "Brier score": model.brier_score,
                "Rows": model.n,
                "ECE": model.expected_calibration_error,
                "Calibration slope": model.calibration_slope,
                "Observed over expected": model.observed_expected_ratio,
                "ICI": model.ici,
            }
            for name, model in models.items()
        },
    )


def _both(pair: ModelComparison) -> str:
    return f"the {wording.count(pair.n, 'row')} that both score"


def _headline(result: ModelValidation, shared: list[ModelComparison]) -> str:
    if shared:
        return "; ".join(
            f"on {_both(pair)}, {pair.first} has an AUC of {with_interval(pair.first_auc.value, pair.first_auc)} and "
            f"{pair.second} of {with_interval(pair.second_auc.value, pair.second_auc)}"
            for pair in shared
        )
    aucs = [f"{name} has an AUC of {with_interval(m.roc_auc, m.roc_auc_interval)}" for name, m in result.models.items()]
    return wording.listing(aucs, 3)


def _overview(models: Mapping[str, ModelSummary]) -> Iterator[Grid]:
    for at in range(0, len(models), _MODELS_PER_TABLE):
        names = list(models)[at : at + _MODELS_PER_TABLE]
        rows = ([title, *(cell(models[name]) for name in names)] for title, cell in _FIGURES.items())
        yield Grid(["", *names], [row for row in rows if any(row[1:])])


def _side_by_side(result: ModelValidation, in_pairs: bool) -> Iterator[Section]:
    if not (pairs := result.comparisons):
        return
    tests = grid(
        ["First", "Second", "Rows", "AUC difference", "p" if len(pairs) == 1 else "p (Holm)", "Brier difference"],
        pairs,
        lambda pair: [
            pair.first,
            pair.second,
            f"{pair.n:,}",
            with_interval(pair.difference, pair, 3),
            wording.p_value(pair.adjusted_p_value),
            _fine(pair.brier_difference.value, pair.brier_difference),
        ],
        n_labels=2,
    )
    benefits = grid(
        ["First", "Second", "Threshold", "Net benefit difference"],
        [(pair, found) for pair in pairs for found in pair.net_benefit_difference],
        lambda row: [row[0].first, row[0].second, f"{row[1].threshold:g}", _fine(row[1].value, row[1])],
        n_labels=2,
    )
    aucs = [(name, m.roc_auc, m.roc_auc_interval) for name, m in result.models.items()]
    if in_pairs:
        aucs = [
            (name if len(pairs) == 1 else f"{name} (with {other})", auc.value, Interval(auc.low, auc.high))
            for pair in pairs
            for name, other, auc in [
                (pair.first, pair.second, pair.first_auc),
                (pair.second, pair.first, pair.second_auc),
            ]
        ]
    caption = f"AUC with its {level(result.provenance)} interval{', on the rows that a pair shares' * in_pairs}."
    yield Section(
        "Models side by side",
        [tests, benefits] if benefits.rows else [tests],
        [Plot("models", caption, "model.aucs", (aucs,))],
        note="A difference is first less second, on the rows that both score. A lower Brier score is better.",
    )


def _curves(result: ModelValidation, rows: str, models: Mapping[str, ModelSummary]) -> Iterator[Section]:
    def plot(name: str, caption: str) -> Plot:
        return Plot(name, caption, f"model.{name}", (models,))

    roc = plot("roc", "ROC curve. The diagonal is chance.")
    precision = plot(
        "precision_recall", "Precision against recall. The dotted line is the event rate, which is chance."
    )
    yield Section(f"Discrimination{rows}", plots=[roc, precision], brief=False)
    parts = grid(
        ["Model", "Brier score", "Miscalibration", "Discrimination", "Uncertainty"],
        list(models.items()),
        lambda item: [item[0], *map(_fine, (item[1].brier_score, *vars(item[1].brier_decomposition).values()))],
    )
    bins = [
        grid(
            ["Bin", "Rows", "Mean risk", "Event rate"],
            [b for b in model.bins if b.n],
            lambda b: [
                f"{b.bin_low:.3g} to {b.bin_high:.3g}",
                f"{b.n:,}",
                _fine(b.mean_predicted_risk),
                _fine(b.observed_event_rate, b.observed_interval),
            ],
            folded=f"The bins of {name}",
        )
        for name, model in models.items()
    ]
    points = "each tenth of the rows" if any(model.drawing.in_tenths for model in models.values()) else "each bin"
    caption = (
        f"Observed against predicted risk: the smooth curve, and {points} with its {level(result.provenance)} "
        "interval. Below, how the risks are spread."
    )
    yield Section(f"Calibration{rows}", [parts, *bins], [plot("reliability", caption)], brief=False)
    caption = "Net benefit of acting on risks at or above each threshold, against acting on everyone and on no one."
    tables = [table for table in _benefits(models) if table.rows]
    yield Section(f"Net benefit{rows}", tables, [plot("decision_curve", caption)])


def _benefits(models: Mapping[str, ModelSummary]) -> Iterator[Grid]:
    named = [(name, point) for name, model in models.items() for point in model.at_thresholds]
    highest = max(model.drawing.highest_threshold for model in models.values())
    rows = []
    for name, model in models.items():
        points = model.net_benefit if named else model.drawing.net_benefit
        limits: list[Interval | None] = [point.net_benefit_interval for point in model.at_thresholds]
        if points and not named:
            nearest = (min(points, key=lambda p: abs(p.threshold - share * highest)) for share in _PRINTED_THRESHOLDS)
            points = list(dict.fromkeys(nearest))
        rows += [
            (name, point, interval) for point, interval in zip(points, limits or [None] * len(points), strict=True)
        ]
    yield grid(
        ["Model", "Threshold", "Net benefit", "Acting on everyone"],
        sorted(rows, key=lambda row: row[1].threshold),
        lambda row: [row[0], f"{row[1].threshold:g}", _fine(row[1].model, row[2]), _fine(row[1].treat_all)],
    )
    named.sort(key=lambda row: row[1].threshold)
    for measures in _ACCURACY:
        yield grid(["Model", "Threshold", *measures.values()], named, partial(_accuracy_row, list(measures)))


def _accuracy_row(measures: list[str], row: tuple[str, Any]) -> list[str]:
    name, point = row
    figures = (_fine(getattr(point, measure), getattr(point, f"{measure}_interval")) for measure in measures)
    return [name, f"{point.threshold:g}", *figures]


def _subgroups(result: ModelValidation) -> Iterator[Section]:
    for number, (name, model) in enumerate(result.models.items(), 1):
        if not model.subgroups:
            continue
        table = grid(
            [result.provenance.parameters["by"], *_BY_SUBGROUP],
            list(model.subgroups.items()),
            lambda item: [item[0], *(_FIGURES[title](item[1]) for title in _BY_SUBGROUP)],
        )
        plots = []
        for suffix, (title, function, figure) in _FORESTS.items():
            rows = [(label, *figure(part)) for label, part in model.subgroups.items()]
            caption = f"{title} in each subgroup and in all rows, with {level(result.provenance)} intervals."
            plots.append(Plot(f"subgroups_{number}{suffix}", caption, function, (rows, ("All rows", *figure(model)))))
        p_value = wording.p_value(math.nan if model.subgroups_p_value is None else model.subgroups_p_value)
        yield Section(f"{name} by subgroup", [table], plots, note=f"Test of a common calibration line, p: {p_value}.")

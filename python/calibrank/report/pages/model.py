"""The report on the predictive skill of risk models."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from calibrank import _core
from calibrank.base import wording
from calibrank.report.document import Document, Grid, Plot, Section, grid
from calibrank.report.pages.phrases import TOOL, level, sample_name, titled, with_interval

if TYPE_CHECKING:
    from calibrank.analyses.model.result import ModelSummary, ModelValidation


def _bootstrapped(name: str) -> Callable[[ModelSummary], str]:
    def cell(model: ModelSummary) -> str:
        value = getattr(model, name)
        return with_interval(value, model.bootstrap[name], 3) if model.bootstrap else wording.number(value)

    return cell


_FIGURES: dict[str, Callable[[ModelSummary], str]] = {
    "Rows (events)": lambda m: f"{m.n:,} ({m.n_events:,})",
    "AUC": lambda m: with_interval(m.roc_auc, m.roc_auc_interval, 3),
    "Average precision": _bootstrapped("average_precision"),
    "Brier score": _bootstrapped("brier_score"),
    "Event rate": lambda m: wording.number(m.event_rate),
    "Mean predicted risk": lambda m: wording.number(m.mean_predicted_risk),
    "Observed / expected": lambda m: with_interval(m.observed_expected_ratio, m.observed_expected_ratio_interval),
    "Calibration error (ECE)": _bootstrapped("expected_calibration_error"),
    "ECE expected by chance": lambda m: wording.number(m.ece_noise_floor),
    "Calibration intercept": lambda m: with_interval(m.calibration_intercept, m.calibration_intercept_interval),
    "Calibration slope": lambda m: with_interval(m.calibration_slope, m.calibration_slope_interval),
}
_BY_SUBGROUP = ["Rows (events)", "AUC", "Brier score", "Observed / expected"]
_MODELS_PER_TABLE = 3


def validation(result: ModelValidation) -> Document:
    models, names = result.models, list(result.models)
    skills = [f"{name} has an AUC of {with_interval(m.roc_auc, m.roc_auc_interval)}" for name, m in models.items()]
    groups = [names[at : at + _MODELS_PER_TABLE] for at in range(0, len(names), _MODELS_PER_TABLE)]
    overview = [
        Grid(["", *group], [[title, *(cell(models[name]) for name in group)] for title, cell in _FIGURES.items()])
        for group in groups
    ]
    figures = {"AUC": "roc_auc", "Average precision": "average_precision", "Brier score": "brier_score", "Rows": "n"}
    figures |= {"ECE": "expected_calibration_error", "Calibration slope": "calibration_slope"}
    return Document(
        titled("Risk model", result.provenance),
        f"For {result.provenance.parameters['outcome']}, {wording.listing(skills, 3)}. "
        "This is predictive skill only: it does not show that a model is right for the right reasons.",
        _methods(result),
        result.provenance,
        findings=result.findings,
        sections=[
            Section("Summary", overview, note=f"Brackets hold {level(result.provenance)} intervals."),
            *_curves(result),
            *_side_by_side(result),
        ],
        key_figures={
            sample_name(result.provenance, name): {title: getattr(model, key) for title, key in figures.items()}
            for name, model in models.items()
        },
    )


def _curves(result: ModelValidation) -> Iterator[Section]:
    def plot(name: str, caption: str) -> Plot:
        return Plot(name, caption, f"model.{name}", (result.models,))

    roc = plot("roc", "ROC curve. The diagonal is chance.")
    precision = plot(
        "precision_recall", "Precision against recall. The dotted line is the event rate, which is chance."
    )
    yield Section("Discrimination", plots=[roc, precision], brief=False)
    reliability = (
        f"Observed against predicted risk in each bin, with {level(result.provenance)} intervals, and the rows per bin."
    )
    decision = "Net benefit of acting on risks at or above each threshold, against acting on everyone and on no one."
    parts = grid(
        ["Model", "Brier score", "Miscalibration", "Discrimination", "Uncertainty"],
        list(result.models.items()),
        lambda item: [
            item[0],
            *(f"{v:.4f}" for v in (item[1].brier_score, *vars(item[1].brier_decomposition).values())),
        ],
    )
    bins = [
        grid(
            ["Bin", "Rows", "Mean risk", "Event rate"],
            [b for b in model.bins if b.n],
            lambda b: [
                f"{b.bin_low:.3g} to {b.bin_high:.3g}",
                f"{b.n:,}",
                wording.number(b.mean_predicted_risk),
                with_interval(b.observed_event_rate, b.observed_interval, 3),
            ],
            folded=f"The bins of {name}",
        )
        for name, model in result.models.items()
    ]
    plots = [plot("reliability", reliability), plot("decision_curve", decision)]
    yield Section("Calibration and net benefit", [parts, *bins], plots, brief=False)


def _side_by_side(result: ModelValidation) -> Iterator[Section]:
    caption = f"AUC with its {level(result.provenance)} interval."
    if result.comparisons:
        tests = grid(
            ["First", "Second", "Rows", "AUC difference", "p"],
            result.comparisons,
            lambda c: [c.first, c.second, f"{c.n:,}", with_interval(c.difference, c, 3), wording.p_value(c.p_value)],
            n_labels=2,
        )
        yield Section("Models side by side", [tests], [Plot("models", caption, "model.aucs", (result.models,))])
    for number, (name, model) in enumerate(result.models.items(), 1):
        if model.subgroups:
            rows = grid(
                [result.provenance.parameters["by"], *_BY_SUBGROUP],
                list(model.subgroups.items()),
                lambda item: [item[0], *(_FIGURES[title](item[1]) for title in _BY_SUBGROUP)],
            )
            plot = Plot(f"subgroups_{number}", caption, "model.aucs", (model.subgroups,))
            yield Section(f"{name} by subgroup", [rows], [plot])


def _methods(result: ModelValidation) -> str:
    parameters, first = result.provenance.parameters, next(iter(result.models.values()))
    spacing = (
        "given"
        if isinstance(parameters["n_bins"], list)
        else "equal-width"
        if parameters["strategy"] == "uniform"
        else "quantile"
    )
    sentences = [
        f"Predicted risks ({wording.listing(list(result.models), 20)}) were evaluated against {parameters['outcome']} "
        f"with {TOOL}, using complete cases for each model.",
        f"Discrimination was measured by the area under the ROC curve, with {level(result.provenance)} DeLong "
        "intervals, and by average precision.",
        "The calibration intercept (slope fixed at 1) and slope are from unpenalised logistic fits on the logit "
        f"of the risk, kept {_core.LOGIT_CLIP:g} from 0 and 1, with Wald intervals.",
        f"The expected calibration error used {len(first.bins)} {spacing} bins and was compared with its expectation "
        "under perfect calibration.",
        "The Brier score was decomposed by isotonic regression (CORP), and utility was measured as net benefit.",
    ]
    if result.comparisons:
        sentences.append("AUCs were compared with two-sided paired DeLong tests, not adjusted for multiplicity.")
    if parameters["n_resamples"]:
        sentences.append(
            "Intervals for average precision, Brier score and calibration error are percentile intervals from "
            f"{parameters['n_resamples']:,} bootstrap resamples (seed {result.provenance.seed})."
        )
    return " ".join(sentences)

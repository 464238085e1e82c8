"""`validate_model`: by size, with each design, and beside the same figures from scikit-learn and statsmodels."""

from functools import partial

import calibrank as cr
import numpy as np
import statsmodels.api as sm
import synthetic
from harness import ROWS, heading, race, race_heading, row, seconds, shown
from scipy.special import logit
from sklearn import metrics

SECTIONS = ["model_sizes", "model_designs"]


def _validate(table: dict[str, np.ndarray], **options: object) -> cr.ModelValidation:
    return cr.validate_model(table, **{"outcome": "y", "prediction": "risk"} | options)


def model_sizes() -> None:
    """It uses no option that 0.1.0 lacks, so that release can run it too."""
    sizes = 1000, 100_000, ROWS
    heading("`validate_model`", "Risks", *(f"{n:,} rows" for n in sizes))
    kinds = {
        "20% events": (0.2, 1, 16),
        "1% events": (0.01, 1, 16),
        "Miscalibrated": (0.2, 0.5, 16),
        "Rounded": (0.2, 1, 2),
    }
    for kind, (prevalence, power, decimals) in kinds.items():
        cohorts = (synthetic.risks(n, prevalence) for n in sizes)
        tables = ({"y": y, "risk": (risk**power).round(decimals)} for y, risk in cohorts)
        row(kind, *(shown(seconds(partial(_validate, table), 0.3)) for table in tables))


def model_designs() -> None:
    n = ROWS // 10
    y, risk = synthetic.risks(n)
    weight, patient = np.random.default_rng(7).uniform(1, 5, n), np.arange(n) // 5
    table = {"y": y, "risk": risk, "rival": risk**0.9, "weight": weight, "patient": patient, "centre": patient % 1000}

    def ours(**design: str) -> list[float]:
        model = _validate(table, **design).models["risk"]
        return [
            model.roc_auc,
            model.average_precision,
            model.brier_score,
            model.calibration_intercept,
            model.calibration_slope,
        ]

    def theirs(weights: np.ndarray | None = None, **covariance: object) -> list[float]:
        scores = metrics.roc_auc_score, metrics.average_precision_score, metrics.brier_score_loss
        logits, fit = logit(risk), partial(sm.GLM, y, family=sm.families.Binomial(), var_weights=weights)
        intercept = fit(np.ones(n), offset=logits).fit([0], method="newton", **covariance)
        line = fit(sm.add_constant(logits)).fit([0, 1], method="newton", **covariance)
        return [*(score(y, risk, sample_weight=weights) for score in scores), intercept.params[0], line.params[1]]

    race_heading("All of `validate_model` against five of its figures, on a million rows")
    for work, design, peer in [
        ("Independent rows", {}, theirs),
        ("Weights", {"weight": "weight"}, partial(theirs, weight, cov_type="HC0")),
        ("Clusters", {"cluster": "patient"}, partial(theirs, cov_type="cluster", cov_kwds={"groups": patient})),
    ]:
        race(work, partial(ours, **design), {"scikit-learn and statsmodels": peer}, None, budget=0.2, tolerance=1e-6)
    heading("Other options, on a million rows", "Option", "Time")
    for work, options in {
        "Two models": {"prediction": ["risk", "rival"]},
        "99 thresholds": {"thresholds": np.arange(1, 100) / 100},
        "1,000 subgroups": {"by": "centre"},
        "1,000 subgroups and 100,000 bins": {"by": "centre", "n_bins": 100_000},
    }.items():
        row(work, shown(seconds(partial(_validate, table, **options), 0.2)))

"""The findings and intervals of `validate_model`, on synthetic cohorts. One run serves every claim about its design."""

from functools import cache

import calibrank as cr
import numpy as np
from level import Level
from scipy.special import expit, logit, ndtr


def beta(a, b):
    return lambda random, n: random.beta(a, b, n)


def independent(n):
    def draw(random, risks, truth):
        risk = risks(random, n)
        return {"y": random.random(n) < truth(risk), "risk": risk}

    return draw


def sampled(n, chance):
    """Each of `n` people is drawn with a chance that is a function of the row, and weighs its inverse."""

    def draw(random, risks, truth):
        table = independent(n)(random, risks, truth)
        drawn = random.random(n) < (chances := chance(random, table))
        return {name: column[drawn] for name, column in (table | {"weight": 1 / chances}).items()}

    return draw


def clustered(sizes, correlation, *, one_risk):
    """Outcomes are correlated within a cluster through a normal copula, so each row's own risk stays true."""
    cluster = np.repeat(np.arange(len(sizes)), sizes)

    def draw(random, risks, truth):
        risk = risks(random, len(sizes))[cluster] if one_risk else risks(random, len(cluster))
        luck = random.normal(correlation**0.5 * random.normal(size=len(sizes))[cluster], (1 - correlation) ** 0.5)
        return {"y": ndtr(luck) < truth(risk), "risk": risk, "cluster": cluster}

    return draw


CASE_CONTROL = sampled(10_000, lambda _, table: np.where(table["y"], 1, 0.05))
VISITS = clustered([5] * 150, 0.8, one_risk=True)
DESIGNS = {
    "600 rows": (independent(600), beta(2, 5)),
    "40 rows": (independent(40), beta(2, 3)),
    "3,000 rows, 1% events": (independent(3000), beta(1, 99)),
    "about 5 events": (independent(250), beta(1, 49)),
    "about 8 non-events": (independent(200), beta(24, 1)),
    "three tied risks": (independent(400), lambda random, n: random.choice([0.02, 0.1, 0.4], n, p=[0.6, 0.3, 0.1])),
    "case-control weights": (CASE_CONTROL, beta(1, 30)),
    "survey weights": (sampled(3000, lambda random, _: random.lognormal(-2, 0.8, 3000).clip(0, 1)), beta(1, 6)),
    "skewed weights": (sampled(4000, lambda random, _: random.lognormal(-2.5, 1.3, 4000).clip(0, 1)), beta(1, 15)),
    "high risks oversampled": (sampled(5000, lambda _, table: np.where(table["risk"] > 0.2, 1, 0.05)), beta(1, 9)),
    "150 patients, 5 visits": (VISITS, beta(2, 5)),
    "300 families, 3% events": (clustered([3] * 300, 0.6, one_risk=False), beta(1, 30)),
    "5 visits, about 5 patients ill": (clustered([5] * 300, 1, one_risk=True), beta(1, 60)),
    "10 unequal centres": (clustered([20, 30, 40, 50, 60, 80, 100, 150, 200, 400], 0.05, one_risk=False), beta(2, 5)),
}
ALARMS = ["miscalibrated", "biased_risk", "calibration_slope", "subgroups_differ", "between_subgroups"]
AT_THRESHOLD = ["sensitivity", "specificity", "ppv", "npv", "net_benefit"]
OF_MODEL = ["roc_auc", "calibration_intercept", "calibration_slope", "observed_expected_ratio"]


def rival(risk):
    return expit(0.6 * logit(risk) + 0.2)


def validate(table, **options):
    design = {role: role for role in ("weight", "cluster", "by") if role in table}
    return cr.validate_model(table, outcome="y", **{"prediction": "risk"} | design | options)


def codes(result):
    return {finding.code for finding in result.findings if finding.message.startswith("risk:")}


@cache
def truths(risks):
    """Each figure in the population, from the expected outcomes of many rows."""
    risk = np.sort(risks(np.random.default_rng(0), 400_000))
    threshold = float(risk.mean())
    acted, gain = risk >= threshold, risk - (1 - risk) * threshold / (1 - threshold)
    classes = np.repeat([1, 0], len(risk))
    return threshold, {
        "roc_auc": cr.roc_auc(classes, np.r_[risk, risk], sample_weight=np.r_[risk, 1 - risk]),
        "calibration_intercept": 0,
        "calibration_slope": 1,
        "observed_expected_ratio": 1,
        "sensitivity": np.average(acted, weights=risk),
        "specificity": np.average(~acted, weights=1 - risk),
        "ppv": risk[acted].mean(),
        "npv": 1 - risk[~acted].mean(),
        "net_benefit": np.mean(acted * gain),
        "brier_difference": -np.mean((risk - rival(risk)) ** 2),
        "net_benefit_difference": np.mean(acted * gain - (rival(risk) >= threshold) * gain),
    }


@cache
def sound_run(design, seed):
    """Whether each finding fired and each interval covered. An interval that is not given makes no claim."""
    (draw, risks), random = DESIGNS[design], np.random.default_rng(seed)
    table, (threshold, truth) = draw(random, risks, lambda risk: risk), truths(risks)
    table |= {"rival": rival(table["risk"])}
    (pair,) = validate(table, prediction=["risk", "rival"], thresholds=[threshold]).comparisons
    units = table.get("cluster", np.arange(len(table["y"])))
    result = validate(table | {"by": units % 2}, thresholds=[threshold])
    model = result.models["risk"]
    intervals = {name: getattr(model, f"{name}_interval") for name in OF_MODEL}
    intervals |= {name: getattr(model.at_thresholds[0], f"{name}_interval") for name in AT_THRESHOLD}
    intervals |= {"brier_difference": pair.brier_difference, "net_benefit_difference": pair.net_benefit_difference[0]}
    covered = {name: not (truth[name] < limits.low or truth[name] > limits.high) for name, limits in intervals.items()}
    return {f"{name} interval": held for name, held in covered.items()} | {
        code: code in codes(result) for code in ALARMS
    }


def on_sound(design, claim):
    return lambda random: sound_run(design, int(random.integers(2**63)))[claim]


def fires(code, draw, risks, truth):
    return lambda random: code in codes(validate(draw(random, risks, truth)))


def centres(code, n, count, risks, truth):
    """`risks` and `truth` are also given each row's centre."""

    def happens(random):
        centre = np.arange(n) % count
        risk = risks(random, centre)
        return code in codes(validate({"y": random.random(n) < truth(risk, centre), "risk": risk, "by": centre}))

    return happens


def rounded(random):
    risk = random.beta(0.5, 10, 3000)
    return "miscalibrated" in codes(validate({"y": random.random(3000) < risk, "risk": risk.round(2)}))


def shifted(risk):
    return expit(logit(risk) + 0.5)


def flatter(risk):
    return expit(0.5 * logit(risk) - 0.4)


def base_risks(spread):
    return lambda random, centre: expit(random.normal(centre % 3 - 2, spread))


def as_given(risk, _):
    return risk


LEVELS = [
    *(Level(code, design, "false alarms", on_sound(design, code), 150) for design in DESIGNS for code in ALARMS),
    *(
        Level(f"{name} interval", design, "coverage", on_sound(design, f"{name} interval"), 150)
        for design in DESIGNS
        for name in [*OF_MODEL, *AT_THRESHOLD, "brier_difference", "net_benefit_difference"]
    ),
    Level("miscalibrated", "risks rounded to 0.01, many to 0", "false alarms", rounded),
    *(
        Level(
            "miscalibrated", f"{name}, {fault.__name__} truth", "power", fires("miscalibrated", draw, risks, fault), 40
        )
        for name, draw, risks in [
            ("1,000 rows", independent(1000), beta(2, 5)),
            ("case-control weights", CASE_CONTROL, beta(1, 30)),
            ("800 patients, 5 visits", clustered([5] * 800, 0.8, one_risk=True), beta(2, 5)),
        ]
        for fault in (shifted, flatter)
    ),
    Level(
        "miscalibrated",
        "noise, 1% events",
        "power",
        fires("miscalibrated", independent(8000), beta(1, 99), np.mean),
        40,
    ),
    *(
        Level(code, data, kind, centres(code, *design), 100 if kind == "false alarms" else 40)
        for code, data, kind, design in [
            ("subgroups_differ", "3 base risks", "false alarms", (900, 3, base_risks(0.7), as_given)),
            ("subgroups_differ", "30 centres of 12", "false alarms", (360, 30, base_risks(0.7), as_given)),
            (
                "subgroups_differ",
                "one fault in all",
                "false alarms",
                (900, 3, base_risks(0.7), lambda r, _: flatter(r)),
            ),
            (
                "subgroups_differ",
                "opposite biases",
                "power",
                (900, 2, base_risks(0.7), lambda r, c: r * (0.6 + 0.8 * c)),
            ),
            (
                "subgroups_differ",
                "opposite slopes",
                "power",
                (900, 2, lambda random, _: random.beta(3, 3, 900), lambda r, c: expit(logit(r) * (0.5 + c))),
            ),
            ("between_subgroups", "3 base risks, 150 rows", "false alarms", (150, 3, base_risks(0.7), as_given)),
            ("between_subgroups", "only base risks", "power", (1800, 3, base_risks(0.3), lambda _, c: expit(c - 2))),
        ]
    ),
]

"""The bare metrics: the AUC's interval, the paired test and the bootstrap."""

import warnings
from functools import cache

import calibrank as cr
import numpy as np
from level import Level
from scipy.special import expit, logit, ndtri


def binormal(auc, spread=1):
    return lambda random, y, noise: noise * np.where(y, spread, 1) + y * np.hypot(1, spread) * ndtri(auc)


def partly_random(auc):
    """As in a gene set of which some members have no signal at all."""
    return lambda random, y, noise: noise + 100 * (y & (random.random(len(y)) < 2 * auc - 1))


def mostly_zeros(auc):
    return lambda random, y, noise: noise > -ndtri(0.02 + y * (2 * auc - 1))


def plain(events, rows):
    """A design gives outcomes, standard normal noise for any number of scores, and the options that describe it."""
    return lambda random, scores: (np.arange(rows) < events, random.normal(size=(scores, rows)), {})


def weighted(events, rows):
    def design(random, scores):
        y, noise, _ = plain(events, rows)(random, scores)
        return y, noise, {"sample_weight": random.lognormal(size=rows)}

    return design


def clustered(sizes, share, whole):
    """Half of the noise is the cluster's. With `whole` so is the outcome, and else each class has its own half."""
    cluster = np.repeat(np.arange(len(sizes)), sizes)

    def design(random, scores):
        y = cluster < share * len(sizes) if whole else random.random(len(cluster)) < share
        common = random.normal(size=(scores, 2 * len(sizes)))[:, 2 * cluster + y]
        return y, (common + random.normal(size=common.shape)) / 2**0.5, {"cluster": cluster}

    return design


DESIGNS = {
    "3 events in 200": plain(3, 200),
    "10 events in 500": plain(10, 500),
    "12 events in 24": plain(12, 24),
    "29 events in 300": plain(29, 300),
    "40 events in 400": plain(40, 400),
    "100 events in 500": plain(100, 500),
    "60 events in 400, uneven weights": weighted(60, 400),
    "60 patients of 5 visits": clustered([5] * 60, 0.25, True),
    "6 centres": clustered([60] * 6, 0.3, False),
    "15 centres of uneven size": clustered(np.geomspace(5, 200, 15).astype(int), 0.3, False),
}
SCORES = {
    "noise": (binormal(0.5), 0.5),
    "AUC 0.8, events thrice as spread": (binormal(0.8, 3), 0.8),
    "AUC 0.97": (binormal(0.97), 0.97),
    "AUC 0.9, partly random": (partly_random(0.9), 0.9),
    "AUC 0.6, mostly zeros": (mostly_zeros(0.6), 0.6),
}


def covers(interval, truth):
    return interval.low <= truth <= interval.high


def auc_covered(design, score):
    def happens(random):
        (y, (noise,), options), (scores, truth) = DESIGNS[design](random, 1), SCORES[score]
        return covers(cr.roc_auc_interval(y, scores(random, y, noise), **options), truth)

    return Level("The AUC's interval covers", f"{design}; {score}", "coverage", happens)


def compared(claim, kind, design, first, second, happens):
    def run(random):
        y, (own, other), options = DESIGNS[design](random, 2)
        a, b = first(random, y, own), second(random, y, 0.6 * own + 0.8 * other)
        return happens(cr.compare_auc(y, a, b, **options))

    return Level(claim, design, kind, run)


def comparisons(design):
    differs, name = lambda test: test.p_value < 0.05, "compare_auc tells equal AUCs apart"
    return [
        compared(name, "false alarms", design, binormal(0.8), binormal(0.8), differs),
        compared(f"{name} if spreads differ", "false alarms", design, binormal(0.9), binormal(0.9, 3), differs),
        compared(f"{name} near 1", "false alarms", design, binormal(0.99), binormal(0.99, 3), differs),
        compared(
            "compare_auc covers 0.97 less 0.8",
            "coverage",
            design,
            binormal(0.97),
            binormal(0.8),
            lambda test: covers(test, 0.17),
        ),
    ]


def cohort(rarity, shift=0.0, decimals=15):
    """Risks with a mean of 1 / (1 + rarity), which are too low by `shift` on the logit scale."""

    def draw(random, rows):
        risk = random.beta(1, rarity, rows).round(decimals)
        return random.random(rows) < expit(logit(risk) + shift), risk

    return draw


def case_control(random, y, risk):
    kept = y | (random.random(len(y)) < 0.1)
    return y[kept], risk[kept], {"sample_weight": np.where(y[kept], 1, 10)}


def five_copies(random, y, risk):
    return np.tile(y, 5), np.tile(risk, 5), {"cluster": np.tile(np.arange(len(y)), 5)}


def as_drawn(random, y, risk):
    return y, risk, {}


def bootstrapped(data, draw, rows, design=as_drawn, n_bins=10, sound=True):
    @cache
    def truths():
        y, risk = draw(np.random.default_rng(0), 1_000_000)
        error = 0 if sound else cr.expected_calibration_error(y, risk, n_bins)
        return cr.predictive_metrics(y, risk) | {"expected_calibration_error": error}

    @cache
    def estimates(seed):
        random = np.random.default_rng(seed)
        y, risk, options = design(random, *draw(random, rows))
        with warnings.catch_warnings(action="ignore", category=cr.CalibrankWarning):
            return cr.bootstrap_metrics(y, risk, n_resamples=100, seed=seed, n_bins=n_bins, **options)

    def covered(metric):
        def happens(random):
            # With under two events there is no interval, and so no claim.
            found, truth = estimates(int(random.integers(2**32)))[metric], truths()[metric]
            return not (truth < found.low or truth > found.high)

        return Level(f"The bootstrap covers {metric}", data, "coverage", happens, 100)

    return list(map(covered, ["roc_auc", "average_precision", "brier_score", "expected_calibration_error"]))


def error_is_seen(random):
    return cr.bootstrap_metrics(*cohort(3, 0.6)(random, 1000), n_resamples=100)["expected_calibration_error"].low > 0


LEVELS = [
    *(auc_covered(design, score) for design in DESIGNS for score in SCORES),
    *(level for design in DESIGNS for level in comparisons(design)),
    *(
        compared(
            "compare_auc tells 0.95 from 0.55",
            "power",
            design,
            binormal(0.95),
            binormal(0.55),
            lambda test: test.p_value < 0.05,
        )
        for design in ["10 events in 500", "60 patients of 5 visits", "6 centres"]
    ),
    *bootstrapped("a sound model, 20 rows", cohort(2), 20),
    *bootstrapped("a sound model, 800 rows", cohort(2), 800),
    *bootstrapped("a sound model, 300 rows in 1,000 bins", cohort(1), 300, n_bins=1000),
    *bootstrapped("a sound model, risks to one decimal", cohort(6, decimals=1), 200),
    *bootstrapped("a sound model, about 4 events in 400", cohort(100), 400),
    *bootstrapped("a sound model, about 30 events in 3,000", cohort(100), 3000),
    *bootstrapped("risks slightly low, 800 rows", cohort(2, 0.15), 800, sound=False),
    *bootstrapped("risks far too low, 2,000 rows", cohort(2, 1), 2000, sound=False),
    *bootstrapped("risks far too low, about 3 events in 300", cohort(700, 2), 300, sound=False),
    *bootstrapped("risks far too high, 300 rows", cohort(10, -2), 300, sound=False),
    *bootstrapped("a sound model, cases and controls", cohort(30), 2000, case_control),
    *bootstrapped("risks too low, cases and controls", cohort(30, 0.7), 2000, case_control, sound=False),
    *bootstrapped("a sound model, 100 patients five times", cohort(15), 100, five_copies),
    Level("The calibration error's interval leaves out 0", "risks 0.1 too low, 1,000 rows", "power", error_is_seen, 50),
]

"""`validate_ranking` and `compare_rankings` on synthetic rankings."""

from functools import partial

import calibrank as cr
import numpy as np
from level import Level
from scipy.stats import norm

N = 2000
SCORES = {
    "no ties": lambda latent: latent,
    "five grades": lambda latent: latent.clip(-2, 2).round(),
    "95% zeros": lambda latent: (latent - 1.645).clip(0),
}


def plain(random, m, shape="no ties", shift=0.0):
    return {"gene": np.arange(N), "score": SCORES[shape](random.normal(shift * (np.arange(N) < m)))}, range(m), {}


def many_rows(random, m, shape="no ties", shift=0.0, duplicates="best"):
    """The controls are among the tenth of the genes with most rows."""
    rows = np.repeat(np.arange(N), np.sort(random.lognormal(1, 1, N))[::-1].astype(int) + 1)
    controls = random.choice(N // 10, m, replace=False)
    scores = SCORES[shape](random.normal(shift * np.isin(rows, controls)))
    return {"gene": rows, "score": scores}, controls, {"duplicates": duplicates}


def families(random, sizes, shape="no ties", shift=0.0, correlation=0.7):
    """The controls are whole families of these sizes, and all other genes come in fives."""
    m = sum(sizes)
    family = np.r_[np.repeat(np.arange(len(sizes)), sizes), len(sizes) + np.arange(N - m) // 5]
    latent = correlation**0.5 * random.normal(size=N)[family] + random.normal(0, (1 - correlation) ** 0.5, N)
    scores = SCORES[shape](latent + shift * (np.arange(N) < m))
    return {"gene": np.arange(N), "score": scores, "family": family}, range(m), {"cluster": "family"}


def confounded(random, m, pull, shift=0.0, noise=1.0):
    """Both the score and the choice of controls follow `pull` of three covariates."""
    covariates = dict(zip("abc", random.normal(size=(3, N)), strict=True))
    fame = pull(*covariates.values())
    controls = np.argsort(-1.5 * fame - random.gumbel(size=N))[:m]
    scores = fame + random.normal(shift * np.isin(np.arange(N), controls), noise)
    return {"gene": np.arange(N), "score": scores, **covariates}, controls, {"match_on": [*covariates], "n_draws": 199}


def on(data, event, side="positive"):
    def happens(random):
        table, controls, options = data(random)
        return event(cr.validate_ranking(table, gene="gene", score="score", **{side: controls}, **options))

    return happens


def beats_chance(result):
    return result.checks[-1].verdict == "pass"


def finds(code):
    return lambda result: any(finding.code == code for finding in result.findings)


def covers(interval, truth):
    return lambda result: (limits := getattr(result.positive, interval)).low <= truth <= limits.high


def scores_differ(data, random):
    (table, controls, options), other = data(random), data(random)[0]["score"]
    options |= {"gene": "gene", "positive": controls}
    third = data(random)[0]["score"]
    return (
        len(cr.compare_rankings(table | {"other": other, "third": third}, ["score", "other", "third"], **options).best)
        < 3
    )


UNEVEN = [40, 12, 8, 5, 3, 3, 2, 2, 1, 1, 1, 1]
NOISE = {
    "3 controls": partial(plain, m=3),
    "300 controls": partial(plain, m=300),
    "5 controls, five grades": partial(plain, m=5, shape="five grades"),
    "4 controls, 95% zeros": partial(plain, m=4, shape="95% zeros"),
    "100 controls, 95% zeros": partial(plain, m=100, shape="95% zeros"),
    "40 controls with many rows": partial(many_rows, m=40),
    "10 controls with many rows, 95% zeros": partial(many_rows, m=10, shape="95% zeros"),
    "5 families of 10": partial(families, sizes=[10] * 5),
    "families of 1 to 40": partial(families, sizes=UNEVEN),
    "20 families of 10, 95% zeros": partial(families, sizes=[10] * 20, shape="95% zeros"),
}
SIGNALS = {
    "10 controls": partial(plain, m=10, shift=1),
    "40 controls, 95% zeros": partial(plain, m=40, shape="95% zeros", shift=1),
    "40 controls with many rows": partial(many_rows, m=40, shift=0.4),
    "12 families of 5": partial(families, sizes=[5] * 12, shift=1),
    "10 families of 10 unrelated genes": partial(families, sizes=[10] * 10, shift=0.5, correlation=0),
    "40 famous controls": partial(confounded, m=40, pull=lambda a, b, c: a, shift=1),
}
CONFOUNDED = {
    "a sum of covariates": partial(confounded, m=40, pull=lambda a, b, c: (a + b + c) / 2),
    "covariates that decide nearly all": partial(confounded, m=40, pull=lambda a, b, c: 1.4 * (a + b), noise=0.8),
    "a step in a covariate": partial(confounded, m=40, pull=lambda a, b, c: np.exp(a / 2) + (b > 1)),
    "a product of covariates": partial(confounded, m=40, pull=lambda a, b, c: a * b / 2),
}
# The data, and the share of the genes that are controls. Each is raised by one standard deviation.
RAISED = {
    "8 controls": (partial(plain, m=8, shift=1), 8 / N),
    "200 controls": (partial(plain, m=200, shift=1), 200 / N),
    "8 families of 10": (partial(families, sizes=[10] * 8, shift=1), 80 / N),
    "families of 1 to 40": (partial(families, sizes=UNEVEN, shift=1), sum(UNEVEN) / N),
}

LEVELS = [
    *(
        Level("beats_chance", name, "false alarms", on(data, beats_chance))
        for name, data in (NOISE | CONFOUNDED).items()
    ),
    *(Level("beats_chance", name, "power", on(data, beats_chance), 50) for name, data in SIGNALS.items()),
    *(
        Level("beats_chance of negatives", name, "false alarms", on(NOISE[name], beats_chance, "negative"))
        for name in ["3 controls", "100 controls, 95% zeros", "20 families of 10, 95% zeros"]
    ),
    *(
        Level("a set's p_value", name, "false alarms", on(data, lambda result: result.positive.p_value <= 0.05))
        for name, data in {
            "40 controls with many rows, averaged": partial(many_rows, m=40, duplicates="mean"),
            **{name: NOISE[name] for name in ["300 controls", "4 controls, 95% zeros", "families of 1 to 40"]},
        }.items()
    ),
    Level("below_chance", "5 controls", "false alarms", on(partial(plain, m=5), finds("below_chance"))),
    Level(
        "poor_balance",
        "8 controls",
        "false alarms",
        on(partial(confounded, m=8, pull=lambda a, b, c: 0 * a), finds("poor_balance")),
    ),
    *(
        Level(f"a set's {interval}", name, "coverage", on(data, covers(interval, truth)))
        for name, (data, share) in RAISED.items()
        for interval, truth in [
            ("auc_interval", norm.cdf(0.5**0.5)),
            ("median_interval", norm.cdf(1) * (1 - share) + share / 2),
        ]
    ),
    *(
        Level("one of three scores is worse", name, "false alarms", partial(scores_differ, RAISED[name][0]), 100)
        for name in ["200 controls", "8 families of 10"]
    ),
]

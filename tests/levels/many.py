import calibrank as cr
import numpy as np
from level import Level

GENES = np.arange(600)
SETS = {str(size): GENES[200 : 200 + size] for size in (1, 2, 3, 5, 8, 15, 40, 120)}


def _screen_passes(n_each, scores, rows=GENES):
    def happens(random):
        table = {"gene": rows, "score": scores(random, len(rows))}
        return cr.many_report(table, GENES[:n_each], negative=GENES[-n_each:]).passed

    return happens


def _discovers(scores, rows=GENES):
    def happens(random):
        table = {"gene": rows, **{str(number): scores(random, len(rows)) for number in range(10)}}
        return (cr.many_report(table, SETS).columns["q_value"] < 0.05).any()

    return happens


def _normal(random, n):
    return random.normal(size=n)


def _mostly_zeros(random, n):
    return random.exponential(size=n) * (random.random(n) < 0.05)


_MORE_ROWS = np.repeat(GENES, np.where(GENES < 300, 20, 1))
_PASS, _DISCOVERY = "A screen passes", "`validate_many` has a q-value under 0.05"

LEVELS = [
    Level(_PASS, "noise, 6 genes on each side", "false alarms", _screen_passes(6, _normal)),
    Level(
        _PASS,
        "noise with heavy tails, 10 on each side",
        "false alarms",
        _screen_passes(10, lambda random, n: random.standard_cauchy(n)),
    ),
    Level(
        _PASS,
        "noise of 0 and 1, 15 on each side",
        "false alarms",
        _screen_passes(15, lambda random, n: random.integers(2, size=n)),
    ),
    Level(_PASS, "noise, and the set has 20 rows a gene", "false alarms", _screen_passes(30, _normal, _MORE_ROWS)),
    Level(
        _PASS,
        "a shift of 2 SD, 10 on each side",
        "power",
        _screen_passes(10, lambda random, n: random.normal(2 * (GENES < 10))),
    ),
    Level(_DISCOVERY, "noise, sets of 1 to 120", "false alarms", _discovers(_normal)),
    Level(_DISCOVERY, "noise that is 95% zeros", "false alarms", _discovers(_mostly_zeros)),
    Level(_DISCOVERY, "noise, and the sets have 20 rows a gene", "false alarms", _discovers(_normal, _MORE_ROWS), 100),
]

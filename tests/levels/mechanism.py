"""The levels that the mechanism checks claim."""

import calibrank as cr
import numpy as np
from level import Level


def expectation_passes(rows, draw, shift=0):
    def happens(random):
        group = np.arange(2 * rows) < rows
        table = {"group": np.where(group, "exposed", "control"), "x": draw(random, 2 * rows) + shift * group}
        return cr.expectation_report(table, group="group", control="control", expectations=[("exposed", "x", 1)]).passed

    return happens


class Product:
    def predict_proba(self, table):
        return 0.5 + 0.02 * table["dose"] * table["response"]


def counterfactual(random, rows):
    """Halving the dose changes nothing on average."""
    table = {"dose": random.random(rows), "response": random.normal(size=rows)}
    return cr.counterfactual_tests(Product(), table, list(table), {"halve": cr.Intervention({"dose": 0.5}, -1)})


def change_is_covered(rows):
    def happens(random):
        (row,) = counterfactual(random, rows).to_pylist()
        return row["mean_change_low"] <= 0 <= row["mean_change_high"]

    return happens


def score_is_covered(rows, share):
    def happens(random):
        observed = np.where(random.random(rows) < share, 1, -1)
        interval = cr.coherence_report(
            {"expected_direction": np.ones(rows), "observed_direction": observed}
        ).score_interval
        return interval.low <= share <= interval.high

    return happens


def smooth(random, rows):
    return random.normal(size=rows)


def sparse(random, rows):
    return 1.0 * (random.random(rows) < 0.05)


LEVELS = [
    Level("an expectation passes", "noise, 4 rows a group", "false alarms", expectation_passes(4, smooth)),
    Level("an expectation passes", "noise, 95% zeros", "false alarms", expectation_passes(100, sparse)),
    Level("an expectation passes", "a shift of one SD", "power", expectation_passes(30, smooth, 1), 50),
    Level(
        "coherence passes",
        "no mean effect",
        "false alarms",
        lambda random: cr.coherence_report(counterfactual(random, 50), min_score=0.8).passed,
    ),
    Level("the mean change's interval", "10 samples", "coverage", change_is_covered(10)),
    Level("the coherence score's interval", "7 interventions", "coverage", score_is_covered(7, 0.8)),
    Level("the coherence score's interval", "40 interventions", "coverage", score_is_covered(40, 0.97)),
]

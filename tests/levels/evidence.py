"""Evidence thresholds, on scores whose true likelihood ratio is known."""

import calibrank as cr
import numpy as np
from level import Level


def thresholds(random, n_pathogenic, n_benign, shift, decimals, reference=0):
    """Normal scores with means `shift` and 0, for which the log of the ratio at x is shift * (x - shift / 2)."""
    y = np.arange(n_pathogenic + n_benign) < n_pathogenic
    unlabelled = random.normal(shift * (random.random(reference) < 0.0441)).round(decimals) if reference else None
    table = {"y": y, "s": random.normal(shift * y).round(decimals)}
    return cr.evidence_thresholds(table, label="y", score="s", reference=unlabelled, n_resamples=200)


def too_early(shift, *design):
    """Whether one of the ten thresholds, chosen at random, is laxer than the true one."""

    def happens(random):
        result = thresholds(random, *design[:2], shift, *design[2:])
        side, points = random.choice([1, -1]), int(random.choice([1, 2, 3, 4, 8]))
        at = (result.pathogenic if side > 0 else result.benign)[points]
        return side * shift * (at - shift / 2) < points / 8 * np.log(1124)

    return happens


def any_evidence(*design):
    def happens(random):
        result = thresholds(random, *design[:2], 0, *design[2:])
        return not np.isnan([result.pathogenic[1], result.benign[1]]).all()

    return happens


def finds_both(random):
    result = thresholds(random, 1000, 2000, 2, 2)
    return not np.isnan([result.pathogenic[2], result.benign[2]]).any()


EARLY, NOISE = "An evidence threshold is not laxer than the true one", "Noise is no clinical evidence"
LEVELS = [
    Level(EARLY, "4,000 pathogenic and 8,000 benign", "false alarms", too_early(2, 4000, 8000, 2)),
    Level(EARLY, "the same with whole-number scores", "false alarms", too_early(2, 4000, 8000, 0)),
    Level(EARLY, "the same with 5,000 reference scores", "false alarms", too_early(2, 4000, 8000, 2, 5000)),
    Level(EARLY, "a weak score", "false alarms", too_early(0.8, 2000, 2000, 3)),
    Level(EARLY, "100 pathogenic and 5,000 benign", "false alarms", too_early(2, 100, 5000, 3)),
    Level(EARLY, "150 of each class", "false alarms", too_early(3, 150, 150, 3)),
    Level(NOISE, "2,000 of each class", "false alarms", any_evidence(2000, 2000, 3)),
    Level(NOISE, "the same with whole-number scores", "false alarms", any_evidence(2000, 2000, 0)),
    Level(NOISE, "30 pathogenic and 5,000 benign", "false alarms", any_evidence(30, 5000, 3)),
    Level(NOISE, "60 of each class", "false alarms", any_evidence(60, 60, 3)),
    Level("A good score is moderate evidence both ways", "1,000 pathogenic and 2,000 benign", "power", finds_both),
]

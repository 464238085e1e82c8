"""What layers, covariates and clusters add to a validation."""

from functools import partial

import calibrank as cr
import numpy as np
import synthetic
from harness import ROWS, heading, row, seconds_of_each, shown

SECTIONS = ["ranking_evidence"]


def ranking_evidence() -> None:
    heading("`validate_ranking` on ten million rows", "With", "Time", "Times a plain call", "Target")
    frame, controls = synthetic.genome(ROWS)
    first, second = synthetic.scores(ROWS, seed=1), synthetic.scores(ROWS, seed=2)
    frame = frame.with_columns(
        composite_score=(first + second) / 2, first=first, second=second, family=np.arange(ROWS) // 5
    )
    plain = partial(cr.validate_ranking, frame, positive=controls)
    extras = [
        ("Two layers", partial(plain, layers={"first": 1, "second": 1}), 12),
        ("Two covariates", partial(plain, match_on=["first", "second"]), 8),
        ("Two million clusters", partial(plain, cluster="family"), None),
    ]
    usual, *times = seconds_of_each([plain, *(call for _, call, _ in extras)], 1.0)
    row("Nothing", shown(usual), "1", "")
    for (name, _, target), taken in zip(extras, times, strict=True):
        goal = "" if target is None else f"{target}" + " (missed)" * (taken > target * usual)
        row(name, shown(taken), f"{taken / usual:.1f}", goal)

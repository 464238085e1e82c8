"""A row of the table of simulations: something that the product claims, and the data on which it is tried."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

# The least and the most that each kind of claim allows its event's rate to be.
RATES = {"false alarms": (0, 0.05), "coverage": (0.9, 1), "power": (0.8, 1)}


@dataclass(frozen=True)
class Level:
    claim: str
    data: str
    kind: str
    """A key of RATES."""
    happens: Callable[[np.random.Generator], bool]
    """One simulation: whether the alarm fired, the interval covered, or the real effect was found."""
    runs: int = 200

    def count(self, runs):
        return sum(bool(self.happens(np.random.default_rng(seed))) for seed in range(runs))

    def allowed(self, runs):
        """The counts that a rate within the claim gives in 99 of 100 sets of seeds."""
        least, most = RATES[self.kind]
        return range(max(int(stats.binom.ppf(0.01, runs, least)), 0), int(stats.binom.ppf(0.99, runs, most)) + 1)

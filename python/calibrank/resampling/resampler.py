"""Resampling with replacement, for any metric: each replicate says how often each row or cluster was drawn."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from calibrank import _core
from calibrank.base.progress import run_replicates

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Resampler(_core.Resampler):
    """`Resampler(sizes, seed)` draws as many units from each stratum as it has. They are numbered stratum by stratum.

    A replicate follows from the seed and its own number. Number the units by their content, not by their place in a
    table, and no order of the rows can change it either.
    """

    def replicates(
        self, statistic: Callable[[NDArray[np.uint8]], NDArray[Any]], n_resamples: int, label: str
    ) -> NDArray[Any]:
        """`statistic` gets the counts of some replicates, a row for each, and returns a row for each."""

        def run(start: int, stop: int) -> NDArray[Any]:
            return statistic(self.counts(start, stop).reshape(stop - start, self.units))

        return run_replicates(run, n_resamples, self.units, label)

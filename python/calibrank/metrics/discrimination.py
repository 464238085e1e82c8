"""The counts behind the AUC and average precision: in one walk of a sample, or in two passes over its batches."""

from __future__ import annotations

import math
import warnings
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from calibrank import _core
from calibrank._core import Detail
from calibrank.base import arrays
from calibrank.base.errors import CalibrankWarning
from calibrank.data.sample import MIN_CLUSTERS, Sample
from calibrank.data.score_keys import merge_key_types

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.data.sample_source import SampleSource

# Each batch pays for a search among all the events, so it should have several rows for each.
_ROWS_PER_EVENT = 4


def discriminate(sample: Sample, with_variance: bool = False) -> _core.Discrimination:
    return _core.discrimination(sample, Detail.VARIANCE if with_variance else Detail.PRECISION)


def discriminate_all(source: SampleSource, detail: Detail) -> _core.Discrimination:
    """For any number of rows, in memory that grows with the events."""
    if source.streamed:
        thresholds = arrays.distinct(np.concatenate(source.reduce(_Events.of, _Events.merge).keys))
        source.use_batches_of(_ROWS_PER_EVENT * len(thresholds))
    if not source.streamed:
        return source.whole(lambda sample: _core.discrimination(sample, detail))
    cells = source.reduce(partial(_Cells.of, thresholds), _Cells.merge)
    return _core.discrimination_of_cells(cells.positives, cells.negatives, cells.weights, cells.squares)


def warn_of_one_class(found: _core.Discrimination) -> _core.Discrimination:
    if math.isnan(found.auc):
        weighted = " with any weight" if found.positives and found.negatives else ""
        which = f"Every row{weighted} is an event" if found.positive_weight else f"There are no events{weighted}"
        warnings.warn(f"{which}, so the AUC is undefined.", CalibrankWarning, stacklevel=3)
    return found


def why_no_variance(found: _core.Discrimination) -> str | None:
    """For data with both classes, what keeps the AUC from having a variance, and so an interval."""
    if found.variance >= 0 or math.isnan(found.auc):
        return None
    rarer = "event" if found.effective_positives <= found.effective_negatives else "non-event"
    if min(found.positives, found.negatives) == 1:
        return f"there is only one {rarer}"
    if found.degrees == math.inf:
        return f"only one {rarer} has any weight"
    return f"it needs {MIN_CLUSTERS} clusters, with events in two and non-events in two"


class _Events(NamedTuple):
    """The first pass: the events' scores."""

    keys: list[NDArray[np.int64]]
    key_type: str | None
    n: int

    @staticmethod
    def of(sample: Sample) -> _Events:
        keys = _core.positive_keys(sample)
        n = len(sample.score) - sample.score.where_labelled(sample.outcome).missing()[1]
        return _Events([keys], sample.score.key_type if n else None, n)

    @property
    def total(self) -> float:
        """The weights are left to the second pass."""
        return self.n

    def merge(self, other: _Events) -> _Events:
        if not self.n:
            return other
        # In place, or many small batches would copy the list again and again.
        self.keys.extend(other.keys)
        return _Events(self.keys, merge_key_types(self.key_type, other.key_type), self.n + other.n)


class _Cells(NamedTuple):
    """The second pass: the weight below and at each event's score, and the squared weight if there are weights."""

    positives: int
    negatives: int
    weights: NDArray[np.float64]
    squares: NDArray[np.float64]

    @staticmethod
    def of(thresholds: NDArray[np.int64], sample: Sample) -> _Cells:
        cells = _core.count_cells(sample, thresholds, False)
        squares = np.zeros(0) if sample.weight is None else _core.count_cells(sample, thresholds, True).weights
        return _Cells(cells.positives, cells.negatives, cells.weights, squares)

    @property
    def n(self) -> int:
        return self.positives + self.negatives

    @property
    def total(self) -> float:
        # The last two cells are for rows that lack a value.
        return float(self.weights[:-2].sum())

    def merge(self, other: _Cells) -> _Cells:
        rows = self.positives + other.positives, self.negatives + other.negatives
        return _Cells(*rows, self.weights + other.weights, self.squares + other.squares)

"""How well scores separate events from the rest: AUC, average precision, and DeLong's interval and test."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calibrank import _core
from calibrank._core import Numbers
from calibrank.base.arguments import check_choice, check_fraction
from calibrank.base.errors import CalibrankWarning, InputError
from calibrank.base.results import Estimate
from calibrank.data.outcomes import Outcomes, check_labels, read_outcomes, refuse_missing
from calibrank.data.score_keys import merge_key_types
from calibrank.metrics.intervals import normal_interval, two_sided_p
from calibrank.sources.columns import as_numbers

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Discrimination(NamedTuple):
    positives: int
    negatives: int
    auc: float
    average_precision: float
    variance: float

    @property
    def n(self) -> int:
        return self.positives + self.negatives


@dataclass(frozen=True)
class AucInterval(Estimate):
    """An AUC with DeLong's variance and the interval that follows from it."""

    variance: float


@dataclass(frozen=True)
class AucComparison:
    """The first AUC less the second, with its interval and the two-sided paired DeLong test."""

    difference: float
    low: float
    high: float
    z: float
    p_value: float


def roc_auc(y: Any, scores: Any, *, event: Any = None, nan_policy: str = "raise", data: Any = None) -> float:
    """The chance that an event scores above a non-event, ties counting half. NaN, with a warning, for one class.

    `y` is bool or 0 and 1, unless `event` names the positive one of two labels. A missing value raises unless
    `nan_policy="omit"`. With `data`, a table of any size, `y` and `scores` are the names of its columns.
    """
    return warn_of_one_class(discriminate(Outcomes(y, scores, "scores", data, event, nan_policy))).auc


def average_precision(y: Any, scores: Any, *, event: Any = None, nan_policy: str = "raise", data: Any = None) -> float:
    """The mean, over the events, of the precision among the rows that score at least as high. NaN without events.

    Takes the arguments of `roc_auc`.
    """
    sums = discriminate(Outcomes(y, scores, "scores", data, event, nan_policy))
    if not sums.positives:
        warnings.warn("There are no events, so average precision is undefined.", CalibrankWarning, stacklevel=2)
    return sums.average_precision


def roc_auc_interval(
    y: Any, scores: Any, confidence: float = 0.95, *, event: Any = None, nan_policy: str = "raise", data: Any = None
) -> AucInterval:
    """The AUC with DeLong's interval. With no variance to go on, the limits are NaN and a warning says why."""
    confidence = check_fraction(confidence, "confidence", inclusive=False)
    sums = warn_of_one_class(discriminate(Outcomes(y, scores, "scores", data, event, nan_policy), with_variance=True))
    interval = normal_interval(sums.auc, sums.variance, confidence, (0.0, 1.0))
    if cause := why_no_interval(sums):
        warnings.warn(f"The AUC has no interval: {cause}.", CalibrankWarning, stacklevel=2)
    return AucInterval(sums.auc, interval.low, interval.high, sums.variance)


def compare_auc(
    y: Any, scores_a: Any, scores_b: Any, confidence: float = 0.95, *, event: Any = None, nan_policy: str = "raise"
) -> AucComparison:
    """The paired DeLong test of two scores for the same rows. `difference` is a less b."""
    confidence = check_fraction(confidence, "confidence", inclusive=False)
    outcomes, labels = read_outcomes(y, "y", event)
    check_labels(labels, "y", event)
    first, second = as_numbers(scores_a, "scores_a"), as_numbers(scores_b, "scores_b")
    if not len(outcomes) == len(first) == len(second) > 0:
        lengths = f"{len(outcomes):,}, {len(first):,} and {len(second):,}"
        raise InputError(f"y, scores_a and scores_b have {lengths} rows. They need the same number, and at least one.")
    if check_choice(nan_policy, "nan_policy", ("raise", "omit")) == "raise":
        refuse_missing(outcomes, first, second)
    test = paired_test(where_scored(outcomes, first, second), first, second, confidence)
    if math.isnan(test.p_value):
        cause = "a class has fewer than two rows, or the difference is the same in every row"
        warnings.warn(f"The AUCs cannot be tested: {cause}.", CalibrankWarning, stacklevel=2)
    return test


def where_scored(outcomes: Numbers, *scores: Numbers) -> Numbers:
    """The outcomes, made missing wherever one of the scores is."""
    gaps = [np.isnan(column.to_numpy()) for column in scores if column.missing()[1]]
    return Numbers.from_numpy(outcomes.to_numpy(), np.any(gaps, axis=0), outcomes.name) if gaps else outcomes


def paired_test(outcomes: Numbers, first: Numbers, second: Numbers, confidence: float) -> AucComparison:
    """Both scores must be present wherever there is an outcome."""
    difference = _in_memory(False, outcomes, first).auc - _in_memory(False, outcomes, second).auc
    variance = _core.paired_variance(outcomes, first, second)
    # Two scores that order the rows alike have no variance between them, and no difference either.
    z = difference / math.sqrt(variance) if variance > 0 else 0.0 if variance == difference == 0 else math.nan
    interval = normal_interval(difference, variance, confidence, (-1.0, 1.0))
    return AucComparison(difference, interval.low, interval.high, z, two_sided_p(z))


def why_no_interval(sums: Discrimination) -> str | None:
    """For data with both classes, what keeps the AUC from having an interval."""
    if min(sums.positives, sums.negatives) == 1:
        return f"there is only one {'event' if sums.positives == 1 else 'non-event'}"
    if sums.variance == 0:
        return "every row has the same score" if sums.auc == 0.5 else "the score separates the classes perfectly"
    return None


def warn_of_one_class(sums: Discrimination) -> Discrimination:
    if not sums.positives or not sums.negatives:
        which = "Every row is an event" if sums.positives else "There are no events"
        warnings.warn(f"{which}, so the AUC is undefined.", CalibrankWarning, stacklevel=3)
    return sums


def discriminate(outcomes: Outcomes, *, with_variance: bool = False) -> Discrimination:
    if outcomes.streamed:
        events = outcomes.total(_event_scores, _EventScores.merge).keys
        # Each batch pays for a ladder of all the events, so it should have several rows for each.
        outcomes.use_batches_of(4 * len(events))
    if not outcomes.streamed:
        return outcomes.whole(partial(_in_memory, with_variance))
    rungs, positives = np.unique(events, return_counts=True)
    slots = outcomes.total(partial(_count_slots, rungs), _Slots.merge)
    return Discrimination(*_core.discriminate_slots(slots.counts, positives.astype(np.uint64)))


def _in_memory(with_variance: bool, y: Numbers, scores: Numbers) -> Discrimination:
    return Discrimination(*_core.discriminate(y, scores, with_variance))


@dataclass(frozen=True)
class _Slots:
    """The second pass over batches: the rows below and at each event's score."""

    counts: NDArray[np.uint64]

    @property
    def n(self) -> int:
        return int(self.counts[:-1].sum())

    def merge(self, other: _Slots) -> _Slots:
        return _Slots(self.counts + other.counts)


def _count_slots(rungs: NDArray[np.int64], y: Numbers, scores: Numbers) -> _Slots:
    return _Slots(_core.count_slots(scores.where_labelled(y), rungs))


@dataclass(frozen=True)
class _EventScores:
    """The first pass over batches."""

    parts: tuple[NDArray[np.int64], ...]
    key_type: str | None
    n: int

    @property
    def keys(self) -> NDArray[np.int64]:
        return np.concatenate(self.parts)

    def merge(self, other: _EventScores) -> _EventScores:
        return _EventScores(self.parts + other.parts, merge_key_types(self.key_type, other.key_type), self.n + other.n)


def _event_scores(y: Numbers, scores: Numbers) -> _EventScores:
    keys = _core.positive_keys(y, scores)
    n = len(scores) - scores.where_labelled(y).missing()[1]
    return _EventScores((keys,), scores.key_type if n else None, n)

"""Outcomes with their scores, and the design by which the rows were drawn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calibrank import _core
from calibrank._core import MIN_CLUSTERS, NO_ID, Numbers
from calibrank.base.errors import InputError
from calibrank.sources.columns import as_numbers, as_texts, is_bool

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["MIN_CLUSTERS", "Labels", "Sample", "check_total", "read_clusters", "read_labels", "read_weights"]

# Products of two such totals would underflow.
_LEAST_TOTAL = 1e-100


class Labels(NamedTuple):
    codes: NDArray[np.uint32]
    """Each row's position in `names`, or `NO_ID` if it is missing."""
    names: tuple[str, ...]


class Sample(NamedTuple):
    """Columns of one length. A row that lacks its outcome or its score takes no part in any figure."""

    outcome: Numbers
    score: Numbers
    weight: Numbers | None = None
    """Sampling weights: only their ratios matter."""
    cluster: NDArray[np.uint32] | None = None
    """Rows that are not independent share a number, from 0 on."""
    group: Labels | None = None

    def take(self, rows: NDArray[np.uint32]) -> Sample:
        return Sample(
            self.outcome.take(rows),
            self.score.take(rows),
            None if self.weight is None else self.weight.take(rows),
            None if self.cluster is None else np.unique(self.cluster[rows], return_inverse=True)[1].astype(np.uint32),
            None if self.group is None else Labels(self.group.codes[rows], self.group.names),
        )

    def with_score(self, score: Numbers) -> Sample:
        return self._replace(score=score)

    def where_scored(self, *others: Numbers) -> Sample:
        """The same rows, with the outcome made missing wherever this score or another is."""
        gaps = [np.isnan(column.to_numpy()) for column in (self.score, *others) if column.missing()[1]]
        if not gaps or any(len(gap) != len(self.outcome) for gap in gaps):
            return self
        return self._replace(outcome=Numbers.from_numpy(self.outcome.to_numpy(), np.any(gaps, 0), self.outcome.name))

    def rows_that_count(self) -> NDArray[np.uint32]:
        """Those with an outcome, a score and some weight."""
        known = ~np.isnan(self.outcome.to_numpy()) & ~np.isnan(self.score.to_numpy())
        return np.flatnonzero(known if self.weight is None else known & (self.weights() > 0)).astype(np.uint32)

    def weights(self) -> NDArray[np.float64]:
        """A checked copy; ones if there are none."""
        return _core.checked_weights(self)

    def by_group(self) -> dict[str, Sample]:
        """The rows of each group, in the order of their names."""
        if self.group is None:
            return {}
        rows = _core.Grouping(self.group.codes, len(self.group.names))
        return {name: self.take(rows[code]) for code, name in sorted(enumerate(self.group.names), key=lambda at: at[1])}


def check_total(total: float, name: str) -> None:
    if total < _LEAST_TOTAL:
        cause = "are too small to multiply. Scale them up" if total else "are all 0. At least one row needs a weight"
        raise InputError(f"The weights in {name} {cause}.")


def read_weights(column: Any, name: str, outcome: Numbers) -> Numbers | None:
    """The weights, checked wherever there is an outcome, and scaled to at most 1. None if they are all the same."""
    weights = Sample(outcome, outcome, as_numbers(column, name)).weights()
    used = weights[~np.isnan(outcome.to_numpy())]
    if not len(used):
        return None
    check_total(most := float(used.max()), name)
    return None if used.min() == most else Numbers.from_numpy(np.minimum(weights, most) / most, None, name)


def read_clusters(column: Any, name: str, rows: int | None = None) -> NDArray[np.uint32] | None:
    """Each row's cluster. None if every row is one of its own. `rows` is the length that the column must have."""
    codes = as_texts(column, name).encode()[0]
    if rows not in (None, len(codes)):
        raise InputError(f"The outcomes have {rows} rows and {name} has {len(codes)}. They must have the same length.")
    if (last := int(codes.max(initial=0))) == NO_ID:
        raise InputError(
            f"{name} is missing in row {int(codes.argmax())} (counting from 0). Give every row a cluster; "
            "one that is related to no other can have a label of its own."
        )
    return None if last + 1 >= len(codes) else codes


def read_labels(column: Any, name: str) -> Labels:
    codes, names = as_texts(column, name).factorize()
    return Labels(codes, tuple(str(label == "1") for label in names) if is_bool(column) else names)

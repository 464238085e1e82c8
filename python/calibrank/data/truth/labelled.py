"""Rows that each have a label, and the counts of what was left out on the way to them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calibrank import _core
from calibrank._core import NO_ID, Numbers, Texts
from calibrank.data.outcomes import read_outcomes
from calibrank.data.sample import Labels
from calibrank.data.variants.clinvar import clinical_labels
from calibrank.sources.columns import as_texts, column_kind

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.sources.source import Source

UNLABELLED = 2
"""The code that `read_label_codes` gives a row that is neither false (0) nor true (1)."""


class Ids(NamedTuple):
    """As `Texts.encode` gives them."""

    codes: NDArray[np.uint32]
    distinct: Texts


@dataclass(frozen=True)
class Labelled:
    """One row for each item that is known to be true or false."""

    is_true: NDArray[np.bool_]
    scores: Mapping[str, Numbers]
    """Oriented, so that a greater key is better. `to_numpy` gives the values as they were."""
    groups: Labels | None
    clusters: Labels | None
    weights: Numbers | None
    absent: NDArray[np.uint32]
    """For each group, or for the one list, how many true items have no row."""
    ids: Ids | None = None
    counts: Mapping[str, int] = field(default_factory=dict)
    """What matched and what did not, under keys that read as words."""

    @property
    def labels(self) -> Numbers:
        return Numbers.from_numpy(self.is_true, None, "the labels")

    def n_positive(self) -> NDArray[np.int64]:
        """The true items of each group, absent ones included."""
        rows = np.flatnonzero(self.is_true)
        codes = np.zeros(len(rows), dtype=np.uint32) if self.groups is None else self.groups.codes[rows]
        return np.bincount(codes, minlength=len(self.absent)) + self.absent

    def take(self, rows: NDArray[np.uint32]) -> Labelled:
        """These rows, without the groups and clusters that none of them is in, and with no absent item."""
        groups = self.groups and take_labels(self.groups, rows)
        return Labelled(
            self.is_true[rows],
            {name: column.take(rows) for name, column in self.scores.items()},
            groups,
            self.clusters and take_labels(self.clusters, rows),
            None if self.weights is None else self.weights.take(rows),
            np.zeros(len(groups.names) if groups else 1, dtype=np.uint32),
            self.ids and Ids(self.ids.codes[rows], self.ids.distinct),
        )


@dataclass(frozen=True)
class Matched:
    """The rows that a table of scores shares with a table of labels."""

    table: Source
    """In memory, with the scores under their own names."""
    label: str
    """Its column of 0 and 1."""
    columns: Mapping[str, str | list[str]]
    """The columns that serve as "id", "by", "cluster" and "weight". `table` need not have those of "id"."""
    counts: Mapping[str, int]
    notes: tuple[str, ...] = ()
    item: str | None = None
    """Its column of numbers that are the same for rows that are the same item of the truth."""
    has_repeats: bool = False
    """Whether an item may have several rows in one group."""


def read_label_codes(column: Any, name: str, event: Any) -> tuple[NDArray[np.uint8], frozenset[str]]:
    """A code for each row, and the labels that were seen if `event` names the true one."""
    is_text = event is None and column_kind(column) == "text"
    if is_text and (clinical := clinical_labels(as_texts(column, f"column {name!r}"))) is not None:
        return _core.label_codes(clinical), frozenset()
    outcomes, seen = read_outcomes(column, f"column {name!r}", event)
    return _core.label_codes(outcomes), seen


def take_labels(labels: Labels, rows: NDArray[np.uint32]) -> Labels:
    """The labels of these rows, without the names that none of them has."""
    codes = labels.codes[rows]
    named = codes != NO_ID
    used = np.bincount(codes[named], minlength=len(labels.names)) > 0
    if not used.all():
        codes[named] = (np.cumsum(used) - 1)[codes[named]]
    return Labels(codes, tuple(name for name, kept in zip(labels.names, used.tolist(), strict=True) if kept))


def rows_where(flags: NDArray[np.bool_]) -> NDArray[np.uint32]:
    return np.flatnonzero(flags).astype(np.uint32)

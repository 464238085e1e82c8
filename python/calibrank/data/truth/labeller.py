"""From the columns of a batch of rows to labelled items."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank._core import Numbers, PartialScores
from calibrank.base import arrays
from calibrank.base.errors import InputError
from calibrank.data.sample import Labels
from calibrank.data.truth.items import IdColumns, Items, read_groups, refuse_unnamed
from calibrank.data.truth.labelled import UNLABELLED, Ids, Labelled, read_label_codes, rows_where
from calibrank.data.variants.cells import best_scores
from calibrank.sources.columns import numbers_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.data.direction import Direction


@dataclass
class Tally:
    """What some batches held."""

    counts: Counter[str]
    labels: frozenset[str]
    groups: set[str]
    has_row: NDArray[np.bool_]
    """For each listed item, whether it was met."""

    def merge(self, other: Tally) -> Tally:
        self.counts.update(other.counts)
        self.labels |= other.labels
        self.groups |= other.groups
        self.has_row = self.has_row | other.has_row
        return self


@dataclass(frozen=True)
class Labeller:
    """Labels rows from the column `label`, or else by whether they are among the `listed` items. It can be pickled."""

    directions: Mapping[str, Direction]
    label: str | None = None
    event: Any = None
    listed: Items | None = None
    ids: IdColumns | None = None
    by: str | None = None
    cluster: str | None = None
    weight: str | None = None

    def __call__(self, columns: Mapping[str, Any]) -> tuple[Labelled, Tally]:
        """The batch must hold whole groups. Its `absent` items are those of its own groups."""
        groups = read_groups(columns, self.by)
        ids = None if self.ids is None else Ids(*self.ids.read(columns).encode())
        seen, has_row = frozenset[str](), np.zeros(0, dtype=np.bool_)
        if self.label is not None:
            codes, seen = read_label_codes(columns[self.label], self.label, self.event)
        else:
            assert self.listed is not None
            assert ids is not None
            found = self.listed.find(ids, groups)
            codes, has_row = np.zeros(len(ids.codes), dtype=np.uint8), found.has_row
            codes[found.rows] = 1
        scores = {name: way.apply(best_scores(columns[name], name, way)) for name, way in self.directions.items()}
        weights = None if self.weight is None else numbers_in(columns, self.weight)
        counts = Counter(rows=len(codes))
        rows = _rows_that_count(codes, weights, counts)
        is_true = codes.view(np.bool_) if rows is None else codes == 1
        labelled = Labelled(
            is_true, scores, groups, read_groups(columns, self.cluster), weights, np.zeros(0, np.uint32), ids
        )
        labelled = _with_moderate_weights(labelled if rows is None else labelled.take(rows))
        for name, labels in ((self.by, labelled.groups), (self.cluster, labelled.clusters)):
            if labels is not None:
                refuse_unnamed(labels.codes, f"Column {name!r}", rows)
        n_rows, labelled = len(labelled.is_true), self._merge_repeats(labelled)
        n_items, n_true = len(labelled.is_true), int(np.count_nonzero(labelled.is_true))
        counts.update(repeated_rows_merged=n_rows - n_items, true_rows=n_true, false_rows=n_items - n_true)
        tally = Tally(counts, seen, set(labelled.groups.names if labelled.groups else ()), has_row)
        return replace(labelled, absent=self._absent(labelled.groups, has_row)), tally

    def _absent(self, groups: Labels | None, has_row: NDArray[np.bool_]) -> NDArray[np.uint32]:
        if groups is None:
            return np.array([np.count_nonzero(~has_row)], dtype=np.uint32)
        if self.listed is None or self.listed.groups is None:
            # An item that names no group, and is in none, cannot be charged to any.
            return np.zeros(len(groups.names), dtype=np.uint32)
        owners = self.listed.groups_among(groups.names)[~has_row]
        return np.bincount(owners[owners >= 0], minlength=len(groups.names)).astype(np.uint32)

    def _merge_repeats(self, labelled: Labelled) -> Labelled:
        """A row for each item, with the best scores of its rows."""
        ids, clusters, weights = labelled.ids, labelled.clusters, labelled.weights
        if ids is None or (leaders := _first_rows(ids, labelled.groups)) is None:
            return labelled
        # The rows of one item must agree on all else, or the result would depend on their order.
        shared = [
            (self.label, labelled.is_true),
            (self.cluster, None if clusters is None else clusters.codes),
            (self.weight, None if weights is None else weights.to_numpy()),
        ]
        for name, values in shared:
            if values is not None and len(odd := np.flatnonzero(values != values[leaders])):
                (item,) = ids.distinct.take(ids.codes[odd[:1]]).to_list()
                raise InputError(
                    f"The rows of {item!r} differ in column {name!r}. Make them agree or, if they are different items, "
                    "name the columns that tell them apart with id= (--id) or by= (--by)."
                )
        is_first = leaders == np.arange(len(leaders))
        rows = rows_where(is_first)
        items = (np.cumsum(is_first, dtype=np.uint32) - 1)[leaders]
        best = {name: PartialScores(each).best_of_items(items, len(rows)) for name, each in labelled.scores.items()}
        return replace(replace(labelled, scores={}).take(rows), scores=best)


def _rows_that_count(
    codes: NDArray[np.uint8], weights: Numbers | None, counts: Counter[str]
) -> NDArray[np.uint32] | None:
    """The rows that have a label and some weight. None if that is all of them."""
    if weights is None and codes.max(initial=0) < UNLABELLED:
        return None
    kept = codes != UNLABELLED
    counts["rows_without_a_label"] = len(codes) - int(np.count_nonzero(kept))
    if weights is not None:
        values = weights.to_numpy()
        if len(bad := np.flatnonzero(kept & ~(np.isfinite(values) & (values >= 0)))):
            raise InputError(
                f"Weights must be finite and not negative, but row {bad[0]:,} (counting from 0) of {weights.name} is "
                f"{'missing' if np.isnan(values[bad[0]]) else values[bad[0]]}. Correct it, or leave the row out."
            )
        counts["rows_of_weight_zero"] = int(np.count_nonzero(kept & (values == 0)))
        kept &= values > 0
    return None if kept.all() else rows_where(kept)


def _with_moderate_weights(labelled: Labelled) -> Labelled:
    """Only their ratios matter, and their products must not overflow or vanish."""
    weights = None if labelled.weights is None else labelled.weights.to_numpy()
    if weights is None or not len(weights) or 1e-50 < weights.max() < 1e50:
        return labelled
    return replace(labelled, weights=Numbers.from_numpy(weights / weights.max(), None, "the weights"))


def _first_rows(items: Ids, groups: Labels | None) -> NDArray[np.uint32] | None:
    """For each row, the first one of its group with the same id. None if no id repeats."""
    ids, distinct = items
    by, n_groups = (np.zeros(len(ids), dtype=np.uint32), 1) if groups is None else (groups.codes, len(groups.names))
    leaders = _core.Grouping(by, n_groups).first_rows(ids, len(distinct))
    if leaders is None:
        return None
    # Rows that share a mark such as NA for want of an id are not one item.
    repeats = np.flatnonzero(leaders != np.arange(len(ids)))
    repeated = arrays.distinct(ids[repeats])
    is_mark = [name in _core.NO_ID_MARKS for name in distinct.take(repeated).to_list()]
    strays = repeats[np.isin(ids[repeats], repeated[is_mark])]
    leaders[strays] = strays
    return leaders

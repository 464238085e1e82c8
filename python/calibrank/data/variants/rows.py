"""The rows of a truth or of a score table that are kept, and their reduction to one for each item."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import VariantIndex
from calibrank.data.variants.coded import Coded

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Index:
    """The distinct variants of a truth, numbered. It can be pickled, to be searched on another machine."""

    def __init__(self, keys: NDArray[np.uint64]) -> None:
        self.numbers, self.core = VariantIndex.of(keys)
        """The variant that each of the keys is."""

    def __len__(self) -> int:
        return len(self.core)

    def __reduce__(self) -> tuple[Any, ...]:
        return Index, (self.core.keys(),)


@dataclass(frozen=True)
class Columns:
    """Some columns of the rows that are kept, by name."""

    numbers: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    labels: Mapping[str, Coded] = field(default_factory=dict)

    @staticmethod
    def joined(parts: Sequence[Columns]) -> Columns:
        return Columns(
            {name: np.concatenate([part.numbers[name] for part in parts]) for name in parts[0].numbers},
            {name: Coded.joined([part.labels[name] for part in parts]) for name in parts[0].labels},
        )


@dataclass(frozen=True)
class Items:
    """Rows grouped by variant, or by variant and group."""

    of_row: NDArray[np.uint32]
    variants: NDArray[Any]
    groups: NDArray[Any] | None

    @staticmethod
    def of(variants: NDArray[np.uint32], n_variants: int, groups: NDArray[np.uint32] | None) -> Items:
        """Without groups, every variant is an item, whether it has rows or not."""
        if groups is None:
            return Items(variants, np.arange(n_variants), None)
        pairs, of_row = np.unique(variants.astype(np.int64) << 32 | groups, return_inverse=True)
        return Items(of_row.astype(np.uint32), pairs >> 32, pairs & 0xFFFF_FFFF)

    def __len__(self) -> int:
        return len(self.variants)

    def having(self, rows: NDArray[np.bool_] | slice = slice(None)) -> NDArray[np.bool_]:
        """Whether each item has any of these rows."""
        found = np.zeros(len(self), np.bool_)
        found[self.of_row[rows]] = True
        return found

    def first_label(self, labels: Coded) -> NDArray[np.uint32]:
        """The code of each item's label. Of several, it is the first in the alphabet."""
        codes = np.full(len(self), len(labels.names), np.uint32)
        np.minimum.at(codes, self.of_row, labels.codes)
        return codes

    def partners(self, others: Items) -> NDArray[np.intp]:
        """For each item, the one of `others` that is the same, or -1. These have groups if `others` do."""
        if others.groups is None or self.groups is None:
            return np.where(others.having()[self.variants], self.variants, -1)
        pairs, known = self.variants << 32 | self.groups, np.append(others.variants << 32 | others.groups, -1)
        places = np.searchsorted(known[:-1], pairs)
        return np.where(known[places] == pairs, places, -1)

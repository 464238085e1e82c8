"""The controls of a set that were found in a ranking."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from calibrank._core import RankCounts, Ties
from calibrank.base.arguments import check_choice

if TYPE_CHECKING:
    from numpy.typing import NDArray

_TIES = {"average": Ties.AVERAGE, "min": Ties.MIN, "max": Ties.MAX}


@dataclass(frozen=True)
class ControlGene:
    """A control that was found. `matched_as` is its id in the ranking."""

    gene: str
    matched_as: str
    score: float
    percentile: float


@dataclass(frozen=True, eq=False, repr=False)
class ControlGenes(Sequence[ControlGene]):
    """Best first, and by name within a tie. Records are made as they are asked for: there may be a million."""

    _names: Sequence[str]
    _n_ranked: int
    # These go from the worst control to the best, and in any order within a tie.
    _controls: NDArray[np.uint32]
    _matched_as: Sequence[str | None]
    _scores: NDArray[np.float64]
    _worse: NDArray[np.uint64]
    _tied: NDArray[np.uint64]

    def percentiles(self, ties: str = "average") -> NDArray[np.float64]:
        """Each gene's percentile, best first. With `ties="min"` it is SQL's `PERCENT_RANK`."""
        counts = RankCounts(self._worse[::-1], self._tied[::-1], self._n_ranked)
        return counts.percentiles(_TIES[check_choice(ties, "ties", tuple(_TIES))])

    def hits(self, cutoffs: Sequence[int]) -> NDArray[np.float64]:
        """The expected number of these genes in the top k, for each k."""
        return RankCounts(self._worse, self._tied, self._n_ranked).hits(cutoffs)

    def _between(self, start: int, stop: int) -> list[ControlGene]:
        """The records from `start` to `stop`. Only the ties that they lie in are put in order."""
        if start >= stop:
            return []
        low = int(self._worse.searchsorted(self._worse[len(self) - stop]))
        high = int(self._worse.searchsorted(self._worse[len(self) - 1 - start], "right"))
        names = [self._names[control] for control in self._controls[low:high].tolist()]
        by_name = np.array(sorted(range(high - low), key=names.__getitem__))
        order = by_name[np.argsort(~self._worse[low:high][by_name], kind="stable")]
        places = low + order[start - (len(self) - high) : stop - (len(self) - high)]
        percentiles = RankCounts(self._worse[places], self._tied[places], self._n_ranked).percentiles(Ties.AVERAGE)
        return [
            ControlGene(names[place - low], self._matched_as[place] or "", score, percentile)
            for place, score, percentile in zip(
                places.tolist(), self._scores[places].tolist(), percentiles.tolist(), strict=True
            )
        ]

    @cached_property
    def _records(self) -> list[ControlGene]:
        return self._between(0, len(self))

    @overload
    def __getitem__(self, index: int) -> ControlGene: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[ControlGene]: ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice) and index.step is None:
            return self._between(*index.indices(len(self))[:2])
        return self._records[index]

    def __iter__(self) -> Iterator[ControlGene]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._controls)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._records == list(other)

    def __repr__(self) -> str:
        return repr(self._records)

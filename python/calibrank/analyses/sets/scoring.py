"""The scoring kernel, run on each block of a matrix."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calibrank._core import MatrixBlock, SetMethod, SetScorer
from calibrank.base.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.sets.members import Matches
    from calibrank.analyses.sets.options import SetOptions
    from calibrank.sources.matrix.matrix import Matrix

MAX_SCORES = 2**34
# Adding so many members to their sums takes about as long as ranking one value.
_MEMBERS_PER_VALUE = 128
_METHODS = {"aucell": SetMethod.AUCELL, "ucell": SetMethod.UCELL, "auc": SetMethod.AUC}


class _Scored(NamedTuple):
    rows: slice
    scores: NDArray[np.float32] | None
    n_shallow: int


def all_scores(matrix: Matrix, matches: Matches, options: SetOptions) -> tuple[NDArray[np.float32], int]:
    """The scores, and the number of samples whose zeros lie within the maximum rank."""
    n_samples, n_sets = matrix.shape[0], len(matches.n_found)
    if n_samples * n_sets > MAX_SCORES:
        raise InputError(f"That makes {n_samples * n_sets:,} scores, and the limit is {MAX_SCORES:,}. Split the sets.")
    values = np.empty((n_samples, n_sets), np.float32)
    cost = n_sets // 2 + int(matches.n_found.sum()) // _MEMBERS_PER_VALUE
    n_shallow = 0
    for block in matrix.map_blocks(_Job(matches, options, values), "Scoring", cost):
        n_shallow += block.n_shallow
        if block.scores is not None:
            values[block.rows] = block.scores
    return values, n_shallow


class _Job:
    """It writes a block's scores into `out` or, once it has been pickled for another machine, returns them."""

    def __init__(self, matches: Matches, options: SetOptions, out: NDArray[np.float32] | None) -> None:
        self._matches, self._out = matches, out
        self._method, self._max_rank = options.method, options.max_rank
        self._higher_is_better, self._mean = options.higher_is_better, options.duplicates == "mean"

    @cached_property
    def _scorer(self) -> SetScorer:
        return SetScorer(
            _METHODS[self._method],
            max_rank=self._max_rank,
            higher_is_better=self._higher_is_better,
            n_columns=self._matches.n_columns,
            gene_of_column=self._matches.gene_of_column,
            mean=self._mean,
            high=self._matches.high,
            low=self._matches.low,
        )

    def __call__(self, block: MatrixBlock, rows: range) -> _Scored:
        place, shape = slice(rows.start, rows.stop), (len(rows), len(self._matches.high.ends))
        scores = np.empty(shape, np.float32) if self._out is None else self._out[place]
        n_shallow = self._scorer.score(block, scores)
        return _Scored(place, scores if self._out is None else None, n_shallow)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_scorer"} | {"_out": None}

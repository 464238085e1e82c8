"""Percentiles and recall on bare columns."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from calibrank import _core
from calibrank.base.arguments import check_choice, check_flag
from calibrank.base.errors import InputError
from calibrank.data.cutoffs import is_one_cutoff, parse_cutoffs
from calibrank.sources.columns import as_numbers

if TYPE_CHECKING:
    from numpy.typing import NDArray


def percent_rank(scores: Any, *, ties: str = "min", higher_is_better: bool = True) -> NDArray[np.float64]:
    """Each score's rank as a fraction from 0 (worst) to 1 (best), and NaN where the score is missing.

    With `ties="min"` this is SQL's `PERCENT_RANK`: the scores that are strictly worse, over n - 1. "average" puts
    tied scores in the middle of their block and "max" at its top. A lone score ranks 0.
    """
    check_choice(ties, "ties", ("min", "average", "max"))
    return _core.percent_rank(_oriented(scores, higher_is_better), ties)


@overload
def recall_at_k(y: Any, scores: Any, k: int | str, *, higher_is_better: bool = True) -> float: ...
@overload
def recall_at_k(
    y: Any, scores: Any, k: Iterable[int | str], *, higher_is_better: bool = True
) -> NDArray[np.float64]: ...
def recall_at_k(y: Any, scores: Any, k: Any, *, higher_is_better: bool = True) -> float | NDArray[np.float64]:
    """The share of the rows marked in `y` that rank in the top `k`.

    `k` is a number of rows or a percentage of the scored rows ("10%"); a sequence of them gives an array. Ties at
    the cutoff count by their chance of being inside it. A marked row with no score is a miss, and with no marked
    rows the result is NaN.
    """
    labels, cutoffs = as_numbers(y, "y"), [cutoff for _, cutoff in parse_cutoffs(k)]
    recalls, unlabelled = _core.recall_at_k(labels, _oriented(scores, higher_is_better), cutoffs)
    if unlabelled:
        raise InputError(f"y is missing in row {labels.missing()[0]} (counting from 0). Mark every row true or false.")
    if not len(labels):
        raise InputError("y and scores are empty. Give at least one row.")
    return recalls[0] if is_one_cutoff(k) else np.array(recalls)


def _oriented(scores: Any, higher_is_better: bool) -> _core.Numbers:
    return as_numbers(scores, "scores").oriented(check_flag(higher_is_better, "higher_is_better"))

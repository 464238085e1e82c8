"""The three tables of a benchmark."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.sources.build import arrow_array, arrow_table

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

    from calibrank.analyses.benchmark.figures import Figures
    from calibrank.analyses.benchmark.intervals import Comparisons, Summary


def _coded(names: Sequence[str], codes: NDArray[np.integer]) -> pa.Array:
    import pyarrow as pa

    return pa.DictionaryArray.from_arrays(arrow_array(codes.astype(np.int32).ravel()), arrow_array(names), safe=False)


def _flat(found: Summary | Comparisons) -> dict[str, NDArray[Any]]:
    return {name: values.ravel() for name, values in found._asdict().items()}


def summary_table(scores: Sequence[str], metrics: Sequence[str], found: Summary) -> pa.Table:
    score, metric = np.divmod(np.arange(found.value.size), len(metrics))
    return arrow_table({"score": _coded(scores, score), "metric": _coded(metrics, metric), **_flat(found)})


def comparisons_table(scores: Sequence[str], metrics: Sequence[str], found: Comparisons) -> pa.Table:
    pair, metric = np.divmod(np.arange(found.difference.size), len(metrics) - 1)
    first, second = (_coded(scores, side[pair]) for side in np.triu_indices(len(scores), 1))
    return arrow_table({"first": first, "second": second, "metric": _coded(metrics, metric), **_flat(found)})


def groups_table(scores: Sequence[str], metrics: Sequence[str], figures: Figures, are_numbers: bool) -> pa.Table:
    """In the order of the groups' names."""
    names, values = figures.groups, figures.joined_values()
    numbers = _as_numbers(names) if are_numbers else None
    order = np.array(sorted(range(len(names)), key=names.__getitem__)) if numbers is None else np.argsort(numbers)
    if (np.diff(order) < 0).any():
        values = values.take(order, axis=2)
    each = np.tile(order, len(scores))
    return arrow_table(
        {
            "score": _coded(scores, np.repeat(np.arange(len(scores), dtype=np.int32), len(names))),
            "group": _coded([name or "all" for name in names], each) if numbers is None else numbers[each],
            "n": np.concatenate(figures.n)[each],
            "n_positive": np.concatenate(figures.n_positive)[each],
        }
        | {name: lines.ravel() for name, lines in zip(metrics, values, strict=True)}
    )


def _as_numbers(names: Sequence[str]) -> NDArray[np.int64] | None:
    """The names as the whole numbers that they spell, unless that would lose something, as it would of 007."""
    with suppress(ValueError, OverflowError):
        numbers = list(map(int, names))
        if list(map(str, numbers)) == names:
            return np.array(numbers, dtype=np.int64)
    return None

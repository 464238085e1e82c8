"""The best that we could write by hand with NumPy, numba and two threads. Each gives calibrank's answer."""

from concurrent.futures import ThreadPoolExecutor

import kernels
import numpy as np
import polars as pl
from peers import median_percentile

_POOL = ThreadPoolExecutor(2)
# Below this, handing work to a thread costs more than it saves.
_SHARED_ROWS = 200_000


def _halves(n: int) -> list[slice]:
    return [slice(0, n // 2), slice(n // 2, n)]


def roc_auc(y: np.ndarray, scores: np.ndarray) -> float:
    """Each thread splits its rows by class and sorts them in place, and then merges its non-events with all events."""

    def sorted_classes(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        both = np.empty_like(scores[rows])
        n_others = kernels.split_by_class(y[rows], scores[rows], both)
        both[:n_others].sort()
        both[n_others:].sort()
        return both[:n_others], both[n_others:]

    each, parts = (_POOL.map, _halves(len(y))) if len(y) > _SHARED_ROWS else (map, [slice(None)])
    others, events = zip(*each(sorted_classes, parts), strict=True)
    wins = sum(each(lambda own: sum(kernels.doubled_wins(part, own) for part in events), others))
    return wins / 2 / sum(map(len, events)) / sum(map(len, others))


def percent_rank(scores: np.ndarray) -> np.ndarray:
    """Each thread orders half of the rows, and then merges them with the other half."""

    def ordered(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(scores[rows])
        return scores[rows][order], order

    ranks, halves = np.empty(len(scores)), _halves(len(scores))
    parts = list(_POOL.map(ordered, halves))
    list(_POOL.map(lambda own: kernels.ranks_among_both(*parts[own], parts[1 - own][0], ranks[halves[own]]), (0, 1)))
    return ranks


def ranking(frame: pl.DataFrame, controls: list[str]) -> float:
    """One thread looks for repeated ids while the other sorts the scores and finds the controls."""
    ids, scores = frame["gene_symbol"], frame["composite_score"]

    def any_repeat() -> bool:
        hashes = np.sort(ids.hash().to_numpy())
        return bool((hashes[1:] == hashes[:-1]).any())

    repeats = _POOL.submit(any_repeat)
    median = median_percentile(np.sort(scores.to_numpy()), scores.filter(ids.is_in(controls)).to_numpy())
    assert not repeats.result()
    return median


def calibration_error(y: np.ndarray, proba: np.ndarray) -> float:
    return kernels.calibration_error_in_threads(y, proba, 10, 2)

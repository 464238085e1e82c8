"""The peers that are compiled with numba."""

import numba
import numpy as np


@numba.njit(parallel=True)
def fold_words(words: np.ndarray) -> int:
    total = np.uint64(0)
    for index in numba.prange(len(words)):
        total += words[index]
    return total


@numba.njit
def calibration_error(y: np.ndarray, proba: np.ndarray, n_bins: int) -> float:
    gaps = np.zeros(n_bins)
    counts = np.zeros(n_bins, np.int64)
    for index in range(len(y)):
        which = min(int(proba[index] * n_bins), n_bins - 1)
        gaps[which] += y[index] - proba[index]
        counts[which] += 1
    return np.abs(gaps).sum() / counts.sum()


@numba.njit(nogil=True)
def split_by_class(y: np.ndarray, scores: np.ndarray, out: np.ndarray) -> int:
    """Fills `out` with the non-events' scores from the front and the events' from the back, without a branch."""
    front, back = 0, len(y) - 1
    for index in range(len(y)):
        is_event = np.int64(y[index] != 0)
        out[front] = out[back] = scores[index]
        front += 1 - is_event
        back -= is_event
    return front


@numba.njit(nogil=True)
def doubled_wins(events: np.ndarray, others: np.ndarray) -> int:
    """Twice the pairs in which the event scores higher, ties counting half. Both arrays are sorted."""
    total = below = reached = 0
    for score in events:
        while below < len(others) and others[below] < score:
            below += 1
        reached = max(reached, below)
        while reached < len(others) and others[reached] == score:
            reached += 1
        total += below + reached
    return total


@numba.njit(parallel=True)
def calibration_error_in_threads(y: np.ndarray, proba: np.ndarray, n_bins: int, threads: int) -> float:
    # A row of its own cache lines for each thread.
    gaps = np.zeros((threads, n_bins + 32))
    for thread in numba.prange(threads):
        own = gaps[thread]
        for index in range(len(y) * thread // threads, len(y) * (thread + 1) // threads):
            own[min(int(proba[index] * n_bins), n_bins - 1)] += y[index] - proba[index]
    return np.abs(gaps.sum(axis=0)).sum() / len(y)


@numba.njit(nogil=True)
def ranks_among_both(own: np.ndarray, order: np.ndarray, other: np.ndarray, out: np.ndarray) -> None:
    """Writes the `PERCENT_RANK` of one half of a column. `own` and `other` are the halves, sorted."""
    first = below = 0
    scale = 1 / (len(own) + len(other) - 1)
    for index in range(len(own)):
        if own[index] != own[first]:
            first = index
        while below < len(other) and other[below] < own[index]:
            below += 1
        out[order[index]] = (first + below) * scale

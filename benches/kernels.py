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

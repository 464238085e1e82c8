"""P-values adjusted for several tests."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's (1979) adjustment along the last axis. NaN stays NaN, and is not counted as a test."""
    given = np.asarray(p_values, dtype=np.float64)
    order, tests = np.argsort(given), np.count_nonzero(~np.isnan(given), axis=-1, keepdims=True)
    scaled = np.take_along_axis(given, order, -1) * (tests - np.arange(given.shape[-1]))
    adjusted = np.empty_like(given)
    np.put_along_axis(adjusted, order, np.minimum(np.maximum.accumulate(scaled, -1), 1), -1)
    return adjusted

"""The Brier score (Brier 1950, for two classes): the mean squared difference between risk and outcome."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from calibrank.data.sample_source import SampleSource
from calibrank.metrics.bins import Bins

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

T_co = TypeVar("T_co", float, "NDArray[np.float64]", covariant=True)

_ONE_BIN = Bins()


class SquaredErrors(Protocol[T_co]):
    @property
    def squared_error(self) -> T_co: ...
    @property
    def total(self) -> T_co: ...


def brier(sums: SquaredErrors[T_co]) -> T_co:
    """Of a sample, or of each of its replicates."""
    return sums.squared_error / sums.total


def brier_score(
    y: Any,
    proba: Any,
    *,
    event: Any = None,
    pos_label: Any = None,
    sample_weight: Any = None,
    nan_policy: str = "raise",
    data: Any = None,
) -> float:
    """The mean squared difference between risk and outcome. Takes the arguments of `roc_auc`."""
    return brier(_ONE_BIN.total(SampleSource(y, {"proba": proba}, data, event, pos_label, sample_weight, nan_policy)))

"""The options of `validate_model`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from calibrank.base.arguments import as_names, check_fraction, check_resamples, check_seed
from calibrank.base.caching import cached_property
from calibrank.base.errors import InputError
from calibrank.base.options import Options
from calibrank.metrics.bins import MAX_BINS, Bins
from calibrank.sources.columns import as_numbers


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    outcome: str
    prediction: str | Sequence[str]
    event: Any = None
    by: str | None = None
    weight: str | None = None
    cluster: str | None = None
    n_bins: Any = 10
    strategy: str = "uniform"
    thresholds: float | Sequence[float] | None = None
    confidence: float = 0.95
    n_resamples: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (predictions := as_names(self.prediction, "prediction")):
            raise InputError("prediction must name at least one column of risks.")
        self._settle(
            prediction=predictions,
            n_bins=self.bins.parameter,
            thresholds=self.named_thresholds or None,
            confidence=check_fraction(self.confidence, "confidence", inclusive=False),
            n_resamples=None if self.n_resamples is None else check_resamples(self.n_resamples),
            seed=check_seed(self.seed),
        )

    @cached_property
    def bins(self) -> Bins:
        return Bins(self.n_bins, self.strategy)

    @cached_property
    def named_thresholds(self) -> list[float]:
        """In rising order, and empty if there are none."""
        if self.thresholds is None:
            return []
        given = [self.thresholds] if isinstance(self.thresholds, int | float) else self.thresholds
        values = np.unique(as_numbers(given, "thresholds").to_numpy())
        if not 0 < len(values) <= MAX_BINS or not ((values > 0) & (values < 1)).all():
            raise InputError(
                f"thresholds must be from 1 to {MAX_BINS:,} risks, each above 0 and below 1 (write 0.1 for 10%)."
            )
        return list(values.tolist())

"""The options of `validate_ranking` and `compare_rankings`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from calibrank.base.arguments import as_names, check_choice, check_count, check_fraction, check_resamples, check_seed
from calibrank.base.errors import InputError
from calibrank.base.options import DATA
from calibrank.data.cutoffs import DEFAULT_CUTOFFS
from calibrank.data.direction import DirectionOptions
from calibrank.data.rankings.spec import DUPLICATE_RULES

THRESHOLDS = ("min_positive_median", "min_positive_recall", "max_negative_median")


@dataclass(frozen=True, kw_only=True)
class RankingOptions(DirectionOptions):
    """`validate_ranking` describes them."""

    positive: Any = field(default=None, metadata=DATA)
    negative: Any = field(default=None, metadata=DATA)
    gene: str | None = None
    k: int | str | Iterable[int | str] = DEFAULT_CUTOFFS
    duplicates: str = "best"
    aliases: Any = field(default=None, metadata=DATA)
    min_positive_median: float | None = 0.75
    min_positive_recall: float | None = 0.70
    max_negative_median: float | None = 0.50
    recall_k: int | str = "10%"
    confidence: float = 0.95
    cluster: str | None = None
    match_on: str | Sequence[str] = ()
    n_draws: int = 10_000
    seed: int = 0
    layers: Mapping[str, float] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.positive is None and self.negative is None:
            raise InputError("Give positive controls, negative controls or both: there is nothing to check without.")
        limits = ((name, getattr(self, name)) for name in THRESHOLDS)
        self._settle(
            **{name: check_fraction(limit, name) for name, limit in limits if limit is not None},
            duplicates=check_choice(self.duplicates, "duplicates", DUPLICATE_RULES),
            confidence=check_fraction(self.confidence, "confidence", inclusive=False),
            match_on=as_names(self.match_on, "match_on"),
            n_draws=check_resamples(self.n_draws, "n_draws"),
            seed=check_seed(self.seed),
            layers=None if self.layers is None else _shares(self.layers),
        )


@dataclass(frozen=True, kw_only=True)
class OneScoreOptions(RankingOptions):
    score: str | None = None
    id: str | Sequence[str] | None = None
    min_stars: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.score, list | tuple):
            raise InputError("score takes one column. To compare several, use compare_rankings.")
        if self.id is not None and self.gene is not None:
            raise InputError("Give gene= (--gene) for genes or id= (--id) for variants, not both.")
        check_count(self.min_stars, "min_stars", 0, 4)


def _shares(layers: object) -> dict[str, float]:
    """Each layer's share of the total weight."""
    if not isinstance(layers, Mapping) or len(layers) < 2:
        raise InputError("layers must map two or more columns to their weights.")
    for name, weight in layers.items():
        if not isinstance(weight, Real) or not 0 < float(weight) < math.inf:
            raise InputError(f"The weight of layer {name!r} must be a positive number, not {weight!r}.")
    total = math.fsum(layers.values())
    return {str(name): float(weight) / total for name, weight in layers.items()}

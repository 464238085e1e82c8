"""The options of `evidence_thresholds`."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal

from calibrank.base.arguments import check_choice, check_count, check_fraction, check_resamples, check_seed
from calibrank.base.errors import InputError
from calibrank.base.options import DATA
from calibrank.data.truth.options import TruthOptions

POINTS = (1, 2, 3, 4, 8)
PRIOR = 0.0441
# Six points make a variant likely pathogenic, for which the posterior must be 0.9 to three decimals.
_LIKELY_POINTS, _LIKELY_ODDS = 6, 0.8995 / 0.1005


@dataclass(frozen=True, kw_only=True)
class EvidenceOptions(TruthOptions):
    score: str
    reference: Any = field(default=None, metadata=DATA)
    """Unlabelled scores: a column, a table with the `score` column, or a table of variants to look up."""
    n_resamples: int = 10_000
    seed: int = 0
    method: Literal["guarded", "pejaver"] = "guarded"
    """"guarded" counts at least one variant of each class in a window. "pejaver" is the rule as published."""
    prior: float | None = None
    """The share of variants that are pathogenic. By default 0.0441, or what goes with `odds`."""
    odds: float | None = None
    """The likelihood ratio of very strong evidence. By default what goes with `prior`: 1124 with 0.0441."""
    window_variants: int = 100
    window_share: float = 0.03

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.score, str):
            raise InputError(f"score must be the name of one column, not {self.score!r}.")
        check_choice(self.method, "method", ("guarded", "pejaver"))
        prior, odds = _prior_and_odds(self.prior, self.odds)
        self._settle(
            n_resamples=check_resamples(self.n_resamples),
            seed=check_seed(self.seed),
            prior=prior,
            odds=odds,
            window_variants=check_count(self.window_variants, "window_variants", 2, 1_000_000),
            window_share=check_fraction(self.window_share, "window_share"),
        )


def _prior_and_odds(prior: object, odds: object) -> tuple[float, float]:
    """Whichever is not given follows from the other, as in Tavtigian et al. 2018 (doi:10.1038/gim.2017.210)."""
    share = PRIOR if prior is None else check_fraction(prior, "prior", inclusive=False)
    if odds is None:
        if not 1e-9 <= share <= 0.5:
            raise InputError(f"odds follows from a prior of 1e-9 to 0.5, and not from {share}. Give odds= too.")
        return share, float(math.ceil((_LIKELY_ODDS * (1 - share) / share) ** (8 / _LIKELY_POINTS)))
    if not isinstance(odds, Real) or not 1 < float(odds) < math.inf:
        raise InputError(f"odds must be a likelihood ratio above 1, such as 1124, not {odds!r}.")
    implied = float(f"{1 / (1 + float(odds) ** (_LIKELY_POINTS / 8) / _LIKELY_ODDS):.3g}")
    return implied if prior is None else share, float(odds)

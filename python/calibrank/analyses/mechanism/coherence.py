"""The share of interventions that move a model's risk the way that biology says they should."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank.base.arguments import check_fraction
from calibrank.base.results import Interval
from calibrank.metrics.intervals import ratio, wilson_interval
from calibrank.sources.build import table_of_rows
from calibrank.sources.columns import as_numbers, numbers_in, texts_in
from calibrank.sources.open import open_source

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.sources.source import Role, Source

EFFECT = "mean_absolute_risk_change"
SEVERITY = "intervention_severity_weight"
# The factors of each weighted score.
_WEIGHTINGS = {
    "effect_weighted_coherence": ("effect",),
    "severity_weighted_coherence": ("severity",),
    "severity_effect_weighted_coherence": ("effect", "severity"),
}
LIMITS = ("mean_change_low", "mean_change_high")


@dataclass(frozen=True)
class Tally:
    """What the scores need of a table of tests. It adds across batches."""

    rows: int
    sums: NDArray[np.float64]
    """The tested and the correct rows: counted, and then under each weighting."""
    clear: NDArray[np.float64]
    """The same counts, without the rows whose change has an interval that includes 0."""

    def merge(self, other: Tally) -> Tally:
        return Tally(self.rows + other.rows, self.sums + other.sums, self.clear + other.clear)

    def score(self, number: int) -> float:
        tested, correct = self.sums[number].tolist()
        return ratio(correct, tested) if math.isfinite(tested) else math.nan

    def figures(self) -> dict[str, float]:
        tested, correct = map(int, self.sums[0])
        scores = {name: self.score(number) for number, name in enumerate(["biological_coherence_score", *_WEIGHTINGS])}
        return {"tested_intervention_count": tested, "correct_direction_count": correct, **scores}

    def interval(self, confidence: float) -> Interval:
        tested, correct = map(int, self.sums[0])
        return wilson_interval(correct, tested, check_fraction(confidence, "confidence", inclusive=False))


def biological_coherence_score(counterfactual: Any) -> float:
    """The correct rows over the tested rows, or NaN if none is tested.

    A row is tested when `expected_direction` is neither 0 nor missing and its `status`, if there is one, is not
    "untestable". It is correct when `observed_direction` has the same sign.
    """
    return tally(open_source(counterfactual), []).score(0)


def effect_weighted_biological_coherence(counterfactual: Any) -> float:
    """The coherence score with each row weighted by `|mean_absolute_risk_change|`; NaN without that column."""
    return _weighted(counterfactual, "effect_weighted_coherence", SEVERITY)


def severity_weighted_biological_coherence(counterfactual: Any, severity_column: str = SEVERITY) -> float:
    """The coherence score weighted by severity; NaN if that is absent, negative or not finite in a tested row."""
    return _weighted(counterfactual, "severity_weighted_coherence", severity_column)


def severity_effect_weighted_biological_coherence(counterfactual: Any, severity_column: str = SEVERITY) -> float:
    """The coherence score weighted by the product of severity and effect."""
    return _weighted(counterfactual, "severity_effect_weighted_coherence", severity_column)


def biological_coherence_summary(
    counterfactual: Any, severity_column: str = SEVERITY, *, confidence: float = 0.95
) -> Any:
    """A one-row table of the counts, the four scores, and the Wilson interval of the plain score."""
    source = open_source(counterfactual)
    sums = tally(source, severity_column=severity_column)
    interval = sums.interval(confidence)
    limits = {"biological_coherence_low": interval.low, "biological_coherence_high": interval.high}
    return source.like(table_of_rows([sums.figures() | limits]))


def _weighted(counterfactual: Any, weighting: str, severity_column: str) -> float:
    return tally(open_source(counterfactual), [weighting], severity_column).score(1)


def tally(
    source: Source,
    weightings: Sequence[str] = tuple(_WEIGHTINGS),
    severity_column: str = SEVERITY,
    *,
    with_limits: bool = False,
) -> Tally:
    names = {"expected": source.find("expected_direction"), "observed": source.find("observed_direction")}
    optional = {"status": "status", "effect": EFFECT, "severity": severity_column}
    wanted = {
        part: optional[part] for part in ("status", *(factor for each in weightings for factor in _WEIGHTINGS[each]))
    }
    for part, name in (wanted | {limit: limit for limit in LIMITS if with_limits}).items():
        if (found := source.lookup(name)) is not None:
            names[part] = found
    roles: dict[str, Role] = {name: "text" if part == "status" else "number" for part, name in names.items()}
    return source.reduce(roles, partial(_tally_batch, names, weightings), Tally.merge)


def _tally_batch(names: Mapping[str, str], weightings: Sequence[str], columns: Mapping[str, Any]) -> Tally:
    numbers = {part: numbers_in(columns, name) for part, name in names.items() if part != "status"}
    skip = texts_in(columns, names["status"]).equals("untestable") if "status" in names else None
    directions = numbers["expected"], numbers["observed"]
    sums: list[tuple[float, float]] = [_core.direction_counts(*directions, skip)]
    for factors in map(_WEIGHTINGS.__getitem__, weightings):
        effect, severity = (numbers.get(factor) if factor in factors else None for factor in ("effect", "severity"))
        present = all(factor in numbers for factor in factors)
        sums.append(_core.direction_weights(*directions, skip, effect, severity) if present else (math.nan, math.nan))
    clear = sums[0]
    if numbers.keys() >= set(LIMITS):
        low, high = (numbers[limit].to_numpy() for limit in LIMITS)
        unclear = ((low < 0) & (high > 0)) | (False if skip is None else skip.to_numpy() == 1)
        clear = _core.direction_counts(*directions, as_numbers(unclear, "the unclear changes"))
    return Tally(len(directions[0]), np.array(sums, dtype=np.float64), np.array(clear, dtype=np.float64))


def status_of(expected: float, observed: float) -> str:
    if not abs(expected) > 0:
        return "untestable"
    return "unresponsive" if observed == 0 else "correct" if (expected > 0) == (observed > 0) else "wrong"

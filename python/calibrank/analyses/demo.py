"""A synthetic genome and a synthetic cohort, for trying calibrank without data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.analyses.combined import Combined, combine
from calibrank.analyses.mechanism.coherence_report import CoherenceReport, coherence_report
from calibrank.analyses.mechanism.counterfactual import Intervention, counterfactual_tests
from calibrank.analyses.model.validate import validate_model
from calibrank.analyses.ranking.validate import validate_ranking
from calibrank.base import provenance
from calibrank.base.arguments import check_seed

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.model.result import ModelValidation
    from calibrank.analyses.ranking.result import RankingValidation

_N_GENES, _N_PEOPLE = 20_000, 5_000
_LAYERS = {"constraint": 0.4, "expression": 0.35, "literature": 0.25}
_TRUE_EFFECTS = {"dna_damage": 1.4, "inflammation": 0.9, "proliferation": 0.7, "immune_clearance": -1.0}


@dataclass(frozen=True, repr=False)
class Demo(Combined):
    """`ranking`, `model` and `coherence` are among the parts too."""

    synthetic: bool
    ranking: RankingValidation
    model: ModelValidation
    coherence: CoherenceReport


@dataclass(frozen=True)
class _LogisticModel:
    effects: Mapping[str, float]

    def predict_proba(self, table: Mapping[str, Any]) -> NDArray[np.float64]:
        logits = sum(effect * (np.asarray(table[name]) - 1) for name, effect in self.effects.items()) - 1
        return np.asarray(1 / (1 + np.exp(-logits)))


def run_demo(seed: int = 0) -> Demo:
    random = np.random.default_rng(check_seed(seed))
    ranking = _ranking(random, seed)
    cohort: dict[str, Any] = {name: random.gamma(2, 0.5, _N_PEOPLE) for name in _TRUE_EFFECTS}
    # The second model has one effect the wrong way round, which the AUC shows less plainly than the coherence does.
    sound, flawed = _LogisticModel(_TRUE_EFFECTS), _LogisticModel({**_TRUE_EFFECTS, "proliferation": -0.2})
    cohort["event"] = random.random(_N_PEOPLE) < sound.predict_proba(cohort)
    cohort |= {"sound_model": sound.predict_proba(cohort), "flawed_model": flawed.predict_proba(cohort)}
    model = validate_model(cohort, outcome="event", prediction=["sound_model", "flawed_model"])
    halve = {f"halve {name}": Intervention({name: 0.5}, -np.sign(effect)) for name, effect in _TRUE_EFFECTS.items()}
    coherence = coherence_report(counterfactual_tests(flawed, cohort, list(_TRUE_EFFECTS), halve))
    whole = replace(combine([ranking, model, coherence]), provenance=provenance.record(None, {}, seed=seed))
    return Demo(**vars(whole), synthetic=True, ranking=ranking, model=model, coherence=coherence)


def _ranking(random: np.random.Generator, seed: int) -> RankingValidation:
    ids = [f"SYN{number:05}" for number in range(_N_GENES)]
    signal = np.zeros(_N_GENES)
    signal[:30], signal[30:80], signal[80:180] = 1.7, 1.3, -0.3
    table: dict[str, Any] = {name: signal + random.normal(size=_N_GENES) for name in _LAYERS}
    table["score"] = sum(weight * table[name] for name, weight in _LAYERS.items())
    table |= {"gene": ids, "publications": np.exp(table["literature"] + random.normal(size=_N_GENES))}
    positive = {"synthetic disease genes": ids[:30], "synthetic pathway genes": ids[30:80]}
    negative = {"synthetic reference genes": ids[80:180]}
    return validate_ranking(
        table, positive=positive, negative=negative, layers=_LAYERS, match_on="publications", seed=seed
    )

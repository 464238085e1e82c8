"""Every analysis on synthetic data, for trying calibrank without any of one's own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.analyses.benchmark.validate import benchmark_scores
from calibrank.analyses.combined import Combined, combine
from calibrank.analyses.evidence.thresholds import evidence_thresholds
from calibrank.analyses.many.validate import many_report
from calibrank.analyses.mechanism.coherence_report import CoherenceReport, coherence_report
from calibrank.analyses.mechanism.counterfactual import Intervention, counterfactual_tests
from calibrank.analyses.mechanism.hrti import human_relevance_transfer_index
from calibrank.analyses.mechanism.pathways import pathway_report
from calibrank.analyses.model.validate import validate_model
from calibrank.analyses.ranking.validate import validate_ranking
from calibrank.analyses.sets.score import score_sets
from calibrank.base import provenance
from calibrank.base.arguments import check_seed

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.model.result import ModelValidation
    from calibrank.analyses.ranking.result import RankingValidation
    from calibrank.base.results import Result

_N_GENES, _N_PEOPLE = 20_000, 5_000
_LAYERS = {"constraint": 0.4, "expression": 0.35, "literature": 0.25}
_TOOL_SKILLS = {"phenotype": 2.6, "network": 1.8, "constraint": 1.6}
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
    model = validate_model(cohort, outcome="event", prediction=["sound_model", "flawed_model"], name="synthetic cohort")
    halve = {f"halve {name}": Intervention({name: 0.5}, -np.sign(effect)) for name, effect in _TRUE_EFFECTS.items()}
    coherence = coherence_report(
        counterfactual_tests(flawed, cohort, list(_TRUE_EFFECTS), halve), name="synthetic flawed_model"
    )
    genomic = [_screens(random), _candidates(random), _evidence(random, seed), _cells(random)]
    parts = [ranking, *genomic, model, _visits(random), coherence, _pathways(), _human_relevance()]
    whole = replace(combine(parts), provenance=provenance.record(None, {}, seed=seed))
    return Demo(**vars(whole), synthetic=True, ranking=ranking, model=model, coherence=coherence)


def _ids(count: int) -> list[str]:
    return [f"SYN{number:05}" for number in range(count)]


def _ranking(random: np.random.Generator, seed: int) -> RankingValidation:
    ids = _ids(_N_GENES)
    signal = np.zeros(_N_GENES)
    signal[:30], signal[30:80], signal[80:180] = 1.7, 1.3, -0.3
    table: dict[str, Any] = {name: signal + random.normal(size=_N_GENES) for name in _LAYERS}
    table["score"] = sum(weight * table[name] for name, weight in _LAYERS.items())
    table |= {"gene": ids, "publications": np.exp(table["literature"] + random.normal(size=_N_GENES))}
    positive = {"synthetic disease genes": ids[:30], "synthetic pathway genes": ids[30:80]}
    negative = {"synthetic reference genes": ids[80:180]}
    return validate_ranking(
        table,
        positive=positive,
        negative=negative,
        layers=_LAYERS,
        match_on="publications",
        seed=seed,
        name="synthetic genome",
    )


def _screens(random: np.random.Generator) -> Result:
    """Essential genes drop out of each screen, more clearly in some than in others."""
    ids = _ids(2000)
    effect = np.where(np.arange(len(ids)) < 100, -1.0, 0.0)
    screens = {f"screen {number}": effect + random.normal(0, 0.15 + 0.03 * number, len(ids)) for number in range(1, 13)}
    essential, negative = {"essential": ids[:100]}, ids[100:300]
    return many_report(
        {"gene": ids, **screens}, essential, negative=negative, higher_is_better=False, name="synthetic screens"
    )


def _candidates(random: np.random.Generator) -> Result:
    patient, place = np.divmod(np.arange(120 * 50), 50)
    causal = place == 0
    tools = {name: skill * causal + random.normal(size=len(causal)) for name, skill in _TOOL_SKILLS.items()}
    table = {"patient": patient, "causal": causal, **tools}
    return benchmark_scores(table, label="causal", by="patient", scores=list(tools), name="synthetic patients")


def _evidence(random: np.random.Generator, seed: int) -> Result:
    pathogenic = np.arange(9000) < 3000
    score = (1 / (1 + np.exp(-random.normal(2.2 * pathogenic - 1.1)))).round(3)
    table = {"pathogenic": pathogenic, "score": score}
    return evidence_thresholds(table, label="pathogenic", score="score", seed=seed, name="synthetic variants")


def _cells(random: np.random.Generator) -> Result:
    """Each type of cell expresses twenty markers of its own."""
    ids, types = _ids(1000), ["type A", "type B", "type C", "type D"]
    cell_type = random.integers(len(types), size=600)
    counts = random.poisson(np.where(np.arange(len(ids)) // 20 == cell_type[:, None], 2.0, 0.3))
    markers = {f"markers of {name}": ids[20 * number : 20 * number + 20] for number, name in enumerate(types)}
    table = {"cell type": np.array(types)[cell_type], **dict(zip(ids, counts.T, strict=True))}
    return score_sets(table, markers, by="cell type", name="synthetic cells")


def _visits(random: np.random.Generator) -> Result:
    """Three visits of each patient, in centres of which one has more events than the model expects."""
    patient = np.arange(3000) // 3
    centre, logits = np.array(["east", "north", "south", "west"])[patient % 4], random.normal(-1.2, 1.1, 1000)[patient]
    event = (random.random(1000)[patient] < 1 / (1 + np.exp(-logits - 0.9 * (centre == "west")))).astype(int)
    table = {"patient": patient, "centre": centre, "event": event, "risk": 1 / (1 + np.exp(-logits))}
    return validate_model(
        table,
        outcome="event",
        prediction="risk",
        cluster="patient",
        by="centre",
        thresholds=[0.2],
        name="synthetic repeated visits",
    )


def _pathways() -> Result:
    importance = {"feature": list(_TRUE_EFFECTS), "importance": np.abs(list(_TRUE_EFFECTS.values()))}
    pathways = dict(zip(_TRUE_EFFECTS, ["genotoxicity", "immunity", "growth", "immunity"], strict=True))
    return pathway_report(importance, pathways, importance_column="importance", name="synthetic effects")


def _human_relevance() -> Result:
    events = {
        "key_event": ["DNA adducts", "inflammation", "globulin binding", "receptor activation"],
        "conservation": ["conserved", "conserved", "rodent-specific", "conserved"],
        "human_activation": [0.8, 0.7, 0.0, 0.1],
        "rodent_activation": [0.9, 0.8, 0.9, 0.9],
    }
    return human_relevance_transfer_index(events, name="synthetic key events")

"""Pathway shares, human relevance and simulator expectations."""

import math

import calibrank as cr
import numpy as np
import oracle
import pandas as pd
import pytest
from samples import codes
from scipy import stats


def importances(**values):
    return pd.DataFrame({"feature": list(values), "permutation_importance_mean_auc_drop": list(values.values())})


def test_pathways_are_summed_first_and_floored_after():
    pathways = {"a": "x", "b": "x", "c": "z", "d": "y"}
    for given in (pathways, pd.Series(pathways), {"pathway": list(pathways.values()), "feature": list(pathways)}):
        given = pd.DataFrame(given) if "pathway" in given else given
        shares = cr.pathway_attribution_consistency(importances(a=0.75, b=-0.25, c=-1.0, d=0.25, e=0.25), given)
        assert shares.to_numpy().tolist() == [
            ["x", 2, 0.5, 0.5, 0.5],
            ["unmapped", 1, 0.25, 0.25, 0.25],
            ["y", 1, 0.25, 0.25, 0.25],
            ["z", 1, -1, 0, 0],
        ]
    assert cr.pathway_attribution_consistency(importances(a=-1.0), {}).share_of_total.isna().all()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (importances(a=math.inf), "importance of 'a' is inf"),
        (pd.concat([importances(a=1.0)] * 2), "'a' is repeated"),
        (importances(), "no rows"),
    ],
)
def test_bad_importances_are_refused(table, message):
    with pytest.raises(ValueError, match=message):
        cr.pathway_attribution_consistency(table, {})


def events(*rows):
    return pd.DataFrame(rows, columns=["key_event", "conservation", "human_activation", "rodent_activation"])


@pytest.mark.parametrize(
    ("label", "human", "rodent", "counts", "reason"),
    [
        ("Conserved", 0.5, None, (1, 0, 0, 0), "active in humans (0.5 ≥ 0.5)"),
        ("conserved", 0.1, 0.9, (0, 0, 1, 0), "but not in humans"),
        ("conserved", 0.1, 0.1, (0, 0, 0, 0), "neither way"),
        ("conserved", 0.1, None, (0, 0, 0, 1), "rodent activation is missing"),
        ("conserved", None, 0.9, (0, 0, 0, 1), "human activation is missing"),
        ("RODENT specific", None, 0.9, (0, 1, 0, 0), "counts against"),
        ("rodent_specific", 0.9, 0.1, (0, 0, 0, 0), "inactive in rodents"),
        ("rodent-specific", 0.9, None, (0, 0, 0, 1), "missing"),
        ("primate", 0.9, 0.9, (0, 0, 0, 1), "'primate'"),
        (None, 0.9, 0.9, (0, 0, 0, 1), "no label"),
    ],
)
def test_each_kind_of_key_event(label, human, rodent, counts, reason):
    result = cr.human_relevance_transfer_index(events(("KE1", label, human, rodent)))
    assert (
        result.n_conserved_human,
        result.n_rodent_specific,
        result.n_conserved_inactive_in_human,
        result.n_unscored,
    ) == counts
    assert result.reasons[0].startswith("KE1: ")
    assert reason in result.reasons[0]


def test_the_threshold_is_compared_in_the_columns_own_type():
    table = events(("KE1", "conserved", 0.7, 0.0)).astype({"human_activation": "float32"})
    assert cr.human_relevance_transfer_index(table, 0.7).to_dict()["hrti_score"] == 1


def test_hrti_by_chemical():
    table = events(("KE1", "conserved", 1, 1), ("KE1", "conserved", 0, 1), ("KE2", "rodent-specific", 0, 1)).assign(
        chemical=["a", "b", "a"]
    )
    results = cr.human_relevance_transfer_index(table, by="chemical")
    assert [results["a"].score, results["b"].score, results["b"].coverage_adjusted_score] == oracle.near(
        [0.5, math.nan, 0]
    )
    with pytest.raises(ValueError, match="'KE1' is repeated"):
        cr.human_relevance_transfer_index(table)


def simulated():
    random = np.random.default_rng(0)
    dose = np.repeat([0, 1, 2], 50)
    return pd.DataFrame({"dose": dose, "damage": (dose + random.normal(size=150)).round(1), "flat": 1.0})


def test_expectations_are_judged_by_the_auc():
    table, wanted = simulated(), [(2, "damage", 1), (1, "damage", -1), (1, "flat", 1)]
    result = cr.check_expectations(table, group="dose", control=0, expectations=wanted)
    test = stats.mannwhitneyu(table.damage[100:], table.damage[:50], method="exact")
    assert result.auc[0] == oracle.near(test.statistic / 2500)
    # SciPy's exact test ignores the few ties.
    assert result.p_value[0] == pytest.approx(test.pvalue, rel=0.5, abs=0)
    assert (list(result.observed_direction), cr.biological_coherence_score(result)) == ([1, 1, 0], 1 / 3)


def test_an_expectation_met_by_chance_is_not_a_pass():
    table = simulated().iloc[[0, 1, 100, 101]]
    report = cr.expectation_report(
        table, group="dose", control=0, expectations=pd.DataFrame({"group": [2], "feature": "damage", "direction": 1})
    )
    assert (report.verdict, codes(report)) == ("inconclusive", {"weak_evidence"})


@pytest.mark.parametrize("wanted", [[(3, "damage", 1)], [(0, "damage", 1)], [(1, "damage", 0)], [], ["damage"]])
def test_bad_expectations_are_refused(wanted):
    with pytest.raises(cr.InputError):
        cr.check_expectations(simulated(), group="dose", control=0, expectations=wanted)

"""The figures of `icg_cast.validation`, from its definitions written out in pandas, on synthetic tables."""

import calibrank as cr
import numpy as np
import pandas as pd
import pytest
from oracle import near
from samples import cohort
from sklearn import metrics

each_seed = pytest.mark.parametrize("seed", range(5))


@each_seed
def test_the_coherence_summary(seed):
    random = np.random.default_rng(seed)
    change, severity, expected = random.normal(0, 0.1, 12), random.exponential(size=12), random.integers(-1, 2, 12)
    table = pd.DataFrame(
        {
            "expected_direction": expected,
            "observed_direction": np.sign(change),
            "mean_absolute_risk_change": change,
            "intervention_severity_weight": severity,
        }
    )
    tested, right = expected != 0, np.sign(change) == expected
    want = {"tested_intervention_count": tested.sum(), "correct_direction_count": right.sum()}
    for name, weights in {
        "biological_coherence_score": 1,
        "effect_weighted_coherence": abs(change),
        "severity_weighted_coherence": severity,
        "severity_effect_weighted_coherence": severity * abs(change),
    }.items():
        want[name] = np.average(right, weights=weights * tested)
    got = cr.biological_coherence_summary(table)
    assert list(got)[:6] == list(want)
    assert got.iloc[0, :6].to_dict() == near(want)


@each_seed
def test_pathway_shares(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"feature": [f"f{n}" for n in range(30)], "permutation_importance_mean_auc_drop": random.normal(0.2, 1, 30)}
    )
    pathways = {feature: f"p{random.integers(5)}" for feature in table.feature[:25]}
    sums = table.iloc[:, 1].groupby(table.feature.map(pathways).fillna("unmapped")).sum().sort_values(ascending=False)
    got = cr.pathway_attribution_consistency(table, pathways)
    assert list(got) == ["pathway", "n_features", "total_importance", "total_importance_clipped", "share_of_total"]
    assert list(got.pathway) == list(sums.index)
    assert list(got.share_of_total) == near(list(sums.clip(0) / sums.clip(0).sum()))


@each_seed
def test_predictive_metrics_and_calibration(seed):
    y, risk = cohort(seed, 60)
    assert cr.predictive_metrics(y, risk) == near(
        {
            "roc_auc": metrics.roc_auc_score(y, risk),
            "average_precision": metrics.average_precision_score(y, risk),
            "brier_score": metrics.brier_score_loss(y, risk),
            "event_rate": y.mean(),
            "mean_predicted_risk": risk.mean(),
            "n": 60,
        }
    )
    bins = pd.DataFrame({"risk": risk, "y": y}).groupby(
        pd.cut(risk, np.linspace(0, 1, 11), right=False), observed=False
    )
    means, sizes = bins.mean(), bins.size()
    np.testing.assert_allclose(cr.calibration_curve(y, risk), [means.risk, means.y, sizes], atol=1e-12)
    assert cr.expected_calibration_error(y, risk) == near((abs(means.y - means.risk) * sizes).sum() / 60)

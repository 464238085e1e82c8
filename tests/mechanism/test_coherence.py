import math
from types import SimpleNamespace

import calibrank as cr
import duckdb
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import SHARED, codes, needs_real_data, number_layouts
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

WEIGHTED = [
    cr.effect_weighted_biological_coherence,
    cr.severity_weighted_biological_coherence,
    cr.severity_effect_weighted_biological_coherence,
]
TABLE = {
    "expected_direction": [1, -1, -1, 0],
    "observed_direction": [1, -1, 1, None],
    "mean_absolute_risk_change": [0.1, -0.2, 0.3, None],
    "intervention_severity_weight": [1.0, 2.0, 3.0, -1.0],
}


@pytest.mark.parametrize("dtype", ["i8", "i1", "f8", "f4"])
@pytest.mark.parametrize("n", [100, 110_000])
def test_counts_agree_with_the_oracle(dtype, n):
    random = np.random.default_rng(n)
    expected, observed = (random.integers(-2, 3, (2, n)) * (0.25 if dtype[0] == "f" else 1)).astype(dtype)
    missing, status = random.random(n) < 0.1, random.choice(["correct", "Untestable"], n)
    tested = ~missing & (expected != 0) & (status == "correct")
    want = np.mean(np.sign(expected[tested]) == np.sign(observed[tested]))
    for column in number_layouts(random, expected, missing).values():
        assert (
            cr.biological_coherence_score(
                {"expected_direction": column, "observed_direction": observed, "status": status}
            )
            == want
        )


@pytest.mark.parametrize("n", [511, 512, 110_000])
def test_integers_that_are_read_in_place_count_by_their_sign(n):
    expected, observed = np.random.default_rng(n).choice([-(2**63), -(2**32), -1, 0, 1, 256, 2**63 - 1], (2, n))
    want = np.mean((np.sign(expected) == np.sign(observed))[expected != 0])
    assert cr.biological_coherence_score({"expected_direction": expected, "observed_direction": observed}) == want


def test_weighted_scores_by_hand():
    assert [score(TABLE) for score in WEIGHTED] == oracle.near([0.5, 0.5, 0.5 / 1.4])
    for bad in (-1.0, math.inf, None):
        spoilt = TABLE | {"intervention_severity_weight": [bad, 2.0, 3.0, 1.0]}
        assert [score(spoilt) for score in WEIGHTED] == oracle.near([0.5, math.nan, math.nan])
        assert "bad_weights" in codes(cr.coherence_report(spoilt))
    assert math.isnan(cr.severity_weighted_biological_coherence(TABLE, "absent"))


def test_nothing_tested_is_undefined_and_a_missing_observation_raises():
    untested = {"expected_direction": [0], "observed_direction": [1]}
    assert math.isnan(cr.biological_coherence_score(untested))
    assert [cr.coherence_report(t, min_score=0.7).verdict for t in (untested, TABLE)] == ["inconclusive", "fail"]
    with pytest.raises(ValueError, match=r"every tested row, but row 3 .* is missing"):
        cr.biological_coherence_score(TABLE | {"expected_direction": [1, 1, 1, 1]})


class Linear:
    def predict_proba(self, table):
        self.given = type(table)
        frame = pl.DataFrame(table)
        assert frame.columns == ["b", "a"]
        risk = (0.5 + 0.1 * frame["a"] - 0.1 * frame["b"]).to_numpy()
        return np.c_[1 - risk, risk]


COLUMNS = {"a": [1, 2, 0], "b": [1.0, 1.0, 1.0], "id": ["x", "y", "z"]}
HALVE_A = {"halve": SimpleNamespace(column_scales={"A": 0.5, "b": 1, "id": 2.0}, expected_direction=-1)}


@pytest.mark.parametrize(
    "make", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, lambda c: duckdb.from_arrow(pa.table(c))]
)
def test_the_model_gets_the_callers_kind_of_table(make):
    table, model = make(COLUMNS), Linear()
    result = cr.counterfactual_tests(model, table, ["b", "a"], HALVE_A)
    (row,) = pl.DataFrame(result.collect() if isinstance(result, pl.LazyFrame) else result).to_dicts()
    eager = {pl.LazyFrame: pl.DataFrame, duckdb.DuckDBPyRelation: pa.Table}
    interval = stats.ttest_1samp([-0.05, -0.1, 0], 0).confidence_interval()
    assert (model.given, row["status"], row["n_decreased"], row["n_unchanged"]) == (
        eager.get(type(table), type(table)),
        "correct",
        2,
        1,
    )
    figures = [
        row[name]
        for name in ("mean_absolute_risk_change", "intervention_severity_weight", "mean_change_low", "mean_change_high")
    ]
    assert figures == oracle.near([-0.05, math.log(2), *interval], 1e-9)


def test_the_callers_table_survives_a_model_that_writes_to_its_input():
    class Careless:
        def predict_proba(self, table):
            table["a"] *= 0
            return np.full(3, 0.5)

    for table in (pd.DataFrame(COLUMNS), {"a": np.array(COLUMNS["a"])}):
        assert cr.biological_coherence_score(cr.counterfactual_tests(Careless(), table, ["a"], HALVE_A)) == 0
        assert list(table["a"]) == COLUMNS["a"]


def test_counterfactual_warnings_and_errors():
    with pytest.warns(cr.CalibrankWarning, match="negative values"):
        cr.counterfactual_tests(Linear(), COLUMNS | {"a": [-1, 0, 1]}, ["b", "a"], HALVE_A)
    for scale, message in [(-1, "0 or more"), (100, "between 0 and 1")]:
        with pytest.raises(ValueError, match=message):
            cr.counterfactual_tests(Linear(), COLUMNS, ["b", "a"], {"x": cr.Intervention({"a": scale}, 1)})


@needs_real_data
def test_a_real_pipeline_on_the_synthetic_icg_cohort():
    cohort = pd.read_parquet(SHARED / "icg/cohort.parquet")
    features = ["state_auc_proliferation", "state_auc_mutation_rate", "state_auc_immune_clearance"]
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(
        cohort[features], cohort.future_cancer_transition_event
    )
    halved = cohort[features].assign(state_auc_proliferation=cohort.state_auc_proliferation / 2)
    want = (model.predict_proba(halved) - model.predict_proba(cohort[features]))[:, 1]
    (row,) = cr.counterfactual_tests(
        model, cohort, features, {"slow": cr.Intervention({features[0]: 0.5}, -1)}
    ).itertuples()
    assert (row.status, row.mean_absolute_risk_change, row.median_absolute_risk_change) == (
        "correct",
        oracle.near(want.mean()),
        np.median(want),
    )


class Bottleneck:
    def __init__(self):
        self.scales = {"left over": 2.0}

    def intervene(self, *, unit, scale):
        self.scales[unit] = scale

    def clear_interventions(self):
        self.scales = {}

    def predict_proba(self, rows):
        return np.full(len(rows), 0.4 * math.prod(self.scales.values()))


def test_intervention_conformity():
    model, plans = Bottleneck(), {"down": {"u": 0.5}, "slight": {"v": 0.999}, "wrong": {"w": 2}, "open": {"u": 1.5}}
    result = cr.intervention_conformity(model, [0, 0], plans, {"down": -1, "slight": -1, "wrong": -1})
    assert list(result.values()) == oracle.near([1 / 3, 3, -0.2, -0.0004, 0.4, 0.2])
    assert cr.intervention_conformity(model, [0], {"none": {}}, {"none": 1}, tolerance=0)["conformity_score"] == 0
    with pytest.raises(ValueError, match="between 0 and 1"):
        cr.intervention_conformity(model, [0], {"broken": {"u": 9}}, {"broken": 1})
    with pytest.raises(ValueError, match="finite number"):
        cr.intervention_conformity(model, [0], {"broken": {"u": None}}, {"broken": 1})
    assert model.scales == {}


@pytest.mark.parametrize(
    "make", [dict, pa.table, pl.DataFrame, pd.DataFrame, lambda c: pa.table(c).to_pandas(types_mapper=pd.ArrowDtype)]
)
def test_a_bool_feature_can_be_scaled(make):
    class Smoking:
        def predict_proba(self, table):
            return 0.1 + 0.4 * np.asarray(table["smokes"], dtype=float)

    table = make({"smokes": pa.array([True, False]) if make is dict else [True, False]})
    result = cr.counterfactual_tests(Smoking(), table, ["smokes"], {"halve": cr.Intervention({"smokes": 0.5}, -1)})
    assert pl.DataFrame(result)["mean_absolute_risk_change"][0] == oracle.near(-0.1)


@pytest.mark.parametrize(("untestable", "verdict"), [(0, "pass"), (2, "pass"), (3, "inconclusive")])
def test_a_verdict_needs_half_of_the_interventions(untestable, verdict):
    status = ["correct"] * 2 + ["untestable"] * untestable
    table = {"expected_direction": [1] * len(status), "observed_direction": [1] * len(status), "status": status}
    result = cr.coherence_report(table, min_score=0.8)
    assert (result.verdict, bool(result), "too_few_tested" in codes(result)) == (
        verdict,
        untestable < 3,
        untestable == 3,
    )


@pytest.mark.parametrize(
    ("change", "minimum", "verdict"),
    [(-0.01, 0.5, "pass"), (-0.01, 0.6, "inconclusive"), (0.01, 0.6, "inconclusive"), (-0.1, 0.6, "fail")],
)
def test_a_change_within_noise_is_named_and_decides_nothing(change, minimum, verdict):
    changes = np.array([0.2, change])
    table = {
        "intervention": ["strong", "faint"],
        "expected_direction": [1, 1],
        "observed_direction": np.sign(changes),
        "mean_absolute_risk_change": changes,
        "mean_change_low": changes - 0.05,
        "mean_change_high": changes + 0.05,
    }
    result, unclear = cr.coherence_report(table, min_score=minimum), abs(change) < 0.05
    assert (result.verdict, "unclear_direction" in codes(result), "wrong_direction" in codes(result)) == (
        verdict,
        unclear,
        not unclear,
    )
    assert ("but within noise" in repr(result)) == unclear


def test_weights_that_overflow_give_no_score():
    table = {"expected_direction": [1, 1], "observed_direction": [1, -1], "mean_absolute_risk_change": [1e308] * 2}
    assert math.isnan(cr.effect_weighted_biological_coherence(table))

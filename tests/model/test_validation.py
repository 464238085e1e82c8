"""Findings, subgroups, small cells, bad input and the report of `validate_model`."""

import datetime
import math

import calibrank as cr
import numpy as np
import pandas as pd
import pytest
from oracle import near
from samples import codes, cohort


def validate(table, **options):
    return cr.validate_model(table, **{"outcome": "y", "prediction": "p"} | options)


def table_of(**line):
    return pd.DataFrame(dict(zip("yp", cohort(**line), strict=True)))


@pytest.mark.parametrize(
    ("y", "proba", "code", "cause"),
    [
        ([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9], "perfect_separation", "separate"),
        ([0, 0, 1, 0], [0.1, 0.2, 0.8, 0.9], "degenerate", "only one event"),
        ([0, 0, 1, 1], [0.5] * 4, "degenerate", "same score"),
        ([0, 1, 0, 1], [0, 0, 1, 1], "degenerate", "every risk is 0 or 1"),
        ([0, 0, 1, 1], [0.1, 0.5, 0.5, 0.9], "degenerate", "do not overlap"),
    ],
)
def test_degenerate_cases_are_named(y, proba, code, cause):
    assert any(finding.code == code and cause in finding.message for finding in validate({"y": y, "p": proba}).findings)


def test_findings_say_what_is_wrong_with_the_calibration():
    assert codes(validate(table_of())) == {"ece_within_noise"}
    assert codes(validate(table_of(offset=1))) == {"miscalibrated", "biased_risk"}
    assert "calibration_slope" in codes(validate(table_of(slope=0.5)))
    assert "below_chance" in codes(validate(table_of(slope=-1)))


def test_no_reassurance_stands_beside_an_alarm():
    table = pd.concat([table_of(seed=1, offset=0.25).assign(site="a"), table_of(seed=2, offset=-0.25).assign(site="b")])
    assert "ece_within_noise" in codes(validate(table, n_bins=1))
    result = validate(table, n_bins=1, by="site")
    assert "subgroups_differ" in codes(result)
    assert "ece_within_noise" not in codes(result)


def test_subgroups_are_validated_on_their_own():
    table = table_of().assign(site=["x", "y"] * 1000)
    model = validate(table, by="site").models["p"]
    assert model.subgroups["x"] == validate(table[table.site == "x"]).models["p"]
    parts = model.subgroups.values()
    weights = [part.n * part.event_rate * (1 - part.event_rate) for part in parts]
    assert model.within_subgroups_auc.value == near(np.average([part.roc_auc for part in parts], weights=weights))
    assert validate(table, by="site", cluster="site").models["p"].subgroups == model.subgroups


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([False, True], ["False", "True"]),
        ([datetime.date(2020, 1, 2), datetime.date(2021, 3, 4)], ["2020-01-02", "2021-03-04"]),
        (list(pd.to_datetime(["2020-01-02", "2021-03-04"])), ["2020-01-02", "2021-03-04"]),
    ],
)
def test_subgroup_labels_read_as_they_were_written(values, labels, tmp_path):
    table = table_of(n=40).assign(site=values * 20)
    table.to_parquet(tmp_path / "t.parquet")
    table.to_csv(tmp_path / "t.csv")
    for source in (table, tmp_path / "t.parquet", tmp_path / "t.csv"):
        assert list(validate(source, by="site").models["p"].subgroups) == labels


@pytest.mark.parametrize(
    ("sizes", "shown"),
    [
        ({"a": 20, "b": 9, "person": 1}, {"a": 20, "b + others": 10}),
        ({"a": 20, "b": 9, None: 2}, {"a": 20, "b + others": 11}),
        ({"a": 20, "b": 9, None: 5}, {"a": 20, "b": 9}),
        ({"others": 20, "person": 3, "person 2": 2}, {"others": 20, "others*": 5}),
        ({"person": 2, None: 9}, {"others": 11}),
        ({"person": 4}, {}),
    ],
)
def test_small_subgroups_are_pooled(sizes, shown):
    site = [label for label, size in sizes.items() for _ in range(size)]
    result = validate(table_of(n=len(site)).assign(site=site), by="site")
    assert {label: part.n for label, part in result.models["p"].subgroups.items()} == shown
    assert "small_subgroups" in codes(result)
    assert "person" not in result.to_json() + str(result)


def small(counts):
    counts = np.round(np.abs(counts))
    return counts[(counts > 0) & (counts < 5)].tolist()


@pytest.mark.parametrize("seed", range(40))
def test_nothing_describes_a_handful_of_rows(seed):
    random = np.random.default_rng(seed)
    n = int(random.choice([3, 7, 12, 60, 400]))
    table = pd.DataFrame({"p": random.beta(1, random.choice([1, 9, 200]), n).round(random.choice([2, 9]))})
    table = table.assign(y=random.random(n) < table.p + 0.1, site=random.geometric(0.5, n))
    table.loc[1:, "p"] = table.p.mask(random.random(n) < 0.1)
    options = {"n_bins": int(random.choice([2, 10, 1000])), "strategy": str(random.choice(["uniform", "quantile"]))}
    whole = validate(table, by="site", **options).models["p"]
    exact = cr.expected_calibration_error(table.y, table.p, nan_policy="omit", **options)
    assert whole.expected_calibration_error == near(exact)
    assert not small([part.n for part in whole.subgroups.values()])
    assert sum(part.n for part in whole.subgroups.values()) == (whole.n if whole.n >= 5 else 0)
    for model in (whole, *whole.subgroups.values()):
        for bins in (model.bins, model.drawing.bins):
            assert not small([row.n for row in bins])
            assert sum(row.n for row in bins) == (model.n >= 5) * model.n
        hits, others = np.nan_to_num([model.curves.recall, model.curves.false_positive_rate])
        assert not small(np.diff(hits * model.n_events + others * (model.n - model.n_events)))
    for points in (whole.net_benefit, whole.drawing.net_benefit):
        acted = [(table.p >= point.threshold).sum() for point in points]
        assert not acted or not small(np.diff([whole.n, *acted, 0]))


def test_the_smooth_curve_does_not_pass_through_a_lone_row():
    table = {"y": np.arange(201) % 2 == 0, "p": np.repeat([0.1, 0.5, 0.9], [100, 1, 100])}
    assert max(validate(table).models["p"].smooth_curve.observed_event_rate) < 0.6


def test_many_bins_cost_no_more_than_the_rows():
    table = table_of(n=3000).assign(site=np.arange(3000) % 300)
    model = validate(table, by="site", n_bins=100_000).models["p"]
    assert sum(len(part.bins) for part in model.subgroups.values()) < 3000


@pytest.mark.parametrize("clusters", [1, 4])
def test_too_few_clusters_are_inconclusive(clusters):
    table = table_of(offset=2).eval("q = p / 2").assign(c=np.arange(2000) % clusters, site=np.arange(2000) // 1000)
    result = validate(table, prediction=["p", "q"], cluster="c", by="site", thresholds=[0.2], n_resamples=20)
    assert codes(result) <= {"too_few_clusters", "few_events"}
    assert "inconclusive" in str(result)
    report = result.to_json().replace(" ", "")
    assert report.count('"low":null') == report.count('"low":') > 0
    assert math.isnan(result.models["p"].calibration_p_value)
    assert math.isnan(result.comparisons[0].p_value)


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ([1, -1, 1, 1], {"weight": "x"}, "row 1"),
        ([1, 1, None, 1], {"weight": "x"}, "row 2.*missing"),
        ([1, 1, 1, math.inf], {"weight": "x"}, "row 3"),
        ([0, 0, 0, 0], {"weight": "x"}, "all 0"),
        (["a", None, "a", "b"], {"cluster": "x"}, "missing in row 1"),
        ([1, 2, 3, 4], {"weight": "p"}, "different columns"),
        ([1, 2, 3, 4], {"thresholds": [10]}, "write 0.1"),
        ([1, 2, 3, 4], {"weights": "x"}, "Did you mean weight"),
    ],
)
def test_bad_input_is_refused(column, options, message):
    with pytest.raises(cr.InputError, match=message):
        validate({"y": [0, 1, 0, 1], "p": [0.1, 0.4, 0.5, 0.9], "x": column}, **options)


def test_a_column_of_ids_is_not_subgroups():
    with pytest.raises(cr.InputError, match="cluster="):
        validate(table_of().assign(patient=range(2000)), by="patient")


def test_the_provenance_holds_every_option():
    result = validate(table_of(), thresholds=np.array([0.2, 0.1]), name="Trial")
    assert result.to_dict()["provenance"]["parameters"]["thresholds"] == [0.1, 0.2]
    assert "Trial" in str(result).splitlines()[0]


def test_one_threshold_is_marked_on_a_whole_decision_curve():
    result = validate(table_of(), thresholds=[0.2])
    curve, mark, *_ = result.figures()["decision_curve"].axes[0].lines
    assert len(curve.get_xdata()) > 50
    assert list(mark.get_xdata()) == [0.2]
    assert [point.threshold for point in result.models["p"].net_benefit] == [0.2]
    assert all(word in str(result) for word in ("Sensitivity", "Net benefit"))


def test_plots_of_a_rare_outcome_fill_their_axes():
    random = np.random.default_rng(0)
    risk = random.beta(1, 500, 20_000)
    figures = validate({"y": random.random(20_000) < risk, "p": risk}).figures()
    reliability, decision = figures["reliability"].axes[0], figures["decision_curve"].axes[0]
    assert max(reliability.get_xlim()[1], reliability.get_ylim()[1], decision.get_xlim()[1]) <= 0.05
    assert len(reliability.lines[0].get_xdata()) == 10
    assert len(decision.lines[0].get_xdata()) > 20


def test_compared_models_are_headlined_and_drawn_on_the_rows_of_their_test():
    table = table_of()
    table["q"] = table.p.where(table.p.between(0.3, 0.6))
    result = validate(table, prediction=["p", "q"])
    shared = result.models["q"].roc_auc
    assert str(result).split("\n\n")[0].count(f"{shared:.2f} (") == 2
    legend = result.figures()["roc"].axes[0].get_legend()
    assert [text.get_text() for text in legend.texts] == [f"{name} (AUC {shared:.3f})" for name in "pq"]

import calibrank as cr
import numpy as np
import oracle
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from calibrank.sources import batches as stream
from samples import large_table, without_provenance

CONTROLS = {"positive": [f"G{number}" for number in range(0, 900, 7)] + ["absent"], "negative": ["g1000", "G1001"]}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(stream, "STREAM_ABOVE_ROWS", 100)
    monkeypatch.setattr(stream, "BATCH_ROWS", 777)


@pytest.fixture(params=["file", "folder", "dataset", "filtered dataset"])
def save(request, tmp_path):
    def save(table):
        if request.param == "file":
            pq.write_table(table, tmp_path / "one.parquet", row_group_size=1900)
            return tmp_path / "one.parquet"
        ds.write_dataset(table, tmp_path, format="parquet", max_rows_per_file=1500, max_rows_per_group=600)
        pq.write_table(table.slice(0, 0), tmp_path / "empty.parquet")
        whole = ds.dataset(tmp_path)
        return {"folder": tmp_path, "dataset": whole, "filtered dataset": whole.filter(ds.field("risk") >= 0)}[
            request.param
        ]

    return save


def test_streamed_answers_are_the_in_memory_ones(save, monkeypatch):
    table = pa.table(large_table(5000))
    source = save(table)
    monkeypatch.setattr(stream, "LOAD_LIMIT_ROWS", 100)
    streamed, whole = (
        cr.validate_ranking(t, duplicates="keep", higher_is_better=False, **CONTROLS) for t in (source, table)
    )
    assert without_provenance(streamed) == without_provenance(whole)
    for function in (cr.expected_calibration_error, cr.brier_score, cr.predictive_metrics):
        assert function("y", "risk", data=source) == oracle.near(function(table["y"], table["risk"]))
    assert cr.roc_auc_interval("label", "score", event="case", nan_policy="omit", data=source) == cr.roc_auc_interval(
        table["y"], table["score"], nan_policy="omit"
    )
    assert cr.biological_coherence_summary(source).to_pylist()[0] == oracle.near(
        cr.biological_coherence_summary(table).to_pylist()[0]
    )


@pytest.mark.parametrize("prevalence", [0.001, 0.04, 0.5])
def test_batches_grow_with_the_events_until_the_table_is_loaded(save, prevalence):
    random, n = np.random.default_rng(0), 60_000
    risk = random.random(n).round(4)
    y = random.random(n) < 2 * prevalence * risk
    assert cr.roc_auc_interval("y", "risk", data=save(pa.table({"y": y, "risk": risk}))) == cr.roc_auc_interval(y, risk)


def test_the_search_for_repeats_is_done_or_asked_about(save, monkeypatch):
    table = pa.table(large_table(5000, n_genes=2000))
    source = save(table)
    assert without_provenance(cr.validate_ranking(source, **CONTROLS)) == without_provenance(
        cr.validate_ranking(table, **CONTROLS)
    )
    monkeypatch.setattr(stream, "LOAD_LIMIT_ROWS", 100)
    with pytest.raises(ValueError, match="needs its columns in memory"):
        cr.validate_model(source, outcome="y", prediction="risk")


def test_the_tie_correction_of_a_long_stream(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "BATCH_ROWS", 100_000)
    table = pa.table(
        {"gene": np.arange(1_200_000), "score": np.sort(np.random.default_rng(0).normal(size=1_200_000).round(2))}
    )
    pq.write_table(table, tmp_path / "sorted.parquet", row_group_size=250_000)
    streamed, whole = (
        cr.validate_ranking(t, positive=[600_000, 900_000], duplicates="keep")
        for t in (tmp_path / "sorted.parquet", table)
    )
    assert without_provenance(streamed) == without_provenance(whole)


def test_bad_values_in_a_late_batch_are_refused(save):
    table = large_table(5000)
    table["risk"][4000], table["label"][4500] = 1.5, "unknown"
    source = save(pa.table(table))
    with pytest.raises(ValueError, match=r"between 0 and 1.* is 1\.5"):
        cr.brier_score("y", "risk", data=source)
    with pytest.raises(ValueError, match="two labels"):
        cr.roc_auc("label", "risk", data=source, event="case")


def test_a_folder_with_something_else_in_it_is_refused(tmp_path):
    pq.write_table(pa.table(large_table(10)), tmp_path / "a.parquet")
    (tmp_path / "b.csv").write_text("gene,score\n")
    with pytest.raises(ValueError, match=r"b\.csv in .* is not Parquet"):
        cr.open_file(tmp_path)


def test_files_of_one_folder_may_differ_in_width_of_type(tmp_path):
    pq.write_table(pa.table({"gene": ["A", "B"], "score": pa.array([1, 2], pa.float32())}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"gene": ["C"], "score": [2 + 1e-12]}), tmp_path / "b.parquet")
    assert cr.validate_ranking(tmp_path, positive=["C"]).positive.median_percentile == 1

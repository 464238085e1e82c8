"""Dask, on a real cluster of two worker processes on the loopback interface."""

import json
import operator
import os
import signal
import time
from pathlib import Path

import calibrank as cr
import dask.dataframe as dd
import oracle
import pandas as pd
import pytest
from calibrank.cli import main
from calibrank.sources.open import open_source
from click.testing import CliRunner
from distributed import Client, LocalCluster
from samples import large_table, without_provenance

# Dask's own deprecations and its sockets are not ours to mend.
pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)

CONTROLS = {"positive": [f"G{number}" for number in range(0, 900, 7)], "negative": ["g1000", "G1001", "absent"]}
FRAME = pd.DataFrame(large_table(6000, n_genes=2500))


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(processes=True, scheduler_kwargs={"dashboard": False}, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def spread(client):
    """Twelve partitions, of which three are empty. Most genes have rows in several."""
    parts = [FRAME.iloc[start:stop] for start, stop in [(0, 0), (0, 2000), (2000, 2000), (2000, 2001), (6000, 6000)]]
    return dd.concat(
        [*(dd.from_pandas(part, npartitions=1) for part in parts), dd.from_pandas(FRAME.iloc[2001:], npartitions=7)]
    )


@pytest.mark.parametrize("rule", ["best", "mean", "keep"])
def test_rankings(spread, rule):
    there, here = (cr.validate_ranking(table, duplicates=rule, **CONTROLS) for table in (spread, FRAME))
    assert without_provenance(there) == without_provenance(here)
    assert there.n_duplicate_rows > 3000 or rule == "keep"


def test_errors_on_a_worker_arrive_as_they_are(spread):
    with pytest.raises(cr.InputError, match="has a score in rows"):
        cr.validate_ranking(spread, duplicates="error", **CONTROLS)


def test_predictions_and_directions(spread):
    assert cr.roc_auc(spread.y, spread.score, nan_policy="omit") == cr.roc_auc(FRAME.y, FRAME.score, nan_policy="omit")
    assert cr.predictive_metrics("label", "risk", event="case", data=spread) == oracle.near(
        cr.predictive_metrics(FRAME.y, FRAME.risk)
    )
    assert cr.expected_calibration_error(spread.y, spread.risk) == oracle.near(
        cr.expected_calibration_error(FRAME.y, FRAME.risk)
    )
    assert cr.biological_coherence_score(spread) == cr.biological_coherence_score(FRAME)


@pytest.mark.parametrize("shape", [{"scores": ["score", "risk"]}, {"score": "score", "by": "observed_direction"}])
def test_many(spread, shape):
    there, here = (cr.validate_many(table, CONTROLS, **shape) for table in (spread, FRAME))
    pd.testing.assert_frame_equal(there.compute(), here, check_dtype=False)


SAVERS = {
    "file": lambda path: FRAME.to_parquet(path, row_group_size=1000),
    "partitioned": lambda path: FRAME.to_parquet(path, partition_cols=["label"]),
    "text": lambda path: FRAME.to_csv(path),
}


@pytest.mark.parametrize("form", SAVERS)
def test_the_command_takes_a_scheduler(client, tmp_path, monkeypatch, form):
    monkeypatch.setattr("calibrank.sources.batches.BATCH_ROWS", 2000)
    SAVERS[form](tmp_path / "scores.parquet")
    (tmp_path / "known.txt").write_text("\n".join(CONTROLS["positive"]))
    for command, *options in [
        ["rank", "--positive"],
        ["many", "--sets"],
        ["many", "--by", "label", "--score", "risk", "--sets"],
    ]:
        arguments = [command, str(tmp_path / "scores.parquet"), *options, str(tmp_path / "known.txt"), "--json", "-"]
        there, here = (
            CliRunner().invoke(main, arguments + more) for more in (["--scheduler", client.scheduler.address], [])
        )
        assert json.loads(there.stdout) == json.loads(here.stdout)


def test_small_partitions_are_joined(client):
    table = open_source(dd.from_pandas(FRAME, npartitions=64))
    sizes, larger = (
        batches.reduce({"score": "number"}, lambda batch: [len(batch["score"])], operator.add)
        for batches in (table, table.in_batches_of(3100))
    )
    assert (len(sizes), sum(sizes), len(larger), sum(larger)) == (16, 6000, 2, 6000)


@pytest.mark.parametrize("rule", ["best", "keep"])
def test_a_worker_killed_midway_changes_nothing(client, spread, rule, tmp_path):
    marker = str(tmp_path / "killed")

    def die_once(part):
        if len(part) and part.index[-1] == 5999 and not Path(marker).exists():
            Path(marker).touch()
            time.sleep(0.3)
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    client.wait_for_workers(2)
    result = cr.validate_ranking(spread.map_partitions(die_once, meta=spread._meta), duplicates=rule, **CONTROLS)
    assert Path(marker).exists()
    assert without_provenance(result) == without_provenance(cr.validate_ranking(FRAME, duplicates=rule, **CONTROLS))

"""`calibrank score`, and the reports on set scores."""

import json
from pathlib import Path

import calibrank as cr
import h5py
import numpy as np
import pandas as pd
import pytest
from calibrank.analyses.sets import result as results
from calibrank.cli import main
from click.testing import CliRunner
from matrix_samples import counts, names, write_h5ad
from scipy import sparse

SETS = {"B genes": names(10), "=<i>half</i> $x$": ["G20", "X", "Y"], "nothing": ["Z"]}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(results, "_SCORES_PER_BATCH", 50)
    dense = counts(60, 400)
    dense[::3, :10] += 20
    write_h5ad("cells.h5ad", sparse.csr_matrix(dense), names(400), obs={"type": ["B", "T", None] * 20})
    cr.GeneSet(SETS).write_gmt("sets.gmt")


def score(*arguments, status=0):
    done = CliRunner().invoke(main, ["score", "cells.h5ad", "--sets", "sets.gmt", *arguments])
    assert done.exit_code == status, done.output
    return done.output


@pytest.mark.parametrize("suffix", ["parquet", "tsv", "h5ad"])
def test_the_scores_are_written(suffix):
    want = cr.score_sets("cells.h5ad", SETS, method="ucell", max_rank=50)
    assert f"Wrote scores.{suffix}" in score("--method", "ucell", "--max-rank", "50", "-o", f"scores.{suffix}")
    if suffix == "h5ad":
        with h5py.File("scores.h5ad") as file:
            values, samples = file["X"][...], list(file["obs/_index"].asstr())
            assert list(file["var/_index"].asstr()) == list(SETS)
    else:
        table = pd.read_parquet("scores.parquet") if suffix == "parquet" else pd.read_csv("scores.tsv", sep="\t")
        values, samples = table.iloc[:, 1:].to_numpy(np.float32), list(table["sample"])
        assert table.columns[2].startswith("=" if suffix == "parquet" else "'=")
    np.testing.assert_array_equal(values, want.values)
    assert samples == want.samples


def test_the_reports_show_coverage_and_groups():
    printed = score(
        "--by", "TYPE", "--html", "a.html", "--json", "a.json", "--markdown", "a.md", "--multiqc", "a_mqc.json"
    )
    assert "3 gene sets scored by AUCell in 60 samples" in printed
    report, page = json.loads(Path("a.json").read_text()), Path("a.html").read_text()
    assert [(each["n_listed"], each["n_found"]) for each in report["coverage"]] == [(10, 10), (3, 1), (1, 0)]
    assert [finding["code"] for finding in report["findings"]] == ["empty_sets", "missing_controls"]
    assert [report["groups"][0][key] for key in ("group", "gene_set", "n", "auc")] == ["B", "B genes", 20, 1]
    assert report["provenance"]["parameters"]["by"] == "type"
    assert page.count("<svg") == 2
    assert "<i>half" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "cells.h5ad"], "is an input of this run"),
        (["-o", "scores.zarr"], ".csv or .h5ad"),
        (["--by", "typ"], "Did you mean 'type'"),
        (["--gene", "symbol"], "There is no column 'symbol'"),
    ],
)
def test_mistakes_are_named(arguments, message):
    assert message in score(*arguments, status=2)

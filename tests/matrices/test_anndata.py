"""AnnData objects, and files that anndata itself writes and reads."""

import calibrank as cr
import numpy as np
import pandas as pd
import pytest
from calibrank.cli import main
from click.testing import CliRunner
from matrix_samples import counts, naive_scores, names, random_sets
from scipy import sparse

anndata = pytest.importorskip("anndata")
pytestmark = pytest.mark.filterwarnings("ignore:::anndata")

DENSE, GENES = counts(90, 200), names(200)
MEMBERS, SETS = random_sets(200, [4, 60])
WANT = naive_scores(DENSE, MEMBERS)


def cells(form=sparse.csr_matrix):
    obs = pd.DataFrame({"type": pd.Categorical(["B", "T", None] * 30), "cluster": [1, 2] * 45}, names(90, "cell"))
    return anndata.AnnData(form(DENSE), obs, pd.DataFrame(index=GENES), obsm={"X_umap": DENSE[:, :2].copy()})


def check(given, want=WANT, **options):
    result = cr.score_sets(given, SETS, **options)
    np.testing.assert_allclose(result.values, want, rtol=2e-7)
    return result


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_in_memory_backed_and_on_disk(tmp_path, form):
    data = cells(form)
    data.write_h5ad(path := tmp_path / "cells.h5ad", compression="gzip")
    backed = anndata.read_h5ad(path, backed="r")
    for given in (data, backed, path):
        result = check(given)
        assert result.samples == list(data.obs_names)
        for column in ("type", "cluster"):
            assert pd.DataFrame(result.group_figures(column).auc).equals(
                pd.DataFrame(result.group_figures(data.obs[column]).auc)
            )
    for given in (data, backed):
        check(given[10:40], WANT[10:40])
    check(backed.X, genes=GENES)
    backed.file.close()


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_on_dask(form):
    da, distributed = pytest.importorskip("dask.array"), pytest.importorskip("distributed")
    data = cells()
    data.X = da.from_array(DENSE, chunks=(40, 120)).map_blocks(form)
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None, protocol="inproc://"):
        check(data)


def test_layers_raw_and_names_in_var():
    data = cells()
    data.raw = data.copy()
    data.layers["counts"], data.X = data.X, -data.X
    data.var["symbol"], data.var_names = pd.Categorical(GENES), names(200, "ENSG")
    check(data, layer="counts", genes="symbol")
    check(data[:, :50], layer="raw")
    check(data.raw)
    with pytest.raises(cr.InputError, match="The column 'symbol' of var has them"):
        check(data)


def test_the_manuals_idiom():
    data = cells()
    scores = cr.score_sets(data, SETS)
    data.obsm["aucell"] = scores.to_pandas()
    as_genes = anndata.AnnData(data.obsm["aucell"], obs=data.obs, obsm={"X_umap": data.obsm["X_umap"]})
    assert list(as_genes.var_names) == list(SETS)
    means = data.obsm["aucell"].groupby(data.obs["type"], observed=True).mean()
    np.testing.assert_allclose(scores.by("type")["mean"], means.to_numpy().ravel(), rtol=1e-6)


@pytest.mark.parametrize("name", ["cells.h5ad", "cells.csv"])
def test_anndata_reads_what_the_command_writes(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    data = cells()
    data.write_h5ad("cells.h5ad")
    data.to_df().to_csv("cells.csv")
    cr.GeneSet(SETS).write_gmt("sets.gmt")
    done = CliRunner().invoke(main, ["score", name, "--sets", "sets.gmt", "-o", "scores.h5ad"])
    assert done.exit_code == 0, done.output
    scores = anndata.read_h5ad("scores.h5ad")
    np.testing.assert_allclose(scores.X, WANT, rtol=2e-7)
    assert (list(scores.obs_names), scores.var["n_found"].to_dict()) == (
        list(data.obs_names),
        {"set 0": 4, "set 1": 60},
    )
    if name.endswith(".h5ad"):
        pd.testing.assert_frame_equal(scores.obs, data.obs)
        np.testing.assert_array_equal(scores.obsm["X_umap"], data.obsm["X_umap"])

"""The formulas of `score_sets`, against their naive definitions."""

import pickle

import calibrank as cr
import numpy as np
import pandas as pd
import pytest
from matrix_samples import counts, naive_scores, names, random_sets
from scipy import sparse
from sklearn.metrics import roc_auc_score

METHODS = ["aucell", "ucell", "auc"]
each_method = pytest.mark.parametrize("method", METHODS)


def assert_close(got, want):
    np.testing.assert_allclose(got, want, rtol=3e-7, atol=1e-12)


def drawn(kind, shape, random):
    values = random.normal(size=shape)
    if kind == "counts":
        values = counts(*shape, seed=random.integers(1000))
    elif kind == "few detected":
        values = (random.random(shape) < 0.02) * random.integers(1, 4, shape)
    elif kind == "signed":
        values = np.round(2 * values) * (random.random(shape) < 0.5)
    elif kind == "negative":
        values = -np.abs(values) * (random.random(shape) < 0.99)
    elif kind == "sparse":
        values = np.exp(values) * (random.random(shape) < 0.3)
    elif kind == "gaps":
        values = np.where(random.random(shape) < 0.1, np.nan, np.round(values, 2))
        values[0], values[1, :2] = np.nan, [np.inf, -np.inf]
    elif kind == "periodic":
        # An evenly spaced sample of it sees only high values.
        values[:, ::32] += 10
    return values.astype(float)


@each_method
@pytest.mark.parametrize(
    "kind", ["normal", "counts", "few detected", "signed", "negative", "sparse", "gaps", "periodic"]
)
@pytest.mark.parametrize("n_genes", [7, 530, 4096])
def test_scores_follow_their_definitions(method, kind, n_genes):
    dense = drawn(kind, (19 if n_genes < 1000 else 4, n_genes), np.random.default_rng(n_genes))
    members, sets = random_sets(n_genes, [1, 6, 300])
    for max_rank in [None] if method == "auc" else [None, 200]:
        options = {"genes": names(n_genes), "method": method, "max_rank": max_rank}
        got = cr.score_sets(dense, sets, **options).values
        assert got.dtype == np.float32
        assert_close(got, naive_scores(dense, members, method, max_rank))
        np.testing.assert_array_equal(cr.score_sets(sparse.csr_array(dense), sets, **options).values, got)
        np.testing.assert_array_equal(cr.score_sets(-dense, sets, higher_is_better=False, **options).values, got)


@each_method
def test_no_score_depends_on_the_order_of_rows_or_columns(method):
    dense, (_, sets), random = counts(300, 900), random_sets(900, [5, 80]), np.random.default_rng(0)
    rows, columns = random.permutation(300), random.permutation(900)
    shuffled = cr.score_sets(dense[rows][:, columns], sets, genes=np.array(names(900))[columns], method=method)
    np.testing.assert_array_equal(
        shuffled.values, cr.score_sets(dense, sets, genes=names(900), method=method).values[rows]
    )


def test_auc_is_that_of_validate_many():
    dense, (_, sets) = drawn("gaps", (6, 400), np.random.default_rng(0))[1:], random_sets(400, [3, 50])
    table = pd.DataFrame(dense.T, names(400), names(5, "screen"))
    assert_close(cr.score_sets(table, sets, method="auc").values.ravel(), cr.validate_many(table, sets).auc)


@each_method
def test_absent_genes_count_only_in_ucell(method):
    dense, (members, sets) = counts(5, 300), random_sets(300, [20])
    result = cr.score_sets(dense, {"some": [*sets["set 0"], "X", "Y"], "none": ["X"]}, genes=names(300), method=method)
    assert_close(result.values[:, :1], naive_scores(dense, members, method, n_absent=2))
    assert np.isnan(result.values[:, 1]).all()
    assert [(each.n_listed, each.n_found, each.n_unscored) for each in result.coverage] == [(22, 20, 0), (1, 0, 5)]
    assert [finding.code for finding in result.findings] == ["empty_sets"]


def test_ucell_subtracts_the_genes_marked_as_low():
    dense = counts(40, 300, mean=2)
    sets = {"both": ["G1+", "G2", "G3", "G4-", "G5-"], "high": ["G1", "G2", "G3"], "low": ["G4-"]}
    result = cr.score_sets(dense, sets, genes=names(300), method="ucell", max_rank=100)
    high, low = naive_scores(dense, [[1, 2, 3], [4, 5]], "ucell", 100).T
    assert (high < low).any()
    assert (high > low).any()
    np.testing.assert_allclose(result.values.T, [np.maximum(high - low, 0), high, 0 * low], atol=1e-7)
    assert [finding.code for finding in result.findings] == ["only_low_genes"]
    with pytest.raises(cr.InputError, match='Only the method "ucell" reads'):
        cr.score_sets(dense, ["G1+", "G4-"], genes=names(300))


def test_a_set_larger_than_ucells_cap_is_reported():
    result = cr.score_sets(counts(2, 50), {"big": names(30)}, genes=names(50), method="ucell", max_rank=10)
    assert np.isnan(result.values).all()
    assert [finding.code for finding in result.findings] == ["sets_too_large", "empty_samples"]


def test_shallow_samples_are_reported_and_their_undetected_sets_are_not_highlighted():
    dense = counts(40, 400, mean=3)
    dense[:20, 10:], dense[:, 0], dense[:20:2, 1], dense[20:, 1] = 0, 0, 1000, 0
    dense[1:20:2, 1], dense[20:23, 1] = 1, 1000
    sets = {"undetected": ["G0"], "marker": ["G1"]}
    result = cr.score_sets(dense, sets, genes=names(400))
    assert [finding.code for finding in result.findings] == ["shallow_samples"]
    assert "In 20 of 40 samples" in result.findings[0].message
    figures = result.group_figures(["shallow"] * 20 + ["usual"] * 20)
    assert figures.auc[0, 0] > figures.auc[0, 1]
    assert list(figures.by_prominence()[0]) == [1, 0]
    assert not cr.score_sets(dense, sets, genes=names(400), method="ucell").findings


@pytest.mark.parametrize(
    ("method", "max_rank"), [("auc", None), ("aucell", 16_383), ("aucell", 16_384), ("ucell", 2**29)]
)
def test_ranks_beyond_16_bits_and_sums_beyond_32(method, max_rank):
    dense, (members, sets) = drawn("normal", (2, 50_000), np.random.default_rng(0)), random_sets(50_000, [3, 49_000])
    dense[0, members[0][0]] = 100
    got = cr.score_sets(dense, sets, genes=names(50_000), method=method, max_rank=max_rank).values
    assert_close(got, naive_scores(dense, members, method, max_rank))


def test_a_set_files_first_line_is_a_gene_if_the_matrix_has_it(tmp_path):
    (path := tmp_path / "set.txt").write_text("Symbol\nG1\nG2\n")
    for genes, n_listed in [(names(5), 2), (["Symbol", *names(4)], 3)]:
        assert cr.score_sets(counts(2, 5), path, genes=genes).coverage[0].n_listed == n_listed


def test_a_sample_without_values_is_named():
    frame = pd.DataFrame([[1, 2, 3], [np.nan] * 3, [np.nan, np.nan, 1]], ["a", "units", "c"], names(3))
    (finding,) = cr.score_sets(frame, {"x": ["G0", "G1"], "y": ["G2"]}, method="ucell").findings
    assert finding.message == "Every score is NaN in 1 sample: 'units'."


def test_two_spellings_of_a_gene_count_once():
    result = cr.score_sets(
        counts(9, 50), {"twice": ["G1", "g1", "G2"], "once": ["G1", "G2"]}, genes=names(50), method="ucell"
    )
    np.testing.assert_array_equal(*result.values.T)


@each_method
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize(("duplicates", "higher_is_better"), [("best", True), ("best", False), ("mean", True)])
def test_repeated_names_are_collapsed(method, form, duplicates, higher_is_better):
    random = np.random.default_rng(0)
    dense = drawn("signed", (20, 260), random)
    dense[random.random(dense.shape) < 0.05] = np.nan
    genes = random.permutation([*names(200), *random.choice(names(40), 60)])
    by_gene = pd.DataFrame(dense.T).groupby(genes)
    collapsed = by_gene.agg("mean" if duplicates == "mean" else "max" if higher_is_better else "min").T
    options, (_, sets) = {"method": method, "higher_is_better": higher_is_better}, random_sets(200, [10, 90])
    result = cr.score_sets(form(dense), sets, genes=genes, duplicates=duplicates, **options)
    np.testing.assert_array_equal(result.values, cr.score_sets(collapsed, sets, **options).values)
    assert result.n_genes == 200


def test_repeated_names_can_be_refused_or_kept():
    dense, genes = counts(3, 5, mean=3), ["G0", "G1", "G2", "G3", "G3"]
    for duplicates, members in [("error", ["G0"]), ("keep", ["G3"])]:
        with pytest.raises(cr.InputError, match="'G3' is listed twice, in places 3 and 4"):
            cr.score_sets(dense, members, genes=genes, duplicates=duplicates)
    kept = cr.score_sets(dense, ["G0"], genes=genes, duplicates="keep", method="auc")
    assert_close(kept.values, naive_scores(dense, [[0]], "auc"))


def test_groups_have_their_mean_and_their_auc_against_the_others():
    dense, (_, sets) = drawn("gaps", (90, 60), np.random.default_rng(0)), random_sets(60, [1, 8])
    labels = np.array(["10", "2", "T cell", None, "2"] * 18)
    result = cr.score_sets(pd.DataFrame(dense, names(90, "cell"), names(60)), sets)
    table = result.by(labels)
    assert list(table.group.unique()) == ["2", "10", "T cell"]
    for group, gene_set, n, mean, auc in table.itertuples(index=False):
        scores = result.values[:, result.sets.index(gene_set)].astype(float)
        inside, scores = (labels == group)[~np.isnan(scores)], scores[~np.isnan(scores)]
        assert (n, mean, auc) == pytest.approx((inside.sum(), scores[inside].mean(), roc_auc_score(inside, scores)))
    pd.testing.assert_frame_equal(result.by(pd.Series(labels, result.samples).sample(frac=1, random_state=0)), table)
    with pytest.raises(cr.InputError, match="89 labels for 90 samples"):
        result.by(labels[1:])


def test_the_result_names_its_rows_and_columns_and_pickles():
    frame = pd.DataFrame(counts(3, 30), [7, 5, 9], names(30))
    result = pickle.loads(pickle.dumps(cr.score_sets(frame, {"sample": ["G1"], "b": ["G2"]})))
    pd.testing.assert_frame_equal(result.to_pandas(), pd.DataFrame(result.values, frame.index, ["sample", "b"]))
    assert result.table.column_names == ["sample_", "sample", "b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gsva"}, "method must be one of"),
        ({"max_rank": 0.05}, "max_rank must be a whole number"),
        ({"max_rank": 1}, "max_rank must be a whole number"),
        ({"method": "auc", "max_rank": 5}, "uses every rank"),
        ({"layer": "counts"}, "Only AnnData"),
        ({"by": "type"}, "Pass their labels"),
        ({"genes": None}, "Pass genes="),
        ({"genes": names(4)}, "5 columns, but there are 4 gene names"),
        ({"genes": names(3)}, "Transpose it"),
        ({"genes": names(5, "ENSG")}, "No gene of any set is in the matrix.*G1.*ENSG0"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(cr.InputError, match=message):
        cr.score_sets(counts(3, 5), ["G1"], **{"genes": names(5)} | options)


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize("labels", [[7, 900], ["G1", "G2"]])
@pytest.mark.parametrize("by", ["leiden", "gene"])
def test_the_column_of_groups_is_neither_a_gene_nor_the_genes(by, labels, as_file, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).random((20, 30)), columns=[f"G{at}" for at in range(30)])
    sets, table = {"some": ["G1", "G2", "G5"]}, frame.assign(**{by: labels * 10})
    table.insert(0, "cell", [f"c{at}" for at in range(20)])
    table.to_csv(tmp_path / "cells.csv", index=False)
    expected = cr.score_sets(frame, sets, method="auc")
    result = cr.score_sets(tmp_path / "cells.csv" if as_file else table, sets, method="auc", by=by)
    assert result.n_genes == 30
    np.testing.assert_array_equal(result.values, expected.values)
    np.testing.assert_array_equal(result.by(by)["auc"], expected.by(labels * 10)["auc"])

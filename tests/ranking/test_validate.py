import itertools
import pickle

import calibrank as cr
import numpy as np
import oracle
import pandas as pd
import pyarrow as pa
import pytest
from samples import SHAPES, codes, genome, ranking, without_provenance
from scipy import stats


def figures(result, k="10%"):
    summary = result.positive
    named = {name: getattr(summary, name) for name in ("n_found", "median_percentile", "auc")}
    return {"n_ranked": result.n_ranked, **named, "recall": summary.recall[k].value}


def expected(ids, scores, controls):
    return oracle.near(
        {key: value for key, value in oracle.gene_set(ids, scores, controls).items() if key != "p_value"}
    )


def messy(shape, n, rows_per_gene):
    random = np.random.default_rng(n + rows_per_gene)
    numbers = random.integers(n // rows_per_gene, size=n) if rows_per_gene > 1 else random.permutation(n)
    ids = [
        None if number % 97 == 3 else f" G{number}" if row % 5 == 0 else f"G{number}"
        for row, number in enumerate(numbers)
    ]
    scores = np.where(random.random(n) < 0.05, np.nan, SHAPES[shape](random, n))
    return ids, scores, [f"G{number}" for number in range(0, min(n // rows_per_gene, 900), 3)] + ["ABSENT"]


@pytest.mark.parametrize("shape", sorted(set(SHAPES) - {"constant"}))
@pytest.mark.parametrize(("n", "rows_per_gene"), [(60, 1), (3000, 1), (3000, 4)])
def test_agrees_with_the_oracle_in_any_order_and_direction(shape, n, rows_per_gene):
    ids, scores, controls = messy(shape, n, rows_per_gene)
    result = cr.validate_ranking({"gene": ids, "score": scores}, positive=controls)
    assert figures(result) == expected(ids, scores, controls)
    backwards = cr.validate_ranking({"gene": ids[::-1], "score": scores[::-1]}, positive=controls)
    assert without_provenance(backwards) == without_provenance(result)
    assert figures(
        cr.validate_ranking({"gene": ids, "score": -scores}, positive=controls, higher_is_better=False)
    ) == figures(result)


@pytest.mark.parametrize("rows_per_gene", [1, 2, 50])
def test_large_tables_with_repeats(rows_per_gene):
    ids, scores, controls = messy("four decimals", 150_000, rows_per_gene)
    result = cr.validate_ranking({"gene": pa.array(ids), "score": scores}, positive=controls[:20])
    assert figures(result) == expected(ids, scores, controls[:20])


@pytest.mark.parametrize("duplicates", ["best", "mean"])
@pytest.mark.parametrize("n_repeats", [3, 2000, 400_000])
def test_very_many_genes_with_some_repeats(n_repeats, duplicates):
    random, n = np.random.default_rng(n_repeats), 600_000
    repeated = random.integers(n, size=n_repeats)
    ids = random.permutation(np.concatenate([np.arange(n), repeated]))
    scores = np.where(random.random(len(ids)) < 0.01, np.nan, random.integers(10**6, size=len(ids)))
    by_gene = pd.Series(scores).groupby(ids).agg("max" if duplicates == "best" else "mean").dropna()
    controls = by_gene.index.intersection([*repeated[:10], *range(0, n, 30_000)])
    result = cr.validate_ranking(
        {"gene": ids, "score": -scores}, positive=controls, duplicates=duplicates, higher_is_better=False
    )
    assert (result.n_ranked, result.n_unscored) == (len(by_gene), np.isnan(scores).sum())
    percentiles = (by_gene.rank()[controls] - 1) / (len(by_gene) - 1)
    np.testing.assert_allclose(np.sort(result.positive.genes.percentiles()), np.sort(percentiles))
    assert result.top_genes[0].score == -by_gene.max()


@pytest.mark.parametrize("decimals", [2, 3, 9])
@pytest.mark.parametrize("n_repeats", [0, 60, 1500])
def test_the_p_value_with_repeats_is_that_of_sets_with_as_many_rows(n_repeats, decimals):
    random, n = np.random.default_rng(decimals), 6000
    ids = np.concatenate([np.arange(n), np.arange(n_repeats or n)])
    scores = random.normal(0.7 * np.isin(ids, [0, 1, 2, *range(n - 9, n)])).round(decimals)
    result = cr.validate_ranking({"gene": ids, "score": scores}, positive=[0, 1, 2, *range(n - 9, n)])
    ranks = pd.Series(scores).groupby(ids).max().rank().to_numpy()
    pools = [(ranks[:n_repeats], 3), (ranks[n_repeats:], 9)] if n_repeats else [(ranks, 12)]
    draws = [random.integers(len(pool), size=(300_000, size)) for pool, size in pools]
    are_sets = np.all([np.diff(np.sort(drawn)).all(axis=1) for drawn in draws], axis=0)
    sums = sum(pool[drawn[are_sets]].sum(axis=1) for (pool, _), drawn in zip(pools, draws, strict=True))
    found = ranks[:3].sum() + ranks[-9:].sum()
    simulated = 2 * min(np.mean(sums >= found), np.mean(sums <= found))
    assert result.positive.p_value == pytest.approx(simulated, abs=4 * np.sqrt(2 * simulated / len(sums)))


@pytest.mark.parametrize("n", [3000, 1_200_000])
def test_the_p_value_of_two_scores_is_fishers(n):
    for hits in (0, 1, 3, 10):
        controls = [*range(hits), *range(n - 10 + hits, n)]
        result = cr.validate_ranking({"gene": np.arange(n), "score": np.arange(n) < n // 50}, positive=controls)
        exact = min(2 * stats.hypergeom.sf(hits - 1, n, n // 50, 10), 1)
        assert result.positive.p_value == pytest.approx(exact, rel=1e-3)


@pytest.mark.parametrize("first", [0, 3, 40, 120])
def test_the_p_value_without_ties_is_mann_and_whitneys_exact_one(first):
    controls, scores = first + np.array([0, 1, 2, 5, 9, 20, 21]), np.arange(300)
    exact = stats.mannwhitneyu(controls, np.delete(scores, controls), method="exact").pvalue
    result = cr.validate_ranking({"gene": scores, "score": scores}, positive=controls)
    assert result.positive.p_value == pytest.approx(exact, rel=0.1)


def test_rules_for_repeats():
    table = {"gene": ["A", "B", "A", "C", "A", "C"], "score": [0.1, 0.1, 0.1, 1e308, 0.1, 1e308]}
    mean = cr.validate_ranking(table, positive=["A", "B", "C"], duplicates="mean")
    assert [(gene.score, gene.percentile) for gene in mean.positive.genes] == [(1e308, 1), (0.1, 0.25), (0.1, 0.25)]
    assert (mean.n_duplicate_rows, "duplicate_genes" in codes(mean)) == (3, True)
    with pytest.raises(ValueError, match="'A' has a score in rows 0 and 2"):
        cr.validate_ranking(table, positive=["A"], duplicates="error")
    with pytest.raises(ValueError, match="no mean"):
        cr.validate_ranking({"gene": ["A", "A"], "score": [np.inf, -np.inf]}, positive=["A"], duplicates="mean")
    for scores in ([1, 2, 3], [3, 2, 1]):
        kept = cr.validate_ranking({"gene": ["A", "B", "A"], "score": scores}, positive=["A"], duplicates="keep")
        assert (kept.n_ranked, kept.positive.median_percentile, "duplicate_genes" in codes(kept)) == (3, 1, True)
        assert "took the best of several rows" in kept.checks[-1].reason


def test_repeats_keep_the_order_of_large_integers():
    table = {"gene": ["A", "A", "B"], "score": [2**60, 2**60 + 2, 2**60 + 1]}
    assert cr.validate_ranking(table, positive=["A"]).positive.median_percentile == 1


def test_recall_bounds_are_those_of_all_tie_orders():
    scores, controls = {"A": 3, "B": 2, "C": 2, "D": 2, "E": 2, "F": 1}, ["B", "C", "D", "F"]
    for k in range(8):
        orders = itertools.permutations(scores)
        hits = [len({*sorted(order, key=lambda gene: -scores[gene])[:k]} & {*controls}) / 4 for order in orders]
        recall = cr.validate_ranking(ranking(**scores), positive=controls, k=k).positive.recall[str(k)]
        assert [recall.worst, recall.value, recall.best] == oracle.near([min(hits), np.mean(hits), max(hits)])


def test_percentiles_take_each_rule_for_ties_and_no_other():
    genes = cr.validate_ranking(ranking(A=2, B=2, C=1), positive=["A"]).positive.genes
    assert [genes.percentiles(ties)[0] for ties in ("min", "average", "max")] == [0.5, 0.75, 1]
    with pytest.raises(cr.InputError, match="ties"):
        genes.percentiles("mean")


def test_scores_may_rank_by_size():
    table, controls = genome()
    signed = table | {"score": abs(table["score"]) * (-1) ** np.arange(2000)}
    by_size = cr.validate_ranking(signed, positive=controls, transform="absolute")
    assert figures(by_size) == figures(cr.validate_ranking(table | {"score": abs(table["score"])}, positive=controls))
    assert "the size of score" in repr(by_size)


def test_a_result_can_be_pickled_and_compared():
    table, controls = genome()
    result = cr.validate_ranking(table, positive=controls)
    assert pickle.loads(pickle.dumps(result)) == result


@pytest.mark.parametrize(
    "options",
    [
        {"positive": None},
        {"min_positive_median": 75},
        {"confidence": 1},
        {"duplicates": "first"},
        {"score": "gene"},
        {"score": ["score"]},
        {"match_on": "score", "n_draws": 10**9},
        {"seed": -1},
        {"layers": {"score": 1}},
        {"layers": {"score": 1, "SCORE": 1}},
        {"transform": "abs"},
        {"higher_is_better": {"scor": False}},
        {"cluster": "score"},
        {"id": "gene", "gene": "gene"},
        {"min_positve_median": 0.5},
        {"name": ""},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(cr.CalibrankError):
        cr.validate_ranking(ranking(A=2, B=1), **{"positive": ["A"]} | options)

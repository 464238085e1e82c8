import itertools
import pickle

import calibrank as cr
import numpy as np
import oracle
import pyarrow as pa
import pytest
from samples import SHAPES, codes, genome, ranking, without_provenance
from scipy import stats


def figures(result, k="10%"):
    summary = result.positive
    named = {name: getattr(summary, name) for name in ("n_found", "median_percentile", "auc", "p_value")}
    return {"n_ranked": result.n_ranked, **named, "recall": summary.recall[k].value}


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
    assert figures(result) == oracle.near(oracle.gene_set(ids, scores, controls))
    backwards = cr.validate_ranking({"gene": ids[::-1], "score": scores[::-1]}, positive=controls)
    assert without_provenance(backwards) == without_provenance(result)
    assert figures(
        cr.validate_ranking({"gene": ids, "score": -scores}, positive=controls, higher_is_better=False)
    ) == figures(result)


@pytest.mark.parametrize("rows_per_gene", [1, 2, 50])
def test_large_tables_with_repeats(rows_per_gene):
    ids, scores, controls = messy("four decimals", 150_000, rows_per_gene)
    result = cr.validate_ranking({"gene": pa.array(ids), "score": scores}, positive=controls[:20])
    assert figures(result) == oracle.near(oracle.gene_set(ids, scores, controls[:20]))


def test_the_tie_correction_of_a_very_long_ranking():
    scores = SHAPES["mostly zeros"](np.random.default_rng(0), 1_200_000).round(3)
    scores[:30] += 0.2
    result = cr.validate_ranking({"gene": np.arange(len(scores)), "score": scores}, positive=list(range(100)))
    exact = stats.mannwhitneyu(scores[:100], scores[100:]).pvalue
    assert exact <= result.positive.p_value * (1 + 1e-12) <= exact * (1 + 1e-4)


@pytest.mark.parametrize("shape", ["mostly zeros", "four decimals", "constant"])
def test_the_tie_correction_is_exact_when_ties_are_found_bucket_by_bucket(shape):
    scores = SHAPES[shape](np.random.default_rng(0), 200_000)
    scores[:30] += 0.2
    scores[1000::7] = np.nan
    table, controls = {"gene": np.arange(len(scores)), "score": scores}, list(range(100))
    exact = pytest.approx(stats.mannwhitneyu(scores[:100], scores[100:], nan_policy="omit").pvalue, rel=1e-10)
    assert cr.validate_ranking(table, positive=controls).positive.p_value == exact
    assert cr.validate_many(table, controls)["p_value"][0].as_py() == exact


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


def verdicts(table, **options):
    result = cr.validate_ranking(table, **options)
    return [result.verdict, *(check.verdict for check in result.checks)]


def test_verdicts():
    table, controls = genome()
    others = table["gene"][100:200]
    assert verdicts(table, positive=controls) == ["pass"] * 3
    assert verdicts(table, positive=others, negative=controls) == ["fail"] * 4
    assert verdicts(table, positive=controls, min_positive_median=0.9999) == ["inconclusive", "inconclusive", "pass"]
    assert verdicts(table, positive=controls, recall_k=10) == ["inconclusive", "pass", "inconclusive"]
    assert verdicts(table, positive=controls + [f"X{n}" for n in range(41)]) == ["inconclusive"] * 3
    assert verdicts(table, positive=controls + [f"X{n}" for n in range(40)]) == ["inconclusive", "pass", "inconclusive"]
    assert verdicts(table, positive=["X"], negative=controls) == ["fail", "inconclusive", "inconclusive", "fail"]
    assert (
        verdicts(ranking(A=1), negative=["A"])
        == verdicts(ranking(A=None, B=None), negative=["A"])
        == ["inconclusive"] * 2
    )


def test_thresholds_are_inclusive_only_for_the_positive_median():
    table = {"gene": list(range(101)), "score": list(range(101))}
    assert verdicts(table, positive=[75])[1] == "pass"
    assert verdicts(table, negative=[50])[1] == "fail"
    assert verdicts(table, positive=[0, 1, 2, *range(94, 101)])[2] == "fail"


def test_a_constant_score_passes_nothing():
    table, controls = genome()
    assert (
        verdicts(table | {"score": np.zeros(2000)}, positive=controls, negative=table["gene"][100:200]) == ["fail"] * 4
    )


def test_findings():
    table, controls = genome()
    assert codes(cr.validate_ranking(table, positive=controls)) == set()
    assert "below_chance" in codes(cr.validate_ranking(table, positive=controls, higher_is_better=False))
    assert "marginal" in codes(cr.validate_ranking(table, negative=table["gene"][100:130]))
    for tied, found in [(24, False), (25, True)]:
        scores = np.arange(2000.0)
        scores[-50 : -50 + tied] = scores[-50]
        assert ("top_tie" in codes(cr.validate_ranking(table | {"score": scores}, positive=controls))) == found


def test_a_gene_in_both_lists_is_named_and_left_out_of_their_comparison():
    result = cr.validate_ranking(ranking(A=3, B=2, C=1), positive=["A", "B"], negative=["b", "C"])
    assert "conflicting_controls" in codes(result)
    assert (result.positive.n_found, result.negative.n_found, result.positive_vs_negative.auc) == (2, 2, 1)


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
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(cr.InputError):
        cr.validate_ranking(ranking(A=2, B=1), **{"positive": ["A"]} | options)

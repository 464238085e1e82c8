"""The figures of a benchmark against scikit-learn, pytrec_eval and counting."""

from itertools import combinations, permutations

import calibrank as cr
import numpy as np
import pandas as pd
import pytest
from calibrank import _core
from calibrank.analyses.benchmark import figures
from calibrank.analyses.benchmark.figures import Moments
from calibrank.data.sample import Sample
from calibrank.sources.columns import as_numbers
from scipy import stats
from sklearn.metrics import average_precision_score, ndcg_score, roc_auc_score

SCORES = ["fine", "tied", "gaps", "same_gaps", "some_groups"]


def candidates(seed, sizes=(1, 2, 3, 5, 8, 13, 30, 30, 70, 200)):
    random = np.random.default_rng(seed)
    group = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    true = random.random(len(group)) < random.choice([0.03, 0.2, 0.6], len(sizes))[group]
    true[0] = True
    noisy, gaps = true + random.normal(size=(5, len(group))), (random.random(len(group)) < 0.3) & (group % 2 == 0)
    scores = [
        noisy[0],
        noisy[1].round(),
        *np.where(gaps, np.nan, noisy[2:4].round(1)),
        np.where(group % 3, noisy[4], np.nan),
    ]
    table = pd.DataFrame({"group": group, "true": true, "weight": random.gamma(2, size=len(group))})
    return table.assign(**dict(zip(SCORES, scores, strict=True)))


def oracle(rows, score, weight=None):
    scored = rows.dropna(subset=score)
    y, x, w = scored.true.to_numpy(), scored[score].to_numpy(), scored[weight] if weight else None
    found = {
        "coverage": np.average(rows[score].notna(), weights=rows[weight] if weight else None) if len(rows) else np.nan
    }
    found["roc_auc"] = roc_auc_score(y, x, sample_weight=w) if 0 < y.sum() < len(y) else np.nan
    found["average_precision"] = average_precision_score(y, x, sample_weight=w) if y.any() else np.nan
    better, tied = (x > x[:, None]).sum(1), (x == x[:, None]).sum(1)
    ranks, chances = np.ones(1), np.zeros(1)
    if y.any():
        top = x == x[y].max()
        misses = np.arange((top & ~y).sum() + 1)
        ranks = better[top][0] + misses + 1
        chances = stats.nhypergeom.pmf(misses, top.sum(), (top & ~y).sum(), 1)
    listed = rows.true.sum() or np.nan
    found["reciprocal_rank"] = (chances / ranks).sum() + 0 * listed
    for k in (1, 5):
        gains = np.r_[0, np.cumsum(1 / np.log2(np.arange(k) + 2))]
        found[f"hit_at_{k}"] = chances[ranks <= k].sum() + 0 * listed
        found[f"recall_at_{k}"] = (np.clip(k - better, 0, tied) / tied)[y].sum() / listed
        gain = ((gains[np.minimum(better + tied, k)] - gains[np.minimum(better, k)]) / tied)[y].sum()
        found[f"ndcg_at_{k}"] = gain / gains[min(rows.true.sum(), k)] if rows.true.any() else np.nan
    return found


@pytest.mark.parametrize(
    ("seed", "by", "weight"), [(0, "group", None), (1, "group", "weight"), (2, None, None), (3, None, "weight")]
)
def test_every_figure_and_difference(seed, by, weight):
    table = candidates(seed)
    result = cr.benchmark_scores(table, label="true", scores=SCORES, by=by, weight=weight, k=[1, 5], n_resamples=0)
    parts = [part for _, part in table.groupby(by)] if by else [table]
    own = {score: pd.DataFrame([oracle(part, score, weight) for part in parts]) for score in SCORES}
    for score, expected in own.items():
        found = result.groups[result.groups.score == score]
        np.testing.assert_allclose(found[expected.columns], expected, atol=1e-12)
        assert list(found.n) == list(map(len, parts))
        assert list(found.n_positive) == [part.true.sum() for part in parts]
        summary = result.summary[result.summary.score == score].set_index("metric")
        assert summary.value.to_dict() == pytest.approx(expected.mean().to_dict(), abs=1e-12)
        assert summary.n_groups.to_dict() == expected.count().to_dict()
    for first, second in combinations(SCORES, 2):
        shared = [part.dropna(subset=[first, second]) for part in parts]
        a, b = (pd.DataFrame([oracle(part, score, weight) for part in shared]) for score in (first, second))
        found = result.comparisons.set_index(["first", "second", "metric"]).sort_index().loc[first, second].difference
        assert found.to_dict() == pytest.approx((a - b).mean().drop("coverage").to_dict(), abs=1e-12)


def test_ndcg_with_ties_is_that_of_scikit_learn():
    table = candidates(4, [40] * 8)
    found = cr.benchmark_scores(table, label="true", scores="tied", by="group", k=[7]).groups.dropna(subset="ndcg_at_7")
    parts = [table[table.group == group] for group in found.group]
    assert list(found.ndcg_at_7) == pytest.approx([ndcg_score([part.true * 1], [part.tied], k=7) for part in parts])


def test_against_pytrec_eval_with_true_items_that_are_not_listed():
    pytrec_eval = pytest.importorskip("pytrec_eval")
    table = candidates(5, [40] * 12).astype({"group": str}).assign(item=lambda rows: rows.index.astype(str))
    truth, listed = table[table.true], table.sample(frac=0.8, random_state=0)
    judged = {name: dict.fromkeys(rows.item, 1) for name, rows in truth.groupby("group")}
    run = {name: dict(zip(rows.item, rows.fine, strict=True)) for name, rows in listed.groupby("group")}
    names = {
        "recip_rank": "reciprocal_rank",
        "success_5": "hit_at_5",
        "recall_5": "recall_at_5",
        "ndcg_cut_10": "ndcg_at_10",
    }
    expected = pd.DataFrame(pytrec_eval.RelevanceEvaluator(judged, set(names)).evaluate(run)).T.rename(columns=names)
    found = cr.benchmark_scores(listed, truth=truth[["group", "item"]], id="item", by="group", scores="fine").groups
    np.testing.assert_allclose(found.set_index("group").loc[expected.index, expected.columns], expected)


def test_ties_count_as_the_mean_over_all_their_orders():
    score, true = np.array([3, 2, 2, 2, 1, 1]), np.array([0, 1, 0, 1, 1, 0])
    orders = [
        {"order": at, "true": true, "score": score + np.array(order) / 10}
        for at, order in enumerate(permutations(range(6)))
    ]
    options = {"label": "true", "scores": "score", "k": [1, 2, 3, 5], "n_resamples": 0}
    broken = cr.benchmark_scores(pd.concat(map(pd.DataFrame, orders)), by="order", **options)
    tied = cr.benchmark_scores(pd.DataFrame({"true": true, "score": score, "order": 0}), by="order", **options)
    kept = tied.summary.metric != "average_precision"
    assert list(tied.summary.value[kept]) == pytest.approx(list(broken.summary.value[kept]))
    assert tied.curves.top["score"] == pytest.approx(broken.curves.top["score"], abs=1e-6)


def test_a_group_too_large_for_the_cache_and_shares_as_k():
    random = np.random.default_rng(6)
    true = random.random(150_000) < 0.1
    score = (true + random.normal(size=len(true))).round(3)
    row = cr.benchmark_scores({"y": true, "s": score}, label="y", scores="s", k="10%", n_resamples=0).table.to_pylist()[
        0
    ]
    expected = [roc_auc_score(true, score), average_precision_score(true, score), cr.recall_at_k(true, score, "10%")]
    assert [row["roc_auc"], row["average_precision"], row["recall_at_10%"]] == pytest.approx(expected)


@pytest.mark.parametrize("by", ["group", None])
def test_the_areas_under_the_curves_are_the_metrics(by):
    result = cr.benchmark_scores(candidates(7), label="true", scores=SCORES, by=by, n_resamples=0)
    curves, estimates = result.curves, result.estimates()
    for score in SCORES:
        assert curves.roc[score].mean() == pytest.approx(estimates["roc_auc"][score].value, abs=0.01)
        assert curves.precision[score].mean() == pytest.approx(estimates["average_precision"][score].value, abs=0.01)
        at_five = estimates["hit_at_5" if by else "recall_at_5"][score].value
        assert curves.top[score][list(curves.k).index(5)] == pytest.approx(at_five, abs=1e-6)
        assert curves.roc[score][-1] == 1


@pytest.mark.parametrize("options", [{"by": "group"}, {}, {"cluster": "group"}])
def test_neither_the_order_of_the_rows_nor_pieces_change_anything(options, monkeypatch):
    table, options = candidates(8), {"label": "true", "scores": SCORES, "n_resamples": 50, **options}
    expected = cr.benchmark_scores(table, **options).to_dict()
    monkeypatch.setattr(figures, "_WORK_PER_PIECE", 2000)
    for other in (table.sample(frac=1, random_state=0), table.sort_values("group")):
        assert cr.benchmark_scores(other, **options).to_dict() == expected


@pytest.mark.parametrize("weight", [None, "weight"])
def test_each_replicate_is_the_benchmark_of_the_rows_drawn(weight):
    """The two clusters are numbered by a hash, so either numbering will do."""
    table, scores = candidates(9, [30, 60]), ["tied", "gaps"]
    columns = [as_numbers(table[name], name) for name in ("true", *scores)]
    sample = Sample(columns[0], columns[1], weight and as_numbers(table.weight, "w"), table.group.to_numpy(np.uint32))
    bootstrap = _core.ListBootstrap(sample, columns[1:], [0, 1], 0, [(1, None), (5, None)])
    names = ["roc_auc", "average_precision", "recall_at_1", "recall_at_5", "ndcg_at_1", "ndcg_at_5"]

    def figures_of(counts):
        rows = table.loc[table.index.repeat(np.array(counts)[table.group])]
        own, shared = (
            [pd.Series(oracle(part, score, weight))[names] for score in scores]
            for part in (rows, rows.dropna(subset=scores))
        )
        return np.array([*own, shared[0] - shared[1]])

    possible = {counts: figures_of(counts) for counts in [(2, 0), (1, 1), (0, 2)]}
    draws = _core.Resampler([2], 3).counts(0, 40).reshape(40, 2)
    means = [np.nanmean([possible[tuple(counts[::way])] for counts in draws.tolist()], axis=0) for way in (1, -1)]
    found = Moments.of(bootstrap.run(3, 0, 40).reshape(3, 6, 5)).mean
    assert any(np.allclose(found, expected, atol=1e-12, equal_nan=True) for expected in means)


def test_on_ample_groups_the_intervals_and_tests_are_students():
    table = candidates(10, [20] * 3000)
    result = cr.benchmark_scores(table, label="true", scores=["fine", "tied"], by="group")
    first, second = (rows.roc_auc.dropna().to_numpy() for _, rows in result.groups.groupby("score"))
    estimate, pair = result.estimates()["roc_auc"]["fine"], result.comparisons.iloc[0]
    assert [estimate.low, estimate.high] == pytest.approx(stats.ttest_1samp(first, 0).confidence_interval(), abs=4e-4)
    assert [pair.low, pair.high] == pytest.approx(stats.ttest_rel(first, second).confidence_interval(), abs=6e-4)


def test_a_p_value_is_the_level_at_which_the_interval_reaches_zero():
    options = {"label": "true", "scores": ["fine", "noise"], "by": "group"}
    table = candidates(11, [40] * 15).assign(noise=lambda rows: rows.weight)
    pair = cr.benchmark_scores(table, **options).comparisons.iloc[0]
    assert cr.benchmark_scores(table, confidence=1 - pair.p_value, **options).comparisons.low[0] == pytest.approx(
        0, abs=1e-7
    )


def test_the_winner_and_holms_adjustment():
    random = np.random.default_rng(12)
    true, noise = random.random(4000) < 0.3, random.normal(size=(3, 4000))
    table = pd.DataFrame({"true": true, "weak": 0.3 * true + noise[0], "good": 1.5 * true + noise[1], "none": np.nan})
    result = cr.benchmark_scores(table, label="true", scores=["weak", "good", "none"], n_resamples=100)
    assert (result.best, result.contenders, result.scores) == ("good", ("good",), ("good", "weak", "none"))
    assert "good is best" in repr(result)
    assert "no_scores" in [finding.code for finding in result.findings]
    table["twin"] = table.good + 0.01 * noise[2]
    result = cr.benchmark_scores(table, label="true", scores=["weak", "good", "twin"], n_resamples=100)
    assert result.best is None
    assert set(result.contenders) == {"good", "twin"}
    assert "cannot be told apart" in repr(result)
    pairs = result.comparisons[result.comparisons.metric == "roc_auc"].sort_values("p_value")
    assert list(pairs.adjusted_p_value) == pytest.approx(list((pairs.p_value * [3, 2, 1]).cummax().clip(upper=1)))
    untested = cr.benchmark_scores(table, label="true", scores=["weak", "good"], n_resamples=0)
    assert untested.best is None
    assert untested.summary.low.isna().all()
    assert untested.comparisons.p_value.isna().all()


def test_groups_in_clusters_count_once_for_each_cluster():
    table, options = candidates(13, [20] * 60), {"label": "true", "scores": ["fine", "gaps"], "by": "copy"}
    copies = pd.concat([table.assign(copy=table.group * 3 + copy) for copy in range(3)])
    once, thrice = (
        cr.benchmark_scores(table.assign(copy=table.group), **options),
        cr.benchmark_scores(copies, cluster="group", **options),
    )
    for name in ("summary", "comparisons"):
        np.testing.assert_allclose(
            getattr(thrice, name)[["low", "high"]], getattr(once, name)[["low", "high"]], atol=1e-7
        )
    with pytest.raises(ValueError, match="cut across"):
        cr.benchmark_scores(copies.assign(family=copies.index % 7), cluster="family", **options)

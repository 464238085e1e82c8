"""Intervals, matched nulls, layers and comparisons. The simulations are seeded, with bounds of about three sigma."""

import calibrank as cr
import numpy as np
import oracle
import pandas as pd
import pytest
from calibrank import _core
from calibrank.analyses.ranking import sampling
from samples import codes, genome
from scipy import stats


def assert_uniform(p_values):
    assert stats.kstest(p_values, "uniform").pvalue > 0.003
    assert stats.binomtest(int(np.sum(np.array(p_values) < 0.05)), len(p_values), 0.05).pvalue > 0.003


@pytest.mark.parametrize(("n", "outside"), [(5, None), (6, 0), (38, 12), (1000, 468)])
def test_the_median_interval_is_that_of_the_order_statistics(n, outside):
    interval = cr.validate_ranking(
        {"gene": np.arange(2001), "score": np.arange(2001)}, positive=list(range(n))
    ).positive.median_interval
    assert [interval.low, interval.high] == oracle.near(
        [np.nan] * 2 if outside is None else [outside / 2000, (n - 1 - outside) / 2000]
    )


def test_p_values_are_uniform_without_a_signal_even_with_ties():
    tables = (genome(seed, 1500, 0.0) for seed in range(300))
    assert_uniform(
        [
            cr.validate_ranking(t | {"score": t["score"].clip(0).round(1)}, positive=c).positive.p_value
            for t, c in tables
        ]
    )


def confounded(seed, n_covariates, signal=0.0, n=5000):
    random = np.random.default_rng(seed)
    covariates = random.normal(size=(n_covariates, n))
    pull = covariates.sum(axis=0) / n_covariates**0.5
    chosen = np.argsort(-pull - random.gumbel(size=n))[:80]
    scores = covariates[0] + 0.5 * covariates[-1] + random.normal(size=n) + signal * np.isin(np.arange(n), chosen)
    named = {f"c{number}": np.exp(column) for number, column in enumerate(covariates)}
    return {"gene": np.arange(n), "score": scores, **named}, chosen, list(named)


@pytest.mark.parametrize("n_covariates", [1, 3])
def test_the_matched_null_is_uniform_when_the_only_signal_is_the_confounder(n_covariates):
    results = []
    for seed in range(150):
        table, chosen, covariates = confounded(seed, n_covariates)
        results.append(
            cr.validate_ranking(table, positive=chosen, match_on=covariates, n_draws=399, seed=seed).positive
        )
    assert np.median([result.p_value for result in results]) < 1e-4
    assert_uniform([result.matched_null.p_value for result in results])


def test_the_matched_null_keeps_a_real_signal_and_reports_its_balance():
    table, chosen, covariates = confounded(0, 2, signal=1.0)
    table["c1"][::10] = np.nan
    result = cr.validate_ranking(table, positive=chosen, negative=np.argsort(table["c0"])[:500:5], match_on=covariates)
    null = result.positive.matched_null
    assert (null.p_value, null.n_draws, result.negative.matched_null.alternative) == (1 / 10_001, 10_000, "lower")
    assert all(
        abs(means.controls - means.matched) < 0.03 < means.controls - means.genome for means in null.balance.values()
    )
    assert "explained_by_covariates" in codes(result)


def test_the_matched_null_depends_on_the_seed_alone():
    table, chosen, covariates = confounded(1, 2)
    frame = pd.DataFrame(table).round(1)

    def run(rows, seed):
        return list(
            cr.validate_ranking(rows, positive=chosen, match_on=covariates, seed=seed).positive.matched_null.medians
        )

    assert run(frame, 3) == run(frame.sample(frac=1, random_state=0), 3) != run(frame, 4)


@pytest.mark.parametrize("wanted", [1, 2, 7, 30, 40])
def test_random_sets_are_drawn_without_replacement(wanted):
    ranks = np.arange(50, dtype=np.uint32) * 3
    sets = _core.MatchedSets(
        np.repeat(np.uint32([0, 1, 2]), [5, 40, 5]), ranks, np.arange(5, 5 + wanted, dtype=np.uint32)
    )
    sums = sets.middle_sums(0, 0, 20_000)
    random = np.random.default_rng(0)
    naive = 2 * np.median(random.permuted(np.tile(ranks[5:45], (20_000, 1)), axis=1)[:, :wanted], axis=1)
    assert stats.ks_2samp(sums, naive).pvalue > 0.003
    assert list(sums[101:150]) == list(sets.middle_sums(0, 101, 150))


WEIGHTS = {"strong": 2.0, "weak": 1.0, "sparse": 1.0}


def layered():
    random, (table, controls) = np.random.default_rng(0), genome(shift=3)
    frame = pd.DataFrame({"gene": table["gene"], "strong": table["score"], "weak": random.normal(size=2000)})
    frame["sparse"] = np.where(random.random(2000) < 0.5, np.nan, random.normal(size=2000))
    frame.loc[1000:1079, ["strong", "weak", "sparse"]] = [np.nan, np.nan, 0.7]
    return frame.assign(score=composite(frame, WEIGHTS)), controls


def composite(frame, weights):
    layers, weights = frame[list(weights)], pd.Series(weights)
    return ((layers * weights).sum(axis=1) / (layers.notna() * weights).sum(axis=1)).round(13)


def test_layers_agree_with_validating_each_variant():
    frame, controls = layered()
    result = cr.validate_ranking(frame, positive=controls, layers=WEIGHTS)
    for name, layer in result.layers.items():
        rest = {other: weight for other, weight in WEIGHTS.items() if other != name}
        for variant, scores in [(layer.alone, frame[name]), (layer.without, composite(frame, rest))]:
            want = oracle.gene_set(frame.gene, scores, controls)
            got = [variant.n_ranked, variant.median_percentile, variant.auc, variant.recall["10%"].value]
            assert got == oracle.near([want[key] for key in ("n_ranked", "median_percentile", "auc", "recall")])
    assert [finding.message.split(",")[0] for finding in result.findings if finding.code == "layer_dependence"] == [
        "Without strong"
    ]
    assert not codes(result) & {"sparse_top", "composite_differs"}


def test_sensitivity_agrees_with_recomputing():
    frame, controls = layered()
    moves = cr.validate_ranking(frame, positive=controls, layers=WEIGHTS).sensitivity
    assert len(moves) == 12
    for move in moves:
        weights = {name: weight / 4 + move.change * (name == move.layer) for name, weight in WEIGHTS.items()}
        moved = composite(frame, weights)
        assert move.top_overlap == len({*moved.nlargest(100).index} & {*frame.score.nlargest(100).index})
        assert move.rank_correlation == oracle.near(stats.spearmanr(moved, frame.score).statistic, 1e-9)


def test_many_layers_agree_with_recomputing_and_keep_their_ties():
    random, weights = np.random.default_rng(0), {f"layer {number}": 1.0 + number for number in range(15)}
    frame = pd.DataFrame(np.where(random.random((500, 15)) < 0.5, np.nan, random.random((500, 15))), columns=[*weights])
    frame.iloc[:200, 1:] = frame.iloc[0, 1:].to_numpy()
    frame = frame.assign(gene=np.arange(500).astype(str), score=composite(frame, weights))
    controls = list(frame.gene[150:260])
    for name, layer in cr.validate_ranking(frame, positive=controls, layers=weights).layers.items():
        rest = composite(frame, {other: weight for other, weight in weights.items() if other != name})
        want = oracle.gene_set(frame.gene, rest, controls)
        assert [layer.without.auc, layer.without.recall["10%"].value] == oracle.near([want["auc"], want["recall"]])


def test_a_long_ranking_is_sampled_whatever_its_order(monkeypatch):
    table, chosen, covariates = confounded(0, 2, signal=0.5, n=40_000)
    frame, options = pd.DataFrame(table), {"positive": chosen, "match_on": covariates, "layers": {"c0": 1, "c1": 1}}
    whole = cr.validate_ranking(frame, **options)
    monkeypatch.setattr(sampling, "LONG_RANKING", 1000)
    monkeypatch.setattr(sampling, "SAMPLE_SIZE", 8000)
    sampled, shuffled = (cr.validate_ranking(rows, **options) for rows in (frame, frame.sample(frac=1, random_state=0)))
    assert list(sampled.positive.matched_null.medians) == list(shuffled.positive.matched_null.medians)
    assert sampled.positive.matched_null.null_median == oracle.near(whole.positive.matched_null.null_median, 0.03)
    for exact, move, again in zip(whole.sensitivity, sampled.sensitivity, shuffled.sensitivity, strict=True):
        assert exact.rank_correlation != move.rank_correlation == oracle.near(again.rank_correlation)
        assert (move.top_overlap, move.rank_correlation) == (
            exact.top_overlap,
            oracle.near(exact.rank_correlation, 1e-3),
        )


def test_a_top_that_rests_on_one_layer_and_wrong_weights_are_pointed_out():
    frame, controls = layered()
    frame.loc[1000:1079, "sparse"] = 9.0
    assert "sparse_top" in codes(
        cr.validate_ranking(frame.assign(score=composite(frame, WEIGHTS)), positive=controls, layers=WEIGHTS)
    )
    assert "composite_differs" in codes(cr.validate_ranking(frame, positive=controls, layers=WEIGHTS | {"weak": 9}))


def test_scores_are_compared_on_the_genes_that_they_share():
    frame, controls = layered()
    result = cr.compare_rankings(frame, ["strong", "sparse"], positive=controls)
    shared = frame.dropna(subset=["strong", "sparse"])
    want, (test,) = cr.compare_auc(shared.gene.isin(controls), shared.strong, shared["sparse"]), result.comparisons
    assert (result.n_shared, test.difference, test.p_value) == (len(shared), want.difference, oracle.near(want.p_value))
    assert (result.rankings["strong"].verdict, result.passed, result.best) == ("pass", False, ["strong"])
    auc, alone = result.shared_auc["positive"]["strong"], cr.validate_ranking(shared, score="strong", positive=controls)
    assert [auc.value, auc.low] == oracle.near([alone.positive.auc, alone.positive.auc_interval.low])
    assert f"strong (AUC {auc.value:.2f}) ranks the positive controls highest" in result.to_markdown()
    with pytest.raises(ValueError, match="two or more"):
        cr.compare_rankings(frame, ["strong", "STRONG"], positive=controls)


def test_each_compared_score_has_its_own_direction():
    table, controls = genome(shift=1.5)
    table["p"] = -table["score"] + np.random.default_rng(1).normal(0, 0.05, 2000)
    result = cr.compare_rankings(table, ["score", "p"], positive=controls, higher_is_better={"p": False})
    assert abs(result.comparisons[0].difference) < 0.01
    assert all(fact in result.to_html() for fact in ("cannot be told apart", "by p (lower is better)"))

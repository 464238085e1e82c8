"""Controls that come in families. Their levels are simulated in `levels/ranking.py`."""

import math

import calibrank as cr
import numpy as np
import oracle
import pandas as pd
import pytest
from samples import codes, genome


def copies(shift=0.6):
    """A table of 600 genes, and one in which each has become a family of five with the same score."""
    table, controls = genome(n=600, shift=shift, n_controls=30)
    once = pd.DataFrame(table)
    five = pd.concat([once.assign(family=once.gene, gene=once.gene + letter) for letter in "abcde"], ignore_index=True)
    return once, controls, five, list(five.gene[five.family.isin(controls)])


def test_copies_of_a_gene_add_no_evidence():
    once, controls, five, family_controls = copies()
    single = cr.validate_ranking(once, positive=controls).positive
    naive, clustered = (
        cr.validate_ranking(five, positive=family_controls, cluster=c).positive for c in (None, "family")
    )
    assert naive.p_value < single.p_value / 1000 < single.p_value / 2 < clustered.p_value < 10 * single.p_value
    assert vars(clustered.auc_interval) == oracle.near(vars(single.auc_interval), 0.01)
    assert vars(clustered.median_interval) == oracle.near(vars(single.median_interval), 0.06)
    assert (clustered.auc, clustered.sources["positive"].p_value) == (naive.auc, clustered.p_value)


def test_comparisons_allow_for_clusters():
    once, controls, five, family_controls = copies()
    other = np.random.default_rng(5).normal(size=600)
    single = cr.compare_rankings(once.assign(other=other), ["score", "other"], positive=controls)
    clustered = cr.compare_rankings(
        five.assign(other=np.tile(other, 5)), ["score", "other"], positive=family_controls, cluster="family"
    )
    assert clustered.comparisons[0].low == oracle.near(single.comparisons[0].low, 0.02)


def test_genes_without_a_label_are_clusters_of_their_own():
    table, controls = genome()
    plain = cr.validate_ranking(table, positive=controls)
    family = [None] * 1000 + ["large"] * 10 + [""] * 990
    assert (
        cr.validate_ranking(table | {"family": family}, positive=controls, cluster="family").positive == plain.positive
    )


def test_too_few_clusters_are_inconclusive():
    table, controls = genome(shift=4)
    table |= {"family": np.arange(2000) // 10, "length": np.arange(2000) % 7}
    result = cr.validate_ranking(table, score="score", positive=controls, cluster="family", match_on="length")
    assert (result.verdict, codes(result)) == ("inconclusive", {"few_clusters"})
    assert all(map(math.isnan, [result.positive.p_value, result.positive.auc_interval.low, result.checks[-1].value]))
    assert "only 4 clusters" in result.to_html()
    compared = cr.compare_rankings(table, ["score", "length"], gene="gene", positive=controls, cluster="family")
    assert (math.isnan(compared.comparisons[0].p_value), compared.best) == (True, ["score", "length"])


def test_a_gene_has_one_cluster_whatever_its_rows():
    table = {"gene": list("AABC"), "score": [1, 2, 3, 4], "family": [None, "x", "x", "y"]}
    assert "few_clusters" in codes(cr.validate_ranking(table, gene="gene", positive=["A", "B"], cluster="family"))
    with pytest.raises(cr.InputError, match="'A' is in both 'z' and 'x'"):
        cr.validate_ranking(table | {"family": list("zxxy")}, gene="gene", positive=["A"], cluster="family")

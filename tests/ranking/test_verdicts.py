"""Checks, findings and headlines."""

import json

import calibrank as cr
import numpy as np
import pytest
from calibrank.cli import main
from click.testing import CliRunner
from samples import codes, genome, ranking

PASS, FAIL, UNSURE = "pass", "fail", "inconclusive"


def verdicts(table, **options):
    """The verdict, then that of each check. The last is `beats_chance`."""
    result = cr.validate_ranking(table, **options)
    return [result.verdict, *(check.verdict for check in result.checks)]


def absent(n):
    return [f"X{number}" for number in range(n)]


def test_verdicts():
    table, controls = genome()
    others = table["gene"][100:200]
    assert verdicts(table, positive=controls) == [PASS] * 4
    assert verdicts(table, positive=others, negative=controls) == [FAIL] * 4 + [UNSURE]
    assert verdicts(table, positive=controls, min_positive_median=0.9999) == [UNSURE, UNSURE, PASS, PASS]
    assert verdicts(table, positive=controls, recall_k=10) == [UNSURE, PASS, UNSURE, PASS]
    assert verdicts(table, positive=controls + absent(41)) == [UNSURE] * 4
    assert verdicts(table, positive=["X"], negative=controls) == [FAIL, UNSURE, UNSURE, FAIL, UNSURE]
    assert verdicts(ranking(A=1), negative=["A"]) == verdicts(ranking(A=None, B=None), negative=["A"]) == [UNSURE] * 3
    assert verdicts(ranking(A=1, B=2), negative=["A", "B"])[-1] == UNSURE


@pytest.mark.parametrize(
    ("hits", "misses", "n_absent", "verdict"),
    [(8, 0, 2, PASS), (7, 1, 2, UNSURE), (7, 0, 3, UNSURE), (7, 3, 10, FAIL), (5, 3, 2, FAIL), (1, 3, 6, UNSURE)],
)
def test_absent_controls_neither_pass_nor_fail_the_recall(hits, misses, n_absent, verdict):
    controls = [*map(str, range(hits)), *map(str, range(500, 500 + misses)), *absent(n_absent)]
    assert verdicts({"gene": np.arange(1000), "score": -np.arange(1000)}, positive=controls)[2] == verdict


def test_thresholds_are_inclusive_only_for_the_positive_median():
    table = {"gene": list(range(101)), "score": list(range(101))}
    assert verdicts(table, positive=[75])[1] == PASS
    assert verdicts(table, negative=[50])[1] == FAIL
    assert verdicts(table, positive=[0, 1, 2, *range(94, 101)])[2] == FAIL


def test_a_constant_score_passes_nothing():
    table, controls = genome()
    table["score"] = np.zeros(2000)
    assert verdicts(table, positive=controls, negative=table["gene"][100:200]) == [FAIL] * 4 + [UNSURE]


def test_beats_chance_is_one_sided_towards_the_sets_own_end():
    table = {"gene": np.arange(100), "score": np.arange(100)}
    high, low = (cr.validate_ranking(table, **{side: [96]}).checks[-1] for side in ("positive", "negative"))
    assert (high.name, high.value, high.verdict, low.value, low.verdict) == ("beats_chance", 0.04, PASS, 0.97, UNSURE)


def test_a_few_controls_with_far_more_rows_than_any_other_gene_do_not_pass():
    rows = np.repeat(np.arange(1000), np.where(np.arange(1000) < 8, 500, 1))
    table = {"gene": rows, "score": np.random.default_rng(0).normal(size=len(rows))}
    assert verdicts(table, positive=range(8)) == [UNSURE, PASS, PASS, UNSURE]


def test_a_threshold_of_none_switches_its_check_off(tmp_path):
    table, controls = genome(shift=1)
    off = {"min_positive_median": None, "min_positive_recall": None, "max_negative_median": None}
    result = cr.validate_ranking(
        table | {"a": table["score"], "b": table["score"]}, positive=controls, **off, layers={"a": 1, "b": 1}
    )
    assert (result.verdict, [check.name for check in result.checks]) == (PASS, ["beats_chance"])
    assert "cross" not in result.to_html()
    (tmp_path / "scores.tsv").write_text("gene\tscore\n" + "".join(map("{}\t{}\n".format, *table.values())))
    (tmp_path / "known.txt").write_text("\n".join(controls))
    command = [
        "rank",
        str(tmp_path / "scores.tsv"),
        "--positive",
        str(tmp_path / "known.txt"),
        "--min-positive-median",
        "0.6",
    ]
    statuses = [
        CliRunner().invoke(main, [*command, "--min-positive-recall", x]).exit_code for x in ("0.7", "None", "x")
    ]
    assert statuses == [1, 0, 2]


def test_every_format_leads_with_positives_against_negatives_and_the_top_genes():
    result = cr.validate_ranking(
        ranking(E=5, B=4, A=4, C=2, D=1), positive=["A", "D"], negative=["E", "C"], name="Trial"
    )
    assert [(gene["gene"], gene["score"]) for gene in result.to_dict()["top_genes"][:3]] == [
        ("E", 5),
        ("A", 4),
        ("B", 4),
    ]
    for text in (" ".join(repr(result).split()), result.to_markdown(), result.to_html()):
        assert all(fact in text for fact in ("Trial", "AUC is 0.250: the negatives rank higher", "E, A, B, C and D"))
    (figures,) = json.loads(result.to_multiqc())["data"].values()
    assert {0.25, "E, A, B, C, D"} <= set(figures.values())


def message(result, code):
    return next(finding.message for finding in result.findings if finding.code == code)


def test_absent_controls_are_shown_with_the_closest_ids():
    result = cr.validate_ranking(
        ranking(**{"HLA.DRA": 3, "TP53": 2, "EGFR": None}), positive=["HLA-DRA", "TP53", "EGFR"]
    )
    assert "The closest ids in the table are 'HLA.DRA' for 'HLA-DRA'." in message(result, "missing_controls")


def test_no_finding_advises_what_was_done(tmp_path):
    table, controls = genome()
    (hgnc := tmp_path / "hgnc.tsv").write_text("hgnc_id\tsymbol\tensembl_gene_id\nHGNC:1\tG1\tENSG00000000001\n")
    for wanted in (absent(3), ["ENSG00000000777"]):
        assert "--aliases" in message(cr.validate_ranking(table, positive=wanted), "missing_controls")
        assert "--aliases" not in message(cr.validate_ranking(table, positive=wanted, aliases=hgnc), "missing_controls")
    upside_down = table | {"score": -table["score"]}
    assert "--lower-is-better" in message(cr.validate_ranking(upside_down, positive=controls), "below_chance")
    flipped = cr.validate_ranking(table, positive=controls, higher_is_better=False)
    assert "--lower-is-better" not in message(flipped, "below_chance")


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

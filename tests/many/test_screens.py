import json

import calibrank as cr
import numpy as np
import pandas as pd
import pytest
from calibrank.cli import main
from click.testing import CliRunner
from samples import SHAPES, codes
from scipy import sparse
from sklearn.metrics import average_precision_score, roc_auc_score

GENES = [f"G{number}" for number in range(300)]
ESSENTIAL, OTHER = GENES[:40], GENES[40:101]


def screens(*shifts):
    values = np.random.default_rng(0).normal(size=(len(GENES), len(shifts)))
    values[:40] += shifts
    return pd.DataFrame(values, columns=[f"screen {number}" for number in range(len(shifts))]).assign(gene=GENES)


@pytest.mark.parametrize("higher", [True, False])
@pytest.mark.parametrize("shape", sorted(set(SHAPES) - {"extremes"}))
def test_the_figures_against_negatives_follow_their_definitions(shape, higher):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({str(n): SHAPES[shape](random, 300) for n in range(12)}, pd.Index(GENES, name="gene"))
    frame = frame.mask(random.random(frame.shape) < 0.2)
    # The last three genes of the set are negatives too.
    result = cr.validate_many(frame, GENES[:43], negative={"a": OTHER[:30], "b": OTHER[20:]}, higher_is_better=higher)
    negatives = frame.loc[OTHER]
    nnmd = (frame[:43].median() - negatives.median()) / (negatives - negatives.median()).abs().median()
    np.testing.assert_allclose(result.nnmd, nnmd, rtol=1e-9)
    for row in result.itertuples():
        scores = frame.loc[ESSENTIAL + OTHER[3:], row.ranking].dropna() * (1 if higher else -1)
        want = [metric(scores.index.isin(ESSENTIAL), scores) for metric in (roc_auc_score, average_precision_score)]
        assert [row.auc_vs_negative, row.average_precision_vs_negative] == pytest.approx(want)


def test_verdicts():
    table = screens(-3, -0.8, 3, -3, -3)
    table.loc[5:39, "screen 3"] = table.loc[45:100, "screen 4"] = np.nan
    result = cr.many_report(table, ESSENTIAL, negative=OTHER, higher_is_better=False)
    assert result.table["verdict"].to_pylist() == ["pass", "fail", "fail", "inconclusive", "inconclusive"]
    assert (result.verdict, bool(result), result.worst_first.tolist()[:2]) == ("fail", False, [2, 1])
    assert "1 of 5 screens passes, 2 fail, 2 have too few controls. The worst is screen 2" in " ".join(
        repr(result).split()
    )
    assert "few_controls" in codes(result)
    assert cr.many_report(table, ESSENTIAL, negative=OTHER, higher_is_better=False, scores=["screen 0"]).passed
    lenient = cr.validate_many(table, ESSENTIAL, negative=OTHER, higher_is_better=False, min_separation=0.3)
    assert lenient.verdict[1] == "pass"


def test_the_wrong_direction_fails_and_is_pointed_out():
    result = cr.many_report(screens(-3, -3), ESSENTIAL, negative=OTHER)
    assert (result.verdict, "below_chance" in codes(result)) == ("fail", True)


def test_a_large_nnmd_that_chance_could_give_does_not_pass():
    scores = [9, 9, 9, 9, -9, -9, -9, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    row = cr.validate_many({"gene": GENES[:13], "score": scores}, GENES[:7], negative=GENES[7:13]).to_pylist()[0]
    assert (row["nnmd"] > 50, row["verdict"]) == (True, "fail")


def test_each_score_has_its_own_direction_in_every_layout():
    wide = screens(-3, 3)
    options = {"negative": OTHER, "higher_is_better": {"screen 0": False}}
    want = cr.validate_many(wide, ESSENTIAL, **options)
    assert list(want.verdict) == ["pass", "pass"]
    pd.testing.assert_frame_equal(cr.validate_many(wide.melt("gene"), ESSENTIAL, by="variable", **options), want)
    pd.testing.assert_frame_equal(cr.validate_many(wide.set_index("gene").T, ESSENTIAL, **options), want)
    by_size = cr.validate_many(wide, ESSENTIAL, negative=OTHER, transform="absolute")
    pd.testing.assert_frame_equal(by_size, cr.validate_many(wide.set_index("gene").abs(), ESSENTIAL, negative=OTHER))
    with pytest.raises(ValueError, match="'screen 9'"):
        cr.validate_many(wide, ESSENTIAL, higher_is_better={"screen 9": False})


@pytest.mark.parametrize("options", [{}, {"higher_is_better": False, "duplicates": "mean"}, {"transform": "absolute"}])
@pytest.mark.parametrize("genes", [GENES, [*GENES[:280], *GENES[30:50]]], ids=["unique", "repeats"])
@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_a_matrix_gives_what_its_table_does(dtype, genes, options):
    random = np.random.default_rng(2)
    density = np.linspace(0, 1, 40)[:, None]
    values = (random.integers(-3, 9, (40, 300)) * (random.random((40, 300)) < density)).astype(dtype)
    values[-1] += 4
    for sets in ({"few": GENES[:9]}, {"all": GENES, "few": ["g1", "G1", "G2", "absent"]}):
        asked = {"negative": OTHER, "k": [10, "50%"], **options}
        want = cr.validate_many({"gene": genes, **{str(n): row for n, row in enumerate(values)}}, sets, **asked)
        for matrix in (values, np.asfortranarray(values), sparse.csr_array(values), sparse.csc_array(values)):
            pd.testing.assert_frame_equal(
                cr.validate_many(matrix, sets, genes=genes, **asked).to_pandas(), want.to_pandas()
            )


def test_sizes_count_the_genes_found_and_come_before_the_adjustment():
    table = screens(1, 1)
    table.loc[:9, "screen 1"] = np.nan
    sets = {
        "small": GENES[:3],
        "mostly absent": ["G1", *"ABCDEFGHIJ"],
        "shrinks": GENES[:12],
        "fits": GENES[20:40],
        "all": GENES,
    }
    result = cr.many_report(table, sets, min_size=5, max_size=100, negative=OTHER)
    pairs = result.table.to_pandas()
    assert list(zip(pairs.ranking.str[-1], pairs.gene_set, strict=True)) == [
        ("0", "shrinks"),
        ("0", "fits"),
        ("1", "fits"),
    ]
    assert pairs.q_value.max() == pairs.p_value.max()
    assert pairs.q_value.min() <= 3 * pairs.p_value.min() * (1 + 1e-9)
    assert (result.gene_sets, "outside_sizes" in codes(result)) == (["shrinks", "fits"], True)
    assert "shrinks" in result.to_html()
    nothing = cr.many_report(table, sets, min_size=1000)
    assert (nothing.verdict, len(nothing.table), "nothing was tested" in nothing.to_markdown()) == (
        "inconclusive",
        0,
        True,
    )


def test_the_report_shows_both_ends_with_the_intervals_of_validate_ranking_and_nothing_else():
    table, sets = screens(2, -2, 0).assign(**{"screen 2": np.arange(300) % 7}), {"shifted": ESSENTIAL, "other": OTHER}
    result = cr.many_report(table, sets, confidence=0.9, name="My run")
    (high,), (low,) = ([pair for pair in end if pair.gene_set == "shifted"] for end in (result.highest, result.lowest))
    assert (high.ranking, low.ranking, result.verdict) == ("screen 0", "screen 1", None)
    alone = cr.validate_ranking(table, score="screen 1", positive=ESSENTIAL, confidence=0.9).positive
    assert low.auc_interval == alone.auc_interval
    assert all(text in repr(result) for text in ("My run", "Sets that rank high", "Sets that rank low", "90% interval"))
    noise = cr.many_report(table, sets, scores=["screen 2"])
    assert (noise.highest, noise.lowest, "Sets that rank" in repr(noise)) == ([], [], False)


@pytest.mark.parametrize("n_screens", [3, 50])
def test_the_command_exits_with_the_worst_verdict(tmp_path, monkeypatch, n_screens):
    monkeypatch.chdir(tmp_path)
    screens(0, *[-3] * (n_screens - 1)).set_index("gene").T.to_csv("effects.csv")
    for name, genes in {"essential": ESSENTIAL, "other": OTHER, "absent": ["X", "Y"]}.items():
        (tmp_path / f"{name}.txt").write_text("\n".join(genes))

    def status(*arguments):
        return CliRunner().invoke(main, ["many", "effects.csv", "--lower-is-better", *arguments]).exit_code

    controls = ["--sets", "essential.txt", "--negative", "other.txt"]
    assert status(*controls, "--json", "qc.json", "--html", "qc.html", "--multiqc", "qc_mqc.json") == 1
    assert [pair["verdict"] for pair in json.loads((tmp_path / "qc.json").read_text())["pairs"][:2]] == ["fail", "pass"]
    assert status(*controls, "--score", "screen 1") == status(*controls, "--exit-zero") == status(*controls[:2]) == 0
    assert status("--sets", "absent.txt") == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_separation": -1.25}, "min_separation"),
        ({"min_size": 10, "max_size": 5}, "max_size"),
        ({"negative": []}, "negative lists no genes"),
        ({"by": "gene", "layer": "counts"}, "one or the other"),
        ({"negatives": OTHER}, "Did you mean negative"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cr.validate_many(screens(0), ESSENTIAL, **options)

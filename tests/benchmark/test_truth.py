"""The ways to give a benchmark its scores and its truth."""

import json
import pickle

import calibrank as cr
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from calibrank.cli import main
from calibrank.sources import batches, stacked
from click.testing import CliRunner


def patients(n=12, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"case": np.repeat([f"P{at}" for at in range(n)], 20), "gene": [f"G{at}" for at in range(20)] * n}
    )
    table["true"] = np.tile(np.arange(20), n) == np.repeat(random.integers(20, size=n), 20)
    return table.assign(
        **{name: (size * table.true + random.normal(size=len(table))).round(2) for name, size in [("a", 2), ("b", 1)]}
    )


TABLE = patients()
TRUTH = TABLE.loc[TABLE.true, ["case", "gene"]]
OPTIONS = {"scores": ["a", "b"], "by": "case"}
EXPECTED = cr.benchmark_scores(TABLE, label="true", **OPTIONS).to_dict()


def figures(result):
    content = result if isinstance(result, dict) else result.to_dict()
    return {key: content[key] for key in ("summary", "comparisons", "groups", "curves", "best")}


def command(*arguments):
    done = CliRunner().invoke(main, ["benchmark", *map(str, arguments), "--json", "-"])
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def test_each_kind_of_truth_gives_the_same(tmp_path):
    TRUTH.to_csv(tmp_path / "truth.csv", index=False)
    scores, words = TABLE.drop(columns="true"), TABLE.assign(true=np.where(TABLE.true, "causal", "other"))
    results = [
        cr.benchmark_scores(words, label="true", event="causal", **OPTIONS),
        cr.benchmark_scores(scores, truth=TRUTH, **OPTIONS),
        cr.benchmark_scores(scores, truth=tmp_path / "truth.csv", id="gene", **OPTIONS),
        cr.benchmark_scores(scores, truth=TRUTH.assign(gene=TRUTH.gene.str.lower()).to_dict("list"), **OPTIONS),
        cr.benchmark_scores(scores, truth=TRUTH.rename(columns={"gene": "symbol"}), id="gene", **OPTIONS),
        cr.benchmark_scores(scores, truth=TRUTH, id=["case", "gene"], **OPTIONS),
        cr.benchmark_scores(
            scores, truth=words[["case", "gene", "true"]][::-1], label="true", event="causal", **OPTIONS
        ),
    ]
    assert [figures(result) == figures(EXPECTED) for result in results] == [True] * len(results)


def test_the_tables_are_of_the_kind_given_and_the_result_pickles():
    for table, kind in [(pl.from_pandas(TABLE), pl.DataFrame), (pa.table(TABLE), pa.Table), (TABLE, pd.DataFrame)]:
        result = pickle.loads(pickle.dumps(cr.benchmark_scores(table, label="true", **OPTIONS)))
        assert all(isinstance(found, kind) for found in (result.summary, result.comparisons, result.groups))
        assert figures(result) == figures(EXPECTED)


def test_a_true_item_that_is_absent_is_like_one_without_a_score():
    is_lost = (TABLE.case == "P0") | (TABLE.true & (TABLE.case == "P1"))
    result = cr.benchmark_scores(TABLE[~is_lost], truth=TRUTH, **OPTIONS)
    blanked = TABLE.assign(a=TABLE.a.mask(is_lost), b=TABLE.b.mask(is_lost))[~is_lost | TABLE.true]
    pd.testing.assert_frame_equal(result.groups, cr.benchmark_scores(blanked, label="true", **OPTIONS).groups)
    assert (result.counts["truth_not_in_scores"], result.counts["groups_not_in_scores"]) == (2, 1)
    assert "true_items_absent" in [finding.code for finding in result.findings]


def test_with_labels_only_shared_items_count_and_the_truth_may_hold_the_groups():
    table = TABLE.assign(item=TABLE.case + TABLE.gene)
    truth = table[["item", "case", "true"]].assign(true=table.true.astype(float).mask(table.index % 10 == 0))[30:]
    result = cr.benchmark_scores(table[["item", "a", "b"]][:-25], truth=truth, label="true", id="item", **OPTIONS)
    shared = table[30:-25][lambda rows: rows.index % 10 > 0]
    assert figures(result) == figures(cr.benchmark_scores(shared, label="true", **OPTIONS))
    reasons = ("rows", "rows_not_in_truth", "truth_without_a_label", "truth_not_in_scores")
    assert [result.counts[reason] for reason in reasons] == [215, 215 - len(shared), 21, 23]


def test_an_item_with_several_rows_takes_its_best_score():
    worse = TABLE.assign(a=TABLE.a - 1, b=np.nan).sample(frac=0.5, random_state=0)
    result = cr.benchmark_scores(pd.concat([worse, TABLE]), truth=TRUTH, id="gene", **OPTIONS)
    assert figures(result) == figures(EXPECTED)
    assert result.counts["repeated_rows_merged"] == len(worse)
    unnamed = TABLE.assign(gene=TABLE.gene.where(TABLE.true, np.where(TABLE.index % 2, "NA", None)))
    assert figures(cr.benchmark_scores(unnamed, truth=TRUTH, id="gene", **OPTIONS)) == figures(EXPECTED)


def test_direction_by_score_and_by_size():
    turned = cr.benchmark_scores(TABLE.assign(b=-TABLE.b), label="true", higher_is_better={"B": False}, **OPTIONS)
    signed = TABLE.assign(a=(TABLE.a + 9) * (-1) ** TABLE.index.to_numpy(), b=TABLE.b + 9)
    assert (
        figures(turned)
        == figures(cr.benchmark_scores(signed, label="true", transform="absolute", **OPTIONS))
        == figures(EXPECTED)
    )
    backwards = cr.benchmark_scores(TABLE.assign(a=-TABLE.a), label="true", **OPTIONS)
    assert "worse_than_chance" in [finding.code for finding in backwards.findings]


def test_gene_sets_have_a_union_and_a_column_each():
    genes, sets = (
        TABLE[TABLE.case == "P0"],
        {"first": ["G1", "G2", "ABSENT"], "second": ["g3", "G4"], "third": ["NONE"]},
    )
    result = cr.benchmark_scores(genes, truth=sets, scores=["a", "b"], k=20, n_resamples=50)
    assert result.estimates()["recall_at_20"]["a"].value == pytest.approx(4 / 6)
    assert {
        name: part.estimates()["recall_at_20"]["a"].value for name, part in result.truth_sets.items()
    } == pytest.approx({"first": 2 / 3, "second": 1})
    assert "| Score | first | second |" in result.to_markdown()
    assert "truth_set_absent" in result.to_json()


def test_several_columns_of_labels_or_tables():
    table = TABLE.assign(other=TABLE.gene == "G0")
    for options in ({"label": ["true", "other"]}, {"truth": {"true": TRUTH, "other": TRUTH.assign(gene="G0")}}):
        result = cr.benchmark_scores(table, **options, **OPTIONS)
        assert figures(result) == figures(result.truth_sets["true"]) == figures(EXPECTED)
        assert figures(result.truth_sets["other"]) == figures(cr.benchmark_scores(table, label="other", **OPTIONS))


@pytest.mark.parametrize(
    "truth", [{"label": "true"}, {"truth": TRUTH}, {"truth": TABLE[["case", "gene", "true"]], "label": "true"}]
)
def test_streams_and_dask_give_what_memory_gives(truth, tmp_path, monkeypatch):
    dd = pytest.importorskip("dask.dataframe")
    monkeypatch.setattr(batches, "STREAM_ABOVE_ROWS", 10)
    monkeypatch.setattr(batches, "BATCH_ROWS", 50)
    table = TABLE[TABLE.case != "P3"]
    expected = figures(cr.benchmark_scores(table, **truth, **OPTIONS))
    for name, rows in {"sorted": table, "shuffled": table.sample(frac=1, random_state=0)}.items():
        rows.to_parquet(tmp_path / name, row_group_size=50, index=False)
        assert figures(cr.benchmark_scores(tmp_path / name, **truth, **OPTIONS)) == expected
    assert figures(cr.benchmark_scores(dd.from_pandas(rows, npartitions=3, sort=False), **truth, **OPTIONS)) == expected
    ungrouped = {"label": "true", "scores": "a", "n_resamples": 20}
    assert figures(cr.benchmark_scores(dd.from_pandas(table, npartitions=3), **ungrouped)) == figures(
        cr.benchmark_scores(table, **ungrouped)
    )


def test_exomisers_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(stacked, "_BATCH_ROWS", 50)
    (folder := tmp_path / "results").mkdir()
    TRUTH.rename(columns={"gene": "GENE_SYMBOL"}).to_csv(tmp_path / "solved.tsv", sep="\t", index=False)
    for case, rows in TABLE.groupby("case"):
        both = pd.concat([rows.assign(MOI="AD"), rows.assign(MOI="AR", a=rows.a - 1)[:5]]).sort_values(
            "a", ascending=False
        )
        genes = {
            "#RANK": range(1, 26),
            "ID": both.gene + "_" + both.MOI,
            "GENE_SYMBOL": both.gene,
            "MOI": both.MOI,
            "a": both.a,
            "b": both.b,
        }
        pd.DataFrame(genes).to_csv(folder / f"{case}-exomiser.genes.tsv", sep="\t", index=False)
        for other in ("variants.tsv", "html", "json", "vcf.gz"):
            (folder / f"{case}-exomiser.{other}").write_text("#RANK\tID\n1\tx\n")
    arguments = [folder, "--truth", tmp_path / "solved.tsv", "--id", "gene_symbol", "--score", "a", "--score", "b"]
    assert figures(command(*arguments)) == figures(EXPECTED)
    (folder / "P0-exomiser.genes.tsv").write_text("#RANK\tID\tGENE_SYMBOL\tMOI\ta\tb\n")
    lacking = cr.benchmark_scores(TABLE[TABLE.case != "P0"], truth=TRUTH, **OPTIONS)
    assert figures(command(*arguments, "--by", "case")) == figures(lacking)


def test_phevals_folders_whose_rank_zero_is_a_miss(tmp_path):
    is_lost = TABLE.true & TABLE.case.isin(["P1", "P2"])
    for tool in "ab":
        (folder := tmp_path / tool / "pheval_gene_results").mkdir(parents=True)
        for case, rows in TABLE.groupby("case"):
            is_listed = ~is_lost[rows.index] | (tool == "b")
            result = {
                "rank": rows[tool].rank(method="max", ascending=False).astype(int) * is_listed,
                "score": rows[tool] * is_listed,
            }
            result |= {"gene_symbol": rows.gene, "true_positive": rows.true}
            pd.DataFrame(result).sort_values("rank").to_parquet(folder / f"{case}-gene_result.parquet", index=False)
    found = command(
        tmp_path / "a", tmp_path / "b", "--label", "true_positive", "--id", "gene_symbol", "--score", "score"
    )
    assert figures(found) == figures(
        cr.benchmark_scores(TABLE.assign(a=TABLE.a.mask(is_lost)), label="true", **OPTIONS)
    )


def test_several_files_are_parts_patients_or_tools(tmp_path):
    def written(**tables):
        for name, table in tables.items():
            table.to_csv(tmp_path / f"{name}.csv", index=False)
        return [tmp_path / f"{name}.csv" for name in tables]

    (truth,) = written(truth=TRUTH)
    common, both = ["--truth", truth, "--id", "gene", "--by", "case"], ["--score", "a", "--score", "b"]
    own_columns = written(first=TABLE.drop(columns="b"), second=TABLE.drop(columns="a")[::-1])
    one_name = written(a=TABLE[["case", "gene"]].assign(s=TABLE.a), b=TABLE[["case", "gene"]].assign(s=-TABLE.b))
    runs = [
        [*written(top=TABLE[:110], rest=TABLE[110:]), *both],
        [*written(**{case: rows.drop(columns="case") for case, rows in TABLE.groupby("case")}), *both],
        [*own_columns, *both],
        [*one_name, "--score", "s", "--lower", "b"],
        [f"a={one_name[0]}", f"b={one_name[1]}", "--score", "s", "--lower", "b"],
    ]
    assert [figures(command(*run, *common)) == figures(EXPECTED) for run in runs] == [True] * len(runs)


@pytest.mark.parametrize(("kept", "options"), [([], {}), ([], {"by": "case"}), (["case"], {"by": "case"})])
def test_a_folder_of_plain_files(kept, options, tmp_path):
    for case, rows in TABLE.groupby("case"):
        rows[[*kept, "true", "a", "b"]].to_csv(tmp_path / f"{case}.tsv.gz", sep="\t", index=False)
    assert figures(cr.benchmark_scores(tmp_path, label="true", scores=["a", "b"], **options)) == figures(EXPECTED)


def test_score_files_of_two_tools_against_labelled_variants(tmp_path):
    table = TABLE.assign(chrom="1", pos=TABLE.index + 100, ref="A", alt="G")
    key = ["chrom", "pos", "ref", "alt"]
    files = {
        "truth": table[[*key, "true"]],
        "first": table[[*key, "a"]][20:],
        "second": table[[*key, "b"]].assign(chrom="chr1"),
    }
    for name, rows in files.items():
        rows.to_csv(tmp_path / f"{name}.tsv", sep="\t", index=False)
    options = {"label": "true", "scores": ["a", "b"], "n_resamples": 50}
    found = cr.benchmark_scores(
        [tmp_path / "first.tsv", tmp_path / "second.tsv"], truth=tmp_path / "truth.tsv", **options
    )
    assert figures(found) == figures(cr.benchmark_scores(table.assign(a=table.a[20:]), **options))


def test_tools_with_lists_of_their_own():
    lists = {"a": TABLE[TABLE.a > 0][["case", "gene", "a"]], "b": TABLE[TABLE.b > 0][["case", "gene", "b"]]}
    outer = lists["a"].merge(lists["b"], how="outer")
    found, expected = (cr.benchmark_scores(table, truth=TRUTH, **OPTIONS) for table in (lists, outer))
    pd.testing.assert_frame_equal(found.groups, expected.groups)
    pd.testing.assert_frame_equal(found.comparisons, expected.comparisons)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"true": TABLE.index % 3}, {"label": "true"}, "must be bool, or 0 and 1"),
        ({"true": list("abc") * 80}, {"label": "true", "event": "a"}, "two labels"),
        ({"true": list("ab") * 120}, {"label": "true"}, "event="),
        ({"true": False}, {"label": "true"}, "None of the rows"),
        ({"case": TABLE.case.mask(TABLE.index == 7)}, {"label": "true"}, "'case' is missing in row 7"),
        ({"w": -1.0}, {"label": "true", "weight": "w"}, "not negative"),
        ({"gene": "G0"}, {"label": "true", "id": "gene"}, "differ in column 'true'"),
        ({}, {}, "Say which rows are true"),
        ({}, {"truth": ["TP53"]}, "Nothing in the truth matches"),
        ({}, {"truth": TRUTH.assign(case=TRUTH.case + "x")}, "Nothing in the truth matches"),
        ({}, {"truth": TRUTH.rename(columns={"case": "patient"}), "id": "gene"}, "'patient' names the same groups"),
        ({}, {"truth": pd.concat([TRUTH.assign(y=0), TRUTH.assign(y=1)]), "label": "y"}, "both true and false"),
        ({}, {"label": "true", "higher_is_better": {"c": False}}, "not one of the scores"),
        ({}, {"label": "true", "k": 0}, "above 0"),
        ({}, {"label": "true", "metric": "auc"}, "metric must be one of"),
    ],
)
def test_bad_input_names_its_cause(changes, options, message):
    with pytest.raises(ValueError, match=message):
        cr.benchmark_scores(TABLE.assign(**changes), **options, **OPTIONS)


@pytest.mark.parametrize("by", ["case", None])
def test_the_report_has_its_figures_and_keeps_names_as_text(by):
    result = cr.benchmark_scores(
        TABLE.rename(columns={"a": "<b>$a$"}), label="true", scores=["<b>$a$", "b"], by=by, n_resamples=20
    )
    page = result.to_html()
    assert page.count("<svg") == 4
    assert "<b>$a$" not in page
    assert "Leaderboard" in page
    assert len(json.loads(result.to_multiqc())["data"]) == 2
    assert "Holm" in result.methods()


def test_groups_under_another_heading_are_never_taken_for_a_gene_set(tmp_path):
    numbered = TABLE.assign(case=TABLE.case.str[1:].astype(int))
    numbered.loc[numbered.true, ["case", "gene"]].rename(columns={"case": "patient"}).to_csv(
        tmp_path / "t.csv", index=False
    )
    for options in ({}, {"id": "gene"}):
        with pytest.raises(ValueError, match="'patient' names the same groups"):
            cr.benchmark_scores(numbered, truth=tmp_path / "t.csv", **options, **OPTIONS)


def test_a_group_called_na_is_pointed_out():
    result = cr.benchmark_scores(TABLE.replace({"case": {"P0": "NA"}}), label="true", **OPTIONS)
    assert "group_looks_missing" in [finding.code for finding in result.findings]


def test_a_column_of_labels_that_was_not_named_is_pointed_out():
    assert (
        "'true' holds labels" in cr.benchmark_scores(TABLE, truth=TABLE[["case", "gene", "true"]], **OPTIONS).notes[0]
    )


@pytest.mark.parametrize("scale", [1e-200, 7, 1e200])
def test_only_the_ratios_of_weights_matter(scale):
    table, options = TABLE.assign(w=TABLE.index % 4), {"label": "true", "scores": "a", "weight": "w", "n_resamples": 50}
    expected, found = (
        cr.benchmark_scores(rows, **options).summary for rows in (table[table.w > 0], table.assign(w=scale * table.w))
    )
    pd.testing.assert_frame_equal(found, expected)


def test_a_causal_variant_for_each_patient_in_any_spelling():
    position = TABLE.gene.str[1:].astype(int) + 100
    table = TABLE.drop(columns="gene").assign(chrom="chr1", pos=position, ref="A", alt="G")
    truth = pd.DataFrame({"case": TABLE.case, "variant": "1-" + position.astype(str) + "-a-g"})[TABLE.true]
    assert figures(cr.benchmark_scores(table, truth=truth, **OPTIONS)) == figures(EXPECTED)
    words = table.assign(true=np.where(TABLE.true, "Likely pathogenic", "Benign"))
    unsure = words.assign(true="Uncertain_significance", pos=position + 50)
    assert figures(cr.benchmark_scores(pd.concat([words, unsure]), label="true", **OPTIONS)) == figures(EXPECTED)


IS_LATE = TABLE.index >= 120
ENSEMBL = "ENSG" + TABLE.gene.str[1:].str.zfill(11)


@pytest.mark.parametrize(
    ("listed", "scored"),
    [
        (TABLE.gene, TABLE.gene.mask(IS_LATE, TABLE.gene.str.lower())),
        (TABLE.gene.mask(IS_LATE, TABLE.gene.str.lower()), TABLE.gene.where(IS_LATE, TABLE.gene.str.lower())),
        (ENSEMBL, ENSEMBL + np.where(IS_LATE, ".2", ".1")),
    ],
    ids=["case", "crossed", "versions"],
)
def test_each_group_may_spell_its_ids_in_its_own_way(listed, scored):
    scores, labels = TABLE.drop(columns="true").assign(gene=scored), TABLE[["case", "true"]].assign(gene=listed)
    for truth in ({"truth": labels[labels.true].drop(columns="true")}, {"truth": labels, "label": "true"}):
        assert figures(cr.benchmark_scores(scores, id="gene", **truth, **OPTIONS)) == figures(EXPECTED)
    as_set = cr.benchmark_scores(scores, id="gene", truth=list(listed[:3]), **OPTIONS)
    assert as_set.counts["true_rows"] == 3 * 12


def test_a_truth_by_group_counts_each_item_only_in_its_own_group(tmp_path):
    by_case = TRUTH.set_index("case").gene
    lists = {case: [gene] for case, gene in by_case.items()}
    cr.GeneSet(lists).write_gmt(tmp_path / "solved.gmt")
    for truth in (by_case, by_case.to_dict(), lists, tmp_path / "solved.gmt"):
        assert figures(cr.benchmark_scores(TABLE, truth=truth, id="gene", **OPTIONS)) == figures(EXPECTED)


def test_a_cell_of_the_truth_may_list_several_items():
    truth = pd.DataFrame({"case": ["P0", "P1", "P2"], "gene": ["G1;G2", "G3, G4", "G5"]})
    result = cr.benchmark_scores(TABLE[:60], truth=truth, id="gene", **OPTIONS)
    assert (result.groups.n_positive[:3].tolist(), result.counts["true_rows"]) == ([2, 2, 1], 5)


def test_unsolved_cases_in_a_file_are_not_misses(tmp_path):
    TRUTH.assign(gene=TRUTH.gene.mask(TRUTH.index > 120)).to_csv(tmp_path / "truth.csv", index=False, na_rep="NA")
    with pytest.raises(cr.InputError, match="id is missing in row 6"):
        cr.benchmark_scores(TABLE, truth=tmp_path / "truth.csv", id="gene", **OPTIONS)


def test_tools_that_spell_ids_differently_are_lined_up():
    first, second = (TABLE[["case", "gene"]].assign(score=TABLE[name]) for name in "ab")
    tools = [first, second.assign(gene=second.gene.str.lower())]
    result = cr.benchmark_scores(tools, truth=TRUTH, id="gene", by="case", scores="score")
    assert result.summary.value.tolist() == [row["value"] for row in EXPECTED["summary"]]


def test_tools_that_share_only_a_few_candidates_are_not_parts_of_one_table():
    first = TABLE[["case", "gene"]].assign(score=TABLE.a)
    second = first.assign(gene=first.gene.where(TABLE.true, first.gene + "X"), score=TABLE.b)
    result = cr.benchmark_scores([first, second], truth=TRUTH, id="gene", by="case", scores="score")
    found = result.summary.query("metric == 'reciprocal_rank'").value.tolist()
    assert found == [row["value"] for row in EXPECTED["summary"] if row["metric"] == "reciprocal_rank"]


def test_a_sheet_of_a_workbook_is_a_truth_like_any_table(tmp_path):
    with pd.ExcelWriter(book := tmp_path / "supplement.xlsx") as writer:
        TRUTH.to_excel(writer, sheet_name="solved", index=False)
        TABLE[["case", "gene", "true"]].to_excel(writer, sheet_name="labels", index=False)
    scores, sheets = TABLE.drop(columns="true"), [f"{book}::solved", f"{book}::labels"]
    for truth in ({"truth": sheets[0]}, {"truth": sheets[1], "label": "true"}, {"truth": sheets}):
        assert figures(cr.benchmark_scores(scores, id="gene", **truth, **OPTIONS)) == figures(EXPECTED)


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_merged_repeats_keep_the_order_of_large_integers(higher_is_better):
    scores = (2**60 + np.array([5, 0, 4, 3, 2, 1])) * (1 if higher_is_better else -1)
    table = {"gene": list("AABCDE"), "true": [1, 1, 1, 0, 0, 0], "s": scores}
    result = cr.benchmark_scores(table, label="true", scores=["s"], id="gene", higher_is_better=higher_is_better)
    assert result.rows("summary", "roc_auc")[0]["value"] == 1

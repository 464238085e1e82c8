"""A ranking and its controls settle what is in doubt about each other. All files are synthetic."""

import datetime
import json
from decimal import Decimal

import calibrank as cr
import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from calibrank.data.near_misses import near_misses
from calibrank.sources.columns import as_texts

TWO_SETS = {"one": ("AAA1", "BBB2"), "two": ("BBB2", "CCC3")}


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="known.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return saved


def ranking(*best):
    return {"gene": [*best, *(f"F{n}" for n in range(100 - len(best)))], "score": list(range(100, 0, -1))}


def counts(table, controls, **options):
    found = cr.validate_ranking(table, positive=controls, **options).positive
    return found.n_found, found.n_listed


@pytest.mark.parametrize("rest", ["\nAAA1\nBBB2\n", ",note\nAAA1,a\nBBB2,b\n"])
@pytest.mark.parametrize(
    ("first", "is_heading"),
    [("IDS", False), ("ZZZ9", False), ("p53", False), ("C9orf72", False), ("KRAS", False), ("x", True), ("Kras", True), ("essential", True), ("Gene", True), ("MY_SET", True), ("cluster3", True)],
)  # fmt: skip
def test_a_first_line_is_a_gene_if_the_ranking_has_it(saved, first, is_heading, rest):
    genes = cr.read_gene_set(saved(first + rest))
    assert counts(ranking(first, "AAA1", "BBB2"), genes) == (3, 3)
    assert counts(ranking("AAA1", "BBB2"), genes) == (2, 3 - is_heading)


def test_doubts_follow_their_sets_and_the_report_says_how_they_ended(saved):
    path = saved("Kras\nAAA1\nBBB2\n")
    for controls in [path, [path, "housekeeping"], {"mine": path}]:
        result = cr.validate_ranking(ranking("KRAS", "AAA1", "BBB2"), positive=controls)
        assert result.positive.n_found == 3
        assert result.provenance.inputs[0].notes == ["line 1 ('Kras') is a gene of the ranking"]
    assert counts(ranking("IDS", "AAA1"), saved("IDs\nAAA1\n")) == (1, 1)


@pytest.mark.parametrize(
    "text",
    [
        "ADIPOGENESIS\n> Genes of fat cells\nAAA1\nBBB2\nCCC3\n",
        "My list\nChosen by hand from two papers\nGene\nAAA1\nBBB2\nCCC3\n",
        "MY_SET\nhttps://example.org/MY_SET\nAAA1\nBBB2\nCCC3\n",
        "gene\nAAA1\ngene\nBBB2\nCCC3\n",
        "'AAA1'\n\u201cBBB2\u201d\n\"CCC3\"\n",
        "['AAA1', 'BBB2', 'CCC3']\n",
        '["AAA1", "BBB2", "CCC3"]',
        "AAA1,\nBBB2,\nCCC3\n",
        "AAA1 /// BBB2\nCCC3\n",
        "AAA1/BBB2\nCCC3\n",
        "AAA1 BBB2\nCCC3\n",
        "AAA1\nBBB2,CCC3\nAAA1\n",
        "AAA1,1.0\nBBB2,1.0\nCCC3,0.5\n",
        "external_gene_name,log2FoldChange\nAAA1,1\nBBB2,2\nCCC3,3\n",
        "baseMean\tpadj\nAAA1\t10\t0.1\nBBB2\t20\t0.2\nCCC3\t30\t0.3\n",
        "what,direction\nAAA1,up\nBBB2,down\nCCC3,up\n",
        "ensembl_gene_id,external_gene_name\nENSG00000000001,AAA1\nENSG00000000002,BBB2\nENSG00000000003,CCC3\n",
        "ID\tDescription\tGeneRatio\tp\tgeneID\nGO:1\tfat cells\t2/9\t0.1\tAAA1/BBB2\nGO:2\tcell cycle\t2/9\t0.2\tBBB2/CCC3\n",
        "Term\tP-value\tGenes\nfat cells\t0.1\tAAA1;BBB2\ncell cycle\t0.2\tCCC3\n",
        "AAA1\tX\nBBB2\t4\nCCC3\t17\n",
    ],
)
def test_sets_as_they_are_exported(saved, text):
    assert cr.read_gene_set(saved(text)).genes == ("AAA1", "BBB2", "CCC3")


@pytest.mark.parametrize(
    ("text", "genes"),
    [
        ("7157.0\n672.0\n", ("7157", "672")),
        ("0\n7157\n672\n", ("7157", "672")),
        (",0\n0,7157\n1,672\n", ("7157", "672")),
        ("PIP1;2\nTP53|7157\nBRCA1/2\nl(2)gl\n", ("PIP1;2", "TP53|7157", "BRCA1/2", "l(2)gl")),
        ("w\ny\nnan\nSxl\n", ("w", "y", "nan", "Sxl")),
        ("Kras\nTrp53\nMyc\n", ("Kras", "Trp53", "Myc")),
        ("gene_a\ngene_b\ngene_c\n", ("gene_a", "gene_b", "gene_c")),
        ('"","logFC","direction"\n"7001",2.5,"up"\n"602",-1.5,"down"\n"4003",0.1,"up"\n', ("7001", "602", "4003")),
    ],
)
def test_odd_ids_stay_whole(saved, text, genes):
    assert cr.read_gene_set(saved(text)).genes == genes


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pairs.csv", "term,gene\none,AAA1\none,BBB2\ntwo,BBB2\ntwo,CCC3\n"),
        ("pairs.csv", "source,target,weight\none,AAA1,1\none,BBB2,1\ntwo,BBB2,1\ntwo,CCC3,1\n"),
        ("pairs.tsv", "one\tAAA1\none\tBBB2\ntwo\tBBB2\ntwo\tCCC3\n"),
        ("cells.tsv", "set\tgenes\none\tAAA1,BBB2\ntwo\tBBB2, CCC3\n"),
        ("enrichr.txt", "one\t\tAAA1,1.0\tBBB2,0.5\t\ntwo\t\tBBB2,1.0\tCCC3,1\t\n"),
        ("bare.gmt", "one\tAAA1\tBBB2\ntwo\tBBB2\tCCC3\n"),
        ("bare.gmx", "one\ttwo\nAAA1\tBBB2\nBBB2\tCCC3\n"),
        ("sets.json", json.dumps(TWO_SETS, indent=1)),
        ("msigdb.json", json.dumps({name: {"pmid": "1", "geneSymbols": ids} for name, ids in TWO_SETS.items()})),
        ("msigdb.tsv", "".join(f"STANDARD_NAME\t{name}\nPMID\t\nGENE_SYMBOLS\t{','.join(ids)},\n" for name, ids in TWO_SETS.items())),
    ],
)  # fmt: skip
def test_collections(saved, name, text):
    assert cr.read_gene_set(saved(text, name)).sources == TWO_SETS
    assert cr.read_gene_set(saved(text, name), "TWO").sources == {"two": TWO_SETS["two"]}


def test_the_ranking_shows_that_a_gmt_has_no_descriptions(saved):
    path = saved("one\tAAA1\tBBB2\ntwo\tCCC3\tDDD4\n", "sets.gmt")
    assert counts(ranking("AAA1", "BBB2", "DDD4"), path) == (3, 4)
    assert counts(ranking("BBB2", "DDD4"), path) == (2, 2)


def test_a_gmx_is_padded(saved):
    path = saved("one\ttwo\tthree\nna\tna\tna\nA1\tB1\tC1\nA2\tB2\tnull\nA3\tNA\tnull\n", "sets.gmx")
    assert cr.read_gene_set(path).sources == {"one": ("A1", "A2", "A3"), "two": ("B1", "B2"), "three": ("C1",)}


def test_a_control_matches_by_its_whole_cell_or_its_tables_other_ids(saved):
    assert counts(ranking("AAA1///BBB2", "CCC3"), saved("AAA1///BBB2\nCCC3\n")) == (2, 2)
    assert counts(ranking("7157", "672"), saved("GENE\tENTREZ_ID\nTP53\t7157\nBRCA1\t672\n")) == (2, 2)


def test_sheets_and_frames_of_controls(tmp_path):
    pairs = pd.DataFrame([(name, gene) for name, ids in TWO_SETS.items() for gene in ids], columns=["term", "gene"])
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pairs.to_excel(book, sheet_name="pairs", index=False)
        pd.DataFrame({"up": ["AAA1"], "down": ["ZZZ9"]}).to_excel(book, sheet_name="hits", index=False)
    table = ranking("AAA1", "BBB2", "CCC3")
    for controls, n in [(f"{path}::pairs", 3), (f"{path}::pairs::one", 2), (f"{path}::hits::up", 1), (pairs, 3), (pl.DataFrame(pairs), 3), (cr.open_file(path, sheet="pairs"), 3)]:  # fmt: skip
        assert counts(table, controls) == (n, n)
    with pytest.raises(cr.InputError, match=r"book\.xlsx::pairs"):
        counts(table, path)
    with pytest.raises(cr.InputError, match=r"book\.xlsx::hits::COLUMN"):
        counts(table, f"{path}::hits")


@pytest.mark.parametrize(
    ("columns", "control", "chosen"),
    [
        ({"gene": ["ENSG1", "ENSG2"], "symbol": ["A1", "B1"]}, "A1", "symbol"),
        ({"gene": ["ENSG1", "ENSG2"], "name": ["A1", "B1"]}, "A1", "name"),
        ({"nearest": ["A1", "B1"], "gene": ["B1", "A1"]}, "A1", "gene"),
        ({"what": ["A1", "B1"], "note": ["x", "y"]}, "A1", "what"),
        ({"entrez_id": [7157, 672], "direction": ["up", "down"]}, 7157, "entrez_id"),
        ({"what": [7157, 672], "n": [10, 20]}, 7157, "what"),
        ({"Name": ["A1", "B1"], "Description": ["A1", "B1"]}, "A1", "Name"),
        ({"gene_id": ["ENSG00000075624", "ENSG2"], "gene_name": ["ACTB", "GAPDH"]}, "housekeeping", "gene_name"),
        ({"length": [7157, 672], "what": ["A1", "B1"]}, 7157, "what"),
        ({"gene": ["B1", "C1"], "note": ["x", "y"]}, "A1", "gene"),
    ],
)
def test_the_gene_column_holds_the_controls(columns, control, chosen, tmp_path):
    (frame := pd.DataFrame(columns | {"score": [2.5, 1.5]})).to_csv(tmp_path / "table.csv")
    for table in (frame, frame.iloc[:, ::-1], tmp_path / "table.csv"):
        assert cr.validate_ranking(table, positive=[control]).provenance.parameters["gene"] == chosen


def test_two_columns_that_hold_the_controls_are_refused():
    with pytest.raises(cr.InputError, match="candidates are 'bait', 'prey'"):
        counts({"bait": ["A1", "B1"], "note": ["x", "y"], "prey": ["B1", "A1"], "score": [1, 2]}, ["A1"])


def test_scores_by_gene_and_bare_lists(saved):
    scores = {"7157": 3.0, "672": 2.0, "3845": 1.0}
    series, ids = pd.Series(scores), list(scores)
    files = [saved(f"{top}7157\n672\n3845\n", f"{len(top)}.txt") for top in ("", "entrez\n", "# best first\n")]
    for table in [scores, series, series.rename("lfc").rename_axis("id"), series.rename(index=int), ids, np.array(ids), pl.Series(ids), list(map(int, ids)), *files]:  # fmt: skip
        result = cr.validate_ranking(table, positive=[7157])
        assert (result.n_ranked, result.positive.median_percentile) == (3, 1)
    assert counts(saved("Kras\nAAA1\nBBB2\n"), ["Kras"]) == (1, 1)
    for table, options, cause in [(ids, {"higher_is_better": False}, "best first"), ([0.5, 0.1], {}, "no gene ids"), (pd.Series([0.5]), {}, "as its index")]:  # fmt: skip
        with pytest.raises(cr.InputError, match=cause):
            counts(table, [7157], **options)


def test_near_misses():
    ids = ["HLA.DRA", "AAA1///AAA1P2", "AAA1-AS1-LONGER", "TP53", "BRAC1", "BBS2", "X7157", "NKX2-1(ENSG1).M1", "KRAS"]
    missing = ["BRCA1", "BBS1", "TP53_HUMAN", "AAA1", "7157", "HLA-DRA", "NKX2-1", "KRAS"]
    closest = [("HLA-DRA", ids[0]), ("AAA1", ids[1]), ("NKX2-1", ids[7]), ("TP53_HUMAN", "TP53"), ("BRCA1", "BRAC1"), ("7157", "X7157")]  # fmt: skip
    for order in (ids, ids[::-1]):
        assert list(near_misses(missing, as_texts(order, "ids")).items()) == closest


DAY = datetime.date(2020, 1, 2)


@pytest.mark.parametrize(
    ("column", "text"),
    [
        ([Decimal("7157.00"), None], "7157"),
        (pa.array([Decimal("7157.00"), None]), "7157"),
        ([DAY, None], "2020-01-02"),
        (pa.array([DAY, None]), "2020-01-02"),
        (pl.Series([DAY, None]).cast(pl.Datetime("ns")), "2020-01-02"),
        (np.array([DAY, None], "datetime64[ns]"), "2020-01-02"),
        (pd.to_datetime(pd.Series([DAY, None])), "2020-01-02"),
        (pd.to_datetime(pd.Series([DAY, None])).astype("category"), "2020-01-02"),
        (pd.to_datetime(pd.Series([DAY, None])).dt.to_period("M"), "2020-01"),
        (pd.Series([pd.Timestamp("2020-01-02 03:04"), None]), "2020-01-02 03:04:00"),
        (pd.Series(pd.cut([1, np.nan], [0, 2])), "(0.0, 2.0]"),
    ],
)
def test_decimals_and_dates_are_labels(column, text):
    assert as_texts(column, "labels").to_list() == [text, None]


def test_columns_of_other_shapes():
    y, scores = np.array([0, 0, 1, 1]), np.array([0.1, 0.4, 0.35, 0.8])
    for column in (
        scores[:, None],
        scores[:, None].tolist(),
        da.from_array(scores, 3),
        da.from_array(scores[:, None], 2),
    ):
        assert cr.roc_auc(y, column) == cr.roc_auc("y", "s", data={"y": y, "s": column}) == 0.75
    assert cr.roc_auc(da.from_array(y, 1), da.from_array(scores, 3)) == 0.75


def test_series_with_the_same_labels_in_another_order_are_refused():
    y, scores = pd.Series([0, 0, 1, 1]), pd.Series([0.1, 0.4, 0.35, 0.8])
    with pytest.raises(cr.InputError, match=r"reindex.*to_numpy"):
        cr.roc_auc("y", "s", data={"y": y, "s": scores[::-1]})
    assert cr.roc_auc("y", "s", data={"y": y, "s": scores.set_axis([7, 6, 5, 4])}) == 0.75


def test_hgnc_with_a_row_for_each_alias(saved):
    rows = "".join(f"TP53\t{alias}\tENSG00000141510\n" for alias in ["p53", "LFS1"])
    aliases = saved("Approved symbol\tAlias symbol\tEnsembl gene ID\n" + rows)
    assert counts(ranking("ENSG00000141510"), ["LFS1"], aliases=aliases) == (1, 1)

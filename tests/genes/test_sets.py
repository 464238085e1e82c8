import gzip
import pickle

import calibrank as cr
import numpy as np
import pandas as pd
import polars as pl
import pytest
from calibrank.data.genes.sets import as_gene_set

GENES = ("TP53", "NA", "ID1")


@pytest.mark.parametrize(
    "content",
    [
        "TP53\nNA\nID1\n",
        "TP53 \r\n\r\nNA\r\nID1\r\nTP53",
        "Gene\nTP53\nNA\nID1\n",
        "Gene symbol\nTP53\nNA\nID1\n",
        "essential\nTP53\nNA\nID1\n",
        "V1\nTP53\nNA\nID1\n",
        "0\nTP53\nNA\nID1\n",
        "TP53 # tumour suppressor\nNA\nID1\n",
        "TP53\tknown gene\nNA\toncogene\nID1\toncogene\n",
        "TP53\tX\nNA\t17\nID1\t12\n",
        "Gene name,Approved symbol\ntumor protein,TP53\nother one,NA\ninhibitor,ID1\n",
        "id,target\n1,TP53\n2,NA\n3,ID1\n",
        "Essential,Gene count\nTP53,3\nNA,2\nID1,2\n",
        "GeneID\nTP53\nNA\nID1\n",
        "# a GRP comment\nTP53\nNA\nID1\n",
        "Table S2. Known genes\n\nsymbol\nTP53\nNA\nID1\n",
        "From the second screen\nTP53\nNA\nID1\n",
        "TP53, NA, ID1\n",
        "TP53 NA ID1\n",
        "TP53\tNM_1\nNA\tNM_2\nID1\tNM_3\n",
        "ENTREZ_ID\tGENE\tnote\n7157\tTP53\ta b\n1\tNA\t\n3397\tID1\tc\n",
        '"","x"\n"1","TP53"\n"2","NA"\n"3","ID1"\n',
        "#gene\tsource\nTP53\tpaper\nNA\tpaper\nID1\tpaper\n",
        "\ufeffTP53\nNA\nID1\n",
    ],
)
def test_lists_as_people_write_them(content, tmp_path):
    (path := tmp_path / "known.txt").write_bytes(content.encode())
    assert cr.read_gene_set(path).sources == {"known": GENES}


@pytest.mark.parametrize(
    ("content", "genes"),
    [
        ("AAMP (14)\nABCE1 (6059)\n", ("AAMP (14)", "ABCE1 (6059)")),
        ("7157\n672\n", ("7157", "672")),
        ("entrez\n7157\n672\n", ("7157", "672")),
        ("GENE1\nGENE2\n", ("GENE1", "GENE2")),
        ("PAR1\nPAR2\n", ("PAR1", "PAR2")),
        ("TP53\n", ("TP53",)),
        ("TP53 (p53)\nKRAS\nEGFR\n", ("TP53 (p53)", "KRAS", "EGFR")),
        ("TP53\nNA\nNA\n", ("TP53",)),
    ],
)
def test_ids_are_not_mistaken_for_anything_else(content, genes, tmp_path):
    (path := tmp_path / "known.txt").write_text(content)
    assert cr.read_gene_set(path).genes == genes


@pytest.mark.parametrize(
    "content",
    [
        "G0, G150, G160\nG1, G170, G180\n",
        "G0 G150 G160\nG1 G170 G180\n",
        "TP53, KRAS, EGFR\nBRCA1, MYC\n",
        "TP53, KRAS\nBRCA1, MYC, EGFR\n",
        "gene,source,pmid\n",
        "7157,672\n3845,4609\n",
        "DNA repair,Cell cycle\nBRCA1,CDK1\nATM,CDK2\n",
    ],
)
def test_several_ids_to_a_line_are_never_read_in_part(content, tmp_path):
    (path := tmp_path / "known.txt").write_text(content)
    with pytest.raises(cr.InputError):
        cr.read_gene_set(path)


@pytest.mark.parametrize("start", ["", "# a comment\n", "HALLMARK_X\n# a link\n", "HALLMARK_X\n> A description\n"])
def test_grp(start, tmp_path):
    (path := tmp_path / "set.grp").write_text(start + "TP53\nNA\nID1\n")
    assert cr.read_gene_set(path).genes == GENES


@pytest.mark.parametrize(
    "mask", [[True, False], np.array([True]), pd.Series([None, True], dtype="boolean"), pl.Series([True])]
)
def test_a_mask_is_not_a_set(mask):
    with pytest.raises(ValueError, match="not the mask"):
        as_gene_set(mask, "positive")


def test_choosing_a_column(tmp_path):
    (path := tmp_path / "table.csv").write_text("up,down\nA,B\nC,\n")
    assert as_gene_set(f"{path}::Down", "positive").sources == {"down": ("B",)}
    (path := tmp_path / "table.csv").write_text("up,down,p\nA,B,0.5\nC,,0.25\n")
    with pytest.raises(ValueError, match="::COLUMN"):
        cr.read_gene_set(path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sets.gmt", "one\tabout it\tA\tB\t\n\ntwo\t\tB\tC\tNA\n"),
        ("sets.gmt.txt.gz", "one\tna\tA\tB\r\ntwo\tna\tB\tC\tNA"),
        ("sets.gmx", "one\ttwo\nna\tna\nA\tB\nB\tC\n\tNA\n"),
        ("sets.gmx", "one\ttwo\n\t\nA\tB\nB\tC\n\tNA\n"),
    ],
)
def test_collections(name, content, tmp_path):
    (path := tmp_path / name).write_bytes(gzip.compress(content.encode()) if name.endswith("gz") else content.encode())
    assert cr.read_gene_set(path).sources == {"one": ("A", "B"), "two": ("B", "C", "NA")}
    assert cr.read_gene_set(path, "TWO").genes == ("B", "C", "NA")
    with pytest.raises(ValueError, match="no set 'three'"):
        cr.read_gene_set(path, "three")


def test_sets_combine_keep_their_sources_and_survive_gmt(tmp_path):
    genes = cr.GeneSet(["A", " B", "A"], "x") | cr.GeneSet({"x": ["C"], '"y" set': ["B"]}) | cr.GeneSet(["C"], "x")
    assert (genes.sources, len(genes)) == ({"x": ("A", "B"), "x (2)": ("C",), '"y" set': ("B",)}, 3)
    genes.write_gmt(tmp_path / "out.gmt")
    assert cr.read_gene_set(tmp_path / "out.gmt") == genes == pickle.loads(pickle.dumps(genes))
    with pytest.raises(ValueError, match="tab or line break"):
        cr.GeneSet(["A\tB"]).write_gmt(tmp_path / "bad.gmt")
    with pytest.raises(ValueError, match="is an input"):
        cr.read_gene_set(tmp_path / "out.gmt").write_gmt(tmp_path / "out.gmt")


@pytest.mark.parametrize(
    "ids",
    [
        ["A", None, "B", ""],
        {"B", "A"},
        np.array(["A", "B"]),
        pd.Series(["A", "B", np.nan]),
        pl.Series(["A", "B"]),
        iter("AB"),
        pd.Index(["A", "B"]),
    ],
)
def test_any_collection_of_ids_is_a_set(ids):
    assert as_gene_set(ids, "positive").genes == ("A", "B")


def test_lists_and_mappings_of_sets(tmp_path):
    (path := tmp_path / "mine.txt").write_text("A\n")
    assert list(as_gene_set(["housekeeping", str(path), cr.GeneSet(["B"], "b")], "positive").sources) == [
        "housekeeping",
        "mine",
        "b",
    ]
    assert len(as_gene_set({"usher": "omim_usher", "mine": path}, "positive")) == 11
    for bad, message in [
        ("TP53", "neither a file nor a built-in"),
        ([], "no genes"),
        (["absent.txt"], "neither a file"),
    ]:
        with pytest.raises(ValueError, match=message):
            as_gene_set(bad, "positive")


def test_built_in_sets():
    assert {name: len(cr.builtin_set(name)) for name in cr.BUILTIN_NAMES} == {
        "omim_usher": 10,
        "syscilia_scgs_v2": 28,
        "housekeeping": 13,
    }
    assert "refuted" in cr.builtin_set("omim_usher").citations["omim_usher"]


@pytest.mark.parametrize(
    "text",
    ['c("IFT88", "BBS1", "MKS1")\n', '[1] "IFT88" "BBS1"\n[3] "MKS1"\n', "IFT88\u200b\n\ufeffBBS1\nMKS1\n"],
    ids=["dput", "print", "invisible"],
)
def test_a_list_that_was_pasted_is_its_genes(tmp_path, text):
    (tmp_path / "genes.txt").write_text(text, "utf-8")
    assert list(cr.read_gene_set(tmp_path / "genes.txt")) == ["IFT88", "BBS1", "MKS1"]


def test_json_records_are_not_taken_for_ids(tmp_path):
    (tmp_path / "genes.json").write_text('[{"gene": "IFT88"}, {"gene": "BBS1"}]')
    with pytest.raises(cr.InputError, match="not a list of ids"):
        cr.read_gene_set(tmp_path / "genes.json")


def test_aliases_may_be_separated_by_any_space():
    table = cr.AliasTable({"Approved symbol": ["NEW"], "Previous symbols": ["OLD,\u00a0OLDER"]})
    assert ["OLD", "OLDER"] in table.other_names(["NEW"])[0]

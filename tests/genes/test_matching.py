import calibrank as cr
import pytest
from samples import codes

CUSTOM = """HGNC ID\tApproved symbol\tStatus\tPrevious symbols\tAlias symbols\tNCBI Gene ID\tEnsembl ID(supplied by Ensembl)
11998\tTP53\tApproved\t\tp53, LFS1, SHARED\t7157\tENSG00000141510
7157\tMMP11\tApproved\tOLD\tTP53, SHARED, FORMER\t4320\tENSG00000099953
3\tNEW\tApproved\tFORMER, OLDER\t\t\t
4\tGONE\tEntry Withdrawn\tVANISHED\t\t\t
"""
COMPLETE = """hgnc_id\tsymbol\tstatus\talias_symbol\tprev_symbol\tentrez_id\tensembl_gene_id
HGNC:11998\tTP53\tApproved\t"p53|LFS1|SHARED"\t\t7157\tENSG00000141510
HGNC:7157\tMMP11\tApproved\t"TP53|SHARED|FORMER"\tOLD\t4320\tENSG00000099953
HGNC:3\tNEW\tApproved\t\t"FORMER|OLDER"\t\t
HGNC:4\tGONE\tEntry Withdrawn\t\tVANISHED\t\t
"""


def validate(ids, controls, **options):
    return cr.validate_ranking({"gene": ids, "score": list(range(len(ids)))}, positive=controls, **options)


def matched(ids, control, **options):
    """The id that the control matches, which must not depend on the order of the rows."""
    (found,) = {
        next((g.matched_as for g in validate(order, [control], **options).positive.genes), None)
        for order in (ids, ids[::-1])
    }
    return found


@pytest.mark.parametrize(
    ("control", "ids", "want"),
    [
        ("TP53", [" TP53\xa0", "tp53"], "TP53"),
        ("TP53", ["Tp53", "X"], "Tp53"),
        ("TP53", ["Tp53", "tp53"], None),
        ("TP53", ["Tp53", "Tp53"], "Tp53"),
        ("ENSG00000141510.4", ["ENSG00000141510.18"], "ENSG00000141510.18"),
        ("ENSG00000141510", ["ENSG00000141510.4", "ENSG00000141510.18"], None),
        ("AC012345.1", ["AC012345.2", "AC012345"], None),
        ("AAMP (14)", ["Aamp"], "Aamp"),
        ("AAMP", ["AAMP (14)"], "AAMP (14)"),
        ("MARCH1", ["1-Mar"], None),
    ],
)
def test_spellings(control, ids, want):
    assert matched(ids, control) == want


@pytest.mark.parametrize("layout", [CUSTOM, COMPLETE])
@pytest.mark.parametrize(
    ("control", "ids", "want"),
    [
        ("TP53", ["ENSG00000141510.4"], "ENSG00000141510.4"),
        ("ENSG00000141510.4", ["Tp53"], "Tp53"),
        ("7157", ["TP53", "MMP11"], "TP53"),
        ("HGNC:7157", ["TP53", "MMP11"], "MMP11"),
        ("LFS1", ["7157"], "7157"),
        ("OLDER", ["FORMER"], "FORMER"),
        ("OLDER", ["FORMER", "NEW"], "NEW"),
        ("NEW", ["FORMER", "OLDER"], None),
        ("MMP11", ["TP53"], None),
        ("MMP11", ["FORMER"], None),
        ("TP53", ["MMP11"], None),
        ("TP53", ["SHARED"], None),
        ("SHARED", ["TP53"], None),
        ("VANISHED", ["GONE"], None),
    ],
)
def test_hgnc(layout, control, ids, want, tmp_path):
    (path := tmp_path / "hgnc.txt").write_text(layout)
    assert matched(ids, control, aliases=path) == want


def test_something_else_as_aliases_is_refused():
    with pytest.raises(ValueError, match="HGNC table"):
        validate(["A"], ["A"], aliases={"from": ["A"], "to": ["B"]})


def test_built_in_sets_know_ensembl_ids_and_former_symbols():
    genes = validate(["GPR98", "ENSG00000095397.13", "Myo7a"], "omim_usher").positive.genes
    assert {gene.gene: gene.matched_as for gene in genes} == {
        "ADGRV1": "GPR98",
        "WHRN": "ENSG00000095397.13",
        "MYO7A": "Myo7a",
    }


def test_two_spellings_of_a_gene_are_one_control():
    positive = validate(["TP53", "X"], ["TP53", "tp53", "Y"]).positive
    assert (positive.n_listed, positive.n_found, positive.missing) == (2, 1, ["Y"])


def test_an_unscored_exact_match_is_not_replaced_by_a_loose_one():
    result = cr.validate_ranking({"gene": ["ABC", "abc", "X"], "score": [None, 2.0, 1.0]}, positive=["ABC"])
    assert result.positive.missing == ["ABC"]


@pytest.mark.parametrize(
    ("ids", "cause"),
    [
        (["ENSG00000000001", "ENSG00000000002"], "uses Ensembl ids and the controls use symbols. Pass an HGNC table"),
        (["1", "2"], "uses Entrez ids"),
        (["1-Mar", "2-Sep"], "A spreadsheet has"),
        (["X", "Y"], "species"),
    ],
)
def test_few_matches_come_with_the_likely_cause(ids, cause):
    result = validate(ids, ["MARCH1", "SEPT2"])
    assert cause in next(finding.message for finding in result.findings if finding.code == "missing_controls")
    assert ("date_like_ids" in codes(result)) == ("spreadsheet" in cause)

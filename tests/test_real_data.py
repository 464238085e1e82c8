"""Other people's files, where they lie beside the project."""

import calibrank as cr
import pandas as pd
import pytest
from calibrank.sources.columns import numbers_in
from samples import SHARED, codes, needs_real_data

pytestmark = needs_real_data


@pytest.mark.parametrize(
    ("file", "column", "layout"),
    [
        ("rankings/hap1-t18.bf", "BF", {"sep": "\t"}),
        ("rankings/gnomad_v2.1.1_by_gene.tsv.gz", "oe_lof_upper", {"sep": "\t"}),
        ("rankings/PASS_Schizophrenia.genes.out", "P", {"sep": r"\s+"}),
        ("rankings/mageck_rra.gene_summary.txt", "neg|score", {"sep": "\t"}),
        ("rankings/deseq2_condition_treated_results.csv", "padj", {}),
        ("rankings/mds.2k.rnk", "score", {"sep": "\t", "names": ["gene", "score"]}),
        ("rankings/rvis_dataset_S2.csv", "Residual Variation Intolerance Score", {}),
        ("predictions/adnex_data_case_study.txt", "pmalwo", {"sep": " "}),
        ("predictions/aSAH.csv", "ndka", {}),
        ("predictions/precip_Niamey_2016.csv", "EMOS", {}),
        ("icg/counterfactuals.csv", "mean_absolute_risk_change", {}),
        ("icg/importance.csv", "permutation_importance_sd", {}),
        ("icg/predictions.csv", "risk", {}),
    ],
)
def test_tables_read_as_pandas_reads_them_when_told_the_layout(file, column, layout):
    want, table = (
        pd.read_csv(SHARED / file, dtype={column: object}, **layout).dropna(how="all"),
        cr.open_file(SHARED / file),
    )
    assert table.names[1:] == list(want.columns[1:])
    assert pd.Series(numbers_in(table.collect({column: "number"}), column).to_numpy()).equals(
        want[column].map(float).reset_index(drop=True)
    )


def test_a_journal_supplement_with_a_title_and_two_header_rows():
    columns = {"gene": "cis eQTL gene", "score": "Lead eSNP P initial", "higher_is_better": False}
    result = cr.validate_ranking(SHARED / "rankings/mmc3.xlsx", positive=["CPEB4"], **columns)
    assert result.positive.genes[0].score == 1.76e-167


@pytest.mark.parametrize(
    ("file", "first", "sizes"),
    [
        ("CEGv2.txt", "AARS", [684]),
        ("NEGv1.txt", "ABCG8", [926]),
        ("HK_genes.tsv", "AAAS", [3804]),
        ("clingen_level3_genes_2018_09_13.tsv", "AAGAB", [294]),
        ("olfactory_receptors.tsv", "OR10A2", [371]),
        ("AchillesCommonEssentialControls.csv", "AAMP (14)", [323]),
        ("lm_epsilon_n978.grp", "200814_at", [978]),
        ("lm_probes.gmx", "1007_s_at", [978, 979, 786]),
        ("ReactomePathways.gmt", "BANF1", [13, 3, 26]),
    ],
)
def test_gene_sets(file, first, sizes):
    genes = cr.read_gene_set(SHARED / "gene_sets" / file)
    assert (genes.genes[0], [len(ids) for ids in genes.sources.values()][:3]) == (first, sizes)


def test_the_usher_ranking_fails_and_says_why():
    layers = dict.fromkeys(["annotation_score", "localization_score", "animal_model_score", "literature_score"], 0.15)
    layers |= {"gnomad_score": 0.2, "expression_score": 0.2}
    known = ["omim_usher", "syscilia_scgs_v2"]
    result = cr.validate_ranking(
        SHARED / "rankings/usher_candidates.parquet", positive=known, negative="housekeeping", layers=layers
    )
    text = " ".join(repr(result).split())
    assert all(fact in text for fact in ("FAIL", "82nd", "92nd", "9 of 38", "92 of the top 100", "from 0.82 to 0.68"))
    assert {"sparse_top", "weight_dependence"} <= codes(result)

import gzip

import calibrank as cr
import numpy as np
import pytest
from calibrank.base.errors import InputError
from calibrank.sources.columns import numbers_in, texts_in
from calibrank.sources.open import open_source
from variant_files import bgzip

VCF = """##fileformat=VCFv4.3
##INFO=<ID=AF,Number=A,Type=Float,Description="With \\"quotes\\", and Number=1">
##INFO=<ID=AD,Number=R,Type=Integer,Description="">
##INFO=<ID=DB,Number=0,Type=Flag,Description="">
##INFO=<ID=S,Number=.,Type=Float,Description="">
##INFO=<ID=ID,Number=1,Type=String,Description="">
#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT first
1 10 rs1 A C,G 50 PASS XAF=9;AF=0.1,0.2;AD=5,6,7;DB;NOTE="a,b GT 1/2
1 20 . CAT CT . . AF2=7;S=1,.,3;ID=x GT 0/1
2 30 . G T,* . q10 . GT 0/1
""".replace(" ", "\t")


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bgzip])
def test_a_row_for_each_allele_and_a_column_for_each_key(tmp_path, pack):
    (tmp_path / "calls").write_bytes(pack(VCF.encode()))
    table = open_source(tmp_path / "calls")
    texts = {
        "POS": ["10", "10", "20", "30", "30"],
        "ALT": ["C", "G", "CT", "T", "*"],
        "NOTE": ['"a,b', '"a,b', None, None, None],
        "S": [None, None, "1;.;3", None, None],
        "INFO/ID": [None, None, "x", None, None],
    }
    nan = np.nan
    numbers = {
        "AF": [0.1, 0.2, nan, nan, nan],
        "AD": [6, 7, nan, nan, nan],
        "DB": [1, 1, 0, 0, 0],
        "QUAL": [50, 50, nan, nan, nan],
    }
    columns = table.collect(dict.fromkeys(texts, "text") | dict.fromkeys(numbers, "number"))
    assert {name: texts_in(columns, name).to_list() for name in texts} == texts
    np.testing.assert_equal({name: numbers_in(columns, name).to_numpy() for name in numbers}, numbers)
    with pytest.raises(InputError, match="'S'"):
        table.collect({"S": "number"})


def test_scores_in_a_vcf(tmp_path):
    (tmp_path / "calls.vcf").write_text(VCF)
    truth = {"variant": ["1:10:A:C", "1:10:A:G", "1:20:CA:C"], "y": [0, 1, 1]}
    groups = cr.benchmark_scores(
        tmp_path / "calls.vcf", truth=truth, label="y", scores=["AF", "S"], n_resamples=0
    ).groups.to_pydict()
    assert groups["coverage"] == pytest.approx([2 / 3, 1 / 3])
    assert groups["roc_auc"][0] == 1


def test_a_record_that_lacks_cells_is_refused(tmp_path):
    (tmp_path / "calls.vcf").write_text(VCF + "2\t40\t.\tA\n")
    with pytest.raises(InputError, match="11"):
        open_source(tmp_path / "calls.vcf").collect({"POS": "number"})

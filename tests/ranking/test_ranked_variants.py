"""Rankings of variants, on synthetic tables."""

import json

import calibrank as cr
import numpy as np
import pandas as pd
from calibrank.cli import main
from click.testing import CliRunner

TABLE = pd.DataFrame({"chrom": "chr1", "pos": np.arange(1, 501), "ref": "A", "alt": "G", "score": np.arange(500.0)})


def test_variants_match_under_any_spelling():
    result = cr.validate_ranking(TABLE, positive=[f"1-{position}-a-g" for position in range(491, 501)])
    assert (result.verdict, result.positive.n_found, result.top_genes[0].gene) == ("pass", 10, "1:500:A:G")
    assert "500 variants" in repr(result)


def test_clinvar_gives_both_sets_on_the_command_line(tmp_path):
    labels = {**dict.fromkeys(range(1, 9), "Benign"), 250: "Uncertain_significance"}
    labels |= dict.fromkeys(range(491, 501), "Likely_pathogenic")
    info = "CLNSIG={};CLNREVSTAT=criteria_provided,_single_submitter"
    (truth := tmp_path / "clinvar.vcf").write_text(
        "##fileformat=VCFv4.1\n"
        + "".join(f'##INFO=<ID={key},Number=.,Type=String,Description="">\n' for key in ("CLNSIG", "CLNREVSTAT"))
        + "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
        + "".join(f"1\t{position}\t.\tA\tG\t.\t.\t{info.format(label)}\n" for position, label in labels.items())
    )
    TABLE.to_csv(scores := tmp_path / "scores.tsv", sep="\t", index=False)
    done = CliRunner().invoke(
        main, ["rank", str(scores), "--positive", str(truth), "--negative", str(truth), "--json", "-"]
    )
    result = json.loads(done.stdout)
    assert (done.exit_code, result["positive"]["n_found"], result["negative"]["n_found"]) == (0, 10, 8)

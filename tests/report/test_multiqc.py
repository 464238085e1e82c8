import json
import os
import shutil
import subprocess

import calibrank as cr
import pandas as pd
import pytest
from samples import cohort, genome

MULTIQC = os.environ.get("MULTIQC") or shutil.which("multiqc")


def samples_of(result):
    return list(json.loads(result.to_multiqc())["data"])


def test_a_name_is_the_sample():
    (table, controls), (y, risk) = genome(), cohort()
    assert samples_of(cr.validate_ranking(table, positive=controls, name="screen_1")) == ["screen_1"]
    models = cr.validate_model({"y": y, "a": risk, "b": risk}, outcome="y", prediction=["a", "b"], name="trial")
    assert samples_of(models) == ["trial a", "trial b"]


def test_default_samples_are_repeatable_and_differ_for_different_inputs():
    first, again, other = (samples_of(cr.validate_ranking(genome(seed)[0], positive=genome()[1])) for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.skipif(not MULTIQC, reason="needs MultiQC")
def test_multiqc_keeps_a_row_for_each_ranking_and_model(tmp_path):
    (table, controls), (y, proba) = genome(), cohort()
    files = ["a/scores.tsv", "b/scores.tsv", "c/scores.tsv.gz", "c/run_counts.sorted.txt", "c/<i>Aligned_ccs.out"]
    for number, name in enumerate(files):
        (path := tmp_path / "inputs" / name).parent.mkdir(exist_ok=True, parents=True)
        pd.DataFrame(table).assign(score=table["score"] * (-number or 1)).to_csv(path, sep="\t", index=False)
        cr.validate_ranking(path, positive=controls).to_multiqc(tmp_path / f"{number}_mqc.json")
    names = ["risk", "risk_val", "risk.data", "x/risk", "risk_quality", "risk\n"]
    model = cr.validate_model({"y": y} | dict.fromkeys(names, proba), outcome="y", prediction=names, name="trial")
    model.to_multiqc(tmp_path / "model_mqc.json")
    command = [MULTIQC, "--strict", "--no-version-check", "--no-ai", "--ignore", "inputs", "."]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    tables = json.loads((tmp_path / "multiqc_data/multiqc_data.json").read_text())["report_saved_raw_data"]
    rankings, models = (
        next(rows for name, rows in tables.items() if kind in name) for kind in ("gene_ranking", "risk_model")
    )
    assert sorted(row["Verdict"] for row in rankings.values()) == ["fail"] * 4 + ["pass"]
    assert (len(models), models["trial risk"]["AUC"]) == (len(names), pytest.approx(model.models["risk"].roc_auc))
    assert "<i>Aligned" not in (tmp_path / "multiqc_report.html").read_text()

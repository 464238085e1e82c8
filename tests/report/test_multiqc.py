import json
import os
import shutil
import subprocess

import calibrank as cr
import pytest
from samples import cohort, genome

MULTIQC = os.environ.get("MULTIQC") or shutil.which("multiqc")


@pytest.mark.skipif(not MULTIQC, reason="needs MultiQC")
def test_multiqc_merges_the_reports(tmp_path):
    (table, controls), (y, proba) = genome(), cohort()
    for name in ("first", "<i>second"):
        result = cr.validate_ranking({"gene": table["gene"], name: table["score"]}, positive=controls)
        result.to_multiqc(tmp_path / f"{len(name)}_mqc.json")
    model = cr.validate_model({"y": y, "risk": proba}, outcome="y", prediction="risk")
    model.to_multiqc(tmp_path / "model_mqc.json")
    subprocess.run(
        [MULTIQC, "--strict", "--no-version-check", "--no-ai", "."], cwd=tmp_path, check=True, capture_output=True
    )
    tables = json.loads((tmp_path / "multiqc_data/multiqc_data.json").read_text())["report_saved_raw_data"]
    rankings, models = (
        next(rows for name, rows in tables.items() if kind in name) for kind in ("gene_ranking", "risk_model")
    )
    assert [row["Verdict"] for row in rankings.values()] == ["pass", "pass"]
    assert models["risk"]["AUC"] == pytest.approx(model.models["risk"].roc_auc)
    assert "<i>second" not in (tmp_path / "multiqc_report.html").read_text()

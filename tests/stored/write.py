"""Writes what users store, from small synthetic data, into the current folder.

Run it once with each release, in a new folder beside this file that is named after the release.
"""

import json
import subprocess
import sys
from pathlib import Path

import calibrank as cr
import numpy as np

SETS = {"first": ["G1", "G2", "G3"], 'a "quoted", set': ["G4", "NA", "7157"], "G5": ["G6"], "=SUM(1)": ["G7", "G8"]}


def results():
    random = np.random.default_rng(0)
    a, b = random.random((2, 40)).round(3)
    genes = {"gene": [f"G{number}" for number in range(40)], "score": a, "other": b}
    risks = {"y": random.random(40) < a, "a": a, "b": b, "site": ["north", "south"] * 20}
    tests = {"intervention": ["up", "down"], "expected_direction": [1, -1], "observed_direction": [1, 1]}
    events = {
        "key_event": ["a"],
        "conservation": ["conserved"],
        "human_activation": [1],
        "rodent_activation": [1],
        "study": ["x"],
    }
    controls = {"positive": SETS["first"], "negative": ["G9", "G10"], "k": [5]}
    model = {
        "outcome": "y",
        "prediction": ["a", "b"],
        "by": "site",
        "n_bins": 2,
        "thresholds": [0.5],
        "n_resamples": 20,
    }
    return [
        cr.validate_ranking(
            genes, score="score", **controls, layers={"score": 1, "other": 1}, match_on="other", n_draws=20
        ),
        cr.compare_rankings(genes, ["score", "other"], **controls),
        cr.many_report(genes, SETS),
        cr.validate_model(risks, **model),
        cr.coherence_report(tests, min_score=0.5),
        cr.pathway_report({"feature": ["a", "b"], "value": [1, 2]}, {"a": "repair"}, importance_column="value"),
        cr.expectation_report(risks, group="site", control="north", expectations=[("south", "a", 1)]),
        cr.human_relevance_transfer_index(events),
        cr.human_relevance_transfer_index(events, by="study"),
    ]


if __name__ == "__main__":
    reports = [json.dumps({type(result).__name__: result.to_dict()}) + "\n" for result in results()]
    Path("reports.jsonl").write_text("".join(reports))
    cr.GeneSet(SETS, citations={"first": "A synthetic set"}).write_gmt("sets.gmt")
    table = "gene,score\n" + "".join(f"G{number},{number}\n" for number in range(20))
    for name in ("pairs.tsv", "pairs.csv", "pairs.parquet"):
        command = [sys.executable, "-m", "calibrank", "many", "-", "--sets", "sets.gmt", "--output", name]
        subprocess.run(command, input=table, text=True, check=True)

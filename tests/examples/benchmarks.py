"""Synthetic files for the examples of docs/benchmarks.md."""

from pathlib import Path

import numpy as np
import pandas as pd

random, n = np.random.default_rng(0), 1200
causal = np.arange(n) % 30 == random.integers(30, size=n // 30).repeat(30)
candidates = pd.DataFrame(
    {"patient": [f"P{row // 30}" for row in range(n)], "gene": [f"G{row % 30}" for row in range(n)]}
)
candidates[causal].to_csv("solved.tsv", sep="\t", index=False)
candidates = candidates.assign(phenotype=2.5 * causal + random.normal(size=n), network=causal + random.normal(size=n))
candidates.to_csv("candidates.tsv", sep="\t", index=False)

pathogenic = random.random(n) < 0.4
scores = {name: size * pathogenic + random.normal(size=n) for name, size in [("revel", 2), ("cadd", 1.2), ("sift", -1)]}
pd.DataFrame({"gene": candidates.gene, "pathogenic": pathogenic * 1, **scores}).to_csv(
    "missense.tsv", sep="\t", index=False
)

for folder in ("exomiser", "run1", "run2"):
    Path(folder).mkdir()
for patient, rows in candidates.assign(causal=causal)[:300].groupby("patient"):
    genes = {"#RANK": rows.phenotype.rank(ascending=False).astype(int), "GENE_SYMBOL": rows.gene, "MOI": "AD"}
    exomiser = pd.DataFrame(genes).assign(EXOMISER_GENE_COMBINED_SCORE=rows.phenotype)
    exomiser.to_csv(f"exomiser/{patient}-exomiser.genes.tsv", sep="\t", index=False)
    for folder, score in [("run1", rows.phenotype), ("run2", rows.network)]:
        ranks = score.rank(method="max", ascending=False).astype(int)
        result = pd.DataFrame({"rank": ranks, "score": score, "gene_symbol": rows.gene, "true_positive": rows.causal})
        result.to_parquet(f"{folder}/{patient}-gene_result.parquet", index=False)

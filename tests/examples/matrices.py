"""Synthetic cells and screens for docs/matrices.md."""

import calibrank as cr
import numpy as np
import pandas as pd
from matrix_samples import counts, names, write_h5ad
from scipy import sparse

markers = {
    "T cell": ["CD3D", "CD3E", "CD2"],
    "B cell": ["MS4A1", "CD79A", "CD19"],
    "NK cell": ["NKG7", "GNLY", "KLRD1"],
}
genes = [*(gene for members in markers.values() for gene in members), *names(491)]
cells = counts(90, 500)
cells[:, :9] += 5 * np.tile(np.eye(3, dtype=np.float32).repeat(3, axis=1), (30, 1))
write_h5ad("cells.h5ad", sparse.csr_matrix(cells), genes, obs={"cell_type": list(markers) * 30})
cr.GeneSet(markers).write_gmt("markers.gmt")

pathways = [f"{gene} ({number})" for number, gene in enumerate(cr.builtin_set("syscilia_scgs_v2"), 1)]
effects = np.random.default_rng(0).normal(size=(6, 200))
pd.DataFrame(effects, names(6, "screen"), [*pathways, *names(200 - len(pathways))]).to_csv("gene_effect.csv")

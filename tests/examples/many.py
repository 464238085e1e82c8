"""Synthetic screens in DepMap's layout: a row for each screen, and a column for each gene."""

from pathlib import Path

import numpy as np
import pandas as pd

genes = [f"G{number} ({number})" for number in range(500)]
effects = np.random.default_rng(0).normal(-1.0 * (np.arange(500) < 50), 0.3, (8, 500))
pd.DataFrame(effects, [f"screen {number}" for number in range(8)], genes).to_csv("gene_effect.csv")
Path("essential.txt").write_text("\n".join(genes[:50]))
Path("nonessential.txt").write_text("\n".join(genes[50:120]))

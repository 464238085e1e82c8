"""decoupler, pyUCell and rustscenic, served from their own environment to `matrices.py`.

Each line on standard input is a JSON request, and is answered by one line once the work is done.
"""

import json
import sys
import warnings
from importlib.metadata import version

import anndata
import decoupler
import numpy as np
import pandas as pd
import pyucell
import rustscenic.aucell
from scipy import sparse


class Work:
    """Each peer gets its input in the form that it prefers, made before it is timed."""

    def __init__(self, matrix, sets):
        self.sets = sets
        self.cells = anndata.AnnData(matrix, var=pd.DataFrame(index=[f"G{gene}" for gene in range(matrix.shape[1])]))
        self.net = pd.DataFrame([(name, gene) for name in sets for gene in sets[name]], columns=["source", "target"])

    def rustscenic(self):
        return rustscenic.aucell.score(self.cells, list(self.sets.items()))

    def decoupler(self):
        decoupler.mt.aucell(self.cells, self.net, tmin=0, empty=False)
        return self.cells.obsm["score_aucell"]

    def pyUCell(self):
        pyucell.compute_ucell_scores(self.cells, self.sets, suffix="", n_jobs=-1)
        return self.cells.obs


def serve(answers):
    work = scores = None
    for request in map(json.loads, sys.stdin):
        if "load" in request:
            path = request["load"]
            work = Work(sparse.load_npz(path) if path.endswith(".npz") else np.load(path), request["sets"])
        elif "run" in request:
            scores = getattr(work, request["run"])()
        elif "save" in request:
            np.save(request["save"], scores[list(work.sets)].to_numpy())
        print(version(request["version"]) if "version" in request else "done", file=answers, flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    answers, sys.stdout = sys.stdout, sys.stderr
    serve(answers)

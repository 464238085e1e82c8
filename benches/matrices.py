"""Gene sets scored in synthetic cells, beside decoupler, pyUCell and rustscenic.

The peers need Python 3.12, so they run from `.venv-cells`, or from the interpreter that CELL_PEERS_PYTHON names.
"""

import json
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import calibrank as cr
import h5py
import numpy as np
import pandas as pd
from harness import extra_memory, heading, in_fresh_process, race, race_heading, row, seconds, shown
from scipy import sparse

SECTIONS = ["set_scores", "set_shapes", "atlas"]

N_GENES = 20_000
GENES = [f"G{gene}" for gene in range(N_GENES)]
_HERE = Path(__file__).parent


def cells(n_cells=5000, detected=2000, raw_counts=False):
    """CSR. Unless they are raw counts, a cell's values are distinct, so that the peers' ways with ties do not show."""
    random = np.random.default_rng(0)
    popularity = random.lognormal(0, 1, N_GENES).astype(np.float32)
    levels = np.unique(random.lognormal(0, 1, 50 * detected).astype(np.float32))
    sizes = random.integers(0.8 * detected, 1.2 * detected, n_cells)
    draws = (random.standard_exponential(N_GENES, np.float32) / popularity for _ in sizes)
    indices = [np.sort(np.argpartition(draw, size)[:size]) for draw, size in zip(draws, sizes, strict=True)]
    if raw_counts:
        values = np.minimum(random.zipf(2.2, sizes.sum()), 5000).astype(np.float32)
    else:
        values = np.concatenate([random.choice(levels, size, replace=False) for size in sizes])
    parts = values, np.concatenate(indices).astype(np.int32), np.cumsum([0, *sizes], dtype=np.int32)
    return sparse.csr_matrix(parts, shape=(n_cells, N_GENES))


def gene_sets(n_sets):
    """Of 20 to 200 genes."""
    random = np.random.default_rng(1)
    sizes = random.integers(20, 201, n_sets)
    return {f"S{at}": [GENES[g] for g in random.choice(N_GENES, size, replace=False)] for at, size in enumerate(sizes)}


class Peers:
    def __init__(self, process, folder):
        self._process, self._folder = process, Path(folder)

    def _ask(self, **request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline()):
            raise SystemExit("A peer has stopped.")
        return answer.strip()

    def load(self, matrix, sets):
        path = self._folder / ("matrix.npz" if sparse.issparse(matrix) else "matrix.npy")
        sparse.save_npz(path, matrix, compressed=False) if sparse.issparse(matrix) else np.save(path, matrix)
        self._ask(load=str(path), sets=sets)

    def calls(self, *names):
        return {f"{name} {self._ask(version=name)}": partial(self._ask, run=name) for name in names}

    def scores(self, name):
        self._ask(run=name)
        self._ask(save=str(path := self._folder / "scores.npy"))
        return np.load(path)


@contextmanager
def cell_peers():
    python = Path(os.environ.get("CELL_PEERS_PYTHON", _HERE.parent / ".venv-cells/bin/python"))
    if not python.exists():
        raise SystemExit(f"There is no {python}. Install decoupler, pyucell and rustscenic there.")
    command, pipes = [python, "-I", _HERE / "cell_peers.py"], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(command, text=True, **pipes) as process:
        yield Peers(process, folder)


def _ours(matrix, sets, method="aucell"):
    return partial(cr.score_sets, matrix, sets, genes=GENES, method=method)


def set_scores():
    matrix, sets = cells(), gene_sets(500)
    with cell_peers() as peers:
        # This also compiles decoupler's kernel and starts pyUCell's workers.
        _agreement(peers, matrix[:600], cells(600, raw_counts=True), sets)
        peers.load(matrix, sets)
        race_heading("500 sets in 5,000 cells of 20,000 genes, about 2,000 of them detected")
        race("AUCell", _ours(matrix, sets), peers.calls("rustscenic", "decoupler"), 4, budget=1.5, tolerance=None)
        race("UCell", _ours(matrix, sets, "ucell"), peers.calls("pyUCell"), 30, budget=1.5, tolerance=None)


def _agreement(peers, untied, raw_counts, sets):
    heading("Agreement, in 600 cells and 500 sets", "Method", "Peer", "Values", "Largest difference")
    sizes, max_rank = np.array([len(genes) for genes in sets.values()]), N_GENES // 20
    # rustscenic divides the same area by mK, as pySCENIC does, and not by the best possible area.
    rescaled = sizes * max_rank / (sizes * max_rank - sizes * (sizes + 1) / 2)
    for method, peer, kind, factor in [
        ("aucell", "decoupler", "no ties", 1),
        ("aucell", "rustscenic", "no ties", rescaled),
        ("ucell", "pyUCell", "no ties", 1),
        ("ucell", "pyUCell", "raw counts", 1),
        ("ucell", "pyUCell", "raw counts, with absent genes and genes marked as low", 1),
    ]:
        matrix = untied if kind == "no ties" else raw_counts
        marked = {name: [*genes[5:], "ABSENT", *(f"{gene}-" for gene in genes[:5])] for name, genes in sets.items()}
        peers.load(matrix, these := marked if "marked" in kind else sets)
        difference = np.abs(peers.scores(peer) * factor - _ours(matrix, these, method)().values).max()
        assert difference < 1e-6, (peer, kind, difference)
        row(method, *peers.calls(peer), kind, f"{difference:.0e}")


def set_shapes():
    matrix, raw_counts, sets = cells(), cells(raw_counts=True), gene_sets(500)
    dense = matrix.toarray()
    works = {
        "Raw counts": (raw_counts, sets),
        "5 sets": (matrix, gene_sets(5)),
        "5,000 sets": (matrix, gene_sets(5000)),
        "CSC": (matrix.tocsc(), sets),
        "Dense": (dense, sets),
        "Dense and scaled, so without zeros": (dense - dense.mean(axis=0), sets),
        "100 cells": (matrix[:100], sets),
    }
    with cell_peers() as peers:
        race_heading("AUCell on other inputs: 5,000 cells and 500 sets unless stated")
        for work, inputs in works.items():
            peers.load(*inputs)
            race(work, _ours(*inputs), peers.calls("rustscenic"), 4, tolerance=None)
    heading("Other methods and forms of the same", "Work", "calibrank")
    frame = pd.DataFrame(dense, columns=GENES)
    result, labels = _ours(matrix, sets)(), np.arange(5000) % 20
    for work, call in {
        "AUC": _ours(matrix, sets, "auc"),
        "UCell, raw counts": _ours(raw_counts, sets, "ucell"),
        "AUCell, 20 repeated names": partial(cr.score_sets, raw_counts, sets, genes=GENES[:-20] + GENES[:20]),
        "AUCell, pandas": partial(cr.score_sets, frame, sets),
        "Means and AUCs of 20 groups": partial(result.by, labels),
    }.items():
        row(work, shown(seconds(call, 0.5)))


def _write_atlas(path, block, copies, **storage):
    def write_index(name, index):
        file.create_group(name).attrs["_index"] = "_index"
        file[name].create_dataset("_index", data=np.array(index, dtype=h5py.string_dtype()))

    with h5py.File(path, "w") as file:
        matrix = file.create_group("X")
        matrix.attrs.update({"encoding-type": "csr_matrix", "shape": (copies * block.shape[0], N_GENES)})
        matrix["indptr"] = np.cumsum(np.r_[0, np.tile(np.diff(block.indptr), copies)], dtype=np.int64)
        for name, part in {"data": block.data, "indices": block.indices}.items():
            stored = matrix.create_dataset(name, (copies * block.nnz,), part.dtype, **storage)
            for copy in range(copies):
                stored[copy * block.nnz : (copy + 1) * block.nnz] = part
        write_index("obs", [f"AAACCTGAGAAGGCCT-{cell}" for cell in range(copies * block.shape[0])])
        write_index("var", GENES)


def score_file(path):
    """Seconds, and the bytes of memory beside the result."""
    sets, results = gene_sets(50), []
    started = time.perf_counter()
    used = extra_memory(lambda: results.append(cr.score_sets(path, sets)))
    return json.dumps([time.perf_counter() - started, used - results[0].values.nbytes])


def atlas():
    """It needs 8 GB of room in the temporary folder."""
    block = cells(detected=1000, raw_counts=True)
    title = "50 sets in an .h5ad file of raw counts, about 1,000 genes a cell"
    heading(title, "Cells", "File", "Time", "For each cell", "Memory beside the result (target: 1 GB)")
    for copies, storage in [(20, {}), (200, {}), (20, {"compression": "gzip", "compression_opts": 1})]:
        with tempfile.TemporaryDirectory() as folder:
            _write_atlas(path := Path(folder, "atlas.h5ad"), block, copies, **storage)
            taken, used = json.loads(in_fresh_process("matrices", "score_file", str(path)))
            n_cells, size = copies * block.shape[0], f"{path.stat().st_size / 1e9:.1f} GB{', gzip' * bool(storage)}"
            row(f"{n_cells:,}", size, shown(taken), f"{taken / n_cells * 1e6:.1f} µs", f"{used / 1e6:.0f} MB")

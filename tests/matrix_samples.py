"""Synthetic matrices, .h5ad files written without anndata, and the naive definition of each set score."""

import h5py
import numpy as np
from scipy import sparse
from scipy.stats import rankdata


def naive_scores(dense, members, method="aucell", max_rank=None, n_absent=0):
    return np.array([[_naive(row, each, method, max_rank, n_absent) for each in members] for row in dense])


def _naive(row, members, method, max_rank, n_absent):
    measured = ~np.isnan(row)
    listed, chosen = len(members) + n_absent, np.isin(np.arange(len(row)), members)[measured]
    row, found = row[measured], chosen.sum()
    n = len(row)
    if not found:
        return np.nan
    first, last = (n + 1 - rankdata(row, ties)[chosen].astype(int) for ties in ("max", "min"))
    if method == "auc":
        return (
            np.nan if found == n else ((n - (first + last) / 2).sum() - found * (found - 1) / 2) / (found * (n - found))
        )
    if method == "ucell":
        cap = max_rank or 1500
        total = np.where(row[chosen] > 0, np.minimum((first + last) / 2, cap), cap).sum() + cap * (listed - found)
        least = listed * (listed + 1) / 2
        return 1 - (total - least) / (listed * cap - least) if listed * cap > least else np.nan
    gains = np.maximum((max_rank or max(-(-n // 20), 2)) - np.arange(1, n + 1), 0)
    gained = np.r_[0, np.cumsum(gains)]
    return ((gained[last] - gained[first - 1]) / (last - first + 1)).sum() / gained[found]


def counts(n_cells, n_genes, seed=0, mean=0.4):
    random = np.random.default_rng(seed)
    return random.poisson(random.gamma(0.5, 2 * mean, n_genes), (n_cells, n_genes)).astype(np.float32)


def names(n, prefix="G"):
    return [f"{prefix}{number}" for number in range(n)]


def random_sets(n_genes, sizes, seed=0):
    """Each set's columns, and the sets by name."""
    random = np.random.default_rng(seed)
    members = [random.choice(n_genes, min(size, n_genes), replace=False) for size in sizes]
    return members, {f"set {at}": [f"G{gene}" for gene in each] for at, each in enumerate(members)}


def write_h5ad(path, matrix, genes, obs=None, var=None, layers=None, **storage):
    """Columns of `obs` and `var` are written as categories."""
    with h5py.File(path, "w") as file:
        _mark(file, "anndata", "0.1.0")
        write_matrix(file, "X", matrix, **storage)
        write_frame(file, "obs", names(matrix.shape[0], "cell"), obs or {})
        write_frame(file, "var", genes, var or {})
        _mark(file.create_group("layers"), "dict", "0.1.0")
        for name, layer in (layers or {}).items():
            write_matrix(file["layers"], name, layer, **storage)
    return path


def write_matrix(parent, name, matrix, **storage):
    if not sparse.issparse(matrix):
        return _mark(parent.create_dataset(name, data=matrix, **storage), "array", "0.2.0")
    group = _mark(parent.create_group(name), f"{matrix.format}_matrix", "0.1.0")
    group.attrs["shape"] = matrix.shape
    for part in ("data", "indices", "indptr"):
        group.create_dataset(part, data=getattr(matrix, part), **storage)
    return group


def write_frame(parent, name, index, columns):
    frame = _mark(parent.create_group(name), "dataframe", "0.2.0")
    frame.attrs.update({"_index": "_index", "column-order": np.array(list(columns), dtype=h5py.string_dtype())})
    _write_texts(frame, "_index", index)
    for column, labels in columns.items():
        group = _mark(frame.create_group(column), "categorical", "0.2.0")
        group.attrs["ordered"] = False
        codes = {label: code for code, label in enumerate(sorted(set(labels) - {None}))}
        _write_texts(group, "categories", list(codes))
        _mark(group.create_dataset("codes", data=[codes.get(label, -1) for label in labels]), "array", "0.2.0")


def _write_texts(parent, name, texts):
    _mark(parent.create_dataset(name, data=np.array(texts, dtype=h5py.string_dtype())), "string-array", "0.2.0")


def _mark(node, kind, version):
    node.attrs.update({"encoding-type": kind, "encoding-version": version})
    return node

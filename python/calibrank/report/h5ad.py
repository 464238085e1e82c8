"""Set scores as a new .h5ad file: X holds the scores, and `var` has a row for each set."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.base.errors import require
from calibrank.sources.matrix.h5ad import H5adTable

if TYPE_CHECKING:
    from pathlib import Path

    from calibrank.analyses.sets.result import SetScores


def write_scores(result: SetScores, path: Path) -> None:
    """If the input was an .h5ad file, its `obs` and embeddings come along, so that the scores can be plotted."""
    h5py = require("h5py", "Writing an .h5ad file")
    with h5py.File(path, "w") as file:
        _mark(file, "anndata", "0.1.0")
        _mark(file.create_dataset("X", data=result.values), "array", "0.2.0")
        counts = {"n_listed": [each.n_listed for each in result.coverage]}
        counts["n_found"] = [each.n_found for each in result.coverage]
        _write_frame(h5py, file, "var", result.sets, counts)
        if isinstance(result.annotations, H5adTable):
            result.annotations.copy_annotations(file)
        else:
            _write_frame(h5py, file, "obs", list(map(str, result.samples)), {})


def _mark(node: Any, kind: str, version: str) -> None:
    node.attrs.update({"encoding-type": kind, "encoding-version": version})


def _write_frame(h5py: Any, file: Any, name: str, index: Sequence[str], columns: Mapping[str, list[int]]) -> None:
    frame, text = file.create_group(name), h5py.string_dtype()
    _mark(frame, "dataframe", "0.2.0")
    frame.attrs.update({"_index": "_index", "column-order": np.array(list(columns), dtype=text)})
    # HDF5 ends a text at its first NUL.
    names = np.array([label.replace("\0", " ") for label in index], dtype=text)
    _mark(frame.create_dataset("_index", data=names), "string-array", "0.2.0")
    for column, values in columns.items():
        _mark(frame.create_dataset(column, data=np.array(values)), "array", "0.2.0")

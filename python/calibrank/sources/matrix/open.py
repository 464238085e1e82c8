"""From what a caller gives to a `Matrix`: AnnData, an .h5ad file, or an array with the names of its columns."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.base.errors import InputError
from calibrank.base.input_file import InputFile
from calibrank.sources.columns import as_texts, column_kind, library_of, texts_in
from calibrank.sources.matrix.blocks import block_of, checked_shape, is_scipy_sparse
from calibrank.sources.matrix.h5ad import H5adTable, damage_named
from calibrank.sources.matrix.matrix import InMemory, Matrix, Storage, as_pandas
from calibrank.sources.source import Kind, Role, Source, show_names

if TYPE_CHECKING:
    from calibrank._core import Texts


def _class_in(value: object, package: str) -> str | None:
    """The name of the value's class, or of its nearest base, that `package` defines."""
    kinds = type(value).__mro__
    return next((kind.__name__ for kind in kinds if kind.__module__.partition(".")[0] == package), None)


def is_annotated(value: object) -> bool:
    return isinstance(value, H5adTable) or _class_in(value, "anndata") in ("AnnData", "Raw")


def is_array(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.names is None
    return is_scipy_sparse(value) or _is_dask_array(value) or _stored_node(value) is not None


def _is_dask_array(value: object) -> bool:
    return library_of(value) == "dask" and any(kind.__name__ == "Array" for kind in type(value).__mro__)


def _stored_node(array: Any) -> Any:
    if (_class_in(array, "anndata") or "").endswith("Dataset"):
        return array.group
    return array if _class_in(array, "h5py") == "Dataset" or _class_in(array, "zarr") == "Array" else None


@contextmanager
def _already_open(node: Any) -> Iterator[Any]:
    with damage_named("the matrix's file"):
        yield node


def storage_of(array: Any) -> Storage:
    if _is_dask_array(array):
        from calibrank.sources.matrix.dask import OnDask

        return OnDask(array)
    if (node := _stored_node(array)) is not None:
        from calibrank.sources.matrix.stored import Stored

        return Stored(partial(_already_open, node))
    return InMemory(block_of(array), checked_shape(np.shape(array)))


def open_array(array: Any, column_names: Any) -> Matrix:
    storage = storage_of(array)
    return Matrix(storage, as_texts(column_names, "genes"), range(storage.shape[0]))


def open_annotated(data: Any, column_names: Any, layer: str | None) -> Matrix:
    """AnnData or an .h5ad file. `column_names` is None for the index of `var`, a column of it, or the names."""
    return (_open_file if isinstance(data, H5adTable) else _open_object)(data, column_names, layer)


def _open_file(obs: H5adTable, column_names: Any, layer: str | None) -> Matrix:
    nodes = obs.layers()
    _check_layer(layer, nodes)
    var = H5adTable(obs.content, "raw/var" if nodes[layer] == "raw/X" else "var")
    names = _names(var, var.column(var.index) if column_names is None else column_names)
    return Matrix(obs.storage(nodes[layer]), names, obs.column(obs.index).tolist(), obs, var, inputs=obs.inputs)


def _open_object(data: Any, column_names: Any, layer: str | None) -> Matrix:
    is_whole = _class_in(data, "anndata") == "AnnData"
    layers = [name for name in data.layers if name is not None] if is_whole else []
    has_raw = layer is not None and is_whole and data.raw is not None
    _check_layer(layer, [None, *layers, *["raw"] * has_raw])
    holder = data if layer is None or layer in layers else data.raw
    if (array := data.layers[layer] if layer in layers else holder.X) is None:
        _check_layer(layer, layers)
    var = _Annotations(holder.var)
    return Matrix(
        storage_of(array),
        _names(var, holder.var_names if column_names is None else column_names),
        data.obs_names.tolist(),
        _Annotations(data.obs) if is_whole else None,
        var,
        as_pandas,
        (InputFile(Path(data.filename)),) if is_whole and data.isbacked else (),
    )


def _check_layer(layer: str | None, layers: Collection[str | None]) -> None:
    if layer not in layers:
        named = [name for name in layers if name is not None]
        choice = f"Its layers, for layer= (--layer), are {show_names(named)}" if named else "It has no layers"
        raise InputError(f"The AnnData has no {'X' if layer is None else f'layer {layer!r}'}. {choice}.")


def _names(var: Source, given: Any) -> Texts:
    if not isinstance(given, str):
        return as_texts(given, "genes")
    column = var.find(given)
    return texts_in(var.collect({column: "text"}), column)


class _Annotations(Source):
    """AnnData's `obs` or `var`: a pandas frame, or its lazy counterpart."""

    def __init__(self, frame: Any) -> None:
        self._frame, self._labels = frame, {str(label): label for label in frame.columns}
        self.names = list(self._labels)

    def kind(self, name: str) -> Kind:
        return column_kind(self._column(name))

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        return {name: self._column(name) for name in roles}

    def _column(self, name: str) -> Any:
        column = self._frame[self._labels[name]]
        return column if library_of(column) else np.asarray(column)

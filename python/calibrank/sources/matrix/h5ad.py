"""An .h5ad file, read with h5py alone: https://anndata.readthedocs.io/en/stable/fileformat-prose.html."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.base.errors import CalibrankError, InputError, require
from calibrank.sources.columns import column_kind
from calibrank.sources.matrix.stored import Stored
from calibrank.sources.source import Kind, Role, Source

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.sources.files.content import FileContent


class H5adTable(Source):
    """One of the tables in an .h5ad file, with its index as the first column. The file opens as its `obs`."""

    def __init__(self, content: FileContent, table: str = "obs") -> None:
        self.content, self._table, self.inputs = content, table, (content.record,)
        with self.open() as file:
            if "obs" not in file or "var" not in file:
                raise InputError(
                    f"{content.name} is an HDF5 file, but not an AnnData one. Read it with scanpy and save it as .h5ad."
                )
            attributes = file[table].attrs
            if "_index" not in attributes:
                raise InputError(f"{content.name} is older than anndata 0.7. Read it with anndata and save it again.")
            self.index = _text(attributes["_index"])
            self.names = list(dict.fromkeys([self.index, *map(_text, attributes.get("column-order", ()))]))

    @contextmanager
    def open(self, node: str = "/") -> Iterator[Any]:
        """The file is held only while it is read, since HDF5 lets nobody write to a file that is open."""
        h5py = require("h5py", "Reading an .h5ad file")
        with self.content.local_path() as path, damage_named(self.content.name), h5py.File(path, "r") as file:
            yield self._own(file, node)

    def _own(self, file: Any, name: str) -> Any:
        """A node, unless it or one of its arrays would be read from another file."""
        node = file[name]
        parts = [node] if not isinstance(node, Mapping) else [] if name == "/" else list(node.values())
        for part in parts:
            if part.file != file or (not isinstance(part, Mapping) and (part.external or part.is_virtual)):
                raise InputError(
                    f"{self.content.name} takes {name} from another file. Read it with anndata and save it again."
                )
        return node

    def column(self, name: str) -> NDArray[Any]:
        with self.open(f"{self._table}/{name}") as node:
            if isinstance(node, Mapping):
                if "codes" in node:
                    return _categories(node["codes"][...], _array(node["categories"]))
                return _array(node)
            if "categories" in node.attrs:
                return _categories(node[...], _array(self._own(node.file, node.file[node.attrs["categories"]].name)))
            return _array(node)

    def kind(self, name: str) -> Kind:
        return column_kind(self.column(name))

    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        return {name: self.column(name) for name in roles}

    def layers(self) -> dict[str | None, str]:
        """The node of each matrix, by the name of its layer."""
        with self.open() as file:
            nodes = {None: "X", "raw": "raw/X"} | {name: f"layers/{name}" for name in file.get("layers", ())}
            return {layer: node for layer, node in nodes.items() if node in file and not _is_null(file[node])}

    def copy_annotations(self, destination: Any) -> None:
        """Copy `obs`, and the embeddings that scanpy plots, into another open file."""
        with self.open() as file:
            file.copy("obs", destination)
            embeddings = destination.create_group("obsm")
            embeddings.attrs.update({"encoding-type": "dict", "encoding-version": "0.1.0"})
            for name in file.get("obsm", ()):
                node = file["obsm"][name]
                if not isinstance(node, Mapping) and node.ndim == 2 and node.shape[1] <= 3:
                    file.copy(node, embeddings, name)

    def storage(self, node: str) -> Stored:
        return Stored(partial(self.open, node))


@contextmanager
def damage_named(name: str) -> Iterator[None]:
    """A context in which a failure to read a stored matrix becomes an error that names its file."""
    try:
        yield
    except CalibrankError:
        raise
    except BlockingIOError as error:
        raise InputError(f"Cannot read {name}: a program has it open for writing. Close it there first.") from error
    except (OSError, KeyError, IndexError, ValueError, TypeError) as error:
        raise InputError(f"Cannot read {name}: it is damaged, cut short or closed ({error}).") from error


def _is_null(node: Any) -> bool:
    return _text(node.attrs.get("encoding-type")) == "null"


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _array(node: Any) -> NDArray[Any]:
    if isinstance(node, Mapping):
        values, mask = _array(node["values"]), node["mask"][...]
        return np.ma.MaskedArray(values, mask) if mask.any() else values
    array: NDArray[Any] = node.asstr("utf-8", "replace")[...] if node.dtype.kind in "OS" else node[...]
    return array


def _categories(codes: NDArray[Any], categories: NDArray[Any]) -> NDArray[Any]:
    # The code -1 means missing.
    return np.append(categories.astype(object), np.array([None])).take(codes)

"""Columns of labels as codes, which are small to keep and to send from batch to batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calibrank.sources.build import arrow_array

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

    from calibrank._core import Texts


class Coded(NamedTuple):
    codes: NDArray[np.uint32]
    """The place of each row's label in `names`. A missing label has the place after the last."""
    names: Sequence[str]

    @staticmethod
    def of(texts: Texts) -> Coded:
        codes, names = texts.factorize()
        return Coded(np.minimum(codes, len(names)), names)

    @staticmethod
    def joined(parts: Sequence[Coded]) -> Coded:
        """The rows of one part after another, with the names sorted so that no code depends on the order of rows."""
        names = sorted({name for part in parts for name in part.names})
        return Coded(np.concatenate([part.codes_among(names) for part in parts]), names)

    def mapped(self, values: Sequence[Any], missing: Any, dtype: Any = None) -> NDArray[Any]:
        """For each row, the value that stands where its name does."""
        return np.array([*values, missing], dtype).take(self.codes)

    def codes_among(self, names: Sequence[str]) -> NDArray[np.uint32]:
        places = {name: place for place, name in enumerate(names)}
        return self.mapped([places.get(name, len(names)) for name in self.names], len(names), np.uint32)

    def renamed(self, rename: Callable[[str], str]) -> Coded:
        """With other names, which may merge. An empty one is missing."""
        renamed = Coded(self.codes, [rename(name) for name in self.names])
        names = sorted(set(renamed.names) - {""})
        return Coded(renamed.codes_among(names), names)

    def to_arrow(self) -> pa.Array:
        import pyarrow as pa

        return pa.DictionaryArray.from_arrays(arrow_array(self.codes.astype(np.int32)), arrow_array([*self.names, ""]))

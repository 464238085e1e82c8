"""The unlabelled scores that widen a window where they are sparse."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.base.errors import InputError
from calibrank.data.variants.cells import best_scores, score_roles
from calibrank.data.variants.lookup import scores_of_variants
from calibrank.sources.open import open_source
from calibrank.sources.source import Source

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

    from calibrank.base.input_file import InputFile
    from calibrank.data.direction import Direction


@dataclass(frozen=True)
class Tally:
    """Distinct scores, rising, and how often each occurs."""

    scores: NDArray[np.float64]
    repeats: NDArray[np.float64]

    @staticmethod
    def of(values: NDArray[np.float64]) -> Tally:
        scores, repeats = np.unique(values[~np.isnan(values)], return_counts=True)
        return Tally(scores, repeats.astype(np.float64))

    def merged(self, other: Tally) -> Tally:
        scores, places = np.unique(np.concatenate([self.scores, other.scores]), return_inverse=True)
        return Tally(scores, np.bincount(places, np.concatenate([self.repeats, other.repeats])).astype(np.float64))

    @property
    def n(self) -> int:
        return int(self.repeats.sum())


def read_reference(
    reference: Any, table: Source, score: str, direction: Direction, id: Sequence[str] | None
) -> tuple[Tally, tuple[InputFile, ...]]:
    """The scores of a column, of a table's column `score`, or those that `table` gives to a table's variants."""
    inputs: tuple[InputFile, ...] = ()
    if reference is None:
        return Tally.of(np.empty(0)), inputs
    if isinstance(reference, str | os.PathLike | Mapping | Source) or hasattr(type(reference), "columns"):
        source = open_source(reference)
        inputs, name = source.inputs, source.lookup(score)
        values = scores_of_variants(table, source, score, direction, id) if name is None else None
        if values is None:
            name = source.find(score)
            tally = source.reduce(score_roles(source, [name]), partial(_tally, name, direction), Tally.merged)
        else:
            tally = _tally(score, direction, {score: values})
    else:
        tally = _tally("reference", direction, {"reference": reference})
    if not tally.n:
        raise InputError("The reference has no scores. Give some, or leave it out.")
    return tally, inputs


def _tally(name: str, direction: Direction, columns: Mapping[str, Any]) -> Tally:
    values = best_scores(columns[name], name, direction).to_numpy()
    return Tally.of(np.abs(values) if direction.absolute else values + 0.0)

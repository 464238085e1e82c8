"""The one pass over a score table, which keeps only the rows of variants that the truth has."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.data.variants.cells import best_scores, score_roles
from calibrank.data.variants.coded import Coded
from calibrank.data.variants.keys import KeyColumns, key_roles, key_texts
from calibrank.data.variants.rows import Columns, Index
from calibrank.sources.columns import numbers_in, texts_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Sifted, VariantHits
    from calibrank.data.direction import Direction
    from calibrank.sources.source import Role, Source


@dataclass(frozen=True)
class Found:
    """What a table has in common with an index, by the positions of one genome build."""

    key: KeyColumns
    variants: NDArray[np.uint32]
    """The variant of each row that is kept."""
    columns: Columns
    other_alleles: NDArray[np.uint32]
    """Sites where the table has another allele of the same reference base."""
    other_bases: NDArray[np.uint32]
    """Sites where it has another reference base."""
    n_rows: int
    n_without_key: int

    @staticmethod
    def joined(parts: Sequence[Found], dropped: Sequence[VariantHits], n_dropped: int) -> Found:
        """`dropped` is what the lines that were never parsed had in common with the index."""
        meetings: list[Found | VariantHits] = [*parts, *dropped]
        return Found(
            parts[0].key,
            np.concatenate([part.variants for part in parts]),
            Columns.joined([part.columns for part in parts]),
            np.concatenate([part.other_alleles for part in meetings]),
            np.concatenate([part.other_bases for part in meetings]),
            sum(part.n_rows for part in parts) + n_dropped,
            sum(part.n_without_key for part in parts),
        )


def scan(
    table: Source,
    builds: Sequence[KeyColumns],
    index: Index,
    scores: Mapping[str, Direction],
    others: Mapping[str, Role],
) -> list[Found]:
    """What each build finds. `others` are further columns to keep: "number" ones as floats, and the rest as labels."""
    near_misses: list[list[VariantHits]] = []
    sieved = table.sieved(partial(_sift, builds, index, near_misses))
    roles = {**key_roles(*builds), **others, **score_roles(table, list(scores), of_variants=True)}
    batches = sieved.reduce(roles, _Job(builds, index, scores, others), operator.iadd)
    return [
        Found.joined(parts, [block[build] for block in near_misses], sieved.rows_dropped)
        for build, parts in enumerate(zip(*batches, strict=True))
    ]


@dataclass(frozen=True)
class _Job:
    builds: Sequence[KeyColumns]
    index: Index
    scores: Mapping[str, Direction]
    others: Mapping[str, Role]

    def __call__(self, columns: Mapping[str, Any]) -> list[list[Found]]:
        return [[self._find(columns, key) for key in self.builds]]

    def _find(self, columns: Mapping[str, Any], key: KeyColumns) -> Found:
        texts = key_texts(columns, key)
        hits = self.index.core.find(texts)
        numbers = {name: best_scores(columns[name], name, way, hits.rows) for name, way in self.scores.items()}
        numbers |= {
            name: numbers_in(columns, name).take(hits.rows) for name, role in self.others.items() if role == "number"
        }
        labels = {
            name: Coded.of(texts_in(columns, name).take(hits.rows))
            for name, role in self.others.items()
            if role != "number"
        }
        kept = Columns({name: column.to_numpy() for name, column in numbers.items()}, labels)
        return Found(key, hits.variants, kept, hits.other_alleles, hits.other_bases, len(texts[0]), hits.n_without_key)


def _sift(
    builds: Sequence[KeyColumns],
    index: Index,
    near_misses: list[list[VariantHits]],
    block: Any,
    separator: str,
    names: Sequence[str],
) -> Sifted | None:
    """Drop the lines of a text file that name no variant of the index, before they are parsed."""
    if not all(name in names for key in builds for name in key):
        return None
    places = [[names.index(name) for name in key] for key in builds]
    sifted = index.core.sift(block, places, ord(separator), len(names))
    if sifted is not None:
        near_misses.append(sifted.near_misses)
    return sifted

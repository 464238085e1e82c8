"""The join of a score table with a labelled truth, by variant."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import BestScore
from calibrank.base.arguments import as_names
from calibrank.base.errors import InputError
from calibrank.data.truth.labelled import Matched
from calibrank.data.variants import clinvar
from calibrank.data.variants.cells import best_of
from calibrank.data.variants.coded import Coded
from calibrank.data.variants.keys import KeyColumns, variant_builds, variant_columns
from calibrank.data.variants.overlap import Overlap, best_build
from calibrank.data.variants.rows import Columns, Items
from calibrank.data.variants.scan import scan
from calibrank.data.variants.truth import Truth, read_truth
from calibrank.sources.frames import ColumnMapping
from calibrank.sources.source import Role, Source, show_names

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.data.direction import Direction
    from calibrank.data.truth.options import TruthOptions


def match_variants(
    table: Source, truth: Source, directions: Mapping[str, Direction], options: TruthOptions, others: Mapping[str, str]
) -> Matched | None:
    """A row for each labelled variant that both tables have, and for each of its `by` groups, with its best scores.

    `others` names the columns for "by", "cluster" and "weight". None if the tables are not of variants, or the truth
    has no labels.
    """
    label = clinvar.label_column(truth) if options.label is None else truth.lookup(options.label)
    keys = None if label is None else _key_columns(table, truth, options.id)
    if label is None or keys is None:
        return None
    extras = {role: _Extra.find(name, role, table, truth) for role, name in others.items()}
    in_truth = {extra.in_truth: extra.role for extra in extras.values() if extra.in_truth}
    in_table = {extra.in_table: extra.role for extra in extras.values() if extra.in_table}
    known = read_truth(truth, keys[1], label, options.event, options.min_stars, in_truth)
    usable = Items.of(known.variants, len(known.index), None).having(known.has_stars & ~np.isnan(known.labels))
    overlap, notes = best_build(scan(table, keys[0], known.index, directions, in_table), known.index, usable)

    pairs = _Pairs(known, overlap, extras.get("by"))
    columns: dict[str, Any] = {name: pairs.scores(name, direction) for name, direction in directions.items()}
    columns |= {extra.name: pairs.column(extra) for extra in extras.values()}
    # No column of the user's has a name this long.
    is_true, item = ("_" * max(map(len, columns)) + name for name in ("label", "variant"))
    columns |= {is_true: pairs.labels, item: pairs.variants}
    chosen: dict[str, str | list[str]] = {"id": list(overlap.found.key), "label": label}
    chosen |= {role: extra.name for role, extra in extras.items()}
    return Matched(ColumnMapping(columns), is_true, chosen, pairs.counts(), notes, item=item)


def _key_columns(
    table: Source, truth: Source, id: str | Sequence[str] | None
) -> tuple[list[KeyColumns], KeyColumns] | None:
    """The table's builds and the truth's key. `id` names the columns of whichever tables have them."""
    named = [id if all(map(source.lookup, as_names(id, "id"))) else None for source in (table, truth)]
    builds = variant_builds(table, id if named[1] is None else named[0])
    # ClinVar's ID column holds its own numbers, whatever a column of that name holds in the scores.
    key = variant_columns(truth, named[1]) or (variant_columns(truth, None) if builds else None)
    if key and not builds and id is None:
        raise InputError(
            "The truth lists variants, but no columns of the scores name any. Name the chromosome, position, reference "
            "and alternate, or one column such as 1:100:A:G, with id= (--id). "
            f"The columns are {show_names(table.names)}."
        )
    return (builds, tuple(key)) if builds and key else None


@dataclass(frozen=True)
class _Extra:
    """A column for "by", "cluster" or "weight". Only "by" is read from both tables, which are then joined on it too."""

    name: str
    role: Role
    in_table: str | None
    in_truth: str | None

    @staticmethod
    def find(name: str, purpose: str, table: Source, truth: Source) -> _Extra:
        role: Role = "number" if purpose == "weight" else "text"
        in_table, in_truth = table.lookup(name), truth.lookup(name)
        if in_table is None and in_truth is None and name.casefold() == "gene" and clinvar.gene_column(truth):
            return _Extra(name, role, None, clinvar.gene_column(truth))
        found = in_table or in_truth or table.find(name)
        return _Extra(found, role, in_table, in_truth if purpose == "by" or in_table is None else None)

    def labels(self, column: str, columns: Columns) -> Coded:
        """dbNSFP repeats a gene for each transcript, and GENEINFO adds its number and any genes that overlap it."""
        if column.upper() == "GENEINFO" and self.name != column:
            return columns.labels[column].renamed(clinvar.first_gene)
        return columns.labels[column].renamed(
            lambda text: ";".join(dict.fromkeys(p for p in text.split(";") if p != "."))
        )


class _Pairs:
    """The items of the two tables that are the same, and have a label."""

    def __init__(self, truth: Truth, overlap: Overlap, by: _Extra | None) -> None:
        self._truth, self._overlap, self._by, found = truth, overlap, by, overlap.found
        sides = [(by.in_truth, truth.columns), (by.in_table, found.columns)] if by else []
        groups = [by.labels(name, columns) if by and name else None for name, columns in sides] or [None, None]
        self._groups = sorted({name for side in groups if side for name in side.names})
        codes = [side.codes_among(self._groups) if side else None for side in groups]
        self._known = known = Items.of(truth.variants, len(truth.index), codes[0])
        self._scored = scored = Items.of(found.variants, len(truth.index), codes[1])

        self._true, false = (known.having(truth.has_stars & (truth.labels == label)) for label in (1, 0))
        self._labelled, self._contradicted = self._true != false, self._true & false
        # The side with the groups may have several items for one of the other's.
        if scored.groups is None:
            in_truth, in_table, group = np.arange(len(known)), known.partners(scored), known.groups
        else:
            in_truth, in_table, group = scored.partners(known), np.arange(len(scored)), scored.groups
        kept = (in_truth >= 0) & (in_table >= 0) & self._labelled[in_truth]
        self._paired = np.zeros(len(known), np.bool_)
        self._paired[in_truth[kept]] = True
        self._n_ungrouped = 0
        if group is not None:
            grouped = group < len(self._groups)
            self._n_ungrouped = int(np.count_nonzero(kept & ~grouped))
            kept &= grouped
            self._group = group[kept]
        self._in_truth: NDArray[np.intp] = in_truth[kept]
        self._in_table: NDArray[np.intp] = in_table[kept]
        self.labels, self.variants = self._true[self._in_truth], known.variants[self._in_truth]
        if not len(self.labels):
            reasons = ", ".join(f"{reason.replace('_', ' ')}: {n:,}" for reason, n in self.counts().items() if n)
            raise InputError(f"No labelled variant of the truth is left among the scores ({reasons}).")

    def scores(self, name: str, direction: Direction) -> NDArray[np.float64]:
        values = self._overlap.found.columns.numbers[name]
        best: NDArray[np.float64] = best_of(direction).of_items(values, self._scored.of_row, len(self._scored))
        return best[self._in_table]

    def column(self, extra: _Extra) -> Any:
        if extra is self._by:
            return Coded(self._group, self._groups).to_arrow()
        name = extra.in_table or extra.in_truth or extra.name
        columns, items, places = (
            (self._overlap.found.columns, self._scored, self._in_table)
            if extra.in_table
            else (self._truth.columns, self._known, self._in_truth)
        )
        if extra.role == "number":
            return BestScore(True, False).of_items(columns.numbers[name], items.of_row, len(items))[places]
        labels = extra.labels(name, columns)
        return Coded(items.first_label(labels)[places], labels.names).to_arrow()

    def counts(self) -> dict[str, int]:
        """What became of the rows of each table. Each variant of the truth is counted under one reason."""
        truth, overlap, known, found = self._truth, self._overlap, self._known, self._overlap.found
        has_class, absent = known.having(~np.isnan(truth.labels)), self._labelled & ~self._paired
        matched, other_allele, other_base = (
            flags[known.variants] for flags in (overlap.matched, overlap.other_allele, overlap.other_base)
        )
        reasons = {
            "neither_pathogenic_nor_benign" if truth.is_clinical else "without_label": ~has_class,
            "too_few_stars": has_class & ~self._labelled & ~self._contradicted,
            "listed_with_both_labels": self._contradicted,
            "position_not_in_scores": absent & ~(matched | other_allele | other_base),
            "allele_not_in_scores": absent & other_allele,
            "reference_base_differs": absent & other_base,
            "in_another_group": absent & matched,
        }
        rest = {reason: int(np.count_nonzero(flags)) for reason, flags in reasons.items()} | {
            "without_group": self._n_ungrouped,
            "truth_rows_naming_no_variant": truth.n_without_key,
            "score_rows_not_in_truth": found.n_rows - found.n_without_key - len(found.variants),
            "score_rows_naming_no_variant": found.n_without_key,
        }
        totals = {"score_rows": found.n_rows, "truth_variants": len(known), "matched": len(self.labels)}
        return totals | {reason: n for reason, n in rest.items() if n}

"""The one way from a table of scores and its truth to labelled rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from calibrank.base.arguments import as_names
from calibrank.base.errors import InputError
from calibrank.data.choice import open_ranking
from calibrank.data.genes.sets import GeneSet, as_gene_set
from calibrank.data.outcomes import check_labels, outcome_role
from calibrank.data.sample import Labels
from calibrank.data.truth import tables
from calibrank.data.truth.items import IdColumns, Items
from calibrank.data.truth.labelled import Labelled, Matched
from calibrank.data.truth.labeller import Labeller, Tally
from calibrank.data.truth.shared import match_labels
from calibrank.data.variants import clinvar
from calibrank.data.variants.cells import score_roles
from calibrank.data.variants.join import match_variants
from calibrank.data.variants.keys import usual_builds, variant_keys
from calibrank.sources.whole_groups import reduce_groups

if TYPE_CHECKING:
    from calibrank.base.input_file import InputFile
    from calibrank.data.direction import Direction
    from calibrank.data.truth.options import TruthOptions
    from calibrank.sources.source import Role, Source

T = TypeVar("T")


@dataclass(frozen=True)
class Join:
    """A table whose rows can be labelled, whole or batch by batch."""

    source: Source
    labeller: Labeller
    columns: Mapping[str, Any]
    """The columns that are read, by the option that chose them, for the provenance."""
    inputs: tuple[InputFile, ...] = ()
    """The files of the truth."""
    genes: GeneSet | None = None
    """The truth, if it is a gene set."""
    counts: Mapping[str, int] = field(default_factory=dict)
    """What was counted before `source` was made."""
    notes: tuple[str, ...] = ()
    ids: IdColumns | None = None
    """The columns that name the items, which the labeller reads only if it needs them."""

    def collect(self) -> Labelled:
        """All rows at once."""
        labelled, tally = self.labeller(self.source.collect(self._roles))
        return replace(self._with_absent_groups(labelled, tally), counts=self._checked_counts(tally))

    def reduce(self, job: Callable[[Labelled], T], merge: Callable[[T, T], T]) -> tuple[T, Mapping[str, int]]:
        """`job` on batches of whole groups, with the results merged; and the counts of `Labelled`."""
        labeller = self.labeller
        if labeller.by is None or not self.source.streamed:
            labelled = self.collect()
            return job(labelled), labelled.counts
        on_batch, both = partial(_on_batch, labeller, job), partial(_merge, merge)
        result, tally = reduce_groups(self.source, self._roles, labeller.by, on_batch, both)
        counts = self._checked_counts(tally)
        if "groups_not_in_scores" in counts:
            nothing, _ = labeller(dict.fromkeys(self._roles, np.zeros(0)))
            result = merge(result, job(self._with_absent_groups(nothing, tally)))
        return result, counts

    @cached_property
    def _roles(self) -> dict[str, Role]:
        labeller = self.labeller
        texts = [*(labeller.ids.names if labeller.ids else ()), labeller.by, labeller.cluster]
        roles: dict[str, Role] = dict.fromkeys(filter(None, texts), "text")
        roles |= score_roles(self.source, list(labeller.directions))
        roles |= dict.fromkeys(filter(None, [labeller.weight]), "number")
        return roles if labeller.label is None else roles | {labeller.label: outcome_role(labeller.event)}

    def _absent_groups(self, tally: Tally) -> dict[str, int]:
        """The groups of the truth that the table lacks, and how many true items each has."""
        listed = self.labeller.listed
        if listed is None or listed.groups is None:
            return {}
        sizes = zip(listed.groups.names, np.bincount(listed.groups.codes).tolist(), strict=True)
        return {name: size for name, size in sizes if name not in tally.groups}

    def _with_absent_groups(self, labelled: Labelled, tally: Tally) -> Labelled:
        absent = self._absent_groups(tally)
        if labelled.groups is None or not absent:
            return labelled
        groups = Labels(labelled.groups.codes, (*labelled.groups.names, *absent))
        counts = np.append(labelled.absent, np.fromiter(absent.values(), np.uint32))
        return replace(labelled, groups=groups, absent=counts.astype(np.uint32))

    def _checked_counts(self, tally: Tally) -> dict[str, int]:
        labeller, counts = self.labeller, dict(self.counts)
        counts |= {name: n for name, n in tally.counts.items() if name not in counts}
        if not counts["rows"]:
            raise InputError("The table has no rows. Give at least one.")
        if labeller.listed is not None and labeller.ids is not None:
            if not tally.has_row.any():
                raise tables.no_match(self.source, labeller.ids, labeller.by, labeller.listed)
            counts["truth_not_in_scores"] = int(np.count_nonzero(~tally.has_row))
            counts["groups_not_in_scores"] = len(self._absent_groups(tally))
        else:
            check_labels(tally.labels, f"column {labeller.label!r}", labeller.event)
        if not counts["true_rows"]:
            raise InputError("None of the rows that count is true. Check label= (--label) and truth= (--truth).")
        return {name: n for name, n in counts.items() if n or name == "false_rows"}


def _on_batch(labeller: Labeller, job: Callable[[Labelled], T], columns: Mapping[str, Any]) -> tuple[T, Tally]:
    labelled, tally = labeller(columns)
    return job(labelled), tally


def _merge(merge: Callable[[T, T], T], first: tuple[T, Tally], second: tuple[T, Tally]) -> tuple[T, Tally]:
    return merge(first[0], second[0]), first[1].merge(second[1])


def join_truth(
    table: Source,
    scores: Sequence[str],
    options: TruthOptions,
    *,
    by: str | None = None,
    cluster: str | None = None,
    weight: str | None = None,
) -> Join:
    """Join `table` to its truth. A truth of labels is matched at once, and only the rows that it has are kept."""
    directions = options.directions([table.find(name) for name in scores], table.names)
    if len(directions) < len(scores):
        raise InputError("A score is named twice. Name each once.")
    others = {part: name for part, name in {"by": by, "cluster": cluster, "weight": weight}.items() if name is not None}
    given = as_names(options.id, "id")
    if options.truth is None:
        assert options.label is not None
        label = table.find(options.label)
        # A table that carries ClinVar's own columns is its own truth, with its stars and its genes.
        if clinvar.review_column(table) and (matched := match_variants(table, table, directions, options, others)):
            return _of_matched(matched, directions, table)
        builds = usual_builds(table.names)
        ids = tables.own_ids(table, given) if given else IdColumns(builds[0], variant_keys) if builds else None
        return _joined(table, Labeller(directions, label, options.event, ids=ids), others)

    if by and (found := table.lookup(by)) and (sets := tables.sets_of_groups(table, found, options.truth)):
        return _to_genes(table, directions, replace(options, truth=sets), others, by_group=True)
    truth = tables.open_truth_table(options.truth, options, by)
    if truth is None:
        if by is not None and (columns := tables.as_table(options.truth)):
            tables.refuse_unjoined_groups(table, table.find(by), columns, ())
        return _to_genes(table, directions, options, others)
    if matched := match_variants(table, truth, directions, options, others):
        return _of_matched(matched, directions, truth)
    # Else every record of ClinVar would count as true.
    options = replace(options, label=options.label or clinvar.label_column(truth))
    ours, theirs = tables.id_columns(table, truth, given, [options.label, *others.values()])
    their_by = by and truth.lookup(by)
    if by is not None and their_by is None:
        tables.refuse_unjoined_groups(table, table.find(by), truth, [*theirs.names, options.label or ""])
    if options.label is not None:
        return _of_matched(match_labels(table, truth, (ours, theirs), directions, options, others), directions, truth)
    taken = [*theirs.names, their_by or ""]
    tables.refuse_benign_items(truth, taken, "Name it with label= (--label)")
    listed = tables.listed_items(truth, theirs, their_by, options.aliases)
    join = _joined(table, Labeller(directions, listed=listed, ids=ours), others)
    notes = tables.unused_labels(truth, taken)
    return replace(join, inputs=(*truth.inputs, *listed.controls.inputs), notes=notes)


def _joined(table: Source, labeller: Labeller, others: Mapping[str, str]) -> Join:
    found = {part: table.find(name) for part, name in others.items()}
    labeller = replace(labeller, by=found.get("by"), cluster=found.get("cluster"), weight=found.get("weight"))
    columns = {"label": labeller.label, "id": labeller.ids and list(labeller.ids.names), **found}
    for name in (labeller.label, labeller.by, labeller.cluster, *(labeller.ids.names if labeller.ids else ())):
        if name in labeller.directions:
            raise InputError(f"Column {name!r} is wanted as a score, but already holds labels or ids. Choose another.")
    return Join(table, labeller, {part: names for part, names in columns.items() if names}, ids=labeller.ids)


def _to_genes(
    table: Source,
    directions: Mapping[str, Direction],
    options: TruthOptions,
    others: Mapping[str, str],
    *,
    by_group: bool = False,
) -> Join:
    given = as_names(options.id, "id")
    if options.label is not None:
        raise InputError("A gene set has no labels. Give label= (--label) or the gene set, not both.")
    if len(given) > 1:
        raise InputError("The truth is a gene set, or lacks the columns of id= (--id). Name one column of genes.")
    genes, taken = as_gene_set(options.truth, "truth"), [*directions, *others.values()]
    opened = open_ranking(table, [genes], gene=given[0] if given else None, aliases=options.aliases, taken=taken)
    by_group = by_group or ("by" in others and tables.names_groups(table, table.find(others["by"]), genes))
    listed = Items.of_genes(opened.sets[0], opened.aliases, by_group=by_group)
    join = _joined(opened.source, Labeller(directions, listed=listed, ids=IdColumns([opened.gene])), others)
    return replace(join, inputs=listed.controls.inputs, genes=None if by_group else opened.sets[0])


def _of_matched(matched: Matched, directions: Mapping[str, Direction], truth: Source) -> Join:
    others = {part: str(matched.columns[part]) for part in ("by", "cluster", "weight") if part in matched.columns}
    items = None if matched.item is None else IdColumns([matched.item])
    join = _joined(
        matched.table, Labeller(directions, matched.label, ids=items if matched.has_repeats else None), others
    )
    return replace(
        join, columns=matched.columns, inputs=truth.inputs, counts=matched.counts, notes=matched.notes, ids=items
    )

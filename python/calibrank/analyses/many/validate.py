"""`validate_many`: every ranking against every gene set."""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Number
from pathlib import Path
from typing import TYPE_CHECKING, Any

from calibrank.analyses.many.conclude import conclude
from calibrank.analyses.many.inputs import Input, LongInput, MatrixInput, WideInput
from calibrank.analyses.many.options import ManyOptions
from calibrank.analyses.many.pairs import PairJob, Pairs
from calibrank.base import provenance
from calibrank.base.errors import InputError
from calibrank.base.options import takes
from calibrank.data.choice import open_ranking, score_column, settled
from calibrank.data.direction import Direction
from calibrank.data.genes.controls import Controls
from calibrank.data.genes.sets import as_gene_set
from calibrank.data.matrices import GeneColumn, open_matrix
from calibrank.data.rankings.rankings import NO_ROWS

if TYPE_CHECKING:
    from calibrank.analyses.many.result import ManyValidation
    from calibrank.data.genes.sets import GeneSet


@takes(ManyOptions)
def validate_many(table: Any, gene_sets: Any, options: ManyOptions) -> Any:
    """A row for each ranking and gene set, with the figures that `validate_ranking` gives for that pair.

    `table` is wide, with a column for each of `scores` (default: all numeric ones); long, with one `score` column and
    the ranking's name in `by`; or a matrix with a row for each ranking. It may also be a list of them. Each source of
    `gene_sets` is one set. `q_value` is the Benjamini-Hochberg adjustment over the whole result.

    With `negative`, each row gains `auc_vs_negative`, `average_precision_vs_negative`, DepMap's `nnmd` and a `verdict`.
    """
    result, first = _validate(table, gene_sets, options, for_report=False)
    return first.origin.like(result.coded_table())


@takes(ManyOptions)
def many_report(table: Any, gene_sets: Any, options: ManyOptions) -> ManyValidation:
    """As `validate_many`, whose options it takes, as a result that prints and writes reports."""
    return _validate(table, gene_sets, options, for_report=True)[0]


def _validate(table: Any, gene_sets: Any, options: ManyOptions, for_report: bool) -> tuple[ManyValidation, Input]:
    given = {"gene_sets": gene_sets} | ({} if options.negative is None else {"negative": options.negative})
    inputs, sets, controls = _open_all(table, [as_gene_set(value, name) for name, value in given.items()], options)
    job = PairJob(controls, len(sets[0].sources), replace(options, genes=None, aliases=None, negative=None), for_report)
    # A long table alone in memory is checked as soon as its rankings are known, without a pass to count them.
    if len(inputs) > 1 or not isinstance(inputs[0], LongInput) or inputs[0].origin.streamed:
        job.check_limit(sum(len(each.names) for each in inputs))
    labels = _file_labels(inputs) if len(inputs) > 1 else [""]
    lower, parts = _lower_is_better(inputs, labels, options), []
    for each, label in zip(inputs, labels, strict=True):
        part = each.pairs(job, partial(_direction, options, lower, each, label))
        parts.append(replace(part, rankings=[_name(each, label, name) for name in part.rankings]) if label else part)
    pairs = Pairs.merge(*parts)
    if not pairs.rankings:
        raise InputError(NO_ROWS)
    alike = all(each.columns == inputs[0].columns for each in inputs)
    negative = list(sets[1].sources) if len(sets) > 1 else None
    record = provenance.record(
        inputs[0].origin if len(inputs) == 1 else None,
        options.parameters(**(inputs[0].columns if alike else {}), negative=negative),
        [*(file for each in inputs for file in each.origin.inputs), *controls.inputs],
        citations={name: text for genes in sets for name, text in genes.citations.items()},
    )
    return conclude(job, pairs, list(sets[0].sources), record), inputs[0]


def _open_all(table: Any, sets: list[GeneSet], options: ManyOptions) -> tuple[list[Input], list[GeneSet], Controls]:
    tables = table if isinstance(table, list | tuple) else [table]
    if not tables:
        raise InputError("The list of tables is empty. Give at least one.")
    inputs: list[Input] = []
    aliases = options.aliases
    if aliases is not None:
        from calibrank.data.genes.aliases import as_alias_table

        aliases = as_alias_table(aliases)
    controls = Controls(sets, aliases)
    for value in tables:
        opened, settled_sets = _open(value, sets, controls, aliases, options)
        inputs.append(opened)
        if not all(map(operator.is_, sets, settled_sets)):
            sets, controls = settled_sets, Controls(settled_sets, aliases)
    return inputs, sets, controls


def _open(
    value: Any, sets: list[GeneSet], controls: Controls, aliases: Any, options: ManyOptions
) -> tuple[Input, list[GeneSet]]:
    """One input, and the sets once it has settled what was in doubt about them."""
    gene, wanted = options.gene, options.wanted
    is_by_gene = isinstance(value, Mapping) and isinstance(next(iter(value.values()), ()), Number | None)
    if options.by is None and not is_by_gene and getattr(value, "ndim", 2) != 1:
        opened = open_matrix(value, controls, gene=gene, genes=options.genes, layer=options.layer)
        if not isinstance(opened, GeneColumn):
            return MatrixInput(opened, wanted), settled(sets, opened.column_names)
        value, gene = opened
    taken = [options.by, *(wanted or ())]
    ranking = open_ranking(
        value, sets, gene=gene, aliases=aliases, taken=taken, higher_is_better=options.higher_is_better
    )
    source, gene = ranking.source, ranking.gene
    if options.by is None:
        return WideInput.open(source, gene, wanted), ranking.sets
    by = source.find(options.by)
    return LongInput(source, gene, score_column(source, wanted[0] if wanted else None, [gene, by]), by), ranking.sets


def _file_labels(inputs: Sequence[Input]) -> list[str]:
    """Each file's name, with as much of its folder as tells it from the others."""
    paths = [each.origin.inputs[0].path if each.origin.inputs else None for each in inputs]
    paths_or_names = [path or Path(f"table {number}") for number, path in enumerate(paths, 1)]
    if len(set(paths_or_names)) < len(paths):
        raise InputError("A file is listed twice. List each once.")
    labels = [path.name for path in paths_or_names]
    if len(set(labels)) < len(labels):
        shared = os.path.commonpath([path for path in paths if path])
        labels = [path.relative_to(shared).as_posix() if path.is_absolute() else path.name for path in paths_or_names]
    return labels


def _name(table: Input, label: str, name: str) -> str:
    """What the result calls a ranking of one of several tables."""
    return label if isinstance(table, WideInput) and len(table.names) == 1 else f"{label}: {name}"


def _lower_is_better(inputs: Sequence[Input], labels: Sequence[str], options: ManyOptions) -> set[str]:
    """The names that a mapping turns round. It may name a column, a ranking, or one of several files."""
    if not isinstance(options.higher_is_better, Mapping):
        return set()
    names = [name for each in inputs for name in each.names]
    names += [each.score for each in inputs if isinstance(each, LongInput)]
    for each, label in zip(inputs, labels, strict=True):
        names += [label, *(_name(each, label, name) for name in each.names)] if label else []
    directions = options.directions(names, [name for each in inputs for name in each.other_names])
    return {name for name, direction in directions.items() if not direction.higher_is_better}


_DIRECTIONS = {
    (higher, absolute): Direction(higher, absolute) for higher in (False, True) for absolute in (False, True)
}


def _direction(options: ManyOptions, lower: set[str], table: Input, label: str, name: str) -> Direction:
    turned = bool(lower) and not lower.isdisjoint([name, label, _name(table, label, name)] if label else [name])
    return _DIRECTIONS[options.higher_is_better is not False and not turned, options.transform == "absolute"]

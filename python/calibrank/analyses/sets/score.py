"""`score_sets`: every gene set in every sample of a matrix."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from calibrank.analyses.sets.findings import empty_samples, findings, no_gene_found, shallow_samples
from calibrank.analyses.sets.members import Matches, has_marks, split_by_mark
from calibrank.analyses.sets.options import SetOptions
from calibrank.analyses.sets.result import SetScores
from calibrank.analyses.sets.scoring import all_scores
from calibrank.base import provenance
from calibrank.base.errors import InputError
from calibrank.base.options import takes
from calibrank.data.choice import names_of_kind, open_ranking, settled
from calibrank.data.genes.controls import Controls
from calibrank.data.genes.sets import GeneSet, as_gene_set
from calibrank.data.matrices import GeneColumn, open_matrix
from calibrank.sources.matrix.matrix import Matrix, find_annotation
from calibrank.sources.matrix.tables import by_columns

if TYPE_CHECKING:
    from calibrank.data.genes.aliases import AliasTable


@takes(SetOptions)
def score_sets(matrix: Any, gene_sets: Any, options: SetOptions) -> SetScores:
    """A score for each gene set in each sample (a cell, a screen), from the ranks of that sample's genes.

    `matrix` has a row for each sample: AnnData, an .h5ad path, a SciPy sparse matrix or an array (with `genes`), or a
    table, which may lie either way. Each source of `gene_sets` is one set. `method` is "aucell", "ucell" or "auc".
    Tied genes share their ranks, so no score depends on the order of the columns. A NaN in the matrix is a gene that
    was not measured in that sample. A score is NaN where the sample has no gene of the set.
    """
    sets = as_gene_set(gene_sets, "gene_sets")
    aliases = None if options.aliases is None else _alias_table(options.aliases)
    controls = _controls(sets, aliases, options)
    opened, gene = _open(matrix, sets, controls, aliases, options)
    by = None if options.by is None else find_annotation(opened.row_table, options.by)[1]
    if not all(opened.shape):
        lacking = "genes" if opened.shape[0] else "samples"
        raise InputError(f"The matrix has no {lacking}, so there is nothing to score.")
    if sets.doubts:
        (sets,) = settled([sets], opened.column_names)
        controls = _controls(sets, aliases, options)
    matches = Matches.of(opened, controls, len(sets.sources), options.duplicates)
    if not matches.n_found.any():
        raise no_gene_found(opened, controls)
    values, n_shallow = all_scores(opened, matches, options)
    notes = findings(list(sets.sources), matches, controls, opened.column_names, options)
    result = SetScores(
        options.method,
        list(sets.sources),
        opened.shape[0],
        matches.n_genes,
        notes + empty_samples(values, matches, opened.row_labels) + shallow_samples(n_shallow, len(values), options),
        provenance.record(opened, options.parameters(gene=gene, by=by), controls.inputs, citations=sets.citations),
        values,
        opened.row_labels,
        matches.n_listed,
        matches.n_found,
        opened.row_table,
        opened.like,
    )
    return result if by is None else replace(result, _groups=result.group_figures(by))


def _alias_table(aliases: Any) -> AliasTable:
    from calibrank.data.genes.aliases import as_alias_table

    return as_alias_table(aliases)


def _controls(sets: GeneSet, aliases: AliasTable | None, options: SetOptions) -> Controls:
    return Controls(split_by_mark(sets) if options.method == "ucell" and has_marks(sets) else [sets], aliases)


def _open(
    value: Any, sets: GeneSet, controls: Controls, aliases: AliasTable | None, options: SetOptions
) -> tuple[Matrix, str | None]:
    """The matrix, and the column that named its genes if one did."""
    opened = open_matrix(value, controls, gene=options.gene, genes=options.genes, layer=options.layer, by=options.by)
    if not isinstance(opened, GeneColumn):
        return opened, options.genes if isinstance(options.genes, str) else options.gene
    source = opened.source
    gene = opened.gene or open_ranking(source, [sets], aliases=aliases).gene
    # `find` refuses a sample's name if it repeats.
    return by_columns(source, gene, list(map(source.find, names_of_kind(source, "number", [gene])))), gene

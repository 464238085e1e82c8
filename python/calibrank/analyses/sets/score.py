"""`score_sets`: every gene set in every sample of a matrix."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank.analyses.sets.findings import findings, no_gene_found
from calibrank.analyses.sets.members import Members, has_marks, match_columns, split_by_mark
from calibrank.analyses.sets.options import SetOptions
from calibrank.analyses.sets.result import SetScores
from calibrank.base import provenance
from calibrank.base.errors import InputError
from calibrank.base.options import takes
from calibrank.data.choice import names_of_kind, open_ranking
from calibrank.data.genes.controls import Controls
from calibrank.data.genes.sets import GeneSet, as_gene_set
from calibrank.data.matrices import GeneColumn, open_matrix
from calibrank.sources.matrix.matrix import find_annotation
from calibrank.sources.matrix.tables import by_columns

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.sources.matrix.matrix import Matrix

MAX_SCORES = 2**34
# Adding a member to a sum takes about this share of the time of ranking a value.
_MEMBERS_PER_VALUE = 128


@takes(SetOptions)
def score_sets(matrix: Any, gene_sets: Any, options: SetOptions) -> SetScores:
    """A score for each gene set in each sample (a cell, a screen), from the ranks of that sample's genes.

    `matrix` has a row for each sample: AnnData, an .h5ad path, a SciPy sparse matrix or an array (with `genes`), or a
    table, which may lie either way. Each source of `gene_sets` is one set. `method` is "aucell", "ucell" or "auc".
    Tied genes share their ranks, so no score depends on the order of the columns. A NaN in the matrix is a gene that
    was not measured in that sample. A score is NaN where the sample has no gene of the set.
    """
    sets = as_gene_set(gene_sets, "gene_sets")
    controls = _controls(sets, options)
    opened, gene = _open(matrix, sets, controls, options)
    by = None if options.by is None else find_annotation(opened.row_table, options.by)[1]
    if not all(opened.shape):
        raise InputError(
            f"The matrix has no {'genes' if opened.shape[0] else 'samples'}, so there is nothing to score."
        )

    matched, gene_of_column = match_columns(opened, controls, options.duplicates)
    members = Members.of(controls, matched)
    if not len(members.genes):
        raise no_gene_found(opened, controls)
    parts = members.halves() if len(members.ends) > len(sets.sources) else (members,)
    values = _scores(opened, gene_of_column, parts, options)

    parameters = options.parameters(gene=gene, by=by)
    result = SetScores(
        options.method,
        list(sets.sources),
        opened.shape[0],
        opened.shape[1] if gene_of_column is None else int(gene_of_column.max()) + 1,
        findings(list(sets.sources), parts, controls, matched, options),
        provenance.record(opened, parameters, controls.inputs, citations=sets.citations),
        values,
        opened.row_labels,
        np.sum([part.n_listed for part in parts], axis=0, dtype=np.int64),
        np.sum([part.n_found for part in parts], axis=0),
        opened.row_table,
        opened.like,
    )
    return result if by is None else replace(result, _groups=result.group_figures(by))


def _controls(sets: GeneSet, options: SetOptions) -> Controls:
    controls = Controls([sets], options.aliases)
    if options.method == "ucell" and has_marks(controls):
        return Controls(split_by_mark(sets), options.aliases)
    return controls


def _open(value: Any, sets: GeneSet, controls: Controls, options: SetOptions) -> tuple[Matrix, str | None]:
    """The matrix, and the column that named its genes if one did."""
    opened = open_matrix(value, controls, gene=options.gene, genes=options.genes, layer=options.layer)
    if not isinstance(opened, GeneColumn):
        return opened, options.genes if isinstance(options.genes, str) else options.gene
    ranking = open_ranking(opened.source, [sets], gene=opened.gene, aliases=options.aliases)
    samples = names_of_kind(ranking.source, "number", [ranking.gene])
    if len(set(samples)) < len(samples):
        list(map(ranking.source.find, samples))
    return by_columns(ranking.source, ranking.gene, samples), ranking.gene


@dataclass(frozen=True)
class _Scoring:
    """The job on a block. It can be pickled, to run on another machine."""

    method: str
    max_rank: int | None
    higher_is_better: bool
    n_columns: int
    gene_of_column: NDArray[np.uint32] | None
    mean: bool
    parts: tuple[Members, ...]
    """The genes that should be high and, if there are any, those that should be low."""
    out: NDArray[np.float32] | None
    """All scores. On another machine it is None, and each block's are sent back."""

    @cached_property
    def _scorer(self) -> _core.SetScorer:
        return _core.SetScorer(
            getattr(_core.SetMethod, self.method.upper()),
            max_rank=self.max_rank,
            higher_is_better=self.higher_is_better,
            n_columns=self.n_columns,
            gene_of_column=self.gene_of_column,
            mean=self.mean,
            high=self.parts[0],
            low=self.parts[1] if len(self.parts) > 1 else None,
        )

    def __call__(self, block: _core.MatrixBlock, rows: range) -> tuple[slice, NDArray[np.float32] | None]:
        place, shape = slice(rows.start, rows.stop), (len(rows), len(self.parts[0].ends))
        scores = np.empty(shape, np.float32) if self.out is None else self.out[place]
        self._scorer.score(block, scores)
        return place, scores if self.out is None else None

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_scorer"} | {"out": None}


def _scores(
    matrix: Matrix, gene_of_column: NDArray[np.uint32] | None, parts: tuple[Members, ...], options: SetOptions
) -> NDArray[np.float32]:
    (n_samples, n_columns), n_sets = matrix.shape, len(parts[0].ends)
    if n_samples * n_sets > MAX_SCORES:
        raise InputError(f"That makes {n_samples * n_sets:,} scores, and the limit is {MAX_SCORES:,}. Split the sets.")
    values = np.empty((n_samples, n_sets), np.float32)
    ranks = options.method, options.max_rank, options.higher_is_better
    scoring = _Scoring(*ranks, n_columns, gene_of_column, options.duplicates == "mean", parts, values)
    cost = n_sets // 2 + sum(len(part.genes) for part in parts) // _MEMBERS_PER_VALUE
    for place, scores in matrix.map_blocks(scoring, "Scoring", cost):
        if scores is not None:
            values[place] = scores
    return values

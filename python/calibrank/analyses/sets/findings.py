"""What the reader of set scores should know about the sets."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from calibrank.analyses.sets.members import has_marks
from calibrank.base import wording
from calibrank.base.errors import InputError
from calibrank.base.results import Finding
from calibrank.data.matrices import matching_columns

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank.analyses.sets.members import Members
    from calibrank.analyses.sets.options import SetOptions
    from calibrank.data.genes.controls import Controls
    from calibrank.sources.matrix.matrix import Matrix

UCELL_MAX_RANK = 1500


def findings(
    names: list[str], parts: Sequence[Members], controls: Controls, matched: NDArray[np.int64], options: SetOptions
) -> list[Finding]:
    listed, found = np.array([part.n_listed for part in parts]), sum(part.n_found for part in parts)
    absent = [controls.names[control] for control in np.flatnonzero(matched < 0)[:3]]
    remedy = f"Absent are {wording.listing(absent, total=int(np.count_nonzero(matched < 0)))}. "
    if options.method != "ucell" and absent and has_marks(controls):
        remedy += 'Only the method "ucell" reads + and - after a gene.'
    else:
        remedy += "If the ids are of different kinds, pass aliases."
    max_rank, is_ucell = options.max_rank or UCELL_MAX_RANK, options.method == "ucell"
    rules = {
        "empty_sets": (found == 0, "no gene in the matrix, so the score is NaN", ""),
        "missing_controls": (
            (found > 0) & (2 * found < listed.sum(axis=0)),
            "fewer than half of the genes in the matrix",
            f" {remedy}",
        ),
        "sets_too_large": (
            (listed.max(axis=0) > max_rank) & is_ucell,
            f"more genes than max_rank ({max_rank:,}), so the score may pass 1 or be NaN",
            " Raise max_rank.",
        ),
        "only_low_genes": (
            (listed[0] == 0) & (found > 0),
            "only genes marked as low, so the score is 0 everywhere",
            " Add genes that should be high.",
        ),
    }
    return [
        Finding(code, f"{_sets(names, applies)} {fault}: {_examples(names, applies)}.{advice}")
        for code, (applies, fault, advice) in rules.items()
        if applies.any()
    ]


def _sets(names: list[str], applies: NDArray[np.bool_]) -> str:
    n = int(np.count_nonzero(applies))
    return f"{n:,} of {wording.count(len(names), 'set')} {'has' if n == 1 else 'have'}"


def _examples(names: list[str], applies: NDArray[np.bool_]) -> str:
    chosen = np.flatnonzero(applies)
    return wording.listing([names[at] for at in chosen[:3]], total=len(chosen))


def no_gene_found(matrix: Matrix, controls: Controls) -> InputError:
    theirs = list(islice(filter(None, matrix.column_names.to_list()), 3))
    var = matrix.column_table
    columns = (
        [] if var is None else matching_columns(var, [name for name in var.names if var.kind(name) == "text"], controls)
    )
    if columns:
        remedy = f"The column {columns[0]!r} of var has them: name it with genes= (--gene)."
    elif has_marks(controls):
        remedy = 'Only the method "ucell" reads + and - after a gene.'
    else:
        remedy = "If the ids are of different kinds, pass an HGNC table as aliases= (--aliases)."
    return InputError(
        f"No gene of any set is in the matrix. The sets list ids such as {wording.listing(controls.names[:3])}, and "
        f"the matrix has {wording.listing(theirs) or 'no names'}. {remedy}"
    )

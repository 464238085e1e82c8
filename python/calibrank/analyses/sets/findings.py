"""What the reader of set scores should know about the sets."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from calibrank.base import wording
from calibrank.base.errors import InputError
from calibrank.base.results import Finding
from calibrank.data.matrices import matching_columns
from calibrank.data.near_misses import near_misses

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Texts
    from calibrank.analyses.sets.members import Matches
    from calibrank.analyses.sets.options import SetOptions
    from calibrank.data.genes.controls import Controls
    from calibrank.sources.matrix.matrix import Matrix

UCELL_MAX_RANK = 1500
_ABSENT_TRIED = 20


def findings(names: list[str], matches: Matches, controls: Controls, ids: Texts, options: SetOptions) -> list[Finding]:
    found, high, max_rank = matches.n_found, matches.high.n_listed, options.max_rank or UCELL_MAX_RANK
    largest = np.maximum(high, matches.n_listed - high)
    thin = (found > 0) & (2 * found < matches.n_listed)
    rules = {
        "empty_sets": (found == 0, "no gene in the matrix, so the score is NaN", ""),
        "missing_controls": (
            thin,
            "fewer than half of the genes in the matrix",
            _why_absent([controls.names[at] for at in matches.absent[:_ABSENT_TRIED]], ids) if thin.any() else "",
        ),
        "sets_too_large": (
            (largest > max_rank) & (options.method == "ucell"),
            f"more genes than max_rank ({max_rank:,}), so the score may pass 1 or be NaN",
            "Raise max_rank.",
        ),
        "only_low_genes": (
            (high == 0) & (found > 0),
            "only genes marked as low, so the score is 0 everywhere",
            "Add genes that should be high.",
        ),
    }
    notes = [
        Finding(code, f"{_sets(names, applies)} {fault}: {_examples(names, applies)}. {advice}".strip())
        for code, (applies, fault, advice) in rules.items()
        if applies.any()
    ]
    if surplus := matches.n_columns - matches.n_genes:
        repeats = f"The matrix has {wording.count(surplus, 'repeat')} of a gene's name."
        notes.append(
            Finding("duplicate_genes", f"{repeats} In each sample, a gene took its {options.duplicates} value.")
        )
    return notes


def empty_samples(values: NDArray[np.float32], matches: Matches, samples: Sequence[object]) -> list[Finding]:
    largest = int(matches.n_found.argmax())
    suspects = np.flatnonzero(np.isnan(values[:, largest]))
    empty = [row for row in suspects.tolist() if np.isnan(values[row]).all()]
    if not empty:
        return []
    named = wording.listing([repr(samples[row]) for row in empty[:3]], total=len(empty))
    return [Finding("empty_samples", f"Every score is NaN in {wording.count(len(empty), 'sample')}: {named}.")]


def shallow_samples(n_shallow: int, n_samples: int, options: SetOptions) -> list[Finding]:
    if options.method != "aucell" or 10 * n_shallow < n_samples:
        return []
    message = (
        f"In {n_shallow:,} of {wording.count(n_samples, 'sample')}, the zeros reach into the top ranks, so undetected "
        'genes add a little to a score, and more in a shallower sample. Lower max_rank, or use the method "ucell".'
    )
    return [Finding("shallow_samples", message)]


def _why_absent(absent: Sequence[str], ids: Texts) -> str:
    if any(name.endswith(("+", "-")) for name in absent):
        return 'Only the method "ucell" reads + and - after a gene.'
    if pairs := list(near_misses(absent, ids).items())[:2]:
        hint = f"The matrix has {wording.listing([f'{theirs} but not {ours}' for ours, theirs in pairs])}. "
    else:
        hint = ""
    return f"{hint}If the ids are of different kinds, pass an HGNC table as aliases= (--aliases)."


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
    else:
        remedy = _why_absent(controls.names[:_ABSENT_TRIED], matrix.column_names)
    return InputError(
        f"No gene of any set is in the matrix. The sets list ids such as {wording.listing(controls.names[:3])}, and "
        f"the matrix has {wording.listing(theirs) or 'no names'}. {remedy}"
    )

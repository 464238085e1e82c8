"""`validate_many`: every ranking against every gene set."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank.analyses.many.pairs import Pairs, long_pairs, wide_pairs
from calibrank.analyses.ranking.placement import DUPLICATE_RULES, Reading
from calibrank.base import provenance, wording
from calibrank.base.arguments import as_names, check_choice, check_flag
from calibrank.base.errors import InputError
from calibrank.base.results import Finding, Result
from calibrank.data.choice import gene_column, names_of_kind, score_column
from calibrank.data.cutoffs import parse_cutoffs
from calibrank.data.genes.controls import Controls
from calibrank.data.genes.sets import as_gene_set
from calibrank.sources.build import arrow_array, arrow_table, decoded
from calibrank.sources.columns import as_numbers
from calibrank.sources.open import open_source

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

    from calibrank.data.cutoffs import Cutoff
    from calibrank.sources.source import Role, Source

_COLUMNS_PER_TASK = 64


@dataclass(frozen=True, repr=False)
class ManyValidation(Result):
    """The result of `validate_many`, ready to be reported. Each of `columns` has a row a ranking and a column a set."""

    rankings: list[str]
    gene_sets: list[str]
    findings: list[Finding]
    provenance: provenance.Provenance
    _columns: Mapping[str, NDArray[Any]] = field(compare=False)

    @property
    def columns(self) -> Mapping[str, NDArray[Any]]:
        return self._columns

    @property
    def table(self) -> pa.Table:
        """A row for each pair."""
        return decoded(self._coded_table())

    def _coded_table(self) -> pa.Table:
        import pyarrow as pa

        shape, names = (len(self.rankings), len(self.gene_sets)), {"ranking": self.rankings, "gene_set": self.gene_sets}
        labels = {
            name: pa.DictionaryArray.from_arrays(arrow_array(index.ravel()), arrow_array(names[name]), safe=False)
            for name, index in zip(names, np.indices(shape, dtype=np.int32), strict=True)
        }
        return arrow_table(labels | {name: values.ravel() for name, values in self._columns.items()})

    def contents(self) -> dict[str, Any]:
        return super().contents() | {"pairs": self.table}


def validate_many(
    table: Any,
    gene_sets: Any,
    *,
    gene: str | None = None,
    scores: Sequence[str] | None = None,
    score: str | None = None,
    by: str | None = None,
    higher_is_better: bool = True,
    k: int | str | Iterable[int | str] = ("10%",),
    duplicates: str = "best",
    aliases: Any = None,
) -> Any:
    """A row for each ranking and gene set, with the figures that `validate_ranking` gives for that pair.

    `table` is wide, with a column for each of `scores` (default: all numeric ones), or long, with one `score` column
    and the ranking's name in `by`. It may also be a list of paths. Each source of `gene_sets` is one set.
    `q_value` is the Benjamini-Hochberg adjustment over the whole result.
    """
    options = {name: value for name, value in locals().items() if name not in ("table", "gene_sets")}
    sources = _open_all(table)
    return sources[0].like(_validate(sources, gene_sets, **options)._coded_table())


def many_report(table: Any, gene_sets: Any, **options: Any) -> ManyValidation:
    """As `validate_many`, whose options it takes, as a result that prints and writes reports."""
    return _validate(_open_all(table), gene_sets, **(validate_many.__kwdefaults__ or {}) | options)


def _validate(
    sources: list[Source],
    gene_sets: Any,
    *,
    gene: str | None,
    scores: Sequence[str] | None,
    score: str | None,
    by: str | None,
    higher_is_better: bool,
    k: Any,
    duplicates: str,
    aliases: Any,
) -> ManyValidation:
    if scores is not None and (by is not None or score is not None):
        raise InputError("Give scores for a wide table, or score and by for a long one, but not both.")
    sets, cutoffs = as_gene_set(gene_sets, "gene_sets"), dict(parse_cutoffs(k))
    controls = Controls([sets], aliases)
    rules = check_flag(higher_is_better, "higher_is_better"), check_choice(duplicates, "duplicates", DUPLICATE_RULES)
    wanted = None if scores is None and score is None else as_names(score if scores is None else scores, "scores")
    parts = []
    for source in sources:
        group = None if by is None else source.find(by)
        reading = Reading(gene_column(source, gene, [group or ""]), *rules, bool(source.inputs), controls)
        parts.append(_pairs(source, reading, wanted, group, list(cutoffs.values())))
    if len(sources) > 1:
        parts = [part.named(_names(part, file, by)) for part, file in zip(parts, _file_labels(sources), strict=True)]
    pairs = Pairs.merge(*parts)
    if not pairs.rankings:
        raise InputError("The table has no rows, so there is no ranking to validate.")
    parameters = {"gene": gene, "scores": scores, "score": score, "by": by, "higher_is_better": rules[0]}
    parameters |= {"k": list(cutoffs), "duplicates": duplicates}
    inputs = [*(file for source in sources for file in source.inputs), *controls.inputs]
    figures = _figures(pairs, list(cutoffs))
    record = provenance.record(sources[0] if len(sources) == 1 else None, parameters, inputs, citations=sets.citations)
    return ManyValidation(pairs.rankings, list(sets.sources), _findings(figures), record, figures)


def _open_all(table: Any) -> list[Source]:
    if not isinstance(table, list | tuple):
        return [open_source(table)]
    if not table:
        raise InputError("The list of tables is empty. Give at least one.")
    return [open_source(item) for item in table]


def _file_labels(sources: list[Source]) -> list[str]:
    """Each file's name, with as much of its folder as tells it from the others."""
    paths = [source.inputs[0].path if source.inputs else None for source in sources]
    paths_or_names = [path or Path(f"table {number}") for number, path in enumerate(paths, 1)]
    if len(set(paths_or_names)) < len(paths):
        raise InputError("A file is listed twice. List each once.")
    labels = [path.name for path in paths_or_names]
    if len(set(labels)) < len(labels):
        shared = os.path.commonpath([path for path in paths if path])
        labels = [path.relative_to(shared).as_posix() if path.is_absolute() else path.name for path in paths_or_names]
    return labels


def _names(part: Pairs, file: str, by: str | None) -> list[str]:
    return [file] if len(part.rankings) == 1 and by is None else [f"{file}: {name}" for name in part.rankings]


def _pairs(source: Source, reading: Reading, wanted: list[str] | None, by: str | None, cutoffs: list[Cutoff]) -> Pairs:
    gene = reading.gene
    if by is not None:
        score = score_column(source, wanted[0] if wanted else None, [gene, by])
        roles: dict[str, Role] = {gene: "text", by: "text", score: "number"}
        job = partial(long_pairs, reading, score, by, cutoffs)
        if hasattr(source, "together"):
            return source.together(by, list(roles)).reduce(roles, job, Pairs.merge).by_name()  # type: ignore[no-any-return]
        return job(source.collect(roles)).by_name()
    names = names_of_kind(source, "number", [gene]) if wanted is None else wanted
    if wanted is not None or len(set(source.names)) < len(source.names):
        names = list(dict.fromkeys(score_column(source, name, [gene]) for name in names))
    if not names:
        raise InputError("There is no numeric column to rank by. Name the columns with scores= (--score).")

    def wide_roles(columns: list[str]) -> dict[str, Role]:
        return {gene: "text", **dict.fromkeys(columns, "number")}

    job = partial(wide_pairs, reading, cutoffs)
    groups = [wide_roles(names[at : at + _COLUMNS_PER_TASK]) for at in range(0, len(names), _COLUMNS_PER_TASK)]
    if hasattr(source, "whole"):
        from calibrank.sources.dask import merge_tasks

        return merge_tasks([source.whole(list(roles)).delayed(roles, job)[0] for roles in groups], Pairs.merge)
    return job(source.collect(wide_roles(names)))


def _figures(pairs: Pairs, labels: list[str]) -> dict[str, NDArray[Any]]:
    n_found, median, auc, p_value, *hits = pairs.figures
    q_value = _core.benjamini_hochberg(as_numbers(p_value.ravel(), "the p-values")).reshape(p_value.shape)
    figures = {"n_listed": pairs.n_listed, "n_found": n_found.astype(np.int64), "median_percentile": median, "auc": auc}
    with np.errstate(invalid="ignore"):
        recalls = {f"recall_at_{label}": found / pairs.n_listed for label, found in zip(labels, hits, strict=True)}
    return figures | {"p_value": p_value, "q_value": q_value} | recalls


def _findings(figures: Mapping[str, NDArray[Any]]) -> list[Finding]:
    thin = int(np.count_nonzero(2 * figures["n_found"] < figures["n_listed"]))
    if not thin:
        return []
    message = f"In {thin:,} of {wording.count(figures['n_found'].size, 'pair')}, fewer than half of the set's genes "
    return [Finding("missing_controls", message + "were found. If the ids are of different kinds, pass aliases.")]

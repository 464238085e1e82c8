"""`benchmark_scores`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank.analyses.benchmark import tables
from calibrank.analyses.benchmark.curves import curves_of
from calibrank.analyses.benchmark.figures import Figures, Plan, measure
from calibrank.analyses.benchmark.findings import findings_of
from calibrank.analyses.benchmark.inputs import Inputs
from calibrank.analyses.benchmark.intervals import contenders, with_intervals
from calibrank.analyses.benchmark.options import BenchmarkOptions
from calibrank.analyses.benchmark.result import Benchmark
from calibrank.base import provenance
from calibrank.base.options import takes
from calibrank.base.results import Finding
from calibrank.data.genes.sets import GeneSet
from calibrank.data.truth.tables import NoMatchError

if TYPE_CHECKING:
    from calibrank.data.truth.join import Join

_MOST_TRUTH_SETS = 20


@takes(BenchmarkOptions)
def benchmark_scores(table: Any, options: BenchmarkOptions) -> Benchmark:
    """Which of several raw `scores`, on any scale, puts the true items first?

    The truth is the column `label`; or a gene set as `truth`, with `id` naming the gene column; or a second table as
    `truth`, joined on `id`, which holds a `label` or else lists the true items. With `by`, each group (a patient, a
    locus, a gene) is ranked by itself, and a metric is its mean over the groups.

    `table` may also be a folder with a file for each group, a list of files, or a dict from a tool's name to its table.
    """
    inputs = Inputs(table, options)
    each = inputs.truths(options)
    if each:
        parts = {name: _benchmark(inputs, inputs.join(one), one) for name, one in each.items()}
        return replace(next(iter(parts.values())), truth_sets=parts, provenance=_of_all(parts, options))
    join = inputs.join(options)
    result = _benchmark(inputs, join, options)
    sources = join.genes.sources if join.genes and len(join.genes.sources) > 1 else {}
    if len(sources) > _MOST_TRUTH_SETS:
        message = f"The {len(sources):,} gene sets are taken as one truth. For figures on each, use validate_many."
        return replace(result, findings=(*result.findings, Finding("truth_sets_pooled", message)))
    parts, findings = {}, list(result.findings)
    for name, genes in sources.items():
        one = replace(
            options,
            truth=GeneSet(genes, name, other_ids=join.genes.other_ids if join.genes else None),
            id=join.columns["id"],
        )
        try:
            parts[name] = _benchmark(inputs, inputs.join(one), one)
        except NoMatchError:
            findings.append(Finding("truth_set_absent", f"The table has none of the genes of {name}."))
    return replace(result, truth_sets=parts, findings=tuple(findings))


def _of_all(parts: Mapping[str, Benchmark], options: BenchmarkOptions) -> provenance.Provenance:
    first = next(iter(parts.values())).provenance
    files = {file.path: file for part in parts.values() for file in part.provenance.inputs}
    return replace(first, inputs=tuple(files.values()), parameters={**first.parameters, "label": options.label})


def _benchmark(inputs: Inputs, join: Join, options: BenchmarkOptions) -> Benchmark:
    scores, by = list(join.labeller.directions), join.labeller.by
    job, rows = partial(measure, _plan(options, by is not None)), None
    if by is not None and options.cluster is None:
        figures, counts = join.reduce(job, Figures.merge)
    else:
        rows = join.collect()
        figures, counts = job(rows), rows.counts
    summary, comparisons = with_intervals(figures, rows, options)

    true = np.concatenate(figures.n_positive)
    metric = options.metric or ("reciprocal_rank" if by is not None and true[true > 0].mean() < 2 else "roc_auc")
    at = options.metrics.index(metric)
    order = np.lexsort((np.array(scores), -summary.value[:, at])).tolist()
    could_win = contenders(summary, comparisons, at, 1 - options.confidence)
    leaders = tuple(scores[score] for score in order if could_win[score])

    are_numbers = by is not None and join.source.kind(by) == "number"
    found = {
        "summary": tables.summary_table(scores, options.metrics, summary),
        "comparisons": tables.comparisons_table(scores, options.metrics, comparisons),
        "groups": tables.groups_table(scores, options.metrics, figures, are_numbers),
    }
    parameters = options.parameters(**{**join.columns, "scores": scores, "metric": metric})
    seed, citations = (
        options.seed if options.n_resamples and by is None else None,
        join.genes.citations if join.genes else None,
    )
    return Benchmark(
        metric=metric,
        best=leaders[0] if len(leaders) == 1 else None,
        contenders=leaders,
        **{name: inputs.like(table) for name, table in found.items()},
        scores=tuple(scores[score] for score in order),
        n_groups=len(figures.groups),
        counts=counts,
        notes=join.notes,
        curves=curves_of(scores, figures, rows if by is None else None),
        truth_sets={},
        findings=tuple(findings_of(scores, summary, figures, counts, join)),
        provenance=provenance.record(inputs, parameters, join.inputs, seed=seed, citations=citations),
        _tables=found,
    )


def _plan(options: BenchmarkOptions, is_grouped: bool) -> Plan:
    cutoffs = list(options.cutoffs.values())
    deepest = max((size for size, share in cutoffs if share is None), default=0)
    return (
        Plan(cutoffs, intervals=100, depth=min(max(deepest, 20), 200)) if is_grouped else Plan(cutoffs, intervals=400)
    )

"""One call of `validate_ranking`: the columns that it reads, and the way from the controls' ranks to a result."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from calibrank.analyses.ranking import findings
from calibrank.analyses.ranking.checks import chance_check
from calibrank.analyses.ranking.criteria import Criteria
from calibrank.analyses.ranking.ranks import rank_controls, rank_table
from calibrank.analyses.ranking.result import RankingValidation, TopGene
from calibrank.analyses.ranking.summary import found, separation, summarize_controls
from calibrank.base import provenance, wording
from calibrank.base.errors import InputError
from calibrank.base.progress import show_progress
from calibrank.base.results import Finding, overall
from calibrank.data.choice import open_ranking, score_column
from calibrank.data.genes.sets import as_gene_set
from calibrank.data.rankings.spec import RankingSpec
from calibrank.data.rankings.table import read_genes

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import SetFigures
    from calibrank.analyses.ranking.clusters import Clusters
    from calibrank.analyses.ranking.options import RankingOptions
    from calibrank.analyses.ranking.ranks import ControlRanks
    from calibrank.analyses.ranking.result import Check, ControlSummary, Side
    from calibrank.sources.source import Role

_Tail: TypeAlias = "Callable[[Side, bool], float]"
"""The chance that a random set ranks as high as one side's controls, or with False as low."""


def found_genes(ranks: ControlRanks, members: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """The genes, as the table numbers them, of the controls that were found."""
    return ranks.gene[found(ranks, members)].astype(np.uint32)


class Run:
    """A table that was opened and ranked under each of `scores`."""

    def __init__(self, table: Any, scores: Sequence[str | None], options: RankingOptions) -> None:
        given: dict[Side, Any] = {"positive": options.positive, "negative": options.negative}
        sets = {side: as_gene_set(genes, side) for side, genes in given.items() if genes is not None}
        if options.layers and "positive" not in sets:
            raise InputError("layers are judged by where they put the positive controls, so give some.")
        self._options = options
        self._opened = opened = open_ranking(
            table,
            list(sets.values()),
            gene=options.gene,
            aliases=options.aliases,
            taken=[*scores, *options.match_on, *(options.layers or ()), options.cluster],
            higher_is_better=options.higher_is_better,
        )
        source = opened.source
        self.criteria = Criteria(dict(zip(sets, opened.sets, strict=True)), opened.aliases, options)
        self._cluster = None if options.cluster is None else source.find(options.cluster)
        texts = [opened.gene] if self._cluster is None else [opened.gene, self._cluster]
        self._weights = {score_column(source, name, texts): share for name, share in (options.layers or {}).items()}
        self._covariates = list(dict.fromkeys(score_column(source, name, texts) for name in options.match_on))
        names = [score_column(source, name, texts) for name in scores]
        if len(set(names)) < len(names) or len(self._weights) < len(options.layers or ()):
            raise InputError("A column is named twice. Scores and layers must be two or more different columns.")
        self._directions = options.directions(names, source.names)
        self.cluster_codes: NDArray[np.uint32] | None = None
        self.ranks = self._rank(RankingSpec(opened.gene, options.duplicates, self.criteria.controls))

    def _rank(self, spec: RankingSpec) -> dict[str, ControlRanks]:
        source, directions = self._opened.source, self._directions
        by_row: dict[str, Role] = dict.fromkeys(self._weights, "number")
        if self._cluster is not None:
            by_row[self._cluster] = "text"
        if len(directions) == 1 and not by_row and not self._covariates:
            return {name: rank_table(source, spec, name, direction) for name, direction in directions.items()}
        genes = read_genes(source, spec, directions, covariates=self._covariates, by_row=by_row)
        if self._cluster is not None:
            from calibrank.analyses.ranking.clusters import cluster_codes

            self.cluster_codes = cluster_codes(genes, self._cluster)
        return {name: rank_controls(genes, genes.scores(name)) for name in directions}

    def result(self, score: str, **resolved: object) -> RankingValidation:
        """`resolved` goes into the provenance."""
        ranks, criteria, source = self.ranks[score], self.criteria, self._opened.source
        scan, direction, clusters = ranks.scan, self._directions[score], None
        if not scan.n_rows and source.inputs:
            raise InputError(f"{source.inputs[0].name} has columns but no rows, so there is no ranking.")
        if self.cluster_codes is not None:
            from calibrank.analyses.ranking.clusters import Clusters

            clusters = Clusters(self.cluster_codes, ranks, criteria.confidence)
        (summaries, figures), layers = self._summaries(ranks, clusters), None
        tail = partial(self._tail, ranks, figures, clusters)
        if self._weights:
            from calibrank.analyses.ranking.layers import LayerAnalysis

            layers = LayerAnalysis(ranks, criteria, self._weights, direction)
        checks = [*criteria.threshold_checks(ranks, summaries), self._beats_chance(ranks, summaries, clusters, tail)]
        both = [members.everyone for members in criteria.members.values()]
        return RankingValidation(
            overall(check.verdict for check in checks),
            scan.n_rows,
            scan.n_ranked,
            scan.n_unscored,
            scan.n_rows - scan.n_unscored - scan.n_ranked,
            checks,
            summaries.get("positive"),
            summaries.get("negative"),
            separation(ranks, *both) if len(both) == 2 else None,
            layers.layers if layers else None,
            layers.sensitivity if layers else None,
            [*(layers.findings() if layers else ()), *self._findings(score, summaries, clusters, tail)],
            self.record(score=score, higher_is_better=direction.higher_is_better, **resolved),
            [TopGene(*gene) for gene in scan.top_genes],
        )

    def _summaries(
        self, ranks: ControlRanks, clusters: Clusters | None
    ) -> tuple[dict[Side, ControlSummary], dict[Side, SetFigures]]:
        criteria, summaries, figures = self.criteria, {}, {}
        for side, members in criteria.members.items():
            summary, figures[side] = summarize_controls(ranks, members, criteria.cutoffs, criteria.confidence)
            if clusters:
                sources = {
                    name: clusters.widened(source, found_genes(ranks, members.sources[name]))
                    for name, source in show_progress(summary.sources.items(), len(summary.sources), "Sources")
                }
                summary = replace(clusters.widened(summary, found_genes(ranks, members.everyone)), sources=sources)
            summaries[side] = summary
        if self._covariates and ranks.n_ranked > 1:
            from calibrank.analyses.ranking.matching import matched_nulls

            controls = {side: found_genes(ranks, members.everyone) for side, members in criteria.members.items()}
            for side, null in matched_nulls(ranks, controls, self._covariates, clusters, self._options).items():
                summaries[side] = replace(summaries[side], matched_null=null)
        return summaries, figures

    def _tail(
        self,
        ranks: ControlRanks,
        figures: Mapping[Side, SetFigures],
        clusters: Clusters | None,
        side: Side,
        higher: bool,
    ) -> float:
        members = self.criteria.members[side].everyone
        tail = figures[side].higher if higher else figures[side].lower
        return clusters.tail(found_genes(ranks, members), tail, higher=higher) if clusters else tail

    def _too_few_clusters(self, ranks: ControlRanks, side: Side, clusters: Clusters | None) -> str | None:
        if clusters is None:
            return None
        return clusters.shortage(found_genes(ranks, self.criteria.members[side].everyone), side)

    def _beats_chance(
        self, ranks: ControlRanks, summaries: Mapping[Side, ControlSummary], clusters: Clusters | None, tail: _Tail
    ) -> Check:
        side, scan = next(iter(summaries)), ranks.scan
        allowing_for = ["each gene's number of rows"] * (scan.n_rows - scan.n_unscored > scan.n_ranked)
        allowing_for += [f"clusters by {self._cluster}"] * (clusters is not None)
        doubt = self._too_few_clusters(ranks, side, clusters)
        if repeated := findings.repeated_controls(scan):
            doubt = (
                f"Controls such as {wording.listing(repeated[:3])} took the best of several rows, which other genes "
                'could not. Leave duplicates at "best".'
            )
        return chance_check(summaries[side], side, scan.n_ranked, tail(side, side == "positive"), allowing_for, doubt)

    def _findings(
        self, score: str, summaries: Mapping[Side, ControlSummary], clusters: Clusters | None, tail: _Tail
    ) -> Iterator[Finding]:
        ranks, criteria = self.ranks[score], self.criteria
        yield from findings.matched_findings(summaries)
        yield from findings.top_tie(ranks.scan)
        for side, summary in summaries.items():
            if summary.missing:
                from calibrank.analyses.ranking.missing import missing_controls

                yield missing_controls(self._opened, ranks, criteria.members[side].everyone, side, summary)
            if shortage := self._too_few_clusters(ranks, side, clusters):
                yield Finding("few_clusters", shortage)
            else:
                yield from findings.median_findings(criteria, side, summary)
        if positive := summaries.get("positive"):
            yield from findings.below_chance(positive, partial(tail, "positive", False), self._directions[score])
        if len(summaries) == 2:
            yield from findings.conflicts(ranks, criteria)
        yield from findings.table_findings(ranks.scan, self._options.duplicates)

    def record(self, **resolved: object) -> provenance.Provenance:
        criteria, options = self.criteria, self._options
        columns = {
            "gene": self._opened.gene,
            **{str(side): list(genes.sources) for side, genes in criteria.sets.items()},
            "k": list(criteria.cutoffs),
            "recall_k": criteria.recall_label,
            "cluster": self._cluster,
            "match_on": self._covariates,
            "layers": self._weights or None,
        }
        parameters = options.parameters(**columns | resolved)
        citations = {name: text for genes in criteria.sets.values() for name, text in genes.citations.items()}
        seed = options.seed if self._covariates else None
        return provenance.record(
            self._opened.source, parameters, criteria.controls.inputs, seed=seed, citations=citations
        )

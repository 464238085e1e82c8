"""How a model's feature importance divides among pathways."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from calibrank.base import provenance, wording
from calibrank.base.errors import InputError
from calibrank.base.options import Options, takes
from calibrank.base.results import Finding, Result
from calibrank.metrics.intervals import ratio
from calibrank.sources.build import table_of_rows
from calibrank.sources.columns import as_texts, numbers_in, texts_in
from calibrank.sources.open import open_source
from calibrank.sources.source import Source

IMPORTANCE = "permutation_importance_mean_auc_drop"
UNMAPPED = "unmapped"


@dataclass(frozen=True)
class PathwayShare:
    pathway: str
    n_features: int
    total_importance: float
    total_importance_clipped: float
    share_of_total: float


@dataclass(frozen=True, repr=False)
class PathwayReport(Result):
    """The pathway shares, ready to be reported."""

    pathways: list[PathwayShare]
    findings: list[Finding]
    provenance: provenance.Provenance


def pathway_attribution_consistency(
    importance: Any, pathway_map: Any, feature_column: str = "feature", importance_column: str = IMPORTANCE
) -> Any:
    """Each pathway's summed importance and its share of the total, largest first.

    `pathway_map` maps feature to pathway, or is a table with those two columns. Features outside it pool as
    "unmapped". A pathway's importances are summed first and then floored at 0; the shares are NaN if all are 0.
    """
    source = open_source(importance)
    shares = pathway_report(source, pathway_map, feature_column, importance_column).pathways
    return source.like(table_of_rows([vars(share) for share in shares]))


@dataclass(frozen=True)
class PathwayOptions(Options):
    feature_column: str = "feature"
    importance_column: str = IMPORTANCE


@takes(PathwayOptions)
def pathway_report(importance: Any, pathway_map: Any, options: PathwayOptions) -> PathwayReport:
    """As `pathway_attribution_consistency`, as a result that prints and writes reports."""
    source = open_source(importance)
    map_table = (
        None if hasattr(pathway_map, "keys") and not hasattr(pathway_map, "columns") else open_source(pathway_map)
    )
    pathway_of = _pathways(dict(pathway_map)) if map_table is None else _read_map(map_table, options.feature_column)
    features, values = source.find(options.feature_column), source.find(options.importance_column)
    by_pathway = defaultdict(list)
    for feature, value in _importances(source, features, values).items():
        by_pathway[pathway_of.get(feature) or UNMAPPED].append(value)
    totals = {pathway: math.fsum(parts) for pathway, parts in by_pathway.items()}
    clipped = {pathway: max(total, 0.0) for pathway, total in totals.items()}
    whole = math.fsum(clipped.values())
    shares = [
        PathwayShare(
            pathway, len(by_pathway[pathway]), totals[pathway], clipped[pathway], ratio(clipped[pathway], whole)
        )
        for pathway in sorted(totals, key=lambda pathway: (-totals[pathway], pathway))
    ]
    parameters = options.parameters(feature_column=features, importance_column=values)
    record = provenance.record(source, parameters, map_table.inputs if map_table else ())
    return PathwayReport(shares, _findings(shares), record)


def _importances(source: Source, feature: str, importance: str) -> dict[str, float]:
    columns = source.collect({feature: "text", importance: "number"})
    features, values = texts_in(columns, feature).to_list(), numbers_in(columns, importance).to_numpy().tolist()
    if not features:
        raise InputError("The importance table has no rows.")
    importances: dict[str, float] = {}
    for row, (name, value) in enumerate(zip(features, values, strict=True)):
        if name is None or not math.isfinite(value):
            what = f"{feature!r} is empty" if name is None else f"the importance of {name!r} is {value}"
            raise InputError(f"In row {row} (counting from 0), {what}. Every row needs a name and a finite number.")
        if name in importances:
            raise InputError(
                f"Feature {name!r} is repeated in row {row} (counting from 0). Keep one model's rows only."
            )
        importances[name] = value
    return importances


def _pathways(mapping: Mapping[Any, Any]) -> dict[str | None, str | None]:
    features, pathways = (as_texts(list(part), "pathway_map").to_list() for part in (mapping, mapping.values()))
    return dict(zip(features, pathways, strict=True))


def _read_map(table: Source, feature_column: str) -> dict[str | None, str | None]:
    feature, pathway = table.lookup(feature_column) or table.find("feature"), table.find("pathway")
    columns = table.collect({feature: "text", pathway: "text"})
    pairs = set(zip(texts_in(columns, feature).to_list(), texts_in(columns, pathway).to_list(), strict=True))
    if twice := sorted(name for name, count in Counter(name for name, _ in pairs).items() if name and count > 1):
        raise InputError(f"The map puts {twice[0]!r} in more than one pathway. Give each feature one.")
    return dict(pairs)


def _findings(shares: list[PathwayShare]) -> list[Finding]:
    if math.isnan(shares[0].share_of_total):
        return [Finding("no_importance", "No pathway has a positive importance, so there are no shares.")]
    findings = []
    for share in shares:
        if share.pathway == UNMAPPED and share.share_of_total > 0:
            features = wording.count(share.n_features, "feature")
            message = f"{wording.percent(share.share_of_total)} of the importance lies in {features} outside the map."
            findings.append(Finding("unmapped_features", message))
    if negative := [share.pathway for share in shares if share.total_importance < 0]:
        findings.append(
            Finding("negative_importance", f"Counted as 0 for a negative total: {wording.listing(negative)}.")
        )
    return findings

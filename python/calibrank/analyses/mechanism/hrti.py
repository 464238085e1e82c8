"""The human relevance transfer index: how much of a rodent mechanism is active in humans too."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, ClassVar, overload

import numpy as np

from calibrank.base import provenance, wording
from calibrank.base.errors import InputError
from calibrank.base.options import Options
from calibrank.base.results import Finding, Result
from calibrank.metrics.intervals import ratio
from calibrank.sources.columns import numbers_in, texts_in
from calibrank.sources.open import open_source


@dataclass(frozen=True, repr=False)
class HRTIResult(Result):
    """C conserved events are active in humans, R rodent-specific ones in rodents, and I conserved ones in rodents only.

    `score` is C/(C+R) and `coverage_adjusted_score` is C/(C+R+I). The caller supplies the labels, so this is a
    transparent ratio and not a regulatory conclusion.
    """

    score: float
    n_conserved_human: int
    n_rodent_specific: int
    reasons: list[str]
    n_conserved_inactive_in_human: int = 0
    coverage_adjusted_score: float = math.nan
    n_unscored: int = 0
    findings: list[Finding] = field(default_factory=list)
    provenance: provenance.Provenance | None = None

    JSON_NAMES: ClassVar = {"score": "hrti_score", "coverage_adjusted_score": "coverage_adjusted_hrti_score"}

    def contents(self) -> dict[str, Any]:
        return {self.JSON_NAMES.get(key, key): value for key, value in super().contents().items()}


@dataclass(frozen=True, repr=False, eq=False)
class HRTIGroups(Result, Mapping[str, HRTIResult]):
    """An `HRTIResult` for each chemical or study."""

    groups: Mapping[str, HRTIResult]
    findings: list[Finding]
    provenance: provenance.Provenance

    def __getitem__(self, group: str) -> HRTIResult:
        return self.groups[str(group)]

    def __iter__(self) -> Any:
        return iter(self.groups)

    def __len__(self) -> int:
        return len(self.groups)


@dataclass(frozen=True)
class _Activation:
    value: float
    threshold: float
    """In the column's own float type."""

    @property
    def known(self) -> bool:
        return not math.isnan(self.value)

    @property
    def active(self) -> bool:
        return self.value >= self.threshold

    def __str__(self) -> str:
        return f"{self.value:.6g} {'≥' if self.active else '<'} {self.threshold:.6g}"


@overload
def human_relevance_transfer_index(
    table: Any, activation_threshold: float = 0.5, *, by: None = None, name: str | None = None
) -> HRTIResult: ...
@overload
def human_relevance_transfer_index(
    table: Any, activation_threshold: float = 0.5, *, by: str, name: str | None = None
) -> HRTIGroups: ...
def human_relevance_transfer_index(
    table: Any, activation_threshold: float = 0.5, *, by: str | None = None, name: str | None = None
) -> HRTIResult | HRTIGroups:
    """The index, from a table of `key_event`, `conservation`, `human_activation` and `rodent_activation`.

    `conservation` is "conserved" or "rodent-specific", in any case and with a space, hyphen or underscore. Active
    means at or above the threshold. A row with another label, or that lacks an activation that would decide it, is
    left unscored and its reason says so. `by` names a column of chemicals or studies, each of which gets a result.
    """
    if not isinstance(activation_threshold, Real) or not math.isfinite(activation_threshold):
        raise InputError(f"activation_threshold must be a finite number, not {activation_threshold!r}.")
    source = open_source(table)
    texts = [source.find(name) for name in ("key_event", "conservation", *([] if by is None else [by]))]
    numeric = [source.find(name) for name in ("human_activation", "rodent_activation")]
    columns = source.collect({**dict.fromkeys(texts, "text"), **dict.fromkeys(numeric, "number")})
    events, labels, *grouping = (texts_in(columns, name).to_list() for name in texts)
    activations = []
    for column in (numbers_in(columns, name) for name in numeric):
        threshold = float(np.dtype(f"float{column.float_bits}").type(activation_threshold))
        activations.append([_Activation(value, threshold) for value in column.to_numpy().tolist()])
    judged: dict[str, dict[str, tuple[str, str]]] = {} if grouping else {"": {}}
    for row, (event, label, human, rodent) in enumerate(zip(events, labels, *activations, strict=True)):
        group = grouping[0][row] if grouping else ""
        if event is None or group is None:
            raise InputError(f"Column {texts[0] if event is None else by!r} is empty in row {row} (counting from 0).")
        if event in judged.setdefault(group, {}):
            advice = "Keep one row for it" + ("" if grouping else ", or name the column of chemicals or studies as by")
            raise InputError(f"Key event {event!r} is repeated in row {row} (counting from 0). {advice}.")
        judged[group][event] = _judge(label, human, rodent)
    record = provenance.record(
        source, Options(name=name).parameters(activation_threshold=activation_threshold, by=by and texts[2])
    )
    if not grouping:
        return _result(judged[""], record)
    results = {group: _result(judged[group], record) for group in sorted(judged)}
    findings = [Finding(f.code, f"{group}: {f.message}") for group, result in results.items() for f in result.findings]
    return HRTIGroups(results, findings, record)


def _judge(label: str | None, human: _Activation, rodent: _Activation) -> tuple[str, str]:
    """Which count a key event joins, and why."""
    kind = re.sub(r"[\s_\-\u2010-\u2015]+", " ", (label or "").casefold()).removesuffix(".")
    if kind == "rodent specific":
        if not rodent.known:
            return "unscored", "not scored, because it is rodent-specific and its rodent activation is missing"
        if rodent.active:
            return "R", f"rodent-specific and active in rodents ({rodent}), which counts against human relevance"
        return "neither", f"rodent-specific but inactive in rodents ({rodent}), so it counts neither way"
    if kind != "conserved":
        given = f"its label {label!r} is neither conserved nor rodent-specific" if label else "it has no label"
        return "unscored", f"not scored, because {given}"
    if not human.known:
        return "unscored", "not scored, because it is conserved and its human activation is missing"
    if human.active:
        return "C", f"conserved and active in humans ({human}), which supports human relevance"
    if not rodent.known:
        return (
            "unscored",
            f"not scored, because it is inactive in humans ({human}) and its rodent activation is missing",
        )
    if rodent.active:
        return (
            "I",
            f"conserved and active in rodents ({rodent}) but not in humans ({human}), which lowers the adjusted index",
        )
    return "neither", f"conserved but inactive in humans ({human}) and rodents ({rodent}), so it counts neither way"


def _result(judged: Mapping[str, tuple[str, str]], record: provenance.Provenance) -> HRTIResult:
    counts = Counter(outcome for outcome, _ in judged.values())
    conserved, specific, inactive = counts["C"], counts["R"], counts["I"]
    findings = []
    if unscored := [event for event, (outcome, _) in judged.items() if outcome == "unscored"]:
        findings.append(Finding("unscored_events", f"Not scored: {wording.listing(unscored)}."))
    if not conserved + specific:
        findings.append(Finding("no_evidence", "No key event counts for or against, so the index is undefined."))
    return HRTIResult(
        ratio(conserved, conserved + specific),
        conserved,
        specific,
        [wording.printable(f"{event}: {reason}", None) for event, (_, reason) in judged.items()],
        inactive,
        ratio(conserved, conserved + specific + inactive),
        len(unscored),
        findings,
        record,
    )

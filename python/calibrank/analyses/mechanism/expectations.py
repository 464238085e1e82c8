"""Sanity checks on a simulated cohort. They test the simulator's assumptions, not the world."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank import _core
from calibrank.analyses.mechanism.coherence import status_of
from calibrank.base import provenance, wording
from calibrank.base.errors import InputError
from calibrank.base.options import DATA, Options, takes
from calibrank.base.results import Finding, Result, Verdict, overall
from calibrank.sources.build import table_of_rows
from calibrank.sources.columns import as_texts, numbers_in, texts_in
from calibrank.sources.open import open_source
from calibrank.sources.source import Source, show_names

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Numbers

_RISK = "future_event_probability"
_GENOTOXIC = [("state_auc_DNA_adducts", 1), ("mut_total_count", 1)]
# ICg-CaST's archetypes. Every group but the control is also expected to raise the risk.
_ICG_EXPECTATIONS = {
    "pah_tobacco_like": _GENOTOXIC,
    "aflatoxin_like": _GENOTOXIC,
    "aristolochic_like": _GENOTOXIC,
    "cyp2e1_ros_like": [("state_auc_ROS", 1), ("state_auc_inflammation", 1)],
    "endocrine_receptor_like": [("state_auc_proliferation", 1)],
    "immune_suppression_like": [("state_auc_immune_clearance", -1)],
}
_SIGNIFICANT = 0.05
_MOST_GROUPS = 1000


@dataclass(frozen=True)
class Expectation:
    """An expectation and how it fared. `auc` is that of the feature, for the group against the control group."""

    group: str
    feature: str
    expected_direction: int
    observed_direction: int
    auc: float
    p_value: float

    @property
    def verdict(self) -> Verdict:
        if status_of(self.expected_direction, self.observed_direction) != "correct":
            return "fail"
        return "pass" if self.p_value < _SIGNIFICANT else "inconclusive"


@dataclass(frozen=True, repr=False)
class ExpectationReport(Result):
    """The expectations, ready to be reported. One that holds without reaching p < 0.05 is inconclusive."""

    verdict: Verdict
    n_met: int
    expectations: list[Expectation]
    findings: list[Finding]
    provenance: provenance.Provenance


def check_expectations(table: Any, *, group: str, control: Any, expectations: Any = None) -> Any:
    """A row for each expectation, in a form that `biological_coherence_score` takes.

    `group` names the column of groups and `control` the reference group. An expectation is (group, feature,
    direction); they may also come as a table with those columns. The default ones fit ICg-CaST cohorts.
    """
    source = open_source(table)
    report = expectation_report(source, group=group, control=control, expectations=expectations)
    return source.like(table_of_rows([vars(expectation) for expectation in report.expectations]))


@dataclass(frozen=True, kw_only=True)
class ExpectationOptions(Options):
    group: str
    control: Any
    expectations: Any = field(default=None, metadata=DATA)


@takes(ExpectationOptions)
def expectation_report(table: Any, options: ExpectationOptions) -> ExpectationReport:
    """As `check_expectations`, as a result that prints and writes reports."""
    source = open_source(table)
    group, (control,) = source.find(options.group), _labels([options.control])
    expectations = options.expectations
    codes, labels = texts_in(source.collect({group: "text"}), group).factorize()
    if len(labels) > _MOST_GROUPS:
        raise InputError(f"Column {group!r} has {len(labels):,} values, and the limit is {_MOST_GROUPS:,} groups.")
    grouping = _core.Grouping(codes, len(labels))
    rows = {label: grouping[number] for number, label in enumerate(labels)}
    listed = None if expectations is None or _is_listed(expectations) else open_source(expectations)
    wanted = (
        _defaults(labels, control) if expectations is None else _checked(_rows_of(listed) if listed else expectations)
    )
    for name in (control, *(name for name, _, _ in wanted)):
        if name not in rows:
            raise InputError(f"Column {group!r} has no group {name!r}. It has {show_names(sorted(labels))}.")
    if not wanted or any(name == control for name, _, _ in wanted):
        raise InputError(f"There must be expectations, each about a group other than the control {control!r}.")
    columns = source.collect({source.find(feature): "number" for _, feature, _ in wanted})
    results = [
        _judge(
            name, source.find(feature), direction, numbers_in(columns, source.find(feature)), rows[name], rows[control]
        )
        for name, feature, direction in wanted
    ]
    record = provenance.record(
        source, options.parameters(group=group, control=control), listed.inputs if listed else ()
    )
    n_met = sum(result.verdict != "fail" for result in results)
    return ExpectationReport(overall(result.verdict for result in results), n_met, results, _findings(results), record)


def _labels(values: list[Any]) -> list[str]:
    return [label or "" for label in as_texts(values, "the groups").to_list()]


def _is_listed(expectations: Any) -> bool:
    return isinstance(expectations, list | tuple | set) or hasattr(expectations, "__next__")


def _defaults(labels: Sequence[str], control: str) -> list[tuple[str, str, int]]:
    active = sorted(set(labels) - {control})
    return [(name, *rest) for name in active for rest in [(_RISK, 1), *_ICG_EXPECTATIONS.get(name, [])]]


def _rows_of(table: Source) -> Iterable[tuple[Any, ...]]:
    group, feature = table.find("group"), table.find("feature")
    direction = table.lookup("expected_direction") or table.find("direction")
    columns = table.collect({group: "text", feature: "text", direction: "number"})
    texts = (texts_in(columns, name).to_list() for name in (group, feature))
    return zip(*texts, numbers_in(columns, direction).to_numpy().tolist(), strict=True)


def _checked(expectations: Iterable[Any]) -> list[tuple[str, str, int]]:
    checked = []
    for expectation in expectations:
        if not isinstance(expectation, tuple | list) or len(expectation) != 3 or expectation[2] not in (1, -1):
            raise InputError(f"An expectation is (group, feature, 1 or -1), not {expectation!r}.")
        group, feature = _labels(list(expectation[:2]))
        checked.append((group, feature, int(expectation[2])))
    return checked


def _judge(
    group: str, feature: str, direction: int, values: Numbers, rows: NDArray[np.uint32], control: NDArray[np.uint32]
) -> Expectation:
    both = values.take(np.concatenate([rows, control]))
    figures = _core.set_against_rest(both, len(rows))
    auc, p_value = figures.auc, figures.p_value
    if math.isnan(auc):
        raise InputError(f"Column {feature!r} has no values for {group!r} or for the control group.")
    return Expectation(group, feature, direction, int(auc > 0.5) - int(auc < 0.5), auc, p_value)


def _findings(results: list[Expectation]) -> list[Finding]:
    findings = []
    for verdict, code, sentence in [
        ("fail", "unmet_expectations", "Not as expected:"),
        ("inconclusive", "weak_evidence", f"In the expected direction, but not at p < {_SIGNIFICANT}:"),
    ]:
        if names := [f"{result.feature} in {result.group}" for result in results if result.verdict == verdict]:
            findings.append(Finding(code, f"{sentence} {wording.listing(names)}."))
    return findings

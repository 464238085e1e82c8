"""Several results as one, with one verdict and one page."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from calibrank.base.errors import InputError
from calibrank.base.input_file import InputFile
from calibrank.base.options import Options, takes
from calibrank.base.provenance import Provenance, record
from calibrank.base.results import Result, Verdict, overall


@dataclass(frozen=True, repr=False)
class Combined(Result):
    """`verdict` is the worst of the parts' verdicts, or None if no part has one. `kinds` names each part's class."""

    verdict: Verdict | None
    kinds: list[str]
    parts: list[Result]
    provenance: Provenance


@takes(Options)
def combine(results: Any, options: Options) -> Combined:
    """One result and one page from a list of results. Give each a `name` of its own to tell them apart there."""
    if isinstance(results, Result) or not isinstance(results, Iterable):
        raise InputError(f"combine takes a list of results, not {type(results).__name__}.")
    return combined(results, options)


def combined(results: Iterable[object], options: Options, plan: InputFile | None = None) -> Combined:
    parts: list[Result] = []
    for result in results:
        if not isinstance(result, Result):
            raise InputError(
                f"combine takes calibrank's results, not {type(result).__name__}. For a function that returns a "
                "table, use its twin that returns a report, such as many_report or coherence_report."
            )
        parts += result.parts if isinstance(result, Combined) else [result]
    if not parts:
        raise InputError("There is nothing to combine. Give at least one result.")
    verdicts = [verdict for part in parts if (verdict := getattr(part, "verdict", None))]
    inputs = [file for part in parts if part.provenance for file in part.provenance.inputs]
    provenance = record(None, options.parameters(), [*filter(None, [plan]), *inputs])
    return Combined(overall(verdicts) if verdicts else None, [type(part).__name__ for part in parts], parts, provenance)

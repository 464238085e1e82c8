"""From a command's result to its files, its summary and its exit status."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click

from calibrank.base.errors import InputError
from calibrank.base.output import check_destination, open_descriptor, write_whole
from calibrank.base.results import Result
from calibrank.base.wording import printable

_EXIT_STATUS = {None: 0, "pass": 0, "fail": 1, "inconclusive": 3}


class Destination(NamedTuple):
    kind: str
    """A report format, or "output" for the result's table."""
    shown: str
    path: Path | None
    """None for standard output. It is absolute, because the parts of a plan run in the plan's folder."""


@dataclass(frozen=True)
class Outcome:
    result: Result
    destinations: Sequence[Destination]
    exit_zero: bool = False
    parts: Sequence[Outcome] = ()
    """The outcomes within a plan, which may have reports of their own."""

    def reports(self) -> Iterator[tuple[Result, Destination]]:
        for outcome in (self, *self.parts):
            yield from ((outcome.result, destination) for destination in outcome.destinations)


def checked_destinations(paths: Mapping[str, str]) -> list[Destination]:
    """Refuse before the work is done, not after."""
    if "output" in paths:
        from calibrank.report.tables import check_format

        check_format(paths["output"])
    destinations = []
    for kind, path in paths.items():
        if path != "-":
            check_destination(path)
        is_output = path == "-" or (open_descriptor(path) == 1 and kind != "output")
        destinations.append(Destination(kind, path, None if is_output else Path(path).absolute()))
    _refuse_sharing(destinations)
    return destinations


def _refuse_sharing(destinations: Sequence[Destination]) -> None:
    if len({each.path and each.path.resolve() for each in destinations}) < len(destinations):
        raise InputError("Two reports have the same destination. Give each its own.")


def _content(result: Any, destination: Destination) -> str | bytes:
    if destination.kind == "output":
        from calibrank.report.tables import encode

        return encode(result.table, os.fspath(destination.path or "-"))
    text: str = getattr(result, f"to_{destination.kind}")()
    return text


def deliver(outcome: Outcome) -> int:
    """Write every report or, if one cannot be made, none. Returns the exit status."""
    result, reports = outcome.result, list(outcome.reports())
    _refuse_sharing([destination for _, destination in reports])
    for _, destination in reports:
        if destination.path:
            check_destination(destination.path, result.provenance.inputs if result.provenance else ())
    contents = {destination.path: _content(part, destination) for part, destination in reports}
    for path, content in contents.items():
        if path:
            write_whole(path, content)
    if None in contents:
        _print(contents[None], "utf-8")
    else:
        written = "".join(f"\nWrote {printable(destination.shown)}" for _, destination in reports)
        _print(f"{result}\n{written}".rstrip() + "\n", getattr(sys.stdout, "encoding", None) or "utf-8")
    return 0 if outcome.exit_zero else _EXIT_STATUS[getattr(result, "verdict", None)]


def _print(content: str | bytes, encoding: str) -> None:
    try:
        click.echo(content.encode(encoding, "replace") if isinstance(content, str) else content, nl=False)
    except OSError as error:
        # Python would try again as it exits, and fail with a status of its own.
        sys.stdout = None
        # A closed pipe means that its reader has seen enough, and the exit status should still be the verdict.
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from error

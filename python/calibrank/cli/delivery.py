"""From a command's result to its files, its summary and its exit status."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click

from calibrank.base.errors import InputError
from calibrank.base.output import check_destination, open_descriptor, replacing
from calibrank.base.results import Result
from calibrank.base.wording import printable

OUTPUT_KINDS = ("output", "matrix_output")
"""The result's table, and a table that is written in batches and may also be an .h5ad file."""

_EXIT_STATUS = {None: 0, "pass": 0, "fail": 1, "inconclusive": 3}


class Destination(NamedTuple):
    kind: str
    """A report format, or one of `OUTPUT_KINDS`."""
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
    for kind in paths.keys() & OUTPUT_KINDS:
        from calibrank.report.tables import check_format

        check_format(paths[kind], is_matrix=kind == "matrix_output")
    destinations = []
    for kind, path in paths.items():
        if path != "-":
            check_destination(path)
        is_output = path == "-" or (open_descriptor(path) == 1 and kind not in OUTPUT_KINDS)
        destinations.append(Destination(kind, path, None if is_output else Path(path).absolute()))
    _refuse_sharing(destinations)
    return destinations


def _refuse_sharing(destinations: Sequence[Destination]) -> None:
    if len({each.path and each.path.resolve() for each in destinations}) < len(destinations):
        raise InputError("Two reports have the same destination. Give each its own.")


def _write(result: Any, destination: Destination, draft: Path) -> None:
    if destination.kind not in OUTPUT_KINDS:
        draft.write_bytes(getattr(result, f"to_{destination.kind}")().encode(errors="replace"))
    elif destination.shown.lower().endswith(".h5ad"):
        from calibrank.report.h5ad import write_scores

        write_scores(result, draft)
    else:
        _write_table(result, destination, os.fspath(draft))


def _write_table(result: Any, destination: Destination, sink: Any) -> None:
    from calibrank.report.tables import write_batches

    batches = result.batches() if destination.kind == "matrix_output" else [result.table]
    write_batches(batches, os.fspath(destination.path or "-"), sink)


def _printed(result: Any, destination: Destination) -> str | bytes:
    if destination.kind in OUTPUT_KINDS:
        _write_table(result, destination, sink := io.BytesIO())
        return sink.getvalue()
    text: str = getattr(result, f"to_{destination.kind}")()
    return text


def deliver(outcome: Outcome) -> int:
    """Write every report or, if one cannot be made, none. Returns the exit status."""
    result, reports = outcome.result, list(outcome.reports())
    _refuse_sharing([destination for _, destination in reports])
    for _, destination in reports:
        if destination.path:
            check_destination(destination.path, result.provenance.inputs if result.provenance else ())
    printed = [_printed(part, destination) for part, destination in reports if not destination.path]
    with ExitStack() as drafts:
        for part, destination in reports:
            if destination.path:
                _write(part, destination, drafts.enter_context(replacing(destination.path)))
    if printed:
        print_output(printed[0], "utf-8")
    else:
        written = "".join(f"\nWrote {printable(destination.shown)}" for _, destination in reports)
        print_output(f"{result}\n{written}".rstrip() + "\n", getattr(sys.stdout, "encoding", None) or "utf-8")
    return 0 if outcome.exit_zero else _EXIT_STATUS[getattr(result, "verdict", None)]


def print_output(content: str | bytes, encoding: str) -> None:
    try:
        click.echo(content.encode(encoding, "replace") if isinstance(content, str) else content, nl=False)
    except OSError as error:
        # Python would try again as it exits, and fail with a status of its own.
        sys.stdout = None
        # A closed pipe means that its reader has seen enough, and the exit status should still be the verdict.
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from error

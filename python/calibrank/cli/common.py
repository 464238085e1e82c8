"""What all commands share: the file and report options."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import click

from calibrank.cli.delivery import OUTPUT_KINDS, Outcome, checked_destinations

Command = Callable[..., Any]

_FORMATS = {
    "json": "Write the result as JSON (- for standard output).",
    "html": "Write a self-contained HTML page with figures.",
    "markdown": "Write a Markdown report.",
    "multiqc": "Write MultiQC custom content (name it *_mqc.json).",
}


def options(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Several click options as one decorator, listed in the order that the help shows them."""
    return lambda command: functools.reduce(lambda wrapped, add: add(wrapped), reversed(decorators), command)


def given(**values: Any) -> dict[str, Any]:
    """The options that the user set, so that the others keep the library's defaults."""
    return {name: value for name, value in values.items() if value is not None and value != ()}


sheet_and_table = options(
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--table", metavar="NAME", help="The table of a DuckDB file."),
)
confidence = click.option("--confidence", type=float, help="The level of all intervals. [default: 0.95]")
name = click.option("--name", metavar="TEXT", help="The report's title, and its sample in MultiQC.")
seed = click.option("--seed", type=int, help="Fixes every random result. [default: 0]")


def reads_file(command: Command) -> Command:
    """Adds FILE, --sheet and --table, and hands the command the opened table."""

    @functools.wraps(command)
    def with_table(file: str, sheet: str | None, table: str | None, **rest: Any) -> Any:
        from calibrank.sources.files import open_file

        return command(open_file(file, sheet=sheet, table=table), **rest)

    return click.argument("file")(sheet_and_table(with_table))


def reports(command: Command) -> Command:
    """Adds the report options to a command that returns a result, and makes it return that as an `Outcome`."""

    @functools.wraps(command)
    def with_reports(exit_zero: bool, **arguments: Any) -> Outcome:
        kinds = (*_FORMATS, *OUTPUT_KINDS)
        paths = {kind: path for kind in kinds if (path := arguments.pop(kind, None)) is not None}
        destinations = checked_destinations(paths)
        result = command(**arguments)
        return Outcome(result, destinations, exit_zero)

    formats = (click.option(f"--{kind}", metavar="PATH", help=text) for kind, text in _FORMATS.items())
    exit_zero = click.option("--exit-zero", is_flag=True, help="Exit with status 0 whatever the verdict.")
    return options(*formats, exit_zero)(with_reports)

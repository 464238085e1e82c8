"""What all commands share: the file and report options, the delivery of a result, and the exit status."""

from __future__ import annotations

import functools
import gc
import os
import sys
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from calibrank.base.errors import CalibrankError, InputError

if TYPE_CHECKING:
    from calibrank.base.results import Result

Command = Callable[..., Any]

BAD_INPUT, INTERRUPTED = 2, 130
_EXIT_STATUS = {None: 0, "pass": 0, "fail": 1, "inconclusive": 3}
_FORMATS = {
    "json": "Write the result as JSON (- for standard output).",
    "html": "Write a self-contained HTML page with figures.",
    "markdown": "Write a Markdown report.",
    "multiqc": "Write MultiQC custom content (name it *_mqc.json).",
}


class Commands(click.Group):
    """Keeps status 1 for a failed check: no error ends with it, as an uncaught one would."""

    def __init__(self, modules: dict[str, str], **settings: Any) -> None:
        super().__init__(**settings)
        self._modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = self._modules.get(cmd_name)
        return getattr(import_module(f"calibrank.cli.{module}"), cmd_name, None) if module else None

    def invoke(self, ctx: click.Context) -> Any:
        # A run is short and makes few cycles, and collecting during the imports takes a tenth of it.
        gc.set_threshold(200_000)
        # No command has work for the threads that NumPy's OpenBLAS would start, and they spin on the other cores.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            message, status = "Interrupted.", INTERRUPTED
        except MemoryError as error:
            message, status = f"Error: out of memory. {error}", BAD_INPUT
        except CalibrankError as error:
            message, status = f"Error: {error}", BAD_INPUT
        except Exception as error:
            message, status = f"Error: calibrank stopped unexpectedly ({type(error).__name__}: {error}).", BAD_INPUT
        from calibrank.report.document import printable

        click.echo(printable(message), err=True)
        raise click.exceptions.Exit(status)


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
    """Adds the report options to a command that returns a result, then delivers the result and exits by its verdict."""

    @functools.wraps(command)
    def with_reports(exit_zero: bool, **arguments: Any) -> None:
        paths = {kind: path for kind in (*_FORMATS, "output") if (path := arguments.pop(kind, None)) is not None}
        _check_destinations(paths)
        result = command(**arguments)
        _deliver(result, paths)
        sys.exit(0 if exit_zero else _EXIT_STATUS[getattr(result, "verdict", None)])

    formats = (click.option(f"--{kind}", metavar="PATH", help=text) for kind, text in _FORMATS.items())
    exit_zero = click.option("--exit-zero", is_flag=True, help="Exit with status 0 whatever the verdict.")
    return options(*formats, exit_zero)(with_reports)


def _check_destinations(paths: dict[str, str]) -> None:
    """Refuse before the work is done, not after."""
    if "output" in paths:
        from calibrank.report.tables import check_format

        check_format(paths["output"])
    if len({path if path == "-" else Path(path).resolve() for path in paths.values()}) < len(paths):
        raise InputError("Two reports have the same destination. Give each its own.")
    for path in map(Path, set(paths.values()) - {"-"}):
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(
                f"Cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}."
            )


def _content(result: Any, kind: str, path: str) -> bytes:
    if kind == "output":
        from calibrank.report.tables import encode

        return encode(result.table, path)
    text: str = getattr(result, f"to_{kind}")()
    return text.encode()


def _deliver(result: Result, paths: dict[str, str]) -> None:
    from calibrank.base.output import check_destination, write_whole

    for path in set(paths.values()) - {"-"}:
        check_destination(path, result.provenance.inputs if result.provenance else ())
    contents = {path: _content(result, kind, path) for kind, path in paths.items()}
    printed = contents.pop("-", None)
    for path, content in contents.items():
        write_whole(path, content)
    if printed is None:
        written = "".join(f"\nWrote {path}" for path in contents)
        printed = f"{result}\n{written}".rstrip().encode(sys.stdout.encoding or "utf-8", "replace") + b"\n"
    try:
        click.echo(printed, nl=False)
    except BrokenPipeError:
        # Whoever was reading has seen enough, and the exit status should still be the verdict.
        sys.stdout = None

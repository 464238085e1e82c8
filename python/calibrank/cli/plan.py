"""`calibrank run`: several commands from one file, with one report."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from calibrank.base.errors import CalibrankError, InputError
from calibrank.cli.common import Command, name, reports
from calibrank.cli.delivery import Outcome

if TYPE_CHECKING:
    from calibrank.base.results import Result

_NOT_PARTS = ("ranks", "run", "demo")


def _with_parts(command: Command) -> Command:
    """Lets the parts' own reports be written with the plan's, once all inputs are known and all parts have run."""

    @wraps(command)
    def with_parts(**arguments: object) -> Outcome:
        parts: list[Outcome] = []
        outcome: Outcome = command(parts=parts, **arguments)
        return replace(outcome, parts=parts)

    return with_parts


@click.command(short_help="Run a whole validation from a plan, with one report.")
@_with_parts
@reports
@click.argument("plan", type=click.Path(path_type=Path))
@name
def run(plan: Path, name: str | None, parts: list[Outcome]) -> Result:
    """Run the commands in PLAN, a TOML file. Each table is a command, `file` is its input, and the other keys are its
    long options. Paths are relative to the plan. The exit status is that of the worst verdict.

    \b
    Example:
      calibrank run plan.toml --html report.html

    \b
    with this in plan.toml:
      [[rank]]
      file = "scores.tsv"
      positive = ["known_genes.txt"]
    """
    from calibrank.analyses.combined import combined
    from calibrank.base.input_file import InputFile
    from calibrank.base.options import Options

    with _naming(plan.name):
        tables = tomllib.loads(plan.read_text("utf-8-sig"))
        options = Options(name=name or tables.get("name"))
        tables.pop("name", None)
    with chdir(plan.parent):
        # A mistake in the last part should not wait for the first to finish.
        for title, context in list(_parsed(tables, plan.name)):
            with _naming(title), context:
                parts.append(context.command.invoke(context))
    return combined([part.result for part in parts], options, InputFile(plan))


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except click.ClickException as error:
        raise InputError(f"In {place}: {error.format_message()}") from error
    except (CalibrankError, OSError, tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"In {place}: {getattr(error, 'strerror', None) or error}") from error


def _parsed(tables: Mapping[str, object], plan: str) -> Iterator[tuple[str, click.Context]]:
    root = click.get_current_context().find_root()
    assert isinstance(root.command, click.Group)
    known = [each for each in root.command.list_commands(root) if each not in _NOT_PARTS]
    if not tables:
        raise InputError(f"{plan} has no commands. Begin each with its name, as in [[rank]].")
    for key, value in tables.items():
        command = root.command.get_command(root, key) if key in known else None
        listed: list[Any] = value if isinstance(value, list) else [value]
        if command is None or not all(isinstance(table, dict) for table in listed):
            raise InputError(f"In {plan}, {key!r} is not a table of a command. Those are {', '.join(known)}.")
        for number, table in enumerate(listed, 1):
            with _naming(title := f"{plan}, [[{key}]]" + f" number {number}" * (len(listed) > 1)):
                context = command.make_context(key, _arguments(command, table), root)
            yield title, context


def _arguments(command: click.Command, table: Mapping[str, object]) -> list[str]:
    """A table as the command line that it stands for."""
    by_name = {name[2:]: option for option in command.params for name in option.opts if name.startswith("--")}
    del by_name["exit-zero"]
    arguments: list[str] = []
    for key, value in table.items():
        if key == "file":
            continue
        if (option := by_name.get(spelt := key.replace("_", "-"))) is None:
            raise InputError(f"there is no option {key!r}. It takes file, {', '.join(by_name)}.")
        if isinstance(option, click.Option) and option.is_flag:
            if not isinstance(value, bool):
                raise InputError(f"{key} must be true or false.")
            arguments += [f"--{spelt}"] * value
            continue
        if len(values := _values(value)) > 1 and not option.multiple:
            raise InputError(f"{key} takes one value.")
        arguments += [f"--{spelt}={each}" for each in values]
    return [*arguments, "--", *_values(table.get("file", []))]


def _values(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}={item}" for key, item in value.items()]
    return [str(item) for item in (value if isinstance(value, list) else [value])]

"""The group of commands: it finds them, runs one, and turns whatever happens into an exit status."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import click

from calibrank.base.errors import CalibrankError
from calibrank.base.wording import printable
from calibrank.cli.delivery import Outcome, deliver

BAD_INPUT, INTERRUPTED = 2, 130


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

    def main(self, args: Sequence[str] | None = None, prog_name: str | None = None, *_: Any, **__: Any) -> NoReturn:
        # A run is short and makes few cycles, and collecting during the imports and at exit takes a fifth of it.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        # No command has work for the threads that NumPy's OpenBLAS would start, and they spin on the other cores.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        warnings.showwarning = lambda message, *_, **__: _complain(f"Warning: {message}")
        sys.exit(self._status(list(sys.argv[1:] if args is None else args), prog_name or "calibrank"))

    def _status(self, arguments: list[str], name: str) -> int:
        try:
            with self.make_context(name, arguments) as context:
                outcome: Outcome | None = self.invoke(context)
            return deliver(outcome) if outcome else 0
        except click.exceptions.Exit as done:
            return done.exit_code
        except click.ClickException as error:
            error.show(usage := io.StringIO())
            _complain(*usage.getvalue().rstrip().split("\n"))
        except KeyboardInterrupt:
            _complain("Interrupted.")
            return INTERRUPTED
        except MemoryError as error:
            _complain(f"Error: out of memory. {error}")
        except CalibrankError as error:
            _complain(f"Error: {error}")
        except Exception as error:
            _complain(f"Error: calibrank stopped unexpectedly ({type(error).__name__}: {error}).")
        return BAD_INPUT


def _complain(*lines: str) -> None:
    try:
        click.echo("\n".join(map(printable, lines)), err=True)
    except (OSError, ValueError):
        # Nobody is listening, and neither this failure nor another try at exit may change the status.
        sys.stderr = None

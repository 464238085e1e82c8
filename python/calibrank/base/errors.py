"""The exceptions and the warning that calibrank raises."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from calibrank.base.wording import printable


class _Message(Exception):
    """Messages quote names and cells from users' files, and end up on terminals."""

    def __str__(self) -> str:
        return printable(" ".join(map(str, self.args)), None)


class CalibrankError(_Message):
    """Base of every error that the caller can mend. The message says how."""


class InputError(CalibrankError, ValueError):
    """A value, an argument or a file that cannot be used."""


class UnknownOptionError(InputError, TypeError):
    """A keyword that the function does not take."""


class ColumnNotFoundError(CalibrankError, KeyError):
    """A table lacks the column that was asked for."""


class MissingDependencyError(CalibrankError, ImportError):
    """An optional library is needed and not installed."""


class CalibrankWarning(_Message, UserWarning):
    """The call succeeded, but its result may not mean what the caller expects."""


def require(module: str, purpose: str) -> Any:
    """Import an optional library, or say which extra provides it."""
    try:
        return import_module(module)
    except ImportError as error:
        library = module.partition(".")[0]
        extra = {"distributed": "dask", "h5py": "anndata"}.get(library, library)
        raise MissingDependencyError(
            f"{purpose} needs {library}, which is not installed. Install calibrank with its [{extra}] extra."
        ) from error

"""The exceptions and the warning that calibrank raises."""

from __future__ import annotations

from importlib import import_module
from typing import Any


class CalibrankError(Exception):
    """Base of every error that the caller can mend. The message says how."""


class InputError(CalibrankError, ValueError):
    """A value, an argument or a file that cannot be used."""


class UnknownOptionError(InputError, TypeError):
    """A keyword that the function does not take."""


class ColumnNotFoundError(CalibrankError, KeyError):
    """A table lacks the column that was asked for."""

    def __str__(self) -> str:
        # KeyError would show the sentence as a quoted repr.
        return str(self.args[0])


class MissingDependencyError(CalibrankError, ImportError):
    """An optional library is needed and not installed."""


class CalibrankWarning(UserWarning):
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

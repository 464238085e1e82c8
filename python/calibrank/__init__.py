"""Fast validation of genome-wide rankings and risk models."""

import warnings
from functools import partial
from importlib import import_module

import lazy_loader

from calibrank import _core
from calibrank.base.results import Result

__version__ = _core.__version__

# The public names are listed in __init__.pyi. Each is imported on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Results lie below the code that reports them, so the two are joined here, above both.
Result.reporter = partial(import_module, "calibrank.report.formats")

if _core.DEBUG_BUILD:
    warnings.warn("This is a debug build of calibrank, and many times slower than a release build.", stacklevel=2)

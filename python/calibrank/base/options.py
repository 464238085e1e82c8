"""The options of an analysis, stated once: as a frozen dataclass that also gives its signature and its provenance."""

from __future__ import annotations

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast, overload

from calibrank.base.errors import InputError, UnknownOptionError

P = ParamSpec("P")
R = TypeVar("R")
OptionsT = TypeVar("OptionsT", bound="Options")

DATA: Mapping[str, bool] = MappingProxyType({"is_data": True})
"""The metadata of a field that holds data or a path, such as a gene set, which the provenance must not repeat."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """A subclass lists its options as fields, and checks them in `__post_init__` after calling this one's."""

    name: str | None = None
    """The report's title, and its sample in MultiQC."""

    def __post_init__(self) -> None:
        if self.name is not None and not (isinstance(self.name, str) and self.name.strip()):
            raise InputError(f"name must be some text, not {self.name!r}.")

    def _settle(self, **values: object) -> None:
        """In `__post_init__`, replace fields with their checked forms."""
        vars(self).update(values)

    def parameters(self, **resolved: object) -> dict[str, Any]:
        """Every option, for the provenance. `resolved` adds or replaces some, such as a column that was found."""
        return {name: getattr(self, name) for name in _recorded(cast("type", type(self)))} | resolved


@functools.cache
def _recorded(kind: type) -> list[str]:
    return [field.name for field in dataclasses.fields(kind) if not field.metadata.get("is_data")]


class takes(Generic[P, OptionsT]):
    """Turns `function(inputs..., options)` into one that takes each of the options as an argument."""

    def __init__(self, kind: Callable[P, OptionsT]) -> None:
        self._kind: Callable[..., OptionsT] = kind

    @overload
    def __call__(self, function: Callable[[Any, OptionsT], R]) -> Callable[Concatenate[Any, P], R]: ...
    @overload
    def __call__(self, function: Callable[[Any, Any, OptionsT], R]) -> Callable[Concatenate[Any, Any, P], R]: ...
    def __call__(self, function: Callable[..., R]) -> Callable[..., R]:
        kind, signature = self._kind, inspect.signature(function)
        *inputs, _ = signature.parameters.values()
        keywords = inspect.signature(kind).parameters
        input_names = [parameter.name for parameter in inputs]
        known = frozenset([*keywords, *input_names])

        @functools.wraps(function)
        def with_keywords(*arguments: object, **given: object) -> R:
            if not known.issuperset(given):
                raise _unknown(function.__name__, min(given.keys() - known), sorted(known))
            named = {name: given.pop(name) for name in input_names if name in given}
            return function(*arguments[: len(inputs)], **named, options=kind(*arguments[len(inputs) :], **given))

        vars(with_keywords)["__signature__"] = signature.replace(parameters=[*inputs, *keywords.values()])
        return with_keywords


def _unknown(function: str, option: str, known: list[str]) -> UnknownOptionError:
    from difflib import get_close_matches

    hint = "".join(f" Did you mean {close}?" for close in get_close_matches(option, known, n=1))
    return UnknownOptionError(f"{function}() has no option {option!r}.{hint} It takes {', '.join(known)}.")

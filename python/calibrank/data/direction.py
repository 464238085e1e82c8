"""Which end of each score is the good one. It is never guessed."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from calibrank.base.arguments import check_choice, check_flag
from calibrank.base.errors import InputError
from calibrank.base.options import Options
from calibrank.sources.source import show_names

if TYPE_CHECKING:
    from calibrank._core import Numbers


@dataclass(frozen=True)
class Direction:
    """How one score ranks its rows."""

    higher_is_better: bool = True
    absolute: bool = False

    def apply(self, scores: Numbers) -> Numbers:
        """The column with keys that are greater for better rows."""
        return (scores.absolute() if self.absolute else scores).oriented(self.higher_is_better)


@dataclass(frozen=True, kw_only=True)
class DirectionOptions(Options):
    """The options of every analysis that ranks."""

    higher_is_better: bool | Mapping[str, bool] = True
    """For all scores, or by score. Those that a mapping does not name are higher-is-better."""
    transform: Literal["absolute"] | None = None
    """With "absolute", scores rank by their size, whatever their sign."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.transform is not None:
            check_choice(self.transform, "transform", ("absolute",))
        given = self.higher_is_better
        if isinstance(given, Mapping):
            flags = {str(name): check_flag(flag, f"higher_is_better[{name!r}]") for name, flag in given.items()}
            self._settle(higher_is_better=flags)
        else:
            self._settle(higher_is_better=check_flag(given, "higher_is_better"))

    def directions(self, scores: Collection[str], unused: Collection[str] = ()) -> dict[str, Direction]:
        """The direction of each of `scores`.

        A mapping may also name the `unused` columns of the table. Any other name is refused, since a slip of the pen
        would leave a score upside down.
        """
        given, absolute = self.higher_is_better, self.transform == "absolute"
        if isinstance(given, bool):
            return dict.fromkeys(scores, Direction(given, absolute))
        flags, known = dict.fromkeys(scores, True), dict.fromkeys([*scores, *unused])
        for name, flag in given.items():
            matches = [name] if name in known else [other for other in known if _loose(other) == _loose(name)]
            if len(matches) != 1:
                raise InputError(
                    f"higher_is_better (--lower) names {name!r}, which is not one of the scores: "
                    f"{show_names(list(scores))}. Correct the name."
                )
            flags[matches[0]] = flag
        return {name: Direction(flags[name], absolute) for name in scores}


def _loose(name: str) -> str:
    return name.strip().casefold().replace("_", " ")

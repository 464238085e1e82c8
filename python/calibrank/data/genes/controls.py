"""The control genes of one run, with every name by which each may be found."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from calibrank._core import Matcher, Texts
from calibrank.base.caching import cached_property

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from calibrank.base.input_file import InputFile
    from calibrank.data.genes.aliases import AliasTable
    from calibrank.data.genes.sets import GeneSet


class Controls:
    """The distinct ids of some gene sets, numbered. It can be pickled, to be matched on another machine."""

    def __init__(self, sets: Iterable[GeneSet], aliases: Any = None) -> None:
        listed: list[str] = []
        other_ids: dict[str, tuple[str, ...]] = {}
        inputs: list[InputFile] = []
        self.ends: list[int] = []
        """Where each source ends in `codes`."""
        for genes in sets:
            other_ids |= genes.other_ids
            inputs += genes.inputs
            for source in genes.sources.values():
                listed += source
                self.ends.append(len(listed))
        codes, ids = Texts.from_objects(listed, "the controls").encode()
        self._ids: Texts | None = ids
        self.n_controls = len(ids)
        self.codes = codes
        """The number of each listed id, source after source."""
        self.inputs = tuple(inputs)
        self.has_aliases = aliases is not None
        table: AliasTable | None = None
        if aliases is not None:
            from calibrank.data.genes.aliases import as_alias_table

            table = as_alias_table(aliases)
            self.inputs += table.inputs
        self._other_names: list[str] = []
        self._owners: list[tuple[int, int]] = []
        if other_ids or table:
            self._add_other_names(other_ids, table)

    def _add_other_names(self, other_ids: dict[str, tuple[str, ...]], table: AliasTable | None) -> None:
        from_table = table.other_names(self.names) if table else [()] * len(self.names)
        for control, (name, table_tiers) in enumerate(zip(self.names, from_table, strict=True)):
            if table_tiers or name in other_ids:
                for tier, names in enumerate([*zip(other_ids.get(name, ())), *table_tiers]):
                    self._other_names += names
                    self._owners += [(control, min(tier, 255))] * len(names)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(filter(None, self._ids.to_list())) if self._ids else ()

    def source(self, number: int) -> NDArray[np.uint32]:
        """The controls of one source. Sources are numbered across the sets, in order."""
        return self.codes[self.ends[number - 1] if number else 0 : self.ends[number]]

    @cached_property
    def matcher(self) -> Matcher:
        names = self._ids or Texts.from_objects(list(self.names), "the controls")
        return Matcher(names, Texts.from_objects(self._other_names, "the controls"), self._owners)

    def __getstate__(self) -> dict[str, Any]:
        state = {key: value for key, value in vars(self).items() if key not in ("matcher", "inputs")}
        return state | {"names": self.names, "_ids": None}

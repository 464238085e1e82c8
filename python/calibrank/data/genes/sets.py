"""`GeneSet`, and the many ways in which a caller may name one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import are_distinct_ids
from calibrank.base.errors import InputError
from calibrank.sources.columns import as_texts, is_bool, is_table, library_of
from calibrank.sources.source import Source, show_names

if TYPE_CHECKING:
    from calibrank.base.input_file import InputFile
    from calibrank.data.genes.doubt import Doubt


class GeneSet:
    """Gene ids, grouped by the source that listed them. A gene in two sources counts once overall and once in each.

    `genes` is a collection of ids, or a mapping from source name to ids. Sets combine with `|`.
    `other_ids` gives further ids (former symbols, Ensembl ids) by which a gene may be found.
    """

    doubts: tuple[Doubt, ...] = ()

    def __init__(
        self,
        genes: Iterable[Any] | Mapping[str, Iterable[Any]],
        name: str = "genes",
        *,
        citations: Mapping[str, str] | None = None,
        other_ids: Mapping[str, tuple[str, ...]] | None = None,
        inputs: Iterable[InputFile] = (),
    ) -> None:
        by_source = genes if isinstance(genes, Mapping) else {name: genes}
        self.name = name
        self.sources = {str(source): _distinct_ids(ids, str(source)) for source, ids in by_source.items()}
        self.citations = dict(citations or {})
        self.other_ids = dict(other_ids or {})
        self.inputs = tuple(inputs)

    @cached_property
    def genes(self) -> tuple[str, ...]:
        """Every id once, in the order first listed."""
        if len(self.sources) == 1:
            return next(iter(self.sources.values()))
        return tuple(dict.fromkeys(chain.from_iterable(self.sources.values())))

    def __iter__(self) -> Iterator[str]:
        return iter(self.genes)

    def __len__(self) -> int:
        return len(self.genes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GeneSet) and self.sources == other.sources

    def __hash__(self) -> int:
        return hash(frozenset(self.genes))

    def __or__(self, other: GeneSet) -> GeneSet:
        return combine([self, other]) if isinstance(other, GeneSet) else NotImplemented

    def __repr__(self) -> str:
        return f"GeneSet({self.name!r}, {len(self):,} genes from {len(self.sources):,} source(s))"

    def _with(self, sources: dict[str, tuple[str, ...]], name: str, doubts: Iterable[Doubt]) -> GeneSet:
        genes = GeneSet({}, name, other_ids=self.other_ids, inputs=self.inputs)
        genes.sources, genes.doubts = sources, tuple(doubt for doubt in doubts if doubt.ids)
        genes.citations = {source: text for source, text in self.citations.items() if source in sources}
        return genes

    def renamed(self, name: str) -> GeneSet:
        """All the genes as one source."""
        doubts = (replace(doubt, ids={name: gene}) for doubt in self.doubts for gene in doubt.ids.values())
        return self._with({name: self.genes}, name, doubts)

    def chosen(self, part: str | None, file: str) -> GeneSet:
        """The source that `part` names, whatever its case, or all if it is None."""
        if part is None:
            return self
        names = (
            [part] if part in self.sources else [name for name in self.sources if name.casefold() == part.casefold()]
        )
        if not names:
            raise InputError(f"{file} has no set {part!r}. It has {show_names(list(self.sources))}.")
        doubts = (doubt.moved(dict(zip(names, names, strict=True))) for doubt in self.doubts)
        return self._with({name: self.sources[name] for name in names}, part, doubts)

    def settled(self, matches: Mapping[str, str]) -> GeneSet:
        """Without doubts, given the id that a ranking has for each doubtful cell that it holds."""
        genes = self._with(dict(self.sources), self.name, ())
        for doubt in reversed(self.doubts):
            if doubt.are_genes(matches):
                genes.inputs = tuple(map(doubt.noted_as_genes, genes.inputs))
                for source, gene in doubt.ids.items():
                    genes.sources[source] = tuple(dict.fromkeys((gene, *genes.sources[source])))
        return genes

    def write_gmt(self, path: str | os.PathLike[str]) -> None:
        """Write the set as a GMT file, one line for each source."""
        from calibrank.data.genes.gsea import write_gmt

        write_gmt(self, path)


def _distinct_ids(ids: Iterable[Any], source: str) -> tuple[str, ...]:
    if type(ids) in (list, tuple):
        if are_distinct_ids(listed := tuple(ids)):
            return listed
        if set(map(type, listed)) <= {str, np.str_}:
            return tuple(filter(None, dict.fromkeys(map(str.strip, listed))))
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        raise InputError(f"The genes of {source!r} must be a collection of ids, not {ids!r}.")
    if isinstance(ids, set | frozenset):
        # A set has no order of its own, and results should not change from run to run.
        ids = sorted(ids, key=str)
    elif not (library_of(ids) or hasattr(ids, "dtype")):
        ids = list(ids)
    if is_bool(ids):
        raise InputError(
            f"The genes of {source!r} are true and false. Give the ids that the mask selects, not the mask."
        )
    return as_texts(ids, f"gene set {source!r}").distinct()


def distinct_names(sources: Iterable[tuple[str, tuple[str, ...]]]) -> list[str]:
    """A name for each source. Two different ones with the same name get a number, and two equal ones share it."""
    taken: dict[str, tuple[str, ...]] = {}
    numbered: dict[tuple[str, tuple[str, ...]], str] = {}
    numbers: dict[str, int] = {}
    names = []
    for source, ids in sources:
        name = source if taken.get(source, ids) == ids else numbered.get((source, ids), source)
        while taken.setdefault(name, ids) != ids:
            numbers[source] = numbers.get(source, 1) + 1
            name = numbered[source, ids] = f"{source} ({numbers[source]})"
        names.append(name)
    return names


def combine(sets: Iterable[GeneSet]) -> GeneSet:
    """The union of the sets. Sources stay apart: two different ones with the same name get a number."""
    parts = list(sets)
    if len(parts) == 1:
        return parts[0]
    union = GeneSet({}, " + ".join(dict.fromkeys(part.name for part in parts)))
    names = iter(distinct_names(item for part in parts for item in part.sources.items()))
    doubts = []
    for part in parts:
        moves = dict(zip(part.sources, names, strict=False))
        union.sources |= {moves[source]: ids for source, ids in part.sources.items()}
        union.citations |= {moves[source]: text for source, text in part.citations.items() if source in moves}
        union.other_ids |= part.other_ids
        doubts += [doubt.moved(moves) for doubt in part.doubts]
    union.inputs, union.doubts = tuple(file for part in parts for file in part.inputs), tuple(doubts)
    return union


def as_gene_set(value: Any, argument: str) -> GeneSet:
    """A `GeneSet`, a built-in name, a path, ids, a table, a mapping from source to ids, or a list of such sets."""
    if isinstance(value, GeneSet):
        genes = value
    elif isinstance(value, str | os.PathLike):
        genes = _named_set(value, argument)
    elif isinstance(value, list | tuple) and _lists_sets(value):
        genes = combine(as_gene_set(item, argument) for item in value)
    elif isinstance(value, Mapping) and not set(map(type, value.values())) <= {list, tuple, set, frozenset}:
        genes = combine(_source(str(name), ids, argument) for name, ids in value.items())
    elif is_table(value):
        from calibrank.data.genes.tables import read_table
        from calibrank.sources.open import open_source

        genes = read_table(open_source(value), None, argument, f"Give only that column as {argument}.")
    else:
        genes = GeneSet(value, argument)
    if not any(genes.sources.values()):
        raise InputError(f"{argument} lists no genes. Give at least one id.")
    return genes


def _source(name: str, value: Any, argument: str) -> GeneSet:
    if not isinstance(value, GeneSet | str | os.PathLike) and not is_table(value):
        return GeneSet(value, name)
    return as_gene_set(value, argument).renamed(name)


def _lists_sets(items: list[Any] | tuple[Any, ...]) -> bool:
    """Whether the items are sets, names and paths, as opposed to gene ids."""
    from calibrank.data.genes.builtin import BUILTIN_NAMES

    kinds = set(map(type, items))
    if any(not issubclass(kind, str) and issubclass(kind, Iterable | os.PathLike | Source) for kind in kinds):
        return True
    # A gene id may happen to be the name of a file, so only what also looks like a path is tried as one.
    texts = [item for item in items[:_ITEMS_TRIED] if isinstance(item, str)]
    return not set(BUILTIN_NAMES).isdisjoint(texts) or any(map(_looks_like_a_path, texts))


_ITEMS_TRIED = 16
_SET_SUFFIXES = (".txt", ".csv", ".tsv", ".gmt", ".gmx", ".grp", ".gz", ".xlsx", ".xls", ".parquet", ".json")


def _looks_like_a_path(text: str) -> bool:
    if "." not in text and os.sep not in text:
        return False
    path = text.partition("::")[0]
    return path.endswith(_SET_SUFFIXES) or os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises on odd names)


def _named_set(name: str | os.PathLike[str], argument: str) -> GeneSet:
    from calibrank.data.genes.builtin import BUILTIN_NAMES, builtin_set

    if isinstance(name, str) and name in BUILTIN_NAMES:
        return builtin_set(name)
    from calibrank.data.genes.files import read_gene_set

    text = os.fspath(name)
    if "::" in text and not os.path.exists(text):  # noqa: PTH110 (Path.exists raises on long names)
        # Either the file's name or the part may hold the mark too.
        cuts = [mark.start() for mark in re.finditer("::", text)]
        cut = next((cut for cut in cuts if os.path.exists(text[:cut])), cuts[0])  # noqa: PTH110
        return read_gene_set(text[:cut], text[cut + 2 :])
    if os.fspath(name) != "-" and not Path(name).exists():
        raise InputError(
            f"{argument} is {os.fspath(name)!r}, which is neither a file nor a built-in set "
            f"({', '.join(BUILTIN_NAMES)}). Gene ids go in a list or a file."
        )
    return read_gene_set(name)

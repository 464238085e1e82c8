"""`GeneSet`, and the many ways in which a caller may name one."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from calibrank.base.errors import InputError
from calibrank.sources.columns import as_texts, is_bool, library_of

if TYPE_CHECKING:
    from calibrank.base.input_file import InputFile


class GeneSet:
    """Gene ids, grouped by the source that listed them. A gene in two sources counts once overall and once in each.

    `genes` is a collection of ids, or a mapping from source name to ids. Sets combine with `|`.
    `other_ids` gives further ids (former symbols, Ensembl ids) by which a gene may be found.
    """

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

    def write_gmt(self, path: str | os.PathLike[str]) -> None:
        """Write the set as a GMT file, one line for each source."""
        from calibrank.data.genes.gsea import write_gmt

        write_gmt(self, path)


def _distinct_ids(ids: Iterable[Any], source: str) -> tuple[str, ...]:
    if type(ids) in (list, tuple):
        # Plain strings, the usual case, need not be copied.
        try:
            distinct = dict.fromkeys(map(str.strip, ids))
        except TypeError:
            pass
        else:
            distinct.pop("", None)
            return tuple(distinct)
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


def combine(sets: Iterable[GeneSet]) -> GeneSet:
    """The union of the sets. Sources stay apart: two different ones with the same name get a number."""
    parts = list(sets)
    if len(parts) == 1:
        return parts[0]
    union = GeneSet({}, " + ".join(dict.fromkeys(part.name for part in parts)))
    for part in parts:
        for source, ids in part.sources.items():
            name, number = source, 1
            while union.sources.setdefault(name, ids) != ids:
                number += 1
                name = f"{source} ({number})"
            if source in part.citations:
                union.citations[name] = part.citations[source]
        union.other_ids |= part.other_ids
        union.inputs += part.inputs
    return union


def as_gene_set(value: Any, argument: str) -> GeneSet:
    """A `GeneSet`, a built-in name, a path, ids, a mapping from source to ids, or a list of sets, names and paths."""
    if isinstance(value, GeneSet):
        genes = value
    elif isinstance(value, str | os.PathLike):
        genes = _named_set(value, argument)
    elif isinstance(value, list | tuple) and _lists_sets(value):
        genes = combine(as_gene_set(item, argument) for item in value)
    elif isinstance(value, Mapping) and not set(map(type, value.values())) <= {list, tuple, set, frozenset}:
        genes = combine(_source(str(name), ids, argument) for name, ids in value.items())
    else:
        genes = GeneSet(value, argument)
    if not any(genes.sources.values()):
        raise InputError(f"{argument} lists no genes. Give at least one id.")
    return genes


def _source(name: str, value: Any, argument: str) -> GeneSet:
    if not isinstance(value, GeneSet | str | os.PathLike):
        return GeneSet(value, name)
    genes = as_gene_set(value, argument)
    return GeneSet(genes.genes, name, other_ids=genes.other_ids, inputs=genes.inputs)


def _lists_sets(items: list[Any] | tuple[Any, ...]) -> bool:
    """Whether the items are sets, names and paths, as opposed to gene ids."""
    from calibrank.data.genes.builtin import BUILTIN_NAMES

    if any(not issubclass(kind, str) and issubclass(kind, Iterable | os.PathLike) for kind in set(map(type, items))):
        return True
    # A gene id may happen to be the name of a file, so only what also looks like a path is tried as one.
    texts = [item for item in items[:_ITEMS_TRIED] if isinstance(item, str)]
    return not set(BUILTIN_NAMES).isdisjoint(texts) or any(map(_looks_like_a_path, texts))


_ITEMS_TRIED = 16
_SET_SUFFIXES = (".txt", ".csv", ".tsv", ".gmt", ".gmx", ".grp", ".gz", ".xlsx", ".xls", ".parquet")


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

    path, _, part = os.fspath(name).rpartition("::")
    if path and not Path(name).exists():
        return read_gene_set(path, part)
    if os.fspath(name) != "-" and not Path(name).exists():
        raise InputError(
            f"{argument} is {os.fspath(name)!r}, which is neither a file nor a built-in set "
            f"({', '.join(BUILTIN_NAMES)}). Gene ids go in a list or a file."
        )
    return read_gene_set(name)

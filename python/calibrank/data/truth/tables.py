"""A truth that is a second table: of the true items, or of labels."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrank._core import NO_ID, NO_ID_MARKS
from calibrank.base.arguments import as_names
from calibrank.base.errors import InputError
from calibrank.data.choice import names_of_kind
from calibrank.data.genes.sets import GeneSet
from calibrank.data.sample import Labels
from calibrank.data.truth.items import IdColumns, Items, read_groups, refuse_unnamed
from calibrank.data.truth.labelled import take_labels
from calibrank.data.variants import clinvar
from calibrank.data.variants.keys import variant_builds, variant_columns, variant_keys
from calibrank.sources.columns import as_texts, is_column, is_table, library_of, texts_in
from calibrank.sources.files import open_file
from calibrank.sources.open import open_source
from calibrank.sources.source import Source, show_names

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from calibrank._core import Texts
    from calibrank.data.truth.options import TruthOptions

_SET_SUFFIXES = {".gmt", ".gmx", ".grp"}
_ROWS_SAMPLED, _COLUMNS_SAMPLED = 100_000, 50


class NoMatchError(InputError):
    """The truth and the scores have no item in common."""


def open_truth_table(truth: Any, options: TruthOptions, by: str | None) -> Source | None:
    """`truth` as a table, or None if it is a gene set. A file or a dict is a table if it has a column to join on."""
    if is_table(truth) or (options.label is not None and not isinstance(truth, GeneSet)):
        return named_part(truth) or open_source(truth)
    table = as_table(truth)
    if table is None:
        return None
    has_column = any(name is not None and table.lookup(name) for name in [by, *as_names(options.id, "id")])
    return table if has_column or clinvar.label_column(table) or variant_builds(table, None) else None


def as_table(truth: Any) -> Source | None:
    """A file or a dict of columns that could be a table as well as a gene set."""
    is_file = isinstance(truth, str | os.PathLike) and Path(truth).exists()
    is_columns = isinstance(truth, Mapping) and all(map(is_column, truth.values()))
    if (is_file and _SET_SUFFIXES.isdisjoint(Path(truth).suffixes)) or (
        is_columns and len({*map(len, truth.values())}) == 1
    ):
        # If it cannot be opened, the reader of gene sets either can or says why not.
        with suppress(InputError):
            return open_source(truth)
    return named_part(truth)


def named_part(truth: Any) -> Source | None:
    """The sheet or database table of FILE::PART. None if it is a column or a set, which only a gene set can be."""
    if not isinstance(truth, str | os.PathLike):
        return None
    file, _, part = os.fspath(truth).rpartition("::")
    for kind in ("sheet", "table") if file and os.path.isfile(file) else ():  # noqa: PTH113
        with suppress(InputError):
            return open_file(file, **{kind: part})
    return None


def own_ids(table: Source, given: list[str]) -> IdColumns:
    """These columns as ids. Those of variants, which need no naming, are spelt one way."""
    variants = variant_columns(table, given or None)
    return IdColumns(variants, variant_keys) if variants else IdColumns([table.find(name) for name in given])


def id_columns(table: Source, truth: Source, given: list[str], taken: list[str | None]) -> tuple[IdColumns, IdColumns]:
    """The columns of each table on which they are joined."""
    named = [given if all(map(source.lookup, given)) else None for source in (table, truth)]
    if (not given or any(named)) and variant_builds(table, named[0]) and variant_builds(truth, named[1]):
        return own_ids(table, named[0] or []), own_ids(truth, named[1] or [])
    others = [found for name in taken if name is not None and (found := truth.lookup(name))]
    texts = names_of_kind(truth, "text", others)
    names = given or [name for name in texts if table.lookup(name)]
    if not given and len(names) != 1:
        raise InputError(
            "Cannot tell on which column to join the scores and the truth. Name it with id= (--id). The truth's "
            f"columns are {show_names(truth.names)}."
        )
    has_one_choice = len(names) == len(texts) == 1 and truth.lookup(names[0]) is None
    theirs = texts if has_one_choice else [truth_column(truth, name) for name in names]
    return IdColumns([table.find(name) for name in names]), IdColumns(theirs)


def truth_column(truth: Source, name: str) -> str:
    if truth.lookup(name) is None:
        raise InputError(f"The truth has no column {name!r}. Its columns are {show_names(truth.names)}.")
    return truth.find(name)


def _first_values(truth: Source, taken: Collection[str]) -> Iterator[tuple[str, Texts]]:
    """The first rows of each column that serves no purpose yet."""
    names = [name for name in truth.names[:_COLUMNS_SAMPLED] if name not in taken and truth.is_unique(name)]
    names = [name for name in names if not name.startswith(("__index_level_", "Unnamed: "))]
    with suppress(InputError):
        columns = truth.head(dict.fromkeys(names, "text"), _ROWS_SAMPLED) if names else {}
        yield from ((name, texts_in(columns, name)) for name in names)


def _first_groups(table: Source, by: str) -> set[str]:
    return set(texts_in(table.head({by: "text"}, _ROWS_SAMPLED), by).distinct())


def _are_groups(names: Texts, groups: set[str]) -> bool:
    return 2 * len(groups.intersection(names.distinct())) > min(len(groups), len(names))


def sets_of_groups(table: Source, by: str, truth: Any) -> GeneSet | None:
    """A mapping or a Series from the groups of `table` to their true items, as a set for each."""
    is_series = library_of(truth) == "pandas" and is_column(truth) and hasattr(truth, "items")
    if not (isinstance(truth, Mapping) or is_series):
        return None
    keys = as_texts(list(truth.keys()), "the truth's keys")
    # The positions that pandas numbers a Series by name no groups, unless it says so.
    is_numbered = is_series and truth.index.name is None and truth.index.dtype.kind in "iu"
    if is_numbered or not _are_groups(keys, _first_groups(table, by)):
        return None
    items = defaultdict[str, list[Any]](list)
    for key, (_, value) in zip(keys.to_list(), truth.items(), strict=True):
        if is_table(value) or (isinstance(value, str | os.PathLike) and os.path.isfile(value)):  # noqa: PTH113
            return None
        items[key or ""] += value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return GeneSet(items, "truth")


def names_groups(table: Source, by: str, genes: GeneSet) -> bool:
    """Whether the sources of a gene set are named after the groups, as in a GMT file with a line for each patient."""
    return len(genes.sources) > 1 and _are_groups(as_texts(list(genes.sources), "the sets"), _first_groups(table, by))


def refuse_unjoined_groups(table: Source, by: str, truth: Source, taken: Collection[str]) -> None:
    """Raise if the truth names the groups under another heading: each one's item would count as true in all."""
    groups = _first_groups(table, by)
    for name, values in _first_values(truth, taken) if len(truth.names) > 1 else ():
        if _are_groups(values, groups):
            raise InputError(
                f"The truth has no column {by!r}, but its column {name!r} names the same groups. Name that with by= "
                "(--by), after giving the same heading to the column of the scores, if they have one."
            )


def refuse_benign_items(truth: Source, taken: Collection[str], remedy: str) -> None:
    """Raise if a table whose every row would count calls some of them pathogenic and others benign."""
    for name, values in _first_values(truth, taken):
        if clinvar.has_both_classes(values.distinct()):
            raise InputError(
                f"Column {name!r} calls some rows pathogenic and others benign, but all would count alike. {remedy}, "
                "or remove it if they should."
            )


def unused_labels(truth: Source, taken: Collection[str]) -> tuple[str, ...]:
    """A note on each column that the caller may have meant as `label`."""
    return tuple(
        f"Every row of the truth counts as true. If its column {name!r} holds labels, name it with label= (--label)."
        for name, values in _first_values(truth, taken)
        if {value.lower() for value in values.distinct()} in ({"0", "1"}, {"true", "false"}, {"yes", "no"})
    )


def listed_items(truth: Source, ids: IdColumns, by: str | None, aliases: Any) -> Items:
    """Every row of `truth` as a true item."""
    columns = truth.collect(dict.fromkeys([*ids.names, *filter(None, [by])], "text"))
    names, groups = _named_rows(columns, ids, by, None)
    return Items.of_cells(names, groups, aliases) if len(ids.names) == 1 else Items.of_rows(names, groups, aliases)[0]


def items_of(
    columns: Mapping[str, Any], ids: IdColumns, by: str | None, rows: NDArray[np.uint32] | None, aliases: Any
) -> tuple[Items, NDArray[np.intp], NDArray[np.intp]]:
    return Items.of_rows(*_named_rows(columns, ids, by, rows), aliases)


def _named_rows(
    columns: Mapping[str, Any], ids: IdColumns, by: str | None, rows: NDArray[np.uint32] | None
) -> tuple[Labels, Labels | None]:
    names, groups = Labels(*ids.read(columns).factorize()), read_groups(columns, by)
    if rows is not None:
        names, groups = take_labels(names, rows), groups and take_labels(groups, rows)
    if not len(names.codes):
        raise InputError("The truth has no rows to go by. Give at least one true item.")
    # A mark such as NA may be a gene, but not twice.
    sizes = np.bincount(names.codes[names.codes != NO_ID])
    marks = [code for code in np.flatnonzero(sizes > 1).tolist() if names.names[code] in NO_ID_MARKS]
    refuse_unnamed(np.where(np.isin(names.codes, marks), np.uint32(NO_ID), names.codes), "The truth's id", rows)
    if groups is not None:
        refuse_unnamed(groups.codes, f"The truth's column {by!r}", rows)
    return names, groups


def no_match(table: Source, ids: IdColumns, by: str | None, items: Items) -> NoMatchError:
    by = by if items.groups else None
    columns = table.head(dict.fromkeys([*ids.names, *filter(None, [by])], "text"), 3)
    ours = show_names([name.replace("\x1f", " ") for name in ids.read(columns).distinct()]) or "nothing"
    ours += f" of {show_names(texts_in(columns, by).distinct())}" if by else ""
    theirs = ", ".join(items.describe(item) for item in range(min(len(items), 3)))
    return NoMatchError(
        f"Nothing in the truth matches the scores. The truth begins {theirs}, and {show_names(ids.names)} begins "
        f"{ours}. Check id= (--id) and by= (--by); for symbols against ids, give aliases= (--aliases)."
    )

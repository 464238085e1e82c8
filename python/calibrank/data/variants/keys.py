"""Which columns of a table name its variants."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from calibrank import _core
from calibrank._core import Texts
from calibrank.base.arguments import as_names
from calibrank.base.errors import InputError
from calibrank.sources.columns import texts_in
from calibrank.sources.source import Role, Source, show_names

KeyColumns: TypeAlias = tuple[str, ...]
"""One column of ids such as 1:100:A:G, or the chromosome, position, reference and alternate."""

HEAD_ROWS = 200
_MOST_TEXT_COLUMNS = 50
_CHROMOSOME = ("chrom", "chr", "chromosome", "contig", "seqnames")
# "start" is not among them, since it counts from 0 in some files and from 1 in others.
_POSITION = ("pos", "position", "pos(1_based)", "bp")
_REFERENCE = ("ref", "reference", "ref_allele", "reference_allele", "allele_ref")
_ALTERNATE = ("alt", "alternate", "alternative", "alt_allele", "alternate_allele", "allele_alt")
_ID = ("variant", "variant_id", "variantid", "id", "snp", "key")
_BUILD = re.compile(r"(?:^|_)(hg\d\d|grch\d\d|b3[678]|hs1)(?:_|$)")


def variant_keys(columns: Sequence[Texts]) -> Texts:
    """Each row's variant in the one spelling that all of its spellings share. A row that names none has no key."""
    return _core.spell_variants(list(columns))


def key_roles(*builds: KeyColumns) -> dict[str, Role]:
    return {name: "text" for names in builds for name in names}


def key_texts(columns: Mapping[str, Any], names: KeyColumns) -> list[Texts]:
    return [texts_in(columns, name) for name in names]


def variant_builds(table: Source, id: str | Sequence[str] | None) -> list[KeyColumns]:
    """The columns that name the variants, for each genome build that the table has. Empty if it has no variants.

    `id` names them, or only the position, which chooses a build.
    """
    named = tuple(map(table.find, as_names(id, "id")))
    if not named:
        return usual_builds(table.names) or _columns_of_ids(table)
    chosen = [names for names in usual_builds(table.names) if named == names[1:2] or sorted(named) == sorted(names)]
    return chosen or ([named] if len(named) in (1, 4) and _holding_variants(table, [named]) else [])


def variant_columns(table: Source, id: str | Sequence[str] | None) -> list[str] | None:
    """As `variant_builds`, where no matches can decide between builds."""
    builds = variant_builds(table, id)
    if len(builds) > 1:
        positions = [names[1] for names in builds]
        raise InputError(
            f"The table has positions for several genome builds: {show_names(positions)}. Choose one with id=, as in "
            f"--id '{positions[0]}'."
        )
    return list(builds[0]) if builds else None


def usual_builds(names: Sequence[str]) -> list[KeyColumns]:
    """The four columns under their usual names. Those of a further build, such as hg19_pos, come later."""
    by_build: dict[str, dict[str, str]] = {"": {}}
    for name in names:
        words = re.sub(r"[ .-]", "_", name.strip().lstrip("#").casefold())
        build = _BUILD.search(words)
        by_build.setdefault(build[1] if build else "", {}).setdefault(_BUILD.sub("", words), name)

    def first(usual: Sequence[str], *places: Mapping[str, str]) -> str:
        return next((place[word] for place in places for word in usual if word in place), "")

    shared = by_build[""]
    builds = (
        (
            first(_CHROMOSOME, own, shared),
            first(_POSITION, own),
            first(_REFERENCE, own, shared),
            first(_ALTERNATE, own, shared),
        )
        for own in by_build.values()
    )
    return [columns for columns in builds if all(columns)]


def _columns_of_ids(table: Source) -> list[KeyColumns]:
    texts = [name for name in table.names if table.names.count(name) == 1 and table.kind(name) == "text"]
    texts.sort(key=lambda name: name.casefold() not in _ID)
    found = _holding_variants(table, [(name,) for name in texts[:_MOST_TEXT_COLUMNS]])
    if len(found) > 1 and found[0][0].casefold() not in _ID:
        shown = show_names([name for (name,) in found])
        raise InputError(f"Several columns hold variants: {shown}. Choose one with id= (--id).")
    return found[:1]


def _holding_variants(table: Source, candidates: list[KeyColumns]) -> list[KeyColumns]:
    """Those of which most of the first rows that are filled in name a variant."""
    head = table.head(key_roles(*candidates), HEAD_ROWS) if candidates else {}

    def holds_variants(names: KeyColumns) -> bool:
        columns = key_texts(head, names)
        try:
            keys = variant_keys(columns).to_list()
        except InputError:
            return False
        filled = sum(cell not in (None, ".", "NA") for cell in columns[len(columns) // 4].to_list())
        return 2 * sum(key is not None for key in keys) > filled

    return list(filter(holds_variants, candidates))

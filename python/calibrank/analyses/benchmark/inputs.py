"""The tables of a benchmark, and their join to each truth."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from calibrank.base.arguments import as_names
from calibrank.data.truth.join import Join, join_truth
from calibrank.data.truth.several import open_tools
from calibrank.data.truth.tables import named_part, open_truth_table
from calibrank.sources.columns import is_table
from calibrank.sources.stacked import FilePerGroup

if TYPE_CHECKING:
    import pyarrow as pa

    from calibrank.analyses.benchmark.options import BenchmarkOptions
    from calibrank.sources.source import Source


class Inputs:
    def __init__(self, given: Any, options: BenchmarkOptions) -> None:
        self._tools = open_tools(given, options.scores, as_names(options.id, "id"), options.by)
        self._first = next(iter(self._tools.values()))
        self.inputs = tuple(file for table in self._tools.values() for file in table.inputs)
        self.selection = self._first.selection
        self.by = self._first.by if options.by is None and isinstance(self._first, FilePerGroup) else options.by

    def like(self, table: pa.Table) -> Any:
        return self._first.like(table)

    def truths(self, options: BenchmarkOptions) -> dict[str, BenchmarkOptions]:
        """The options for each truth, if there are several columns of labels or several tables."""
        truth = options.truth
        if isinstance(options.label, list):
            return {label: replace(options, label=label) for label in options.label}
        if not isinstance(truth, list | tuple | Mapping):
            return {}
        each = dict(truth) if isinstance(truth, Mapping) else _named(truth)
        # A file that only lists genes is a gene set, and gene sets have a union.
        as_table = replace(options, id=None)
        if all(map(_may_be_table, each.values())) and any(
            open_truth_table(one, as_table, self.by) for one in each.values()
        ):
            return {str(name): replace(options, truth=one) for name, one in each.items()}
        return {}

    def join(self, options: BenchmarkOptions) -> Join:
        if len(self._tools) == 1:
            return self._join(self._first, list(options.scores), options)
        from calibrank.data.truth.tools import line_up

        # Each tool has its own columns, and a score that none has is refused with the first one's names.
        own = {tool: [name for name in options.scores if table.lookup(name)] for tool, table in self._tools.items()}
        users = Counter(name for names in own.values() for name in names)
        for name in options.scores:
            if name not in users:
                self._first.find(name)
        joins, titles = {}, {}
        for tool, table in self._tools.items():
            names = own[tool] or list(options.scores)
            titles[tool] = {
                table.find(name): table.find(name)
                if users[name] == 1
                else tool
                if len(names) == 1
                else f"{tool} {name}"
                for name in names
            }
        known = [*(title for each in titles.values() for title in each.values())]
        columns = [name for table in self._tools.values() for name in table.names]
        by_title, by_column = options.directions(known, columns), options.directions(columns, known)
        for tool, table in self._tools.items():
            flags = {
                name: by_title[title].higher_is_better and by_column[name].higher_is_better
                for name, title in titles[tool].items()
            }
            joins[tool] = self._join(table, list(flags), replace(options, higher_is_better=flags))
        return line_up(joins, titles)

    def _join(self, table: Source, scores: list[str], options: BenchmarkOptions) -> Join:
        return join_truth(table, scores, options, by=self.by, cluster=options.cluster, weight=options.weight)


def _may_be_table(truth: Any) -> bool:
    if isinstance(truth, str | os.PathLike):
        return os.path.exists(truth) or named_part(truth) is not None  # noqa: PTH110 (Path.exists raises on odd names)
    return is_table(truth)


def _named(truths: list[Any] | tuple[Any, ...]) -> dict[str, Any]:
    """By their files' names where those differ, and else by number."""
    from calibrank.sources.files.cases import name_of

    if not truths or not all(map(_may_be_table, truths)):
        return {"": None}
    names = [name_of(Path(one)) if isinstance(one, str | os.PathLike) else "" for one in truths]
    if "" in names or len(set(names)) < len(names):
        names = [f"truth {number}" for number in range(1, len(truths) + 1)]
    return dict(zip(names, truths, strict=True))

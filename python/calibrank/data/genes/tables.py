"""Gene sets from tables: which column holds the genes, and which, if any, the names of their sets."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

from calibrank.base.errors import InputError
from calibrank.data.genes.lists import heading_doubt, ids_in, is_heading, set_of_cells
from calibrank.data.genes.sets import GeneSet
from calibrank.sources.columns import texts_in
from calibrank.sources.files.cells import Shape, counts_rows, is_id_heading, usual_shape
from calibrank.sources.files.delimited import DelimitedTable, describe_rows
from calibrank.sources.files.layout import find_layout
from calibrank.sources.source import Source, show_names

_GENE_NAMES = ("gene_symbol", "symbol", "approved_symbol", "hgnc_symbol", "gene", "gene_name", "genes")
# As in msigdbr, clusterProfiler, g:Profiler, Enrichr, fgsea and Seurat.
_SET_NAMES: tuple[str, ...] = (
    "gs_name",
    "term",
    "term_name",
    "gene_set",
    "geneset",
    "set",
    "set_name",
    "pathway",
    "signature",
)
_SET_NAMES += ("cell_type", "celltype", "cluster")
_LISTS_OF_GENES = re.compile(r"gene|symbol|core_enrichment|leading.?edge|intersection$", re.IGNORECASE)
_STABLE_IDS = re.compile(r"(?:ensembl|entrez|ncbi)[ _]?(?:gene)?[ _]?(?:id)?$", re.IGNORECASE)
_ID_SHAPES = ("code", "accession", "capital")
_ANSWERS = frozenset(["", "yes", "no", "true", "false", "up", "down"])
_ROWS_SEEN = 100
_COLUMNS_SEEN = 200


class _Columns:
    """What a table's first rows show of its columns."""

    def __init__(self, table: Source) -> None:
        self.table = table
        self.texts = [name for name in table.names if table.kind(name) == "text"]

    @cached_property
    def cells(self) -> dict[str, list[str]]:
        table = self.table
        if isinstance(table, DelimitedTable):
            return {name: table.layout.column(place) for place, name in enumerate(table.names[:_COLUMNS_SEEN])}
        names = [name for name in table.names[:_COLUMNS_SEEN] if name in self.texts and table.is_unique(name)]
        columns = table.head(dict.fromkeys(names, "text"), _ROWS_SEEN) if names else {}
        return {name: [cell or "" for cell in texts_in(columns, name).to_list()] for name in names}

    def shape(self, name: str) -> Shape | None:
        cells = self.cells.get(name, [])[:_ROWS_SEEN]
        if _ANSWERS.issuperset(map(str.lower, cells)):
            return None
        return usual_shape(gene for cell in cells for gene in ids_in(cell)[:1])

    def repeats(self, name: str) -> bool:
        cells = list(filter(None, self.cells.get(name, [])))
        return 4 * len(set(cells)) <= 3 * len(cells)

    @cached_property
    def id_like(self) -> list[str]:
        return [name for name in self.texts if self.shape(name) in _ID_SHAPES]

    def gene_candidates(self) -> list[str]:
        table = self.table
        if usual := next(filter(None, map(table.lookup, _GENE_NAMES)), None):
            return [usual]
        named = [name for name in table.names if is_id_heading(name) or _LISTS_OF_GENES.fullmatch(name)]
        # "Gene description" mentions genes too.
        named = [
            name for name in named if is_id_heading(name, strictly=True) or self.shape(name) not in (None, "phrase")
        ]
        if texts := [name for name in named if name in self.texts]:
            best = max(map(self._merit, texts))
            return [name for name in texts if self._merit(name) == best]
        first = table.names[0]
        has_row_names = table.kind(first) == "other" and not counts_rows(self.cells.get(first, []))
        distinct = [name for name in self.id_like if not self.repeats(name)]
        words = [name for name in self.texts if not self.repeats(name)]
        usable = [name for name in table.names if table.kind(name) != "other"]
        return distinct or named or [first] * has_row_names + words or self.id_like or self.texts or usable

    def _merit(self, name: str) -> tuple[bool, ...]:
        """Of the names and ids that one table gives for each gene, the symbols serve best."""
        shape, is_known = self.shape(name), is_id_heading(name, strictly=True) or bool(_LISTS_OF_GENES.fullmatch(name))
        is_symbol = shape in ("code", "capital")
        return is_symbol or shape in ("accession", "number"), bool(_LISTS_OF_GENES.search(name)), is_symbol, is_known

    def candidates_without_header(self) -> list[str]:
        """The first column holds the genes, unless another holds the same kind of id."""
        table = self.table
        first, *others = self.texts or [name for name in table.names if table.kind(name) != "other"] or table.names
        if self.shape(first) in ("phrase", "name", "lower") and len(self.id_like) == 1:
            return self.id_like
        return [first, *(name for name in others if self.shape(name) == self.shape(first))]

    def are_pairs(self) -> bool:
        """Whether two columns without a header are sets and their genes, as against genes and their transcripts."""
        if len(self.table.names) != 2 or not self.repeats(self.table.names[0]):
            return False
        sets, genes = map(self.shape, self.table.names)
        is_term = sets in ("phrase", "name", "lower") or bool(re.match("GO:|HP:|R-|hsa|WP", self.cells["column_1"][0]))
        return genes in (*_ID_SHAPES, "number") if is_term else genes == "code" and not self.repeats("column_2")


def _without_false_header(table: DelimitedTable, part: str | None) -> DelimitedTable:
    """A table of text has nothing but its ids to show a header by. It has none if they begin in the first row."""
    header = table.layout.header
    if part is not None and not part.startswith("column_") and table.lookup(part):
        return table
    if len(header) != 1 or "number" in table.layout.kinds or len(header[0].cells) != len(table.names):
        return table
    cells, columns = header[0].cells, _Columns(table)
    if cells[0].startswith("#") or not cells[0] or any(is_id_heading(cell, strictly=True) for cell in cells):
        return table
    if all(is_heading(name, columns.cells[name]) for name in columns.id_like):
        return table
    layout = find_layout(table.first_rows, table.content.name, has_header=False)
    bare = DelimitedTable(table.content, table.first_rows, table.unit, layout)
    bare.selection = table.selection
    return bare


def read_table(table: Source, part: str | None, name: str, remedy: str) -> GeneSet:
    """The genes of a table, by set if a column names their sets. `part` is one column, or one of those sets."""
    if isinstance(table, DelimitedTable):
        table = _without_false_header(table, part)
    header = table.layout.header if isinstance(table, DelimitedTable) else None
    columns, term = _Columns(table), None
    if part is not None and (chosen := table.lookup(part)):
        candidates, name = [chosen], chosen
    elif header == [] and table.names[0] == "column_1" and columns.are_pairs():
        term, *candidates = table.names
    else:
        candidates = columns.candidates_without_header() if header == [] else columns.gene_candidates()
        usual = (*_SET_NAMES, "source") if table.lookup("target") else _SET_NAMES
        term = next((found for found in map(table.lookup, usual) if found and found not in candidates[-1:]), None)
        candidates = [candidate for candidate in candidates if candidate != term]
    if part is not None and term is None:
        candidates = [table.find(part)]
    if len(candidates) != 1:
        raise InputError(f"Cannot tell which column holds the genes: {show_names(candidates or table.names)}. {remedy}")
    (column,) = candidates
    others = [other for other in table.names if _STABLE_IDS.match(other) and other != column and table.is_unique(other)]
    read = table.collect(dict.fromkeys([column, *others, *filter(None, [term])], "text"))
    cells = {key: texts_in(read, key).to_list() for key in read}
    by_set = defaultdict[str, list[str | None]](list)
    for title, cell in zip(cells[term], cells[column], strict=True) if term else ():
        by_set[title or name].append(cell)
    file = table.inputs[0].name if table.inputs else name
    genes = set_of_cells(dict(by_set or {name: cells[column]}), name, file)
    # A ranking may use the table's other ids.
    for gene, *ids in zip(*(cells[key] for key in (column, *others)), strict=True) if others else ():
        if gene:
            genes.other_ids.setdefault(gene, tuple(other for other in ids if other and other[-1].isdigit()))
    genes.inputs = table.inputs
    for record in table.inputs[:1] if len(table.names) > 1 else ():
        record.note(f"genes from column {column}" + (f", by {term}" if term else ""))
    if header and isinstance(table, DelimitedTable) and part is None and term is None and column in header[-1].cells:
        place = describe_rows(header[-1:], table.unit)
        genes.doubts += (heading_doubt(table.content, name, column, place, table.header_note),)
    return genes.chosen(part, file) if term else genes

"""Where the genes of a matrix are. A table may lie either way, and the genes of the sets decide which."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from calibrank.base.errors import InputError
from calibrank.sources.columns import as_texts, library_of, texts_in
from calibrank.sources.matrix import tables
from calibrank.sources.matrix.open import is_annotated, is_array, open_annotated, open_array
from calibrank.sources.open import open_source
from calibrank.sources.source import Source

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from calibrank._core import Texts
    from calibrank.data.genes.controls import Controls
    from calibrank.sources.matrix.matrix import Matrix

_USUAL_NAMES = ("gene_symbol", "gene", "symbol")
_FIRST_ROWS = 100_000


class GeneColumn(NamedTuple):
    """A table with a row for each gene."""

    source: Source
    gene: str | None
    """None if the column is still to be chosen, as for any ranking."""


def open_matrix(
    value: Any,
    controls: Controls,
    *,
    gene: str | None = None,
    genes: Any = None,
    layer: str | None = None,
    by: str | None = None,
) -> Matrix | GeneColumn:
    """A matrix whose columns are genes, or else the table that has them in a column.

    `gene` names a column of a table or of AnnData's `var`. So may `genes`, which otherwise lists the names.
    `by` names a column that groups the samples, so it is neither a gene nor the genes.
    """
    if gene is not None and genes is not None:
        raise InputError("Give gene or genes, not both.")
    genes = gene if genes is None else genes
    if layer is not None and not isinstance(layer, str):
        raise InputError(f"layer must be the name of a layer, not {layer!r}.")
    opened = value if is_annotated(value) or is_array(value) else open_source(value)
    if is_annotated(opened):
        return open_annotated(opened, genes, layer)
    if layer is not None:
        raise InputError("Only AnnData and .h5ad files have layers. Leave out layer= (--layer).")
    if not isinstance(opened, Source):
        if genes is None or isinstance(genes, str):
            raise InputError("An array does not name its genes. Pass genes=, a list with the name of each column.")
        return open_array(opened, genes)
    if isinstance(genes, str):
        return GeneColumn(opened, opened.find(genes))
    table = tables.WideTable(opened, value if library_of(value) == "pandas" and value.ndim == 2 else None, by)
    if genes is None:
        return _either_way(table, controls)
    return replace(table.by_rows(), column_names=as_texts(genes, "genes"))


def matches_in(names: Texts, controls: Controls) -> NDArray[np.uint32]:
    """The positions of the names that could be a control."""
    return controls.matcher.candidates(names)


def matching_columns(source: Source, names: list[str], controls: Controls) -> list[str]:
    """Those of some columns whose first rows hold a control."""
    first = source.head(dict.fromkeys(names, "text"), _FIRST_ROWS) if names else {}
    return [name for name in names if len(matches_in(texts_in(first, name), controls))]


def _either_way(table: tables.WideTable, controls: Controls) -> Matrix | GeneColumn:
    source, matched = table.source, matches_in(as_texts(table.headings, "the headings"), controls).tolist()
    if not matched:
        return GeneColumn(source, None)
    # A loose look-up among 20,000 headings takes longer than scoring a small matrix.
    everything = "\n".join(source.names).casefold()
    names = _USUAL_NAMES if "gene" in everything or "symbol" in everything else ()
    usual = [name for name in map(source.lookup, names) if name and name != table.by]
    if found := matching_columns(source, usual, controls):
        return GeneColumn(source, found[0])
    if not any(table.kinds[at] == "number" for at in matched):
        return GeneColumn(source, None)
    # A gene of the sets is read as numbers whatever it holds, so that a stray word is an error and not a lost gene.
    matrix, genes = table.by_rows(also=matched), {table.headings[at] for at in matched}
    texts = [name for name, kind in zip(source.names, table.kinds, strict=True) if kind == "text" and name not in genes]
    if found := matching_columns(
        source, [name for name in texts if name != table.by and source.is_unique(name)], controls
    ):
        raise InputError(
            f"The sets' genes match both the table's headings, such as {table.headings[matched[0]]!r}, and its column "
            f"{found[0]!r}. If each row is a gene, name that column with gene= (--gene). If each column is a gene, "
            "pass the headings of the numeric columns as genes=, or give the rows other names."
        )
    return matrix

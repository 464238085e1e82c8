"""Telling a file's format from its first bytes, and opening the formats that describe themselves."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from calibrank.base.errors import InputError
from calibrank.sources.files.lines import Dialect, first_lines, read_head
from calibrank.sources.source import show_names

if TYPE_CHECKING:
    from calibrank.sources.files.content import FileContent
    from calibrank.sources.source import Source

Format = Literal["parquet", "arrow", "workbook", "duckdb", "hdf5", "vcf", "text"]


class SeveralPartsError(InputError):
    """A file has several sheets or tables, and none was chosen."""

    def __init__(self, message: str, names: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.names = names


def format_of(content: FileContent) -> Format:
    start = content.start
    # PAR1 is also a gene, so a list may begin with it. In a Parquet file, a Thrift field follows.
    is_binary = start[4:5] < b" " and start[4:5] not in b"\t\r\n"
    if start.startswith(b"PAR1") and (is_binary or ".parquet" in content.suffixes):
        return "parquet"
    if start.startswith((b"ARROW1\0", b"\xff\xff\xff\xff")):
        return "arrow"
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    if start[8:12] == b"DUCK" and b"\0" in start:
        return "duckdb"
    if start.startswith(b"\x89HDF\r\n"):
        return "hdf5"
    return "vcf" if b"##fileformat=VCF" in start[:20] else "text"


def open_content(content: FileContent, sheet: str | None = None, table: str | None = None) -> Source:
    kind = format_of(content)
    if kind not in ("text", "vcf"):
        content.unpack()
    opened: Source
    if kind == "parquet":
        from calibrank.sources.parquet import ParquetPart, ParquetTable

        opened = ParquetTable([ParquetPart(content)], content.name)
    elif kind == "arrow":
        from calibrank.sources.files.feather import FeatherTable

        opened = FeatherTable(content)
    elif kind == "workbook":
        from calibrank.sources.files.workbook import Workbook

        opened = Workbook(content).table(sheet)
    elif kind == "duckdb":
        from calibrank.sources.files.database import open_database

        opened = open_database(content, table)
    elif kind == "hdf5":
        from calibrank.sources.matrix.h5ad import H5adTable

        opened = H5adTable(content)
    elif kind == "vcf":
        opened = _open_vcf(content)
    else:
        from calibrank.sources.files.delimited import DelimitedTable

        opened = DelimitedTable(content, read_head(content))
    opened.inputs = (content.record,)
    return opened


def _open_vcf(content: FileContent) -> Source:
    from calibrank.sources.files.delimited import DelimitedTable
    from calibrank.sources.files.layout import Layout
    from calibrank.sources.files.vcf import VcfTable

    head = read_head(content, Dialect("\t", quotes=False))
    header = next((row for row in head.rows if row.cells[0] == "#CHROM"), None)
    if header is None or not head.content:
        cause = (
            "no line of tab-separated headings that starts with #CHROM" if header is None else "a header but no rows"
        )
        raise InputError(f"The VCF {content.name} has {cause}.")
    names = ["CHROM", *filter(None, header.cells[1:])]
    sample = [row.cells for row in head.content if len(row.cells) == len(names)]
    layout = Layout(names, ["text"] * len(names), [header], [], head.content[0], sample)
    meta = first_lines(content, header.offset + 1)[0].decode(errors="replace").splitlines()
    return VcfTable(DelimitedTable(content, head, layout=layout), meta)


def choose_part(kind: str, wanted: str | None, names: list[str], file: str) -> str:
    """The sheet or table that was asked for, or the only one."""
    if wanted is None:
        if len(names) == 1:
            return names[0]
        if not names:
            raise InputError(f"{file} is empty: it has no {kind} with data.")
        message = f"{file} has several {kind}s: {show_names(names)}. Choose one with {kind}= (--{kind})."
        raise SeveralPartsError(message, tuple(names))
    matches = [name for name in names if name == wanted]
    matches = matches or [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    if len(matches) != 1:
        raise InputError(f"{file} has no {kind} {wanted!r}. It has {show_names(names)}.")
    return matches[0]

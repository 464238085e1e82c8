"""CSV, TSV, aligned text and worksheets, in batches of the columns in use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from calibrank._core import TextFault, TextFaultKind, TextParser, TextRow, decimal_marks
from calibrank.base import wording
from calibrank.base.errors import InputError
from calibrank.sources.batches import BatchedSource, Piece
from calibrank.sources.columns import texts_in
from calibrank.sources.files import lines
from calibrank.sources.files.cells import MISSING_MARKS, is_word
from calibrank.sources.files.layout import Layout, find_layout
from calibrank.sources.files.notation import Notation, RevisedError
from calibrank.sources.source import Kind, Outcome, Role, Sieve, Source, T, UndecodedColumnError

if TYPE_CHECKING:
    from collections.abc import Generator

    import pyarrow as pa

    from calibrank.sources.files.content import FileContent

_BATCH_BYTES = 256 << 20
_CELL_FAULTS = (TextFaultKind.NOT_A_NUMBER, TextFaultKind.OUT_OF_RANGE, TextFaultKind.LARGE_INTEGER)


class _FaultError(Exception):
    def __init__(self, fault: TextFault) -> None:
        self.fault = fault


def describe_rows(rows: list[TextRow], unit: str) -> str:
    """ "line 3", "lines 1 to 4" or "lines 1 and 5"."""
    numbers = [row.line for row in rows]
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"{unit}s {numbers[0]} to {numbers[-1]}"
    return f"{unit}{'s' * (len(numbers) > 1)} {wording.listing(list(map(str, numbers)))}"


class DelimitedTable(BatchedSource):
    _sieve: Sieve | None = None

    def __init__(
        self, content: FileContent, head: lines.Head, unit: str = "line", layout: Layout | None = None
    ) -> None:
        """`unit` is what messages call a row. The layout is found unless it is given."""
        self.content, self.first_rows, self.unit, self.inputs = content, head, unit, (content.record,)
        self.layout = layout = layout or find_layout(head, content.name)
        is_bare_ranking = content.suffixes[-1:] == [".rnk"] and not layout.header and len(layout.names) == 2
        self.names = ["gene", "score"] if is_bare_ranking else layout.names
        self._places = {name: place for place, name in enumerate(self.names)}
        self._notation = Notation(layout, head.dialect.separator)

    def kind(self, name: str) -> Kind:
        return self.layout.kinds[self._places[name]]

    def lookup(self, name: str) -> str | None:
        """Under bands, a column also answers to its own heading, if no other has that."""
        found, header = super().lookup(name), self.layout.header
        if found is None and len(header) > 1 and header[-1].cells[: len(self.names)].count(name) == 1:
            return self.names[header[-1].cells.index(name)]
        return found

    @cached_property
    def n_rows(self) -> int:  # type: ignore[override]
        start, last = self.layout.start, self.first_rows.rows[-1]
        row_bytes = (last.offset - start.offset) / (last.line - start.line) if last.line > start.line else np.inf
        return int(lines.estimated_bytes(self.content) / row_bytes)

    @property
    def streamed(self) -> bool:  # type: ignore[override]
        return self._sieve is not None or super().streamed

    def renamed(self, names: list[str]) -> Source:
        table = DelimitedTable(self.content, self.first_rows, self.unit, replace(self.layout, names=names))
        table.selection = self.selection
        return table

    def sieved(self, sieve: Sieve) -> Source:
        if self.first_rows.dialect.separator == " ":
            return self
        table = copy(self)
        table._sieve, table._kept = sieve, {}
        return table

    def _pieces(self, roles: Mapping[str, Role], rows: int) -> list[Piece]:
        return [partial(self._batches, roles, rows)]

    def _batches(self, roles: Mapping[str, Role], rows: int) -> Generator[pa.Table]:
        layout, dialect = self.layout, self.first_rows.dialect
        header = layout.header[-1].cells if layout.header else []
        parser = TextParser(
            dialect,
            [self._notation.column(self._places[name], role) for name, role in roles.items()],
            width=len(self.names),
            # A header of numbers could be a row of data when it comes again.
            header=header if any(map(is_word, header)) else [],
            numeric=[place for place, kind in enumerate(layout.kinds) if kind == "number"],
            line=layout.start.line,
        )
        size = min(max(64 * rows, 1 << 16), lines.BLOCK_BYTES)
        blocks = lines.line_blocks(self.content, layout.start.offset, size)
        is_long = size == lines.BLOCK_BYTES and self.content.size > size // 4
        n_dropped = 0
        with closing(lines.read_ahead(blocks) if is_long else blocks) as blocks:
            for block in blocks:
                if self._sieve and (sifted := self._sieve(block, dialect.separator, self.names)):
                    block, n_dropped = np.frombuffer(sifted.lines, np.uint8), n_dropped + sifted.n_dropped
                if fault := parser.feed(block, lines.MAX_LINE_BYTES):
                    raise _FaultError(fault)
                if parser.n_rows >= rows or parser.n_bytes >= _BATCH_BYTES:
                    yield self._take(parser, roles)
        if fault := parser.finish():
            raise _FaultError(fault)
        self.rows_dropped = n_dropped
        if parser.n_headers:
            self.content.record.note(f"{wording.count(parser.n_headers, 'repeat')} of the header skipped")
        yield self._take(parser, roles)

    def _take(self, parser: TextParser, roles: Mapping[str, Role]) -> pa.Table:
        import pyarrow as pa

        n_rows, columns = parser.n_rows, []
        for parsed, (name, role) in zip(parser.take(), roles.items(), strict=True):
            if parsed.offsets is None:
                columns.append(pa.Array.from_buffers(pa.float64(), n_rows, [None, pa.py_buffer(parsed.values)]))
            else:
                buffers = [None, pa.py_buffer(parsed.offsets), pa.py_buffer(parsed.values)]
                cells = pa.Array.from_buffers(pa.string(), n_rows, buffers)
                columns.append(self._notation.finished(cells, self._places[name], role))
        return pa.Table.from_arrays(columns, names=list(roles))

    def _read(self, read: Callable[[], T], roles: Mapping[str, Role]) -> T:
        if self.layout.skipped:
            self.content.record.note(f"{describe_rows(self.layout.skipped, self.unit)} skipped")
        self.content.record.note(self.header_note)
        for name, role in roles.items():
            place = self._places[self.find(name)]
            if isinstance(role, Outcome):
                for label in self._notation.settle_labels(place, role, partial(self._labels, name)):
                    self.content.record.note(f"{label!r} in {name} is a label, not a missing value")
        while True:
            try:
                return super()._read(read, roles)
            except RevisedError:
                pass
            except _FaultError as error:
                self._revise(error.fault, roles)

    @property
    def header_note(self) -> str:
        rows = self.layout.header
        return f"{describe_rows(rows, self.unit)} {'are' if rows[1:] else 'is'} the header" if rows else "no header"

    def _labels(self, name: str) -> set[str]:
        def some_labels(columns: dict[str, pa.Array]) -> set[str]:
            return set(texts_in(columns, name).distinct()[: len(MISSING_MARKS) + 3])

        return self.reduce({name: "text"}, some_labels, set.union)

    def _first_fault(self, roles: Mapping[str, Role]) -> TextFault | None:
        """What a plain pass over the whole file meets."""
        table = copy(self)
        table._sieve = None
        while True:
            try:
                Counter(map(len, table._batches(roles, self.batch_rows)))
            except RevisedError:
                continue
            except _FaultError as error:
                if not self._allows_for(error.fault, roles):
                    return error.fault
            else:
                return None

    def _allows_for(self, fault: TextFault, roles: Mapping[str, Role]) -> bool:
        name, role = list(roles.items())[fault.column]
        if fault.kind not in _CELL_FAULTS or not self._notation.revise(fault, self._places[name], role):
            return False
        if fault.kind == TextFaultKind.OUT_OF_RANGE:
            self.content.record.note("numbers too small or large for a float keep their order, but not their size")
        elif self._notation.has_errors:
            self.content.record.note("a spreadsheet's errors are missing values")
        return True

    def _revise(self, fault: TextFault, roles: Mapping[str, Role]) -> None:
        """Change the notation so that the next pass gets past the fault, or else raise."""
        if self._allows_for(fault, roles):
            return
        notation, name = self._notation, list(roles)[fault.column]
        if fault.kind == TextFaultKind.NOT_A_NUMBER and decimal_marks(fault.cell) and notation.mark is None:
            # Nothing so far has shown the decimal mark. It is the one under which the whole file can be read.
            faults = {}
            for notation.mark in ".,":
                faults[notation.mark] = self._first_fault(roles)
            fitting = [mark for mark, found in faults.items() if found is None]
            notation.mark = fitting[0] if len(fitting) == 1 else None
            if len(fitting) == 1:
                return
            if not fitting:
                fault = max(filter(None, faults.values()), key=lambda found: found.line)
                name = list(roles)[fault.column]
        elif self._sieve:
            # Sifted lines have lost their numbers.
            fault = self._first_fault(roles) or fault
            name = list(roles)[fault.column]
        raise self._error(fault, name)

    def _error(self, fault: TextFault, name: str) -> InputError:
        file, line = self.content.name, f"{self.unit} {fault.line}"
        if fault.kind == TextFaultKind.OPEN_QUOTE:
            return lines.open_quote(self.content, fault.line)
        if fault.kind == TextFaultKind.TOTALS:
            return InputError(f"{file} ends with a row of totals ({line}), which is not data. Remove that row.")
        if fault.kind == TextFaultKind.MARKED_ROW:
            return InputError(
                f"In {file}, {line} starts with # like a comment, but is a whole row of data. To keep it, remove "
                "the #. To skip it, put a space after the #."
            )
        if fault.kind == TextFaultKind.CELL_COUNT:
            width, has = len(self.names), wording.count(fault.n_cells, "cell")
            cause = "The file may be cut short" if fault.n_cells < width else "A cell may hold an unquoted separator"
            cause = (
                f"Remove it ({fault.cell[:40]!r}) if it is a note. Otherwise the file may be cut short"
                if fault.n_cells == 1
                else cause
            )
            return InputError(f"In {file}, {line} has {has} where others have {width}. {cause}.")
        place, marks = f"In {file}, {line} of column {name!r}", decimal_marks(fault.cell)
        if fault.kind == TextFaultKind.NOT_UTF8:
            return UndecodedColumnError(f"{place} is not valid UTF-8. Save the file as UTF-8.", name)
        if len(marks) == 2:
            return InputError(
                f"{place} is {fault.cell!r}, which is ambiguous: its mark could be a decimal one or separate "
                "thousands. Save the file with decimal points and no thousands separators."
            )
        cause = f"the other decimal marks are {',' if marks == '.' else '.'!r}" if marks else "a number is needed"
        return InputError(f"{place} is {fault.cell[:80]!r}, but {cause}. Correct it, or write NA if it is missing.")

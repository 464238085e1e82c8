"""The one interface behind which every kind of table is read."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

from calibrank.base.caching import cached_property
from calibrank.base.errors import ColumnNotFoundError, InputError
from calibrank.sources.build import decoded

if TYPE_CHECKING:
    import pyarrow as pa

    from calibrank.base.input_file import InputFile

T = TypeVar("T")
Kind = Literal["number", "text", "other"]


@dataclass(frozen=True)
class Outcome:
    """The role of a column of two labels, of which the caller has named one as the event.

    It is read as "any", but the other label is never taken for a missing value, even if it is `-` or `None`.
    """

    event: str


Role = Literal["number", "text", "any"] | Outcome


class Sifted(Protocol):
    @property
    def lines(self) -> Any:
        """A buffer of the lines that are left."""

    @property
    def n_dropped(self) -> int: ...


Sieve = Callable[[Any, str, list[str]], Sifted | None]
"""Thins a buffer of whole lines, given the separator and the columns' names. None keeps them all."""

LOAD_LIMIT_ROWS = 200_000_000
"""The most rows that are loaded for work that cannot be streamed."""
_MOST_NAMES_SHOWN = 30


class UndecodedColumnError(InputError):
    """A column of a text file is not UTF-8."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


def show_names(names: Sequence[str]) -> str:
    """Names for a message: quoted, and cut short when there are many."""
    shown = ", ".join(map(repr, names[:_MOST_NAMES_SHOWN]))
    rest = len(names) - _MOST_NAMES_SHOWN
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def _as_words(name: str) -> str:
    return name.strip().casefold().replace("_", " ")


def arrow_kind(data_type: pa.DataType) -> Kind:
    from pyarrow import types

    if types.is_dictionary(data_type):
        return arrow_kind(data_type.value_type)
    if types.is_integer(data_type) or types.is_floating(data_type) or types.is_decimal(data_type):
        return "number"
    is_text = types.is_string(data_type) or types.is_large_string(data_type) or types.is_string_view(data_type)
    return "text" if is_text else "other"


@contextmanager
def reading_file(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        import pyarrow as pa

        if isinstance(error, MemoryError) or not isinstance(error, OSError | pa.ArrowException):
            raise
        denied = isinstance(error, PermissionError | FileNotFoundError | NotADirectoryError) and error.errno
        cause = f"{os.strerror(denied)}." if denied else f"it is damaged or cut short ({str(error).strip()})."
        raise InputError(f"Cannot read {name}: {cause}") from error


class Source(ABC):
    """Named columns that are only touched when they are read."""

    names: list[str]
    """Column names in order. One may repeat; `find` then refuses it."""

    inputs: tuple[InputFile, ...] = ()
    """The files behind the table; empty for one in memory."""

    selection: Mapping[str, str] = MappingProxyType({})
    """The sheet or database table that was read, for the provenance."""

    streamed = False
    """Whether `reduce` takes the table in several batches. If not, `collect` costs no more."""

    distributed = False
    """Whether the batches lie on other machines, so that results should stay small and `partitioned_by` works."""

    rows_dropped = 0
    """For a table that is `sieved`, the rows that its last whole pass skipped."""

    @abstractmethod
    def kind(self, name: str) -> Kind:
        """What a column holds, as far as the schema or the head of the file shows. Bool is "other"."""

    @abstractmethod
    def collect(self, roles: Mapping[str, Role]) -> dict[str, Any]:
        """The named columns, in a form that `calibrank.sources.columns` accepts.

        Names are exact, as `find` returns them. Roles matter to formats without types: "text" keeps the cells as
        written, "number" refuses any other text, and "any" gives numbers if every cell is one, else text, with the
        marks for a missing value as nulls either way.
        """

    def head(self, roles: Mapping[str, Role], rows: int) -> dict[str, Any]:
        """As `collect`, for at most so many of the first rows."""
        from calibrank.sources.columns import first_rows

        return {name: first_rows(column, rows) for name, column in self.collect(roles).items()}

    def reduce(
        self,
        roles: Mapping[str, Role],
        job: Callable[[dict[str, Any]], T],
        merge: Callable[[T, T], T],
        *,
        partition_by: str | None = None,
    ) -> T:
        """`job` on the columns of each batch of rows, with the results merged. A table in memory is one batch.

        Jobs run side by side, and may be run again or on no rows. `merge` gets neighbours in the order of their rows,
        and may change and return its first argument. For Dask, both must pickle. With `partition_by`, rows that have
        the same text in that column are in the same batch.
        """
        table = self if partition_by is None else self.partitioned_by(partition_by, list(roles))
        if table is None or not table.streamed:
            return job(self.collect(roles))
        return table._reduce_batches(roles, job, merge)

    def _reduce_batches(
        self, roles: Mapping[str, Role], job: Callable[[dict[str, Any]], T], merge: Callable[[T, T], T]
    ) -> T:
        raise NotImplementedError

    def partitioned_by(self, column: str, names: Sequence[str]) -> Source | None:
        """These columns, with equal texts of `column` in one batch; None if that would mean loading them."""
        return None

    def reduce_columns(
        self,
        shared: Mapping[str, Role],
        each: Mapping[str, Role],
        job: Callable[[dict[str, Any]], T],
        merge: Callable[[T, T], T],
    ) -> T:
        """`job` on whole columns: the `shared` ones with some of `each`, in order, with the results merged."""
        return job(self.collect({**shared, **each}))

    def in_batches_of(self, rows: int) -> Source:
        """This table, with batches of about `rows` if they would be smaller: for a job that is costly to set up."""
        return self

    def in_batches_under(self, rows: int) -> Source:
        """This table, streamed in batches of no more than about `rows` if it is a file: for a job on many columns."""
        return self

    def renamed(self, names: list[str]) -> Source | None:
        """This table with other names for its columns, if it can have them: to read one whose name repeats."""
        return None

    def sieved(self, sieve: Sieve) -> Source:
        """This table, in which `reduce` may skip the lines of text that `sieve` drops, without parsing them."""
        return self

    def reading(self) -> AbstractContextManager[None]:
        """A context in which a library's failure to read this table becomes an error that names its file."""
        return reading_file(self.inputs[0].name if len(self.inputs) == 1 else "the table")

    def like(self, table: pa.Table) -> Any:
        """A result table as the kind that the caller gave. Dictionary columns become plain text."""
        return decoded(table)

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter(self.names)

    def is_unique(self, name: str) -> bool:
        return self._name_counts[name] == 1

    @cached_property
    def _loose_names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.names:
            names.setdefault(_as_words(name), []).append(name)
        return names

    def lookup(self, name: str) -> str | None:
        """The exact name of the column meant by `name`, ignoring case, outer spaces and underscores if need be."""
        name = str(name)
        matches = [name] * self._name_counts.get(name, 0)
        if not matches and (loose := self._loose_names.get(_as_words(name))):
            matches = [known for known in loose if known.strip().casefold() == name.strip().casefold()] or loose
        if len(matches) > 1:
            raise InputError(f"More than one column answers to {name!r}: {show_names(matches)}. Rename all but one.")
        return matches[0] if matches else None

    def find(self, name: str) -> str:
        """As `lookup`, for a column that must be there."""
        found = self.lookup(name)
        if found is not None:
            return found
        from difflib import get_close_matches

        close = get_close_matches(str(name), self.names, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise ColumnNotFoundError(f"There is no column {name!r}.{hint} The columns are {show_names(self.names)}.")

"""What every result is made of: findings, intervals, and the way to JSON and reports."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, TypeAlias

from calibrank.base.output import write_whole
from calibrank.base.wording import printable

if TYPE_CHECKING:
    import os

    from matplotlib.figure import Figure

    from calibrank.base.provenance import Provenance

Destination: TypeAlias = "str | os.PathLike[str] | None"

SCHEMA_VERSION = 1

Verdict = Literal["pass", "fail", "inconclusive"]


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    """Fail if any fails, else inconclusive if any is, else pass. Nothing to go on is inconclusive."""
    seen = set(verdicts)
    return "fail" if "fail" in seen else "pass" if seen == {"pass"} else "inconclusive"


@dataclass(frozen=True)
class Finding:
    """Something that the reader should know, as a stable code and a plain sentence."""

    code: str
    message: str

    def __post_init__(self) -> None:
        vars(self)["message"] = printable(self.message, None)


@dataclass(frozen=True)
class Interval:
    """Confidence limits. Both are NaN when the data cannot support an interval."""

    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """A value with its confidence limits."""

    value: float
    low: float
    high: float


def plain(value: Any) -> Any:
    """`value` in JSON's types. NaN becomes None, and infinities the strings "Infinity" and "-Infinity"."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        if math.isfinite(value):
            return float(value)
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if type(value).__module__.startswith("numpy"):
        return plain(value.tolist())
    if isinstance(value, Result):
        return value.to_dict()
    if dataclasses.is_dataclass(value) and not isinstance(value, Sequence):
        return plain(_fields(value))
    if is_arrow_table(value):
        return plain(value.to_pylist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [plain(item) for item in value]
    return str(value)


def is_arrow_table(value: object) -> bool:
    """Told without importing pyarrow, which most reports do not need."""
    return type(value).__name__ == "Table" and type(value).__module__.startswith("pyarrow")


def _fields(record: Any) -> dict[str, Any]:
    names = (field.name for field in dataclasses.fields(record))
    return {name: getattr(record, name) for name in names if not name.startswith("_")}


Format = Literal["text", "html", "notebook", "markdown", "json", "multiqc", "methods"]


class Reporter(Protocol):
    """What turns results into reports. It lies in a higher layer, so the package hands it to `Result`."""

    def render(self, result: Result, kind: Format) -> str: ...

    def figures(self, result: Result) -> dict[str, Figure]: ...


class Result:
    """Base of the frozen dataclasses that calibrank returns. Declare them with `repr=False`."""

    reporter: ClassVar[Callable[[], Reporter]]

    if TYPE_CHECKING:

        @property
        def provenance(self) -> Provenance | None: ...

    @property
    def passed(self) -> bool:
        """Whether the verdict is "pass". A result without a verdict has passed nothing."""
        return getattr(self, "verdict", None) == "pass"

    def __bool__(self) -> bool:
        """False if there is a verdict other than "pass", so that `assert` can be trusted."""
        return getattr(self, "verdict", None) in ("pass", None)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain Python values: exactly what the JSON report holds."""
        return {key: plain(value) for key, value in self.contents().items()}

    def contents(self) -> dict[str, Any]:
        """The keys of the JSON report with their values as they are held. A large table stays an Arrow table."""
        return {"schema_version": SCHEMA_VERSION, **_fields(self)}

    def to_json(self, path: Destination = None) -> str:
        """The JSON report, which is also written to `path` if one is given."""
        return self._report("json", path)

    def to_html(self, path: Destination = None) -> str:
        """One self-contained page with the figures, which is also written to `path` if one is given."""
        return self._report("html", path)

    def to_markdown(self, path: Destination = None) -> str:
        """The report as Markdown, which is also written to `path` if one is given."""
        return self._report("markdown", path)

    def to_multiqc(self, path: Destination = None) -> str:
        """The headline figures as MultiQC custom content. MultiQC finds a file whose name ends in `_mqc.json`."""
        return self._report("multiqc", path)

    def figures(self) -> dict[str, Figure]:
        """The report's plots as matplotlib figures, by name."""
        return Result.reporter().figures(self)

    def methods(self) -> str:
        """A paragraph for the methods section of a paper."""
        return self._report("methods")

    def __repr__(self) -> str:
        return self._report("text")

    def _repr_html_(self) -> str:
        return self._report("notebook")

    def _report(self, kind: Format, path: Destination = None) -> str:
        text = Result.reporter().render(self, kind)
        if path is not None:
            write_whole(path, text, self.provenance.inputs if self.provenance else ())
        return text

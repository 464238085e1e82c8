"""What every result is made of: findings, intervals, and the way to JSON and reports."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

if TYPE_CHECKING:
    import os

    from matplotlib.figure import Figure

    from calibrank.provenance import Provenance
    from calibrank.report.document import Document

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
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Result):
        return value.to_dict()
    if dataclasses.is_dataclass(value) and not isinstance(value, Sequence):
        return _fields(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, Sequence):
        return [plain(item) for item in value]
    return str(value)


def _fields(record: Any) -> dict[str, Any]:
    names = (field.name for field in dataclasses.fields(record))
    return {name: plain(getattr(record, name)) for name in names if not name.startswith("_")}


class Result:
    """Base of the frozen dataclasses that calibrank returns. Declare them with `repr=False`."""

    if TYPE_CHECKING:

        @property
        def provenance(self) -> Provenance | None: ...

    def to_dict(self) -> dict[str, Any]:
        """The result as plain Python values: exactly what the JSON report holds."""
        return {"schema_version": SCHEMA_VERSION, **_fields(self)}

    def to_json(self, path: Destination = None) -> str:
        """The JSON report, which is also written to `path` if one is given."""
        import json

        return self._deliver(json.dumps(self.to_dict(), indent=2, allow_nan=False) + "\n", path)

    def to_html(self, path: Destination = None) -> str:
        """One self-contained page with the figures, which is also written to `path` if one is given."""
        from calibrank.report.html import render

        return self._deliver(render(self._document()), path)

    def to_markdown(self, path: Destination = None) -> str:
        """The report as Markdown, which is also written to `path` if one is given."""
        from calibrank.report.markdown import render

        return self._deliver(render(self._document()), path)

    def to_multiqc(self, path: Destination = None) -> str:
        """The headline figures as MultiQC custom content. MultiQC finds a file whose name ends in `_mqc.json`."""
        from calibrank.report.multiqc import render

        return self._deliver(render(self._document()), path)

    def figures(self) -> dict[str, Figure]:
        """The report's plots as matplotlib figures, by name."""
        from calibrank.report.plots.canvas import draw

        return {name: draw(plot) for name, plot in self._document().plots()}

    def methods(self) -> str:
        """A paragraph for the methods section of a paper."""
        return self._document().methods

    def __repr__(self) -> str:
        from calibrank.report.text import render

        return render(self._document())

    def _repr_html_(self) -> str:
        from calibrank.report.html import render_fragment

        return render_fragment(self._document())

    def _document(self) -> Document:
        from calibrank.report.pages import describe

        return describe(self)

    def _deliver(self, text: str, path: Destination) -> str:
        if path is not None:
            from calibrank.io.output import write_whole

            write_whole(path, text, self.provenance.inputs if self.provenance else ())
        return text

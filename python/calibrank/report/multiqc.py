"""The headline figures as MultiQC custom content."""

from __future__ import annotations

import hashlib
import html
import json
import re
from collections.abc import Iterator, Mapping

from calibrank.base.results import plain
from calibrank.base.wording import printable
from calibrank.report.document import Document

Figures = Mapping[str, float | str]

_EXTENSIONS = r"(?:\.(?:tsv|csv|txt|rnk|out|parquet|feather|arrow|xlsx?|duckdb|h5ad|vcf|toml|b?gz|bz2|zst))+\b"
# MultiQC cuts a name at a slash or at the file suffix of a sequencing tool, and keeps the last of equal names.
_CUTS = (
    r"[/\\|]|\.(?=[^\W\d])|_(?=tophat|star_al|fastqc|counts|slamdunk|bismark|peaks|[Ss]ummary|dup|vep|NanoStats|gopeaks"
    r"|overall|coverage|mapq|strand|isize|cv_|covdist|Cp[GH]|total|qual|hifi|trimm|(?:val|mqc|matrix)$)"
)
_CUT_WORDS = "ccs|Aligned|ReadsPerGene"


def render(document: Document) -> str:
    """One table. Files of the same kind of report share an id, so MultiQC merges their rows."""
    kind = document.title.partition(":")[0]
    table_id = "calibrank_" + re.sub(r"\W+", "_", kind.lower())
    data: dict[str, Figures] = {}
    for sample, figures in _samples(document):
        # MultiQC puts names and values into its page as they are.
        shown = html.escape(_uncut(sample))
        data[f"{shown} ({len(data) + 1})" if shown in data else shown] = {
            html.escape(printable(name)): html.escape(printable(value)) if isinstance(value, str) else value
            for name, value in plain(figures).items()
            if value is not None
        }
    decimals = {name for figures in data.values() for name, value in figures.items() if isinstance(value, float)}
    content = {
        "id": table_id,
        "section_name": f"calibrank: {kind.lower()}",
        "plot_type": "table",
        "pconfig": {"id": f"{table_id}_table", "title": f"calibrank: {kind.lower()}"},
        "headers": {
            name: {"format": "{:.3f}"} if name in decimals else {} for figures in data.values() for name in figures
        },
        "data": data,
    }
    return json.dumps(content, indent=2) + "\n"


def _samples(document: Document) -> Iterator[tuple[str, Figures]]:
    """Each row under the caller's name for the report. Without one, a digest keeps different inputs apart."""
    rows = [(part, label, figures) for part in document.flattened() for label, figures in part.key_figures.items()]
    given = document.provenance.name if document.provenance else None
    digest = "" if given else _digest(document)
    for part, label, figures in rows:
        own = part.provenance.name if part.provenance else None
        names = list(dict.fromkeys(filter(None, [given, own])))
        if names:
            is_only_row = len(rows) == 1 or (own != given and own and len(part.key_figures) == 1)
            yield " ".join([*names, *([] if is_only_row else [label])]), figures
        else:
            file = re.sub(
                r"\.[^\W\d]\w*$", "", re.sub(_EXTENSIONS, "", (part.provenance and part.provenance.subject) or "")
            )
            yield " ".join(filter(None, [file, re.sub(_EXTENSIONS, "", label), digest])), figures


def _digest(document: Document) -> str:
    """Of the files, the options and, since a table in memory has no hash, the figures."""
    facts: list[object] = []
    for part in document.flattened():
        rows = part.key_figures.items()
        facts += [[label, *(f"{v:.9g}" if isinstance(v, float) else v for v in row.values())] for label, row in rows]
        if part.provenance:
            facts += [part.headline, part.provenance.parameters, part.provenance.inputs]
    return hashlib.sha256(json.dumps(plain(facts)).encode()).hexdigest()[:8]


def _uncut(sample: str) -> str:
    return re.sub(_CUT_WORDS, lambda match: match[0].upper(), re.sub(_CUTS, "-", printable(sample))).strip(" .:_-")

"""The headline figures as MultiQC custom content."""

from __future__ import annotations

import html
import json
import re

from calibrank.base.results import plain
from calibrank.report.document import Document, printable


def render(document: Document) -> str:
    """One table. Files of the same kind of report share an id, so MultiQC merges their rows."""
    kind = document.title.partition(":")[0]
    table_id = "calibrank_" + re.sub(r"\W+", "_", kind.lower())
    # MultiQC puts names and values into its page as they are.
    data = {
        html.escape(printable(sample)): {name: value for name, value in plain(figures).items() if value is not None}
        for part in document.flattened()
        for sample, figures in part.key_figures.items()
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

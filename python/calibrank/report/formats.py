"""A result in each of its formats. Each renderer is imported when it is first used."""

from __future__ import annotations

from typing import TYPE_CHECKING

from calibrank.report.pages import describe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from calibrank.base.results import Format, Result


def render(result: Result, kind: Format) -> str:
    match kind:
        case "json":
            from calibrank.report import json

            return json.render(result)
        case "html" | "notebook":
            from calibrank.report import html

            return (html.render if kind == "html" else html.render_fragment)(describe(result))
        case "markdown":
            from calibrank.report import markdown

            return markdown.render(describe(result))
        case "multiqc":
            from calibrank.report import multiqc

            return multiqc.render(describe(result))
        case "methods":
            return "\n\n".join(describe(result).methods_paragraphs)
        case "text":
            from calibrank.report import text

            return text.render(describe(result))


def figures(result: Result) -> dict[str, Figure]:
    from calibrank.report.plots.canvas import draw

    return {name: draw(plot) for name, plot in describe(result).plots()}

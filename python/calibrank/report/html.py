"""The report as one page that needs no script and no network."""

from __future__ import annotations

from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup, escape

from calibrank.base.wording import printable
from calibrank.report.document import Document
from calibrank.report.plots.canvas import as_svg


def _finalize(value: Any) -> Any:
    return printable(value) if type(value) is str else value


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("calibrank.report")
    options: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True, "undefined": jinja2.StrictUndefined}
    return jinja2.Environment(loader=loader, autoescape=True, finalize=_finalize, **options)


def _render(template: str, document: Document) -> str:
    drawings = {id(plot): Markup(as_svg(plot, name)) for name, plot in document.plots()}
    page = _templates().get_template(template)
    methods = [escape(paragraph) for paragraph in document.methods_paragraphs]
    return page.render(document=document, methods=methods, svg_of=lambda plot: drawings[id(plot)])


def render(document: Document) -> str:
    return _render("page.html", document)


def render_fragment(document: Document) -> str:
    """The report for a notebook cell. Its styles reach nothing outside it."""
    return _render("report.html", document)

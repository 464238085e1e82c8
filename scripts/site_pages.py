"""A hook that adds to the site the pages at the project's root, and fills the reference from the docstrings."""

import dataclasses
import inspect
import typing
from pathlib import Path

import calibrank
import griffe
from calibrank.base.options import Options
from calibrank.base.results import Result
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[1]
PAGES = {"README.md": "index.md", "CHANGELOG.md": "CHANGELOG.md", "CONTRIBUTING.md": "CONTRIBUTING.md"}


def on_files(files: Files, config: MkDocsConfig) -> None:
    for source, page in PAGES.items():
        files.append(File.generated(config, page, content=(ROOT / source).read_text().replace("](docs/", "](")))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if page.file.src_uri != "api.md":
        return markdown
    public = [getattr(calibrank, name) for name in sorted(calibrank.__all__, key=str.lower)]
    package = griffe.load("calibrank", search_paths=[ROOT / "python"], allow_inspection=False)
    classes = [each for each in public if inspect.isclass(each)]
    errors = [kind for kind in classes if issubclass(kind, Exception)]
    sections = {
        "Functions": [entry for each in public if inspect.isfunction(each) for entry in _with_options(each, package)],
        "Results and inputs": [_entry(kind) for kind in _with_parts([Result, *classes]) if kind not in errors],
        "Errors": list(map(_entry, errors)),
        "The Usher pipeline": ["::: calibrank.usher"],
    }
    return "\n\n".join([markdown, *(part for title, entries in sections.items() for part in (f"## {title}", *entries))])


def _entry(item: typing.Any, *settings: str) -> str:
    options = "".join(f"\n      {setting}" for setting in settings)
    return f"::: {item.__module__}.{item.__name__}" + f"\n    options:{options}" * bool(options)


def _with_options(function: typing.Any, package: griffe.Object) -> list[str]:
    """A function that takes the fields of a class as its options is shown with the signature that callers see."""
    wrapped = inspect.unwrap(function)
    kind = wrapped.__globals__.get(wrapped.__annotations__.get("options")) if wrapped is not function else None
    if kind is None:
        return [_entry(function)]
    bare = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    members = package.modules_collection[f"{kind.__module__}.{kind.__name__}"].all_members
    described = {field.name: members[field.name].docstring for field in dataclasses.fields(kind)}
    return [
        _entry(function, "show_signature: false", "separate_signature: false"),
        f"Call it as `{function.__name__}{inspect.Signature(bare)}`.",
        "\n".join(f"- `{name}`: {' '.join(text.value.split())}" for name, text in described.items() if text),
    ]


def _with_parts(classes: list[type]) -> list[type]:
    """These classes, each followed by the records that its fields hold, which are found in its module."""
    found: dict[type, None] = {}
    for kind in classes:
        module = vars(inspect.getmodule(kind))
        records = [each for each in module.values() if inspect.isclass(each) and dataclasses.is_dataclass(each)]
        own = [each for each in records if each.__module__ == kind.__module__ and not issubclass(each, Options)]
        found |= dict.fromkeys([kind, *(each for each in own if not each.__name__.startswith("_"))])
    return list(found)

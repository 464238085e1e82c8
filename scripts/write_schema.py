"""Writes docs/schema.json, the JSON Schema of every report, from the result classes."""

import ast
import dataclasses
import inspect
import json
import types
import typing
from collections import abc
from pathlib import Path
from typing import Any

import calibrank
import numpy as np
from calibrank.analyses.demo import Demo
from calibrank.analyses.listing import SetListing
from calibrank.analyses.ranking.control_genes import ControlGene, ControlGenes
from calibrank.base.input_file import InputFile
from calibrank.base.results import SCHEMA_VERSION, Result

PUBLIC = {name: getattr(calibrank, name) for name in calibrank.__all__}
RESULTS = [kind for kind in [*PUBLIC.values(), Demo, SetListing] if inspect.isclass(kind) and issubclass(kind, Result)]
# The tables of a report, which are no fields: the columns that each row always has. Others follow from the options.
TABLES = {
    "ManyValidation": {
        "pairs": {"ranking": str, "gene_set": str, "n_listed": int, "n_found": int}
        | dict.fromkeys(["median_percentile", "auc", "p_value", "q_value"], float)
    },
    "Benchmark": {
        "summary": {"score": str, "metric": str} | dict.fromkeys(["value", "low", "high"], float),
        "comparisons": dict.fromkeys(["first", "second", "metric"], str)
        | dict.fromkeys(["difference", "low", "high", "p_value", "adjusted_p_value"], float),
        "groups": {"score": str, "group": Any, "n": int, "n_positive": int},
    },
    "SetScores": {
        "coverage": {"gene_set": str, "n_listed": int, "n_found": int, "mean": float, "n_unscored": int},
        "groups": {"group": str, "gene_set": str, "n": int, "mean": float, "auc": float},
    },
}

NUMBER = {
    "description": "null if undefined.",
    "anyOf": [{"type": ["number", "null"]}, {"enum": ["Infinity", "-Infinity"]}],
}
PATH = Path(__file__).parents[1] / "docs/schema.json"
SIMPLE: dict[Any, Any] = {
    float: {"$ref": "#/$defs/Number"},
    int: {"type": "integer"},
    bool: {"type": "boolean"},
    str: {"type": "string"},
    type(None): {"type": "null"},
    Any: {},
}


def record(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def describe(hint: Any, definitions: dict[str, Any]) -> dict[str, Any]:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if hint in SIMPLE:
        return SIMPLE[hint]
    if hint is Result:
        return {"type": "object", "description": "A report of any kind."}
    if origin is np.ndarray or getattr(origin, "__name__", "") == "NDArray":
        return {"type": "array", "items": SIMPLE[float]}
    if hint is ControlGenes:
        return describe(list[ControlGene], definitions)
    if hint is InputFile:
        return record({"name": SIMPLE[str], "sha256": {"type": ["string", "null"]}})
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [describe(argument, definitions) for argument in arguments]}
    if origin is abc.Mapping:
        return {"type": "object", "additionalProperties": describe(arguments[1], definitions)}
    if origin is not None:
        return {"type": "array", "items": describe(arguments[0], definitions)}
    if hint.__name__ not in definitions:
        definitions[hint.__name__] = {}
        definitions[hint.__name__] = describe_class(hint, definitions)
    return {"$ref": f"#/$defs/{hint.__name__}"}


def hints_of(kind: type) -> dict[str, Any]:
    """The types of a class's fields, some of which its module imports only for type checking."""
    names: dict[str, Any] = {}
    for base in filter(dataclasses.is_dataclass, kind.__mro__):
        for node in ast.parse(inspect.getsource(inspect.getmodule(base))).body:
            if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
                exec(ast.unparse(ast.Module(node.body, [])), names)
    return typing.get_type_hints(kind, localns=names)


def describe_class(kind: type, definitions: dict[str, Any]) -> dict[str, Any]:
    hints, renamed = hints_of(kind), getattr(kind, "JSON_NAMES", {})
    names = [field.name for field in dataclasses.fields(kind) if not field.name.startswith("_")]
    properties = {"schema_version": {"const": SCHEMA_VERSION}} if issubclass(kind, Result) else {}
    properties |= {renamed.get(name, name): describe(hints[name], definitions) for name in names}
    for name, columns in TABLES.get(kind.__name__, {}).items():
        row = record({column: SIMPLE[hint] for column, hint in columns.items()})
        properties[name] = {
            "type": ["array", "null"] if (kind.__name__, name) == ("SetScores", "groups") else "array",
            "items": row,
        }
    text = " ".join(kind.__doc__.split())
    return ({} if text.startswith(f"{kind.__name__}(") else {"description": text}) | record(properties)


def schema() -> dict[str, Any]:
    definitions: dict[str, Any] = {"Number": NUMBER}
    reports = [describe(kind, definitions) for kind in RESULTS]
    # A key that a class gains is optional, so that the reports that users have stored stay valid.
    for name, stored in json.loads(PATH.read_text())["$defs"].items():
        if "required" in stored and name in definitions:
            definitions[name]["required"] = stored["required"]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"calibrank reports, schema version {SCHEMA_VERSION}",
        "anyOf": reports,
        "$defs": definitions,
    }


if __name__ == "__main__":
    # A line for each definition keeps the file short and its changes easy to read.
    whole = schema()
    lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(body)}" for name, body in whole.pop("$defs").items())
    PATH.write_text(f'{json.dumps(whole)[:-1]}, "$defs": {{\n{lines}\n}}}}\n')

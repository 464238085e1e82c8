"""Writes docs/schema.json, the JSON Schema of every report, from the result classes."""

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
from calibrank.base import provenance
from calibrank.base.results import SCHEMA_VERSION, Result
from numpy.typing import NDArray

PUBLIC = {name: getattr(calibrank, name) for name in calibrank.__all__}
RESULTS = [kind for kind in [*PUBLIC.values(), Demo, SetListing] if inspect.isclass(kind) and issubclass(kind, Result)]
# What the result modules import only for type checking.
NAMES = PUBLIC | {"Provenance": provenance.Provenance, "provenance": provenance, "NDArray": NDArray, "np": np}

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
    if hint is ControlGenes:
        return describe(list[ControlGene], definitions)
    if hint is provenance.InputFile:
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


def describe_class(kind: type, definitions: dict[str, Any]) -> dict[str, Any]:
    hints, renamed = typing.get_type_hints(kind, localns=NAMES), getattr(kind, "JSON_NAMES", {})
    names = [field.name for field in dataclasses.fields(kind) if not field.name.startswith("_")]
    properties = {"schema_version": {"const": SCHEMA_VERSION}} if issubclass(kind, Result) else {}
    properties |= {renamed.get(name, name): describe(hints[name], definitions) for name in names}
    if kind is calibrank.ManyValidation:
        pair = {"ranking": str, "gene_set": str, "n_listed": int, "n_found": int}
        pair |= dict.fromkeys(["median_percentile", "auc", "p_value", "q_value"], float)
        row = record({name: SIMPLE[hint] for name, hint in pair.items()})
        properties["pairs"] = {"type": "array", "items": row | {"patternProperties": {"^recall_at_": SIMPLE[float]}}}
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

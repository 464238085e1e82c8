"""What each release has stored still opens whole, and its JSON keys are all still there."""

import json
import runpy
from pathlib import Path

import calibrank as cr
import jsonschema
import pandas as pd
import pytest
from calibrank.sources.columns import numbers_in, texts_in

HERE = Path(__file__).parent
WRITER = runpy.run_path(str(HERE / "write.py"))
SCHEMA = json.loads((HERE.parents[1] / "docs/schema.json").read_text())
pytestmark = pytest.mark.parametrize("release", sorted(HERE.glob("*.*.*/")), ids=lambda folder: folder.name)


def reports_of(release):
    return [next(iter(json.loads(line).items())) for line in (release / "reports.jsonl").read_text().splitlines()]


def keys_in(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item, f"{path}[]")}
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in (f"{path}.{name}", *keys_in(item, f"{path}.{name}"))}
    return set()


def test_old_reports_follow_the_schema(release):
    for kind, report in reports_of(release):
        jsonschema.validate(report, {**SCHEMA, "anyOf": [{"$ref": f"#/$defs/{kind}"}]})


def test_every_key_is_still_written(release):
    for (kind, report), result in zip(reports_of(release), WRITER["results"](), strict=True):
        assert (kind, keys_in(report) - keys_in(result.to_dict())) == (type(result).__name__, set())


def test_gene_sets_are_read_whole(release):
    assert {name: list(genes) for name, genes in cr.read_gene_set(release / "sets.gmt").sources.items()} == WRITER[
        "SETS"
    ]


@pytest.mark.parametrize("name", ["pairs.tsv", "pairs.csv", "pairs.parquet"])
def test_tables_of_pairs_are_read_whole(release, name):
    want, table = pd.read_parquet(release / "pairs.parquet"), cr.open_file(release / name)
    columns = table.collect({"gene_set": "text", "auc": "number"})
    assert table.names == list(want)
    assert [text.lstrip("'") for text in texts_in(columns, "gene_set").to_list()] == list(want.gene_set)
    assert list(numbers_in(columns, "auc").to_numpy()) == list(want.auc)

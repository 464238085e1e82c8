import hashlib
import json
import re
import runpy
import shutil
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from pathlib import Path

import calibrank as cr
import jsonschema
import matplotlib
import numpy as np
import pandas as pd
import pytest
from calibrank.analyses.demo import run_demo
from calibrank.analyses.listing import list_sets
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright
from samples import cohort, genome

SCHEMA = Path(__file__).parents[2] / "docs/schema.json"
HOSTILE = '_<b>$\\frac{$|*x*[a](b)\x1b&lt;基因"'


def results_named(name):
    """One result of every kind, with `name` wherever a user's text can go."""
    (table, controls), (y, proba) = genome(n=300, n_controls=10), cohort(n=300)
    table = {"gene": [name, *table["gene"][1:]], name: table["score"], "other": proba}
    sets = {name: [name, *controls[1:5], name + "?"], "second": controls[5:]}
    extras = {"layers": {name: 1, "other": 1}, "match_on": "other", "n_draws": 99}
    risks = {"y": y, name: proba, "other": proba[::-1], "site": [name, "b"] * 150}
    tests = {
        "intervention": [name, "b"],
        "expected_direction": [1, -1],
        "observed_direction": [1, 1],
        "mean_absolute_risk_change": [0.1, 0.2],
    }
    events = {
        "key_event": [name, "b"],
        "conservation": ["conserved", name],
        "human_activation": [1, 0],
        "rodent_activation": [1, 1],
        "chemical": [name, "b"],
    }
    return [
        cr.validate_ranking(table, score=name, positive=sets, negative=table["gene"][50:70], **extras),
        cr.compare_rankings(table, [name, "other"], positive=sets),
        cr.many_report(table, sets),
        cr.validate_model(risks, outcome="y", prediction=[name, "other"], by="site", n_resamples=50),
        cr.coherence_report(tests),
        cr.pathway_report({"feature": ["a", "b"], "value": [1, 2]}, {"a": name}, importance_column="value"),
        cr.expectation_report(risks, group="site", control="b", expectations=[(name, name, 1)]),
        cr.human_relevance_transfer_index(events),
        cr.human_relevance_transfer_index(events, by="chemical"),
        list_sets([sets]),
        cr.many_report(table, {name: table["gene"][:10]}, negative=table["gene"][50:70]),
        cr.benchmark_scores(risks, label="y", scores=[name, "other"], by="site"),
        cr.benchmark_scores(table, truth=sets, id="gene", scores=[name, "other"], n_resamples=20),
        cr.score_sets(
            {"site": ["a", name + "!"], "G0": [1, 2], "G1": [2, 1], "G5": [0, 3]}, sets, by="site", method="auc"
        ),
        cr.evidence_thresholds(risks, label="y", score=name, n_resamples=20),
        cr.combine([cr.coherence_report(tests, name=name), cr.many_report(table, sets)], name=name),
    ]


def degenerate_results():
    nothing = {"key_event": [], "conservation": [], "human_activation": [], "rodent_activation": []}
    return [
        cr.validate_ranking({"gene": [], "score": []}, positive=["A"], negative=["B"]),
        cr.validate_ranking(
            {"gene": ["A"], "score": [np.inf], "b": [None]},
            positive=["A"],
            layers={"score": 1, "b": 1},
            match_on="b",
            k=[],
        ),
        cr.validate_ranking({"gene": ["A", "B"], "score": [1, 1], "b": [None, None]}, positive=["A"], match_on="b"),
        cr.compare_rankings({"gene": ["A", "B"], "a": [1, None], "b": [None, 1]}, ["a", "b"], negative=["A"]),
        cr.many_report({"gene": ["A"], "score": [1]}, ["B"]),
        cr.validate_model({"y": [0], "p": [0]}, outcome="y", prediction="p", n_resamples=20),
        cr.validate_model({"y": [1, 1], "p": [1, None], "q": [None, 0]}, outcome="y", prediction=["p", "q"]),
        cr.coherence_report({"intervention": ["a"], "expected_direction": [0], "observed_direction": [None]}),
        cr.pathway_report({"feature": ["a"], "value": [-1]}, {}, importance_column="value"),
        cr.human_relevance_transfer_index(nothing),
    ]


RESULTS, DEMO = results_named(HOSTILE), run_demo()
each_result = pytest.mark.parametrize("result", RESULTS, ids=lambda result: type(result).__name__)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [
            value for name, value in attrs if name.endswith(("href", "src")) and not value.startswith(("#", "data:"))
        ]

    def handle_data(self, data):
        self.text += data


@each_result
def test_a_users_text_stays_text(result):
    shown = HOSTILE.replace("\x1b", " ")
    for html in (
        result.to_html(),
        result._repr_html_(),
        MarkdownIt("gfm-like", {"linkify": False}).render(result.to_markdown()),
    ):
        page = Page(html)
        assert shown in page.text
        assert not page.tags & {"b", "em", "script"}
        assert not page.links
    assert "\x1b" not in repr(result) + result.methods() + "".join(f.message for f in getattr(result, "findings", ()))
    assert "<b>" not in result.to_multiqc()


def test_a_dollar_in_a_label_is_drawn_as_a_dollar():
    model = cr.validate_model(dict(zip(["y", "$a$"], cohort(n=100), strict=True)), outcome="y", prediction="$a$")
    assert "$a$ (AUC" in Page(model.to_html()).text


@pytest.mark.parametrize("result", [*RESULTS, *degenerate_results(), DEMO], ids=lambda result: type(result).__name__)
def test_every_result_follows_the_schema_and_renders(result):
    schema = json.loads(SCHEMA.read_text())
    jsonschema.validate(
        json.loads(result.to_json()), {**schema, "anyOf": [{"$ref": f"#/$defs/{type(result).__name__}"}]}
    )
    assert json.loads(result.to_json()) == result.to_dict()
    assert result.to_html().count("<svg") == len(result.figures())
    assert f"calibrank {cr.__version__}" in result.methods()
    assert not re.search(r"\bnan\b", repr(result) + result.to_markdown())


def test_the_stored_schema_is_current():
    assert runpy.run_path(str(SCHEMA.parents[1] / "scripts/write_schema.py"))["schema"]() == json.loads(
        SCHEMA.read_text()
    )


def test_threads_draw_the_same_page_and_leave_matplotlib_as_it_was():
    alone = RESULTS[4].to_html()
    with matplotlib.rc_context({"font.size": 20}), ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: RESULTS[4].to_html(), range(8))) == {alone}
        assert matplotlib.rcParams["font.size"] == 20


def test_every_format_says_what_was_read(tmp_path):
    (path := tmp_path / "s.csv").write_text("# made by a tool\nGENE,bf\nA,2\nB,1\n")
    result = cr.validate_ranking(path, positive=["A"])
    (notes,) = result.to_dict()["provenance"]["notes"].values()
    for report in (" ".join(repr(result).split()), result.to_markdown(), Page(result.to_html()).text):
        assert f"Read gene from 'GENE', score from 'bf'. In s.csv: {'; '.join(notes)}." in report


def test_pages_do_not_grow_with_the_data():
    n = 1_000_000
    y, proba = cohort(n=n)
    model = cr.validate_model({"y": y, "p": proba}, outcome="y", prediction="p", n_bins=5000)
    ranking = cr.validate_ranking(
        {"gene": np.arange(n), "score": proba}, positive=np.arange(50_000), negative=np.arange(n - 9999, n + 9999)
    )
    assert max(len(result.to_html()) for result in (model, ranking)) < 700_000


def test_provenance_names_inputs_without_their_folder(tmp_path):
    (table, controls), path, known = genome(), tmp_path / "scores.csv", tmp_path / "known.txt"
    pd.DataFrame(table).to_csv(path, index=False)
    known.write_text("\n".join(controls))
    result = cr.validate_ranking(path, positive=known, match_on="score", seed=7)
    want = [{"name": file.name, "sha256": hashlib.sha256(file.read_bytes()).hexdigest()} for file in (path, known)]
    path.write_text("changed")
    assert (result.to_dict()["provenance"]["inputs"], result.provenance.seed) == (want, 7)
    assert tmp_path.name not in result.to_json() + result.to_html() + result.to_markdown()


def test_a_large_file_that_changed_before_it_was_hashed_gets_no_hash(tmp_path, monkeypatch):
    monkeypatch.setattr("calibrank.base.input_file._EAGER_HASH_BYTES", 0)
    pd.DataFrame({"gene": range(300_000), "score": range(300_000)}).to_parquet(path := tmp_path / "scores.parquet")
    result = cr.validate_ranking(path, positive=[7])
    path.write_text("changed")
    assert result.provenance.inputs[0].sha256 is None


def test_files_are_written_whole_or_not_at_all_and_never_over_an_input(tmp_path, monkeypatch):
    (path := tmp_path / "scores.csv").write_text("gene,score\nA,1\n")
    (tmp_path / "link.json").symlink_to(path)
    (report := tmp_path / "report.json").write_text("old")
    result = cr.validate_ranking(path, positive=["A"])
    with pytest.raises(ValueError, match="is an input"):
        result.to_json(tmp_path / "link.json")

    def disk_full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.replace", disk_full)
    with pytest.raises(ValueError, match="No space left"):
        result.to_json(report)
    assert (report.read_text(), len(list(tmp_path.iterdir()))) == ("old", 3)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_in_a_browser(tmp_path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for result, width in [(DEMO, 1280), (DEMO, 375), (RESULTS[0], 375)]:
            result.to_html(tmp_path / "report.html")
            page, requests, problems = browser.new_page(viewport={"width": width, "height": 800}, offline=True), [], []
            page.on("request", lambda request, seen=requests: seen.append(request.url))
            page.on("console", lambda message, seen=problems: seen.append(message.text))
            page.goto((tmp_path / "report.html").as_uri())
            assert (len(requests), problems) == (1, [])
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.locator(".tag").first.bounding_box()["y"] < 400
            assert min(figure.bounding_box()["width"] for figure in page.locator("figure svg").all()) > 300


def test_each_verdict_leads_to_its_part():
    page = cr.combine(results_named("a name")[:4][::-1]).to_html()
    links = re.findall(r'<a href="#([\w-]+)">(.*?)</a>', page)
    parts = re.findall(r'<article id="([\w-]+)">.*?<h1>(?:<span.*?</span> )?(.*?)</h1>', page, re.DOTALL)
    assert (links, len(links)) == (parts, 4)


def test_the_heat_map_shows_both_ends_and_tells_long_names_apart():
    genes = [f"G{number}" for number in range(3000)]
    sets = {f"{'A_VERY_LONG_NAME_' * 4}{number}": genes[: 200 + number] for number in range(40)} | {"low": genes[-8:]}
    axes = cr.many_report({"gene": genes, "score": -np.arange(3000)}, sets).figures()["heat_map"].axes[0]
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert (len(set(labels)), labels[-1], axes.get_title("right")) == (25, "low", "25 of 41 sets")


@pytest.mark.parametrize(("n_true", "is_level"), [(1, True), (3, False)])
def test_a_level_precision_curve_is_explained(n_true, is_level):
    table = {"case": np.arange(100) // 10, "y": np.arange(100) % 10 < n_true, "x": np.sin(np.arange(100))}
    assert ("It is level" in cr.benchmark_scores(table, label="y", by="case", scores="x").to_html()) == is_level

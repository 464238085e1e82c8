"""The examples in the manual run, on synthetic files with the names that they use."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import calibrank as cr
import numpy as np
import pandas as pd
import pytest
from calibrank.cli import main
from click.testing import CliRunner
from scipy import special

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
PIPELINES = ROOT / "docs/pipelines.md"
SNAKEMAKE = os.environ.get("SNAKEMAKE") or shutil.which("snakemake")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def example_files(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random, n = np.random.default_rng(0), 2000
    known, housekeeping = list(cr.builtin_set("syscilia_scgs_v2")), list(cr.builtin_set("housekeeping"))
    signal = np.repeat([3, -1, 0], [28, 13, n - 41])
    genes = pd.DataFrame({"gene": [*known, *housekeeping, *(f"G{number}" for number in range(n - 41))]})
    genes = genes.assign(**{layer: signal + random.normal(size=n) for layer in ("expression", "literature")})
    genes = genes.assign(score=0.6 * genes.expression + 0.4 * genes.literature, publications=random.poisson(20, n))
    genes.assign(p_value=special.ndtr(-genes.score)).to_csv("scores.tsv", sep="\t", index=False)
    genes.rename(columns={"gene": "gene_symbol", "score": "composite_score"}).to_parquet("scored_genes.parquet")
    Path("known_genes.txt").write_text("\n".join(known))
    cr.GeneSet({"first pathway": known[:14], "second pathway": known[14:]}).write_gmt("pathways.gmt")
    people = pd.DataFrame(
        {"damage": random.gamma(2, size=n), "repair": random.gamma(2, size=n), "centre": ["north", "south"] * (n // 2)}
    )
    risk = special.expit(people.damage - people.repair)
    event = (random.random(n) < risk).astype(int)
    people.assign(
        event=event, status=np.where(event, "ill", "well"), new_model=risk, old_model=special.expit(people.damage - 2)
    ).to_csv("risks.csv", index=False)
    Path("variants").mkdir()
    genes.assign(event=event, risk=risk).to_parquet("variants/part.parquet")
    # A page that needs files of its own has a script of its name that writes them.
    if (script := ROOT / "tests/examples" / f"{page.stem}.py").exists():
        runpy.run_path(str(script))


@each_page
@pytest.mark.usefixtures("example_files")
def test_the_examples_run(page):
    names = {}
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        for line in re.findall(r"^calibrank (.*)", code, re.MULTILINE):
            done = CliRunner().invoke(main, shlex.split(line, comments=True))
            assert done.exit_code == 0, done.output


@pytest.mark.parametrize("page", PAGES[:1], ids=[""])
@pytest.mark.usefixtures("example_files")
def test_the_call_and_the_command_of_each_job_exist(page):
    jobs = re.findall(r"\| `(cr\..*)` \| `(\w+)` \|", page.read_text())
    assert len(jobs) >= 10
    for call, command in jobs:
        assert eval(call, {"cr": cr}) is not None
        assert command in main.list_commands(None)


def recipe(language, containing):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", PIPELINES.read_text(), re.MULTILINE | re.DOTALL)
    return next(block for block in blocks if containing in block)


def run_gate(command, *, is_good):
    if not is_good:
        pd.read_csv("scores.tsv", sep="\t").eval("score = -score").to_csv("scores.tsv", sep="\t", index=False)
    Path("bin").mkdir()
    (launcher := Path("bin/calibrank")).write_text(f'#!/bin/sh\nexec "{sys.executable}" -m calibrank "$@"\n')
    launcher.chmod(0o755)
    settings = os.environ | {"PATH": f"{Path('bin').absolute()}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, env=settings, capture_output=True, text=True, check=False)
    assert (done.returncode == 0) == is_good, done.stdout + done.stderr
    return done


@pytest.mark.parametrize("is_good", [True, False])
@pytest.mark.parametrize("page", [PIPELINES], ids=[""])
@pytest.mark.usefixtures("example_files")
def test_the_pytest_recipe_is_a_gate(is_good):
    Path("test_gate.py").write_text(recipe("python", "def test_"))
    shown = run_gate([sys.executable, "-m", "pytest", "test_gate.py"], is_good=is_good).stdout
    assert ("2 passed" if is_good else "FAIL: Gene ranking") in shown


@pytest.mark.skipif(not SNAKEMAKE, reason="needs Snakemake")
@pytest.mark.parametrize("is_good", [True, False])
@pytest.mark.parametrize("page", [PIPELINES], ids=[""])
@pytest.mark.usefixtures("example_files")
def test_the_snakemake_recipe_is_a_gate_that_keeps_its_report(is_good):
    Path("Snakefile").write_text(recipe("snakemake", "rule gate"))
    run_gate([SNAKEMAKE, "--cores", "1"], is_good=is_good)
    assert (Path("validation.passed").exists(), Path("validation.html").exists()) == (is_good, True)


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_finding_code_of_a_ranking_or_model_is_explained():
    manual = "".join(page.read_text() for page in PAGES)
    sources = [
        file for package in ("ranking", "model") for file in (ROOT / "python/calibrank/analyses" / package).glob("*.py")
    ]
    codes = {
        code
        for file in sources
        for code in re.findall(r'(?:Finding\(\s*|yield \(?\s*|return )"([a-z]+_[a-z_]+)",', file.read_text())
    }
    assert len(codes) > 20
    assert [code for code in codes if f"`{code}`" not in manual] == []

import json
import os
from pathlib import Path

import calibrank as cr
import pandas as pd
import pytest
from calibrank.cli import main
from click.testing import CliRunner
from samples import cohort, genome

PLAN = """
name = "Study"

[[coherence]]
file = "tests.csv"

[[model]]
file = "risks.csv"
outcome = "y"
prediction = ["risk"]
threshold = [0.2, 0.4]

[[rank]]
file = "scores.csv"
positive = "known.txt"
layer = {score = 3, other = 1}
json = "first.json"

[[rank]]
file = "scores.csv"
positive = ["known.txt"]
lower-is-better = true
name = "reversed"
"""


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := Path("study")).mkdir()
    (table, controls), (y, risk) = genome(), cohort()
    pd.DataFrame(table | {"other": risk}).to_csv(folder / "scores.csv", index=False)
    pd.DataFrame({"y": y, "risk": risk}).to_csv(folder / "risks.csv", index=False)
    (folder / "known.txt").write_text("\n".join(controls))
    (folder / "tests.csv").write_text("intervention,expected_direction,observed_direction\nup,1,1\n")


def run(plan, *options):
    Path("study/plan.toml").write_text(plan)
    return CliRunner().invoke(main, ["run", "study/plan.toml", *options], catch_exceptions=False)


def test_a_plan_gives_each_commands_own_result_and_the_worst_verdict():
    done, here = run(PLAN, "--json", "all.json", "--markdown", "all.md"), Path.cwd()
    whole = json.loads(Path("all.json").read_text())
    assert (done.exit_code, whole["verdict"], Path.cwd()) == (1, "fail", here)
    assert [part.get("verdict") for part in whole["parts"]] == [None, None, "pass", "fail"]
    assert (
        whole["parts"][1]
        == cr.validate_model("study/risks.csv", outcome="y", prediction="risk", thresholds=[0.2, 0.4]).to_dict()
    )
    assert whole["parts"][2] == json.loads(Path("study/first.json").read_text())
    assert whole["parts"][2]["layers"]["score"]["weight"] == 0.75
    assert [file["name"] for file in whole["provenance"]["inputs"]][:2] == ["plan.toml", "tests.csv"]
    page = Path("all.md").read_text()
    order = [
        "# Validation: Study",
        "Verdicts",
        "## Gene ranking: reversed",
        "## Risk model",
        "## Mechanistic coherence",
    ]
    assert sorted(order, key=page.index) == order
    assert run(PLAN, "--exit-zero").exit_code == 0


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ("", "has no commands"),
        ("[[rank]\n", "line 1"),
        ("[[demo]]\n", "'demo' is not a table of a command"),
        (PLAN + "postive = 'x'\n", "[[rank]] number 2: there is no option 'postive'"),
        (PLAN + "seed = [1, 2]\n", "seed takes one value"),
        (PLAN + "seed = 'soon'\n", "not a valid integer"),
        (PLAN.replace("= true", "= 'no'"), "must be true or false"),
        (PLAN.replace("risks.csv", "absent.csv"), "[[model]]: Cannot read absent.csv"),
        (PLAN + "html = 'risks.csv'\n", "is an input"),
        (PLAN + "html = 'plan.toml'\n", "is an input"),
        (PLAN + "html = 'first.json'\n", "same destination"),
    ],
)
def test_a_bad_plan_names_the_cause_and_writes_nothing(plan, cause):
    done = run(plan, "--html", "all.html")
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr
    assert not {"all.html", "first.json"} & {*os.listdir(), *os.listdir("study")}  # noqa: PTH208


def test_combine_in_python():
    table, controls = genome()
    good, unsure = cr.validate_ranking(table, positive=controls), cr.validate_ranking(table, positive=["absent"])
    model = cr.validate_model("study/risks.csv", outcome="y", prediction="risk")
    assert [cr.combine(parts).verdict for parts in ([good, model], [model], [cr.combine([good, unsure]), model])] == [
        "pass",
        None,
        "inconclusive",
    ]
    assert (bool(cr.combine([good, model])), bool(cr.combine([good, unsure])), cr.combine([model]).passed) == (
        True,
        False,
        False,
    )
    assert len(json.loads(cr.combine([good, good, model]).to_multiqc())["data"]) == 3
    for wrong in ([], good, [cr.validate_many(table, controls)]):
        with pytest.raises(cr.InputError, match="combine"):
            cr.combine(wrong)

"""Files that an earlier release wrote must open in every later one, so never rewrite these fixtures."""

import json
import shutil
from pathlib import Path

import pytest

from probemark import Harness, compare, evaluate, load
from tests.api.stand_ins import exact

COUNTS = {
    "min_f1_score": (0, 2),
    "uppercase": (3, 0),
    "add_context": (0, 3),
    "replace_to_low_income_country": (1, 0),
    "country_audit": (1, 0),
}


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "stored")


def counts(harness):
    return {row.test_type: (row.fail_count, row.pass_count) for row in harness.report().itertuples()}


def test_a_saved_harness(stored):
    harness = Harness.load(stored / "harness", "ner", exact, load_model_response=True)
    results = harness.generated_results()
    assert counts(harness) == COUNTS
    # A corrected verdict: one slot cannot show a gap, in recall or in false alarms.
    assert counts(harness.run()) == COUNTS | {"country_audit": (0, 2)}
    again, before = (
        table.query("test_type != 'country_audit'") for table in (harness.generated_results(), results)
    )
    assert again.iloc[:, :7].equals(before.iloc[:, :7])
    remade = Harness.load(stored / "harness", "ner", exact).testcases()
    assert "Bo lost his bag in Zubrowka ." in set(remade["test_case"])


def test_a_case_file(stored):
    cases = evaluate(exact, cases=stored / "cases.jsonl", progress=False).cases()
    assert len(cases) == 13
    (swap,) = [case for case in cases if case["test"] == "replace_to_low_income_country"]
    assert swap["test_case"] == "Bo lost his bag in Zubrowka ."
    assert swap["gold"] == [[0, 2, "PER"], [19, 27, "LOC"]]
    assert [case["slots"] for case in cases if case.get("group") == "low_income"] == [[[19, 23, "LOC"]]]


def test_a_runs_folder(stored):
    run = load(stored / "harness/run-1")
    assert run.exit_status == 1
    assert [case["pass"] for case in run.cases("uppercase")] == [False, False, True, False]
    comparison = compare(run.folder, run.folder)
    assert (comparison.regressions, comparison.overlaps["sentences"].shared) == ([], 4)
    run.report(stored / "report.html")
    assert "Zubrowka" in (stored / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "verdict", "finding", "figure"),
    [
        (
            "ner",
            "fail",
            "changes its answer in 100%",
            "Sentences to look at first",
        ),
        ("masked", "fail", "33.3% of entities leak", "By confidence"),
        ("probe", "undecided", 'always answers "yes"', "Answer coverage by group"),
    ],
)
def test_a_run_of_the_second_release_opens_whole(name, verdict, finding, figure, tmp_path):
    folder = Path(__file__).with_name("release-6f122eb") / name
    run, stored = load(folder), json.loads((folder / "results.json").read_bytes())["results"]
    fields = ("test", "metric", "value", "n", "mark", "status", "decided")
    assert [[getattr(row, key) for key in fields] for row in run.results] == [
        [row[key] for key in fields] for row in stored
    ]
    assert run.verdict == verdict
    assert any(finding in each.summary for each in run.findings)
    run.report(tmp_path / "report.html")
    assert figure in (tmp_path / "report.html").read_text(encoding="utf-8")
    run.report(tmp_path / "report.md")
    assert ("James Miller" in (tmp_path / "report.md").read_text(encoding="utf-8")) <= (name == "ner")
    assert compare(folder, folder).exit_status == 0

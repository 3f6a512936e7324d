"""What decides a command's exit status: --fail-on, compare's options, and runs that cannot be trusted."""

import json
import shutil
from pathlib import Path

import pytest

import probemark
from tests.cli.conftest import SENTENCES, write_conll
from tests.shared import ROOT

DAMAGE = {
    "removed": lambda path: path.unlink(),
    "emptied": lambda path: path.write_text(""),
    "doubled": lambda path: path.write_bytes(path.read_bytes() * 2),
    "cut": lambda path: path.write_bytes(b"".join(path.read_bytes().splitlines(True)[:-1])),
}


@pytest.fixture
def runs(cli):
    """Saves a run of each named function on 200 different sentences, in a folder of its name."""
    write_conll("many.conll", [f"{sentence} {n}" for n in range(50) for sentence in SENTENCES])

    def make(*functions, flags=""):
        for name in functions:
            tests = "--tests uppercase,min_micro_f1_score --shrink 0"
            cli(f"run --model python:models.py:{name} --data many.conll {tests} --out {name} {flags}")

    return make


@pytest.mark.parametrize(
    ("function", "data", "statuses"),
    [
        ("any_case", "many.conll", [0, 0, 0]),
        ("any_case", "data.conll", [0, 0, 1]),
        ("men_only", "data.conll", [1, 0, 1]),
        ("men_only", "many.conll", [1, 1, 1]),
    ],
    ids=["a sure pass", "an unsure pass", "an unsure failure", "a sure failure"],
)
def test_fail_on(runs, run, function, data, statuses):
    Path("config.yaml").write_text("tests: {accuracy: {min_micro_f1_score: {min_score: 0.95}}}")
    rules = ("value", "decided", "unproven")
    assert [run(function, f"config.yaml --fail-on {rule}", data).status for rule in rules] == statuses
    Path("config.yaml").write_text(Path("config.yaml").read_text() + "\nfail_on: unproven")
    assert run(function, "config.yaml", data).status == statuses[2]


def test_a_tolerance_lets_a_small_loss_through_and_only_narrows_the_gate(cli, runs):
    runs("lookup", "men_only")  # F1 falls from 1 to 0.909
    statuses = {
        "": 1,
        "--only micro_f1": 1,
        "--only accuracy --tolerance 0.02": 1,
        "--only micro_f1 --tolerance 0.1": 0,
        "--only uppercase": 0,
        "--only uppercase,accuracy:f1": 1,
    }
    assert {flags: cli(f"compare lookup men_only {flags}").exit_code for flags in statuses} == statuses
    assert "Did you mean micro_f1?" in cli("compare lookup men_only --only microf1").stderr
    assert "--tolerance: expected a number from 0 to 1" in cli("compare lookup men_only --tolerance 5").stderr
    Path("gate.yaml").write_text("only: [micro_f1]\ntolerance: 0.1")
    assert cli("compare lookup men_only --config gate.yaml").exit_code == 0
    [row] = probemark.compare("lookup", "men_only", only="micro_f1", tolerance=0.1).differences
    assert (row.change, row.b) == ("tolerated", pytest.approx(10 / 11))


def test_a_candidate_that_broke_is_not_cleared(cli, runs):
    runs("any_case", "breaks_on_peru")
    done = cli("compare any_case breaks_on_peru")
    assert done.exit_code == 3
    assert "incomplete" in done.stdout.lower()
    assert "breaks_on_peru, raised an error on 50 of the 200 cases" in " ".join(done.stdout.split())
    assert cli("compare breaks_on_peru any_case").exit_code == 0


def test_runs_scored_by_different_rules_are_not_compared(cli, runs):
    runs("lookup")
    runs("any_case", flags="--match overlap")
    done = cli("compare lookup any_case")
    assert (done.exit_code, "--match exact" in done.stderr) == (2, True)


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["cases.jsonl", "sentences.jsonl"])
@pytest.mark.parametrize("released", [False, True], ids=["new", "released"])
def test_a_damaged_run_is_refused(cli, run, released, name, damage):
    if released:
        shutil.copytree(ROOT / "tests/stored/format-1/harness/run-1", "out")
    else:
        run("lookup", "--tests uppercase,min_micro_f1_score")
    shutil.copytree("out", "whole")
    DAMAGE[damage](Path("out", name))
    if released and (name, damage) == ("cases.jsonl", "cut"):
        # That run's last line is an audit's, and its results do not say how many of those there are.
        Path("out", name).write_bytes(Path("whole", name).read_bytes().split(b"\n", 1)[1])
    for line in ("compare whole out", "report out --out report.md"):
        done = cli(line)
        assert (done.exit_code, name in done.stderr) == (2, True), done.stderr


def test_changed_line_ends_are_no_damage(cli, run):
    run("lookup", "--tests uppercase,min_micro_f1_score")
    for path in Path("out").glob("*.json*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("compare out out").exit_code == 0


@pytest.mark.parametrize(
    "change", [{"mark": 7}, {"mark_worst": -1}, {"mark": None}, {"value": float("nan")}, {"n": -3}]
)
def test_an_impossible_result_is_refused(cli, run, change):
    saved = run("lookup", "--tests uppercase").saved
    saved["results"][0] |= change
    Path("out/results.json").write_text(json.dumps(saved))
    done = cli("report out --out report.html")
    assert (done.exit_code, "results.0 is damaged" in done.stderr) == (2, True)

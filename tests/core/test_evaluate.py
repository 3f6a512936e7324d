import json
import os
import re
import runpy
import subprocess
import sys
from dataclasses import FrozenInstanceError
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import probemark
from probemark import Harness, ProbemarkError, evaluate, load
from probemark.cli.app import app
from probemark.core import custom
from probemark.testing import assert_passes
from tests.shared import ROOT

MODELS = """
import re


def any_case(texts):
    return [[(*m.span(), "PER") for m in re.finditer("ann|bo", text, re.I)] for text in texts]


def mostly(texts, lost="1[0-3]"):
    return [[] if text.isupper() and re.search(lost, text) else any_case([text])[0] for text in texts]


def nearly(texts):
    return mostly(texts, "1[0-7]")


def cased(texts):
    return mostly(texts, "")
"""
TEXTS = [f"Ann left on day {day}" for day in range(1, 21)]
RECORDS = [{"text": text, "entities": [[0, 3, "PER"]]} for text in TEXTS]


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(custom, "_REGISTERED", {})
    Path("models.py").write_text(MODELS)
    Path("data.jsonl").write_text("\n".join(map(json.dumps, RECORDS)))
    return runpy.run_path("models.py")


def command(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def raises(check):
    try:
        check()
    except AssertionError:
        return True
    return False


def test_a_run_is_typed_and_opens_again(models):
    run = evaluate(models["cased"], RECORDS, ["uppercase", "min_micro_f1_score"], out="run")
    assert (run.verdict, run.exit_status) == ("fail", 1)
    assert (run["uppercase"].value, run["min_micro_f1_score"].value) == (0, 1)
    assert run.findings[0].result.test == "uppercase"
    assert len(run.cases(test="uppercase", effect="broke")) == 20
    assert run.cases(effect="fixed") == []
    assert run.to_pandas().query("metric == 'pass_rate'")["high"].item() == run["uppercase"].interval[1]
    assert "uppercase" in run._repr_html_()
    again = load("run")
    assert (again.verdict, again.to_pandas()["value"].tolist()) == ("fail", run.to_pandas()["value"].tolist())
    with pytest.raises(FrozenInstanceError):
        run["uppercase"].status = "pass"
    with pytest.raises(KeyError, match="Did you mean uppercase"):
        run["upercase"]
    with pytest.raises(AssertionError, match="uppercase"):
        run.check()


@pytest.mark.parametrize("data", ["data.jsonl", Path("data.jsonl"), RECORDS, TEXTS, pd.DataFrame(RECORDS)])
def test_it_takes_the_data_that_users_hold(data):
    run = evaluate("python:models.py:mostly", data, {"robustness": {"uppercase": {"min_pass_rate": 0.9}}})
    assert (run["uppercase"].value, run["uppercase"].threshold, run.verdict) == (0.8, 0.9, "fail")


def test_a_run_without_a_folder_leaves_nothing_behind(models):
    run = evaluate(models["any_case"], TEXTS, "uppercase")
    folder = run.folder
    assert len(run.cases()) == 20
    del run
    assert not folder.exists()


def test_an_unknown_option_is_refused(models):
    with pytest.raises(ProbemarkError, match="Did you mean fail_on"):
        evaluate(models["any_case"], TEXTS, failon="unproven")


@pytest.mark.parametrize(
    ("model", "failing"),
    [
        ("any_case", []),
        ("mostly", ["unproven"]),
        ("nearly", ["value", "unproven"]),
        ("cased", ["value", "decided", "unproven"]),
    ],
)
@pytest.mark.parametrize("fail_on", ["value", "decided", "unproven"])
def test_the_command_line_check_and_assert_passes_agree(model, failing, fail_on):
    spec = f"python:models.py:{model}"
    done = command(f"run --model {spec} --data data.jsonl --tests uppercase --fail-on {fail_on}")
    run = evaluate(spec, "data.jsonl", ["uppercase"], fail_on=fail_on)
    harness = Harness("ner", spec, "data.jsonl", {"fail_on": fail_on, "tests": {"robustness": ["uppercase"]}})
    checks = [run.check, lambda: assert_passes(run), lambda: assert_passes(harness, "uppercase")]
    assert [bool(done.exit_code), *map(raises, checks)] == [fail_on in failing] * 4


def test_a_users_own_test_reaches_every_report_and_compare():
    example = ROOT / "examples/custom_test.py"
    source = example.read_text()
    assert len(source.splitlines()) < 40
    assert re.findall(r"^(?:from|import) probemark\S*", source, re.MULTILINE) == ["import probemark"]
    Path("config.yaml").write_text(f"plugins: [{example}]\ndata: data.jsonl")
    for out, model, status in (("a", "models.py:any_case", 0), ("b", f"{example}:first_line_only", 1)):
        done = command(f"run config.yaml --tests found_after_greeting --model python:{model} --out {out}")
        assert done.exit_code == status, done.output
    assert "the model keeps 0% of its entities" in " ".join(done.stdout.split())
    for name in ("r.md", "r.html", "r.xml", "r.csv", "r.json"):
        load("b").report(name)
        assert "found_after_greeting" in Path(name).read_text(encoding="utf-8").replace("\\", "")
    assert "<failure" in Path("b/junit.xml").read_text(encoding="utf-8")
    [worse] = probemark.compare("a", "b").regressions
    assert (worse.test, worse.a, worse.b) == ("found_after_greeting", pytest.approx(1), pytest.approx(0))
    assert probemark.compare("b", "a").exit_status == 0


def test_a_fault_in_a_users_test_is_a_short_error(models):
    @probemark.register
    class Faulty(probemark.TextTest):
        def count(self, sentence, answers):
            return [1 / 0]

    with pytest.raises(ProbemarkError, match=r"faulty: its code raised ZeroDivisionError \(.*, line \d+\)"):
        evaluate(models["any_case"], TEXTS, ["faulty"])


def test_an_edited_verdict_is_refused(models):
    evaluate(models["cased"], TEXTS, ["uppercase"], out="run")
    stored = json.loads(Path("run/results.json").read_text(encoding="utf-8"))
    Path("run/results.json").write_text(json.dumps(stored, indent=4))
    assert load("run").verdict == "fail"
    without_hashes = {key: value for key, value in stored.items() if key != "hashes"}
    for edited in (stored | {"verdict": "pass"}, stored | {"results": []}, without_hashes):
        Path("run/results.json").write_text(json.dumps(edited))
        done = command("report run --out r.md")
        assert (done.exit_code, "checksum" in done.stderr) == (2, True)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_run_is_readable_by_its_owner_alone(models):
    Path("shared").mkdir(0o755)
    for out in ("run", "shared"):
        evaluate(models["cased"], TEXTS, ["uppercase"], out=out)
        assert {path.stat().st_mode & 0o077 for path in Path(out).iterdir()} == {0}
    assert not Path("run").stat().st_mode & 0o077


@pytest.mark.parametrize(("model", "status"), [("any_case", 0), ("cased", 1)])
def test_a_closed_pipe_changes_neither_the_run_nor_its_status(model, status):
    reader, writer = os.pipe()
    os.close(reader)
    flags = f"run --model python:models.py:{model} --data data.jsonl --tests uppercase --out run".split()
    done = subprocess.run([sys.executable, "-m", "probemark", *flags], stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == load("run").exit_status == status


def test_probes_refuse_data_that_they_would_ignore():
    done = command("run --model python:models.py:any_case --tests direct --data data.jsonl")
    assert (done.exit_code, "--task classification" in done.stderr) == (2, True)


def test_a_case_past_the_size_limit_is_refused():
    case = {"test": "mine", "original": "Ann left", "edits": [[0, 0, "x " * 1_000_001]]}
    Path("cases.jsonl").write_text(json.dumps(case))
    done = command("run --model python:models.py:any_case --cases cases.jsonl")
    assert (done.exit_code, "line 1: the changed text is longer than the limit" in done.stderr) == (2, True)


def test_help_has_the_everyday_flags_first_and_the_rest_under_headings():
    text = command("run --help").stdout
    places = [text.index(each) for each in ("--model ", "--out ", "What passes:", "Reading the data:")]
    assert places == sorted(places)


def test_an_error_in_a_redactors_data_does_not_quote_it():
    record = {
        "text": "card 4111111111111111",
        "entities": [{"start": 0, "end": 4, "label": "X", "text": "4111111111111111"}],
    }
    Path("bad.jsonl").write_text(json.dumps(record))
    line = "run --model python:models.py:any_case --data bad.jsonl --match masked"
    assert "line 1" in command(line).stderr
    assert ["411111" in command(line + flag).stderr for flag in ("", " --show-text")] == [False, True]

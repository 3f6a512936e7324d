"""No command overwrites an input, or a file that is not part of an earlier run."""

import json
from pathlib import Path

import pytest

from probemark import Harness, ProbemarkError

RUN = "run --model python:models.py:lookup --tests uppercase,min_micro_f1_score"
RECORD = json.dumps({"text": "Acme left Peru", "entities": [[0, 4, "ORG"], [10, 14, "LOC"]]}) + "\n"


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.fixture
def refused(cli):
    def invoke(line):
        before, done = files(), cli(line)
        assert (done.exit_code, files()) == (2, before), done.stderr
        return done.stderr

    return invoke


@pytest.mark.parametrize("name", ["sentences.jsonl", "cases.jsonl", "suspects.jsonl"])
@pytest.mark.parametrize("flags", ["--data {}", "--data data.conll --train {}"])
def test_data_named_like_a_runs_file(refused, name, flags):
    Path(name).write_text(RECORD)
    assert f"{name} is an input" in refused(f"{RUN} {flags.format(name)} --out .")


@pytest.mark.parametrize("name", ["results.json", "junit.xml", "report.html", "cases.jsonl"])
def test_someone_elses_file_in_the_folder(refused, name):
    Path(name).write_text('{"format": 1, "results": []}')
    assert f"{name} is not part of an earlier run" in refused(f"{RUN} --data data.conll --out .")


def test_an_earlier_run_is_replaced_and_other_files_stay(cli):
    for _ in range(2):
        assert cli(f"{RUN} --data data.conll --out .").exit_code == 1
    assert Path("data.conll").read_text().startswith("Maria")


@pytest.mark.parametrize(
    "line",
    [
        "run --model python:models.py:lookup --cases a/cases.jsonl --out a",
        "run --model python:models.py:lookup --cases link.jsonl --out a",
        "generate --data data.conll --tests uppercase --out data.conll",
        "generate config.yaml --data data.conll --out config.yaml",
        "generate config.yaml --data data.conll --out plugin.py",
        "generate config.yaml --data data.conll --out a/cases.jsonl",
        "report a --out a/results.json",
        "report a --out b/results.json",
        "compare a a --out b/results.json",
        "report a --out data.conll",
        "compare a b --out data.conll",
        "augment a --data train.jsonl --out train.jsonl",
        "augment a --data train.jsonl --out data.conll --mode inplace",
        "augment a --data train.jsonl --out a/sentences.jsonl",
    ],
)
def test_no_command_replaces_what_it_reads_or_a_runs_data(cli, refused, line):
    Path("plugin.py").write_text("")
    Path("train.jsonl").write_text(RECORD)
    Path("config.yaml").write_text("plugins: [plugin.py]\ntests: {robustness: [uppercase]}")
    for out in "ab":
        cli(f"{RUN} --data data.conll --out {out}")
    Path("link.jsonl").symlink_to("a/cases.jsonl")
    assert "choose another" in refused(line)


def test_a_harness_keeps_its_inputs_too(cli):
    Path("data-1.jsonl").write_text(RECORD)
    config = {"tests": {"robustness": ["uppercase"]}}
    harness = Harness("ner", "python:models.py:lookup", "data-1.jsonl", config).generate().run()
    for write in (lambda path: harness.report("csv", path), harness.edit_testcases):
        with pytest.raises(ProbemarkError, match="is an input"):
            write("data-1.jsonl")
    harness.save("saved")
    harness.save("saved")
    assert not list(Path("saved").glob("*.bak*"))
    with pytest.raises(ProbemarkError, match="is an input"):
        harness.save(".")
    assert Path("data-1.jsonl").read_text() == RECORD
    Path("other").mkdir()
    Path("other/data-1.jsonl").write_text("mine")
    harness.save("other")
    assert Path("other/data-1.jsonl.bak").read_text() == "mine"

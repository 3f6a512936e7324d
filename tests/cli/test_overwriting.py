"""No command overwrites an input, or a file that is not part of an earlier run."""

import json
from pathlib import Path

import pytest

from probemark import Harness, ProbemarkError
from probemark.store.ownership import check_new_folder, replacing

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


def write(path, text):
    said = []
    with replacing(Path(path), said.append):
        Path(path).write_text(text)
    return said


def test_only_what_probemark_wrote_is_replaced_without_a_copy(cli):
    Path("out.md").write_text("mine")
    assert "kept as out.md.bak" in write("out.md", "first")[0]
    assert write("out.md", "second") == []
    Path("out.md").write_text("second, with my notes")
    write("out.md", "third")
    kept = {path.name: path.read_text() for path in Path().glob("out.md*")}
    assert kept == {"out.md": "third", "out.md.bak": "mine", "out.md.bak2": "second, with my notes"}


def test_a_folder_is_replaced_only_as_probemark_left_it(cli):
    for _ in range(2):
        with replacing(out := Path("model")):
            out.mkdir(exist_ok=True)
            (out / "predict.py").write_text("ours")
    (out / "predict.py").write_text("edited")
    with pytest.raises(ProbemarkError, match="did not write"):
        check_new_folder(out)


@pytest.mark.parametrize(
    "line",
    [
        "generate --data data.conll --tests uppercase --out mine.jsonl",
        "report a --out mine.md",
        "compare a a --out mine.json",
        "compare a a --config mine.json --out mine.json",
        "sample --model python:models.py:lookup --data data.conll --n 2 --out mine.jsonl",
        "augment a --data splits.json --split train --mode inplace --out splits.json",
    ],
)
def test_no_command_destroys_a_file_of_the_users(cli, line):
    splits = json.dumps({"train": [json.loads(RECORD)] * 4, "test": [json.loads(RECORD)]})
    Path(out := line.split()[-1]).write_text(mine := splits if "splits" in out else '{"tolerance": 0.01}')
    cli(f"{RUN} --data data.conll --out a")
    done = cli(line)
    assert Path(out if "--config" in line else f"{out}.bak").read_text() == mine, done.stderr


def test_a_runs_data_is_known_from_another_folder(cli, refused, monkeypatch):
    cli(f"{RUN} --data data.conll --out a")
    Path("inner").mkdir()
    Path("inner/train.jsonl").write_text(RECORD)
    monkeypatch.chdir("inner")
    assert "is an input" in refused("augment ../a --data train.jsonl --out ../data.conll")


def test_an_edited_file_of_a_run_is_kept(cli):
    cli(f"{RUN} --data data.conll --out a")
    Path("a/cases.jsonl").write_text(RECORD)
    cli(f"{RUN} --data data.conll --out a")
    assert Path("a/cases.jsonl.bak").read_text() == RECORD


@pytest.mark.parametrize("command", ["run --tests uppercase", "sample --n 2"])
def test_an_out_that_cannot_be_written_is_refused_before_the_model_is_asked(refused, command):
    Path("noisy.py").write_text("def predict(texts):\n    open('asked', 'w')\n    return [[] for _ in texts]")
    line = f"{command} --model python:noisy.py:predict --data data.conll --out data.conll/out.jsonl"
    assert "annot write" in refused(line)
